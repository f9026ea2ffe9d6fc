"""A study's downloads. People go by pseudonyms in all of them, unless an owner asks for names."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice
from typing import Any, NamedTuple

from apps.annotation import adjudication, answers, documents, judging, results
from apps.annotation.checklist import exposure
from apps.annotation.documents import Content
from apps.annotation.models import Answer, Study
from apps.annotation.protocols import SIDES
from apps.annotation.stored import Catalogue
from apps.core import sql
from secondread.agreement.ratings import number
from secondread.formats.dialogues import json_list
from secondread.formats.tables import csv_lines
from secondread.reporting.sheets import workbook

TABLE_FORMATS = ("csv", "json", "xlsx")
FILES = (
    *(f"report.{suffix}" for suffix in documents.FORMATS),
    *(f"{table}.{suffix}" for table in ("ratings", "adjudications") for suffix in TABLE_FORMATS),
)
_CHUNK = 900
_OF_ANSWER = ("assignment__item", "assignment__rater", "slot", "value", "weighted", "flipped", "question")
_OF_ASSIGNMENT = ("item__document__split", "order", "comment", "seconds", "saved_at")


class RatingRow(NamedTuple):
    item: str
    rater: str
    question: str
    value: str
    """The preferred system, a tie, a scale point or a place. Empty for "cannot judge"."""
    dialogue: str
    split: str
    system: str
    """The system scored or ranked."""
    shown_a: str
    shown_b: str
    side: str
    comment: str
    seconds: float | None
    saved_at: str
    simulated: str
    kind: str
    status: str
    weighted: float | None
    flipped: float | None


class AdjudicationRow(NamedTuple):
    item: str
    question: str
    value: str
    system: str
    adjudicator: str
    comment: str
    saved_at: str


class _Window(Catalogue):
    """Knows only the items of the rows in hand."""

    def _items(self) -> dict[int, tuple[Any, ...]]:
        return {}

    def over(self, rows: Iterator[Any]) -> Iterator[Any]:
        """Each row starts with its item."""
        while chunk := list(islice(rows, _CHUNK)):
            ids = list({row[0] for row in chunk})
            marks = ", ".join(["%s"] * len(ids))
            found = sql.rows(f"SELECT id, key, dialogue, use FROM annotation_item WHERE id IN ({marks})", *ids)
            self.items, self.slots = {row[0]: row[1:] for row in found}, defaultdict(dict)
            statement = f"SELECT item_id, id, system FROM annotation_slot WHERE item_id IN ({marks}) ORDER BY id"
            for item, slot, system in sql.rows(statement, *ids):
                self.slots[item][slot] = system
            yield from chunk


def study_file(study: Study, name: str, *, names: bool = False, everything: bool = False) -> Content:
    """`name` is one of `FILES`. With `everything`, the ratings include those that do not count among people's."""
    stem, _, suffix = name.partition(".")
    if stem == "ratings":
        rows = rating_rows(study, names=names, everything=everything)
        if everything and (shortened := judging.left_out(study)):
            left_out = _left_out(Catalogue(study, names=names), shortened)
            return _table((*RatingRow._fields, "left_out"), ((*row, left_out.get(row[:3])) for row in rows), suffix)
        if not study.is_audit:
            return _table(RatingRow._fields, rows, suffix)
        seen = exposure.columns(Catalogue(study, names=names))
        return _table((*RatingRow._fields, "exposure", "checker"), ((*row, *seen(row)) for row in rows), suffix)
    if stem == "adjudications":
        return _table(AdjudicationRow._fields, _adjudication_rows(Catalogue(study, names=names)), suffix)
    report, more = results.report(study, names=names), {}
    if suffix == "zip":
        more["ratings.csv"] = study_file(study, "ratings.csv", names=names)
        if report["exclusions"] or report["checks"]["given"] or any(q["judges"] for q in report["questions"].values()):
            more["ratings-all.csv"] = study_file(study, "ratings.csv", names=names, everything=True)
        if report["adjudicated"]:
            more["adjudications.csv"] = study_file(study, "adjudications.csv", names=names)
        if not study.imported_from:
            more["definition.json"] = documents.as_json(study.definition)
    return documents.report_file(report, suffix, title=study.name, more=more)


