"""Undoes an import. It lives here because every app stores something about a corpus."""

from django.contrib.auth.models import User
from django.db import transaction
from django.db.models import Q
from django.utils.translation import gettext as _

from apps.annotation.access import Right, allowed
from apps.annotation.models import Rater
from apps.corpus.models import Corpus
from secondread.errors import UserError


def check_removable(corpus: Corpus, user: User) -> None:
    """People's judgments are never deleted, nor another researcher's study."""
    for study in corpus.studies.all():
        if not allowed(study.id, Right.MANAGE, invitation=None, user=user):
            raise UserError(_("Another researcher's study uses this corpus, so it cannot be deleted."))
        begun = Q(rated__gt=0) | Q(assignments__worksheet__revision__gt=0)
        if study.raters.filter(begun).exclude(role=Rater.Role.MODEL).exists():
            raise UserError(
                _('The study "{study}" has ratings of this corpus, so it cannot be deleted.').format(study=study)
            )


@transaction.atomic
def remove_corpus(corpus: Corpus, user: User) -> None:
    """With its summaries, runs and unrated studies. A run under way notices, and stops."""
    check_removable(corpus, user)
    corpus.studies.all().delete()
    corpus.runs.all().delete()
    corpus.delete()
