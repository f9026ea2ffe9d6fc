"""Lays out the figures of a meeting run, once for the page, the terminal and every file."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from secondread.agreement.readings import bracketed, confidence, sentences, written
from secondread.language import gettext as _
from secondread.language import ngettext, numeral
from secondread.meetings.extractors import Kind
from secondread.meetings.figures import BASELINES
from secondread.meetings.records import START, Generator, Reading, Training
from secondread.meetings.titles import generator_title, kind_title, reading_title
from secondread.metrics.rouge import KEYS
from secondread.metrics.scoring import TITLES
from secondread.reporting.comparison_sheet import Rows, measure_rows, paired_rows
from secondread.reporting.layout import brief, hundredfold, with_intervals
from secondread.reporting.parts import Axis, Block, Cell, Chart, Report, Section, Table, figure, headed

_MAIN = "rouge1"
_CHARTED = 10
_UNFOLDED = 30


class _System(NamedTuple):
    name: str
    """As the corpus has it."""
    generator: Generator
    reading: Reading
    metrics: Report
    differences: Report

    @property
    def crossed(self) -> bool:
        """Whether its generator learnt from something else than it is given."""
        return self.generator.training != Training.NONE and self.generator.taught != self.reading

    @property
    def truncated(self) -> bool:
        return self.reading == START and not self.crossed

    @property
    def score(self) -> float | None:
        return self.metrics[_MAIN]["value"]

    @property
    def title(self) -> str:
        if self.crossed:
            return f"{reading_title(self.reading)} ({generator_title(self.generator)})"
        alone = self.generator.training == Training.EXTRACTS
        return (_("{reading} (extracts alone)") if alone else "{reading}").format(reading=reading_title(self.reading))


def sections(report: Report) -> dict[str, Section]:
    """The finding, then whichever of the thesis's tables the run has systems for."""
    if scores := report["scores"]:
        systems = _systems(report)
        title = _("What the choice of passages changed") if len(systems) > 1 else _("Scores")
        found = {"finding": Section(title, "", list(_finding(systems, scores)))}
        found |= _tables(systems, scores)
    else:
        why = _("ROUGE needs meetings with a reference and a summary by each system, and there are none.")
        found = {"finding": Section(_("Scores"), "", [why])}
    if overlap := report["overlap"]:
        found["overlap"] = Section(_("Overlap with the oracle"), "", [_overlap(overlap)])
    return found


def methods(report: Report) -> str:
    return sentences(
        _(
            "ROUGE is the mean F1 against the best of a meeting’s references, stemmed in English. "
            "ROUGE-L is over the whole text, not sentence by sentence."
        ),
        _(
            "Intervals are {confidence} Student intervals over meetings. "
            "Differences are paired by meeting, and are not corrected for their number. "
            "Each generator was trained once at most, so no interval allows for the luck of training."
        ).format(confidence=confidence()),
    )


def figure_rows(report: Report) -> Rows:
    """For spreadsheets. A row with `against` is a paired difference."""
    if scores := report["scores"]:
        names = report["systems"]
        rows = {names.get(variant, variant): row for variant, row in scores["rows"].items()}
        yield from paired_rows("scores", rows, names.get(START.name, START.name))
    for name, row in report["overlap"]["rows"].items() if report["overlap"] else ():
        yield from measure_rows("overlap", name, {"share": row["share"]})
        for kind, difference in row["differences"].items():
            against = Reading(Kind(kind), Reading.named(name).keep).name
            yield from measure_rows("overlap", name, {"share": difference}, against=against)


def counted_meetings(count: int) -> str:
    return ngettext("{n} meeting", "{n} meetings", count).format(n=numeral(count))


def _systems(report: Report) -> list[_System]:
    """Truncation and its generator come first."""
    found = [
        _System(
            report["systems"].get(variant, variant),
            Generator(Training(row["training"]), Reading.named(row["taught"] or START.name)),
            Reading.named(row["reading"]),
            row["metrics"],
            row["differences"],
        )
        for variant, row in report["scores"]["rows"].items()
    ]
    readings = list(dict.fromkeys([START, *(each.reading for each in found)]))
    generators = list(dict.fromkeys([Generator(Training.START), *(each.generator for each in found)]))
    return sorted(found, key=lambda each: (generators.index(each.generator), readings.index(each.reading)))


