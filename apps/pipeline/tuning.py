"""A `finetune` run: step 3 of QUARTZ. Each of its selections is one example, whose `winner` is the summary to learn."""

import math
import time
from collections import Counter
from collections.abc import Generator, Iterable, Mapping, Sequence
from contextlib import closing
from pathlib import Path
from typing import Any, cast

from django.db.models import F, QuerySet
from django.utils.translation import gettext as _
from django.utils.translation import gettext_noop
from pydantic import Field

from apps.catalogue import naming
from apps.corpus import queries
from apps.corpus.models import Corpus, Document, Summary
from apps.pipeline import adapters
from apps.pipeline.models import Prompt, Run, Selection
from apps.pipeline.shortening import choosing, keeping
from apps.pipeline.shortening.models import Shortening
from apps.pipeline.tracking import Tracker
from apps.pipeline.work import Work
from secondread.engines.base import Generate
from secondread.engines.hub import ModelFiles
from secondread.engines.pool import Pool
from secondread.engines.tuning import Event, Example, LeftOut, Recipe, Step, Tuning, tune
from secondread.errors import UserError
from secondread.meetings.extracts import as_read
from secondread.meetings.shortening import Job
from secondread.prompts import summary_prompt
from secondread.records import Dialogue, is_test_split
from secondread.text import digest, without_reasoning

_BYTES_PER_TOKEN = 2
"""Too few for nearly any text, so that a summary is sure of its room."""


class Settings(Recipe):
    system: str = Field("", description="Whose summaries to learn. Default: each dialogue's current pick.")
    references: float = Field(0, ge=0, le=1, description="The share of dialogues that take their reference instead.")
    reviewed: str = Field("", description="A system of experts' reports, which take the place of any other.")


OPTIONS = ("split", "language", "task", *Settings.model_fields)


def targets(corpus: Corpus, documents: QuerySet[Document], settings: Settings, limit: int | None) -> list[Summary]:
    """One summary for each dialogue that has one to learn. Test dialogues never do, nor their copies."""
    tests = [split for split in queries.splits(corpus) if is_test_split(split)]
    documents = documents.exclude(split__in=tests)
    summaries = Summary.objects.filter(document__in=documents).select_related("system").defer("text")

    def of(system: str) -> dict[int, Summary]:
        [found] = queries.systems_named(corpus, [system])
        return {summary.document_id: summary for summary in summaries.filter(system=found)}

    picked = summaries.filter(system=F("document__selected"))
    chosen = of(settings.system) if settings.system else {summary.document_id: summary for summary in picked}
    reviewed = of(settings.reviewed) if settings.reviewed else {}
    wanted = sorted({*chosen, *reviewed})
    if tested := {text for _id, text in queries.text_hashes(corpus.documents.filter(split__in=tests))}:
        texts = dict(queries.text_hashes(documents.filter(id__in=summaries.values("document"))))
        wanted = [id_ for id_ in wanted if texts[id_] not in tested]
    wanted = wanted[:limit]
    if not wanted:
        problem = _("{corpus} has nothing to learn from outside its test splits. Run QUARTZ first, or name a system.")
        raise UserError(problem.format(corpus=corpus))
    if settings.references:
        references = of("reference")
        drawn = sorted((id_ for id_ in wanted if id_ in references), key=lambda id_: digest(settings.seed, id_))
        chosen |= {id_: references[id_] for id_ in drawn[: math.ceil(round(settings.references * len(wanted), 6))]}
    return [reviewed.get(id_) or chosen[id_] for id_ in wanted]


def model_to_tune(named: Sequence[str], examples: Sequence[Summary]) -> str:
    """By default, the one that wrote most of the examples, or of the drafts behind them."""
    if len(named) > 1:
        raise UserError(_("A run tunes one model. Name just one."))
    if named:
        return naming.model_named(named[0])
    parents = Summary.objects.select_related("system").defer("text").in_bulk({s.parent_id for s in examples} - {None})
    wins = Counter(filter(None, (parents.get(each.parent_id, each).system.model for each in examples)))
    if not wins:
        raise UserError(_("No model of ours wrote these summaries, so name the model to tune."))
    return max(sorted(wins), key=wins.__getitem__)


