"""What each of Potato's schemes asks, from its settings or else from the names of its controls.

Potato saves what the page's form sent. A radio button's answer is in its name, and its value may be only a keyboard
shortcut; a slider's answer is in its value.
"""

import re
from collections import defaultdict
from collections.abc import Sequence
from typing import Any

from secondread.agreement.ratings import TIE, Kind, number
from secondread.formats.ratings.answers import SEVERAL, UNRATED, Answers, Visit, laid_out
from secondread.formats.ratings.potato.saved import Saved
from secondread.formats.ratings.spellings import is_text
from secondread.language import gettext as _
from secondread.language import gettext_noop, ngettext

_READ = {"likert", "radio", "pairwise", "number", "slider", "select", "multirate"}
_ASIDES = {"free_response", "justification"}
_ONLY_CONTROL = {"selection", "scale_value", "number", "slider", "select-one", "text_box", "rank_order"}
_POINT = re.compile(r"(?:scale_)?(\d+)")
_UNREADABLE = "bad_text"
_MOST_WORDS = 20
_NO_MIDDLE = gettext_noop("{tool} questions left out, as their middle is only in the task's .yaml file: {questions}.")

Sent = list[tuple[Visit, dict[str, str]]]


def add_answers(answers: Answers, saved: Sequence[Saved]) -> None:
    schemes: dict[tuple[str, str], Sent] = defaultdict(list)
    settings: dict[tuple[str, str], dict[str, Any]] = {}
    for one in saved:
        config = one.task.config
        for scheme, labels in one.labels.items():
            # Version 1 saves a slider the other way round.
            turned = scheme == "slider" and "slider" not in labels
            for name, own in ({k: {"slider": v} for k, v in labels.items()} if turned else {scheme: labels}).items():
                key = name, config.source.name if config else ""
                settings[key] = config.schemes.get(name, {}) if config else {}
                if own := {label: value for label, value in own.items() if label not in _ASIDES}:
                    schemes[key].append((one.visit, own))
    for key, sent in schemes.items():
        with laid_out(sent[0][0].source, "Potato"):
            _scheme(answers, key[0], settings[key], sent)


def _scheme(answers: Answers, name: str, settings: dict[str, Any], sent: Sent) -> None:
    kind = settings.get("annotation_type")
    if kind and kind not in _READ:
        answers.leave_out(name, SEVERAL if kind == "multiselect" else UNRATED)
    elif kind in ("likert", "radio") or (not kind and _are_buttons(name, sent)):
        _buttons(answers, name, kind, sent)
    else:
        for label in dict.fromkeys(label for _by, labels in sent for label in labels):
            given = [(visit, labels[label]) for visit, labels in sent if label in labels]
            _field(answers, name if label in _ONLY_CONTROL else f"{name}: {label}", label, settings, given)


def _are_buttons(name: str, sent: Sent) -> bool:
    pairs = {pair for _by, labels in sent for pair in labels.items()}
    labels, values = {label for label, _value in pairs}, {value for _label, value in pairs}
    if labels & _ONLY_CONTROL:
        return False
    if any(label.startswith("scale_") and _POINT.fullmatch(label) for label in labels):
        return True
    if all(value in (label, f"{name}:::{label}", "true", "True", "on") for label, value in pairs):
        return True
    if len(pairs) > len(labels):  # A button always sends the same value.
        return False
    if all(label == _UNREADABLE or _POINT.fullmatch(label) for label in labels):
        return True
    # Buttons that send their keys differ from a grid of ratings in that not all of them are always pressed.
    return all(number(value) is not None for value in values) and any(len(own) < len(labels) for _by, own in sent)


def _buttons(answers: Answers, name: str, kind: str | None, sent: Sent) -> None:
    if several := [(visit, labels) for visit, labels in sent if len(labels) > 1]:
        if not kind and not all(_POINT.fullmatch(label) or label == _UNREADABLE for _by, own in sent for label in own):
            answers.leave_out(name, SEVERAL)
            return
        visit, labels = several[0]
        raise visit.source.error(
            _(
                '{rater} has several answers to "{question}" on item {item} ({answers}), as some versions of Potato '
                "saved every click. Run potato repair-annotations, then give the files again."
            ).format(rater=visit.rater, question=name, item=visit.item, answers=", ".join(labels))
        )
    chosen = [(visit, label) for visit, labels in sent for label in labels if label != _UNREADABLE]
    unread = len(sent) - len(chosen)
    note = ngettext(
        'Left out {n} answer to "{question}" that marked the text as unreadable.',
        'Left out {n} answers to "{question}" that marked the text as unreadable.',
        unread,
    )
    answers.skipped(unread, note, question=name)
    for visit, label in chosen:
        point = _POINT.fullmatch(label)
        answers.add(visit, name, point[1] if point else label, Kind.SCALE if kind == "likert" else Kind.CATEGORY)


def _field(
    answers: Answers, question: str, label: str, settings: dict[str, Any], given: list[tuple[Visit, str]]
) -> None:
    values = {value for _by, value in given}
    numeric = all(number(value) is not None for value in values)
    if label == "scale_value":
        _leaning(answers, question, settings, given)
    elif not numeric and (label in ("text_box", "rank_order") or (not settings and _are_free(values))):
        answers.leave_out(question, UNRATED)
    else:
        pairwise = settings.get("annotation_type") == "pairwise" or label == "selection"
        for visit, value in given:
            answers.add(visit, question, value, Kind.PREFERENCE if pairwise else Kind.CATEGORY)


def _are_free(values: set[str]) -> bool:
    return len(values) > _MOST_WORDS or any(is_text(value) or value.startswith(("[", "{")) for value in values)


def _leaning(answers: Answers, question: str, settings: dict[str, Any], given: list[tuple[Visit, str]]) -> None:
    """A slider between two summaries."""
    if not settings and all(float(value) >= 0 for _by, value in given):
        answers.leave_out(question, _NO_MIDDLE)
        return
    ends = settings.get("scale") or {}
    middle = (ends.get("min", -3) + ends.get("max", 3)) / 2
    note = _('"{question}" is a slider between two summaries. Its direction is read, and not its strength.')
    answers.note(note.format(question=question))
    for visit, value in given:
        side = TIE if float(value) == middle else "A" if float(value) < middle else "B"
        answers.add(visit, question, side, Kind.PREFERENCE)
