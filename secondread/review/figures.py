"""The figures of a review study: by system and section, and between experts. Intervals are clustered by dialogue."""

import statistics
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from secondread.agreement import coefficients, intervals
from secondread.agreement.coded import Coded
from secondread.agreement.ratings import Rating
from secondread.review.terms import FAULTS, SEVERITIES, Decision

if TYPE_CHECKING:  # It brings in the hints, which a report can do without.
    from secondread.review.tallying import Tally

Figures = dict[str, Any]


class Reviewed(NamedTuple):
    item: str
    dialogue: str
    system: str
    rater: str
    decision: str
    seconds: float
    tally: "Tally"


def review_figures(reviews: Sequence[Reviewed], systems: Sequence[str], titles: Mapping[str, str]) -> Figures:
    """`titles` are the template's, by key."""
    by_system = defaultdict(list)
    for review in reviews:
        by_system[review.system].append(review)
    return {
        "reviews": len(reviews),
        "reports": len({review.item for review in reviews}),
        "experts": len({review.rater for review in reviews}),
        "median_seconds": _median(reviews),
        "systems": {name: _system(by_system[name], titles) for name in systems if by_system[name]},
        "agreement": _agreement(reviews),
        "hints": {
            key: sum(r.tally["hints"][key] for r in reviews) for key in ("shown", "acted_on", "faults", "hinted")
        },
    }


def _system(reviews: Sequence[Reviewed], titles: Mapping[str, str]) -> Figures:
    dialogue = np.unique([review.dialogue for review in reviews], return_inverse=True)[1]
    ones = np.ones(len(reviews))

    def rate(test: Callable[[Reviewed], bool]) -> Figures:
        return intervals.share(np.array([test(review) for review in reviews], float), ones, dialogue).as_json()

    faults = np.array([len(review.tally["faults"]) for review in reviews], float)
    # A rejected report is not corrected to the end, so its edits would flatter the system.
    kept = np.array([review.decision != Decision.REJECTED for review in reviews])
    edits = np.array([_edits(review.tally["sections"].values()) for review in reviews], float)[kept]
    return {
        "reviews": len(reviews),
        "decisions": {decision.value: sum(r.decision == decision for r in reviews) for decision in Decision},
        "approved": rate(lambda review: review.decision != Decision.REJECTED),
        "approved_unchanged": rate(lambda review: review.decision == Decision.APPROVED),
        "with_major_fault": rate(_has_major),
        "faults_per_report": intervals.mean(faults, ones, dialogue, 0, np.inf).as_json(),
        "edited": intervals.mean(edits[:, 0], np.maximum(edits[:, 1], 1), dialogue[kept], 0, 1).as_json(),
        "median_seconds": _median(reviews),
        "faults": _faults(fault for review in reviews for fault in review.tally["faults"]),
        "sections": _sections(reviews, titles),
    }


def _sections(reviews: Sequence[Reviewed], titles: Mapping[str, str]) -> list[Figures]:
    """Omissions that nobody placed come last, with no key."""
    faults, found = defaultdict(list), []
    for fault in (fault for review in reviews for fault in review.tally["faults"]):
        faults[fault[0]].append(fault)
    for key, title in titles.items():
        own = [(review, review.tally["sections"][key]) for review in reviews if key in review.tally["sections"]]
        if own or faults[key]:
            edited, words = _edits(section for review, section in own if review.decision != Decision.REJECTED)
            missing = sum(section[2] for _, section in own)
            share = edited / words if words else None
            found.append(
                {"key": key, "title": title, "missing": missing, "edited": share, "faults": _faults(faults[key])}
            )
    unplaced = {"key": None, "title": "", "missing": 0, "edited": None, "faults": _faults(faults[None])}
    return found + [unplaced] * bool(faults[None])


def _edits(sections: Iterable[Sequence[int]]) -> tuple[int, int]:
    own = list(sections)
    return sum(section[0] for section in own), sum(section[1] for section in own)


def _faults(faults: Iterable[Sequence[str | None]]) -> dict[str, dict[str, int]]:
    counts = Counter((kind, severity) for _, kind, severity in faults)
    return {kind: {severity: counts[kind, severity] for severity in SEVERITIES} for kind in FAULTS}


def _has_major(review: Reviewed) -> bool:
    return any(severity == "major" for _, _, severity in review.tally["faults"])


def _median(reviews: Sequence[Reviewed]) -> float | None:
    return statistics.median(review.seconds for review in reviews) if reviews else None


def _agreement(reviews: Sequence[Reviewed]) -> Figures:
    """On the reports that several experts reviewed. A sentence is at fault if it was marked or edited."""
    sizes = Counter(review.item for review in reviews)
    shared = [review for review in reviews if sizes[review.item] > 1]
    sentences = [
        Rating(f"{r.item}#{number}", r.rater, str(int(number in r.tally["faulty"])), dialogue=r.dialogue)
        for r in shared
        for number in range(r.tally["sentences"])
    ]
    decisions = [Rating(r.item, r.rater, r.decision, dialogue=r.dialogue) for r in shared]
    major = [Rating(r.item, r.rater, str(int(_has_major(r))), dialogue=r.dialogue) for r in shared]
    return {
        "reports": len({review.item for review in shared}),
        "decision": _coefficients(decisions, tuple(Decision)),
        "major_fault": _coefficients(major, ("0", "1")),
        "sentences": _coefficients(sentences, ("0", "1")),
    }


def _coefficients(ratings: Sequence[Rating], scale: tuple[str, ...]) -> Figures:
    coded = Coded.of(ratings, scale, ())
    return {
        "exact_agreement": coefficients.exact_agreement(coded).as_json(),
        "fleiss_kappa": coefficients.fleiss_kappa(coded).as_json(),
        "gwet_ac1": coefficients.gwet(coded).as_json(),
    }
