"""A study's or a file's statistics, in the form that the commands, the API and the pages all use."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from secondread.agreement import coefficients, disputes, readings
from secondread.agreement.bradley_terry import bradley_terry
from secondread.agreement.coded import Coded
from secondread.agreement.cohen import RaterPairs
from secondread.agreement.comparison import comparisons, correct
from secondread.agreement.contests import Contests
from secondread.agreement.findings import findings
from secondread.agreement.icc import intraclass
from secondread.agreement.judges import judge_report
from secondread.agreement.outcomes import outcomes
from secondread.agreement.ratings import TIE, Kind, Rating, Scale, number
from secondread.errors import UserError
from secondread.language import gettext as _
from secondread.language import numeral

MOST_SYSTEMS = 100


@dataclass(frozen=True)
class Asked:
    """What is known of a question besides its ratings. Whatever is left out is read from them."""

    kind: Kind | None = None
    scale: Scale = ()
    level: str = "nominal"
    """That of `krippendorff_alpha`."""
    systems: Sequence[str] = ()
    random_sample: bool = False
    """Whether people rated a random sample of what the judges did."""


def report(questions: Mapping[str, Sequence[Rating]], asked: Asked | Mapping[str, Asked] | None = None) -> dict:
    """Every statistic of every question. `asked` describes them all, or each by name."""
    known = asked if isinstance(asked, Mapping) else dict.fromkeys(questions, asked or Asked())
    reports = {name: question_report(ratings, known.get(name, Asked())) for name, ratings in questions.items()}
    correct([test for own in reports.values() for test in own.get("comparisons", ())], "p", "p_holm_all_questions")
    for own in reports.values():
        readings.add_readings(own)
        own["findings"] = findings(own)
    return {"questions": reports}


def agreement(ratings: Sequence[Rating], *, level: str = "nominal", scale: Scale = ()) -> dict[str, Any]:
    """The report on one question."""
    return report({"": ratings}, Asked(scale=scale, level=level))["questions"][""]


def recognise(ratings: Sequence[Rating], asked: Asked) -> tuple[Kind, Sequence[Rating]]:
    """A question's kind. Two words and `tie` are a preference, whose ratings then get that pair."""
    if ratings and all(rating.pair for rating in ratings):
        return Kind.PREFERENCE, ratings
    values = dict.fromkeys(asked.scale or sorted({rating.value for rating in ratings}))
    named = tuple(value for value in values if value.casefold() != TIE)
    if asked.kind == Kind.PREFERENCE or (not asked.kind and len(named) == 2 < len(values) and asked.level == "nominal"):
        pair = tuple(asked.systems) if len(asked.systems) == 2 else named
        if ratings and len(pair) != 2:
            raise UserError(
                _(
                    "A preference between {systems} needs each item's two systems. Add the columns system_a and "
                    "system_b, or name the two with --systems."
                ).format(systems=", ".join(named[:10]) or _("no systems"))
            )
        return Kind.PREFERENCE, [r._replace(pair=pair, value=r.value if r.value in named else TIE) for r in ratings]
    ordered = None not in map(number, values) or (asked.scale and asked.level != "nominal")
    return asked.kind or (Kind.SCALE if ordered and values else Kind.CATEGORY), ratings


def question_report(ratings: Sequence[Rating], asked: Asked) -> dict[str, Any]:
    """Judges' ratings count only under `judges`."""
    kind, ratings = recognise(ratings, asked)
    people = np.array([not rating.model for rating in ratings], dtype=bool)
    everyone = Coded.of(ratings, asked.scale, asked.systems)
    level = "nominal" if kind == Kind.PREFERENCE else asked.level
    _check_level(level, everyone, ordered=bool(asked.scale))
    _check_kind(kind, everyone, ordered=bool(asked.scale))
    coded = everyone.only(people)
    found = {
        "kind": kind.value,
        "scale": list(coded.scale),
        "scale_given": bool(asked.scale),
        "items": len(coded.items),
        "dialogues": coded.dialogues,
        "raters": len(coded.raters),
        "ratings": len(coded.value),
        "level": level,
        "values": dict(zip(coded.scale, coded.counts.sum(axis=0).astype(int).tolist(), strict=True)),
        **_agreement(coded, level, ordered=kind in (Kind.SCALE, Kind.RANK)),
    }
    found |= outcomes(coded, kind)
    if len(coded.systems) > 1 and coded.items and kind != Kind.CATEGORY:
        found["comparisons"] = comparisons(coded, kind)
        if kind.compares:
            found["bradley_terry"] = bradley_terry(Contests.of(coded, kind), coded.systems)
    judges = [everyone.raters[rater] for rater in np.unique(everyone.rater[~people])]
    found["judges"] = {
        name: judge_report(everyone, people, ratings, name, kind, random_sample=asked.random_sample) for name in judges
    }
    return found


