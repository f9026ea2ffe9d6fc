"""Deletes a corpus, and every copy of its text. It lives here because every app stores something about one."""

import sqlite3
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from django.contrib.auth.models import User
from django.db import OperationalError, connection
from django.db.models import Q, QuerySet
from django.db.models.deletion import get_candidate_relations_to_delete
from django.utils.translation import gettext as _

from apps.annotation import trail
from apps.annotation.access import Right, allowed
from apps.annotation.models import Assignment, Invitation, Item, OpenLink, Rater, Study
from apps.annotation.review.models import Review
from apps.catalogue import tuned
from apps.catalogue.models import AddedModel, ModelPool
from apps.consort.models import CheckJob, LearntChecker
from apps.core import audit, sql
from apps.corpus import abstracts, arrivals, uploads
from apps.corpus.models import Corpus, Document, Recording, Summary, System
from apps.pipeline import adapters, claims, replies
from apps.pipeline.experiments.models import Experiment
from apps.pipeline.models import Run
from secondread.errors import UserError
from secondread.scrubbing import scrub


@dataclass(frozen=True)
class Adapter:
    """A tuned model or a trained extractor, which is deleted."""

    name: str
    named_by: list[str]
    """The pools and added models that will then lack it."""
    wrote_in: list[str]
    """Other corpora that hold summaries by it, which stay."""


@dataclass(frozen=True)
class Loss:
    texts: int
    recordings: int
    summaries: int
    runs: int
    studies: list[str]
    ratings: int
    signed_reports: int
    derived_corpora: list[str]
    adapters: list[Adapter]
    learnt_checkers: list[str]


def loss(corpus: Corpus) -> Loss:
    """What would go."""
    corpora = [*(derived := _derived(corpus)), corpus]
    studies = Study.objects.filter(corpus__in=corpora).order_by("id")
    rated = Assignment.objects.filter(rater__study__in=studies, state=Assignment.State.RATED)
    return Loss(
        texts=corpus.documents.count(),
        recordings=Recording.objects.filter(document__corpus=corpus).count(),
        summaries=Summary.objects.filter(system__corpus=corpus).count(),
        runs=corpus.runs.count(),
        studies=list(studies.values_list("name", flat=True)),
        ratings=rated.exclude(rater__role=Rater.Role.MODEL).count(),
        signed_reports=Review.objects.filter(assignment__in=rated).values("assignment").distinct().count(),
        derived_corpora=[each.name for each in derived],
        adapters=[_adapter(name, corpus) for name in _trained_on(corpus)],
        learnt_checkers=[each.name for each in LearntChecker.objects.filter(study__in=studies).only("id")],
    )


def check_removable(corpus: Corpus, user: User | None) -> None:
    """A researcher can undo an import. Erasing people's work takes an administrator, or the command line."""
    if user is None or user.is_superuser:
        return
    for study in Study.objects.filter(corpus__in=[*_derived(corpus), corpus]):
        begun = Q(rated__gt=0) | Q(assignments__worksheet__revision__gt=0)
        if not allowed(study.id, Right.MANAGE, invitation=None, user=user):
            raise UserError(_("Another researcher’s study uses this corpus, so only an administrator can delete it."))
        if study.raters.filter(begun).exclude(role=Rater.Role.MODEL).exists():
            problem = _("The study “{study}” has ratings of this corpus, so only an administrator can delete it.")
            raise UserError(problem.format(study=study))


def remove_corpus(corpus: Corpus, user: User | None) -> None:
    """It is out of sight after one short step. The rest takes many, so that people can go on rating other corpora."""
    with arrivals.arriving(Corpus, corpus.name) as writer:
        if not Corpus.objects.filter(id=corpus.id).exists():  # A second click waited for the first.
            return
        losses = {each: loss(each) for each in [*_derived(corpus), corpus]}
        with writer.step():
            sql.lock(Corpus, corpus.id)
            for study_id in corpus.studies.values_list("id", flat=True):
                sql.lock(Study, study_id)  # No rating may come between the check and the deed.
            check_removable(corpus, user)
            for each, gone in losses.items():
                _log(each, gone)
                _hide(writer, each)
            uploads.discard_old(after_seconds=0)  # Nothing says which corpus an upload was meant for.
            writer.leave()
        writer.clear()


def finish(writer: arrivals.Writer) -> None:
    """Deletes what `remove_corpus` hid. After a kill, it starts again and finds less to do.

    So files and copies go before the rows that say where they are.
    """
    for corpus in writer.marked(Corpus):
        for name in _trained_on(corpus):
            adapters.remove(name)
        for recording in Recording.objects.filter(document__corpus=corpus).iterator():
            recording.path.unlink(missing_ok=True)
        _withdraw_examples(corpus)
        for items in writer.consuming(Item._base_manager.filter(study__corpus=corpus)):
            with writer.step():
                trail.keep(Assignment.objects.filter(item__in=items))
                _sweep(items)
        for documents in writer.consuming(Document._base_manager.filter(corpus=corpus)):
            with writer.step():
                _sweep(documents)
        with writer.step():
            Study._base_manager.filter(corpus=corpus).delete()
            Run._base_manager.filter(corpus=corpus).delete()
            corpus.delete()
    _scrub()


