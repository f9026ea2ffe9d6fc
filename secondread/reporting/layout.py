"""Lays a report out: for each question a finding, then its chart, then the tables behind it."""

from collections import defaultdict
from collections.abc import Iterator

from secondread.agreement.ratings import Kind
from secondread.agreement.readings import TITLES, Figure, confidence, written
from secondread.language import gettext as _
from secondread.language import gettext_noop, ngettext, numeral
from secondread.reporting import charts, grids
from secondread.reporting.parts import COEFFICIENTS, Block, Cell, Chart, Number, Report, Section, Table, count, labelled
from secondread.review.layout import review_sections

_OVERVIEW = (
    (Kind.PREFERENCE, "preference", gettext_noop("Share of comparisons won, and of ties"), ".0%"),
    (Kind.SCALE, "means", gettext_noop("Mean score"), ".2f"),
    (Kind.RANK, "first_place", gettext_noop("Share of first places"), ".0%"),
    (Kind.RANK, "means", gettext_noop("Mean place (1 is best)"), ".2f"),
    (Kind.BEST, "first_place", gettext_noop("Chosen as best"), ".0%"),
)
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
    """`report` is that of a study, or of `secondread.agreement.report.report`.

    Make it, lay it out and write it in one language, as each step adds words.
    """
    phases: dict[int, dict[str, Report]] = defaultdict(dict)
    for name, own in report["questions"].items():
        if own["ratings"]:
            phases[own.get("phase", 1)][name] = own
    title = _("Phase {number} in brief") if len(phases) > 1 else _("In brief")
    overviews = [Section(title.format(number=number), "", list(_overview(rated))) for number, rated in phases.items()]
    found = [_question(name, own) for name, own in report["questions"].items()]
    found = [*overviews, *found] if tables_first else [*found, *overviews]
    if "review" in report:  # Its one question, the decision, is among its own figures.
        found = review_sections(report["review"])
    if excluded := report.get("exclusions"):
        rows = [[each["rater"], count(each["items"]), each["reason"]] for each in excluded]
        table = Table(_("People excluded"), [_("Name"), _("Items rated"), _("Reason")], rows, words=(0, 2))
        found.append(Section(_("Exclusions"), _("Their ratings count in none of these figures"), [table]))
    return found


def _overview(rated: dict[str, Report]) -> Iterator[Table]:
    """The tables that a paper usually prints: a column for each question."""
    for kind, key, title, form in _OVERVIEW:
        if columns := {name: labelled(own[key], kind) for name, own in rated.items() if own["kind"] == kind}:
            systems = dict.fromkeys(system for column in columns.values() for system in column)
            rows = [[s, *(brief(column.get(s), form) for column in columns.values())] for s in systems]
            yield Table(with_intervals(_(title)), ["", *columns], rows)
    keys = [key for key in TITLES if any(key in ("exact_agreement", *_main(own)) for own in rated.values())]
    rows = [
        [_(TITLES[k]), *(brief(own.get(k), ".0%" if "exact" in k else ".2f") for own in rated.values())] for k in keys
    ]
    totals = {"items": _("Items"), "raters": _("Raters"), "ratings": _("Ratings")}
    rows += [[title, *(count(own[key]) for own in rated.values())] for key, title in totals.items()]
    yield Table(with_intervals(_("Agreement between raters")), ["", *rated], rows)


def with_intervals(title: str) -> str:
    return _("{title}, with {confidence} intervals").format(title=title, confidence=confidence())


def hundredfold(estimate: Figure) -> Figure:
    return estimate | {end: 100 * estimate[end] for end in ("value", "low", "high") if estimate.get(end) is not None}


def brief(estimate: Figure | None, form: str) -> Cell:
    if not estimate or estimate["value"] is None:
        return "–"
    text = written(estimate["value"], form)
    if estimate["low"] is not None:
        low, high = written(estimate["low"], form), written(estimate["high"], form)
        text = _("{value} [{low}, {high}]").format(value=text, low=low, high=high)
    return Number(estimate["value"], text)


def _main(report: Report) -> tuple[str, ...]:
    return _MAIN_ORDERED if "gwet_ac2" in report else _MAIN


def _question(name: str, report: Report) -> Section:
    blocks: list[Block] = []
    details: list[Chart | Table] = []
    if report["ratings"]:
        findings = report["findings"]
        blocks += filter(None, [findings.get("outcome")])
        blocks += [*charts.outcomes(report, report), *charts.comparisons(report), findings["agreement"]]
        if report["exact_agreement"]["value"] is not None:
            main = {_(TITLES[key]): report[key] for key in _main(report)}
            rest = {_(title): report[key] for key, title in TITLES.items() if key in report.keys() - _main(report)}
            blocks += [
                Chart(_("Agreement beyond chance"), COEFFICIENTS, main),
                *filter(None, [findings.get("paradox")]),
            ]
            details += [Chart(_("Other measures of agreement"), COEFFICIENTS, rest), *grids.disagreements(report)]
        if settled := report.get("adjudication"):
            said = ngettext(
                "Adjudicators settled {n} item. The figures above leave that out.",
                "Adjudicators settled {n} items. The figures above leave that out.",
                settled["items"],
            )
            blocks.append(said.format(n=numeral(settled["items"])))
            details += charts.adjudicated(settled, report)
    elif not report["judges"]:
        blocks.append(_("Nobody has given a rating that counts."))
    for judge, own in report["judges"].items():
        blocks += [own["reading"], *charts.judge(judge, own, report)]
        if "with_people" in own:
            details += charts.judged(judge, own, report)
            if own["confusion"]:
                title = _("Confusion table: {judge}").format(judge=judge)
                details.append(grids.confusion(own["confusion"], title, report["kind"]))
    return Section(name, _about(report), blocks, details)


def _about(report: Report) -> str:
    counts = {
        "ratings": ngettext("{n} rating", "{n} ratings", report["ratings"]),
        "items": ngettext("{n} item", "{n} items", report["items"]),
        "dialogues": ngettext("{n} dialogue", "{n} dialogues", report["dialogues"]),
        "raters": ngettext("{n} rater", "{n} raters", report["raters"]),
    }
    if report.get("unit") == "abstract":
        counts["dialogues"] = ngettext("{n} abstract", "{n} abstracts", report["dialogues"])
    if report["kind"] in (Kind.RANK, Kind.BEST):
        counts["items"] = ngettext("{n} summary", "{n} summaries", report["items"])
    if report["dialogues"] < report["items"]:
        about = _("{ratings} of {items} from {dialogues}, by {raters}")
    else:
        about = _("{ratings} of {items}, by {raters}")
    return about.format_map({key: text.format(n=numeral(report[key])) for key, text in counts.items()})
