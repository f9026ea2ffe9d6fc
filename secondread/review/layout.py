"""Lays a review study's figures out, as `secondread.reporting.layout` does for ratings."""

from collections.abc import Iterator, Sequence
from typing import Any

from secondread.agreement.readings import TITLES, bracketed, confidence, percent
from secondread.language import gettext as _
from secondread.language import ngettext, numeral
from secondread.reporting.parts import COEFFICIENTS, SHARES, Axis, Block, Cell, Chart, Section, Table, count, figure
from secondread.review.template import Template
from secondread.review.terms import DECISIONS, FAULTS
from secondread.text import listed

Figures = dict[str, Any]


def review_sections(review: Figures) -> list[Section]:
    if not review["reviews"]:
        return []
    about = _("Reviews: {reviews}. Reports: {reports}. Experts: {experts}.")
    about = about.format(**{key: numeral(review[key]) for key in ("reviews", "reports", "experts")})
    return [
        Section(_("Decisions"), about, list(_decisions(review))),
        Section(_("Faults"), "", list(_faults(review))),
        Section(_("Agreement between experts"), "", list(_agreement(review["agreement"]))),
    ]


def review_estimates(review: Figures) -> Iterator[tuple[str, str, Figures]]:
    """Every figure as a statistic, what it is of, and its estimate."""
    for name, own in review["systems"].items():
        for key in ("approved", "approved_unchanged", "with_major_fault", "faults_per_report", "edited"):
            yield key, name, own[key]
        yield "median_seconds", name, {"value": own["median_seconds"], "n": own["reviews"]}
        for section in own["sections"]:
            of = f"{name} / {section['key'] or ''}"
            yield from ((key, of, {"value": section[key]}) for key in ("edited", "missing"))
            for kind, counts in section["faults"].items():
                yield from ((f"{kind}_{severity}", of, {"value": size}) for severity, size in counts.items())
    for subject in ("decision", "major_fault", "sentences"):
        yield from ((key, subject, estimate) for key, estimate in review["agreement"][subject].items())


def review_methods(review: Figures, systems: Sequence[str], template: Template, *, hints: bool) -> Iterator[str]:
    """The sentences of a methods paragraph that say what experts did, and how it was counted."""
    yield _(
        "Experts checked reports by {systems} against the dialogue, one at a time (template: {template}). They marked "
        "invented, wrong, misattributed and unclear spans and omitted turns, each as minor or major, corrected the "
        "text, and then approved the report, with or without corrections, or rejected it."
    ).format(systems=listed(systems, 12), template=template.title_in())
    if hints:
        yield _("They saw automatic hints on unsupported text and possible omissions, which may have guided them.")
    else:
        yield _("They saw no automatic hints.")
    said = _("Signed reviews: {reviews}; reports: {reports}; reports with several reviews: {shared}.")
    sizes = {"reviews": review["reviews"], "reports": review["reports"], "shared": review["agreement"]["reports"]}
    yield said.format(**{key: numeral(size) for key, size in sizes.items()})
    said = _("Agreement is Fleiss’ κ and Gwet’s AC1. Intervals come from a jackknife over dialogues, at {level}.")
    yield said.format(level=confidence())


def _decisions(review: Figures) -> Iterator[Block]:
    systems = review["systems"]
    best = max(systems, key=lambda name: systems[name]["approved"]["value"])
    finding = _("Reports by {system} were approved, with or without corrections, in {rate} of reviews.")
    yield " ".join(
        [
            finding.format(system=best, rate=_rate(systems[best]["approved"])),
            *[_("No other system’s rate is higher.")] * (len(systems) > 1),
            _("A review took {seconds} s at the median.").format(seconds=numeral(review["median_seconds"], ",.0f")),
        ]
    )
    yield Chart(_("Approved, with or without corrections"), SHARES, _each(systems, "approved"))
    yield Chart(_("Approved as written"), SHARES, _each(systems, "approved_unchanged"))
    note = _("Words replaced, removed or added, in the reports that were approved.")
    yield Chart(_("Share of words edited"), SHARES, _each(systems, "edited"), note)
    header = [_("System"), _("Reviews"), *map(_, DECISIONS.values()), _("Median seconds")]
    rows = [
        [name, count(own["reviews"]), *map(count, own["decisions"].values()), figure(own["median_seconds"], ".0f")]
        for name, own in systems.items()
    ]
    yield Table(_("Decisions and time"), header, rows, _("A pause of over five minutes counts as one minute."))


