"""Keeps a researcher who rates blind from the pages that say which system wrote what.

An account rates as an annotator, through a link that was opened where it was signed in, or as an owner. Audits compare
no systems, and have a veil of their own.
"""

from typing import Any, TypeVar

from django.contrib.auth.models import User
from django.db import transaction
from django.db.models import Exists, OuterRef, Q
from django.utils.translation import gettext as _

from apps.annotation import people
from apps.annotation.design import design_of
from apps.annotation.models import Assignment, LinkHolder, Rater, Study
from apps.core import acting, audit
from secondread.errors import UserError

View = TypeVar("View")


class Veiled(UserError):
    status = 403

    def __init__(self, corpus_id: int) -> None:
        problem = _(
            "You are rating this corpus blind, and this would tell you which system wrote what. Wait for the study to "
            "close, or lift the blind with POST {route}."
        )
        super().__init__(problem.format(route=f"/api/corpora/{corpus_id}/unblind/"))
        self.corpus_id = corpus_id


def names_no_system(view: View) -> View:
    """For a route about a corpus that those who rate it may still use. Every other is closed to them."""
    vars(view)["names_no_system"] = True
    return view


def blind_parts(user: Any, corpus_id: int | None) -> list[Rater]:
    """Until a study closes, as its raters can still change their answers."""
    if not (corpus_id and user.is_authenticated):
        return []
    linked = Q(id__in=LinkHolder.objects.filter(user=user).values("rater"))
    annotator = Q(role__in=(Rater.Role.ANNOTATOR, Rater.Role.ADJUDICATOR)) & (Q(user=user) | linked)
    owner = Q(Exists(Assignment.objects.filter(rater=OuterRef("id"))), role=Rater.Role.OWNER, user=user, revealed=False)
    parts = Rater.objects.filter(annotator | owner, active=True, excluded=False, study__corpus=corpus_id)
    return [
        part
        for part in parts.filter(study__closed_at=None).select_related("study")
        # Whoever runs a study of one system knows which it is.
        if not part.study.is_audit and (len(design_of(part.study).systems) > 1 or not runs_it(user, part.study))
    ]


def runs_it(user: User, study: Study) -> bool:
    return user.is_superuser or study.raters.filter(user=user, role=Rater.Role.OWNER, active=True).exists()


def check_corpus(user: Any, corpus_id: int | None, *, besides: Study | None = None) -> None:
    """For whatever shows its summaries with their systems."""
    if corpus_id and any(part.study != besides for part in blind_parts(user, corpus_id)):
        _stop(user, corpus_id)


def check_results(user: Any, study: Study) -> None:
    """They would find there which system each of their own answers went to."""
    if study.corpus_id and any(part.study == study for part in blind_parts(user, study.corpus_id)):
        _stop(user, study.corpus_id)


def _stop(user: User, corpus_id: int) -> None:
    """An owner's script goes on, as nobody calls the API by a slip. It lifts the blind, and the log says so."""
    request = acting.request.get()
    scripted = request is not None and acting.is_api(request)
    if not (scripted and all(runs_it(user, part.study) for part in blind_parts(user, corpus_id))):
        raise Veiled(corpus_id)
    lift(user, corpus_id)


@transaction.atomic
def lift(user: User, corpus_id: int) -> None:
    """Whoever runs a study may go on rating it, and the log says that they looked. Anyone else's part in it ends."""
    for part in blind_parts(user, corpus_id):
        if not runs_it(user, part.study):
            people.revoke(part)
        elif part.role == Rater.Role.OWNER:
            Rater.objects.filter(id=part.id).update(revealed=True)
        elif part.user_id:  # They were made an administrator meanwhile.
            Rater.objects.filter(id=part.id).update(role=Rater.Role.OWNER, revealed=True)
        else:
            LinkHolder.objects.filter(user=user, rater=part).delete()
        audit.record(audit.Action.UNBLINDED, f"rating as {part.name}", corpus=part.study.corpus, study=part.study)
