"""The results page and its downloads, for owners and analysts."""

import json

from django.http import Http404, HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import render

from apps.annotation import results, studies
from apps.annotation.access import Right, study_page
from apps.annotation.charts import question_section
from apps.annotation.models import Assignment, Rater
from apps.core.web import download, page_of
from secondread.agreement.report import report_csv


@study_page(Right.READ)
def results_page(request: HttpRequest, viewer: Rater) -> HttpResponse:
    study = viewer.study
    report = results.report(study)
    comments = Assignment.objects.filter(rater__study=study).exclude(comment="").select_related("rater", "item")
    context = {
        "study": study,
        "viewer": viewer,
        "facts": report["study"],
        "coverage": studies.coverage(study),
        "sections": [question_section(name, figures) for name, figures in report["questions"].items()],
        "page": page_of(request, comments.order_by("-saved_at"), size=20),
    }
    return render(request, "annotation/results.html", context)


def export(request: HttpRequest, viewer: Rater, name: str) -> HttpResponseBase:
    """Guarded by its callers, as the page and the API sign people in differently."""
    study = viewer.study
    if name == "ratings.csv":
        lines = results.ratings_csv(study)
    elif name == "ratings.json":
        lines = results.ratings_json(study)
    elif name == "report.csv":
        lines = iter([report_csv(results.report(study)["questions"])])
    elif name == "report.json":
        lines = iter([json.dumps(results.report(study), ensure_ascii=False, indent=2)])
    else:
        raise Http404
    stem, _, suffix = name.partition(".")
    return download(lines, name=f"{study.name} {stem}", suffix=suffix)