def _faults(review: Figures) -> Iterator[Block]:
    systems, hints = review["systems"], review["hints"]
    counts = [own for system in systems.values() for own in system["faults"].values()]
    total, major = sum(sum(own.values()) for own in counts), sum(own["major"] for own in counts)
    finding = ngettext(
        "Experts marked {total} fault (major: {major}).", "Experts marked {total} faults (major: {major}).", total
    )
    finding = finding.format(total=numeral(total), major=numeral(major))
    if hints["shown"]:
        use = _(
            "A hint pointed to {hinted} of them. Of the hints shown ({shown}), {acted_on} led to a mark or an edit."
        )
        finding += " " + use.format(**{key: numeral(value) for key, value in hints.items()})
    yield finding
    yield Chart(_("Reports with a major fault"), SHARES, _each(systems, "with_major_fault"))
    means = _each(systems, "faults_per_report")
    yield Chart(
        _("Faults per report"), Axis([tick for tick in Axis.around_zero(means.values()).ticks if tick >= 0]), means
    )
    note = _("Each cell counts faults, with the major ones in brackets.")
    kinds = list(map(_, FAULTS.values()))
    yield Table(_("Faults by kind"), [_("System"), *kinds], [[n, *_cells(own)] for n, own in systems.items()], note)
    for name, own in systems.items():
        rows = [
            [
                each["title"] or _("No section given"),
                *_cells(each),
                figure(each["edited"], ".0%"),
                count(each["missing"]),
            ]
            for each in own["sections"]
        ]
        sizes = [[sum(counts.values()) for counts in each["faults"].values()] for each in own["sections"]]
        most = max(map(max, sizes)) or 1
        shades = [[0, *(-(-5 * size // most) for size in row), 0, 0] for row in sizes]
        header = [_("Section"), *kinds, _("Edited"), _("Missing")]
        yield Table(_("{system}, by section").format(system=name), header, rows, note, shades)


def _agreement(agreement: Figures) -> Iterator[Block]:
    if not (size := agreement["reports"]):
        yield _("No report has been reviewed by two experts, so their agreement is unknown.")
        return
    finding = ngettext(
        "On the {size} report that several experts reviewed, two of them took the same decision in {rate} of cases.",
        "On the {size} reports that several experts reviewed, two of them took the same decision in {rate} of cases.",
        size,
    )
    yield finding.format(size=numeral(size), rate=_rate(agreement["decision"]["exact_agreement"]))
    for subject, title, note in (
        ("decision", _("On the decision"), ""),
        ("major_fault", _("On whether there is a major fault"), ""),
        ("sentences", _("On which sentences are at fault"), _("Those marked or edited. Here n counts sentences.")),
    ):
        yield Chart(title, COEFFICIENTS, {_(TITLES[key]): own for key, own in agreement[subject].items()}, note)


def _rate(estimate: Figures) -> str:
    return percent(estimate["value"]) + bracketed(estimate, ".0%")


def _each(systems: Figures, key: str) -> Figures:
    return {name: own[key] for name, own in systems.items()}


def _cells(own: Figures) -> list[Cell]:
    return [
        f"{numeral(sum(counts.values()))} ({numeral(counts['major'])})" if counts["major"] else count(counts["minor"])
        for counts in own["faults"].values()
    ]