def rating_rows(study: Study, *, names: bool = False, everything: bool = False) -> Iterator[RatingRow]:
    """Streams: memory grows with neither the items nor the ratings."""
    catalogue = _Window(study, names=names)
    questions = {question.id: question for question in catalogue.design.questions}
    stored = Answer.objects.filter(question__study=study).order_by("assignment_id", "question_id", "slot_id")
    rows = stored.values_list(*_OF_ANSWER, *(f"assignment__{column}" for column in _OF_ASSIGNMENT)).iterator(_CHUNK)
    for item, rater, slot, value, weighted, flipped, question_id, split, order, comment, seconds, at in catalogue.over(
        rows
    ):
        # Someone who joined after the catalogue was read.
        if item not in catalogue.items or rater not in catalogue.raters:
            continue
        if (status := catalogue.status(item, rater)) != "counted" and not everything:
            continue
        question = questions[question_id]
        key, winner, system, dialogue, pair = catalogue.subject(question, item, slot)
        if pair and order:
            pair = tuple(catalogue.slots[item][each] for each in order)
        yield RatingRow(
            key,
            catalogue.names[rater],
            question.name,
            value or winner,
            dialogue.removeprefix(f"{split}/") if split else dialogue,
            split or "",
            system,
            shown_a=pair[0] if pair else "",
            shown_b=pair[1] if pair else "",
            side=SIDES[order.index(slot)] if slot and order else "",
            comment=comment,
            seconds=seconds,
            saved_at=at.isoformat(timespec="seconds") if at else "",
            simulated="yes" if catalogue.raters[rater].simulated else "no",
            kind=question.kind,
            status=status,
            weighted=weighted,
            flipped=flipped,
        )


def _left_out(catalogue: Catalogue, shortened: dict[int, dict[int, float]]) -> dict[tuple[str, str, str], float]:
    """By a row's item, rater and question."""
    return {
        (catalogue.subject(question, item, slot)[0], catalogue.names[judge], question.name): share
        for judge, items in shortened.items()
        for item, share in items.items()
        for question in catalogue.design.questions
        for slot in (None, *catalogue.slots[item])
    }


def _adjudication_rows(catalogue: Catalogue) -> Iterator[AdjudicationRow]:
    standing = adjudication.standing(catalogue.study).values()
    by = dict.fromkeys(each.adjudicator_id for each in standing)
    names = {id_: catalogue.raters[id_].name if catalogue.real_names else f"J{n}" for n, id_ in enumerate(by, 1)}
    questions = {question.id: question for question in catalogue.design.questions}
    for each in standing:
        for question, rows in answers.from_json(each.answers).items():
            for slot, value in rows:
                key, winner, system, _, _ = catalogue.subject(questions[question], each.item_id, slot)
                who, at = names[each.adjudicator_id], each.saved_at.isoformat(timespec="seconds")
                yield AdjudicationRow(key, questions[question].name, value or winner, system, who, each.comment, at)


def _table(header: Sequence[str], rows: Iterable[Sequence[object]], suffix: str) -> Content:
    if suffix == "json":
        return json_list(dict(zip(header, row, strict=True)) for row in rows)
    if suffix == "csv":
        return csv_lines(chain([header], rows))
    value = header.index("value")
    return workbook({"Data": chain([header], ([*r[:value], _as_number(r[value]), *r[value + 1 :]] for r in rows))})


def _as_number(value: object) -> object:
    """So that a spreadsheet can average it. A system named `007` stays as it is."""
    found = number(str(value))
    return found if found is not None and f"{found:.12g}" == value else value
