"""Carries a run's dialogues from the database to QUARTZ, and its outcomes back."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict

from django.db.models import QuerySet
from django.utils import timezone
from django.utils.translation import gettext_noop

from apps.catalogue import tuned
from apps.corpus.models import Document, Summary, System
from apps.corpus.queries import system_for
from apps.pipeline import picks, questions, recomputing
from apps.pipeline.models import Entry, Prompt, QAPair, Run, Selection
from apps.pipeline.shortening import choosing, keeping
from apps.pipeline.summarising import writer_system
from apps.pipeline.tracking import Tracker, check_unchanged
from apps.pipeline.work import Work
from secondread.engines.pool import Pool
from secondread.quartz.edits import Advice
from secondread.quartz.method import Quartz, Report
from secondread.quartz.outcome import Candidate, Outcome
from secondread.quartz.scores import Standing
from secondread.quartz.settings import Settings
from secondread.records import Dialogue
from secondread.text import digest

SELECTION_NAME = "quartz"
_NOTHING_DONE = gettext_noop("No dialogue got a summary picked.")


class QuartzWork(Work):
    """QUARTZ knows a writer by its model's name, and other systems by their own."""

    nothing_done = _NOTHING_DONE

    def __init__(self, run: Run, pool: Pool, tracker: Tracker) -> None:
        super().__init__(run, pool, tracker)
        revisions, prompt = self._find_models(), Prompt.objects.get(runs=run)
        task, settings = prompt.as_task(), Settings(**run.settings)
        self._quartz = Quartz(pool, settings, task, tracker.report, shortener=choosing.shortener(run, pool, tracker))
        self._writers, marks = settings.writers, choosing.marks(run)
        self._by_name = {system.name: system for system in run.candidates.all()}
        for model in settings.writers:
            self._by_name[model] = writer_system(run.corpus, model, revisions[model], task, marks)
        fingerprint = digest(run.settings, prompt.body, revisions, sorted(s.id for s in self._by_name.values()), *marks)
        self.selection = system_for(
            run.corpus, name=SELECTION_NAME, kind=System.Kind.SELECTION, fingerprint=fingerprint
        )
        self._authors = {name: author_in(settings, own) for name, own in self._by_name.items() if own.model}
        if not run.system:
            tracker.write(system=self.selection)

    def do(self, shard: Sequence[Selection]) -> list[Outcome]:
        return self._quartz.run(self._dialogues(shard), self._authors, _advice(shard))

    def _dialogues(self, shard: Sequence[Selection]) -> list[Dialogue]:
        """Each with the summaries that it has from these systems, so no writer does the same one twice."""
        stored = keeping.from_the_whole() if self._writers else Summary.objects.all()
        stored = stored.filter(document__in=[s.document_id for s in shard], system__in=self._by_name.values())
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
        picks.lock(self._run.corpus_id)
        for selection, outcome in zip(shard, outcomes, strict=True):
            summaries = selection.document.summaries
            stored = {
                c.name: keeping.summary_by(self._by_name[c.name], selection, c.text, outcome.extract)
                if self._writers
                else summaries.get(system=self._by_name[c.name])
                for c in outcome.candidates
            }
            if winner := _store(selection, outcome, stored):
                summaries.get_or_create(system=self.selection, defaults={"text": winner.text, "parent": winner})
                if (holder := picks.hold(winner, own=self.selection)) != self.selection:
                    self._tracker.write(system=holder)
        _catch_up(shard, outcomes)


class RecomputeWork(Work):
    """Picks again from what its base run, and that run's earlier recomputations, stored."""

    nothing_done = _NOTHING_DONE

    def __init__(self, run: Run, pool: Pool, tracker: Tracker) -> None:
        super().__init__(run, pool, tracker)
        report = checked_report(run, pool, tracker)
        self._settings = Settings(**run.settings)
        self._quartz = Quartz(pool, self._settings, Prompt.objects.get(runs=run).as_task(), report)

    def do(self, shard: Sequence[Selection]) -> dict[Selection, Outcome]:
        lineages = self._lineages(shard)
        ids = [each for own in lineages.values() for each in own]
        stored = with_outcomes().in_bulk(ids)
        earlier = [
            [stored_outcome(self._settings, s.document, stored[each]) for each in own] for s, own in lineages.items()
        ]
        return dict(zip(lineages, self._quartz.redo(earlier, _advice(list(lineages))), strict=True))

    def store(self, shard: Sequence[Selection], outcomes: Mapping[Selection, Outcome]) -> None:
        picks.lock(self._run.corpus_id)
        lineages = self._lineages(list(outcomes))
        # A newer run has taken the other dialogues over, edits and all.
        Selection.objects.filter(id__in=[s.id for s in shard if s not in lineages]).delete()
        own = System.objects.get(runs=self._run.base_id)
        for selection, earlier in lineages.items():
            entries = Entry.objects.filter(selection=earlier[0]).select_related("summary__system")
            stored = {name_in(self._settings, entry.summary.system): entry.summary for entry in entries}
            if winner := _store(selection, outcomes[selection], stored):
                picks.hold(winner, own=own)
        self._tracker.write(system=picks.current_system(own.corpus_id) or own)
        _catch_up(list(lineages), [outcomes[selection] for selection in lineages])

    def _lineages(self, shard: Sequence[Selection]) -> dict[Selection, list[int]]:
        found = questions.lineages(_documents(shard))
        return {s: found[s.document_id][1] for s in shard if found[s.document_id][0] == self._run.base_id}


