"""Hands out items, so that each gets exactly its number of ratings.

An item has that many seats. `free_seats` is taken by a conditional UPDATE, and the unique constraints on Assignment
stand behind it. Call these functions inside a transaction.
"""

import random
from datetime import timedelta

from django.db.models import Exists, F, OuterRef, QuerySet
from django.utils import timezone

from apps.annotation.models import Assignment, Item, Rater, Slot

LEASE = timedelta(minutes=30)
WINDOW = 40
"""A rater's next item is drawn from this many. Each gets their own order, yet their items overlap early on."""


def lock(rater: Rater) -> None:
    """Makes one rater's two tabs take turns, and reads their counters afresh."""
    row = Rater.objects.select_for_update().values_list("rated", "skipped", "cursor").get(id=rater.id)
    rater.rated, rater.skipped, rater.cursor = row


def resume(rater: Rater) -> Assignment | None:
    """The item that a rater has open, if any, with its lease renewed."""
    assignment = rater.assignments.filter(state=Assignment.State.OPEN).first()
    if assignment:
        assignment.shown_at = timezone.now()
        if not Assignment.objects.filter(id=assignment.id).update(shown_at=assignment.shown_at):
            return None  # Taken over just now.
    return assignment


def assign(rater: Rater) -> Assignment | None:
    """Seats a rater who has nothing open. It moves their cursor, which the caller saves."""
    while candidates := _free_items(rater, rater.cursor) or _free_items(rater, 0) or _reclaim(rater):
        rater.cursor = candidates[0]
        item = random.choice(candidates)
        if (seat := take_seat(item, rater.study.raters_per_item)) is not None:
            order = list(Slot.objects.filter(item_id=item).values_list("id", flat=True))
            random.shuffle(order)
            return rater.assignments.create(item_id=item, seat=seat, order=order, shown_at=timezone.now())
    return None


def take_seat(item: int, seats: int) -> int | None:
    if not Item.objects.filter(id=item, free_seats__gt=0).update(free_seats=F("free_seats") - 1):
        return None
    taken = set(Assignment.objects.filter(item_id=item).values_list("seat", flat=True))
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
    items = Item.objects.filter(~_seen(rater, "id"), study_id=rater.study_id, free_seats__gt=0, id__gte=start)
    return list(items.order_by("id").values_list("id", flat=True)[:WINDOW])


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
    return Assignment.objects.filter(~_seen(rater, "item"), rater__study=rater.study_id, state=Assignment.State.OPEN)


def _seen(rater: Rater, item: str) -> Exists:
    return Exists(Assignment.objects.filter(item=OuterRef(item), rater=rater))
