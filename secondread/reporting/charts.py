"""A question's charts: its outcomes, the comparisons between its systems, and its judges."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import permutations
from typing import Any

from secondread.agreement.ratings import TIE, Kind, number
from secondread.agreement.readings import LEVEL, TITLES, Figure, p_text, sentences
from secondread.language import gettext as _
from secondread.language import gettext_noop, ngettext, numeral, pgettext
from secondread.reporting.parts import COEFFICIENTS, SHARES, Axis, Block, Chart, Number, Report, labelled

_READ_OUT = 6
_DIFFERENCES = {
    Kind.PREFERENCE: gettext_noop(
        "The first system’s share of wins less its share of losses, averaged over dialogues."
    ),
    Kind.SCALE: gettext_noop("The first system’s mean score less the second’s."),
    Kind.RANK: gettext_noop("The first system’s mean place less the second’s, so below zero the first is better."),
    Kind.BEST: gettext_noop("The first system’s share of first places less the second’s."),
}


def outcomes(figures: Report, report: Report) -> Iterator[Chart]:
    """`figures` are the question's own, a judge's, or those after adjudication."""
    kind = report["kind"]
    if "preference" in figures:
        several = kind == Kind.PREFERENCE and len(set(figures["preference"]) - {TIE}) > 2
        note = _("Each system’s wins, as a share of its own comparisons. Ties are a share of all.") * several
        yield Chart(pgettext("report", "Chosen"), SHARES, labelled(figures["preference"], kind), note)
    if "first_place" in figures:
        note = _("Every system in a tie for first counts, so the shares can add up to over 100%.")
        yield Chart(_("First place"), SHARES, labelled(figures["first_place"], kind), note)
    if "means" in figures:
        title = _("Mean place (1 is best)") if kind == Kind.RANK else _("Mean score")
        words = None in map(number, report["scale"])
        note = _("{points} count as 1, 2 and so on.").format(points=", ".join(report["scale"])) * words
        yield Chart(title, _scale_axis(report), labelled(figures["means"], kind), note)
    if "weighted_means" in figures:
        title = _("Mean score weighted by probability")
        yield Chart(title, _scale_axis(report), labelled(figures["weighted_means"], kind))


def adjudicated(figures: Report, report: Report) -> Iterator[Chart]:
    for chart in outcomes(figures, report):
        yield replace(chart, title=_("{title}, after adjudication").format(title=chart.title))


def judged(name: str, figures: Report, report: Report) -> Iterator[Chart]:
    for chart in outcomes(figures, report):
        yield replace(chart, title=_("{title}, by {judge}").format(title=chart.title, judge=name))


def comparisons(report: Report) -> Iterator[Block]:
    tests = report.get("comparisons", [])
    if fit := report.get("bradley_terry"):
        yield from fit["notes"]
        ranked = dict(
            sorted(fit["strengths"].items(), key=lambda pair: (pair[1].get("group", 0), -(pair[1]["value"] or 0)))
        )
        note = _("Ties are modelled as in Davidson (1970). A gap of 0.7 is two wins to one. n counts dialogues.")
        yield Chart(_("Bradley–Terry strength"), Axis.around_zero(ranked.values()), ranked, note)
    if not tests:
        return
    if len(tests) <= _READ_OUT:
        yield from filter(None, [" ".join(test["reading"] for test in tests if test["value"] is not None)])
    else:
        said = _("A difference is shown for {shown} of the {pairs} pairs of systems, after Holm’s correction.")
        yield said.format(shown=sum(test.get("p_holm", 1) < LEVEL for test in tests), pairs=len(tests))
    more: dict[str, Any] = {}
    if report["kind"] == Kind.PREFERENCE:
        more[_("Won–tied–lost")] = ["–".join(numeral(test[n]) for n in ("wins", "ties", "losses")) for test in tests]
    corrected = {"p_holm": "p, Holm", "wilcoxon_p_holm": _("Wilcoxon p, Holm")}
    for key, title in (corrected if len(tests) > 1 else {"p": "p", "wilcoxon_p": _("Wilcoxon p")}).items():
        more[title] = ["" if test.get(key) is None else Number(test[key], p_text(test[key])) for test in tests]
    note = sentences(
        _(_DIFFERENCES[report["kind"]]),
        _("Each of the n dialogues counts once, however many ratings it has."),
        _("The intervals are not corrected for the number of pairs.") * (len(tests) > 1),
    )
    estimates = {" − ".join(test["systems"]): test | {"reading": ""} for test in tests}
    yield Chart(_("Difference"), Axis.around_zero(tests), estimates, note, more)


def judge(name: str, figures: Report, report: Report) -> Iterator[Chart]:
    if "with_people" in figures:
        yield _beside_people(name, figures)
    else:
        yield from judged(name, figures, report)
    if powered := figures.get("prediction_powered"):
        yield _whole_corpus(name, powered, report)


def _scale_axis(report: Report) -> Axis:
    if report["kind"] in (Kind.PREFERENCE, Kind.BEST):
        return SHARES
    numbers = [value for value in map(number, report["scale"]) if value is not None]
    return Axis.over(numbers if len(numbers) == len(report["scale"]) else range(1, len(report["scale"]) + 1))


def _beside_people(name: str, figures: Report) -> Chart:
    rows: dict[str, Figure] = {}
    for key in figures["with_people"]:
        title = _(TITLES[key]) if key in TITLES else _("Spearman’s ρ with other people’s mean")
        rows[_("{measure}: judge").format(measure=title)] = figures["with_people"][key]
        rows[_("{measure}: a person").format(measure=title)] = figures["among_people"][key]
    note = ngettext(
        "Each against people, on the {n} item that both rated.",
        "Each against people, on the {n} items that both rated.",
        figures["shared_items"],
    ).format(n=numeral(figures["shared_items"]))
    return Chart(_("{judge} beside people").format(judge=name), COEFFICIENTS, rows, note)


def _whole_corpus(name: str, powered: dict[str, Figure], report: Report) -> Chart:
    paired = report["kind"] == Kind.PREFERENCE
    pairs = {f"{a} over {b}": (a, b) for a, b in permutations(report["preference"], 2)} if paired else {}
    rows: dict[str, Figure] = {}
    for group, estimate in labelled(powered, report["kind"]).items():
        if pair := pairs.get(group):
            group = _("{first} over {second}").format(first=pair[0], second=pair[1])
        rows[_("{group}: with the judge").format(group=group)] = estimate
        if "people_alone" in estimate:
            rows[_("{group}: people alone").format(group=group)] = estimate["people_alone"]
    most = max(estimate.get("judged", 0) for estimate in powered.values())
    note = sentences(
        _("What people would give, on average, if they rated every dialogue."),
        _("n counts those that they did rate, of {judged} that the judge did.").format(judged=numeral(most))
        if most
        else _("n counts those that they did rate."),
        _("A tie counts as half a win.") * paired,
    )
    return Chart(_("Whole corpus, prediction-powered by {judge}").format(judge=name), _scale_axis(report), rows, note)
