"""Saves and undoes experts' edits of question–answer pairs, and lists them."""

import re
import secrets
from collections.abc import Sequence
from dataclasses import dataclass
from decimal import Decimal
from fractions import Fraction
from typing import Any

from django.contrib.auth.models import User
from django.db import transaction
from django.db.models import Q, QuerySet
from django.utils.text import Truncator
from django.utils.translation import gettext as _

from apps.annotation.access import Right, allowed
from apps.annotation.models import Rater
from apps.corpus.models import Corpus, Document
from apps.pipeline import hinting, picks, questions, recomputing
from apps.pipeline.models import PairEdit
from secondread.errors import UserError
from secondread.quartz.edits import Row, key_of
from secondread.quartz.questions import answer_key
from secondread.text import clean, digest

LONGEST = 300
_WEIGHT = re.compile(r"(?=[.,]?[0-9])[0-9]{0,2}(?:[.,][0-9]{0,2}0{0,9})?")
_LIGHTEST, _HEAVIEST = Decimal("0.1"), Decimal(10)


class Stale(UserError):
    status = 409


@dataclass(frozen=True)
class Change:
    """What a pair should become. With no key it is a new one, and what is None stays as it is."""

    key: str = ""
    version: str = ""
    """Of the pair that the expert saw. If it has changed since, nothing is saved."""
    question: str | None = None
    answer: str | None = None
    weight: str | None = None
    dropped: bool | None = None


@dataclass(frozen=True)
class State:
    """What an expert can see and change of a pair."""

    question: str = ""
    answer: str = ""
    weight: str = "1"
    dropped: bool = False

    @property
    def version(self) -> str:
        return digest(one_line(self.question), one_line(self.answer), self.weight.replace(",", "."), self.dropped)[:12]


def one_line(text: str) -> str:
    return " ".join(clean(text).split())


def state_of(row: Row) -> State:
    pair = row.pair
    return State(one_line(pair.question), one_line(pair.answer), str(questions.decimal(pair.weight)), row.dropped)


def rows_in(corpus: Corpus, document: Document | None) -> list[Row]:
    """A dialogue's pairs, or with none, the corpus's standing questions."""
    return questions.rows_of([document.id])[document.id] if document else questions.standing_rows(corpus.id)


def save(
    corpus: Corpus,
    document: Document | None = None,
    *,
    by: User | Rater,
    changes: Sequence[Change] = (),
    standing: Sequence[Change] = (),
    undo: int | None = None,
) -> int:
    """Stores all or nothing, and queues the recomputation. Returns how many edits that made.

    `changes` are to the dialogue's pairs, and `standing` to the standing questions. `undo` is an edit of either.
    """
    with transaction.atomic():
        picks.lock(corpus.id)
        edits = _edits(corpus, document, changes) + _edits(corpus, None, standing)
        if undo is not None:
            edits += _undoing(corpus, document, undo, beside=edits)
        for edit in edits:
            edit.rater, edit.user = (by, by.user) if isinstance(by, Rater) else (None, by)
            edit.save()
        if edits:
            concerned = {edit.document_id for edit in edits}
            documents = corpus.documents.filter(Q() if None in concerned else Q(id__in=concerned))
            recomputing.queue(documents)
            hinting.refresh(corpus.id, documents)
    return len(edits)


def history(corpus: Corpus, document: Document | None, *, reader: User | Rater) -> list[dict[str, Any]]:
    """Newest first, with the standing questions' edits. A study's people are named only to its owners."""
    edits = list(_within(corpus, document).select_related("user", "rater", "undoes").order_by("-id"))
    undone = {edit.undoes_id for edit in edits}
    last = {(e.document_id, e.key): e.id for e in reversed(edits) if not e.undoes_id and e.id not in undone}
    studies = set() if isinstance(reader, Rater) else {edit.rater.study_id for edit in edits if edit.rater}
    owned = {study for study in studies if allowed(study, Right.MANAGE, invitation=None, user=reader)}

    def author(edit: PairEdit) -> str | None:
        if edit.rater:
            return edit.rater.name if edit.rater == reader or edit.rater.study_id in owned else None
        return edit.user.username if edit.user and isinstance(reader, User) else None

    return [
        _described(edit.undoes or edit)
        | {"id": edit.id, "by": author(edit), "at": edit.created_at, "undoes": edit.undoes_id}
        | {"undone": edit.id in undone, "undoable": edit.id in last.values()}
        for edit in edits
    ]


