"""Hands out items, so that each gets exactly its number of ratings.

An item has that many seats. `free_seats` is taken by a conditional UPDATE, and the unique constraints on Assignment
stand behind it. Practice items and checks have no seats. Call these functions inside a transaction.
"""

import random
from datetime import timedelta

from django.db.models import Exists, F, OuterRef, Q, QuerySet
from django.utils import timezone

from apps.annotation import trail
from apps.annotation.design import Known, Phase, design_of
from apps.annotation.models import Assignment, Item, Rater, Study
from apps.annotation.review.models import Worksheet
from apps.core import prepared, sql

LEASE = timedelta(minutes=30)
DRAFT_LEASE = timedelta(days=3)
"""For a review that was begun. Clinicians come back to it on their next shift."""
WINDOW = 40
"""A rater's next item is drawn from this many. Each gets their own order, yet their items overlap early on."""
_COUNTERS = ("rated", "skipped", "checked", "phase", "phase_rated", "phase_known", "next_from")
_LOCK = f"UPDATE annotation_rater SET rated = rated WHERE id = %s RETURNING excluded, {', '.join(_COUNTERS)}"
_SAVE = f"UPDATE annotation_rater SET {', '.join(f'{name} = %s' for name in _COUNTERS)} WHERE id = %s"


def lock(rater: Rater) -> None:
    """Makes one rater's two tabs take turns, and reads their counters afresh."""
    sql.lock(Study, rater.study_id)  # As does all else that moves its seats, or deletes its items.
    [(rater.excluded, *counters)] = sql.rows(_LOCK, rater.id)
    vars(rater).update(zip(_COUNTERS, counters, strict=True))


def save_counters(rater: Rater) -> None:
    sql.rows(_SAVE, *(getattr(rater, name) for name in _COUNTERS), rater.id)


def resume(rater: Rater) -> Assignment | None:
    """The item that a rater has open, if any, with its lease renewed."""
    assignment = rater.assignments.filter(state=Assignment.State.OPEN).first()
    if assignment:
        assignment.shown_at = timezone.now()
        if not Assignment.objects.filter(id=assignment.id).update(shown_at=assignment.shown_at):
            return None  # Taken over just now.
    return assignment


def assign(rater: Rater) -> Assignment | None:
    """Seats a rater who has nothing open. The caller then saves their counters.

    Phases come in order. A seat that comes free in an earlier one is offered last, and only to those who rated there.
    """
    phases = design_of(rater.study).phases
    for phase in phases[rater.phase :]:
        if phase.place > rater.phase:
            if not _candidates(rater, phase, 0):
                continue
            rater.phase, rater.phase_rated, rater.phase_known, rater.next_from = phase.place, 0, 0, 0
        if assignment := _next_in(rater, phase):
            return assignment
    for phase in phases[: rater.phase]:
        rated = rater.assignments.filter(phase=phase.place, state=Assignment.State.RATED, item__use=Item.Use.RATED)
        if 0 < rated.count() < phase.most_per_rater and (
            assignment := _seat(rater, phase, _candidates(rater, phase, 0))
        ):
            return assignment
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


def vacate(rater: Rater) -> int:
    """Frees the seats of all that a rater has rated, and says how many. The ratings stay."""
    seated = rater.assignments.filter(state=Assignment.State.RATED, seat__isnull=False)
    Item.objects.filter(id__in=seated.values("item")).update(free_seats=F("free_seats") + 1)
    return seated.update(seat=None)


def reseat(study: Study) -> None:
    """Gives free seats to ratings that count but hold none, as after an exclusion is undone."""
    standing = Assignment.objects.filter(
        rater__study=study, rater__excluded=False, state=Assignment.State.RATED, seat=None, item__free_seats__gt=0
    ).exclude(rater__role=Rater.Role.MODEL)
    phases = design_of(study).phases
    for assignment, item, phase in list(standing.order_by("id").values_list("id", "item", "phase")):
        if (seat := take_seat(item, phases[phase].raters_per_item)) is not None:
            Assignment.objects.filter(id=assignment).update(seat=seat)


def has_room(study: Study) -> bool:
    """Whether a newcomer would get an item."""
    held = Assignment.objects.filter(rater__study=study, state=Assignment.State.OPEN, seat__isnull=False)
    return study.items.filter(free_seats__gt=0).exists() or held.filter(_expired()).exists()


def held_by_others(rater: Rater) -> int:
    """How many items this rater could still get, if those who have them open walk away."""
    return _leases(rater).values("item").distinct().count()


