"""Signed reports, for those who signed them and for a study's owners. Analysts get figures, never clinical text."""

from collections.abc import Mapping
from datetime import datetime
from typing import Any

from django.contrib import messages
from django.http import Http404, HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.utils.translation import gettext as _

from apps.annotation import documents
from apps.annotation.access import Right, study_page
from apps.annotation.design import design_of
from apps.annotation.models import Assignment, Rater, Study
from apps.annotation.review import files, signed, training
from apps.annotation.review.models import Review
from apps.annotation.views.results import wants_names
from apps.core.web import download, errors_as_messages, page_of, whole_number
from apps.corpus.models import Document
from secondread.review.comparing import Compared, changes
from secondread.review.terms import FAULTS, SEVERITIES


@study_page(Right.MANAGE, summaries=True)
def review_list(request: HttpRequest, owner: Rater) -> HttpResponse:
    if not (study := owner.study).is_review:
        raise Http404
    if request.method == "POST":
        with errors_as_messages(request):
            said = _(
                "The training set is now the system “{system}” of the corpus, which every researcher here can read."
            )
            messages.success(request, said.format(system=training.store(study)))
        return redirect("reviews", study.id)
    reviews = signed.latest(study).select_related("assignment__item", "assignment__rater").order_by("-id")
    context = {"page": page_of(request, reviews), "training": training.training_set(study).as_json()}
    return render(request, "review/list.html", context | {"study": study, "viewer": owner})


@study_page(Right.MANAGE, summaries=True)
def one(request: HttpRequest, owner: Rater, assignment_id: int, suffix: str = "") -> HttpResponseBase:
    assignment = get_object_or_404(Assignment, rater__study=owner.study, id=assignment_id)
    review = version_of(request, assignment)
    if suffix:
        return signed_file(owner.study, review, suffix, blind=False)
    compare = f"{reverse('compare', args=[assignment.item.document_id])}?after=review-{review.id}"
    return signed_page(request, owner.study, review, {"files": request.path, "compare": compare}, blind=False)


def export(request: HttpRequest, owner: Rater, name: str) -> HttpResponseBase:
    """Guarded by its callers, as the page and the API sign people in differently."""
    if name not in files.FILES or not owner.study.is_review:
        raise Http404
    stem, suffix = name.split(".")
    content = files.review_file(owner.study, name, names=wants_names(request, owner))
    return download(content, name=f"{owner.study.name} {stem}", suffix=suffix)


def version_of(request: HttpRequest, assignment: Assignment) -> Review:
    """The one that the address names, or else the latest."""
    reviews, wanted = assignment.reviews.order_by("version"), whole_number(request.GET.get("version"))
    if (review := (reviews.filter(version=wanted) if wanted else reviews).last()) is None:
        raise Http404
    return review


def signed_file(study: Study, review: Review, suffix: str, *, blind: bool) -> HttpResponseBase:
    record = signed.record(study, review, blind=blind)
    content = documents.as_json(record) if suffix == "json" else [signed.as_text(record)]
    return download(content, name=f"{record['dialogue']} v{review.version}", suffix=suffix)


def signed_page(
    request: HttpRequest, study: Study, review: Review, context: dict[str, Any], *, blind: bool
) -> HttpResponse:
    record, titles = signed.record(study, review, blind=blind), design_of(study).phases[0].template.titles()
    compared = [Compared(s["key"], titles[s["key"]], s["draft"], s["text"]) for s in review.sections]
    shown = {
        "study": study,
        "review": review,
        "signed": record,
        "query": f"?version={review.version}",
        "made_up": study.corpus and study.corpus.made_up,
        "changed": [section for section in compared if section.changed],
        "marks": [_worded(mark, titles) for mark in record["marks"]],
        "history": [_worded(step, titles) | {"when": datetime.fromisoformat(step["at"])} for step in record["history"]],
        "turns": Document.objects.get(id=review.assignment.item.document_id or 0).turns,
    }
    return render(request, "review/signed.html", shown | context)


def _worded(step: Mapping[str, Any], titles: Mapping[str, str]) -> dict[str, Any]:
    words = {**step, "where": titles.get(step.get("section", None), "")}
    if "kind" in step:
        words["fault"] = f"{_(FAULTS[step['kind']])}, {_(SEVERITIES[step['severity']])}"
    if "was" in step:
        words["pieces"] = changes(step["was"], step["now"])
    return words
