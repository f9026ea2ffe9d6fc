"""An audit's results as one JSON document, and the files made from it."""

from collections import Counter
from typing import Any

from django.utils.translation import gettext as _

from apps.annotation import documents
from apps.annotation.models import Rater, Study
from apps.consort.results import checkers, sheets
from apps.consort.results.audit import Audit, described
from apps.corpus.abstracts import without_abstract
from secondread.consort import adherence, adherence_layout
from secondread.errors import UserError
from secondread.formats.tables import csv_lines
from secondread.reporting import latex, svg, text
from secondread.reporting.parts import Report, Section
from secondread.reporting.sheets import laid_out, workbook

FILES = (
    *(f"report.{suffix}" for suffix in ("txt", "json", "csv", "xlsx", "tex", "svg")),
    *("adherence.svg", "matrix.csv", "answers.csv", "answers.xlsx", "labels.jsonl"),
)
TOTALS = ("report.txt", "report.csv", "report.tex", "report.svg", "adherence.svg")
"""The files that give no abstract's own answers."""


def report(study: Study, *, source: str = "", against: str = "") -> dict[str, Any]:
    """`source` is as for `Audit.source`, and `against` one of `checkers.TRUTHS`."""
    audit = Audit(study)
    return _whole(audit, audit.source(source), against)


def results(audit: Audit, checker: Rater | None) -> dict[str, Any]:
    """From one checker's verdicts or, with none, from the final answers. It leaves out the checkers' evaluation."""
    study, checklist, progress = audit.study, audit.checklist, Counter(audit.progress)
    found = {
        "study": {"id": study.id, "name": study.name, "corpus": audit.corpus.name, "closed": bool(study.closed_at)},
        "simulated": study.raters.filter(simulated=True).exists(),
        "checklist": {"name": checklist.name, "title": checklist.said("title"), "version": checklist.version},
        "raters_per_item": audit.phase.raters_per_item,
        "source": {"checker": checker and described(checker)},
        "abstracts": {
            "total": len(audit.rows),
            **{state: progress[state] for state in ("finished", "disputed", "pending")},
            "exposed": len(audit.exposed),
            "without_abstract": without_abstract(audit.corpus).count(),
        },
        **adherence.adherence(audit.abstracts, audit.states(checker), checklist),
        "agreement": audit.agreement,
    }
    return found | {"methods": adherence_layout.methods(found)}


def as_text(document: Report) -> str:
    return text.report_text(_sections(document), document["methods"])


def export(study: Study, name: str, *, source: str = "", against: str = "") -> documents.Content:
    """One of `FILES`."""
    if name not in FILES:
        raise UserError(_("An audit has these files: {names}.").format(names=", ".join(FILES)))
    audit = Audit(study)
    checker = audit.source(source)
    if name == "labels.jsonl":
        return sheets.label_lines(audit)
    if name == "matrix.csv":
        return csv_lines(sheets.matrix_rows(audit, checker))
    if name == "answers.csv":
        return csv_lines(sheets.answer_rows(audit))
    if name == "answers.xlsx":
        return workbook({_("Answers"): sheets.answer_rows(audit)})
    if name == "adherence.svg":
        if not (section := adherence_layout.sections(results(audit, checker)).get("adherence")):
            raise UserError(_("There are no answers to draw yet."))
        return [svg.report_svg([_with_source(section)])]
    found = _whole(audit, checker, against)
    if name == "report.json":
        return documents.as_json(found | {"matrix": sheets.matrix(audit, checker)})
    if name == "report.csv":
        return csv_lines(sheets.estimate_rows(found))
    if name == "report.txt":
        return [as_text(found) + "\n"]
    sections = [_with_source(section) for section in _sections(found)]
    if name == "report.xlsx":
        figures = {_("Matrix"): sheets.matrix_rows(audit, checker), _("Estimates"): sheets.estimate_rows(found)}
        return workbook(figures | laid_out(sections, found["methods"]))
    return [latex.report_latex(sections, found["methods"]) if name == "report.tex" else svg.report_svg(sections)]


def _whole(audit: Audit, checker: Rater | None, against: str) -> dict[str, Any]:
    return results(audit, checker) | {"evaluation": checkers.Truth(audit, against).document()}


def _sections(found: Report) -> list[Section]:
    evaluation = found["evaluation"]
    scored = [checkers.overview(evaluation), *checkers.sections(evaluation).values()]
    return [
        Section(found["study"]["name"], "", [adherence_layout.progress(found)]),
        *adherence_layout.sections(found).values(),
        *(section for section in scored if evaluation["labelled"] and section.blocks),
    ]


def _with_source(section: Section) -> Section:
    """A chart or a table in a file is pasted elsewhere alone, so its title must say whose answers it shows."""
    title = f"{section.title} ({section.about})" if section.about else section.title
    return Section(title, "", section.blocks, section.details)