def name_in(settings: Settings, system: System) -> str:
    return author_in(settings, system) if settings.writers else system.name


def author_in(settings: Settings, system: System) -> str:
    """Its model, by the name that these settings have for it."""
    if system.model in settings.models:
        return system.model
    return next((model for model in settings.models if tuned.same(model, system.model)), system.model)


def stored_outcome(settings: Settings, document: Document, selection: Selection) -> Outcome:
    """`selection` comes from `with_outcomes`."""
    entries = selection.entries.all()
    candidates = [
        Candidate(
            name_in(settings, entry.summary.system),
            entry.summary.text,
            author_in(settings, entry.summary.system) or None,
            entry.answers,
            [Standing(**standing) for standing in entry.responders],
        )
        for entry in entries
    ]
    return Outcome(
        document.record({}),
        candidates,
        [pair.as_pair() for pair in selection.pairs.all()],
        [Standing(**entry.standing) for entry in entries if entry.standing],
        written=questions.written_for(selection),
        found=list(map(questions.pair_from, selection.found)),
        extract=keeping.read_in(selection),
    )


def with_outcomes() -> QuerySet[Selection]:
    return Selection.objects.prefetch_related("pairs", "entries__summary__system", "shortenings")


def checked_report(run: Run, pool: Pool, tracker: Tracker) -> Report:
    """For work that may well need no model, and so checks each one only when it is asked."""

    def report(stage: str, model: str, done: int, total: int) -> None:
        check_unchanged(run, model, pool.files(model).revision)
        tracker.report(stage, model, done, total)

    return report


def _documents(shard: Sequence[Selection]) -> QuerySet[Document]:
    return Document.objects.filter(id__in=[selection.document_id for selection in shard])


def _advice(shard: Sequence[Selection]) -> list[Advice]:
    advice = questions.advice_for(_documents(shard))
    return [advice[selection.document_id] for selection in shard]


def _catch_up(shard: Sequence[Selection], outcomes: Sequence[Outcome]) -> None:
    """Recomputes the dialogues that were edited while the models worked on them."""
    if late := [s for s, o, advice in zip(shard, outcomes, _advice(shard), strict=True) if o.advice != advice]:
        recomputing.queue(_documents(late))


def _store(selection: Selection, outcome: Outcome, summaries: Mapping[str, Summary]) -> Summary | None:
    """Returns the winner."""
    standings = {standing.name: asdict(standing) for standing in outcome.standings}
    QAPair.objects.bulk_create(QAPair(selection=selection, **questions.pair_json(pair)) for pair in outcome.pairs)
    Entry.objects.bulk_create(
        Entry(
            selection=selection,
            summary=summaries[c.name],
            answers=c.answers,
            responders=[asdict(standing) for standing in c.responders],
            standing=standings.get(c.name),
        )
        for c in outcome.candidates
    )
    writers, askers = (selection.run.settings[part] for part in ("writers", "askers"))
    keeping.record(selection, outcome.extract, [*writers, *askers], written=summaries.values() if writers else ())
    if outcome.written != outcome.pairs:
        selection.written = list(map(questions.pair_json, outcome.written))
    selection.found = list(map(questions.pair_json, outcome.found))
    selection.responders = [c.responder for c in outcome.candidates if c.responders]
    selection.problems, selection.stored_at = outcome.problems, timezone.now()
    selection.replaces_id = _documents([selection]).values_list("selected", flat=True).get()
    selection.winner = summaries[outcome.winner] if outcome.winner else None
    selection.state = Selection.State.PICKED if selection.winner else Selection.State.FAILED
    selection.save()
    return selection.winner
