"""What a question's figures come to: who did best, and how far raters agree."""

from itertools import accumulate
from typing import Any

from secondread.agreement.ratings import TIE, Kind, number
from secondread.agreement.readings import TITLES, Figure, band, bracketed, percent, sentences, stated, written
from secondread.language import gettext as _
from secondread.language import gettext_noop, pgettext
from secondread.text import listed

Report = dict[str, Any]

_ALPHAS = {
    "ordinal": gettext_noop("Krippendorff’s ordinal α"),
    "interval": gettext_noop("Krippendorff’s interval α"),
    "ratio": gettext_noop("Krippendorff’s ratio α"),
}
_LEADER = {
    Kind.PREFERENCE: gettext_noop("{name} won most often, in {share} of its comparisons{interval}."),
    Kind.CATEGORY: gettext_noop("{name} came up most often, in {share} of ratings{interval}."),
    Kind.RANK: gettext_noop("{name} came first most often, in {share} of ratings{interval}."),
    Kind.BEST: gettext_noop("{name} came out among the best most often, in {share} of ratings{interval}."),
}
_LEADERS = {
    Kind.PREFERENCE: gettext_noop("{names} won most often, each in {share} of its comparisons."),
    Kind.CATEGORY: gettext_noop("{names} came up most often, each in {share} of ratings."),
    Kind.RANK: gettext_noop("{names} came first most often, each in {share} of ratings."),
    Kind.BEST: gettext_noop("{names} came out among the best most often, each in {share} of ratings."),
}


def findings(report: Report) -> dict[str, str]:
    """Of one question, which already has its readings."""
    found = {"outcome": _outcome(report), "agreement": _agreement(report), "paradox": _paradox(report)}
    return {key: finding for key, finding in found.items() if finding}


def _agreement(report: Report) -> str:
    key = "fleiss_kappa" if report["level"] == "nominal" else f"krippendorff_alpha_{report['level']}"
    figure = report[key]
    if figure["value"] is None:
        return _("Agreement is undefined, because {reason}.").format(reason=figure["undefined"])
    if word := band(key, figure["value"]):
        finding = _("Allowing for chance, agreement is {band}: {coefficient} is {value}.")
    else:
        finding = _("Agreement is no better than chance: {coefficient} is {value}.")
    name = _(_ALPHAS.get(report["level"], TITLES[key]))
    exact = report["exact_agreement"]["reading"].capitalize()
    return f"{exact}. {finding.format(band=word, coefficient=name, value=stated(figure))}"


def _paradox(report: Report) -> str:
    """Why κ or α is low although raters mostly give the same answer, or nearly the same."""
    kappa, exact = report["fleiss_kappa"]["value"], report["exact_agreement"]["value"]
    if kappa is None:
        return ""
    shares = [count / report["ratings"] for count in report["values"].values()]
    if not (exact >= 0.65 and kappa <= 0.4 and report["gwet_ac1"]["value"] - kappa >= 0.2):
        return _bunched(report, shares)
    return _(
        "κ is low although raters agree {exact} of the time, because {share} of all answers are {answer}. With such "
        "one-sided answers, guessing raters would agree {chance} of the time, and κ counts only what lies beyond "
        "that. Gwet’s AC1 is less sensitive to this, and is {ac1}. Report both."
    ).format(
        exact=percent(exact),
        share=percent(max(shares)),
        answer=_answer(report, report["scale"][shares.index(max(shares))]),
        chance=percent((exact - kappa) / (1 - kappa)),
        ac1=written(report["gwet_ac1"]["value"]),
    )


def _answer(report: Report, value: str) -> str:
    if report["kind"] == Kind.PREFERENCE:
        if value == TIE:
            value = pgettext("report", "tie")
        elif value not in report["preference"]:
            first = _("for the system that is listed first of the two")
            return first if value == "first" else _("for the system that is listed second of the two")
    return _("“{answer}”").format(answer=value)


def _bunched(report: Report, shares: list[float]) -> str:
    alpha, ac2 = (report.get(key, {}).get("value") for key in ("krippendorff_alpha_ordinal", "gwet_ac2"))
    if alpha is None or ac2 is None or ac2 < 0.5 or alpha > 0.4 or ac2 - alpha < 0.3:
        return ""
    scale, below = report["scale"], [0, *accumulate(shares)]
    for width in range(1, (len(scale) + 3) // 2):
        share, start = max((below[place + width] - below[place], place) for place in range(len(below) - width))
        if share >= 2 / 3:
            if width > 1:
                cause = _("AC2 is {ac2} while α is only {alpha}, because {share} of ratings lie from {low} to {high}.")
            else:
                cause = _("AC2 is {ac2} while α is only {alpha}, because {share} of ratings are {low}.")
            figures = {"ac2": written(ac2), "alpha": written(alpha), "share": percent(share)}
            return sentences(
                cause.format(low=scale[start], high=scale[start + width - 1], **figures),
                _(
                    "AC2 credits raters for staying close on the whole scale; α and κ ask whether they tell the same "
                    "items apart. Report both."
                ),
            )
    return ""


def _outcome(report: Report) -> str:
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
            finding = _("{names} share the highest mean, {mean}.")
            return finding.format(names=listed(level), mean=written(best["value"]))
        finding = _("{name} has the highest mean, {mean}.") if others else _("The mean rating is {mean}.")
        return finding.format(name=name, mean=_out_of(best, report) + bracketed(best))
    lead = {"name": name, "share": percent(best["value"]), "interval": bracketed(best, ".0%")}
    if kind == Kind.PREFERENCE and len(others) == 1:
        finding = _("Raters preferred {name} in {share} of ratings{interval} and {other} in {rest}.")
        ties = figures.get(TIE, {}).get("value")
        return sentences(
            finding.format(other=others[0][0], rest=percent(others[0][1]["value"]), **lead),
            _("Ties make up {share}.").format(share=percent(ties)) if ties else "",
        )
    if kind != Kind.CATEGORY and not (others and best["value"]):
        return _("Every comparison was a tie.") if kind == Kind.PREFERENCE else ""
    return _((_LEADERS if len(level) > 1 else _LEADER)[kind]).format(names=listed(level), **lead)


def _out_of(mean: Figure, report: Report) -> str:
    """The highest value that occurs need not be the top of the scale."""
    numbers = [value for value in map(number, report["scale"]) if value is not None]
    if len(numbers) < len(report["scale"]):
        top: float = len(report["scale"])
    elif report["scale_given"] and min(numbers) >= 0:
        top = max(numbers)
    else:
        return written(mean["value"])
    return _("{mean} out of {top}").format(mean=written(mean["value"]), top=written(top, "g"))
