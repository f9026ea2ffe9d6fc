"""A report for the terminal."""

import textwrap
from collections.abc import Sequence

from secondread.language import gettext as _
from secondread.reporting.parts import Section, Table, headed

_WIDTH = 110


def report_text(sections: Sequence[Section], methods: str = "") -> str:
    """Without the grids that a page folds away."""
    parts = []
    for section in sections:
        parts.append(f"== {headed(section.title, section.about) if section.about else section.title}")
        for block in [*section.blocks, *(detail for detail in section.details if not isinstance(detail, Table))]:
            parts.append(textwrap.fill(block, _WIDTH) if isinstance(block, str) else table_text(block.table))
    return "\n\n".join([*parts, *(["== " + _("Methods"), textwrap.fill(methods, _WIDTH)] if methods else [])])


def table_text(table: Table) -> str:
    rows = [[str(cell) for cell in row] for row in [table.header, *table.rows]]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    lines = [
        "  ".join(c.ljust(widths[i]) if i in table.words else c.rjust(widths[i]) for i, c in enumerate(row)).rstrip()
        for row in rows
    ]
    return "\n  ".join([table.title, *lines, *textwrap.wrap(table.note, _WIDTH)])