def _finding(systems: Sequence[_System], scores: Report) -> Iterator[Block]:
    """Hundreds of crossings would put a lucky one first, so a generator that learnt other extracts stays out."""
    scored = [each for each in systems if each.score is not None]
    plain = [each for each in scored if not each.crossed or each.generator.training == Training.START]
    ranked = sorted(plain or scored, key=lambda each: (-(each.score or 0), each.crossed))
    base = next((each for each in ranked if each.truncated), None)
    others = [each for each in ranked if each is not base]
    fair = [each for each in others if each.reading.kind != Kind.ORACLE]
    best = (fair or ranked)[0]
    said = [
        _("On {meetings}, “{system}” has a ROUGE-1 of {value}.").format(
            meetings=counted_meetings(scores["dialogues"]),
            system=best.title,
            value=written(best.score or 0) + bracketed(best.metrics[_MAIN]),
        ),
        _against_truncation(best.differences[_MAIN]) if base and best is not base else "",
        _("It is the best of {count} systems on these very meetings, which flatters it.").format(count=len(fair))
        * (len(fair) > 1),
        _("The run has no truncation to compare it with.") * (not base),
    ]
    yield sentences(*said)
    paired = bool(base and others)
    charted = others if paired else ranked
    shown = {each.title: (each.differences if paired else each.metrics)[_MAIN] for each in charted[:_CHARTED]}
    note = sentences(
        _("Each system’s ROUGE-1 less that of truncation, where the model reads only the start.") * paired,
        _("An interval that includes 0 shows no difference.") * paired,
        _("The best {count} are shown.").format(count=_CHARTED) * (len(charted) > _CHARTED),
        _oracle_note(charted[:_CHARTED]),
    )
    if paired:
        yield Chart(f"Δ {TITLES[_MAIN]}", Axis(Axis.around_zero(shown.values()).ticks, "+.1f"), shown, note)
    elif len(shown) > 1:  # One dot would only repeat the sentence.
        ends = [each[end] for each in shown.values() for end in ("value", "low", "high")]
        yield Chart(TITLES[_MAIN], Axis.spanning(ends), shown, note)


def _against_truncation(difference: Report) -> str:
    value = written(difference["value"], "+.2f") + bracketed(difference, "+.2f")
    if difference["low"] is None:
        words = _("Its difference from truncation is {value}.")
    elif difference["low"] > 0:
        words = _("It beats truncation: the difference is {value}.")
    elif difference["high"] < 0:
        words = _("It is worse than truncation: the difference is {value}.")
    else:
        words = _("Its difference from truncation, {value}, could be chance.")
    return words.format(value=value)


def _oracle_note(systems: Sequence[_System]) -> str:
    said = _("The oracle chooses by the reference, so it is only a yardstick.")
    return said * any(each.reading.kind == Kind.ORACLE for each in systems)


def _tables(systems: Sequence[_System], scores: Report) -> dict[str, Section]:
    thesis, base = _("table {number} of Huang (2023)"), [each for each in systems if each.truncated]
    own = {
        Training.NONE: (_("The model as it comes"), "", _("The model was not trained.")),
        Training.BOTH: (
            _("Trained further on extracts"),
            thesis.format(number="4.2"),
            _("Truncation’s generator is trained further on each kind of extract, and then given that kind."),
        ),
        Training.EXTRACTS: (
            _("Trained on extracts alone"),
            thesis.format(number="4.3"),
            _("Each generator is trained on one kind of extract only, and then given that kind."),
        ),
    }
    found = {}
    for training, (title, about, note) in own.items():
        if rows := [s for s in systems if s.generator.training == training and not s.crossed and s not in base]:
            found[f"trained-{training}"] = Section(title, about, [_table("", [*base, *rows], scores, note)])
    if any(each.crossed for each in systems):
        found["crossed"] = Section(
            _("Each generator on each input"), thesis.format(number="4.4"), *_crossed(systems, scores)
        )
    return found or {"truncation": Section(reading_title(START), "", [_table("", base, scores)])}


