"""Lays out an audit's results: adherence, scores by year and journal, and the reviewers' agreement."""

from collections.abc import Iterator, Sequence

from secondread.agreement.readings import TITLES, band, bracketed, confidence, percent, sentences, stated
from secondread.consort.evaluation_layout import abstracts, named
from secondread.language import gettext as _
from secondread.language import ngettext, numeral, pgettext
from secondread.reporting.layout import brief, with_intervals
from secondread.reporting.parts import SHARES, Block, Cell, Chart, Report, Section, Table, count, figure
from secondread.text import listed

MOST_GROUPS = 20
_NAMED = 3


def sections(found: Report) -> dict[str, Section]:
    """`found` holds the figures of `adherence`, with their `source` and the reviewers' `agreement`."""
    source, laid = source_of(found), {}
    if any(own["adherence"]["value"] is not None for own in found["criteria"].values()):
        laid["adherence"] = Section(_("Adherence"), source, [finding(found), _chart(found)], [_counts(found)])
    if found["score"]["mean"]["value"] is not None:
        years, journals = (_groups(found, key) for key in ("years", "journals"))
        charts = [_scores(_("Mean score by year"), years, found["years"])] * bool(years)
        charts += [_scores(_("Mean score by journal"), journals, found["journals"])] * bool(journals)
        maps = [_heat_map(_("Adherence by year"), years, found)] * bool(years)
        maps += [_heat_map(_("Adherence by journal"), journals, found)] * bool(journals)
        laid["scores"] = Section(_("Score per abstract"), source, [_score(found["score"]), *charts], maps)
    about = _("From their independent answers, before adjudication")
    return laid | {"agreement": Section(_("Agreement between reviewers"), about, list(_agreement(found)))}


def source_of(found: Report) -> str:
    if checker := found["source"]["checker"]:
        return _("Verdicts of the checker “{name}”").format(name=checker["name"])
    return _("Reviewers’ final answers")


def progress(found: Report) -> str:
    counts = found["abstracts"]
    said = _("Review of {abstracts}. Finished: {finished}. In dispute: {disputed}. Waiting for reviewers: {pending}.")
    empty = ngettext(
        "The corpus also has {n} record with no abstract, which is not scored.",
        "The corpus also has {n} records with no abstract, which are not scored.",
        counts["without_abstract"],
    )
    return sentences(
        said.format(abstracts=abstracts(counts["total"]), **{key: numeral(n) for key, n in counts.items()}),
        empty.format(n=numeral(counts["without_abstract"])) * bool(counts["without_abstract"]),
    )


def finding(found: Report) -> str:
    rates = {
        named(code, own): own["adherence"]["value"]
        for code, own in found["criteria"].items()
        if own["adherence"]["value"] is not None and not own["optional"]
    }
    if (mean := found["score"]["mean"])["value"] is None:
        return _("Only optional criteria have answers, so there is no score.")
    if checker := found["source"]["checker"]:
        said = _("According to the checker “{name}”, an abstract reports {share} of the criteria on average{interval}.")
    else:
        said = _("According to the reviewers, an abstract reports {share} of the criteria on average{interval}.")
    said = said.format(name=checker and checker["name"], share=percent(mean["value"]), interval=bracketed(mean, ".0%"))
    ranked = sorted((name for name in rates if rates[name] < 1), key=rates.__getitem__)
    # Those that tie with the last one named are counted, or it would seem to be worse than they are.
    least = [f"{name} ({percent(rates[name])})" for name in ranked if rates[name] <= rates[ranked[:_NAMED][-1]]]
    return sentences(said, _("Least often reported: {criteria}.").format(criteria=listed(least, _NAMED)) * bool(least))


def methods(found: Report) -> str:
    checklist, checker = found["checklist"], found["source"]["checker"]
    said = _("Abstracts were assessed against {checklist}, version {version}.")
    if checker:
        who = _("The answers are the verdicts of the checker “{name}”, and no interval allows for its errors.")
    else:
        who = ngettext(
            "Each abstract went to {n} reviewer.",
            "Each abstract went to {n} reviewers. An answer is final once they agree on it, or it is adjudicated.",
            found["raters_per_item"],
        )
    assisted = ngettext(
        "Reviewers had a checker’s verdicts in view for {n} abstract.",
        "Reviewers had a checker’s verdicts in view for {n} abstracts.",
        exposed := found["abstracts"]["exposed"],
    )
    return sentences(
        said.format(checklist=checklist["title"] or checklist["name"], version=checklist["version"]),
        who.format(name=checker and checker["name"], n=found["raters_per_item"]),
        assisted.format(n=numeral(exposed)) * bool(exposed),
        _(
            "Adherence is the share of abstracts that report a criterion, among those with a yes or a no for it, with "
            "Wilson’s {confidence} interval. An abstract’s score is the share of its answered criteria that it "
            "reports, optional ones aside. Mean scores have Student’s interval."
        ).format(confidence=confidence()),
        _("Agreement is Cohen’s κ, averaged over pairs of reviewers, with a jackknife interval by abstract.")
        * (found["agreement"]["overall"]["cohen_kappa"]["value"] is not None),
    )


def _title(code: str, own: Report) -> str:
    return _("{criterion} (optional)").format(criterion=named(code, own)) if own["optional"] else named(code, own)


