"""A `meeting` run: it trains generators, then summarises a shard of meetings at a time."""

from collections.abc import Sequence

from django.utils.translation import gettext as _

from apps.corpus.models import System
from apps.corpus.queries import system_for
from apps.pipeline import picks
from apps.pipeline.experiments.models import Drafting
from apps.pipeline.experiments.work import ExperimentWork
from apps.pipeline.meetings import trained
from apps.pipeline.models import Run, Selection
from apps.pipeline.tracking import Tracker
from secondread.engines.pool import Pool
from secondread.engines.tuning import Recipe
from secondread.meetings import lessons, prompts
from secondread.meetings.extractors import Kind
from secondread.meetings.method import USUAL_TOKENS, Generators, Meetings
from secondread.meetings.reading import Reader
from secondread.meetings.records import Generator, Outcome, Training, Variant
from secondread.meetings.settings import Settings
from secondread.text import digest

_SHAPING = {"chunks", "passage", "redundancy", "context", "summary_tokens", "beams", "seed"}


class MeetingWork(ExperimentWork):
    def __init__(self, run: Run, pool: Pool, tracker: Tracker) -> None:
        super().__init__(run, pool, tracker)
        self._settings = settings = Settings.among(run.settings)
        [model] = self._find_models()
        extractors = {
            Kind(kind): pool.hold(trained.opened(id_, tracker.tick)) for kind, id_ in run.settings["trained_by"].items()
        }
        self._experiment.notes += trained.cautions(run)
        reader = Reader(pool, model, settings, extractors, tracker.report)
        if self._trains(model):
            generators = self._generators(model, reader)
        else:
            self._experiment.notes.append(_("The model is used as it comes, with no training on this corpus."))
            generators = Generators({Generator(Training.NONE): model}, instructed=not self._is_encoder_decoder(model))
        self._meetings = Meetings(pool, settings, reader, generators, tracker.report)
        self._systems = {variant.name: self._system(variant, generators) for variant in self._meetings.variants}
        self._experiment.systems = {name: system.id for name, system in self._systems.items()}
        self._experiment.save()
        run.candidates.add(*self._systems.values())
        tracker.expect(None)
        self._main = next(iter(self._systems.values()))
        tracker.write(system=self._main)

    def shard_size(self, *, first: bool) -> int:
        """A meeting is as much work as many calls."""
        return 1 if first else max(1, super().shard_size(first=first) // 2)

    def do(self, shard: Sequence[Selection]) -> list[Outcome]:
        return self._meetings.run(self._dialogues([selection.document_id for selection in shard]))

    def store(self, shard: Sequence[Selection], outcomes: Sequence[Outcome]) -> None:
        picks.lock(self._run.corpus_id)
        for selection, outcome in zip(shard, outcomes, strict=True):
            for name, written in outcome.summaries.items():
                system = self._systems[name]
                summary, _new = selection.document.summaries.get_or_create(
                    system=system, defaults={"text": written.text}
                )
                if system == self._main:
                    picks.choose(summary)
            Drafting.objects.create(
                selection=selection, picks=outcome.figures.model_dump(), outcome=outcome.model_dump(mode="json")
            )
            selection.problems = outcome.problems
            selection.state = Selection.State.DONE if outcome.summaries else Selection.State.FAILED
            selection.save()

    def _generators(self, model: str, reader: Reader) -> Generators:
        settings, roles = self._settings, self._experiment.roles
        samples = self._samples(self._dialogues(roles["train"]), self._dialogues(roles["dev"]))
        train, dev = (reader.measure(own, lambda _each: prompts.bare(""), 2 * USUAL_TOKENS) for own in samples)
        self._pool.release(model)
        plans = {each.generator: lessons.stages(each.generator, settings) for each in settings.variants(trained=True)}
        left, models = {stage.name for stages in plans.values() for stage in stages}, {}
        for generator, stages in plans.items():
            models[generator] = model
            for stage in stages:
                left.discard(stage.name)
                taught = (lessons.examples(stage, own, reader, settings) for own in (train, dev))
                recipe = Recipe.among(self._run.settings | {"epochs": stage.epochs})
                models[generator] = self._trained(stage.name, models[generator], recipe, *taught, more=len(left))
        return Generators(models, instructed=False, lengths=[(sum(m.counts), m.reference_tokens) for m in train])

    def _system(self, variant: Variant, generators: Generators) -> System:
        """It is the same in every run that would write the same."""
        model, extractor = (
            generators.models[variant.generator],
            self._run.settings["trained_by"].get(variant.reading.kind),
        )
        shaping = self._settings.model_dump(include=_SHAPING), generators.lengths
        fingerprint = digest(Run.Method.MEETING, self._pool.files(model).revision, variant, extractor, shaping)
        return system_for(
            self._run.corpus,
            name=f"meeting-{variant.name}",
            kind=System.Kind.MODEL,
            fingerprint=fingerprint,
            model=model,
        )
