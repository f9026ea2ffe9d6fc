"""The audit log's lines for items shown and reports signed.

Assignments and reviews already say who and when, so the rating loop writes nothing more. They are read as events, and
copied into the log only when they are about to be deleted.
"""

from typing import Any

from django.db.models import Case, CharField, F, OuterRef, QuerySet, Subquery, Value, When
from django.db.models.functions import Cast, Concat

from apps.annotation.models import Assignment, Item, Rater
from apps.annotation.review.models import Review
from apps.core import sql
from apps.core.models import Event

COLUMNS = ("at", "who", "via", "action", "corpus", "study", "document", "what")


def shown(assignments: QuerySet[Assignment]) -> QuerySet[Any]:
    """Judges, simulated raters and imported ones were shown nothing here."""
    people = Rater.objects.filter(simulated=False, study__imported_from="").exclude(role=Rater.Role.MODEL)
    what = Concat(Value("item "), Cast("item_id", CharField()))
    return _as_events(assignments.filter(rater__in=people), "", "shown_at", Event.Action.VIEWED, what)


def signed(reviews: QuerySet[Review]) -> QuerySet[Any]:
    what = Concat(Value("version "), Cast("version", CharField()), Value(", digest "), "digest")
    return _as_events(reviews, "assignment__", "signed_at", Event.Action.SIGNED, what)


def keep(assignments: QuerySet[Assignment]) -> None:
    for events in (shown(assignments), signed(Review.objects.filter(assignment__in=assignments))):
        select, parameters = events.values(*COLUMNS).query.sql_with_params()
        sql.rows(f"INSERT INTO core_event ({', '.join(COLUMNS)}) {select}", *parameters)


def _as_events(rows: QuerySet[Any], path: str, moment: str, action: str, what: Concat) -> QuerySet[Any]:
    return rows.annotate(
        at=F(moment),
        who=F(f"{path}rater__name"),
        via=Case(When(**{f"{path}rater__user": None}, then=Value(Event.Via.LINK)), default=Value(Event.Via.ACCOUNT)),
        action=Value(action),
        corpus=F(f"{path}rater__study__corpus__name"),
        study=F(f"{path}rater__study__name"),
        document=Subquery(Item._base_manager.filter(id=OuterRef(f"{path}item_id")).values("document")),
        what=what,
    )
