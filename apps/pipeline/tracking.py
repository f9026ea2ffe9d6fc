"""Adds one worker's progress to its run, and notices when its claim is gone."""

import time
from collections import Counter
from collections.abc import Mapping
from typing import Any

from django.db import transaction
from django.db.models import Exists, QuerySet
from django.utils.translation import gettext as _

from apps.catalogue.destinations import Destinations
from apps.pipeline import claims
from apps.pipeline.adapters import pins
from apps.pipeline.costs import Ledger
from apps.pipeline.models import Claim, Run
from secondread.errors import UserError
from secondread.quartz.settings import PRESETS

_GUESS = 30
"""Seconds per dialogue, for a run that has no preset."""


def check_unchanged(run: Run, model: str, revision: str) -> None:
    if run.versions.get("models", {}).get(model, revision) != revision:
        problem = _("{model} has changed since this run began, so its results would not match. Start a new run.")
        raise UserError(problem.format(model=model))


class Tracker:
    def __init__(self, claim: Claim) -> None:
        self.claim, self.run = claim, claim.run
        self.joined = not claim.alone
        """Whether another worker has set the run up."""
        self.others: list[Claim] = []
        """As of the last write."""
        self.usage: Counter[str] = Counter()
        self._written = self._booked = self._shard_started = time.monotonic()
        self._stage: dict[str, Any] = {}
        self._stage_began = self._written, 0
        """When, and with how much already done."""
        self._stage_ends = 0.0
        self._waiting = self._size = 0
        self._expected: float | None = None
        self._timed: list[tuple[int, float]] = []
        self._guess: list[tuple[int, float]] = []
        self._ledger = Ledger()
        self._stored: dict[str, Any] = {}
        """The run's totals as this worker last left them. The next two tell what it has to add."""
        self._seconds = 0.0
        self._added: Counter[str] = Counter()
        self._advanced = False

    def write(self, **fields: Any) -> None:
        """Raises `Interrupted` unless this worker still has its claim. In a transaction, it fences the rest."""
        with transaction.atomic():
            if not (stored := claims.locked(self.run.id).values("usage", "stages", "seconds").first()):
                raise claims.Interrupted
            self._book()
            self.others = claims.company(self.claim)
            self._add_to(stored, Run.objects.filter(id=self.run.id), fields)
            if self.others:
                Claim.objects.filter(id=self.claim.id).update(progress=self._stage, pace=self._pace(self._timed))

    def tick(self) -> None:
        if time.monotonic() - self._written >= 1:
            self._show()

    def report(self, stage: str, model: str, done: int, total: int) -> None:
        if changed := (stage, model) != (self._stage.get("stage"), self._stage.get("model")):
            self._book()
        elif self._expected is not None and done > self._stage["done"]:  # A step of training.
            self._advanced = True
        self._time_stage(done, total, anew=changed or done < self._stage["done"])
        self._stage = {"stage": stage, "model": model, "done": done, "total": total}
        if changed:
            self._show()
        else:
            self.tick()

    def expect(self, seconds_left: float | None) -> None:
        """For work that does not go by shards, and knows its own pace."""
        self._expected = seconds_left

    def guess_pace(self) -> None:
        """As a shard that was timed. A preset's pace says nothing of an endpoint's, nor of a whole meeting's."""
        if self.run.method != Run.Method.MEETING and not Destinations.pinned(pins(self.run)).endpoints:
            preset = PRESETS.get(self.run.preset)
            self._guess = [(4, 4 * (preset.seconds if preset else _GUESS))]

    def start_shard(self, size: int, waiting: int) -> None:
        self._size, self._waiting, self._shard_started = size, waiting, time.monotonic()

    def finish_shard(self, *, cached: bool) -> None:
        """A shard that came from the cache says nothing of the pace."""
        self._advanced = True
        if not cached:
            timed = self._size, time.monotonic() - self._shard_started
            # The first shard also pays for loading the models, so it is kept apart from the sum of the others.
            if len(self._timed) == 2:
                size, seconds = self._timed.pop()
                timed = timed[0] + size, timed[1] + seconds
            self._timed.append(timed)

    def _show(self) -> None:
        """Alone, it takes one UPDATE. That misses if another worker has written, as any write moves the seconds."""
        if self._stored and not self.others:
            self._book()
            unchanged = Run.objects.filter(id=self.run.id, state=Run.State.RUNNING, seconds=self._stored["seconds"])
            if self._add_to(self._stored, unchanged.filter(Exists(Claim.objects.filter(id=self.claim.id))), {}):
                return
        self.write()

    def _add_to(self, stored: Mapping[str, Any], row: QuerySet[Run], fields: Mapping[str, Any]) -> bool:
        usage = self.usage - self._added
        own = {
            "usage": dict(Counter(stored["usage"]) + usage),
            "stages": self._ledger.added_to(stored["stages"]),
            "seconds": stored["seconds"] + self._seconds,
        }
        if self._advanced or usage["calls"]:
            own["deaths"] = 0
        if all(self.claim.id < other.id for other in self.others):  # One speaks for all, or the page would flicker.
            own["progress"] = self._stage | {"seconds_left": self._seconds_left(), "workers": 1 + len(self.others)}
        if not row.update(**own, **fields):
            return False
        self._ledger.settle(own["stages"])
        self._stored, self._added = own, self.usage.copy()
        self._written, self._seconds, self._advanced = time.monotonic(), 0.0, False
        return True

    def _book(self) -> None:
        """Workers that overlap share the time between them, so a run's seconds are those of the clock."""
        now = time.monotonic()
        seconds, self._booked = (now - self._booked) / (1 + len(self.others)), now
        self._seconds += seconds
        if self._stage:
            self._ledger.book(self._stage["stage"], self._stage["model"], self.usage, seconds)

    def _time_stage(self, done: int, total: int, *, anew: bool) -> None:
        now, (began, before) = time.monotonic(), self._stage_began
        if anew:
            self._stage_began, self._stage_ends = (now, done), now
        elif done > self._stage["done"]:
            self._stage_ends = now + (now - began) / (done - before) * (total - done)

    def _pace(self, first: list[tuple[int, float]]) -> float | None:
        """Seconds per dialogue. `first` stands in until a second shard has been timed."""
        timed = self._timed[1:] or first
        return sum(seconds for _, seconds in timed) / sum(size for size, _ in timed) if timed else None

    def _seconds_left(self) -> int | None:
        if self._expected is not None:
            return round(self._expected)
        if not self._waiting:
            return None
        in_stage = max(0.0, self._stage_ends - time.monotonic())
        if not (pace := self._pace([*self._timed, *self._guess])):
            return round(in_stage) if in_stage and self._waiting <= self._size else None
        together = 1 / pace + sum(1 / (other.pace or pace) for other in self.others)
        expected, spent = max(self._waiting / together, self._size * pace), time.monotonic() - self._shard_started
        after = max(0, self._waiting - self._size) / together
        return round(max(expected - spent, after + in_stage, 0.1 * spent))
