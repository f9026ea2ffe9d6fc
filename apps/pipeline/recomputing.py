"""Queues the recomputation of picks after edits, and says how it is going."""

from collections import defaultdict
from typing import Any

from django.db.models import F, QuerySet

from apps.corpus.models import Corpus, Document
from apps.pipeline import picks, questions, runs
from apps.pipeline.models import Run, Selection
from secondread.language import spoken_language

_WAITING = Selection.State.WAITING


def queue(documents: QuerySet[Document]) -> None:
    """For those that have had a run, with their corpus locked.

    They join any recomputation of that run which has not begun. It reads the edits only then, so it serves them all.
    """
    by_run = defaultdict(list)
    for document, (run_id, _) in questions.lineages(documents).items():
        by_run[run_id].append(document)
    for base in Run.objects.filter(id__in=by_run):
        run = runs.not_begun(base.recomputations.all()) or _start(base)
        runs.enlist(run, sorted(by_run[base.id]))


def status(corpus: Corpus, document: Document | None) -> dict[str, Any]:
    """Of a dialogue's last recomputation, or with none, of those since the standing questions last changed."""
    found = Selection.objects.filter(run__corpus=corpus, run__method=Run.Method.RECOMPUTE)
    if document:
        base, _ = questions.lineages(Document.objects.filter(id=document.id)).get(document.id, (0, []))
        found = found.filter(document=document, run__base=base)
        done = found.filter(id__in=found.order_by("-id").values("id")[:1])
    elif edit := corpus.pair_edits.filter(document=None).last():
        done = found.filter(stored_at__gte=edit.created_at)
    else:
        done = found = found.none()
    done = done.exclude(state=_WAITING)
    unfinished = found.filter(state=_WAITING)
    left = unfinished.filter(run__state__in=Run.ACTIVE)
    last = found.select_related("run").last()
    failed = last and not last.run.active and (last.state == _WAITING or (document and not last.winner_id))
    shown = left.select_related("run").first() or last
    current = picks.current_system(corpus.id)
    return {
        "waiting": _dialogues(left),
        "recomputed": _dialogues(done.exclude(winner=None)),
        "changed": _dialogues(done.exclude(winner=None).exclude(winner__system=F("replaces"))),
        "stopped": bool(failed),
        "error": (" ".join(last.problems) or last.run.error) if last and failed else "",
        "run": shown and shown.run_id,
        "system": current and current.name,
    }


def _dialogues(selections: QuerySet[Selection]) -> int:
    return selections.order_by().values("document").distinct().count()


def _start(base: Run) -> Run:
    same = ("corpus_id", "preset", "settings", "extractor", "prompt_id", "queue", "system_id", "versions")
    run = base.recomputations.create(
        method=Run.Method.RECOMPUTE, language=spoken_language(), **{name: getattr(base, name) for name in same}
    )
    runs.send(run)
    return run
