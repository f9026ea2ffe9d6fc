"""Stores many rows in short transactions, yet so that they appear together or not at all.

SQLite has one writer, so a long transaction would stop every rater. Instead, rows go in a step at a time, behind
`Pending` marks that the default managers honour, and one last step removes the marks. After a failure or a kill, the
marks say what to delete. Changes to rows that are in view wait as `Amendment`s, which are applied after that last step.

A corpus is deleted the other way round: one step marks it, and its rows then go a step at a time.
"""

import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from typing import Any, TypeVar

from django.apps import apps
from django.conf import settings
from django.db import DatabaseError, IntegrityError, connection, transaction
from django.db.models import Max, Model, QuerySet
from django.db.models.expressions import RawSQL
from django.utils.translation import gettext as _
from filelock import FileLock, Timeout

from apps.corpus.models import Amendment, Arrival, Document, deletion_due
from secondread.errors import UserError
from secondread.text import digest

_ROWS = 2000
_SLOW_ROWS = 100
"""For what the ORM deletes or updates."""
_LONGEST_PAUSE = 0.11
"""SQLite's waiting writers try again every tenth of a second at the least."""

T = TypeVar("T")
Row = TypeVar("Row", bound=Model)


class Pace:
    """Enough for work that is of use even if only part of it is done."""

    _resume_at = 0.0

    @contextmanager
    def step(self) -> Iterator[None]:
        """One short transaction, after leaving the database to others for as long as the last one had it."""
        if connection.vendor == "sqlite" and not connection.in_atomic_block:
            time.sleep(max(0, self._resume_at - time.monotonic()))
        with transaction.atomic():
            began = time.monotonic()
            yield
        ended = time.monotonic()
        self._resume_at = ended + min(ended - began, _LONGEST_PAUSE)


class Writer(Pace):
    def __init__(self, arrival: Arrival) -> None:
        self._arrival = arrival

    @contextmanager
    def step(self) -> Iterator[None]:
        with super().step():
            # Where processes do not share the data folder, another may have taken this one for dead.
            if not Arrival.objects.filter(id=self._arrival.id, state=self._arrival.state).update(
                state=self._arrival.state
            ):
                raise overtaken()
            yield

    def hide(self, model: type[Model], owner: int, *, after: int | None = None) -> None:
        """Marks this owner's rows of `model`: by default, those added from now on. Nobody else may be adding any."""
        after = last_id(model) if after is None else after
        self._arrival.marks.create(table=model._meta.label_lower, owner=owner, after=after)

    def create(self, row: Row) -> Row:
        """A row that is its own owner, out of sight. It goes inside a step."""
        row.save()
        self.hide(type(row), row.pk, after=0)
        return row

    def amended(self, documents: Sequence[Document]) -> Sequence[Document]:
        """Gives them the changes that are waiting."""
        by_id = {document.id: document for document in documents}
        for amendment in self._arrival.amendments.filter(document__in=by_id).order_by("id"):
            vars(by_id[amendment.document_id]).update(amendment.values)
        return documents

    def amend(self, changes: Mapping[int, Mapping[str, Any]]) -> None:
        """By document. It goes inside a step."""
        rows = (Amendment(arrival=self._arrival, document_id=id_, values=values) for id_, values in changes.items())
        Amendment.objects.bulk_create(rows)

    @contextmanager
    def last_step(self) -> Iterator[None]:
        """Its own work sees all that has arrived. Others do once it commits."""
        with self.step():
            self._arrival.marks.all().delete()
            Arrival.objects.filter(id=self._arrival.id).update(state=Arrival.State.SHOWN)
            self._apply_some()
            yield

    def leave(self) -> None:
        """From this step on, what it hides is to be deleted for good, even after a kill."""
        self._arrival.state = Arrival.State.LEAVING
        self._arrival.save()

    def marked(self, model: type[Row]) -> list[Row]:
        """Those that are their own owners."""
        owners = self._arrival.marks.filter(table=model._meta.label_lower).values("owner")
        return list(model._base_manager.filter(id__in=owners))

    def consuming(self, rows: QuerySet[Row]) -> Iterator[QuerySet[Row]]:
        """A step's worth at a time, until none is left. The caller deletes each part."""
        while ids := list(rows.order_by().values_list("id", flat=True)[: 5 * _SLOW_ROWS]):
            # Spelt out, as the ORM would prepare each number again for every table that refers to these rows.
            yield rows.model._base_manager.filter(id__in=RawSQL(",".join(map(str, ids)), ()))

    def clear(self) -> None:
        """Deletes what never came into view, or else finishes the amendments or the deletion."""
        Arrival.objects.filter(id=self._arrival.id, state=Arrival.State.WRITING).update(state=Arrival.State.DROPPED)
        self._arrival.refresh_from_db()
        if self._arrival.state == Arrival.State.LEAVING:
            deletion_due.send(Arrival, writer=self)
        while self._arrival.state == Arrival.State.SHOWN and self._arrival.amendments.exists():
            with self.step():
                self._apply_some()
        self._delete(self._arrival.amendments.all())
        for mark in self._arrival.marks.order_by("-id"):
            model: Any = apps.get_model(mark.table)
            self._delete(model._base_manager.filter(**{model.OWNER: mark.owner}).filter(id__gt=mark.after))
        Arrival.objects.filter(id=self._arrival.id).delete()

    def _apply_some(self) -> None:
        amendments = list(self._arrival.amendments.order_by("id")[:_SLOW_ROWS])
        for amendment in amendments:
            Document._base_manager.filter(id=amendment.document_id).update(**amendment.values)
        Amendment.objects.filter(id__in=[amendment.id for amendment in amendments]).delete()

    def _delete(self, rows: Any) -> None:
        for part in self.consuming(rows):
            with self.step():
                part.delete()


