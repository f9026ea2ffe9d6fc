"""Takes a rater's work out of a study's results, and puts it back. Nothing is deleted."""

from django.db import transaction
from django.utils import timezone
from django.utils.translation import gettext as _

from apps.annotation import seating
from apps.annotation.models import Rater, Study
from apps.core import sql
from secondread.errors import UserError
from secondread.text import clean

REASON_LENGTH = 500


@transaction.atomic
def exclude(rater: Rater, reason: str) -> int:
    """Their seats go to others, and they get no more items. Returns how many seats."""
    if not 0 < len(reason := " ".join(clean(reason).split())) <= REASON_LENGTH:
        raise UserError(
            _("Give a reason, of up to {most} characters. It is printed in the report.").format(most=REASON_LENGTH)
        )
    if rater.role == Rater.Role.MODEL:
        raise UserError(_("{name} is a model judge, which never counts among the people.").format(name=rater))
    _set(rater, excluded=True)
    rater.exclusions.create(reason=reason)
    seating.release(rater)
    freed = seating.vacate(rater)
    seating.reseat(rater.study)
    return freed


@transaction.atomic
def restore(rater: Rater) -> None:
    """All their ratings count again. An item that someone else has rated meanwhile keeps both ratings."""
    _set(rater, excluded=False)
    rater.exclusions.filter(undone_at=None).update(undone_at=timezone.now())
    seating.reseat(rater.study)


def _set(rater: Rater, *, excluded: bool) -> None:
    sql.lock(Study, rater.study_id)
    if not Rater.objects.filter(id=rater.id, excluded=not excluded).update(excluded=excluded):
        raise UserError(
            _("{name} is already excluded.").format(name=rater)
            if excluded
            else _("{name} is not excluded.").format(name=rater)
        )
    rater.excluded = excluded
