"""Lays a report out: for each question a finding, then its chart, then the tables behind it."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from typing import Any

from secondread.agreement.ratings import TIE, Kind, number
from secondread.agreement.readings import TITLES, Figure, p_text, written
from secondread.reporting.parts import (
    COEFFICIENTS,
    SHARES,
    Axis,
    Block,
    Cell,
    Chart,
    Number,
    Section,
    Table,
    count,
    figure,
)
from secondread.text import counted

Report = dict[str, Any]

_HEAT_MAP = 16
_READ_OUT = 6
_OVERVIEW = (
    (Kind.PREFERENCE, "preference", "Share of comparisons won, and of ties", ".0%"),
    (Kind.SCALE, "means", "Mean score", ".2f"),
    (Kind.RANK, "first_place", "Share of first places", ".0%"),
    (Kind.RANK, "means", "Mean place (1 is best)", ".2f"),
    (Kind.BEST, "first_place", "Chosen as best", ".0%"),
)
_DIFFERENCES = {
    Kind.PREFERENCE: "The first system’s share of wins less its share of losses, averaged over dialogues.",
    Kind.SCALE: "The first system’s mean score less the second’s.",
    Kind.RANK: "The first system’s mean place less the second’s, so below zero the first is better.",
    Kind.BEST: "The first system’s share of first places less the second’s.",
}
_MAIN = ("fleiss_kappa", "cohen_kappa", "krippendorff_alpha_nominal", "gwet_ac1")
_MAIN_ORDERED = (
    "fleiss_kappa",
    "cohen_kappa_quadratic",
    "krippendorff_alpha_ordinal",
    "gwet_ac2",
    "icc",
    "icc_average",
)


def sections(report: Report, *, tables_first: bool = False) -> list[Section]:
    """`report` is that of a study, or of `secondread.agreement.report.report`."""
    phases: dict[int, dict[str, Report]] = defaultdict(dict)
    for name, own in report["questions"].items():
        if own["ratings"]:
            phases[own.get("phase", 1)][name] = own
    overviews = [
        Section(f"Phase {number} in brief" if len(phases) > 1 else "In brief", "", list(_overview(rated)))
        for number, rated in phases.items()
    ]
    found = [_question(name, own) for name, own in report["questions"].items()]
    found = [*overviews, *found] if tables_first else [*found, *overviews]
    if excluded := report.get("exclusions"):
        rows = [[each["rater"], count(each["items"]), each["reason"]] for each in excluded]
        table = Table("Excluded raters", ["Rater", "Items rated", "Reason"], rows, words=(0, 2))
        found.append(Section("Exclusions", "Their ratings count in none of these figures", [table]))
    return found


def _overview(rated: dict[str, Report]) -> Iterator[Table]:
    """The tables that a paper usually prints: a column for each question."""
    for kind, key, title, form in _OVERVIEW:
        if columns := {name: own[key] for name, own in rated.items() if own["kind"] == kind}:
            systems = dict.fromkeys(system for column in columns.values() for system in column)
            rows = [[s, *(_brief(column.get(s), form) for column in columns.values())] for s in systems]
            yield Table(f"{title}, with 95% intervals", ["", *columns], rows)
    keys = [key for key in TITLES if any(key in ("exact_agreement", *_main(own)) for own in rated.values())]
    rows = [
        [TITLES[k], *(_brief(own.get(k), ".0%" if "exact" in k else ".2f") for own in rated.values())] for k in keys
    ]
    rows += [[key.capitalize(), *(count(own[key]) for own in rated.values())] for key in ("items", "raters", "ratings")]
    yield Table("Agreement between raters, with 95% intervals", ["", *rated], rows)


def _brief(estimate: Figure | None, form: str) -> Cell:
    if not estimate or estimate["value"] is None:
        return "–"
    ends = "" if estimate["low"] is None else f" [{written(estimate['low'], form)}, {written(estimate['high'], form)}]"
    return Number(estimate["value"], written(estimate["value"], form) + ends)


def _main(report: Report) -> tuple[str, ...]:
    return _MAIN_ORDERED if "gwet_ac2" in report else _MAIN


def _question(name: str, report: Report) -> Section:
    unit = ("summary", "summaries") if report["kind"] in (Kind.RANK, Kind.BEST) else ("item",)
    about = f"{counted(report['ratings'], 'rating')} of {counted(report['items'], *unit)}"
    about += f" from {counted(report['dialogues'], 'dialogue')}" * (report["dialogues"] < report["items"])
    blocks: list[Block] = []
    details: list[Chart | Table] = []
    if report["ratings"]:
        findings = report["findings"]
        blocks += [findings["outcome"], *_outcomes(report, report), *_comparisons(report), findings["agreement"]]
        if report["exact_agreement"]["value"] is not None:
            main = {TITLES[key]: report[key] for key in _main(report)}
            blocks += [Chart("Agreement beyond chance", COEFFICIENTS, main), *filter(None, [findings.get("paradox")])]
            details += _agreement_details(report)
        if settled := report.get("adjudication"):
            blocks.append(
                f"Adjudicators settled {counted(settled['items'], 'item')}. The figures above leave that out."
            )
            details += _outcomes(settled, report, ", after adjudication")
    elif not report["judges"]:
        blocks.append("Nobody has given a rating that counts.")
    for judge, own in report["judges"].items():
        blocks += [own["reading"], *_judge(judge, own, report)]
        if "with_people" in own:
            details += _outcomes(own, report, f", by {judge}")
            details += [_confusion(own["confusion"], f"Confusion table: {judge}")] if own["confusion"] else []
    return Section(name, f"{about}, by {counted(report['raters'], 'rater')}", blocks, details)


def _scale_axis(report: Report) -> Axis:
    if report["kind"] in (Kind.PREFERENCE, Kind.BEST):
        return SHARES
    numbers = [value for value in map(number, report["scale"]) if value is not None]
    return Axis.over(numbers if len(numbers) == len(report["scale"]) else range(1, len(report["scale"]) + 1))


def _outcomes(figures: Report, report: Report, whose: str = "") -> Iterator[Chart]:
    if "preference" in figures:
        several = report["kind"] == Kind.PREFERENCE and len(set(figures["preference"]) - {TIE}) > 2
        note = "Each system’s wins, as a share of its own comparisons. Ties are a share of all." * several
        yield Chart(f"Chosen{whose}", SHARES, figures["preference"], note)
    if "first_place" in figures:
        note = "Every system in a tie for first counts, so the shares can add up to over 100%."
        yield Chart(f"First place{whose}", SHARES, figures["first_place"], note)
    if "means" in figures:
        title = "Mean place (1 is best)" if report["kind"] == Kind.RANK else "Mean score"
        note = f"{', '.join(report['scale'])} count as 1, 2 and so on." * (None in map(number, report["scale"]))
        yield Chart(f"{title}{whose}", _scale_axis(report), figures["means"], note)
    if "weighted_means" in figures:
        yield Chart(f"Mean score weighted by probability{whose}", _scale_axis(report), figures["weighted_means"])


def _comparisons(report: Report) -> Iterator[Block]:
    tests = report.get("comparisons", [])
    if fit := report.get("bradley_terry"):
        yield from fit["notes"]
        ranked = dict(
            sorted(fit["strengths"].items(), key=lambda pair: (pair[1].get("group", 0), -(pair[1]["value"] or 0)))
        )
        note = "Ties are modelled as in Davidson (1970). A gap of 0.7 is two wins to one. n counts dialogues."
        yield Chart("Bradley–Terry strength", Axis.around_zero(ranked.values()), ranked, note)
    if not tests:
        return
    if len(tests) <= _READ_OUT:
        yield from filter(None, [" ".join(test["reading"] for test in tests if test["value"] is not None)])
    else:
        shown = sum(test.get("p_holm", 1) < 0.05 for test in tests)
        yield f"A difference is shown for {shown} of the {len(tests)} pairs of systems, after Holm’s correction."
    more: dict[str, Any] = {}
    if report["kind"] == Kind.PREFERENCE:
        more["Won–tied–lost"] = [f"{test['wins']:,}–{test['ties']:,}–{test['losses']:,}" for test in tests]
    suffix, corrected = ("_holm", ", Holm") if len(tests) > 1 else ("", "")
    for key, title in {f"p{suffix}": f"p{corrected}", f"wilcoxon_p{suffix}": f"Wilcoxon p{corrected}"}.items():
        more[title] = ["" if test.get(key) is None else Number(test[key], p_text(test[key])) for test in tests]
    note = f"{_DIFFERENCES[report['kind']]} Each of the n dialogues counts once, however many ratings it has."
    note += " The intervals are not corrected for the number of pairs." * (len(tests) > 1)
    estimates = {" − ".join(test["systems"]): test | {"reading": ""} for test in tests}
    yield Chart("Difference", Axis.around_zero(tests), estimates, note, more)


def _agreement_details(report: Report) -> Iterator[Chart | Table]:
    rest = {title: report[key] for key, title in TITLES.items() if key in report and key not in _main(report)}
    yield Chart("Other measures of agreement", COEFFICIENTS, rest)
    if report["confusion"]:
        yield _confusion(report["confusion"], "Confusion table")
    if pairs := report.get("cohen_kappa_quadratic_pairs", report["cohen_kappa_pairs"]):
        yield _heat_map(pairs, report)
    if report["disputed"]:
        rows = [
            [
                each["item"],
                ", ".join(f"{value} ×{n}" for value, n in each["ratings"].items()),
                figure(each["disagreement"]),
            ]
            for each in report["disputed"]
        ]
        note = "Disagreement is the mean distance between two ratings, from 0 to 1."
        yield Table("Most disputed items", ["Item", "Ratings", "Disagreement"], rows, note, words=(0, 1))


def _confusion(table: Report, title: str) -> Table:
    most = max(map(max, table["counts"])) or 1
    rows = [[value, *map(count, counts)] for value, counts in zip(table["values"], table["counts"], strict=True)]
    shades = [[0, *(round(5 * n / most) for n in counts)] for counts in table["counts"]]
    note = f"How often {table['rows']} gave the row’s answer, and {table['columns']} the column’s, on one item."
    if table["values"][:2] == ["first", "second"]:
        note += " First and second are a pair’s systems in the order that the report lists them, not sides."
    return Table(title, ["", *table["values"]], rows, note, shades)


def _heat_map(pairs: list[Report], report: Report) -> Table:
    work: Counter[str] = Counter()
    for pair in pairs:
        work.update(dict.fromkeys(pair["raters"], pair["items"]))
    raters = sorted((name for name, _ in work.most_common(_HEAT_MAP)), key=lambda name: (len(name), name))
    kappas = {frozenset(pair["raters"]): pair["value"] for pair in pairs}
    grid = [[kappas.get(frozenset((a, b))) for b in raters] for a in raters]
    note = TITLES["cohen_kappa_quadratic" if "gwet_ac2" in report else "cohen_kappa"]
    note += f", for the {len(raters)} busiest raters" * (len(work) > len(raters))
    return Table(
        "Rater by rater",
        ["", *raters],
        [[name, *map(figure, row)] for name, row in zip(raters, grid, strict=True)],
        f"{note}. Blank where it is undefined. The CSV has each pair’s interval and n.",
        [[0, *(-1 if (kappa or 0) < 0 else round(5 * (kappa or 0)) for kappa in row)] for row in grid],
    )


def _judge(name: str, judge: Report, report: Report) -> Iterator[Chart]:
    rows: dict[str, Figure] = {}
    if "with_people" in judge:
        for key in judge["with_people"]:
            title = TITLES.get(key, "Spearman’s ρ with other people’s mean")
            rows |= {f"{title}: judge": judge["with_people"][key], f"{title}: a person": judge["among_people"][key]}
        note = f"Each against people, on the {counted(judge['shared_items'], 'item')} that both rated."
        yield Chart(f"{name} beside people", COEFFICIENTS, rows, note)
    else:
        yield from _outcomes(judge, report, f", by {name}")
    if powered := judge.get("prediction_powered"):
        rows = {}
        for group, estimate in powered.items():
            rows[f"{group}: with the judge"] = estimate
            rows |= {f"{group}: people alone": estimate["people_alone"]} if "people_alone" in estimate else {}
        judged = max(estimate.get("judged", 0) for estimate in powered.values())
        note = "What people would give, on average, if they rated every dialogue. n counts those that they did rate"
        note += f", of {judged:,} that the judge did." if judged else "."
        note += " A tie counts as half a win." * (report["kind"] == Kind.PREFERENCE)
        yield Chart(f"Whole corpus, prediction-powered by {name}", _scale_axis(report), rows, note)
