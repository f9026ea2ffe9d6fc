"""The annotator's pages."""

from collections.abc import Sequence

from django.contrib.auth.decorators import login_not_required
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST

from apps.annotation import access, blind, rating
from apps.annotation.access import Right, study_page
from apps.annotation.models import Assignment, Invitation, Question, Rater
from apps.annotation.studies import questions_of
from apps.core.web import page_of, whole_number


@login_not_required
def join(request: HttpRequest, secret: str) -> HttpResponse:
    """Entering takes a POST, so that a mail scanner or a link preview takes no seat."""
    invitation = Invitation.find(secret)
    if invitation is None or invitation.expired:
        return render(request, "annotation/join.html", {"expired": invitation}, status=410)
    rater = invitation.rater
    if request.method != "POST":
        return render(request, "annotation/join.html", {"rater": rater, "study": rater.study})
    access.remember_link(request, invitation)
    return redirect("rate" if Right.RATE.held_by(rater) else "study", rater.study_id)


@login_not_required
def my_links(request: HttpRequest) -> HttpResponse:
    return render(request, "annotation/mine.html", {"raters": access.linked_raters(request)})


@login_not_required
@require_POST
def leave(request: HttpRequest, study_id: int) -> HttpResponse:
    access.forget_link(request, study_id)
    if "rate" in request.POST:
        return redirect("rate", study_id)
    return redirect("home" if request.user.is_authenticated else "my-links")


@study_page(Right.RATE)
def rate(request: HttpRequest, rater: Rater) -> HttpResponse:
    """The reply to a submit is the next item, and only once the answer is committed."""
    questions = questions_of(rater.study)
    if request.method != "POST":
        return _screen(request, rater, questions, rating.next_assignment(rater))
    submission = rating.Submission(
        assignment=whole_number(request.POST.get("assignment")),
        version=whole_number(request.POST.get("version")),
        answers={question.name: request.POST.get(question.name, "") for question in questions},
        comment=request.POST.get("comment", ""),
        skip="skip" in request.POST,
    )
    try:
        return _screen(request, rater, questions, rating.submit(rater, questions, submission))
    except (rating.Invalid, rating.Conflict) as error:
        same = None if rater.study.closed_at else rater.assignments.filter(id=submission.assignment).first()
        assignment = same or rating.next_assignment(rater)
        return _screen(request, rater, questions, assignment, typed=submission if same else None, error=error)


@study_page(Right.RATE)
def revisit(request: HttpRequest, rater: Rater, assignment_id: int) -> HttpResponse:
    if rater.study.closed_at:
        return redirect("rate", rater.study_id)
    assignment = get_object_or_404(rater.assignments, id=assignment_id)
    return _screen(request, rater, questions_of(rater.study), assignment)


@study_page(Right.RATE)
def history(request: HttpRequest, rater: Rater) -> HttpResponse:
    if rater.study.closed_at:
        return redirect("rate", rater.study_id)
    saved = rater.assignments.exclude(state=Assignment.State.OPEN).order_by("-id")
    page = page_of(request, saved.select_related("item__document").prefetch_related("answers"))
    rows = [
        {
            "id": assignment.id,
            "number": page.paginator.count - place + 1,
            "opening": assignment.item.document.text[:200],
            "answers": [
                rating.as_seen(assignment, answer.slot_id, answer.value) for answer in assignment.answers.all()
            ],
            "comment": assignment.comment,
        }
        for place, assignment in enumerate(page, page.start_index())
    ]
    return render(request, "annotation/history.html", {"rater": rater, "page": page, "rows": rows})


def _screen(
    request: HttpRequest,
    rater: Rater,
    questions: Sequence[Question],
    assignment: Assignment | None,
    *,
    typed: rating.Submission | None = None,
    error: rating.Invalid | rating.Conflict | None = None,
) -> HttpResponse:
    context: dict[str, object] = {
        "revisiting": assignment and assignment.state != Assignment.State.OPEN and not error,
        "rater": rater,
        "study": rater.study,
        "progress": blind.progress(rater),
        "previous": blind.previous(rater, assignment),
        "error": error,
    }
    if assignment:
        chosen = typed.answers if typed else rating.saved_answers(assignment, questions)
        context |= {
            "item": blind.blind_item(assignment),
            "state": assignment.state,
            "questions": [(question, chosen.get(question.name)) for question in questions],
            "comment": (typed or assignment).comment,
        }
    else:
        context["why_nothing"] = blind.why_nothing(rater)
    partial = "HX-Request" in request.headers
    template = "annotation/_screen.html" if partial else "annotation/rate.html"
    return render(request, template, context, status=error.status if error else 200)
