"""Writes the audit log. Nothing that is given to it may hold clinical text, a search or a secret."""

from datetime import timedelta
from typing import Any, TypeVar

from django.utils import timezone

from apps.core import acting
from apps.core.models import Event

Action, Via = Event.Action, Event.Via
View = TypeVar("View")

ONE_LOOK = timedelta(minutes=10)
"""A page that refreshes itself, or a recording that comes in pieces, is logged once in this time."""


def record(action: str, what: str = "", **about: Any) -> None:
    """`about` may give the `corpus`, `study` and `document`, and `who` and `via` if not the visitor's."""
    fields = {"action": action, "what": what} | (about if "who" in about else _actor() | about)
    for name in ("corpus", "study"):
        fields[name] = str(fields.get(name) or "")
    repeats = action in (Action.VIEWED, Action.REFUSED)
    if not (repeats and Event.objects.filter(at__gt=timezone.now() - ONE_LOOK, **fields).exists()):
        Event.objects.create(**fields)


def note(**about: Any) -> None:
    """Adds to the line that this request gets, where its path does not say enough."""
    if request := acting.request.get():
        vars(request).setdefault("audit", {}).update(about)


def unlogged(view: View) -> View:
    """For a route that shows no stored text and changes nothing, or whose work is on record in another way."""
    vars(view)["unlogged"] = True
    return view


def _actor() -> dict[str, str]:
    if (request := acting.request.get()) is None:
        import psutil  # Unlike getpass, it copes with a container's user that has no name. Few commands need it.

        return {"who": psutil.Process().username(), "via": Via.COMMAND}
    if "who" in (noted := vars(request).get("audit", {})):
        return {"who": noted["who"], "via": noted["via"]}
    return {"who": request.user.get_username(), "via": Via.TOKEN if acting.is_api(request) else Via.ACCOUNT}
