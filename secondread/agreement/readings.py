"""What each figure means, in a sentence."""

from typing import Any

from secondread.agreement.ratings import Kind
from secondread.language import gettext as _
from secondread.language import gettext_noop, numeral, pgettext

Figure = dict[str, Any]

LEVEL = 0.05
TITLES = {
    "exact_agreement": gettext_noop("Exact agreement"),
    "fleiss_kappa": gettext_noop("Fleiss’ κ"),
    "cohen_kappa": gettext_noop("Cohen’s κ"),
    "cohen_kappa_linear": gettext_noop("Cohen’s κ, linear weights"),
    "cohen_kappa_quadratic": gettext_noop("Cohen’s κ, quadratic weights"),
    "krippendorff_alpha_nominal": gettext_noop("Krippendorff’s α, nominal"),
    "krippendorff_alpha_ordinal": gettext_noop("Krippendorff’s α, ordinal"),
    "krippendorff_alpha_interval": gettext_noop("Krippendorff’s α, interval"),
    "krippendorff_alpha_ratio": gettext_noop("Krippendorff’s α, ratio"),
    "gwet_ac1": gettext_noop("Gwet’s AC1"),
    "gwet_ac2": gettext_noop("Gwet’s AC2, quadratic weights"),
    "icc": gettext_noop("ICC(2,1), one rater"),
    "icc_average": gettext_noop("ICC(2,k), the raters’ mean"),
    "icc_consistency": gettext_noop("ICC(3,1), consistency"),
    "icc_one_way": gettext_noop("ICC(1,1), one-way"),
}
_BEATS = {
    Kind.PREFERENCE: gettext_noop("{first} is preferred to {second} ({evidence})."),
    Kind.SCALE: gettext_noop("{first} scores higher than {second} ({evidence})."),
    Kind.RANK: gettext_noop("{first} ranks above {second} ({evidence})."),
    Kind.BEST: gettext_noop("{first} is among the best more often than {second} ({evidence})."),
}


def written(value: float, form: str = ".2f") -> str:
    text = numeral(value, form)
    return text.replace("-", "−") if format(value, form).strip("-0.%") else text.lstrip("-")


def percent(share: float) -> str:
    return written(share, ".0%")


def confidence() -> str:
    """Messages take it as a field, since gettext's tools read "95% interval" as a printf format."""
    return percent(1 - LEVEL)


def bracketed(figure: Figure, form: str = ".2f") -> str:
    """The interval that follows a value in a sentence, if there is one."""
    if figure["low"] is None:
        return ""
    low, high = written(figure["low"], form), written(figure["high"], form)
    return " " + _("({confidence} interval {low} to {high})").format(confidence=confidence(), low=low, high=high)


def stated(figure: Figure) -> str:
    return written(figure["value"]) + bracketed(figure)


def p_text(p: float) -> str:
    return f"< {numeral(0.001)}" if p < 0.001 else numeral(p, ".3f")


def name_of_test(test: str) -> str:
    """As it goes with the word "test"."""
    return {
        "paired t": pgettext("test", "paired t"),
        "sign": pgettext("test", "sign"),
        "Welch t": pgettext("test", "Welch t"),
    }[test]


def sentences(*said: str) -> str:
    return " ".join(filter(None, said))


def add_readings(report: dict[str, Any]) -> None:
    """Gives each coefficient, comparison and judge of one question a `reading`."""
    for key in (*TITLES, "krippendorff_alpha"):
        if report.get(key, {}).get("value") is not None:
            report[key]["reading"] = _coefficient(key, report[key])
    for test in report.get("comparisons", ()):
        test["reading"] = _comparison(test, report["kind"], several=len(report["comparisons"]) > 1)
    for name, judge in report["judges"].items():
        judge["reading"] = sentences(_judge(name, judge), _flips(judge))