def _check_kind(kind: Kind, coded: Coded, *, ordered: bool) -> None:
    if len(coded.systems) > MOST_SYSTEMS:
        cause = _("The ratings name {n} systems, and {most} is the most.")
        raise UserError(cause.format(n=numeral(len(coded.systems)), most=MOST_SYSTEMS))
    if kind in (Kind.SCALE, Kind.RANK) and coded.numbers is None and not ordered:
        raise UserError(_("Scores and ranks need numbers, or a scale that orders the words."))
    if kind == Kind.RANK and (coded.points < 1).any():
        cause = _("Ranks count from 1, the best, and these start at {lowest}.")
        raise UserError(cause.format(lowest=numeral(coded.ends[0], "g")))
    if kind == Kind.BEST and (odd := [value for value in coded.scale if number(value) not in (0, 1)]):
        cause = _('A choice of the best is 1 for a system that was chosen and otherwise 0, not "{value}".')
        raise UserError(cause.format(value=odd[0]))


def _check_level(level: str, coded: Coded, *, ordered: bool) -> None:
    if level not in coefficients.LEVELS:
        raise UserError(_("The level must be one of {levels}.").format(levels=", ".join(coefficients.LEVELS)))
    if coded.numbers is None and level == "ordinal" and not ordered:
        raise UserError(_("The ordinal level needs numbers, or a scale that orders the words."))
    if coded.numbers is None and level == "interval":
        raise UserError(_("The interval level needs numbers."))
    if coded.numbers is None and level == "ratio":
        raise UserError(_("The ratio level needs numbers."))
    if level == "ratio" and (coded.points < 0).any():
        raise UserError(_("The ratio level needs a scale with no value below zero."))


def _agreement(coded: Coded, level: str, *, ordered: bool) -> dict[str, Any]:
    pairs = RaterPairs(coded)
    levels = [level, "nominal", *["ordinal"] * ordered]
    if ordered and coded.numbers is not None:
        levels += ["interval", *["ratio"] * bool((coded.numbers >= 0).all())]
    alphas = {each: coefficients.krippendorff_alpha(coded, each) for each in coefficients.LEVELS if each in levels}
    estimates = {
        "exact_agreement": coefficients.exact_agreement(coded),
        "fleiss_kappa": coefficients.fleiss_kappa(coded),
        "cohen_kappa": pairs.mean(),
        "krippendorff_alpha": alphas[level],
        **{f"krippendorff_alpha_{each}": alpha for each, alpha in alphas.items()},
        "gwet_ac1": coefficients.gwet(coded),
    }
    if ordered:
        weighted = {"cohen_kappa_linear": pairs.mean(1), "cohen_kappa_quadratic": pairs.mean(2)}
        estimates |= weighted | {"gwet_ac2": coefficients.gwet(coded, 2)} | intraclass(coded)
    return {
        **{key: estimate.as_json() for key, estimate in estimates.items()},
        "cohen_kappa_raters": len(pairs.coded.raters),
        "cohen_kappa_pairs": pairs.each(),
        **({"cohen_kappa_quadratic_pairs": pairs.each(2)} if ordered else {}),
        "confusion": disputes.confusion(coded),
        "disputed": disputes.disputed(coded, 2 if ordered or coded.pair is not None else 0),
    }
