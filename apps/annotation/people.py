"""Who takes part in a study, and their personal links."""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import timedelta

from django.contrib.auth.models import User
from django.db import transaction
from django.urls import reverse
from django.utils import timezone
from django.utils.translation import gettext as _

from apps.annotation import seating
from apps.annotation.models import Invitation, Rater, Study
from apps.core import sql
from apps.corpus.queries import checked_name, named
from secondread.errors import UserError

LINK_ROLES = (Rater.Role.ANNOTATOR, Rater.Role.ADJUDICATOR, Rater.Role.ANALYST)
ACCOUNT_ROLES = (Rater.Role.OWNER, Rater.Role.ANALYST, Rater.Role.ANNOTATOR)
DEFAULT_DAYS = 30
MOST_DAYS = 3650
MOST_LINKS = 1000


@dataclass(frozen=True)
class Link:
    name: str
    url: str


@transaction.atomic
def invite(
    study: Study,
    *,
    address: str,
    count: int = 0,
    names: Sequence[str] = (),
    role: str = Rater.Role.ANNOTATOR,
    days: int = DEFAULT_DAYS,
) -> list[Link]:
    """One link per name, then numbered ones up to `count` in all. With `days` at 0, they never expire."""
    if role not in LINK_ROLES:
        raise UserError(_("A link's role is {roles}.").format(roles=_(" or ").join(LINK_ROLES)))
    if role == Rater.Role.ADJUDICATOR and study.is_review:
        raise UserError(_("A review has no adjudication: each signature stands on its own."))
    if not 1 <= max(count, len(names)) <= MOST_LINKS:
        raise UserError(_("Ask for 1 to {most} links at a time.").format(most=MOST_LINKS))
    sql.lock(Study, study.id)
    taken = {name.casefold() for name in study.raters.values_list("name", flat=True)}
    chosen = [checked_name(name, "rater") for name in names]
    for name in chosen:
        if name.casefold() in taken:
            raise UserError(_('This study already has someone named "{name}".').format(name=name))
        taken.add(name.casefold())
    annotator = "Expert" if study.is_review else "Reviewer" if study.is_audit else "Rater"
    stem = annotator if role == Rater.Role.ANNOTATOR else role.capitalize()
    numbered = (name for n in itertools.count(1) if (name := f"{stem} {n}").casefold() not in taken)
    chosen += itertools.islice(numbered, max(0, count - len(chosen)))
    return [renew(study.raters.create(name=name, role=role), address=address, days=days) for name in chosen]


@transaction.atomic
def renew(rater: Rater, *, address: str, days: int = DEFAULT_DAYS) -> Link:
    """A new link for the same person, who keeps their ratings. Their old link stops working."""
    if rater.user_id:
        raise UserError(_("{name} signs in with an account, not a link.").format(name=rater))
    if rater.role == Rater.Role.MODEL or (rater.role == Rater.Role.ANNOTATOR and rater.study.imported_from):
        raise UserError(_("A model takes no link, nor does an annotator of a study whose ratings were imported."))
    if not 0 <= days <= MOST_DAYS:
        raise UserError(_("A link lasts from 1 to {most} days, or 0 for no end.").format(most=MOST_DAYS))
    sql.lock(Study, rater.study_id)
    Invitation.objects.filter(rater=rater).delete()
    Rater.objects.filter(id=rater.id).update(active=True)
    secret = Invitation.issue(rater=rater, expires_at=timezone.now() + timedelta(days=days) if days else None)
    return Link(rater.name, address + reverse("join", args=[secret]))


@transaction.atomic
def revoke(rater: Rater) -> None:
    """Ends someone's access at once. Their ratings stay, and the item they had open goes back to the others."""
    sql.lock(Study, rater.study_id)
    Rater.objects.filter(id=rater.id).update(active=False)
    Invitation.objects.filter(rater=rater).delete()
    seating.release(rater)


@transaction.atomic
def add_account(study: Study, user: User, *, role: str) -> Rater:
    if role not in ACCOUNT_ROLES:
        raise UserError(_("An account's role is {roles}.").format(roles=_(" or ").join(ACCOUNT_ROLES)))
    sql.lock(Study, study.id)
    if role == Rater.Role.ANNOTATOR and study.raters.filter(user=user).exclude(role=role).exists():
        raise UserError(_("{name} has had this study’s results, so cannot rate it blind.").format(name=user.username))
    clash = study.raters.filter(name__iexact=user.username).exists()
    name = f"{user.username} (account)" if clash else user.username
    changes = {"role": role, "active": True}
    return study.raters.update_or_create(user=user, defaults=changes, create_defaults=changes | {"name": name})[0]


def open_parts(user: User) -> list[Rater]:
    """Where an account is an annotator. Such a study is not among its own, as even the name may tell too much."""
    parts = Rater.objects.filter(user=user, role=Rater.Role.ANNOTATOR, active=True, study__closed_at=None)
    return list(parts.select_related("study"))


def stored(rater: Rater) -> Rater:
    """An administrator's part in a study is stored only once they save something in it."""
    return rater if rater.id or rater.user is None else add_account(rater.study, rater.user, role=rater.role)


def rater_named(study: Study, name: str) -> Rater:
    return named(study.raters.all(), name, "rater", first_step=_("Invite some first."))


def links_json(links: Sequence[Link]) -> dict[str, list[str]]:
    return {"links": [link.url for link in links], "names": [link.name for link in links]}