def _chart(found: Report) -> Chart:
    estimates = {_title(code, own): own["adherence"] for code, own in found["criteria"].items()}
    note = _("n counts the abstracts with a yes or a no. Those that are disputed, undecided or waiting are left out.")
    return Chart(_("Abstracts that report it"), SHARES, estimates, note)


def _counts(found: Report) -> Table:
    columns = {
        "yes": _("Reported"),
        "no": pgettext("criterion", "Missing"),
        "disputed": _("In dispute"),
        "undecided": _("Undecided"),
        "not_applicable": _("Not applicable"),
        "pending": _("No answer yet"),
    }
    criteria = found["criteria"]
    used = [key for key in columns if key in ("yes", "no") or any(own["counts"][key] for own in criteria.values())]
    rows: list[list[Cell]] = [
        [_title(code, own), *(count(own["counts"][key]) for key in used), brief(own["adherence"], ".0%")]
        for code, own in criteria.items()
    ]
    header = [_("Criterion"), *map(columns.__getitem__, used), _("Adherence")]
    return Table(with_intervals(_("Answers by criterion")), header, rows)


def _score(score: Report) -> str:
    said = _("The median abstract reports {median} of the criteria, and the middle half of them {low} to {high}.")
    counted = ngettext("The score counts {n} criterion.", "The score counts {n} criteria.", score["criteria"])
    partial = ngettext(
        "{n} abstract lacks some answers, and is scored on those that it has.",
        "{n} abstracts lack some answers, and are scored on those that they have.",
        score["partial"],
    )
    median, low, high = (percent(score[key]) for key in ("median", "lower_quartile", "upper_quartile"))
    return sentences(
        said.format(median=median, low=low, high=high),
        counted.format(n=score["criteria"]),
        partial.format(n=numeral(score["partial"])) * bool(score["partial"]),
    )


def _groups(found: Report, key: str) -> dict[str, Report]:
    """The latest years, or the largest journals. Nothing, if no abstract names one."""
    known = [group for group in found[key] if group["name"]]
    shown = {group["name"]: group for group in (known[-MOST_GROUPS:] if key == "years" else known[:MOST_GROUPS])}
    return shown and shown | {_("Not given"): group for group in found[key] if not group["name"]}


def _scores(title: str, shown: dict[str, Report], every: Sequence[Report]) -> Chart:
    left = sum(group["abstracts"] for group in every) - sum(group["abstracts"] for group in shown.values())
    note = _("This leaves out {abstracts}. The estimates in the downloads have every year and journal.")
    estimates = {name: group["score"] for name, group in shown.items()}
    return Chart(title, SHARES, estimates, note.format(abstracts=abstracts(left)) * bool(left))


def _heat_map(title: str, groups: dict[str, Report], found: Report) -> Table:
    rates = {name: list(group["adherence"].values()) for name, group in groups.items()}
    rows: list[list[Cell]] = [
        [name, count(groups[name]["abstracts"]), *(figure(rate, ".0%") for rate in own)] for name, own in rates.items()
    ]
    shades = [[0, 0, *(round(5 * (rate or 0)) for rate in own)] for own in rates.values()]
    return Table(title, ["", "n", *found["criteria"]], rows, shades=shades)


def _agreement(found: Report) -> Iterator[Block]:
    overall = found["agreement"]["overall"]
    exact, kappa = overall["exact_agreement"], overall["cohen_kappa"]
    if exact["value"] is None:
        yield _("Agreement is undefined, because {reason}.").format(reason=exact["undefined"])
        return
    said = _("Two reviewers gave the same answer {share} of the time{interval}.")
    if kappa["value"] is None:
        beyond = _("κ is undefined, because {reason}.").format(reason=kappa["undefined"])
    else:
        word = band("cohen_kappa", kappa["value"]) or _("no better than chance")
        beyond = _("Over all criteria, κ is {value}: {band}.").format(value=stated(kappa), band=word)
    swayed = _("Some answers were given with a checker’s verdicts in view, which can raise agreement.")
    yield sentences(
        said.format(share=percent(exact["value"]), interval=bracketed(exact, ".0%")),
        beyond,
        swayed * bool(found["abstracts"]["exposed"]),
    )
    each = {named(code, found["criteria"][code]): own for code, own in found["agreement"]["criteria"].items()}
    rows = [_agreement_row(name, own) for name, own in [(_("All criteria"), overall), *each.items()]]
    header = [_("Criterion"), "n", *(_(TITLES[key]) for key in overall), _("κ in words")]
    note = _(
        "n counts abstracts. Where one answer is rare, κ can be low although reviewers nearly always agree; AC1 is "
        "steadier. Pooling the criteria tends to raise κ."
    )
    yield Table(with_intervals(_("Agreement by criterion")), header, rows, note, words=(0, 5))


def _agreement_row(name: str, own: Report) -> list[Cell]:
    if (kappa := own["cohen_kappa"])["value"] is None:
        words = _("undefined, because {reason}").format(reason=kappa["undefined"])
    else:
        words = band("cohen_kappa", kappa["value"]) or _("no better than chance")
    figures = [brief(estimate, ".0%" if key == "exact_agreement" else ".2f") for key, estimate in own.items()]
    return [name, count(own["exact_agreement"].get("n", 0)), *figures, words]
