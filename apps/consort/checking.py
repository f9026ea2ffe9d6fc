"""A `check` run: a checker gives its verdicts on an audit's abstracts."""

import logging
from collections.abc import Collection, Iterable, Sequence
from functools import partial
from typing import Any

from django.db import transaction
from django.db.models import QuerySet
from django.utils import translation
from django.utils.translation import gettext as _
from django.utils.translation import gettext_noop
from pydantic import TypeAdapter

from apps.annotation.checklist import verdicts
from apps.annotation.checklist.audits import checklist_of
from apps.annotation.models import Rater, Study
from apps.catalogue import naming
from apps.consort import filters
from apps.consort.checkers import Lesson, ModelChecker, language_notes, marks
from apps.consort.models import CheckJob
from apps.corpus import abstracts
from apps.corpus.models import Corpus, Document
from apps.pipeline import planning, runs
from apps.pipeline.models import Run, Selection
from apps.pipeline.tracking import Tracker
from apps.pipeline.work import Work
from secondread.consort import local
from secondread.consort.prompting import DEFAULT_MODELS, PROMPT_VERSION, Strategy
from secondread.consort.records import Labelled, Verdict
from secondread.engines.hub import short_name
from secondread.engines.pool import Pool
from secondread.errors import UserError, validated
from secondread.language import speaking
from secondread.text import digest

logger = logging.getLogger(__name__)

_EXAMPLES = TypeAdapter(list[Labelled])
_LOCAL_SHARD = 100


def corpus_of(study: Study) -> Corpus:
    assert study.corpus, "Only a study of imported ratings has none."
    return study.corpus


def documents_of(study: Study) -> QuerySet[Document]:
    return abstracts.scorable(corpus_of(study)).filter(id__in=study.items.values("document"))


def on_opening(study: Study) -> None:
    """The warning is for a command, which shows the log. A page says it itself."""
    queue_local(study)
    with translation.override("en"), speaking("en"):
        for note in language_warnings(study):
            logger.warning("%s: %s", study, note)


def queue_local(study: Study) -> Run | None:
    """None if the rules have been over every abstract."""
    if waiting := _in_order(study.items.exclude(assignments__rater=verdicts.local_checker(study))):
        return _queue(study, waiting, {"checker": verdicts.LOCAL})
    return None


def add_learnt(study: Study, lesson: Lesson, name: str) -> Run:
    lesson.for_checklist(checklist_of(study))
    return _queue(study, _in_order(study.items.all()), {"checker": name}, lesson=lesson.model_dump(mode="json"))


def add_model(
    study: Study,
    *,
    model: str = "",
    strategy: str = "",
    explainer: str = "",
    filter: str = "",
    examples: Sequence[Labelled] = (),
    limit: int | None = None,
    hosts: Collection[str] | None = None,
) -> Run:
    """`filter` is "local" or a stored classifier. With `hosts`, it is refused if abstracts would go to any other."""
    if limit is not None and not 1 <= limit <= 10**9:
        raise UserError(_("The limit must be a number of abstracts, 1 or more."))
    checker = model_checker(model, strategy, explainer, filter, examples)
    classifier = filters.find(filter) if checker.strategy.filter == "classifier" else None
    # Against the whole audit, as a later run may take this checker beyond the limit.
    checker = checker.vetted([abstracts.abstract_of(each) for each in documents_of(study)], checklist_of(study))
    name = "-".join([short_name(checker.model)[:150], checker.strategy.name, *["filtered"] * bool(filter)])
    settings = {
        "checker": name,
        "model": checker.model,
        "strategy": checker.strategy.model_dump(),
        "classifier": classifier and classifier.name,
        "examples": len(checker.examples),
    }
    shown = _EXAMPLES.dump_python(list(checker.examples), mode="json")
    waiting = _in_order(study.items.all())[:limit]
    return _queue(study, waiting, settings, models=checker.models, hosts=hosts, examples=shown, classifier=classifier)


def model_checker(
    model: str, strategy: str, explainer: str, filter: str, examples: Sequence[Labelled] = ()
) -> ModelChecker:
    """With its models as the catalogue names them. The caller finds any classifier."""
    chosen = {"filter": filters.kind(filter), "explainer": explainer and naming.model_named(explainer)}
    return ModelChecker(
        naming.model_named(model or default_model()),
        validated(Strategy, chosen | ({"name": strategy} if strategy else {})),
        examples,
    )


def default_model() -> str:
    return DEFAULT_MODELS[planning.best_queue()]


def language_warnings(study: Study) -> list[str]:
    return language_notes(documents_of(study).values_list("language", flat=True))


def learnt_from(checker: Rater) -> set[int]:
    """The documents of its audit that a checker learnt from, in whatever corpus. It cannot be tested on those."""
    lessons = CheckJob.objects.filter(checker=checker, lesson__isnull=False)
    seen = lessons.values_list("lesson__seen", flat=True).first()
    return set(among(documents_of(checker.study), set(seen))) if seen else set()


