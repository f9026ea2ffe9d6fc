"""Signed reports, as records, text and rows."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from datetime import datetime
from itertools import islice
from typing import Any, NamedTuple

from django.db.models import Exists, OuterRef, QuerySet
from django.utils.translation import gettext as _

from apps.annotation.design import design_of
from apps.annotation.models import Slot, Study
from apps.annotation.review.models import Review, stamp
from apps.annotation.stored import Catalogue
from apps.core import times
from apps.corpus.models import document_key
from secondread.review.figures import Reviewed, review_figures
from secondread.review.sections import readable
from secondread.review.template import Template
from secondread.review.terms import DECISIONS
from secondread.text import without_reasoning

MARK_COLUMNS = ("item", "rater", "system", "decision", "kind", "severity", "section", "start", "end", "turn", "quote")
_CHUNK = 200
_OF_SLOT = (
    "system",
    "summary__text",
    *(f"item__document__{column}" for column in ("split", "external_id", "language")),
)


class _Draft(NamedTuple):
    system: str
    text: str
    split: str
    id: str
    language: str


def every_version(study: Study) -> QuerySet[Review]:
    return Review.objects.filter(assignment__rater__study=study)


def latest(study: Study) -> QuerySet[Review]:
    amended = Review.objects.filter(assignment=OuterRef("assignment"), version__gt=OuterRef("version"))
    return every_version(study).filter(~Exists(amended)).order_by("id")


def counting(study: Study) -> QuerySet[Review]:
    """Without those of excluded reviewers."""
    return latest(study).filter(assignment__rater__excluded=False)


def figures(catalogue: Catalogue) -> dict[str, Any]:
    [phase], reviews = catalogue.design.phases, []
    rows = counting(catalogue.study).values_list(
        "assignment__item", "assignment__rater", "decision", "seconds", "tally"
    )
    for item, rater, decision, seconds, tally in rows:
        if item in catalogue.items and rater in catalogue.names:  # Others were begun after the catalogue was read.
            (key, dialogue, _use), [system] = catalogue.items[item], catalogue.slots[item].values()
            reviews.append(Reviewed(key, dialogue, system, catalogue.names[rater], decision, seconds, tally))
    return review_figures(reviews, phase.systems, phase.template.titles())


def record(study: Study, review: Review, *, blind: bool) -> dict[str, Any]:
    """One version, with all that led to it. A reviewer's own copy is `blind`: it does not name the system."""
    [found] = records(study, [review])
    return {key: value for key, value in found.items() if key != "system" or not blind}


def records(study: Study, reviews: Iterable[Review]) -> Iterator[dict[str, Any]]:
    template, waiting = design_of(study).phases[0].template, iter(reviews)
    while chunk := list(islice(waiting, _CHUNK)):
        assignments, versions = [review.assignment_id for review in chunk], defaultdict(list)
        for each in Review.objects.filter(assignment__in=assignments).order_by("version"):
            versions[each.assignment_id].append(each)
        slots = Slot.objects.filter(item__assignments__in=assignments).values_list("item__assignments", *_OF_SLOT)
        drafts = {assignment: _Draft(*rest) for assignment, *rest in slots}
        yield from (_record(r, versions[r.assignment_id], drafts[r.assignment_id], template) for r in chunk)


def _record(review: Review, versions: list[Review], draft: _Draft, template: Template) -> dict[str, Any]:
    titles = template.titles() | {section.key: section.title_in(draft.language) for section in template.sections}
    previous = ["", *(each.digest for each in versions)]
    return {
        "id": review.id,
        "dialogue": document_key(draft.split, draft.id),
        "language": draft.language,
        "system": draft.system,
        "decision": review.decision,
        "signed_by": review.signer,
        "signed_at": stamp(review.signed_at),
        "version": review.version,
        "latest_version": versions[-1].version,
        "fingerprint": review.digest,
        "intact": all(each.fingerprint(previous[n]) == each.digest for n, each in enumerate(versions)),
        "seconds": review.seconds,
        "text": review.text,
        "draft": without_reasoning(draft.text),
        "sections": [section | {"title": titles[section["key"]]} for section in review.sections],
        "marks": review.work["marks"],
        "comment": review.comment,
        "history": [step for each in versions[: review.version] for step in (*each.history, _signature(each))],
    }


def all_records(study: Study) -> Iterator[dict[str, Any]]:
    return records(study, counting(study).iterator(_CHUNK))


def as_text(signed: dict[str, Any]) -> str:
    """To paste into a patient's file. The decision comes first, so that a rejected report is never taken for good."""
    lines = [_("Report on {dialogue}").format(**signed), _(DECISIONS[signed["decision"]]).upper()]
    if signed["version"] < signed["latest_version"]:
        lines.append(_("Superseded by version {latest_version}.").format(**signed))
    if not signed["intact"]:
        lines.append(_("This record no longer matches its fingerprint: it was altered in the database."))
    lines += ["", readable(signed["text"]), ""]
    lines += [_("Comment: {comment}").format(**signed)] * bool(signed["comment"])
    when = times.written(datetime.fromisoformat(signed["signed_at"]))
    lines.append(_("Signed by {signed_by} on {when} (version {version})").format(**signed, when=when))
    return "\n".join([*lines, _("Fingerprint: {fingerprint}").format(**signed), ""])


def mark_rows(study: Study, *, names: bool) -> Iterator[tuple[object, ...]]:
    catalogue = Catalogue(study, names=names)
    rows = counting(study).values_list("assignment__item", "assignment__rater", "decision", "work").iterator(_CHUNK)
    for item, rater, decision, work in rows:
        if item in catalogue.items and rater in catalogue.names:
            who = (catalogue.items[item][0], catalogue.names[rater], *catalogue.slots[item].values(), decision)
            yield from ((*who, *(mark[column] for column in MARK_COLUMNS[4:])) for mark in work["marks"])


def _signature(review: Review) -> dict[str, Any]:
    facts = {"version": review.version, "decision": review.decision, "by": review.signer, "comment": review.comment}
    return {"did": "signed", "at": stamp(review.signed_at)} | facts
