"""Follows a run from the command line, and does it there if no worker is up."""

import threading
import time
from collections.abc import Callable
from typing import Any

from apps.core.templatetags.display import duration
from apps.pipeline import execution, runs, workers
from apps.pipeline.models import Run
from secondread.engines.hub import short_name
from secondread.errors import UserError

_QUIET_SECONDS = 15
_PROBLEMS_SHOWN = 10

Say = Callable[[str], None]


def attend(run: Run, *, wait: bool, say: Say) -> dict[str, Any]:
    """Says where its texts go and what went wrong with any, and returns its description."""
    if (destinations := runs.destinations(run)).endpoints:
        say(str(destinations))
    if wait:
        try:
            _follow(run, say)
        except KeyboardInterrupt:
            say(f"\n{run} is not cancelled. A worker, or this same command, goes on with it.")
            raise
    elif not workers.serving(run.queue):
        say("No worker is up. Start one with `secondread serve`, or repeat this command with --wait.")
    for selection in run.selections.exclude(problems=[]).select_related("document")[:_PROBLEMS_SHOWN]:
        say(f"{selection.document.key}: {' '.join(selection.problems)}")
    facts = runs.describe(runs.with_counts().get(id=run.id))
    if facts["shortened"]:
        say(f"Too long for a model, and so shortened: {facts['shortened']:,}. The run's page shows what was left out.")
    return facts


def check_not_stopped(facts: dict[str, Any]) -> None:
    if facts["state"] in (Run.State.FAILED, Run.State.CANCELLED):
        raise UserError(facts["error"] or "The run was cancelled.")


def _follow(run: Run, say: Say) -> None:
    own: threading.Thread | None = None
    worker, last_stage, last_said = None, None, 0.0
    while (facts := runs.describe(runs.with_counts().get(id=run.id)))["state"] in Run.ACTIVE:
        workers.requeue_orphans()
        if facts["state"] == Run.State.QUEUED and not workers.serving(run.queue) and not (own and own.is_alive()):
            worker = worker or workers.register([])
            own = threading.Thread(target=execution.execute, args=[run.id, worker], daemon=True)
            own.start()
        stage = facts["state"], facts["progress"].get("stage"), facts["progress"].get("model")
        if stage != last_stage or time.monotonic() - last_said > _QUIET_SECONDS:
            say(_status(facts, run.corpus.kind))
            last_stage, last_said = stage, time.monotonic()
        time.sleep(0.5)
    if own:
        own.join()  # It has yet to queue the hints that follow from the run.


def _status(facts: dict[str, Any], unit: str) -> str:
    progress = facts["progress"]
    line = f"Run {facts['id']}: {facts['dialogues'] - facts['waiting']} of {facts['dialogues']} {unit}"
    if "stage" not in progress:
        return f"{line}, {facts['state']}"
    left = f", about {duration(progress['seconds_left'])} left" if progress["seconds_left"] else ""
    model = f"{short_name(progress['model'])}, " if progress["model"] else ""
    return f"{line}{left}. {progress['stage']}: {model}{progress['done']}/{progress['total']}"
