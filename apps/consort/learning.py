"""The local checker learns from an audit's labels, and cross-validation says whether that helped."""

from collections.abc import Sequence
from typing import Any

from django.contrib.auth.models import User
from django.db.models import QuerySet
from django.utils.translation import gettext as _
from django.utils.translation import gettext_noop, ngettext

from apps.annotation.access import Right
from apps.annotation.checklist import labels
from apps.annotation.checklist.audits import checklist_of
from apps.annotation.models import Rater, Study
from apps.consort import checking
from apps.consort.checkers import Lesson, answering, criteria_key, marks_of
from apps.consort.models import LearntChecker
from apps.corpus import abstracts
from apps.corpus.models import Corpus
from apps.pipeline import runs
from apps.pipeline.models import Run, Selection
from apps.pipeline.work import Work
from secondread.consort import evaluation_layout, local
from secondread.consort.checklists import Checklist
from secondread.consort.records import Labelled
from secondread.errors import UserError
from secondread.language import numeral
from secondread.reporting.parts import Axis, Block, Cell, Chart, Table, count, figure
from secondread.text import digest, listed

Labels = LearntChecker.Labels

FEWEST = 10
"""Abstracts: two for each fold."""
_MOST_AT_ONCE = 1000
"""Labels. So many take a second or two, and more go to a worker."""


def labelled(study: Study, source: str) -> list[Labelled]:
    found = labels.labelled(study) if source == Labels.AUDIT else abstracts.labelled_in(checking.corpus_of(study))
    return answering(found, checklist_of(study))


def examples_from(source: Study, study: Study) -> list[Labelled]:
    """One audit's final labels, as examples for another. A code may stand for another question there."""
    asked = {(each.code, each.question) for each in checklist_of(source).criteria}
    own = checklist_of(study)
    shared = own.only(each.code for each in own.criteria if (each.code, each.question) in asked)
    if found := answering(labels.labelled(source), shared):
        return found
    raise UserError(_("{audit} has no final labels for these criteria.").format(audit=source))


def start(study: Study, source: str = "") -> LearntChecker | Run:
    """Learns now, or with many labels, queues a run that does."""
    source, found = _enough(study, source)
    fingerprint = _fingerprint(study, found)
    if sum(len(each.answers) for each in found) <= _MOST_AT_ONCE or _known(study, fingerprint):
        return learn(study, source)
    run = Run(corpus=study.corpus, study=study, method=Run.Method.LEARN, settings={"labels": source}, queue="cpu")
    run.fingerprint = fingerprint
    documents = checking.among(abstracts.scorable(checking.corpus_of(study)), marks_of(found))
    return runs.queue(run, {document: [] for document in documents})


def learn(study: Study, source: str = "") -> LearntChecker:
    (learnt := _learnt(study, source)).save()
    return learnt


def readable_by(user: User | None) -> QuerySet[LearntChecker]:
    """What a checker learnt holds words of its abstracts and reflects its labels, so it is as private as its audit."""
    return LearntChecker.objects.filter(study__in=readable_audits(user)).select_related("study").defer("lesson")


def readable_audits(user: User | None) -> QuerySet[Study]:
    """With no user, as on the command line, all of them."""
    audits = Study.objects.filter(corpus__kind=Corpus.Kind.ABSTRACTS)
    if user is None or user.is_superuser:
        return audits
    return audits.filter(id__in=Rater.objects.filter(user=user, active=True, role__in=Right.READ.value).values("study"))


def usable_in(study: Study, user: User | None) -> QuerySet[LearntChecker]:
    return readable_by(user).filter(criteria=criteria_key(checklist_of(study)))


def find(name: str, user: User | None) -> LearntChecker:
    """By its own name, or the newest of an audit by that one's."""
    known, wanted = list(readable_by(user)), name.strip().casefold()
    if found := next((each for each in known if wanted in (each.name, each.study.name.casefold())), None):
        return found
    missing = _('There is no learnt checker "{name}".').format(name=name)
    others = _("There are: {names}.").format(names=listed([each.name for each in known], 30))
    raise UserError(" ".join([missing, others if known else _("Have the local checker learn from an audit first.")]))


