"""Figure 2 of the paper: the effect of pool size. A `subpools` run finds the picks, which stay out of the corpus."""

from collections import defaultdict
from collections.abc import Sequence
from statistics import fmean, pstdev
from typing import Any

from django.db import transaction
from django.utils import timezone
from django.utils.translation import gettext as _
from django.utils.translation import gettext_noop

from apps.corpus.models import System
from apps.pipeline import picks, runs
from apps.pipeline.comparing.measures import Measured
from apps.pipeline.comparing.scope import EMPTY, Scope, Summaries
from apps.pipeline.models import Prompt, Run, Selection
from apps.pipeline.outcomes import author_in, checked_report, name_in, stored_outcome, with_outcomes
from apps.pipeline.tracking import Tracker
from apps.pipeline.work import Work
from secondread.engines.hub import short_name
from secondread.engines.pool import Pool
from secondread.errors import UserError
from secondread.language import spoken_language
from secondread.quartz.settings import PARTS, Settings
from secondread.quartz.subpools import Subpools, narrowed, subpools

_REUSED = ("summaries", "answers", "rankings")


def run_of(scope: Scope) -> Run | None:
    return Run.objects.filter(whole=scope.run).first() if scope.run else None


def lacking(scope: Scope) -> list[int]:
    """The dialogues that the run has picked for, and its sub-pools have not."""
    if not scope.run or len(scope.members(scope.run)) < 2:
        return []
    done = Selection.objects.filter(run__whole=scope.run, state=Selection.State.DONE).values("document")
    picked = scope.within(scope.run.selections.filter(state=Selection.State.PICKED))
    return sorted(picked.exclude(document__in=done).values_list("document", flat=True))


@transaction.atomic
def start(scope: Scope) -> Run | None:
    """A selection run has one run of sub-pools, which takes on more dialogues as they are asked for."""
    if not (whole := scope.run) or len(members := scope.members(whole)) < 2:
        raise UserError(_("Smaller pools need a run that has picked among two systems or more."))
    if whole.active:
        raise UserError(_("{run} is still under way. Try smaller pools once it has stopped.").format(run=whole))
    picks.lock(whole.corpus_id)
    if not (documents := lacking(scope)):
        return None
    if not (run := run_of(scope)):
        same = {name: getattr(whole, name) for name in ("corpus", "prompt", "queue", "versions")}
        names = [system.name for system in members]
        settings = whole.settings | {"members": names, "subpools": subpools(names, whole.settings["seed"])}
        run = Run.objects.create(method=Run.Method.SUBPOOLS, whole=whole, settings=settings, **same)
    runs.enlist(run, documents)
    idle = Run.objects.filter(id=run.id).exclude(state=Run.State.RUNNING)
    idle.update(state=Run.State.QUEUED, error="", language=spoken_language(), sent_at=timezone.now())
    runs.send(run)
    return run


class SubpoolWork(Work):
    nothing_done = gettext_noop("No dialogue got a summary picked.")
    calls_models = False  # Most of its shards need only what the whole run stored.

    def __init__(self, run: Run, pool: Pool, tracker: Tracker) -> None:
        super().__init__(run, pool, tracker)
        self._settings = _settings(run)
        task = Prompt.objects.get(runs=run).as_task()
        self._method = Subpools(pool, self._settings, task, checked_report(run, pool, tracker))
        members = _members(run)
        names = {name: name_in(self._settings, system) for name, system in members.items()}
        self._authors = {names[name]: author_in(self._settings, system) for name, system in members.items()}
        self._groups = [[names[name] for name in group] for group in run.settings["subpools"]]

    def do(self, shard: Sequence[Selection]) -> list[list[int]]:
        found = with_outcomes().filter(run=self._run.whole_id, document__in=[s.document_id for s in shard])
        stored = {selection.document_id: selection for selection in found}
        whole = [stored_outcome(self._settings, s.document, stored[s.document_id]) for s in shard]
        picked = []
        for selection, winners in zip(shard, self._method.picks(whole, self._authors, self._groups), strict=True):
            entries = stored[selection.document_id].entries.all()
            ids = {name_in(self._settings, entry.summary.system): entry.summary_id for entry in entries}
            picked.append([ids[winner] if winner else EMPTY for winner in winners])
        return picked

    def store(self, shard: Sequence[Selection], picked: Sequence[list[int]]) -> None:
        for selection, own in zip(shard, picked, strict=True):
            selection.subpool_picks, selection.state = own, Selection.State.DONE
        Selection.objects.bulk_update(shard, ["subpool_picks", "state"])


def picks_of(scope: Scope, run: Run) -> list[Summaries]:
    """For each sub-pool. The last is the whole pool."""
    done = scope.within(run.selections.filter(state=Selection.State.DONE))
    rows = sorted(done.values_list("document", "subpool_picks"))
    return [{document: own[place] for document, own in rows} for place in range(len(run.settings["subpools"]))]


def scorable(scope: Scope, picked: Sequence[Summaries]) -> list[Summaries]:
    return [{document: id_ for document, id_ in own.items() if document in scope.references} for own in picked]


def figures(scope: Scope, run: Run, picked: Sequence[Summaries], measured: Sequence[Measured]) -> dict[str, Any]:
    """Where any dialogue has a reference and `measured` is not empty, every figure rests on those that do."""
    picked = scorable(scope, picked) if measured else picked
    members, settings, whole = _members(run), _settings(run), picked[-1]
    authors = {name: author_in(settings, system) for name, system in members.items()}
    rows, by_size = [], defaultdict(list)
    for group, own in zip(run.settings["subpools"], picked, strict=True):
        tallies = {k: tally for each in measured for k, tally in each.tallies(each.figures([own]), own).items()}
        metrics = {key: tally.value(range(len(own))) for key, tally in tallies.items()}
        metrics["same_pick"] = 100 * fmean(own[document] == summary for document, summary in whole.items())
        parts = narrowed(settings, authors, group) if len(group) > 1 else None
        kept = {model for part in PARTS[1:] for model in getattr(parts, part, ())}
        borrowed = sorted(map(short_name, kept & (set(authors.values()) - {authors[name] for name in group})))
        rows.append({"members": group, "metrics": metrics, "empty": [*own.values()].count(EMPTY), "borrowed": borrowed})
        by_size[len(group)].append(metrics)
    return {
        "run": run.id,
        "dialogues": len(whole),
        "trained": len(scope.learnt_by(list(members.values())) & whole.keys()),
        "helpers": [short_name(model) for model in settings.models if model not in authors.values()],
        "subpools": rows,
        "sizes": [
            {"size": size, "subpools": len(own), "metrics": {key: _spread([m[key] for m in own]) for key in own[0]}}
            for size, own in by_size.items()
        ],
        "calls": calls(run),
    }


def calls(run: Run) -> dict[str, int]:
    made = run.usage.get("calls", 0)
    stored = {kind: run.usage.get(f"stored_{kind}", 0) for kind in _REUSED}
    return {"made": made, "cached": run.usage.get("requests", 0) - made, **stored}


def _spread(values: Sequence[float]) -> dict[str, float | None]:
    return {"mean": fmean(values), "sd": pstdev(values) if len(values) > 1 else None}


def _settings(run: Run) -> Settings:
    return Settings(**{key: value for key, value in run.settings.items() if key not in ("members", "subpools")})


def _members(run: Run) -> dict[str, System]:
    return {system.name: system for system in run.corpus.systems.filter(name__in=run.settings["members"])}
