"""Creates, cancels, resumes and describes runs."""

import json
from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import Any

from django.contrib.auth.models import User
from django.db import connection, transaction
from django.db.models import Count, OuterRef, Q, QuerySet
from django.utils import timezone
from django.utils.translation import gettext as _

from apps.annotation.judging import documents_to_judge
from apps.catalogue import pools
from apps.catalogue.destinations import Destinations
from apps.core import audit, sql
from apps.corpus import arrivals
from apps.corpus.models import Corpus, System
from apps.corpus.queries import require
from apps.pipeline import adapters, claims, judging, planning
from apps.pipeline.destinations import AbstractDestinations
from apps.pipeline.models import Run, Selection
from apps.pipeline.shortening.choosing import set_extractor
from secondread.errors import UserError
from secondread.judge import DEFAULT_MODELS
from secondread.language import spoken_language
from secondread.text import digest

_ENLIST = """
    INSERT INTO pipeline_selection (run_id, document_id, winner_id, state, problems, found, responders, subpool_picks)
    VALUES (%s, %s, %s, %s, %s, '[]', '[]', '[]') ON CONFLICT DO NOTHING
"""


def create_run(
    *,
    method: str,
    corpus: Corpus,
    models: Sequence[str] = (),
    limit: int | None = None,
    options: Mapping[str, Any] = {},
    hosts: Collection[str] | None = None,
    user: User | None = None,
) -> Run:
    """Queues a run. If the very same one is already under way, that is the one returned.

    With `hosts`, it is refused if dialogues would leave the machine for any other.
    """
    if method == Run.Method.JUDGE:
        planning.check(method, limit, options)
        return _judge_run(require(corpus), models, limit, options, hosts, user)
    plan = planning.plan(method=method, corpus=corpus, models=models, limit=limit, options=options)
    destinations(plan.run).check(hosts)
    return queue(*plan)


def destinations(run: Run) -> Destinations:
    return (AbstractDestinations if run.corpus.holds_abstracts else Destinations).pinned(adapters.pins(run))


def send(run: Run) -> None:
    """Tells a worker, after the commit. If the broker is down, one finds the run a moment later."""
    from celery_worker.app import wake

    transaction.on_commit(lambda: wake(run.queue), robust=True)


def not_begun(among: QuerySet[Run]) -> Run | None:
    """One that more dialogues can join. The row lock keeps a worker from claiming it until they are in."""
    queued = among.select_for_update().filter(state=Run.State.QUEUED)
    return next((run for run in queued if not run.selections.exclude(state=Selection.State.WAITING).exists()), None)


def cancel(run: Run) -> None:
    """Takes effect at once: its workers can store nothing more, and stop their models within seconds."""
    claims.end(run.id, Run.State.CANCELLED)


def resume(run: Run) -> None:
    stopped = Run.objects.filter(id=run.id, state__in=(Run.State.FAILED, Run.State.CANCELLED))
    if stopped.update(state=Run.State.QUEUED, error="", progress={}, sent_at=timezone.now()):
        send(run)


def with_counts() -> QuerySet[Run]:
    own = Selection.objects.filter(run=OuterRef("id"))
    counts = {state: sql.counted(own.filter(state=state)) for state in Selection.State.values}
    runs = Run.objects.select_related("corpus", "prompt", "system")
    return runs.annotate(dialogues=sql.counted(own), **counts).order_by("-id")


def worth_listing() -> QuerySet[Run]:
    """The runs that start by themselves would crowd out the rest, so they are listed only until they are done."""
    asked_for = Q(method__in=Run.STARTABLE) | Q(method=Run.Method.CHECK, settings__has_key="model")
    return with_counts().filter(asked_for | ~Q(state=Run.State.DONE))


def wins(run: Run) -> list[tuple[str, int]]:
    picks = run.selections.filter(state=Selection.State.PICKED).values_list("winner__system__name")
    return list(picks.annotate(count=Count("id")).order_by("-count", "winner__system__name"))


def describe(run: Any) -> dict[str, Any]:
    """`run` comes from `with_counts`."""
    return {
        "id": run.id,
        "method": run.method,
        "corpus": run.corpus.name,
        "state": run.state,
        "error": run.error,
        "system": run.system and run.system.name,
        **{count: getattr(run, count) for count in ("dialogues", *Selection.State.values)},
        "extractor": run.extractor or None,
        "shortened": run.shortened,
        "wins": dict(wins(run)),
        "progress": run.progress if run.state == Run.State.RUNNING else {},
        "preset": run.preset,
        "settings": run.settings,
        "destinations": [each.model_dump() for each in destinations(run).endpoints],
        "study": run.study_id,
        "adapter": run.adapter if run.adapter and run.state == Run.State.DONE else None,
        "losses": run.losses,
        "recomputes": run.base_id,
        "prompt": run.prompt and {"task": run.prompt.task, "version": run.prompt.version},
        "versions": run.versions,
        "usage": run.usage,
        "stages": run.stages,
        "seconds": round(run.seconds, 1),
    }


def queue(
    run: Run, documents: Mapping[int, list[str]], candidates: Sequence[System] = (), examples: Mapping[int, int] = {}
) -> Run:
    """A document that has a problem already starts out failed. No worker sees the run until it has them all."""
    with arrivals.arriving(Run, run.fingerprint) as writer:
        with writer.step():
            sql.reserve(Run, run.fingerprint)
            if same := Run.objects.filter(fingerprint=run.fingerprint, state__in=Run.ACTIVE).first():
                return same
            run.language = spoken_language()
            writer.create(run)
            writer.hide(Selection, run.id, after=0)
            if run.method in (*Run.EXPERIMENTS, Run.Method.EXTRACTOR):
                run.experiment.save()
            run.candidates.set(candidates)
        for part in arrivals.in_steps(list(documents)):
            with writer.step():
                enlist(run, part, problems=documents, examples=examples)
        with writer.last_step():
            audit.note(corpus=run.corpus)
            send(run)
    return run


def enlist(
    run: Run, documents: Iterable[int], *, problems: Mapping[int, list[str]] = {}, examples: Mapping[int, int] = {}
) -> None:
    """Adds those that it lacks, in order. The ORM would hold the write lock for six times as long."""
    rows = []
    for document in documents:
        state = ("failed", json.dumps(own)) if (own := problems.get(document)) else ("waiting", "[]")
        rows.append((run.id, document, examples.get(document), *state))
    with connection.cursor() as cursor:
        cursor.executemany(_ENLIST, rows)


def _judge_run(
    corpus: Corpus,
    models: Sequence[str],
    limit: int | None,
    options: Mapping[str, Any],
    hosts: Collection[str] | None,
    user: User | None,
) -> Run:
    if (scope := options.get("scope") or judging.SCOPES[0]) not in judging.SCOPES:
        raise UserError(_("The scope is corpus or study."))
    device = planning.best_queue()
    settings = {"judges": [DEFAULT_MODELS[device]], "scope": scope}
    settings |= pools.cast(Run.Method.JUDGE, models, str(options.get("pool") or ""))
    run = Run(corpus=corpus, method=Run.Method.JUDGE, settings=settings, queue=device)
    run.versions = planning.pinned(settings)
    destinations(run).check(hosts)
    lists = {key: planning.as_names(options.get(key)) for key in ("systems", "criteria")}
    set_extractor(run, options)
    run.study = study = judging.study_to_judge(corpus, {**options, **lists}, user)
    documents = documents_to_judge(study, beyond_sample=scope == "corpus", limit=limit)
    run.fingerprint = digest(run.method, study.id, settings, run.versions, run.extractor, documents)
    return queue(run, {document: [] for document in documents})