def _crossed(systems: Sequence[_System], scores: Report) -> tuple[list[Block], list[Table]]:
    """A table for each generator. Several get one grid too, and a page folds them away if they are long."""
    by_generator = defaultdict(list)
    for each in systems:
        by_generator[each.generator].append(each)
    kept = {generator: own for generator, own in by_generator.items() if any(each.crossed for each in own)}
    tables = [_table(generator_title(generator), own, scores) for generator, own in kept.items()]
    grid: list[Block] = [_grid(kept)] if len(kept) > 1 else []
    return (grid, tables) if grid and sum(map(len, kept.values())) > _UNFOLDED else ([*grid, *tables], [])


def _grid(by_generator: Mapping[Generator, Sequence[_System]]) -> Table:
    readings = list(dict.fromkeys(each.reading for own in by_generator.values() for each in own))
    grid = [list(map({each.reading: each.score for each in own}.get, readings)) for own in by_generator.values()]
    known = [score for row in grid for score in row if score is not None] or [0]
    low, spread = min(known), max(known) - min(known) or 1
    return Table(
        TITLES[_MAIN],
        ["", *map(reading_title, readings)],
        [[generator_title(generator), *map(figure, row)] for generator, row in zip(by_generator, grid, strict=True)],
        _("A row is a generator, and a column what it was given."),
        [[0, *(0 if score is None else round(5 * (score - low) / spread) for score in row)] for row in grid],
    )


def _table(heading: str, systems: Sequence[_System], scores: Report, note: str = "") -> Table:
    paired = KEYS if scores["baseline"] and any(each.differences for each in systems) else ()
    rows = [
        [
            reading_title(each.reading),
            each.name,
            *(brief(each.metrics[key], ".2f") for key in KEYS),
            *(_difference(each.differences.get(key), "+.2f") for key in paired),
        ]
        for each in systems
    ]
    note = sentences(
        note,
        _("Δ is the paired difference from “{way}”.").format(way=reading_title(START)) * bool(paired),
        _oracle_note(systems),
        _("A dash is a system that wrote no summary.") * any(each.score is None for each in systems),
        _left_out(scores),
    )
    title = _("Scores on {dialogues}").format(dialogues=counted_meetings(scores["dialogues"]))
    header = [_("Input"), _("System"), *(TITLES[key] for key in KEYS), *(f"Δ {TITLES[key]}" for key in paired)]
    return Table(with_intervals(headed(heading, title) if heading else title), header, rows, note, words=(0, 1))


def _difference(estimate: Report | None, form: str) -> Cell:
    """A baseline has none from itself."""
    return brief(estimate, form) if estimate else ""


def _left_out(table: Report) -> str:
    said = _("Left out, as a summary is missing: {dialogues}.")
    return said.format(dialogues=counted_meetings(table["left_out"])) if table["left_out"] else ""


def _overlap(overlap: Report) -> Table:
    rows = [
        [
            kind_title(Kind.LEAD) if name == START.name else reading_title(Reading.named(name)),
            brief(hundredfold(row["share"]), ".1f"),
            *(_difference(hundredfold(row["differences"].get(kind, {})), "+.1f") for kind in BASELINES),
        ]
        for name, row in overlap["rows"].items()
    ]
    note = sentences(
        _("The oracle takes the chunks that add most to ROUGE against the reference."),
        _("Overlap is the share of those that an extractor chose too, under the same limit."),
        _("Δ is the paired difference from a baseline, in points. Random is one draw for each meeting."),
        _left_out(overlap),
    )
    title = _("Overlap on {meetings}").format(meetings=counted_meetings(overlap["dialogues"]))
    header = [_("Extractor"), _("Overlap (%)"), *(f"Δ {kind_title(kind)}" for kind in BASELINES)]
    return Table(with_intervals(title), header, rows, note)
