"""Who may do what in a study. Every page and API route of a study goes through `allowed`."""

from collections.abc import Callable
from enum import Enum
from functools import wraps
from typing import Any

from django.contrib.auth.decorators import login_not_required
from django.contrib.auth.models import User
from django.contrib.auth.signals import user_logged_in
from django.contrib.auth.views import redirect_to_login
from django.core.exceptions import PermissionDenied
from django.dispatch import receiver
from django.http import HttpRequest, HttpResponseBase
from django.shortcuts import render
from django.urls import reverse

from apps.annotation import people, veil
from apps.annotation.models import Invitation, LinkHolder, Rater, Study
from apps.core import audit, prepared

_LINKS = "links"


class Right(Enum):
    RATE = (Rater.Role.ANNOTATOR, Rater.Role.OWNER)
    ADJUDICATE = (Rater.Role.ADJUDICATOR, Rater.Role.OWNER)
    READ = (Rater.Role.ANALYST, Rater.Role.OWNER)
    MANAGE = (Rater.Role.OWNER,)

    def held_by(self, rater: Rater) -> bool:
        return rater.active and rater.role in self.value


def allowed(study_id: int, right: Right, *, invitation: Invitation | None, user: Any) -> Rater | None:
    """The part through which a visitor has a right: their link's, or else their account's.

    An administrator is an owner of every study. That part is stored only once they rate.
    """
    if (
        invitation
        and not invitation.expired
        and invitation.rater.study_id == study_id
        and right.held_by(invitation.rater)
    ):
        return invitation.rater
    if not user.is_authenticated:
        return None
    rater = Rater.objects.select_related("study").filter(study_id=study_id, user=user).first()
    if rater and right.held_by(rater):
        return rater
    return _as_administrator(study_id, right, user) if user.is_superuser else None


def admit(rater: Rater, right: Right, user: Any, *, summaries: bool) -> None:
    """Once a visitor is `allowed`. With `summaries`, the route shows some with their systems."""
    if rater.user_id is None:
        name_in_log(rater)
    if right is Right.READ:
        veil.check_results(user, rater.study)
    if summaries:
        veil.check_corpus(user, rater.study.corpus_id)


def name_in_log(rater: Rater) -> None:
    audit.note(who=rater.name, via=audit.Via.LINK)


def start_page(rater: Rater) -> str:
    route = "rate" if Right.RATE.held_by(rater) else "disputes" if Right.ADJUDICATE.held_by(rater) else "study"
    return reverse(route, args=[rater.study_id])


def remember_link(request: HttpRequest, invitation: Invitation) -> None:
    """A browser holds one link per study, beside any account that is signed in."""
    request.session.cycle_key()
    request.session[_LINKS] = request.session.get(_LINKS, {}) | {str(invitation.rater.study_id): invitation.id}
    if request.user.is_authenticated:
        LinkHolder.objects.get_or_create(rater=invitation.rater, user=request.user)


@receiver(user_logged_in)
def _hold_links(request: HttpRequest, user: User, **signal: Any) -> None:
    """For someone who opens their link first, and signs in afterwards."""
    for rater in linked_raters(request):
        LinkHolder.objects.get_or_create(rater=rater, user=user)


def forget_link(request: HttpRequest, study_id: int) -> None:
    request.session[_LINKS] = {
        key: link for key, link in request.session.get(_LINKS, {}).items() if key != str(study_id)
    }


def linked_raters(request: HttpRequest) -> list[Rater]:
    invitations = map(_invitation, request.session.get(_LINKS, {}).values())
    return [invitation.rater for invitation in invitations if invitation and not invitation.expired]


def study_page(
    right: Right, *, summaries: bool = False
) -> Callable[[Callable[..., HttpResponseBase]], Callable[..., HttpResponseBase]]:
    """Guards a view, which gets the visitor's `Rater` in place of the study's id."""

    def decorate(view: Callable[..., HttpResponseBase]) -> Callable[..., HttpResponseBase]:
        @login_not_required
        @wraps(view)
        def guarded(request: HttpRequest, study_id: int, **kwargs: Any) -> HttpResponseBase:
            link = request.session.get(_LINKS, {}).get(str(study_id))
            invitation = _invitation(link) if link else None
            # A dead link never falls back on the account: the open item would be answered under another name.
            lapsed = right is Right.RATE and link and (invitation is None or invitation.expired)
            if not lapsed and (rater := allowed(study_id, right, invitation=invitation, user=request.user)):
                admit(rater, right, request.user, summaries=summaries)
                return view(request, rater, **kwargs)
            if invitation and not request.user.is_authenticated:
                name_in_log(invitation.rater)
            if right is Right.RATE and (lapsed or not (link or request.user.is_authenticated)):
                return render(request, "annotation/signed_out.html", {"study_id": study_id, "link": link}, status=403)
            if link or request.user.is_authenticated:
                raise PermissionDenied
            return redirect_to_login(request.get_full_path())

        return guarded

    return decorate


def _invitation(link: int) -> Invitation | None:
    return prepared.get(Invitation, link, related=("rater", "study"))


def _as_administrator(study_id: int, right: Right, user: User) -> Rater | None:
    study = Study.objects.filter(id=study_id).first()
    if study is None:
        return None
    if right is Right.RATE:
        return people.add_account(study, user, role=Rater.Role.OWNER)
    return Rater(study=study, user=user, name=user.username, role=Rater.Role.OWNER)
