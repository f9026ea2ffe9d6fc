"""Each dialogue's question–answer pairs as they now stand: its latest run's, the standing ones, and experts' edits."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from dataclasses import asdict
from decimal import Decimal
from fractions import Fraction
from statistics import fmean
from typing import Any

from django.db.models import Exists, F, Max, OuterRef, Q, QuerySet

from apps.corpus.models import Document, Summary
from apps.pipeline.models import Entry, PairEdit, Selection
from secondread.hints.records import Question
from secondread.quartz.edits import Advice, Edit, Row
from secondread.quartz.questions import Pair

_LEAST_MATCH = 0.5


def decimal(weight: Fraction) -> Decimal:
    return Decimal(weight.numerator) / weight.denominator


def pair_json(pair: Pair) -> dict[str, str]:
    return asdict(pair) | {"weight": str(decimal(pair.weight))}


def pair_from(stored: dict[str, Any]) -> Pair:
    return Pair(stored["question"], stored["answer"], stored["asker"], Fraction(stored["weight"]))


def written_for(selection: Selection) -> list[Pair]:
    if selection.written is None:
        return [pair.as_pair() for pair in selection.pairs.all()]
    return list(map(pair_from, selection.written))


def in_force() -> QuerySet[PairEdit]:
    return PairEdit.objects.filter(undoes=None, undoing=None)


def advice_for(documents: QuerySet[Document]) -> dict[int, Advice]:
    """By dialogue."""
    corpora = dict(documents.values_list("id", "corpus_id"))
    edits: dict[tuple[int, int | None], list[Edit]] = defaultdict(list)
    for edit in in_force().filter(Q(document__in=documents) | Q(document=None, corpus__in=set(corpora.values()))):
        edits[edit.corpus_id, edit.document_id].append(_edit(edit))
    standing = {
        corpus: [row.pair for row in Advice(edits=edits[corpus, None]).rows() if not row.dropped]
        for corpus in set(corpora.values())
    }
    return {document: Advice(standing[corpus], edits[corpus, document]) for document, corpus in corpora.items()}


def standing_rows(corpus_id: int) -> list[Row]:
    return Advice(edits=[_edit(edit) for edit in in_force().filter(corpus=corpus_id, document=None)]).rows()


def lineages(documents: QuerySet[Document]) -> dict[int, tuple[int, list[int]]]:
    """By dialogue: its latest run, and the ids of its selections there and in that run's recomputations, in order.

    A run that picked nothing for it counts only if none did, and if it had summaries to choose from.
    """
    stored = Selection.objects.filter(Exists(Entry.objects.filter(selection=OuterRef("id"))), document__in=documents)
    rows = stored.order_by(F("stored_at").asc(nulls_first=True), "id")
    found: dict[int, tuple[int, list[int]]] = {}
    picked = set()
    for selection, document, run, base, winner in rows.values_list("id", "document", "run", "run__base", "winner"):
        if base is None and (winner or document not in picked):
            found[document] = run, [selection]
        elif document in found and base == found[document][0]:
            found[document][1].append(selection)
        if winner:
            picked.add(document)
    return found


def rows_of(document_ids: Collection[int]) -> dict[int, list[Row]]:
    """By dialogue, with those that were dropped or have no answer."""
    documents = Document.objects.filter(id__in=document_ids)
    latest = Selection.objects.filter(id__in=[own[-1] for _, own in lineages(documents).values()])
    pairs = {s.document_id: (written_for(s), list(map(pair_from, s.found))) for s in latest.prefetch_related("pairs")}
    return {document: advice.rows(*pairs.get(document, ())) for document, advice in advice_for(documents).items()}


def asked_of(summaries: Sequence[Summary]) -> dict[int, list[Question]]:
    """By summary: its dialogue's pairs, and how it fared on each when it, or else its parent, was last ranked."""
    rows = rows_of({summary.document_id for summary in summaries})
    ranked = Entry.objects.filter(
        summary__in={each for s in summaries for each in (s.id, s.parent_id) if each}, standing__isnull=False
    )
    latest = Entry.objects.filter(id__in=ranked.order_by().values("summary").annotate(last=Max("id")).values("last"))
    failures: dict[int | None, dict[tuple[str, str], bool]] = {
        entry.summary_id: dict(_failures(entry))
        for entry in latest.select_related("selection").prefetch_related("selection__pairs")
    }
    asked = {}
    for summary in summaries:
        failed = failures.get(summary.id) or failures.get(summary.parent_id, {})
        pairs = [row.pair for row in rows[summary.document_id] if row.counts]
        asked[summary.id] = [
            Question(p.question, p.answer, float(p.weight), failed.get((p.question, p.answer))) for p in pairs
        ]
    return asked


def _failures(entry: Entry) -> Iterable[tuple[tuple[str, str], bool]]:
    """Judges see an answer only where it has a rival, which may be among the summaries or among the responders."""
    levels: list[Any] = [entry.standing, entry.responder]
    answers = entry.answers[entry.responder["name"]]
    for place, pair in enumerate(entry.selection.pairs.all()):
        given = [[own[place] for own in level["matches"].values() if own[place] is not None] for level in levels]
        match = fmean(next(filter(None, given), [1]))
        yield (pair.question, pair.answer), answers[place] is None or match < _LEAST_MATCH


def _edit(edit: PairEdit) -> Edit:
    return Edit(
        edit.key,
        pair_from(edit.before) if edit.before else None,
        edit.standing,
        (edit.question, edit.answer) if edit.question else None,
        Fraction(edit.weight) if edit.weight else None,
        edit.dropped,
    )
