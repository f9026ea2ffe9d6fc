"""What each figure means, in a sentence."""

from itertools import accumulate
from typing import Any

from secondread.agreement.ratings import TIE, Kind, number
from secondread.text import listed

Figure = dict[str, Any]

LEVEL = 0.05
_CHANCE = "no better than chance"
TITLES = {
    "exact_agreement": "Exact agreement",
    "fleiss_kappa": "Fleiss’ κ",
    "cohen_kappa": "Cohen’s κ",
    "cohen_kappa_linear": "Cohen’s κ, linear weights",
    "cohen_kappa_quadratic": "Cohen’s κ, quadratic weights",
    **{
        f"krippendorff_alpha_{level}": f"Krippendorff’s α, {level}"
        for level in ("nominal", "ordinal", "interval", "ratio")
    },
    "gwet_ac1": "Gwet’s AC1",
    "gwet_ac2": "Gwet’s AC2, quadratic weights",
    "icc": "ICC(2,1), one rater",
    "icc_average": "ICC(2,k), the raters’ mean",
    "icc_consistency": "ICC(3,1), consistency",
    "icc_one_way": "ICC(1,1), one-way",
}
# The customary bands: Landis and Koch's (1977), Krippendorff's (2004), and Koo and Li's (2016).
_KAPPA = ((0.8, "almost perfect"), (0.6, "substantial"), (0.4, "moderate"), (0.2, "fair"), (0, "slight"))
_ALPHA = ((0.8, "reliable"), (0.667, "enough for tentative conclusions"), (0, "too low to rely on one rating"))
_ICC = ((0.9, "excellent"), (0.75, "good"), (0.5, "moderate"), (0, "poor"))
_LEADERS = {
    Kind.PREFERENCE: ("won most often", " of its comparisons"),
    Kind.CATEGORY: ("came up most often", " of ratings"),
    Kind.RANK: ("came first most often", " of ratings"),
    Kind.BEST: ("came out among the best most often", " of ratings"),
}
_BEATS = {
    Kind.PREFERENCE: "is preferred to",
    Kind.SCALE: "scores higher than",
    Kind.RANK: "ranks above",
    Kind.BEST: "is among the best more often than",
}
# Where the rarer answers fill fewer items than this, simulated intervals of κ held the truth too seldom.


def written(value: float, form: str = ".2f") -> str:
    text = format(value, form)
    return text.replace("-", "−") if text.strip("-0.%") else text.lstrip("-")


def stated(figure: Figure, form: str = ".2f", unit: str = "") -> str:
    value = written(figure["value"], form) + unit
    if figure["low"] is None:
        return value
    return f"{value} (95% interval {written(figure['low'], form)} to {written(figure['high'], form)})"


def p_text(p: float) -> str:
    return "< 0.001" if p < 0.001 else f"{p:.3f}"


def add_readings(report: dict[str, Any]) -> None:
    """Gives each coefficient, comparison and judge of one question a `reading`, and the question its `findings`."""
    for key in (*TITLES, "krippendorff_alpha"):
        if report.get(key, {}).get("value") is not None:
            report[key]["reading"] = _coefficient(key, report[key])
    for test in report.get("comparisons", ()):
        test["reading"] = _comparison(test, report["kind"], several=len(report["comparisons"]) > 1)
    for name, judge in report["judges"].items():
        judge["reading"] = _judge(name, judge)
    findings = {"outcome": _outcome(report), "agreement": _agreement(report), "paradox": _paradox(report)}
    report["findings"] = {key: finding for key, finding in findings.items() if finding}


def _band(key: str, value: float) -> str:
    bands = _ALPHA if key.startswith("krippendorff") else _ICC if key.startswith("icc") else _KAPPA
    if round(value, 2) <= 0:
        return _CHANCE
    # The bands of κ include their upper ends, and the others their lower ends.
    return next(word for floor, word in bands if value > floor + (1e-12 if bands is _KAPPA else -1e-12))


def _coefficient(key: str, figure: Figure) -> str:
    if key == "exact_agreement":
        return f"any two raters of an item gave the same answer {figure['value']:.0%} of the time"
    band = _band(key, figure["value"])
    unsure = figure["low"] is not None and figure["low"] <= 0 and band != _CHANCE
    return f"{band}, and may be chance alone" if unsure else band


def _agreement(report: dict[str, Any]) -> str:
    key = "fleiss_kappa" if report["level"] == "nominal" else f"krippendorff_alpha_{report['level']}"
    figure = report[key]
    if figure["value"] is None:
        return f"Agreement is undefined, because {figure['undefined']}."
    band = _band(key, figure["value"])
    name = TITLES[key] if report["level"] == "nominal" else f"Krippendorff’s {report['level']} α"
    return (
        f"{report['exact_agreement']['reading'].capitalize()}. "
        f"{'Agreement' if band == _CHANCE else 'Allowing for chance, agreement'} is {band}: {name} is {stated(figure)}."
    )


