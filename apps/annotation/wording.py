"""A question's words, in the reader's language.

Built-in criteria are stored in English, as judges and exports rely on that. They are translated where they are shown,
and only while the stored text is the built-in one. What a user wrote is never translated.
"""

import re
from collections.abc import Mapping
from typing import Any

from django.utils.translation import gettext as _

from apps.annotation.models import Question
from apps.annotation.protocols import CRITERIA, CRITERION_NAMES, Criterion, Options
from secondread.agreement.ratings import Kind


def name(question: Question) -> str:
    return _name(question.name, question.prompt)


def title(question: Question) -> str:
    return _name(question.title, question.prompt)


def prompt(question: Question) -> str:
    return _(question.prompt) if _built_in(question.name, question.prompt) else question.prompt


def options(question: Question) -> Options:
    if question.kind == Kind.PREFERENCE:
        return [(value, _(label)) for value, label in question.options]
    anchors = criterion.anchors if (criterion := _built_in(question.name, question.prompt)) else ()
    return [(value, _(label) if label in anchors else label) for value, label in question.options]


def report_as_shown(report: Mapping[str, Any]) -> dict[str, Any]:
    """For a layout, never for data. A question keeps its stored name where another one has its translation."""
    questions = {}
    for stored, figures in report["questions"].items():
        shown = _name(stored, figures.get("prompt", ""))
        questions[stored if shown in report["questions"] else shown] = figures
    return {**report, "questions": questions}


def _built_in(stored: str, asked: str) -> Criterion | None:
    criterion = CRITERIA.get(_stem(stored).casefold())
    return criterion if criterion and asked in (criterion.scored, criterion.compared) else None


def _name(stored: str, asked: str) -> str:
    if not _built_in(stored, asked):
        return stored
    stem = _stem(stored)
    shown = str(CRITERION_NAMES[stem.casefold()])
    return stored if shown == stem.casefold() else shown + stored.removeprefix(stem)


def _stem(stored: str) -> str:
    """Without the number that a later phase adds."""
    return re.sub(r"-\d+$", "", stored)
