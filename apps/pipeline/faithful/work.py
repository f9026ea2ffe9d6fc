"""A `faithful` run: it trains classifiers and summarisers, then writes and selects a shard of dialogues at a time."""

from collections.abc import Sequence
from functools import partial
from typing import cast

from django.utils.translation import gettext as _
from django.utils.translation import gettext_noop

from apps.corpus.models import System
from apps.corpus.queries import system_for
from apps.pipeline import picks
from apps.pipeline.experiments.models import Drafting
from apps.pipeline.experiments.work import ExperimentWork
from apps.pipeline.models import Run, Selection
from apps.pipeline.shortening import choosing, keeping
from apps.pipeline.tracking import Tracker
from secondread.engines import hub
from secondread.engines.pool import Pool
from secondread.engines.tuning import Recipe
from secondread.entities.finding import open_finder
from secondread.faithful import calltypes, encoder
from secondread.faithful.method import Faithful, Summarisers, examples, room_for
from secondread.faithful.records import Outcome, Rule, Way
from secondread.faithful.settings import Settings
from secondread.faithful.typists import Typists
from secondread.records import Dialogue
from secondread.text import digest


class FaithfulWork(ExperimentWork):
    def __init__(self, run: Run, pool: Pool, tracker: Tracker) -> None:
        super().__init__(run, pool, tracker)
        experiment = self._experiment
        self._settings = settings = Settings.among(run.settings)
        self.splits = not settings.classifier  # A tuned encoder lives only in this worker's memory.
        self._stored = {system.name: system for system in run.candidates.filter(name__in=settings.systems)}
        self._read += self._stored.values()
        revisions = self._find_models([*run.settings["writers"], *filter(None, [settings.classifier])])
        train, dev = (self._dialogues(experiment.roles[role]) for role in ("train", "dev"))

        tracker.report(gettext_noop("Learning entities and call types"), run.corpus.name, 0, 1)
        finder = pool.hold(
            open_finder(tagger=settings.tagger, terms=settings.terms, training=train, waiting=tracker.tick)
        )
        experiment.notes += finder.notes
        typists = self._typists(train)
        summarisers = None if self._stored else self._summarisers(train, dev, typists)
        shortener = choosing.shortener(run, pool, tracker)
        self._faithful = Faithful(pool, settings, finder, typists, summarisers, tracker.report, shortener)
        self._systems = self._make_systems(summarisers, digest(revisions, experiment.roles))
        way = settings.selecting(list(self._systems))[0]
        self._final = way, Rule.NEHR_KL if typists else Rule.NEHR
        experiment.systems = {way: {rule: s.id for rule, s in own.items()} for way, own in self._systems.items()}
        experiment.save()
        run.candidates.add(*(system for own in self._systems.values() for system in own.values()))
        tracker.expect(None)
        tracker.write(system=self._systems[way][self._final[1]])

    def do(self, shard: Sequence[Selection]) -> list[Outcome]:
        return self._faithful.run(self._dialogues([selection.document_id for selection in shard]))

    def store(self, shard: Sequence[Selection], outcomes: Sequence[Outcome]) -> None:
        picks.lock(self._run.corpus_id)
        for selection, outcome in zip(shard, outcomes, strict=True):
            summaries = selection.document.summaries
            for way, drafts in outcome.ways.items():
                for rule, system in self._systems[way].items():
                    if system in self._stored.values():
                        continue
                    winner = drafts.picked(rule)
                    parent = summaries.get(system=self._stored[winner.source]) if way == Way.STORED else None
                    summary, new = summaries.get_or_create(
                        system=system, defaults={"text": winner.text, "parent": parent}
                    )
                    keeping.record(selection, drafts.extract, self._run.settings["writers"], written=[summary] * new)
                    if (way, rule) == self._final:
                        picks.choose(summary)
            Drafting.objects.create(
                selection=selection,
                picks=outcome.picks_only().model_dump(mode="json"),
                outcome=outcome.model_dump(mode="json"),
            )
            selection.problems = outcome.problems
            selection.state = Selection.State.DONE if outcome.ways else Selection.State.FAILED
            selection.save()

    def _typists(self, train: Sequence[Dialogue]) -> Typists | None:
        notes, settings = self._experiment.notes, self._settings
        if not self._experiment.types:
            notes.append(_("There are not two call types to learn, so summaries are selected by NEHR alone."))
            return None

        if not settings.classifier:
            typists = Typists(train, self._experiment.types, partial(calltypes.train, seed=settings.seed))
        else:
            folds = Way.PIPELINE in settings.ways and settings.train is not False and not settings.systems
            typists = Typists(train, self._experiment.types, self._encoder, partial(self._encoder, folds=folds))
        if not typists.has_references:
            notes.append(_("There are too few references, so summaries are typed by what was learnt from dialogues."))
        return typists

    def _encoder(
        self, texts: Sequence[str], labels: Sequence[str], types: Sequence[str], *, folds: bool = False
    ) -> calltypes.Classifier:
        name, seed = self._settings.classifier, self._settings.seed
        self._tracker.report(gettext_noop("Learning entities and call types"), name, 0, 1)
        files = cast(hub.ModelFiles, self._pool.files(name))  # An endpoint was refused when the run was planned.
        fitted = encoder.fit(files, texts, labels, types, seed=seed, waiting=self._tracker.tick, folds=folds)
        return self._pool.hold(fitted)

    def _summarisers(self, train: Sequence[Dialogue], dev: Sequence[Dialogue], typists: Typists | None) -> Summarisers:
        settings, [model] = self._settings, self._run.settings["writers"]
        ways = settings.written(typed=bool(typists))
        tokens = settings.summary_tokens or room_for(train)
        if not self._trains(model):
            self._experiment.notes.append(_("The model was not trained. It got an instruction, and any call type."))
            ways = [way for way in ways if way not in (Way.MULTITASK, Way.ORACLE_PREDICTED)] or [Way.PLAIN]
            return Summarisers(dict.fromkeys(ways, model), trained=False, tokens=tokens)
        train, dev = self._samples(train, dev)
        distinct, names = list(dict.fromkeys(way.trained_as for way in ways)), {}
        for place, way in enumerate(distinct, 1):
            taught = examples(train, way, typists), examples(dev, way, typists)
            names[way] = self._trained(
                way, model, Recipe.among(self._run.settings), *taught, more=len(distinct) - place
            )
        return Summarisers({way: names[way.trained_as] for way in ways}, trained=True, tokens=tokens)

    def _make_systems(self, summarisers: Summarisers | None, learnt: str) -> dict[Way, dict[Rule, System]]:
        """A way's best beam is the same system in every run that would write the same. So is a rule's pick."""
        settings, models = self._settings, summarisers.models if summarisers else {Way.STORED: ""}
        rules = list(Rule) if self._experiment.types else [Rule.BEAM, Rule.NEHR]
        marks = choosing.marks(self._run) if summarisers else ()
        typing = learnt, settings.classifier, settings.seed
        selecting = settings.model_dump(mode="json", exclude={"ways", "select_in"}), typing
        found: dict[Way, dict[Rule, System]] = {}
        for way, model in models.items():
            writing = (
                way,
                model and self._pool.files(model).revision,
                settings.beams,
                summarisers and summarisers.tokens,
            )
            found[way] = {}
            for rule in rules if way in settings.selecting(list(models)) else [Rule.BEAM]:
                if rule != Rule.BEAM:
                    name, kind, shaped = f"{way}-{rule}", System.Kind.SELECTION, digest(selecting)
                elif way == Way.STORED:
                    found[way][rule] = self._stored[settings.systems[0]]
                    continue
                else:
                    name, kind, shaped = str(way), System.Kind.MODEL, digest(typing) * (way != Way.PLAIN)
                fingerprint = digest(Run.Method.FAITHFUL, writing, rule, shaped, *marks)
                found[way][rule] = system_for(
                    self._run.corpus, name=name, kind=kind, fingerprint=fingerprint, model=model * (rule == Rule.BEAM)
                )
        return found
