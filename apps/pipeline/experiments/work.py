"""What a run that trains its own summarisers needs: its dialogues, and its trainings."""

import time
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any

from django.utils.translation import gettext as _
from django.utils.translation import gettext_noop, ngettext

from apps.catalogue import naming
from apps.corpus.models import Document, Summary
from apps.pipeline import adapters
from apps.pipeline.experiments.models import Experiment
from apps.pipeline.experiments.planning import references
from apps.pipeline.models import Run
from apps.pipeline.tracking import Tracker
from apps.pipeline.tuning import followed
from apps.pipeline.work import Work
from secondread.engines import hub
from secondread.engines.pool import Pool
from secondread.engines.tuning import Event, Example, LeftOut, Recipe, Step, Tuning
from secondread.errors import UserError
from secondread.language import numeral
from secondread.records import Dialogue
from secondread.text import digest

_BATCH = 500
_SAVED_EVERY = 5
_MOST_VALIDATION = 200


class ExperimentWork(Work):
    nothing_done = gettext_noop("No dialogue got a summary.")

    def __init__(self, run: Run, pool: Pool, tracker: Tracker) -> None:
        super().__init__(run, pool, tracker)
        self._experiment = Experiment.objects.get(run=run)
        self._experiment.notes = [_copies_note(copies)] if (copies := self._experiment.copies) else []
        self._read = references(run.corpus)

    def _dialogues(self, ids: Sequence[int]) -> list[Dialogue]:
        found = []
        for start in range(0, len(ids), _BATCH):
            own, texts = ids[start : start + _BATCH], defaultdict[int, dict[str, str]](dict)
            summaries = Summary.objects.filter(document__in=own, system__in=self._read)
            for document, system, text in summaries.values_list("document", "system__name", "text"):
                texts[document][system] = text
            documents = Document.objects.in_bulk(own)
            found += [documents[id_].record(texts[id_]) for id_ in own]
        return found

    def _samples(self, train: Sequence[Dialogue], dev: Sequence[Dialogue]) -> tuple[list[Dialogue], list[Dialogue]]:
        """As many to learn from as the settings allow, and a fifth as many to validate on."""

        def sample(dialogues: Iterable[Dialogue], size: int) -> list[Dialogue]:
            return sorted(dialogues, key=lambda each: digest(self._run.settings["seed"], each.turns))[: size or None]

        train = sample(train, self._run.settings["examples"])
        return train, sample(dev, min(_MOST_VALIDATION, max(10, len(train) // 5)))

    def _is_encoder_decoder(self, model: str) -> bool:
        return isinstance(files := self._pool.files(model), hub.ModelFiles) and hub.is_encoder_decoder(files)

    def _trains(self, model: str) -> bool:
        """Unless the settings say, an encoder–decoder is trained and any other is not."""
        return self._is_encoder_decoder(model) if (wanted := self._run.settings["train"]) is None else wanted

    def _trained(
        self, key: str, model: str, recipe: Recipe, examples: Sequence[Example], checks: Sequence[Example], *, more: int
    ) -> str:
        """The tuned model's name. One that an earlier run made from the same examples is used again.

        `more` trainings follow, which the time left allows for.
        """
        if not isinstance(base := self._pool.files(model), hub.ModelFiles):
            problem = _("{name} is an endpoint, which cannot be fine-tuned. Name a Hugging Face model or a folder.")
            raise UserError(problem.format(name=model))
        fingerprint = digest(base.revision, recipe.model_dump(), examples, checks)
        name = adapters.name_for(f"{self._run.settings['writers'][0].partition(adapters.MARK)[0]}-{key}", self._run.id)
        fresh = {"model": name, "fingerprint": fingerprint, "examples": len(examples), "left_out": 0}
        record: dict[str, Any] = (
            self._experiment.trainings.get(key)
            or self._earlier(fingerprint)
            or fresh | {"losses": [], "validation": [], "seconds": 0}
        )
        self._experiment.trainings[key] = record
        if record["model"] not in adapters.names():
            if self._tracker.joined:
                problem = _("Its data folder lacks {name}. Every machine needs the same folder.")
                raise UserError(problem.format(name=record["model"]))
            self._pool.release(model)
            base = replace(base, name=naming.weights_to_tune(base.name))
            tuning = Tuning(base, examples, recipe, adapters.folder(name), validation=checks)
            self._record(followed(tuning, self._tracker, record["model"], more=more), record)
        self._experiment.save(update_fields=["trainings"])
        return record["model"]

    def _record(self, events: Iterable[Event], record: dict[str, Any]) -> None:
        record["left_out"], began, saved = 0, time.monotonic() - record["seconds"], 0.0
        for event in events:
            if isinstance(event, LeftOut):
                record["left_out"] += 1
            elif isinstance(event, Step):
                record["losses"][event.number - 1 :] = [round(event.loss, 4)]
            else:
                record["validation"][event.epoch - 1 :] = [round(event.loss, 4)]
            record["seconds"] = round(time.monotonic() - began)
            if time.monotonic() - saved > _SAVED_EVERY or not isinstance(event, Step):
                self._experiment.save(update_fields=["trainings"])
                saved = time.monotonic()

    def _earlier(self, fingerprint: str) -> dict[str, Any] | None:
        made = Experiment.objects.filter(run__corpus=self._run.corpus_id).values_list("trainings", flat=True)
        same = (record for trainings in made for record in trainings.values() if record["fingerprint"] == fingerprint)
        return next((record for record in same if record["model"] in adapters.names()), None)


def _copies_note(count: int) -> str:
    return ngettext(
        "{count} dialogue was left out, as it is a copy of a test or validation dialogue in another split.",
        "{count} dialogues were left out, as they are copies of test or validation dialogues in another split.",
        count,
    ).format(count=numeral(count))