def _paradox(report: dict[str, Any]) -> str:
    """Why κ or α is low although raters mostly give the same answer, or nearly the same."""
    kappa, exact = report["fleiss_kappa"]["value"], report["exact_agreement"]["value"]
    if kappa is None:
        return ""
    scale, shares = report["scale"], [count / report["ratings"] for count in report["values"].values()]
    if exact >= 0.65 and kappa <= 0.4 and report["gwet_ac1"]["value"] - kappa >= 0.2:
        answer = scale[shares.index(max(shares))]
        several = report["kind"] == Kind.PREFERENCE and answer != TIE and answer not in report["preference"]
        named = f"for the system that is listed {answer} of the two" if several else f"“{answer}”"
        return (
            f"κ is low although raters agree {exact:.0%} of the time, because {max(shares):.0%} of all answers are "
            f"{named}. With such one-sided answers, guessing raters would agree "
            f"{(exact - kappa) / (1 - kappa):.0%} of the time, and κ counts only what lies beyond that. Gwet’s AC1 is "
            f"less sensitive to this, and is {written(report['gwet_ac1']['value'])}. Report both."
        )
    alpha, ac2 = (report.get(key, {}).get("value") for key in ("krippendorff_alpha_ordinal", "gwet_ac2"))
    if alpha is None or ac2 is None or ac2 < 0.5 or alpha > 0.4 or ac2 - alpha < 0.3:
        return ""
    below = [0, *accumulate(shares)]
    for width in range(1, (len(scale) + 3) // 2):
        share, start = max((below[place + width] - below[place], place) for place in range(len(below) - width))
        if share >= 2 / 3:
            where = f"lie from {scale[start]} to {scale[start + width - 1]}" if width > 1 else f"are {scale[start]}"
            return (
                f"AC2 is {written(ac2)} while α is only {written(alpha)}, because {share:.0%} of ratings {where}. AC2 "
                "credits raters for staying close on the whole scale; α and κ ask whether they tell the same items "
                "apart. Report both."
            )
    return ""


def _outcome(report: dict[str, Any]) -> str:
    kind = report["kind"]
    figures = report.get("first_place") or report.get("means") or report.get("preference", {})
    known = {
        name: f for name, f in figures.items() if f["value"] is not None and (name, kind) != (TIE, Kind.PREFERENCE)
    }
    if not known:
        return ""
    (name, best), *others = sorted(known.items(), key=lambda pair: -pair[1]["value"])
    level = [name, *(other for other, figure in others if abs(figure["value"] - best["value"]) < 1e-12)]
    if kind == Kind.SCALE:
        if len(level) > 1:
            return f"{listed(level)} share the highest mean, {written(best['value'])}."
        mean = stated(best, unit=_out_of(report))
        return f"{name} has the highest mean, {mean}." if others else f"The mean rating is {mean}."
    if kind == Kind.PREFERENCE and len(others) == 1:
        ties = f" Ties make up {figures[TIE]['value']:.0%}." if figures.get(TIE, {}).get("value") else ""
        lead = stated(best, ".0%", " of ratings")
        return f"Raters preferred {name} in {lead} and {others[0][0]} in {others[0][1]['value']:.0%}.{ties}"
    if kind != Kind.CATEGORY and not (others and best["value"]):
        return "Every comparison was a tie." * (kind == Kind.PREFERENCE)
    verb, unit = _LEADERS[kind]
    if len(level) > 1:
        return f"{listed(level)} {verb}, each in {best['value']:.0%}{unit}."
    return f"{name} {verb}, in {stated(best, '.0%', unit)}."


def _out_of(report: dict[str, Any]) -> str:
    """The highest value that occurs need not be the top of the scale."""
    numbers = [value for value in map(number, report["scale"]) if value is not None]
    if len(numbers) < len(report["scale"]):
        return f" out of {len(report['scale'])}"
    return f" out of {max(numbers):g}" if report["scale_given"] and min(numbers) >= 0 else ""


def _comparison(test: dict[str, Any], kind: str, *, several: bool) -> str:
    first, second = test["systems"]
    if test["value"] is None:
        return f"{first} and {second} cannot be compared, because {test['undefined']}."
    p = p_text(test["p_holm"])
    evidence = f"{test['test']} test{', Holm-corrected' * several}, p {'= ' * (p[0] != '<')}{p}"
    if test["p_holm"] >= LEVEL:
        return f"No difference is shown between {first} and {second} ({evidence}), which does not make them equal."
    if (test["value"] < 0) != (kind == Kind.RANK):
        first, second = second, first
    verb = _BEATS[Kind(kind)]
    frail = " It does not survive a correction over all the questions." * (test["p_holm_all_questions"] >= LEVEL)
    return f"{first} {verb} {second} ({evidence}).{frail}"


def _judge(name: str, judge: dict[str, Any]) -> str:
    flips = ""
    if "flip_rate" in judge:
        flips = f" Its choice changed with the order in {stated(judge['flip_rate'], '.0%', ' of pairs')}."
    if "with_people" not in judge:
        return f"No person has rated an item that {name} judged, so nothing says how far to trust it.{flips}"
    key = "cohen_kappa_quadratic" if "cohen_kappa_quadratic" in judge["with_people"] else "cohen_kappa"
    own, theirs = judge["with_people"][key], judge["among_people"][key]
    if own["value"] is None:
        return f"The agreement of {name} with people is undefined, because {own['undefined']}.{flips}"
    beside = "" if theirs["value"] is None else f" Between two people, on the same items, it is {stated(theirs)}."
    kappa = "κ" if key == "cohen_kappa" else "weighted κ"
    return (
        f"Agreement between {name} and a person is {_band(key, own['value'])}: {kappa} is {stated(own)}.{beside}{flips}"
    )