def curve(losses: Sequence[float]) -> dict[str, Any]:
    """For a chart 100 wide and 100 high. Each point is a mean over steps, as single steps are noisy."""
    size = max(1, len(losses) // 50)
    means = [sum(own := losses[start : start + size]) / len(own) for start in range(0, len(losses), size)]
    top = max(means, default=0) or 1
    points = (f"{100 * n / max(1, len(means) - 1):.2f},{100 - 100 * mean / top:.2f}" for n, mean in enumerate(means))
    return {"points": " ".join(points), "top": top, "first": means[0], "last": means[-1]} if means else {}


def followed(tuning: Tuning, tracker: Tracker, name: str, *, more: int = 0) -> Generator[Event, None, None]:
    return shown(tune(tuning, tracker.tick), tracker, tuning.folder, name, more=more)


def shown(
    events: Iterable[Event], tracker: Tracker, folder: Path, name: str, *, more: int = 0
) -> Generator[Event, None, None]:
    """Shows how far a training into `folder` is. The time left allows for `more` such trainings."""
    folder.parent.mkdir(mode=0o700, exist_ok=True)
    began = None
    tracker.expect(0)
    tracker.report(gettext_noop("Loading the model"), name, 0, 1)
    for event in events:
        if isinstance(event, Step):
            if not math.isfinite(event.loss):
                raise UserError(_("The loss is no longer a number. Start a new run, with a lower learning rate."))
            first, then = began = began or (event.number, time.monotonic())
            pace = (time.monotonic() - then) / max(1, event.number - first)
            tracker.expect(pace * (event.total * (1 + more) - event.number))
            tracker.report(gettext_noop("Training"), name, event.number, event.total)
        yield event


class _TooLong(Exception):
    def __init__(self, places: Sequence[int]) -> None:
        self.places = places


class TuneWork(Work):
    nothing_done = gettext_noop("No example could be learnt.")
    splits = False

    def __init__(self, run: Run, pool: Pool, tracker: Tracker) -> None:
        super().__init__(run, pool, tracker)
        [model] = self._find_models(engine="transformers")
        self._model = cast(ModelFiles, pool.files(model))  # An endpoint was refused when the run was planned.
        self._task, self._shortener = Prompt.objects.get(runs=run).as_task(), choosing.shortener(run, pool, tracker)

    def do(self, shard: Sequence[Selection]) -> dict[int, str]:
        """Returns why any example was left out, by its place."""
        run = self._run
        if adapters.folder(run.adapter).exists():  # An earlier attempt was stopped at its very end.
            return {}
        # Once it has begun, its checkpoints need the examples to stay as they are.
        if self._shortener.kind and not run.losses:
            self._shorten_as_written(shard)
            try:
                return self._train(shard, stop_short=True)
            except _TooLong as refused:
                self._shorten([shard[place] for place in refused.places])
        return self._train(shard)

    def _train(self, shard: Sequence[Selection], *, stop_short: bool = False) -> dict[int, str]:
        """With `stop_short`, it learns nothing if an example is too long. Those are all named before the first step."""
        run = self._run
        texts = dict(run.selections.values_list("id", "winner__text"))
        extracts = {each.selection_id: each.extract for each in Shortening.objects.filter(selection__run=run)}
        examples = [
            Example(
                summary_prompt(self._task, as_read(s.document.record({}), extracts.get(s.id))),
                without_reasoning(texts[s.id]),
            )
            for s in shard
        ]
        tuning = Tuning(self._model, examples, Recipe.among(run.settings), adapters.folder(run.adapter))
        losses, left_out = list(run.losses), {}
        with closing(followed(tuning, self._tracker, self._model.name)) as events:
            for event in events:
                if isinstance(event, LeftOut):
                    left_out[event.example] = event.reason
                if stop_short and left_out and (isinstance(event, Step) or len(left_out) == len(shard)):
                    break
                if isinstance(event, Step):
                    losses[event.number - 1 :] = [round(event.loss, 4)]
                    self._tracker.write(losses=losses)
            else:
                return left_out
        adapters.remove(run.adapter)
        raise _TooLong(list(left_out))

    def _shorten_as_written(self, shard: Sequence[Selection]) -> None:
        known = Shortening.objects.filter(selection__run__corpus=self._run.corpus_id).exclude(summaries=None)
        long = set(known.values_list("selection__document", flat=True))
        for selection in shard:
            if selection.document_id in long and selection.winner and not selection.shortenings.exists():
                keeping.record(selection, keeping.written_from(selection.winner), self._run.settings["writers"])

    def _shorten(self, selections: Sequence[Selection]) -> None:
        """With the summary in view: a model that learns what its input does not support learns to invent."""
        [model], task = self._run.settings["writers"], self._task

        def job(dialogue: Dialogue, text: str) -> Job:
            tokens = max(task.summary_tokens, len(text.encode()) // _BYTES_PER_TOKEN)
            return Job(dialogue, lambda read: {model: [Generate(summary_prompt(task, read), tokens)]}, summaries=[text])

        targets = {s: s.winner for s in selections if s.winner}
        offers = self._shortener.extracts(
            [job(s.document.record({}), without_reasoning(target.text)) for s, target in targets.items()]
        )
        self._pool.release(model)
        for (selection, target), own in zip(targets.items(), offers, strict=True):
            selection.shortenings.all().delete()
            keeping.record(selection, next(own, None), [model], systems=[target.system.name])

    def store(self, shard: Sequence[Selection], left_out: Mapping[int, str]) -> None:
        self._run.selections.update(state=Selection.State.DONE)
        for place, reason in left_out.items():
            problems = [_("Left out: {reason}.").format(reason=reason)]
            Selection.objects.filter(id=shard[place].id).update(state=Selection.State.FAILED, problems=problems)
            shard[place].shortenings.all().delete()