@contextmanager
def arriving(model: type[Model], name: str) -> Iterator[Writer]:
    """Those that fill the same corpus or study take turns. Unless it ends on `last_step`, nothing is kept."""
    key = digest(model._meta.label_lower, name.casefold())[:32]
    clear_abandoned()
    with _lock(key):
        _clear(key)
        writer = Writer(Arrival.objects.create(key=key))
        try:
            yield writer
        except IntegrityError as error:
            raise overtaken() from error
        finally:
            with suppress(DatabaseError, UserError, Arrival.DoesNotExist):  # The next arrival tries again.
                writer.clear()


def clear_abandoned() -> None:
    """A lock ends with its process, so an arrival whose lock is free was cut short."""
    for key in list(Arrival.objects.values_list("key", flat=True)):
        with suppress(Timeout), _lock(key).acquire(blocking=False):
            _clear(key)


def last_id(model: type[Model]) -> int:
    return model._base_manager.aggregate(last=Max("id"))["last"] or 0


def in_steps(rows: Sequence[T], weight: int = 1) -> Iterator[Sequence[T]]:
    """Parts that each suit a step. `weight` is how many small rows are stored for each of these."""
    size = max(1, _ROWS // weight)
    return (rows[start : start + size] for start in range(0, len(rows), size))


def _clear(key: str) -> None:
    found = Arrival.objects.filter(key=key)
    # A deletion ends by rewriting the database's file, which cannot be done inside a transaction.
    for arrival in found.exclude(state=Arrival.State.LEAVING) if connection.in_atomic_block else found:
        with suppress(UserError):  # A file that cannot be scrubbed yet must stop neither an import nor the server.
            Writer(arrival).clear()


def _lock(key: str) -> FileLock:
    return FileLock(settings.DATA_HOME / "locks" / f"{key}.lock")


def overtaken() -> UserError:
    return UserError(_("Something that this needs was changed or deleted meanwhile, so nothing was stored. Try again."))
