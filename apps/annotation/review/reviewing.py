"""The reviewer's pages. `views.rating` hands a review study's items over to them."""

from dataclasses import replace
from typing import Any

from django.contrib import messages
from django.http import Http404, HttpRequest, HttpResponse, HttpResponseBase, JsonResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.utils.translation import gettext as _
from django.views.decorators.http import require_POST

from apps.annotation import blind, rating
from apps.annotation.access import Right, study_page
from apps.annotation.answers import Invalid
from apps.annotation.models import Assignment, Rater
from apps.annotation.protocols import DECISION
from apps.annotation.review import drafts, pages, screen, signing
from apps.annotation.review.models import Worksheet
from apps.core import audit
from apps.core.web import page_of
from apps.corpus import recordings
from apps.corpus.models import Document
from secondread.errors import UserError
from secondread.review.work import Work


def show(request: HttpRequest, rater: Rater, assignment: Assignment, error: UserError | None) -> HttpResponse:
    """The screen, or once it is signed, the report."""
    if assignment.state != Assignment.State.RATED:
        return _screen(request, rater, assignment, error)
    review, saved = pages.version_of(request, assignment), assignment.worksheet
    context = {
        "files": reverse("revisit", args=[rater.study_id, assignment.id]),
        "history_url": reverse("history", args=[rater.study_id]),
        "unsigned": bool(saved.history) and saved.work != assignment.reviews.latest("version").work,
    }
    if rater.study.closed_at:
        context["unsigned"] = False
    else:
        context["amend"] = reverse("amend", args=[rater.study_id, assignment.id])
    return pages.signed_page(request, rater.study, review, context, blind=True)


def sign(request: HttpRequest, rater: Rater, submission: rating.Submission) -> HttpResponse:
    """It raises a refusal only if the report is no longer theirs to see."""
    draft = None
    try:
        draft = _posted(request, rater, submission.assignment)
        signing.submit(rater, submission, draft)
    except (Invalid, rating.Conflict) as error:
        same = None if rating.why_barred(rater) else blind.revisitable(rater).filter(id=submission.assignment).first()
        if same is None:
            raise
        return _screen(request, rater, same, error, draft if isinstance(error, drafts.Stale) else None)
    if "amend" in request.GET:
        return redirect("revisit", rater.study_id, submission.assignment)
    messages.success(request, _("Report skipped") if submission.skip else _("Report signed"))
    return redirect("rate", rater.study_id)


def history(request: HttpRequest, rater: Rater) -> HttpResponse:
    own = blind.readable(rater).exclude(state=Assignment.State.OPEN).select_related("item__document")
    page = page_of(request, own.prefetch_related("answers").order_by("-id"))
    return render(request, "review/history.html", {"rater": rater, "page": page})


@study_page(Right.RATE)
def amend(request: HttpRequest, rater: Rater, assignment_id: int) -> HttpResponse:
    return _screen(request, rater, _own(rater, assignment_id))


@audit.unlogged
@study_page(Right.RATE)
@require_POST
def save_draft(request: HttpRequest, rater: Rater, assignment_id: int) -> HttpResponse:
    if not rater.study.is_review:
        raise Http404
    try:
        return JsonResponse({"revision": drafts.save(rater, assignment_id, _posted(request, rater, assignment_id))})
    except (Invalid, rating.Conflict) as error:
        return JsonResponse({"detail": str(error), "revision": getattr(error, "revision", None)}, status=error.status)


@study_page(Right.RATE)
def own_file(request: HttpRequest, rater: Rater, assignment_id: int, suffix: str) -> HttpResponseBase:
    assignment = get_object_or_404(blind.readable(rater), id=assignment_id)
    return pages.signed_file(rater.study, pages.version_of(request, assignment), suffix, blind=True)


@study_page(Right.RATE)
def audio(request: HttpRequest, rater: Rater, assignment_id: int) -> HttpResponseBase:
    if (document := _audible(rater, _own(rater, assignment_id))) is None:
        raise Http404
    return recordings.response(request, document.id)


def _own(rater: Rater, assignment_id: int) -> Assignment:
    if rating.why_barred(rater) or not rater.study.is_review:
        raise Http404
    return get_object_or_404(blind.revisitable(rater), id=assignment_id)


def _audible(rater: Rater, assignment: Assignment) -> Document | None:
    """A voice identifies its owner, and anyone at all can come in by an open link."""
    document = assignment.item.document
    return document if document and not rater.participant and recordings.has_recording(document.id) else None


def _posted(request: HttpRequest, rater: Rater, assignment_id: int) -> drafts.Draft:
    stored = Worksheet.objects.filter(assignment=assignment_id, assignment__rater=rater).values_list("work", flat=True)
    return screen.draft_in(request, {} if request.POST.get("work") else stored.first() or {})


def _screen(
    request: HttpRequest,
    rater: Rater,
    assignment: Assignment,
    error: UserError | None = None,
    unsaved: drafts.Draft | None = None,
) -> HttpResponse:
    """An `unsaved` draft comes back in place of the stored one, which signing again then replaces."""
    sheet, saved = drafts.open_sheet(rater, assignment)
    ids, amending = [rater.study_id, assignment.id], assignment.state == Assignment.State.RATED
    draft = (
        replace(unsaved, work=sheet.settled(unsaved.work))
        if unsaved
        else drafts.Draft(Work(**saved.work), saved.comment)
    )
    context: dict[str, Any] = {
        "rater": rater,
        "progress": blind.progress(rater),
        "previous": blind.previous(rater, assignment),
        "here": reverse("rate", args=ids[:1]) + "?amend" * amending,
        "address": reverse("amend" if amending else "revisit", args=ids),
        "draft_url": reverse("save-draft", args=ids),
        "amending": amending,
        "base": saved.revision,
        "comment": draft.comment,
        "chosen": request.POST.get(DECISION) if request.POST.get("assignment") == str(assignment.id) else None,
        "error": error,
    }
    if document := _audible(rater, assignment):
        context |= {"audio": reverse("review-audio", args=ids), "turns": document.turns}
    return screen.draw(request, rater.study, sheet, draft.work, context)
