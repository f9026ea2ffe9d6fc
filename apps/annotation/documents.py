"""A report as files: one format at a time, or all of them in a zip."""

import io
import json
import zipfile
from collections.abc import Iterable, Mapping
from typing import Any

from django.conf import settings
from django.template.loader import render_to_string
from django.utils.text import slugify

from apps.annotation import wording
from apps.annotation.checklist import report as audit_report
from secondread.formats.tables import csv_lines
from secondread.reporting import latex, layout, sheets, svg, text
from secondread.reporting.parts import Section
from secondread.text import in_pieces

FORMATS = ("txt", "json", "csv", "xlsx", "tex", "svg", "html", "zip")

Content = bytes | Iterable[str]


def as_json(document: object) -> list[str]:
    return [json.dumps(document, ensure_ascii=False, indent=2) + "\n"]


def page_context(report: Mapping[str, Any], title: str) -> dict[str, Any]:
    return {"title": title, "sections": _sections(report), "methods": report["methods"]}


def report_file(report: dict[str, Any], suffix: str, *, title: str, more: Mapping[str, Content] = {}) -> Content:
    """`more` is what else a zip holds, by name."""
    if suffix == "json":
        return as_json(report)
    if suffix == "csv":
        return csv_lines(sheets.estimate_rows(report))
    sections = _sections(report, tables_first=suffix in ("tex", "xlsx"))
    methods = report["methods"]
    if suffix == "html":
        styles = "".join((settings.ROOT / "static" / name).read_text("utf-8") for name in ("site.css", "print.css"))
        return [
            render_to_string(
                "annotation/printable.html",
                {"title": title, "sections": sections, "methods": methods, "styles": styles},
            )
        ]
    if suffix == "xlsx":
        return sheets.report_workbook(report, sections, methods)
    if suffix == "tex":
        return [latex.report_latex(sections, methods)]
    if suffix == "svg":
        return [svg.report_svg(sections)]
    if suffix == "txt":
        return [text.report_text(sections, methods) + "\n"]
    files = {
        f"report.{each}": report_file(report, each, title=title) for each in ("html", "tex", "xlsx", "csv", "json")
    }
    for number, (name, drawing) in enumerate(svg.drawings(sections), 1):
        files[f"charts/{number:02}-{slugify(name)[:80]}.svg"] = [svg.svg_text(drawing)]
    return _zipped({"methods.txt": [methods + "\n"], **files, **more})


def _sections(report: Mapping[str, Any], *, tables_first: bool = False) -> list[Section]:
    if "audit" in report:
        return audit_report.sections(report)
    return layout.sections(wording.report_as_shown(report), tables_first=tables_first)


def _zipped(files: Mapping[str, Content]) -> bytes:
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED, compresslevel=3) as archive:
        for name, content in files.items():
            with archive.open(name, "w") as file:
                file.writelines([content] if isinstance(content, bytes) else map(str.encode, in_pieces(content)))
    return buffer.getvalue()
