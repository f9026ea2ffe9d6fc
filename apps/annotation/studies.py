"""Creates, redefines, finds and closes studies."""

import random
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from secrets import token_hex
from typing import Any

from django.contrib.auth.models import User
from django.db.models import Max, Q, QuerySet, Sum
from django.db.models.functions import Coalesce
from django.utils import timezone
from django.utils.translation import gettext as _
from django.utils.translation import ngettext

from apps.annotation import known, people, protocols, sampling, trail, veil
from apps.annotation.checklist import verdicts
from apps.annotation.definition import Definition, read_definition
from apps.annotation.design import design_of
from apps.annotation.models import Assignment, Item, Protocol, Rater, Study, study_opened
from apps.annotation.review.models import Worksheet
from apps.core import audit, sql
from apps.corpus import arrivals, queries
from apps.corpus.models import Corpus, Summary
from secondread.agreement.ratings import Kind
from secondread.errors import UserError
from secondread.language import numeral
from secondread.review.sections import fitting_template
from secondread.text import listed, without_reasoning


def create_study(*, name: str, owner: User | None = None, **settings: Any) -> Study:
    """`settings` are those of a `Definition`. With one phase, its settings can stand beside them."""
    return open_study(name, read_definition(settings), owner=owner)


def open_study(name: str, definition: Definition, *, owner: User | None) -> Study:
    with new_study(name) as (study, writer):
        _build(study, definition, writer)
        if owner and not all(veil.runs_it(owner, part.study) for part in veil.blind_parts(owner, study.corpus_id)):
            raise UserError(_("You are rating this corpus blind, so you cannot make a study of it yet."))
        with writer.last_step():
            if owner:
                people.add_account(study, owner, role=Rater.Role.OWNER)
            audit.note(corpus=study.corpus, study=study)
            study_opened.send(Study, study=study)
    return study


@contextmanager
def new_study(name: str, **fields: Any) -> Iterator[tuple[Study, arrivals.Writer]]:
    """The row alone. It stays out of sight until the writer's last step, and without one it is deleted."""
    name = queries.checked_name(name, "study")
    with arrivals.arriving(Study, name) as writer:
        with writer.step():
            sql.reserve(Study, name)
            if Study._base_manager.filter(name__iexact=name).exists():
                raise UserError(_('There is already a study named "{name}".').format(name=name))
            study = writer.create(Study(name=name, **fields))
            writer.hide(Item, study.id, after=0)
        yield study, writer


def redefine(study: Study, definition: Definition) -> None:
    """People keep their links, and start again from the beginning. Verdicts stay if the checklist does.

    So that the change takes a moment, new items are made in one study out of sight, and old ones deleted in another.
    """
    _check_redefinable(study, definition)
    if definition.seed is None:
        definition.seed = study.definition["seed"]
    with new_study(token_hex(), corpus=study.corpus) as (discarded, _writer), new_study(token_hex()) as (draft, writer):
        _build(draft, definition, writer)
        with writer.step():
            study.refresh_from_db(from_queryset=Study.objects.select_for_update())
            _check_redefinable(study, definition)
            same = study.is_audit and definition.phases[0].checklist == design_of(study).phases[0].checklist
            kept = [(checker, verdicts.of(checker)) for checker in verdicts.checkers(study)] if same else []
            _start_again(study, definition)
            study.items.update(study=discarded)
            draft.items.update(study=study)
            draft.questions.update(study=study)
            for field in ("corpus", "definition", "last_summary", "eligible", "item_count", "seats"):
                setattr(study, field, getattr(draft, field))
            study.revision += 1
            study.save()
            for checker, own in kept:
                verdicts.store(checker, own)
            study_opened.send(Study, study=study)


def _check_redefinable(study: Study, definition: Definition) -> None:
    if reason := why_fixed(study):
        raise UserError(reason)
    if study.is_audit != (definition.phases[0].protocol == Protocol.CHECKLIST):
        raise UserError(_("An audit cannot become another kind of study, nor the reverse. Make a new one."))


def _start_again(study: Study, definition: Definition) -> None:
    trail.keep(assignments := Assignment.objects.filter(rater__study=study))
    assignments.delete()
    study.questions.all().delete()
    study.raters.update(
        rated=0, skipped=0, checked=0, phase=0, phase_rated=0, phase_known=0, next_from=0, started_at=None
    )
    if definition.consent != study.definition["consent"]:
        study.raters.update(consented_at=None)


