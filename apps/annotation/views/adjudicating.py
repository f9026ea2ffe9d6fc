"""The adjudicator's pages."""

from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import render
from django.urls import reverse

from apps.annotation import adjudication, answers, rating, wording
from apps.annotation.access import Right, study_page
from apps.annotation.design import design_of
from apps.annotation.models import Item, Rater
from apps.annotation.views import screen
from apps.annotation.views.waiting import figures_later
from apps.core.web import page_of
from secondread.errors import UserError


@study_page(Right.ADJUDICATE)
@figures_later(20_000)
def disputes(request: HttpRequest, viewer: Rater) -> HttpResponse:
    found = adjudication.disputes(viewer.study)
    page = page_of(request, found)
    items = Item.objects.select_related("document").in_bulk([dispute.item for dispute in page])
    names = {question.name: wording.name(question) for question in design_of(viewer.study).questions}
    context = {
        "study": viewer.study,
        "viewer": viewer,
        "design": design_of(viewer.study),
        "page": page,
        "rows": [
            (
                dispute,
                item.document.text[:200] if (item := items[dispute.item]).document else item.key,
                [names[name] for name in dispute.questions],
            )
            for dispute in page
        ],
        "waiting": sum(not dispute.settled for dispute in found),
    }
    return render(request, "annotation/disputes.html", context)


@study_page(Right.ADJUDICATE)
def adjudicate(request: HttpRequest, viewer: Rater, item_id: int | None = None) -> HttpResponse:
    """Without an item, it shows the most disputed one that is still open."""
    study = viewer.study
    if request.method == "POST":
        submission = screen.submission_in(request, study)
        try:
            adjudication.settle(viewer, submission)
        except (answers.Invalid, rating.Conflict) as error:
            return _screen(request, viewer, adjudication.case(study, submission.assignment), submission, error)
    elif item_id is not None:
        if (case := adjudication.case(study, item_id)) is None:
            raise Http404
        return _screen(request, viewer, case)
    return _screen(request, viewer, adjudication.next_case(study))


def _screen(
    request: HttpRequest,
    viewer: Rater,
    case: adjudication.Case | None,
    typed: rating.Submission | None = None,
    error: UserError | None = None,
) -> HttpResponse:
    context = {"mode": "adjudicate", "study": viewer.study, "here": reverse("adjudicate", args=[viewer.study_id])}
    if case:
        context |= screen.item_context(viewer.study, case.shown, case.chosen, typed=typed, tallies=case.tallies)
        context["address"] = reverse("adjudicate", args=[viewer.study_id, case.shown.id])
    return screen.draw(request, context, error)
