"""An `extractor` run: it trains one, then measures it on the held-out dialogues."""

from collections.abc import Mapping, Sequence
from contextlib import closing
from importlib.metadata import version
from pathlib import Path

from django.utils.translation import gettext_noop

from apps.pipeline import adapters
from apps.pipeline.experiments.work import ExperimentWork
from apps.pipeline.meetings import trained
from apps.pipeline.models import Run, Selection
from apps.pipeline.tuning import shown
from secondread.agreement.intervals import Estimate
from secondread.meetings.extractors import Kind


class ExtractorWork(ExperimentWork):
    splits = False

    def do(self, shard: Sequence[Selection]) -> Mapping[str, Estimate]:
        kind, folder = Kind(self._run.settings["kind"]), trained.folder(self._run)
        self._tracker.write(versions={"libraries": {name: version(name) for name in ("secondread", "torch")}})
        if not folder.exists():
            self._train(kind, folder)
        self._tracker.expect(0)
        self._tracker.report(gettext_noop("Testing on held-out dialogues"), kind, 0, len(shard))
        test = self._dialogues([selection.document_id for selection in shard])
        return trained.LIBRARIES[kind].evaluate(folder, test, self._tracker.tick)

    def store(self, shard: Sequence[Selection], figures: Mapping[str, Estimate]) -> None:
        record = self._experiment.trainings[self._run.settings["kind"]]
        record["figures"] = {name: estimate.as_json() for name, estimate in figures.items()}
        self._experiment.save(update_fields=["trainings"])
        self._run.selections.update(state=Selection.State.DONE)

    def _train(self, kind: Kind, folder: Path) -> None:
        run, library, roles = self._run, trained.LIBRARIES[kind], self._experiment.roles
        fresh = {"model": folder.name, "fingerprint": run.fingerprint, "examples": len(roles["train"])}
        record = self._experiment.trainings.setdefault(kind, fresh | {"losses": [], "validation": [], "seconds": 0})
        self._experiment.save(update_fields=["trainings"])  # First, as deleting the record is what deletes the folder.
        settings = library.Settings(**{name: run.settings[name] for name in library.Settings.model_fields})
        train, dev = (self._dialogues(roles[role]) for role in ("train", "dev"))
        try:
            with closing(library.train(train, dev, settings, folder, self._tracker.tick)) as events:
                self._record(shown(events, self._tracker, folder, kind), record)
        finally:
            if not Run.objects.filter(id=run.id).exists():  # The child may have saved since its corpus was deleted.
                adapters.remove(folder.name)
        self._experiment.save(update_fields=["trainings"])
