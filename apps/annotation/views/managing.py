"""The owner's pages: creating a study, and its people."""

from collections.abc import Sequence
from urllib.parse import urlsplit

from django.contrib import messages
from django.db import transaction
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST

from apps.annotation import people, studies
from apps.annotation.access import Right, study_page
from apps.annotation.forms import AccountForm, InviteForm, StudyForm
from apps.annotation.models import Rater, Study
from apps.core.home import site_address
from apps.core.web import errors_on, researcher
from apps.corpus.views import chosen_corpus


def study_list(request: HttpRequest) -> HttpResponse:
    return render(request, "annotation/list.html", {"studies": studies.studies_of(researcher(request))})


def new_study(request: HttpRequest) -> HttpResponse:
    if (corpus := chosen_corpus(request)) is None:
        return render(request, "annotation/new.html")
    form = StudyForm(request.POST or None, corpus=corpus, systems=request.GET.getlist("systems"))
    if form.is_valid():
        with errors_on(form), transaction.atomic():
            study = studies.create_study(**form.study(), owner=researcher(request))
            wanted = form.cleaned_data["count"] or form.cleaned_data["names"]
            links = people.invite(study, address=site_address(request), **form.links()) if wanted else []
            messages.success(request, f"The study is open, with {studies.coverage(study)}.")
            return _show_once(request, study, links)
    return render(request, "annotation/new.html", {"form": form, "corpus": corpus})


@study_page(Right.MANAGE)
def people_page(request: HttpRequest, owner: Rater) -> HttpResponse:
    study = owner.study
    invite = InviteForm(request.POST if "count" in request.POST else None)
    account = AccountForm(request.POST if "user" in request.POST else None, besides=owner.user_id)
    if invite.is_valid():
        with errors_on(invite):
            role = invite.cleaned_data["role"]
            return _show_once(
                request, study, people.invite(study, address=site_address(request), role=role, **invite.links())
            )
    if account.is_valid():
        people.add_account(study, account.cleaned_data["user"], role=account.cleaned_data["part"])
        return redirect("people", study.id)
    raters = list(study.raters.select_related("invitation"))
    context = {
        "study": study,
        "viewer": owner,
        "raters": raters,
        "short_of": study.raters_per_item - sum(Right.RATE.held_by(r) or r.rated > 0 for r in raters),
        "links": request.session.pop(f"links-{study.id}", []),
        "local_only": urlsplit(site_address(request)).hostname in ("127.0.0.1", "localhost", "::1"),
        "invite": invite,
        "account": account,
    }
    return render(request, "annotation/people.html", context)


@study_page(Right.MANAGE)
@require_POST
def renew(request: HttpRequest, owner: Rater, rater_id: int) -> HttpResponse:
    rater = get_object_or_404(owner.study.raters, id=rater_id, user=None, simulated=False)
    return _show_once(request, owner.study, [people.renew(rater, address=site_address(request))])


@study_page(Right.MANAGE)
@require_POST
def revoke(request: HttpRequest, owner: Rater, rater_id: int) -> HttpResponse:
    rater = get_object_or_404(owner.study.raters.exclude(id=owner.id), id=rater_id)
    people.revoke(rater)
    messages.success(request, f"{rater} no longer has access. Their ratings stay.")
    return redirect("people", owner.study_id)


@study_page(Right.MANAGE)
@require_POST
def set_closed(request: HttpRequest, owner: Rater, closed: bool) -> HttpResponse:
    studies.set_closed(owner.study, closed)
    return redirect(owner.study)


def _show_once(request: HttpRequest, study: Study, links: Sequence[people.Link]) -> HttpResponse:
    """The links wait in the session for the length of a redirect, so that a reload does not make more."""
    request.session[f"links-{study.id}"] = [vars(link) for link in links]
    return redirect("people", study.id)
