"""The owner's pages: a study's people, and how they are doing."""

from collections.abc import Sequence
from urllib.parse import urlsplit

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.utils.translation import gettext as _
from django.utils.translation import ngettext
from django.views.decorators.http import require_POST

from apps.annotation import crowd, exclusion, monitoring, people, studies
from apps.annotation.access import Right, study_page
from apps.annotation.design import design_of
from apps.annotation.forms import AccountForm, InviteForm, OpenLinkForm
from apps.annotation.models import OpenLink, Rater, Study
from apps.annotation.views.waiting import figures_later
from apps.core import once
from apps.core.home import site_address
from apps.core.web import errors_as_messages, errors_on, researcher
from secondread.language import numeral


def study_list(request: HttpRequest) -> HttpResponse:
    return render(request, "annotation/list.html", {"studies": studies.studies_of(researcher(request))})


@study_page(Right.MANAGE)
def people_page(request: HttpRequest, owner: Rater) -> HttpResponse:
    study = owner.study
    invite = InviteForm(request.POST if "count" in request.POST else None, audit=study.is_audit)
    account = AccountForm(request.POST if "user" in request.POST else None, besides=owner.user_id, audit=study.is_audit)
    opening = OpenLinkForm(
        request.POST if "participants" in request.POST else None, initial={"code": study.completion_code}
    )
    if opening.is_valid():
        with errors_on(opening):
            opened = crowd.open_link(study, address=site_address(request), **opening.cleaned_data)
            return show_once(request, study, [people.Link(_("The open link, for your crowd platform"), opened.url)])
    if invite.is_valid():
        with errors_on(invite):
            role = invite.cleaned_data["role"]
            return show_once(
                request, study, people.invite(study, address=site_address(request), role=role, **invite.links())
            )
    if account.is_valid():
        with errors_as_messages(request):
            people.add_account(study, account.cleaned_data["user"], role=account.cleaned_data["part"])
        return redirect("people", study.id)
    raters = list(study.raters.select_related("invitation"))
    link = OpenLink.objects.filter(study=study).first()
    needed = max(phase.raters_per_item for phase in design_of(study).phases)
    context = {
        "study": study,
        "viewer": owner,
        "raters": raters,
        "short_of": 0 if link else needed - sum(r.counts and (Right.RATE.held_by(r) or r.rated > 0) for r in raters),
        "needed": needed,
        "open_link": link,
        "opening": opening,
        "links": once.take(request),
        "local_only": urlsplit(site_address(request)).hostname in ("127.0.0.1", "localhost", "::1"),
        "invite": invite,
        "account": account,
    }
    return render(request, "annotation/people.html", context)


@study_page(Right.MANAGE)
@require_POST
def renew(request: HttpRequest, owner: Rater, rater_id: int) -> HttpResponse:
    rater = get_object_or_404(owner.study.raters, id=rater_id, user=None, simulated=False)
    with errors_as_messages(request):
        return show_once(request, owner.study, [people.renew(rater, address=site_address(request))])
    return redirect("people", owner.study_id)


@study_page(Right.MANAGE)
@require_POST
def revoke(request: HttpRequest, owner: Rater, rater_id: int) -> HttpResponse:
    rater = get_object_or_404(owner.study.raters.exclude(id=owner.id), id=rater_id)
    people.revoke(rater)
    messages.success(request, _("{name} no longer has access. Their ratings stay.").format(name=rater))
    return redirect("people", owner.study_id)


@study_page(Right.MANAGE)
@require_POST
def set_closed(request: HttpRequest, owner: Rater, closed: bool) -> HttpResponse:
    with errors_as_messages(request):
        studies.set_closed(owner.study, closed)
    return redirect(owner.study)


@study_page(Right.MANAGE)
@require_POST
def close_open_link(request: HttpRequest, owner: Rater) -> HttpResponse:
    crowd.close_link(owner.study)
    messages.success(request, _("The open link admits nobody now. Those who came in can still finish."))
    return redirect("people", owner.study_id)


@study_page(Right.MANAGE)
@figures_later(8000)
def dashboard(request: HttpRequest, owner: Rater) -> HttpResponse:
    context = {"study": owner.study, "viewer": owner} | monitoring.dashboard(owner.study)
    return render(request, "annotation/dashboard.html", context)


@study_page(Right.MANAGE)
@require_POST
def set_excluded(request: HttpRequest, owner: Rater, rater_id: int, excluded: bool) -> HttpResponse:
    rater = get_object_or_404(owner.study.raters, id=rater_id)
    with errors_as_messages(request):
        if excluded:
            freed = exclusion.exclude(rater, request.POST.get("reason", ""))
            messages.success(
                request,
                ngettext(
                    "{name} is excluded, and {count} item went back to the queue.",
                    "{name} is excluded, and {count} items went back to the queue.",
                    freed,
                ).format(name=rater, count=numeral(freed)),
            )
        else:
            exclusion.restore(rater)
            messages.success(request, _("The ratings of {name} count again.").format(name=rater))
    return redirect("dashboard", owner.study_id)


def show_once(request: HttpRequest, study: Study, links: Sequence[people.Link]) -> HttpResponse:
    return once.show_at(request, reverse("people", args=[study.id]), [vars(link) for link in links])
