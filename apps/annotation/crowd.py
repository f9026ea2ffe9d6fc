"""The open link, through which a crowd platform's participants become raters."""

import secrets
from collections.abc import Mapping
from dataclasses import dataclass

from django.db import transaction
from django.db.models import Max
from django.urls import reverse
from django.utils.translation import gettext as _

from apps.annotation import seating
from apps.annotation.models import Invitation, OpenLink, Rater, Study
from apps.annotation.rating import Conflict
from secondread.errors import UserError
from secondread.language import numeral
from secondread.text import clean

DEFAULT_PARTICIPANTS = 500
MOST_PARTICIPANTS = 100_000
_ID_PARAMETERS = ("participant", "participant_id", "participantid", "prolific_pid", "workerid", "pid")
_ID_LENGTH = 100
_CODE_LENGTH = 100


@dataclass(frozen=True)
class Opened:
    url: str
    completion_code: str


@transaction.atomic
def open_link(study: Study, *, address: str, code: str = "", participants: int = DEFAULT_PARTICIPANTS) -> Opened:
    """Replaces any earlier link. Without a `code`, the study keeps the one it has, or gets a random one."""
    if study.imported_from:
        raise UserError(_("Its ratings were given elsewhere, so it cannot take more."))
    if not 1 <= participants <= MOST_PARTICIPANTS:
        raise UserError(_("A link admits from 1 to {most} participants.").format(most=numeral(MOST_PARTICIPANTS)))
    if len(code := clean(code)) > _CODE_LENGTH:
        raise UserError(_("A completion code has up to {most} characters.").format(most=_CODE_LENGTH))
    study.completion_code = code or study.completion_code or secrets.token_hex(4).upper()
    study.save(update_fields=["completion_code"])
    close_link(study)
    secret = OpenLink.issue(study=study, most_participants=participants)
    return Opened(address + reverse("crowd", args=[secret]), study.completion_code)


def close_link(study: Study) -> None:
    """Those who have come in can still finish."""
    OpenLink.objects.filter(study=study).delete()


def participant_in(query: Mapping[str, str]) -> str:
    """The id that a platform added to the link. One that it left as a placeholder is no id."""
    given = {key.casefold(): query[key] for key in query}
    found = next((given[name] for name in _ID_PARAMETERS if given.get(name)), "")
    return "" if "{" in found else clean(found)


@transaction.atomic
def admit(link: OpenLink, participant: str, *, returning: Rater | None = None) -> tuple[Rater, str]:
    """The rater with this id, and a token for them. `returning` is who this browser was before.

    An id is no secret. So coming back from another browser ends the earlier session, and leaves what was answered
    there out of reach.
    """
    participant = " ".join(clean(participant).split())
    if not 0 < len(participant) <= _ID_LENGTH:
        raise UserError(_("Give your participant id, of up to {most} characters.").format(most=_ID_LENGTH))
    study = Study.objects.select_for_update().get(id=link.study_id)
    rater = study.raters.filter(participant=participant.casefold()).first()
    if rater is None:
        _check_room(study, link)
        clash = study.raters.filter(name__iexact=participant).exists()
        rater = study.raters.create(name=participant + " (crowd)" * clash, participant=participant.casefold())
    elif not rater.active:
        raise Conflict(_("Your part in this study has ended."))
    elif rater != returning:
        rater.sealed_to = rater.assignments.exclude(state="open").aggregate(last=Max("id"))["last"] or 0
        rater.save(update_fields=["sealed_to"])
    Invitation.objects.filter(rater=rater).delete()
    return rater, Invitation.issue(rater=rater)


def _check_room(study: Study, link: OpenLink) -> None:
    if study.closed_at:
        raise Conflict(_("This study has closed. Please return it on your platform."))
    if study.raters.exclude(participant="").count() >= link.most_participants or not seating.has_room(study):
        raise Conflict(_("This study has all the participants it needs. Please return it on your platform."))