def why_fixed(study: Study) -> str:
    """Why its definition can no longer change, if so."""
    if study.imported_from:
        return _("Its ratings were imported, so it has no definition to change or to save.")
    rated, models = Q(rated__gt=0), Q(role=Rater.Role.MODEL)
    if study.raters.filter(rated & ~models if study.is_audit else rated | models).exists():
        return _("The study has ratings, so its design is fixed. Save its definition, and make a new study from that.")
    if study.items.filter(use=Item.Use.UNSAMPLED).exists():
        return _("A judge has been started on it, so its design is fixed. Save its definition, and make a new study.")
    if Worksheet.objects.filter(assignment__rater__study=study, revision__gt=0).exists():
        return _("Someone has begun a review, so the design is fixed. Save its definition, and make a new study.")
    return ""


def saved_definition(study: Study) -> dict[str, Any]:
    if study.imported_from:
        raise UserError(why_fixed(study))
    return study.definition


def set_closed(study: Study, closed: bool) -> None:
    if study.imported_from and not closed:
        raise UserError(_("Its ratings were given elsewhere, so it cannot take more. Create a study on its corpus."))
    study.closed_at = timezone.now() if closed else None
    study.save(update_fields=["closed_at"])
    if not closed:
        study_opened.send(Study, study=study)


def study_named(name: str) -> Study:
    return queries.named(Study.objects.all(), name, "study", first_step=_("Create one first."))


def studies_of(user: User) -> QuerySet[Study]:
    """Those that an account may see, each with its number of `rated` seats."""
    studies = Study.objects.all()
    if not user.is_superuser:
        parts = Rater.objects.filter(user=user, active=True).exclude(role=Rater.Role.ANNOTATOR)
        studies = studies.filter(id__in=parts.values("study"))
    counts = Q(raters__excluded=False) & ~Q(raters__role=Rater.Role.MODEL)
    return (
        studies.select_related("corpus")
        .annotate(rated=Coalesce(Sum("raters__rated", filter=counts), 0))
        .order_by("-id")
    )


def rated_seats(study: Study) -> int:
    statement = "SELECT SUM(rated) FROM annotation_rater WHERE study_id = %s AND NOT excluded AND role <> 'model'"
    return int(sql.column(statement, study.id)[0] or 0)  # PostgreSQL's sum is a Decimal.


def counted_items(number: int) -> str:
    return ngettext("{count} item", "{count} items", number).format(count=numeral(number))


def coverage(study: Study) -> str:
    """Says how much of its corpus a study holds."""
    if study.corpus is None:
        return counted_items(study.item_count)
    used = study.items.filter(use=Item.Use.RATED, document__isnull=False).values("document").distinct().count()
    total = study.corpus.documents.count()
    if study.corpus.kind == Corpus.Kind.EXPLANATIONS:
        return ngettext("{count} reply of a model", "{count} replies of a model", used).format(count=numeral(used))
    if study.corpus.holds_abstracts:
        if used == total > 1:
            return _("all {count} abstracts of {corpus}").format(count=numeral(total), corpus=study.corpus)
        return ngettext(
            "{used} of the {count} record of {corpus}", "{used} of the {count} records of {corpus}", total
        ).format(used=numeral(used), count=numeral(total), corpus=study.corpus)
    if used == total > 1:
        return _("all {count} dialogues of {corpus}").format(count=numeral(total), corpus=study.corpus)
    return ngettext(
        "{used} of the {count} dialogue of {corpus}", "{used} of the {count} dialogues of {corpus}", total
    ).format(used=numeral(used), count=numeral(total), corpus=study.corpus)


def describe(study: Study) -> dict[str, Any]:
    """`protocol` and `raters_per_item` are those of its first phase."""
    design = design_of(study)
    phases = [
        {key: getattr(phase, key) for key in ("protocol", "systems", "items", "raters_per_item", "practice", "checks")}
        | {"questions": [question.name for question in phase.questions]}
        for phase in design.phases
    ]
    return {
        "id": study.id,
        "name": study.name,
        "corpus": study.corpus and study.corpus.name,
        "protocol": phases[0]["protocol"],
        "systems": design.systems,
        "items": study.item_count,
        "raters_per_item": phases[0]["raters_per_item"],
        "phases": phases,
        "seats": study.seats,
        "rated": rated_seats(study),
        "closed": study.closed_at is not None,
        "imported": bool(study.imported_from),
        "simulated": study.raters.filter(simulated=True).exists(),
    }