def clear_leftovers() -> None:
    uploads.discard_old(after_seconds=0)
    arrivals.clear_abandoned()
    _scrub()


def _log(corpus: Corpus, gone: Loss) -> None:
    counts = f"{gone.texts} texts, {gone.ratings} ratings, {gone.signed_reports} signed reports"
    audit.record(audit.Action.DELETED, "; ".join([counts, *(a.name for a in gone.adapters)]), corpus=corpus)
    for study in gone.studies:
        audit.record(audit.Action.DELETED, "with its corpus", corpus=corpus, study=study)


def _hide(writer: arrivals.Writer, corpus: Corpus) -> None:
    """Also shuts out its raters, who reach a study through their own rows, and stops its runs."""
    Invitation.objects.filter(rater__study__corpus=corpus).delete()
    OpenLink.objects.filter(study__corpus=corpus).delete()
    # A save that is already waiting for its turn reads only `excluded` afresh.
    Rater.objects.filter(study__corpus=corpus).update(active=False, excluded=True)
    for run_id in corpus.runs.filter(state__in=Run.ACTIVE).values_list("id", flat=True):
        claims.end(run_id, Run.State.CANCELLED)
    for model in (Study, Run, System):
        for row in model._base_manager.filter(corpus=corpus).values_list("id", flat=True):
            writer.hide(model, row, after=0)
            if model is System:
                writer.hide(Summary, row, after=0)
    writer.hide(Corpus, corpus.id, after=0)
    writer.hide(Document, corpus.id, after=0)


def _scrub() -> None:
    """Deleted text lingers in the reply cache, and in SQLite's free space and journal."""
    try:
        replies.forget_deleted()
        if connection.vendor == "sqlite" and not connection.in_atomic_block:
            scrub(connection.connection)
    except (OperationalError, sqlite3.OperationalError) as error:
        problem = _(
            "The corpus is deleted, but some of its text may remain in the database’s files ({cause}). To finish, run "
            "`secondread delete --leftovers` on the server."
        )
        raise UserError(problem.format(cause=error)) from error


def _sweep(rows: QuerySet[Any]) -> None:
    """Deletes them and all that refers to them, signed reports too, with a statement for each table and no signal.

    The ORM would first load every row, which takes many times as long.
    """
    links: Iterable[Any] = get_candidate_relations_to_delete(rows.model._meta)
    for link in links:
        if (model := link.related_model) is not rows.model:
            _sweep(model._base_manager.filter(**{f"{link.field.name}__in": rows}))
    rows._raw_delete(rows.db)


def _derived(corpus: Corpus) -> list[Corpus]:
    """The error analyses of its audits, which hold copies of its abstracts."""
    checkers = list(Rater.objects.filter(study__corpus=corpus, role=Rater.Role.MODEL).values_list("id", flat=True))
    analyses = Corpus.objects.filter(kind=Corpus.Kind.EXPLANATIONS) if corpus.holds_abstracts else []
    return [each for each in analyses if each.documents.filter(extra__checker__in=checkers).exists()]


def _withdraw_examples(corpus: Corpus) -> None:
    """A run on another corpus keeps copies of the abstracts that it shows its model as examples."""
    jobs = [job for job in CheckJob.objects.exclude(run__corpus=corpus).only("examples") if job.examples]
    documents = Document._base_manager.filter(corpus=corpus)
    own = {abstracts.abstract_of(each).text for each in documents} if jobs and corpus.holds_abstracts else set()
    for job in jobs:
        if (kept := [each for each in job.examples if each["abstract"]["text"] not in own]) != job.examples:
            CheckJob.objects.filter(id=job.id).update(examples=kept)


def _trained_on(corpus: Corpus) -> list[str]:
    """Those still in training too, whose checkpoints go."""
    names = {run.adapter for run in Run._base_manager.filter(corpus=corpus, method=Run.Method.FINETUNE)}
    for trainings in Experiment.objects.filter(run__corpus=corpus).values_list("trainings", flat=True):
        names |= {record["model"] for record in trainings.values()}
    return sorted(name for name in names if adapters.folder(name).exists() or adapters.folder(f".{name}").exists())


def _adapter(name: str, corpus: Corpus) -> Adapter:
    added = [model.name for model in AddedModel.objects.all() if tuned.same(name, model.source)]
    pools = [pool.name for pool in ModelPool.objects.all() if any(tuned.same(name, each) for each in pool.members)]
    others = Corpus.objects.filter(systems__model__endswith=name).exclude(id=corpus.id).distinct()
    return Adapter(name, [*pools, *added], [each.name for each in others])