def among(documents: Iterable[Document], seen: Collection[str]) -> list[int]:
    return [each.id for each in documents if not marks(abstracts.abstract_of(each)).isdisjoint(seen)]


class CheckWork(Work):
    nothing_done = gettext_noop("No abstract could be checked.")

    def __init__(self, run: Run, pool: Pool, tracker: Tracker) -> None:
        super().__init__(run, pool, tracker)
        job, study = CheckJob.objects.get(run=run), Study.objects.get(runs=run)
        self._checklist, self._model = checklist_of(study), _stored_checker(job)
        self._learnt = Lesson(**job.lesson).for_checklist(self._checklist) if job.lesson else None
        self.calls_models = bool(self._model)
        if self._model:
            identity = _identity(self._model, self._find_models(self._model.models), job)
            self._checker = verdicts.checker_for(study, run.settings["checker"], identity)
        elif job.lesson:
            identity = f"local checker (rules v{local.VERSION}, learnt {digest(job.lesson['learnt'])[:8]})"
            self._checker = verdicts.checker_for(study, run.settings["checker"], identity)
        else:
            self._checker = verdicts.local_checker(study)
        CheckJob.objects.filter(id=job.id).update(checker=self._checker)

    def shard_size(self, *, first: bool) -> int:
        return super().shard_size(first=first) if self._model else _LOCAL_SHARD

    def do(self, shard: Sequence[Selection]) -> dict[int, list[Verdict]]:
        """Without the abstracts that an earlier run of this checker did."""
        wanted = [selection.document_id for selection in shard]
        done = self._checker.assignments.filter(item__document__in=wanted).values("item__document")
        documents = list(abstracts.scorable(self._run.corpus).filter(id__in=wanted).exclude(id__in=done))
        texts = [abstracts.abstract_of(document) for document in documents]
        if self._model:
            progress = partial(self._tracker.report, gettext_noop("Checking abstracts"), self._model.model)
            found = self._model.check(self._pool, texts, self._checklist, progress)
        else:
            found = local.check(texts, self._checklist, self._learnt)
        return {document.id: own for document, own in zip(documents, found, strict=True)}

    def store(self, shard: Sequence[Selection], found: dict[int, list[Verdict]]) -> None:
        verdicts.store(self._checker, found)
        Selection.objects.filter(id__in=[selection.id for selection in shard]).update(state=Selection.State.DONE)
        for selection in shard if self._model else ():
            own = found.get(selection.document_id, [])
            if reasons := [verdict.explanation for verdict in own if verdict.answer == "undecided"]:
                selection.state = Selection.State.FAILED if len(reasons) == len(own) else Selection.State.DONE
                selection.problems = list(dict.fromkeys(reasons))
                selection.save()


def _in_order(items: QuerySet[Any]) -> list[int]:
    """Their documents. Items are stored in a random order, so the first few are a random sample."""
    return list(items.order_by("id").values_list("document", flat=True))


@transaction.atomic
def _queue(
    study: Study,
    documents: Sequence[int],
    settings: dict[str, Any],
    *,
    models: Sequence[str] = (),
    hosts: Collection[str] | None = None,
    **job: Any,
) -> Run:
    run = Run(corpus=study.corpus, study=study, method=Run.Method.CHECK, settings=settings)
    run.queue = planning.best_queue() if models else "cpu"
    run.versions = {"added": pins} if (pins := naming.pin(models)) else {}
    runs.destinations(run).check(hosts)
    own = job.get("examples"), job.get("lesson", {}).get("learnt"), getattr(job.get("classifier"), "id", None)
    run.fingerprint = digest(run.method, study.id, study.revision, settings, run.versions, documents, own)
    run = runs.queue(run, {document: [] for document in documents})
    CheckJob.objects.get_or_create(run=run, defaults=job)
    return run


def _stored_checker(job: CheckJob) -> ModelChecker | None:
    if "model" not in (settings := job.run.settings):
        return None
    classifier = filters.classifier_of(job.classifier) if job.classifier else None
    examples = _EXAMPLES.validate_python(job.examples)
    return ModelChecker(settings["model"], Strategy(**settings["strategy"]), examples, classifier)


def _identity(checker: ModelChecker, revisions: dict[str, str], job: CheckJob) -> str:
    """All that shapes its verdicts. Reports print it, so it has no folder's path."""
    strategy, explainer = checker.strategy, checker.strategy.explainer
    facts = {
        f"revision {revisions[checker.model][:12]}": True,
        strategy.name: True,
        f"prompts v{PROMPT_VERSION}": True,
        f"explained by {short_name(explainer)} {revisions.get(explainer, '')[:12]}": explainer,
        f"examples {digest(job.examples)[:8]}": job.examples,
        f"filtered by rules v{local.VERSION}": strategy.filter == filters.LOCAL,
        f"filtered by classifier {job.classifier_id}": job.classifier_id,
    }
    return f"{short_name(checker.model)} ({', '.join(fact for fact, holds in facts.items() if holds)})"