def _next_in(rater: Rater, phase: Phase) -> Assignment | None:
    candidates = _candidates(rater, phase, rater.next_from) if rater.phase_rated < phase.most_per_rater else []
    if rater.phase_known < len(phase.known) and _is_due(rater, phase, phase.known[rater.phase_known], bool(candidates)):
        known = phase.known[rater.phase_known]
        # Practice keeps its order, as its feedback may speak of summary A.
        return _open(rater, phase, known.item, known.slots if known.practice else _shuffled(known.slots), None)
    if candidates:
        rater.next_from = candidates[0]
    return _seat(rater, phase, candidates)


def _is_due(rater: Rater, phase: Phase, known: Known, work_left: bool) -> bool:
    """Each check falls somewhere in its own stretch of a rater's items. Any that are left come at the end."""
    if known.practice:
        return work_left
    stretch = rater.phase_known - phase.practice
    due = stretch * phase.between_checks + random.Random(f"{rater.id} {known.item}").randint(1, phase.between_checks)
    return rater.phase_rated >= (due if work_left else 1)


def _seat(rater: Rater, phase: Phase, candidates: list[int]) -> Assignment | None:
    while candidates:
        item = random.choice(candidates)
        if (seat := take_seat(item, phase.raters_per_item)) is not None:
            slots = sql.column("SELECT id FROM annotation_slot WHERE item_id = %s", item)
            return _open(rater, phase, item, _shuffled(slots), seat)
        candidates = _candidates(rater, phase, 0)
    return None


def _shuffled(slots: list[int]) -> list[int]:
    return random.sample(slots, len(slots))


def _open(rater: Rater, phase: Phase, item: int, slots: list[int], seat: int | None) -> Assignment:
    return prepared.create(
        Assignment(rater_id=rater.id, item_id=item, phase=phase.place, seat=seat, order=slots, shown_at=timezone.now())
    )


def _candidates(rater: Rater, phase: Phase, start: int) -> list[int]:
    return _free_items(rater, phase, start) or _free_items(rater, phase, 0) or _reclaim(rater, phase)


def _free_items(rater: Rater, phase: Phase, start: int) -> list[int]:
    """An assisted audit offers just the one that its checker is least certain of. Those not yet checked come last."""
    order, start, most = ("COALESCE(doubt, -1) DESC, id", 0, 1) if phase.assisted else ("id", start, WINDOW)
    statement = f"""
        SELECT id FROM annotation_item item
        WHERE study_id = %s AND phase = %s AND free_seats > 0 AND id >= %s
          AND NOT EXISTS (SELECT 1 FROM annotation_assignment WHERE item_id = item.id AND rater_id = %s)
        ORDER BY {order} LIMIT %s
    """
    return sql.column(statement, rater.study_id, phase.place, start, rater.id, most)


def _reclaim(rater: Rater, phase: Phase) -> list[int]:
    """Frees one expired lease. It is the last resort, so a long break seldom costs anyone their item."""
    expired = _leases(rater).filter(_expired(), phase=phase.place).order_by("shown_at")
    return next(([assignment.item_id] for assignment in expired if _withdraw(assignment)), [])


def _expired() -> Q:
    now = timezone.now()
    return Q(shown_at__lt=now - DRAFT_LEASE) | Q(~_begun(), shown_at__lt=now - LEASE)


def _begun() -> Exists:
    return Exists(Worksheet.objects.filter(assignment=OuterRef("id"), revision__gt=0))


def _withdraw(assignment: Assignment) -> bool:
    # Locked and read again: its rater may be saving or renewing it at this moment.
    unchanged = Assignment.objects.filter(id=assignment.id, state=Assignment.State.OPEN, shown_at=assignment.shown_at)
    if not unchanged.select_for_update().exists():
        return False
    if not unchanged.filter(_begun()).update(seat=None):  # A draft is kept, and gives up only its seat.
        trail.keep(unchanged)
        unchanged.delete()
    if assignment.seat is not None:
        free_seat(assignment.item_id)
    return True


def _leases(rater: Rater) -> QuerySet[Assignment]:
    """Others' open assignments that hold a seat, on items that this rater has not had."""
    seen = Exists(Assignment.objects.filter(item=OuterRef("item"), rater=rater))
    return Assignment.objects.filter(
        ~seen, rater__study=rater.study_id, state=Assignment.State.OPEN, seat__isnull=False
    )
