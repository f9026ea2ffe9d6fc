"""How people come into a study: a personal link or the open link, then instructions and consent."""

from django.contrib.auth.decorators import login_not_required
from django.db import transaction
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_POST

from apps.annotation import access, crowd, rating
from apps.annotation.access import Right
from apps.annotation.models import Invitation, OpenLink
from apps.annotation.views.screen import welcome_context
from apps.core import audit
from secondread.errors import UserError


@login_not_required
def join(request: HttpRequest, secret: str) -> HttpResponse:
    """Entering takes a POST, so that a mail scanner or a link preview takes no seat and gives no consent."""
    invitation = Invitation.find(secret)
    if invitation is None or invitation.expired:
        return render(request, "annotation/join.html", {"expired": invitation}, status=410)
    rater = invitation.rater
    if "decline" in request.POST:
        return render(request, "annotation/declined.html")
    if request.method != "POST":
        context = {"rater": rater, "asks_consent": Right.RATE.held_by(rater) and rating.owes_consent(rater)}
        return render(request, "annotation/join.html", context | welcome_context(rater.study))
    if Right.RATE.held_by(rater):
        rating.consent(rater)
    access.remember_link(request, invitation)
    return redirect(access.start_page(rater))


@login_not_required
def join_crowd(request: HttpRequest, secret: str) -> HttpResponse:
    if (link := OpenLink.find(secret)) is None:
        return render(request, "annotation/join.html", status=410)
    if "decline" in request.POST:
        return render(request, "annotation/declined.html")
    participant = request.POST.get("participant") or crowd.participant_in(request.GET.dict())
    context = {"crowd": True, "participant": participant, "asks_consent": link.study.definition["consent"]}
    context |= welcome_context(link.study)
    if request.method != "POST":
        return render(request, "annotation/join.html", context)
    returning = next((rater for rater in access.linked_raters(request) if rater.study_id == link.study_id), None)
    try:
        with transaction.atomic():
            rater, _ = crowd.admit(link, participant, returning=returning)
            rating.consent(rater)
    except UserError as error:
        return render(request, "annotation/join.html", context | {"error": error}, status=getattr(error, "status", 422))
    access.remember_link(request, Invitation.objects.get(rater=rater))
    return redirect("rate", link.study_id)


@login_not_required
def my_links(request: HttpRequest) -> HttpResponse:
    links = [(rater, access.start_page(rater)) for rater in access.linked_raters(request)]
    return render(request, "annotation/mine.html", {"links": links})


@audit.unlogged
@login_not_required
@require_POST
def leave(request: HttpRequest, study_id: int) -> HttpResponse:
    access.forget_link(request, study_id)
    if "rate" in request.POST:
        return redirect("rate", study_id)
    return redirect("home" if request.user.is_authenticated else "my-links")
