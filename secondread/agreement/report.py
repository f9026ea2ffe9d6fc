"""One question's agreement statistics, in the form that the commands, the API and the pages all use."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from secondread.agreement import coefficients
from secondread.agreement.cohen import cohen_kappa
from secondread.agreement.ratings import Coded, Rating, Scale
from secondread.errors import UserError
from secondread.formats.tables import csv_lines

TITLES = {
    "exact_agreement": "Exact agreement",
    "fleiss_kappa": "Fleiss’ κ",
    "cohen_kappa": "Cohen’s κ, mean of pairs",
    "cohen_kappa_quadratic": "Cohen’s κ, quadratic weights",
    "krippendorff_alpha": "Krippendorff’s α",
    "gwet_ac1": "Gwet’s AC1",
}


def agreement(ratings: Sequence[Rating], *, level: str = "nominal", scale: Scale = ()) -> dict[str, Any]:
    """`level` is that of Krippendorff's α. Quadratic κ is given where the values have an order."""
    coded = Coded.of(ratings, scale)
    if level not in coefficients.LEVELS:
        raise UserError(f"The level must be one of {', '.join(coefficients.LEVELS)}.")
    if coded.numbers is None and (level == "interval" or (level == "ordinal" and not scale)):
        raise UserError(
            f"The {level} level needs numbers{', or a scale that orders the words' * (level == 'ordinal')}."
        )
    cohen, pairs = cohen_kappa(coded)
    estimates = {
        "exact_agreement": coefficients.exact_agreement(coded),
        "fleiss_kappa": coefficients.fleiss_kappa(coded),
        "cohen_kappa": cohen,
        "krippendorff_alpha": coefficients.krippendorff_alpha(coded, level),
        "gwet_ac1": coefficients.gwet_ac1(coded),
    }
    if (coded.numbers is not None and coded.scale) or level == "ordinal":
        points = np.arange(len(coded.scale)) if coded.numbers is None else coded.numbers
        estimates["cohen_kappa_quadratic"] = cohen_kappa(coded, np.subtract.outer(points, points) ** 2.0)[0]
    return {
        "items": coded.items,
        "raters": len(coded.raters),
        "ratings": len(ratings),
        "level": level,
        **{key: estimates[key].as_json() for key in TITLES if key in estimates},
        "cohen_kappa_pairs": [{"raters": list(p.raters), "items": p.items, **p.kappa.as_json()} for p in pairs],
    }


def titled(report: dict[str, Any]) -> dict[str, dict[str, Any]]:
    """A question's coefficients, by title."""
    titles = TITLES | {"krippendorff_alpha": f"Krippendorff’s α, {report['level']}"}
    return {title: report[key] for key, title in titles.items() if key in report}


def report_csv(questions: Mapping[str, dict[str, Any]]) -> str:
    """A report as one table."""
    figures = ("value", "low", "high", "n", "undefined")
    table: list[Sequence[object]] = [("question", "statistic", "of", *figures)]
    for name, report in questions.items():
        rows = [("preference", of, estimate) for of, estimate in report.get("preference", {}).items()]
        rows += [("mean", of, estimate) for of, estimate in report.get("means", {}).items()]
        rows += [(key, "", report[key]) for key in TITLES if key in report]
        rows += [("cohen_kappa", " / ".join(pair["raters"]), pair) for pair in report["cohen_kappa_pairs"]]
        table += [(name, statistic, of, *map(estimate.get, figures)) for statistic, of, estimate in rows]
    return "".join(csv_lines(table))


def report_text(questions: Mapping[str, dict[str, Any]]) -> str:
    """A report for the terminal."""
    blocks = []
    for name, report in questions.items():
        rows = [(f"Chosen: {of}", estimate) for of, estimate in report.get("preference", {}).items()]
        rows += [(f"Mean: {of}", estimate) for of, estimate in report.get("means", {}).items()]
        rows += titled(report).items()
        width = max(len(title) for title, _ in rows)
        head = f"{name}: {report['ratings']:,} ratings of {report['items']:,} items by {report['raters']:,} raters"
        blocks.append("\n".join([head, *(f"  {title:<{width}}  {_figure(estimate)}" for title, estimate in rows)]))
    return "\n\n".join(blocks)


def _figure(estimate: dict[str, Any]) -> str:
    if estimate["value"] is None:
        return f"undefined, because {estimate['undefined']}"
    interval = "no interval" if estimate["low"] is None else f"95% {estimate['low']:6.3f} to {estimate['high']:6.3f}"
    return f"{estimate['value']:6.3f}   {interval}   n = {estimate['n']:,}"