def _described(edit: PairEdit) -> dict[str, Any]:
    before = edit.before and {
        "question": edit.before["question"],
        "answer": edit.before["answer"],
        "weight": float(edit.before["weight"]),
    }
    after: dict[str, Any] = {"question": edit.question, "answer": edit.answer} if edit.question else {}
    after |= {"weight": float(edit.weight)} if edit.weight else {}
    after |= {} if edit.dropped is None else {"dropped": edit.dropped}
    return {"key": edit.key, "every_dialogue": edit.document_id is None, "before": before, "after": after}


def _within(corpus: Corpus, document: Document | None) -> QuerySet[PairEdit]:
    return corpus.pair_edits.filter(Q(document=None) | Q(document=document))


def _undoing(corpus: Corpus, document: Document | None, edit_id: int, *, beside: list[PairEdit]) -> list[PairEdit]:
    """Only a pair's last edit can be undone, as later ones rest on it. Undoing it twice counts once."""
    if (edit := _within(corpus, document).filter(id=edit_id, undoes=None).first()) is None:
        raise UserError(_("There is no such edit to undo."))
    if PairEdit.objects.filter(undoes=edit).exists():
        return []
    later = questions.in_force().filter(corpus=corpus, document=edit.document, key=edit.key, id__gt=edit.id)
    if later.exists() or any((new.document, new.key) == (edit.document, edit.key) for new in beside):
        raise Stale(_("That question has been changed again since, so nothing was saved or undone."))
    return [PairEdit(corpus=corpus, document=edit.document, key=edit.key, undoes=edit)]


def _edits(corpus: Corpus, document: Document | None, changes: Sequence[Change]) -> list[PairEdit]:
    rows = {row.key: row for row in rows_in(corpus, document)} if changes else {}
    states = {key: state_of(row) for key, row in rows.items()}
    edits: dict[str, PairEdit] = {}
    for change in changes:
        if change.key in edits:
            raise UserError(_("The same question is changed twice. Give all its changes together."))
        if change.key and change.key not in rows:
            raise Stale(
                _("A question that you changed is no longer asked, so nothing was saved. Check and save again.")
            )
        row, old = rows.get(change.key), states.get(change.key, State())
        new = _checked(change, old, row, needs_answer=document is not None)
        if new == old or (row is None and new in states.values()):  # As when a form is sent twice.
            continue
        if row and change.version not in ("", old.version):
            raise Stale(_about(old, _("It was changed meanwhile, so nothing was saved. Check and save again.")))
        key = change.key or secrets.token_hex(8)
        edit = edits[key] = PairEdit(corpus=corpus, document=document, key=key)
        states[key] = new
        if row:
            edit.before, edit.standing = questions.pair_json(row.pair), row.standing
        if (new.question, new.answer) != (old.question, old.answer):
            edit.question, edit.answer = new.question, new.answer
        edit.weight = Decimal(new.weight) if new.weight != old.weight else None
        edit.dropped = new.dropped if new.dropped != old.dropped else None
    asked = [key_of(state.question) for state in states.values() if not state.dropped]
    for key, edit in edits.items():
        if (edit.question or edit.dropped is False) and asked.count(key_of(states[key].question)) > 1:
            raise UserError(_about(states[key], _("This question is already asked. Change that one instead.")))
    return list(edits.values())


def _checked(change: Change, old: State, row: Row | None, *, needs_answer: bool) -> State:
    question = old.question if change.question is None else one_line(change.question)
    answer = old.answer if change.answer is None or not needs_answer else one_line(change.answer)
    dropped = old.dropped if change.dropped is None else change.dropped
    if row and dropped and not (question and answer):  # What is dropped needs no text, and keeps its own.
        question, answer = old.question, old.answer
    new = State(question, answer, old.weight, dropped)
    if row is None or (question, answer) != (old.question, old.answer):
        if not answer_key(question):
            raise UserError(_("A question is empty. Write it, or drop it."))
        if needs_answer and not answer:
            raise UserError(_about(new, _("It needs the answer that the dialogue gives.")))
        if max(len(question), len(answer)) > LONGEST:
            problem = _("A question or an answer can have at most {most} characters.").format(most=LONGEST)
            raise UserError(_about(new, problem))
    typed = one_line(old.weight if change.weight is None else change.weight) or "1"
    if not (_WEIGHT.fullmatch(typed) and _LIGHTEST <= (weight := Decimal(typed.replace(",", "."))) <= _HEAVIEST):
        raise UserError(_about(new, _("Its weight must be a number from 0.1 to 10, with at most two decimals.")))
    return State(question, answer, str(questions.decimal(Fraction(weight))), dropped)


def _about(state: State, problem: str) -> str:
    return _("“{question}”: {problem}").format(question=Truncator(state.question).chars(60), problem=problem)