def _build(study: Study, definition: Definition, writer: arrivals.Writer) -> None:
    """On the dialogues that have a summary from every system of every phase."""
    study.corpus = corpus = queries.corpus_named(definition.corpus)
    study.save(update_fields=["corpus"])  # So that deleting the corpus finds it, even half made.
    if (audit := definition.phases[0].protocol == Protocol.CHECKLIST) or corpus.holds_abstracts:
        queries.require(corpus, Corpus.Kind.ABSTRACTS if audit else Corpus.Kind.DIALOGUES)
    for each in definition.phases:
        each.systems = [system.name for system in queries.systems_named(corpus, each.systems)]
    seed = random.randrange(1_000_000) if definition.seed is None else definition.seed
    split = queries.split_named(corpus, definition.split)
    study.definition = definition.model_dump(mode="json") | {"corpus": corpus.name, "split": split, "seed": seed}
    study.last_summary = Summary.objects.aggregate(last=Max("id"))["last"] or 0
    dialogues = sampling.draw(study)
    where = _('{corpus}, split "{split}",').format(corpus=corpus, split=split) if split else corpus.name
    systems = listed(list(dict.fromkeys(system for each in definition.phases for system in each.systems)))
    if study.is_audit:
        _check_abstracts(where, len(dialogues), definition.sample)
    if not dialogues:
        raise UserError(
            _("No dialogue in {where} has a summary from each of {systems}.").format(where=where, systems=systems)
        )
    if definition.sample > len(dialogues):
        raise UserError(
            ngettext(
                "A sample of {sample} is too large: {where} has {count} dialogue with {systems}.",
                "A sample of {sample} is too large: {where} has {count} dialogues with {systems}.",
                len(dialogues),
            ).format(sample=numeral(definition.sample), where=where, count=numeral(len(dialogues)), systems=systems)
        )
    drawn = [each for documents in dialogues[: definition.sample or None] for each in documents]

    if study.is_review and not definition.phases[0].template:
        summaries = Summary.objects.filter(id__in=[id_ for each in drawn[:50] for id_ in each.summaries.values()])
        fitting = fitting_template([without_reasoning(summary.text) for summary in summaries])
        study.definition["phases"][0]["template"] = fitting.model_dump(mode="json")

    study.eligible, study.item_count, study.seats = len(dialogues), 0, 0
    for place, phase in enumerate(study.definition["phases"]):
        kind = protocols.KINDS[phase["protocol"]]
        level = "ordinal" if kind in (Kind.SCALE, Kind.RANK) else "nominal"
        questions = [
            study.questions.create(phase=place, name=name, kind=kind, prompt=prompt, options=options, level=level)
            for name, prompt, options in _asked(phase, kind)
        ]
        plans = sampling.shuffled(sampling.plan_items(place, phase, drawn), seed + place)
        sampling.store_in_steps(writer, study, plans, seats=phase["raters_per_item"])
        known.store_known(study, place, questions, plans)
        study.item_count += len(plans)
        study.seats += len(plans) * phase["raters_per_item"]
    study.revision += 1
    study.save()


def _asked(phase: Mapping[str, Any], kind: Kind) -> Iterator[tuple[str, str, protocols.Options]]:
    """Each question's name, prompt and options."""
    for criterion in phase["checklist"]["criteria"] if "checklist" in phase else ():
        yield criterion["code"], criterion["question"], protocols.YES_OR_NO
    for question in phase["questions"]:
        options = protocols.options_of(kind, scale=question["scale"], systems=len(phase["systems"]), tie=phase["tie"])
        yield question["name"], question["prompt"], options


def _check_abstracts(where: str, found: int, sample: int) -> None:
    if not found:
        raise UserError(_("No record in {where} has an abstract.").format(where=where))
    if sample > found:
        raise UserError(
            ngettext(
                "A sample of {sample} is too large: {where} has {count} abstract.",
                "A sample of {sample} is too large: {where} has {count} abstracts.",
                found,
            ).format(sample=numeral(sample), where=where, count=numeral(found))
        )