def describe(learnt: LearntChecker) -> dict[str, Any]:
    facts = {"name": learnt.name, "study": learnt.study_id, "labels": learnt.labels, "created_at": learnt.created_at}
    return facts | {"exposed": learnt.exposed, "cross_validation": learnt.comparison}


def findings(learnt: LearntChecker, checklist: Checklist) -> list[Block]:
    """Whether learning helped: a sentence, a chart, then each criterion."""
    found, titles = learnt.comparison, {each.code: each.said("title") for each in checklist.criteria}
    advice = {
        "better": _("Learning helped."),
        "worse": _("Learning did harm, so keep to the rules alone."),
        "unclear": _("Learning is not shown to help yet. More labels may settle it."),
    }[found["outcome"]]
    gain = found["difference"]
    gain = gain | {end: 100 * gain[end] for end in ("value", "low", "high") if gain[end] is not None}
    note = _("Five-fold cross-validation: each abstract is checked by a checker that never saw it. n counts abstracts.")
    rows: list[list[Cell]] = [
        [
            f"{code} {titles.get(code, '')}",
            count(own["pairs"]),
            *(figure(own[key], ".0%") for key in ("before", "after")),
            *(count(own[key]) for key in ("mended", "broken")),
        ]
        for code, own in found["criteria"].items()
    ]
    header = [_("Criterion"), "n", _("Rules alone"), _("After learning"), _("Errors mended"), _("Errors added")]
    return [
        f"{advice} {evaluation_layout.change(found)}",
        Chart(_("Gain in accuracy, in points"), Axis.around_zero([gain]), {_("All criteria"): gain}, note),
        Table(_("Accuracy by criterion"), header, rows),
    ]


def exposure_notes(exposed: int) -> list[str]:
    said = ngettext(
        "{n} of these abstracts was labelled with a checker’s verdicts in view. Such labels lean towards that "
        "checker, so accuracy may be overstated.",
        "{n} of these abstracts were labelled with a checker’s verdicts in view. Such labels lean towards that "
        "checker, so accuracy may be overstated.",
        exposed,
    )
    return [said.format(n=numeral(exposed))] if exposed else []


class LearnWork(Work):
    nothing_done = gettext_noop("Nothing could be learnt.")
    splits = calls_models = False

    def do(self, shard: Sequence[Selection]) -> LearntChecker:
        return _learnt(Study.objects.get(runs=self._run), self._run.settings["labels"])

    def store(self, shard: Sequence[Selection], learnt: LearntChecker) -> None:
        learnt.save()
        self._run.selections.update(state=Selection.State.DONE)


def _enough(study: Study, source: str) -> tuple[str, list[Labelled]]:
    """Unless a source is named, the audit's own labels come first."""
    most = 0
    for each in [source] if source else Labels.values:
        if len(found := labelled(study, each)) >= FEWEST:
            return each, found
        most = max(most, len(found))
    problem = _("Learning needs at least {needed} labelled abstracts. So far: {count}.")
    raise UserError(problem.format(needed=FEWEST, count=most))


def _learnt(study: Study, source: str) -> LearntChecker:
    """Not yet saved, unless the very same was learnt before."""
    from secondread.consort import evaluation
    from secondread.consort.local import learning  # scikit-learn is slow to import.

    (source, found), checklist = _enough(study, source), checklist_of(study)
    if same := _known(study, fingerprint := _fingerprint(study, found)):
        return same
    before = local.check([each.abstract for each in found], checklist)
    comparison = evaluation.compare(found, before, learning.cross_validate(found, checklist))
    del comparison["reading"]  # It is in one language.
    return LearntChecker(
        study=study,
        labels=source,
        lesson=Lesson.taught(found, checklist).model_dump(mode="json"),
        criteria=criteria_key(checklist),
        comparison=comparison,
        exposed=len(labels.exposed(study) & labels.final(study).keys()) if source == Labels.AUDIT else 0,
        fingerprint=fingerprint,
    )


def _fingerprint(study: Study, found: Sequence[Labelled]) -> str:
    given = [(each.abstract.whole, each.answers) for each in found]
    return digest(Run.Method.LEARN, study.id, criteria_key(checklist_of(study)), local.VERSION, given)


def _known(study: Study, fingerprint: str) -> LearntChecker | None:
    return study.learnt_checkers.filter(fingerprint=fingerprint).first()
