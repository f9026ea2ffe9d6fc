"""The owner's walk through a study as a rater."""

from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.utils.translation import pgettext

from apps.annotation import answers, blind, preview, veil
from apps.annotation.access import Right, study_page
from apps.annotation.checklist import exposure
from apps.annotation.design import design_of
from apps.annotation.models import Item, Rater, Study
from apps.annotation.rating import Submission
from apps.annotation.review import screen as review_screen
from apps.annotation.review.sheets import fresh_sheet
from apps.annotation.views import screen
from secondread.review.work import Work


@study_page(Right.MANAGE)
def welcome(request: HttpRequest, owner: Rater) -> HttpResponse:
    study = owner.study
    if study.imported_from or "decline" in request.POST:
        return redirect("design", study.id)
    if request.method == "POST":
        return redirect("preview-item", study.id, 1)
    context = {
        "rater": Rater(name=pgettext("in a preview", "colleague")),
        "preview": True,
        "asks_consent": study.definition["consent"],
    }
    return render(request, "annotation/join.html", context | screen.welcome_context(study))


@study_page(Right.MANAGE)
def item(request: HttpRequest, owner: Rater, number: int) -> HttpResponse:
    study = owner.study
    if study.imported_from:
        return redirect("design", study.id)
    veil.check_corpus(request.user, study.corpus_id, besides=study)
    stops, design = preview.stops(study), design_of(study)
    if study.is_review and request.method == "POST":
        return redirect("preview-item", study.id, number + 1)
    if study.is_review and 0 < number <= len(stops):
        sheet = fresh_sheet(study, stops[number - 1].shown)
        return review_screen.draw(request, study, sheet, Work(), _frame(study, number))
    if request.method != "POST" or "go" in request.POST or not 0 < number <= len(stops):
        return screen.draw(request, _stop(study, stops, number))
    shown, submission = stops[number - 1].shown, screen.submission_in(request, study)
    phase = design.phases[shown.phase]
    try:
        given = (
            {}
            if submission.skip
            else answers.judgments(phase.questions, submission.answers, shown.order, tie=phase.tie)
        )
    except answers.Invalid as error:
        return screen.draw(request, _stop(study, stops, number, submission), error)
    onward = _frame(study, number + 1)
    if given and stops[number - 1].use == Item.Use.PRACTICE:
        feedback = {"feedback": blind.feedback(design, shown, given)}
        return screen.draw(request, _stop(study, stops, number) | onward | feedback)
    if number < len(stops) and stops[number].shown.phase > shown.phase:
        return screen.draw(request, onward | screen.phase_context(study, design.phases[stops[number].shown.phase]))
    return screen.draw(request, _stop(study, stops, number + 1))


def _frame(study: Study, number: int) -> dict:
    return {"mode": "preview", "study": study, "here": reverse("preview-item", args=[study.id, number])}


def _stop(study: Study, stops: list[preview.Stop], number: int, typed: Submission | None = None) -> dict:
    if not 0 < number <= len(stops):
        return _frame(study, number)
    stop = stops[number - 1]
    shown = screen.item_context(study, stop.shown, {}, typed=typed, seen=exposure.in_preview(study, stop.shown))
    return _frame(study, number) | shown | {"check": stop.use == Item.Use.CHECK}
