"""Fills a data folder that already has the corpora `calls` and `trials`."""

import gc
import os
import sys
import time
from collections.abc import Iterator
from pathlib import Path
from random import Random

import django

from benchmarks.speed.inputs import Size, dialogues


def fill(home: Path, size: Size, seed: int) -> dict[str, int]:
    """Returns the ids that addresses need. It sets Django up, so each folder needs a process of its own."""
    os.environ.update(SECONDREAD_HOME=str(home), DJANGO_SETTINGS_MODULE="apps.core.settings")
    gc.disable()
    django.setup()
    ids, start = {}, time.monotonic()
    for name, row in _rows(size, seed):
        ids[name] = row.id
        print(f"{time.monotonic() - start:4.0f} s  {name}", file=sys.stderr)
    return ids


def _rows(size: Size, seed: int) -> Iterator[tuple]:
    from apps.annotation.models import Assignment
    from apps.catalogue import adding, pools
    from apps.catalogue.models import ModelPool
    from apps.corpus.models import Corpus
    from benchmarks.speed import runs, studies
    from tests import faithful, meeting_pages, overlong, reports
    from tests.faithful_pages import corpus_of

    draw = Random(seed)
    yield "calls", Corpus.objects.get(name="calls")
    yield "trials", (trials := Corpus.objects.get(name="trials"))
    yield "abstract", trials.documents.all()[size.abstracts // 2]
    yield "quartz", (quartz := runs.quartz())
    yield "subpools", quartz.subpools
    yield "pick", (pick := quartz.selections.filter(state="picked")[size.dialogues // 2])
    yield "dialogue", pick.document
    yield "pairs", (pairs := studies.pairwise(draw))
    yield "dispute", pairs.items.filter(adjudications__isnull=False).first()
    yield "scales", studies.likert(draw, size.scored)
    yield "audit", studies.audit(draw)

    corpus_of(reports.lines(size.reports), "reports")
    yield "review", (review := studies.review())
    runs.do(review.runs.get())
    studies.sign(review)
    yield "signed", (signed := Assignment.objects.filter(rater__study=review).first())
    yield "reported", signed.item.document

    few = corpus_of(dialogues(size.file // 10, seed, ("a", "reference")), "few")
    runs.do(runs.start("quartz", few.name))
    yield "finetune", runs.do(runs.start("finetune", few.name))
    yield "summarise", runs.do(runs.start("summarise", few.name, models=["keeps-2"]))
    corpus_of(faithful.records(size.file // 10), "line")
    yield "faithful", (run := runs.do(runs.start("faithful", "line", models=["keeps-2"], options={"ways": "plain"})))
    yield "candidates", run.selections.first()
    yield "meetings", (meetings := corpus_of(meeting_pages.records(11, turns=size.turns), "meetings"))
    yield "meeting", meetings.documents.first()
    yield "meeting_run", (run := runs.do(meeting_pages.started(corpus=meetings)))
    yield "timeline", run.selections.first()
    corpus_of([{"id": "long", "language": "en", "turns": overlong.turns(size.turns)}], "long")
    yield "shortened", (run := runs.shortened())
    yield "extract", run.selections.get().shortenings.first()

    yield "model", adding.add({"source": "https://models.invalid/v1", "served_model": "big"}, user=None)
    yield "pool", pools.save(ModelPool(), name="mixed", models=["big", "google/flan-t5-base"])
