"""Hands out items, so that each gets exactly its number of ratings.

An item has that many seats. `free_seats` is taken by a conditional UPDATE, and the unique constraints on Assignment
stand behind it. Call these functions inside a transaction.
"""

import random
from datetime import timedelta

from django.db.models import Exists, F, OuterRef, QuerySet
from django.utils import timezone

from apps.annotation.models import Assignment, Item, Rater
from apps.core import sql

LEASE = timedelta(minutes=30)
WINDOW = 40
"""A rater's next item is drawn from this many. Each gets their own order, yet their items overlap early on."""


def lock(rater: Rater) -> None:
    """Makes one rater's two tabs take turns, and reads their counters afresh."""
    statement = "UPDATE annotation_rater SET rated = rated WHERE id = %s RETURNING rated, skipped, next_from"
    [(rater.rated, rater.skipped, rater.next_from)] = sql.rows(statement, rater.id)


def save_counters(rater: Rater) -> None:
    statement = "UPDATE annotation_rater SET rated = %s, skipped = %s, next_from = %s WHERE id = %s"
    sql.rows(statement, rater.rated, rater.skipped, rater.next_from, rater.id)


def resume(rater: Rater) -> Assignment | None:
    """The item that a rater has open, if any, with its lease renewed."""
    assignment = rater.assignments.filter(state=Assignment.State.OPEN).first()
    if assignment:
        assignment.shown_at = timezone.now()
        if not Assignment.objects.filter(id=assignment.id).update(shown_at=assignment.shown_at):
            return None  # Taken over just now.
    return assignment


def assign(rater: Rater) -> Assignment | None:
    """Seats a rater who has nothing open. The caller then saves their counters."""
    while candidates := _free_items(rater, rater.next_from) or _free_items(rater, 0) or _reclaim(rater):
        rater.next_from = candidates[0]
        item = random.choice(candidates)
        if (seat := take_seat(item, rater.study.raters_per_item)) is not None:
            order = sql.column("SELECT id FROM annotation_slot WHERE item_id = %s", item)
            random.shuffle(order)
            return Assignment.objects.create(
                rater_id=rater.id, item_id=item, seat=seat, order=order, shown_at=timezone.now()
            )
    return None


def take_seat(item: int, seats: int) -> int | None:
    statement = "UPDATE annotation_item SET free_seats = free_seats - 1 WHERE id = %s AND free_seats > 0 RETURNING id"
    if not sql.rows(statement, item):
        return None
    taken = sql.column("SELECT seat FROM annotation_assignment WHERE item_id = %s", item)
    return next(seat for seat in range(seats) if seat not in taken)


def free_seat(item: int) -> None:
    Item.objects.filter(id=item).update(free_seats=F("free_seats") + 1)


def release(rater: Rater) -> None:
    for assignment in rater.assignments.filter(state=Assignment.State.OPEN):
        _withdraw(assignment)


def held_by_others(rater: Rater) -> int:
    """How many items this rater could still get, if those who have them open walk away."""
    return _leases(rater).values("item").distinct().count()


def _free_items(rater: Rater, start: int) -> list[int]:
    statement = """
        SELECT id FROM annotation_item item
        WHERE study_id = %s AND free_seats > 0 AND id >= %s
          AND NOT EXISTS (SELECT 1 FROM annotation_assignment WHERE item_id = item.id AND rater_id = %s)
        ORDER BY id LIMIT %s
    """
    return sql.column(statement, rater.study_id, start, rater.id, WINDOW)


def _reclaim(rater: Rater) -> list[int]:
    """Frees one expired lease. It is the last resort, so a long break seldom costs anyone their item."""
    expired = _leases(rater).filter(shown_at__lt=timezone.now() - LEASE).order_by("shown_at")
    return next(([assignment.item_id] for assignment in expired if _withdraw(assignment)), [])


def _withdraw(assignment: Assignment) -> bool:
    # Locked and read again: its rater may be saving or renewing it at this moment.
    unchanged = Assignment.objects.filter(id=assignment.id, state=Assignment.State.OPEN, shown_at=assignment.shown_at)
    if not unchanged.select_for_update().exists():
        return False
    unchanged.delete()
    free_seat(assignment.item_id)
    return True


def _leases(rater: Rater) -> QuerySet[Assignment]:
    """Others' open assignments, on items that this rater has not had."""
    seen = Exists(Assignment.objects.filter(item=OuterRef("item"), rater=rater))
    return Assignment.objects.filter(~seen, rater__study=rater.study_id, state=Assignment.State.OPEN)