def band(key: str, value: float) -> str:
    """The customary word: Landis and Koch's (1977), Krippendorff's (2004), or Koo and Li's (2016). Empty at chance."""
    if round(value, 2) <= 0:
        return ""
    # The bands of κ include their upper ends, and the others their lower ends.
    margin = -1e-12
    if key.startswith("krippendorff"):
        bands = {
            0.8: pgettext("agreement", "reliable"),
            0.667: pgettext("agreement", "enough for tentative conclusions"),
            0: pgettext("agreement", "too low to rely on one rating"),
        }
    elif key.startswith("icc"):
        bands = {
            0.9: pgettext("agreement", "excellent"),
            0.75: pgettext("agreement", "good"),
            0.5: pgettext("agreement", "moderate"),
            0: pgettext("agreement", "poor"),
        }
    else:
        margin = 1e-12
        bands = {
            0.8: pgettext("agreement", "almost perfect"),
            0.6: pgettext("agreement", "substantial"),
            0.4: pgettext("agreement", "moderate"),
            0.2: pgettext("agreement", "fair"),
            0: pgettext("agreement", "slight"),
        }
    return next(word for floor, word in bands.items() if value > floor + margin)


def _coefficient(key: str, figure: Figure) -> str:
    if key == "exact_agreement":
        reading = _("any two raters of an item gave the same answer {share} of the time")
        return reading.format(share=percent(figure["value"]))
    if not (word := band(key, figure["value"])):
        return _("no better than chance")
    unsure = figure["low"] is not None and figure["low"] <= 0
    return _("{band}, and may be chance alone").format(band=word) if unsure else word


def _comparison(test: dict[str, Any], kind: str, *, several: bool) -> str:
    first, second = test["systems"]
    if test["value"] is None:
        reading = _("{first} and {second} cannot be compared, because {reason}.")
        return reading.format(first=first, second=second, reason=test["undefined"])
    p = p_text(test["p_holm"])
    evidence = _("{test} test, Holm-corrected, {p}") if several else _("{test} test, {p}")
    evidence = evidence.format(test=name_of_test(test["test"]), p=f"p {p}" if p[0] == "<" else f"p = {p}")
    if test["p_holm"] >= LEVEL:
        reading = _("No difference is shown between {first} and {second} ({evidence}), which does not make them equal.")
        return reading.format(first=first, second=second, evidence=evidence)
    if (test["value"] < 0) != (kind == Kind.RANK):
        first, second = second, first
    return sentences(
        _(_BEATS[Kind(kind)]).format(first=first, second=second, evidence=evidence),
        _("It does not survive a correction over all the questions.") * (test["p_holm_all_questions"] >= LEVEL),
    )


def _judge(name: str, judge: dict[str, Any]) -> str:
    if "with_people" not in judge:
        reading = _("No person has rated an item that {judge} judged, so nothing says how far to trust it.")
        return reading.format(judge=name)
    key = "cohen_kappa_quadratic" if "cohen_kappa_quadratic" in judge["with_people"] else "cohen_kappa"
    own, theirs = judge["with_people"][key], judge["among_people"][key]
    if own["value"] is None:
        reading = _("The agreement of {judge} with people is undefined, because {reason}.")
        return reading.format(judge=name, reason=own["undefined"])
    if word := band(key, own["value"]):
        reading = _("Agreement between {judge} and a person is {band}: {kappa} is {value}.")
    else:
        reading = _("Agreement between {judge} and a person is no better than chance: {kappa} is {value}.")
    kappa = "κ" if key == "cohen_kappa" else _("weighted κ")
    reading = reading.format(judge=name, band=word, kappa=kappa, value=stated(own))
    if theirs["value"] is None:
        return reading
    return sentences(reading, _("Between two people, on the same items, it is {value}.").format(value=stated(theirs)))


def _flips(judge: dict[str, Any]) -> str:
    if not (rate := judge.get("flip_rate")):
        return ""
    reading = _("Its choice changed with the order in {share} of pairs{interval}.")
    return reading.format(share=percent(rate["value"]), interval=bracketed(rate, ".0%"))
