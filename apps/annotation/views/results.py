"""The results page, the printable report and the downloads, for owners and analysts."""

from django.core.exceptions import PermissionDenied
from django.http import Http404, HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import redirect, render
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from apps.annotation import documents, exports, results, studies
from apps.annotation.access import Right, study_page
from apps.annotation.checklist import exposure
from apps.annotation.models import Assignment, Item, Rater
from apps.annotation.stored import pseudonyms
from apps.annotation.views.waiting import figures_later
from apps.core.web import download, page_of

_REPORT_FORMATS = {
    "csv": "CSV",
    "xlsx": "Excel",
    "json": "JSON",
    "tex": "LaTeX",
    "svg": gettext_lazy("SVG charts"),
    "html": "HTML",
    "zip": gettext_lazy("All, zipped"),
}


@study_page(Right.READ)
def results_page(request: HttpRequest, viewer: Rater) -> HttpResponse:
    return redirect("audit-results", viewer.study_id) if viewer.study.is_audit else _figures(request, viewer)


@study_page(Right.READ)
def agreement_page(request: HttpRequest, viewer: Rater) -> HttpResponse:
    """An audit's results are its abstracts' adherence, so what another study calls results has a page of its own."""
    return _figures(request, viewer) if viewer.study.is_audit else redirect(viewer.study)


@figures_later(5000)
def _figures(request: HttpRequest, viewer: Rater) -> HttpResponse:
    study = viewer.study
    report = results.report(study)
    comments = Assignment.objects.filter(item__study=study, item__use=Item.Use.RATED).exclude(comment="")
    context = {
        "study": study,
        "viewer": viewer,
        "facts": report["study"],
        "coverage": studies.coverage(study),
        "anything": any(own["ratings"] or own["judges"] for own in report["questions"].values())
        or report["exclusions"],
        "report_formats": _REPORT_FORMATS.items(),
        "table_formats": [(suffix, _REPORT_FORMATS[suffix]) for suffix in exports.TABLE_FORMATS],
        "adjudicated": report["adjudicated"],
        "page": (page := page_of(request, comments.select_related("rater", "item").order_by("-saved_at"), size=20)),
    }
    names = pseudonyms(study.raters.all()) if page else {}
    context["comments"] = [(comment, names.get(comment.rater_id)) for comment in page]
    return render(request, "annotation/results.html", context | documents.page_context(report, study.name))


@study_page(Right.READ)
@figures_later(5000, "annotation/printable.html")
def printable(request: HttpRequest, viewer: Rater) -> HttpResponse:
    context = documents.page_context(results.report(viewer.study), viewer.study.name)
    return render(request, "annotation/printable.html", context | {"study": viewer.study})


def export(request: HttpRequest, viewer: Rater, name: str) -> HttpResponseBase:
    """Guarded by its callers, as the page and the API sign people in differently."""
    if name not in exports.FILES:
        raise Http404
    content = exports.study_file(viewer.study, name, names=wants_names(request, viewer), everything=_on(request, "all"))
    stem, _, suffix = name.partition(".")
    if stem != "report" or suffix == "zip":
        exposure.reveal_if_reviewing(viewer)
    return download(content, name=f"{viewer.study.name} {stem}", suffix=suffix)


def wants_names(request: HttpRequest, viewer: Rater) -> bool:
    if (wanted := _on(request, "names")) and not Right.MANAGE.held_by(viewer):
        raise PermissionDenied(_("Only an owner can have raters' names."))
    return wanted


def _on(request: HttpRequest, switch: str) -> bool:
    return request.GET.get(switch, "").lower() in ("1", "true", "yes", "on")
