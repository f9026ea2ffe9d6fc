"""Turns a report into what the results page shows: a sentence, then estimates with intervals on a common axis."""

from dataclasses import dataclass
from typing import Any

from apps.annotation.models import TIE
from secondread.agreement.report import TITLES, titled

_PAIRS = 45
# The customary bands of Landis and Koch (1977).
_BANDS = ((0.8, "almost perfect"), (0.6, "substantial"), (0.4, "moderate"), (0.2, "fair"), (0, "slight"))


@dataclass(frozen=True)
class Axis:
    ticks: tuple[float, ...]
    form: str
    tick_form: str

    def place(self, value: float) -> str:
        return f"{100 * min(1, max(0, (value - self.ticks[0]) / (self.ticks[-1] - self.ticks[0]))):.2f}%"

    def text(self, value: float, form: str = "") -> str:
        text = format(value, form or self.form)
        return text.replace("-", "−") if text.strip("-0.%") else text.lstrip("-")

    def chart(self, estimates: dict[str, dict[str, Any]]) -> dict[str, Any]:
        return {
            "ticks": [(self.place(tick), self.text(tick, self.tick_form)) for tick in self.ticks],
            "rows": [{"title": title, **self._row(estimate)} for title, estimate in estimates.items()],
        }

    def _row(self, estimate: dict[str, Any]) -> dict[str, Any]:
        known = [key for key in ("value", "low", "high") if estimate.get(key) is not None]
        return estimate | {key: {"text": self.text(estimate[key]), "x": self.place(estimate[key])} for key in known}


_SHARE = Axis((0, 0.25, 0.5, 0.75, 1), ".0%", ".0%")
_SCORE = Axis((1, 2, 3, 4, 5), ".2f", "g")
_KAPPA = Axis((-1, -0.5, 0, 0.5, 1), ".2f", "g")


def question_section(name: str, report: dict[str, Any]) -> dict[str, Any]:
    if not report["ratings"]:
        return {"name": name, "report": report}
    pairwise = "preference" in report
    coefficients = titled(report)
    exact = {TITLES["exact_agreement"]: coefficients.pop(TITLES["exact_agreement"])}
    return {
        "name": name,
        "report": report,
        "finding": _preference(report["preference"]) if pairwise else _means(report["means"]),
        "outcome": _SHARE.chart(report["preference"]) if pairwise else _SCORE.chart(report["means"]),
        "outcome_title": "Preferred" if pairwise else "Mean score",
        "agreement_finding": _agreement(report),
        "exact": _SHARE.chart(exact),
        "agreement": _KAPPA.chart(coefficients),
        "pairs": _KAPPA.chart({" and ".join(pair["raters"]): pair for pair in report["cohen_kappa_pairs"][:_PAIRS]}),
        "more_pairs": max(0, len(report["cohen_kappa_pairs"]) - _PAIRS),
    }


def _preference(rates: dict[str, dict[str, Any]]) -> str:
    (first, ahead), (second, behind) = _best_first({name: rate for name, rate in rates.items() if name != TIE})
    ties = f" Ties make up {rates[TIE]['value']:.0%}." if rates.get(TIE, {}).get("value") else ""
    lead = _stated(_SHARE, ahead, " of ratings")
    return f"Raters preferred {first} in {lead} and {second} in {behind['value']:.0%}.{ties}"


def _means(means: dict[str, dict[str, Any]]) -> str:
    (name, best), *others = _best_first(means)
    level = [other for other, mean in others if mean["value"] == best["value"]]
    if level:
        return f"{' and '.join([name, *level])} share the highest mean, {_SCORE.text(best['value'])}."
    return f"{name} has {'the highest mean,' if others else 'a mean of'} {_stated(_SCORE, best, ' out of 5')}."


def _agreement(report: dict[str, Any]) -> str:
    kappa = report["fleiss_kappa"]
    if kappa["value"] is None:
        return f"Agreement is undefined, because {kappa['undefined']}."
    band = next((word for floor, word in _BANDS if kappa["value"] > floor), "no better than chance")
    return (
        f"Two raters gave the same answer {report['exact_agreement']['value']:.0%} of the time. "
        f"Allowing for chance, agreement is {band}: Fleiss’ κ is {_stated(_KAPPA, kappa)}."
    )


def _best_first(estimates: dict[str, dict[str, Any]]) -> list[tuple[str, dict[str, Any]]]:
    return sorted(((n, e) for n, e in estimates.items() if e["value"] is not None), key=lambda pair: -pair[1]["value"])


def _stated(axis: Axis, estimate: dict[str, Any], unit: str = "") -> str:
    value = axis.text(estimate["value"]) + unit
    if estimate["low"] is None:
        return value
    return f"{value} (95% interval {axis.text(estimate['low'])} to {axis.text(estimate['high'])})"
