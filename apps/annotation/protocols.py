"""What each protocol asks, the built-in criteria, and how a scale is written."""

import re
from collections.abc import Sequence
from string import ascii_uppercase
from typing import NamedTuple

from apps.annotation.models import Protocol
from secondread.agreement.ratings import TIE, Kind, number
from secondread.text import clean

SIDES = tuple(ascii_uppercase[:9])
CANNOT_JUDGE = "na"
MOST_POINTS = 101
KINDS = {
    Protocol.PAIRWISE: Kind.PREFERENCE,
    Protocol.LIKERT: Kind.SCALE,
    Protocol.RANKING: Kind.RANK,
    Protocol.BEST: Kind.BEST,
}
DEFAULT_CRITERIA = {
    Protocol.PAIRWISE: ("preference",),
    Protocol.LIKERT: ("coherence", "consistency", "fluency", "relevance"),
    Protocol.RANKING: ("faithfulness", "informativeness"),
    Protocol.BEST: ("faithfulness", "informativeness"),
}

Options = list[tuple[str, str]]


class Criterion(NamedTuple):
    scored: str
    compared: str
    anchors: tuple[str, ...]

    def anchored(self, values: Sequence[str]) -> Options:
        """A scale of another length gets the two ends."""
        ends = (self.anchors[0], *[""] * (len(values) - 2), self.anchors[-1])
        return list(zip(values, self.anchors if len(values) == len(self.anchors) else ends, strict=True))


CRITERIA = {
    "preference": Criterion(
        "How good a summary of this dialogue is it?",
        "Which is the better summary of this dialogue?",
        ("Useless", "Poor", "Fair", "Good", "Excellent"),
    ),
    "coherence": Criterion(
        "Does it hang together, in a sensible order?",
        "Which hangs together better, in a sensible order?",
        ("Jumbled", "Hard to follow", "Uneven", "Mostly orderly", "Well ordered"),
    ),
    "consistency": Criterion(
        "Does the dialogue support what it says?",
        "Which is better supported by the dialogue?",
        ("Mostly invented", "Several errors", "One real error", "A slight stretch", "Fully supported"),
    ),
    "fluency": Criterion(
        "Is the language correct and easy to read?",
        "Which is more correct and easier to read?",
        ("Barely readable", "Many slips", "Some slips", "A minor slip", "Flawless"),
    ),
    "relevance": Criterion(
        "Does it keep what matters, and only that?",
        "Which better keeps what matters, and only that?",
        ("Misses the point", "Misses much", "Some gaps", "Most key points", "All key points"),
    ),
    "faithfulness": Criterion(
        "Is it free of anything that contradicts the dialogue?",
        "Which contradicts the dialogue least?",
        ("Mostly wrong", "Several errors", "One real error", "A slight stretch", "No error"),
    ),
    "informativeness": Criterion(
        "Does it cover the dialogue’s essential points?",
        "Which covers most of the dialogue’s essential points?",
        ("None of them", "A few", "About half", "Most of them", "All of them"),
    ),
}


def read_points(scale: str | Sequence[object]) -> Options:
    """From `1-7`, or points such as `1=Bad,2,3=Good`, or words from worst to best, which count from 1."""
    if not isinstance(scale, str) and len(scale) == 1:
        scale = str(scale[0])
    if isinstance(scale, str):
        scale = clean(scale).replace("−", "-")
        if ends := re.fullmatch(r"(-?\d{1,4})\s*(?:-|–|\.\.|to)\s*\+?(-?\d{1,4})", scale):
            scale = range(int(ends[1]), int(ends[2]) + 1)
        else:
            scale = [point for point in scale.split(";" if ";" in scale else ",") if point.strip()]
    if not 2 <= len(scale) <= MOST_POINTS:
        raise ValueError(f"a scale has 2 to {MOST_POINTS} points, as in 1-7, or 1=Bad,2,3=Good, or Poor,Fair,Good")
    parts = [clean(str(point)).partition("=") for point in scale]
    values = [number(value.replace(",", ".").replace("−", "-")) for value, _, _ in parts]
    if set(values) == {None}:
        return [(str(place), "".join(part)) for place, part in enumerate(parts, 1)]
    known = [value for value in values if value is not None]
    if len(known) < len(values) or known != sorted(set(known)):
        raise ValueError("a scale's points must be all words, or all numbers, each once and from the lowest up")
    return [(f"{value:.12g}", label.strip()) for value, (_, _, label) in zip(known, parts, strict=True)]


def written_points(options: Options) -> list[str]:
    return [f"{value}={label}" if label else value for value, label in options]


def options_of(kind: Kind, *, scale: Sequence[str], systems: int, tie: bool) -> Options:
    if kind == Kind.PREFERENCE:
        return [(side, f"Summary {side}") for side in SIDES[:2]] + [(TIE, "About the same")] * tie
    if kind == Kind.RANK:
        return [(str(place), "") for place in range(1, systems + 1)]
    return [("0", ""), ("1", "")] if kind == Kind.BEST else read_points(scale)
