"""The annotator's pages."""

from typing import Any

from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.views.decorators.http import require_POST

from apps.annotation import answers, blind, rating
from apps.annotation.access import Right, study_page
from apps.annotation.checklist import exposure
from apps.annotation.design import design_of
from apps.annotation.models import Assignment, Rater
from apps.annotation.review import reviewing
from apps.annotation.views import screen
from apps.core import audit
from apps.core.web import page_of
from secondread.errors import UserError
from secondread.records import transcript


@audit.unlogged
@study_page(Right.RATE)
def rate(request: HttpRequest, rater: Rater) -> HttpResponse:
    """The reply to a submit is the next item, and only once the answer is committed.

    Feedback on a practice item, or the start of a new phase, comes in between.
    """
    if "decline" in request.POST:
        return render(request, "annotation/declined.html")
    if request.POST.get("go") == "consent":
        rating.consent(rater)
    if rating.owes_consent(rater) and not rater.study.closed_at and "HX-Request" not in request.headers:
        context = {"rater": rater, "asks_consent": True, "inside": True}
        return render(request, "annotation/join.html", context | screen.welcome_context(rater.study))
    if request.POST.get("go") == "on":
        return _screen(request, rater, rating.next_assignment(rater))
    if request.method != "POST" or "go" in request.POST:
        return _onward(request, rater, rating.next_assignment(rater))
    submission = screen.submission_in(request, rater.study)
    try:
        if rater.study.is_review:
            return reviewing.sign(request, rater, submission)
        saved, following = rating.submit(rater, submission)
    except (answers.Invalid, rating.Conflict) as error:
        same = None if rating.why_barred(rater) else blind.revisitable(rater).filter(id=submission.assignment).first()
        return _screen(request, rater, same or rating.next_assignment(rater), submission if same else None, error)
    design = design_of(rater.study)
    if rating.is_practice(design, saved):
        return _screen(request, rater, saved)
    return _onward(request, rater, following, saved.phase)


@study_page(Right.RATE)
def revisit(request: HttpRequest, rater: Rater, assignment_id: int) -> HttpResponse:
    own = blind.readable(rater).filter(id=assignment_id)
    if rating.why_barred(rater) and not own:
        return redirect("rate", rater.study_id)
    return _screen(request, rater, get_object_or_404(own))


@study_page(Right.RATE)
@require_POST
def open_verdicts(request: HttpRequest, rater: Rater, assignment_id: int) -> HttpResponse:
    try:
        return _screen(request, rater, exposure.open_verdicts(rater, assignment_id))
    except rating.Conflict as error:
        return _screen(request, rater, rating.next_assignment(rater), error=error)


@study_page(Right.RATE)
def history(request: HttpRequest, rater: Rater) -> HttpResponse:
    if rater.study.is_review:
        return reviewing.history(request, rater)
    if rating.why_barred(rater):
        return redirect("rate", rater.study_id)
    design = design_of(rater.study)
    saved = blind.revisitable(rater).exclude(state=Assignment.State.OPEN).order_by("-id")
    page = page_of(request, saved.prefetch_related("answers"))
    rows = [
        {
            "id": each.id,
            "number": page.paginator.count - place + 1,
            "opening": transcript(blind.blind_item(rater.study, each).turns)[:200],
            "answers": answers.in_brief(
                answers.all_as_seen(design.questions, rating.stored_judgments(each), each.order),
                audit=rater.study.is_audit,
            ),
            "comment": each.comment,
        }
        for place, each in enumerate(page, page.start_index())
    ]
    return render(request, "annotation/history.html", {"rater": rater, "design": design, "page": page, "rows": rows})


def _onward(request: HttpRequest, rater: Rater, following: Assignment | None, last_phase: int = 0) -> HttpResponse:
    """A later phase opens with its instructions, also for someone who starts there because the others are full."""
    if following and following.phase == rater.phase > last_phase and not rater.phase_rated + rater.phase_known:
        phase = design_of(rater.study).phases[rater.phase]
        return screen.draw(request, _frame(rater, None) | screen.phase_context(rater.study, phase))
    return _screen(request, rater, following)


def _frame(rater: Rater, assignment: Assignment | None) -> dict[str, Any]:
    here = reverse("rate", args=[rater.study_id])
    return {"mode": "rate", "here": here, "rater": rater, "study": rater.study, "progress": blind.progress(rater)} | (
        {} if rating.why_barred(rater) else {"open": True, "previous": blind.previous(rater, assignment)}
    )


def _screen(
    request: HttpRequest,
    rater: Rater,
    assignment: Assignment | None,
    typed: rating.Submission | None = None,
    error: UserError | None = None,
) -> HttpResponse:
    if assignment and rater.study.is_review:
        return reviewing.show(request, rater, assignment, error)
    context, seen = _frame(rater, assignment), exposure.in_view(rater.study, assignment) if assignment else None
    if rater.study.is_audit and "open" in context and not seen and not design_of(rater.study).phases[0].assisted:
        rated = assignment and assignment.state == Assignment.State.RATED
        context["openable"] = assignment.id if assignment and rated else exposure.last_answered(rater)
    if assignment is None:
        ending = {"why_nothing": blind.why_nothing(rater), "code": blind.completion_code(rater)}
        return screen.draw(request, context | ending, error)
    design, stored = design_of(rater.study), rating.stored_judgments(assignment)
    chosen = answers.all_as_seen(design.phases[assignment.phase].questions, stored, assignment.order)
    context |= screen.item_context(rater.study, assignment, chosen, typed=typed, seen=seen)
    if stored and "practice" in context:
        context["feedback"] = blind.feedback(design, assignment, stored)
    elif assignment.state != Assignment.State.OPEN and not error:
        context["address"] = reverse("revisit", args=[rater.study_id, assignment.id])
    return screen.draw(request, context, error)
