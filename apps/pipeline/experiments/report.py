"""A run's tables, as one JSON document and as files."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass

from django.utils.module_loading import import_string
from django.utils.translation import gettext as _

from apps.annotation.documents import as_json
from apps.pipeline import kinds
from apps.pipeline.models import Run
from secondread.agreement.readings import sentences
from secondread.formats.tables import csv_lines
from secondread.reporting import latex, sheets, svg, text
from secondread.reporting.comparison_sheet import COLUMNS, Rows
from secondread.reporting.parts import Report, Section

FORMATS = ("txt", "json", "csv", "xlsx", "tex", "svg")
FILES = [f"tables.{suffix}" for suffix in FORMATS]
_COLUMNS = (*(column for column in COLUMNS if column != "sd"), "undefined")


@dataclass(frozen=True)
class Layout:
    """How a method gets its figures, and lays them out."""

    figures: Callable[[Run], Report]
    sections: Callable[[Report], dict[str, Section]]
    methods: Callable[[Report], str]
    rows: Callable[[Report], Rows]


class Tables:
    """On the dialogues that the run has finished so far."""

    def __init__(self, run: Run) -> None:
        self._layout: Layout = import_string(kinds.TABLES[run.method])
        complete, notes = run.state == Run.State.DONE, run.experiment.notes
        about = {"run": run.id, "method": run.method, "corpus": run.corpus.name, "complete": complete, "notes": notes}
        self.document = about | self._layout.figures(run)
        self.sections = self._layout.sections(self.document)
        self.methods = self._layout.methods(self.document)
        unfinished = _("The run has not finished, so these figures cover only the dialogues that it has done.")
        self.unfinished = "" if complete else unfinished
        self._remarks = list(filter(None, [self.unfinished, *notes]))

    def __str__(self) -> str:
        notes = [Section(_("Notes"), "", self._remarks)] if self._remarks else []
        return text.report_text([*notes, *self.sections.values()], self.methods)

    def has_charts(self) -> bool:
        return any(svg.drawings(list(self.sections.values())))

    def file(self, suffix: str) -> bytes | Iterable[str]:
        """In one of `FORMATS`."""
        if suffix == "json":
            return as_json(self.document)
        if suffix == "csv":
            return csv_lines(self._rows())
        if suffix == "txt":
            return [f"{self}\n"]
        sections, methods = list(self.sections.values()), sentences(*self._remarks, self.methods)
        if suffix == "svg":
            return [svg.report_svg(sections)]
        if suffix == "tex":
            return [latex.report_latex(sections, methods)]
        return sheets.workbook({_("Estimates"): self._rows(), **sheets.laid_out(sections, methods)})

    def _rows(self) -> Iterator[Sequence[object]]:
        """Every figure, unrounded, in one long table with a comparison's columns."""
        yield _COLUMNS
        yield from ([row.get(column) for column in _COLUMNS] for row in self._layout.rows(self.document))
