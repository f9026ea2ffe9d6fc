"""Carries a run's dialogues from the database to QUARTZ, and its outcomes back."""

from collections.abc import Sequence
from dataclasses import asdict

from apps.corpus.models import Document, Summary, System
from apps.corpus.queries import system_for
from apps.pipeline.models import Entry, Prompt, QAPair, Run, Selection
from apps.pipeline.tracking import Tracker
from secondread.engines.hub import short_name
from secondread.engines.pool import Pool
from secondread.quartz.method import Outcome, Quartz
from secondread.quartz.settings import Settings
from secondread.records import Dialogue
from secondread.text import digest

SELECTION_NAME = "quartz"


class QuartzWork:
    """QUARTZ knows a writer by its model's name, and other systems by their own."""

    nothing_done = "No dialogue got a summary picked."

    def __init__(self, run: Run, pool: Pool, tracker: Tracker, revisions: dict[str, str]) -> None:
        prompt = Prompt.objects.get(runs=run)
        task, settings = prompt.as_task(), Settings(**run.settings)
        self._quartz = Quartz(pool, settings, task, tracker.report)
        self._by_name = {system.name: system for system in run.candidates.all()}
        for model in settings.writers:
            fingerprint = digest(model, revisions[model], task.summary, task.summary_tokens)
            self._by_name[model] = system_for(
                run.corpus, name=short_name(model)[:190], kind=System.Kind.MODEL, fingerprint=fingerprint, model=model
            )
        fingerprint = digest(run.settings, prompt.body, revisions, sorted(s.id for s in self._by_name.values()))
        self.selection = system_for(
            run.corpus, name=SELECTION_NAME, kind=System.Kind.SELECTION, fingerprint=fingerprint
        )
        self._authors = {name: system.model for name, system in self._by_name.items() if system.model}
        tracker.write(system=self.selection)

    def do(self, shard: Sequence[Selection]) -> list[Outcome]:
        return self._quartz.run(self._dialogues(shard), self._authors)

    def _dialogues(self, shard: Sequence[Selection]) -> list[Dialogue]:
        """Each with the summaries that it has from these systems, so no writer does the same one twice."""
        stored = Summary.objects.filter(document__in=[s.document_id for s in shard], system__in=self._by_name.values())
        texts = {(summary.document_id, summary.system_id): summary.text for summary in stored}
        return [
            s.document.record(
                {
                    name: texts[key]
                    for name, system in self._by_name.items()
                    if (key := (s.document_id, system.id)) in texts
                }
            )
            for s in shard
        ]

    def store(self, shard: Sequence[Selection], outcomes: Sequence[Outcome]) -> None:
        for selection, outcome in zip(shard, outcomes, strict=True):
            self._store(selection, outcome)

    def _store(self, selection: Selection, outcome: Outcome) -> None:
        summaries = selection.document.summaries
        stored = {
            c.name: summaries.get_or_create(system=self._by_name[c.name], defaults={"text": c.text})[0]
            for c in outcome.candidates
        }
        standings = {standing.name: asdict(standing) for standing in outcome.standings}
        QAPair.objects.bulk_create(QAPair(selection=selection, **asdict(pair)) for pair in outcome.pairs)
        Entry.objects.bulk_create(
            Entry(
                selection=selection,
                summary=stored[c.name],
                answers=c.answers,
                responders=[asdict(standing) for standing in c.responders],
                standing=standings.get(c.name),
            )
            for c in outcome.candidates
        )
        selection.problems = outcome.problems
        selection.state = Selection.State.FAILED
        if outcome.winner:
            selection.state, selection.winner = Selection.State.PICKED, (winner := stored[outcome.winner])
            summaries.get_or_create(system=self.selection, defaults={"text": winner.text, "parent": winner})
            Document.objects.filter(id=selection.document_id).update(selected=winner.system_id)
        selection.save()
