"""Charts and heat maps as SVG files that stand alone. Their text stays text, so an editor can restyle it."""

from collections.abc import Iterator, Sequence
from xml.etree.ElementTree import Element, SubElement, tostring

from secondread.agreement.readings import confidence
from secondread.language import gettext as _
from secondread.language import pgettext
from secondread.reporting.parts import Chart, Section, Table, headed

_INK, _QUIET, _LINE, _ACCENT = "#1e2528", "#59646a", "#dddcd6", "#17606b"
_SHADES = {-1: "#fbece8", 0: "#ffffff", 1: "#e5f1f2", 2: "#c5e0e3", 3: "#9ccad0", 4: "#74b3bc", 5: "#4f9da8"}
_ROW, _TOP, _MARGIN, _PLOT, _FIGURES = 28, 60, 16, 340, 250
_LETTER = 7.5
"""A generous width for one character: a file cannot measure its text."""


def drawings(sections: Sequence[Section]) -> Iterator[tuple[str, Element]]:
    """Each chart and heat map, with its title."""
    for section in sections:
        for block in section.everything:
            if isinstance(block, Chart) or (isinstance(block, Table) and block.shades):
                title = headed(section.title, block.title)
                yield title, _chart(block, title) if isinstance(block, Chart) else _heat_map(block, title)


def svg_text(drawing: Element) -> str:
    return tostring(drawing, encoding="unicode") + "\n"


def report_svg(sections: Sequence[Section]) -> str:
    """All of them in one file, one below the other."""
    parts, height = [drawing for _title, drawing in drawings(sections)], 0.0
    for part in parts:
        part.set("y", f"{height:g}")
        height += float(part.attrib["height"])
    sheet = _sheet(_("Charts"), max((float(part.attrib["width"]) for part in parts), default=200), height or _TOP)
    sheet.extend(parts)
    return svg_text(sheet)


def _add(parent: Element, tag: str, text: object = None, **attributes: object) -> None:
    names = {name.replace("_", "-"): f"{v:g}" if isinstance(v, float) else str(v) for name, v in attributes.items()}
    SubElement(parent, tag, names).text = None if text is None else str(text)


def _sheet(title: str, width: float, height: float) -> Element:
    width = max(width, 2 * _MARGIN + (_LETTER + 1) * len(title))
    size = {"width": f"{width:g}", "height": f"{height:g}", "viewBox": f"0 0 {width:g} {height:g}"}
    look = {"font-family": "Helvetica, Arial, sans-serif", "font-size": "13", "fill": _INK}
    sheet = Element("svg", {"xmlns": "http://www.w3.org/2000/svg", "role": "img"} | size | look)
    _add(sheet, "title", title)
    _add(sheet, "rect", width="100%", height="100%", fill="#ffffff")
    _add(sheet, "text", title, x=_MARGIN, y=24, font_weight="bold", font_size=14)
    return sheet


def _chart(chart: Chart, title: str) -> Element:
    marks = chart.marks
    left = 3 * _MARGIN + _LETTER * max((len(mark.title) for mark in marks), default=0)
    bottom = _TOP + _ROW * len(marks)
    sheet = _sheet(title, left + _PLOT + _FIGURES, bottom + _MARGIN)

    def x(place: float) -> float:
        return left + _PLOT * place / 100

    for place, label in chart.axis.labels:
        _add(sheet, "line", x1=x(place), x2=x(place), y1=_TOP - 4, y2=bottom, stroke=_LINE)
        _add(sheet, "text", label, x=x(place), y=_TOP - 10, text_anchor="middle", fill=_QUIET, font_size=11)
    heading = _("Value ({confidence} interval), n").format(confidence=confidence())
    _add(sheet, "text", heading, x=x(100) + 28, y=_TOP - 10, fill=_QUIET, font_size=11)
    for row, mark in enumerate(marks):
        y = _TOP + _ROW * (row + 0.5)
        _add(sheet, "text", mark.title, x=_MARGIN, y=y + 4)
        if mark.low is not None and mark.high is not None:
            _add(sheet, "line", x1=x(mark.low), x2=x(mark.high), y1=y, y2=y, stroke=_ACCENT, stroke_width=2)
        if mark.at is not None:
            _add(sheet, "circle", cx=x(mark.at), cy=y, r=4, fill=_ACCENT)
        figures = _("{value} ({interval}), {n}").format(
            value=mark.value, interval=mark.interval or _("no interval"), n=mark.n
        )
        _add(sheet, "text", pgettext("report", "undefined") if mark.at is None else figures, x=x(100) + 28, y=y + 4)
    return sheet


def _heat_map(table: Table, title: str) -> Element:
    header = table.header
    left = 2 * _MARGIN + _LETTER * max(len(str(row[0])) for row in table.rows)
    width = _MARGIN + _LETTER * max(len(str(cell)) for row in [header, *table.rows] for cell in row[1:])
    bottom = _TOP + _ROW * len(table.rows)
    sheet = _sheet(title, max(left + width * (len(header) - 1), 6 * len(table.note)) + _MARGIN, bottom + 36)
    for column, name in enumerate(header[1:]):
        _add(sheet, "text", name, x=left + width * (column + 0.5), y=_TOP - 8, text_anchor="middle", fill=_QUIET)
    for row, ((label, _shade, _words), *cells) in enumerate(table.shaded):
        y = _TOP + _ROW * row
        _add(sheet, "text", label, x=_MARGIN, y=y + 19, fill=_QUIET)
        for column, (cell, shade, _words) in enumerate(cells):
            _add(
                sheet, "rect", x=left + width * column, y=y, width=width, height=_ROW, fill=_SHADES[shade], stroke=_LINE
            )
            _add(sheet, "text", cell, x=left + width * (column + 0.5), y=y + 19, text_anchor="middle")
    _add(sheet, "text", table.note, x=_MARGIN, y=bottom + 22, fill=_QUIET, font_size=11)
    return sheet
