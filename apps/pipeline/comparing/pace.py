import time

from apps.pipeline.models import Run, Selection
from apps.pipeline.tracking import Tracker


class Pace:
    """The time left for work that may call no model, whose pace a `Tracker` would take for the cache's."""

    def __init__(self, run: Run, tracker: Tracker) -> None:
        self._tracker, self._began, self._done = tracker, time.monotonic(), 0
        self._total = run.selections.filter(state=Selection.State.WAITING).count()
        tracker.expect(0)

    def done(self, dialogues: int) -> None:
        self._done += dialogues
        self._tracker.expect(max(0, self._total - self._done) * (time.monotonic() - self._began) / self._done)
