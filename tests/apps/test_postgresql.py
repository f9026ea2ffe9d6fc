"""What SQLite would hide: writers at the same moment, and stricter types. `make test-services` runs these."""

import random
import threading
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from importlib import import_module

import pytest
from django.apps import apps
from django.db import DataError, connection, transaction

from apps.annotation import exclusion, people, rating, studies
from apps.annotation.definition import read_definition
from apps.annotation.models import Answer, Assignment, Rater
from apps.catalogue import pools
from apps.catalogue.models import ModelPool
from apps.core import sql
from apps.corpus.models import Document, Summary
from apps.pipeline import runs
from apps.pipeline.models import Prompt, Run
from secondread.errors import UserError
from tests import samples, services
from tests.system.site import eventually

pytestmark = pytest.mark.skipif(not services.IN_USE, reason="`make test-services` runs it")
ODD = {"zebra": [1e22, 2**70], "a": {"longer": 1.0, "b": "\0"}}


def at_once(*actions):
    """Their results, with None for a refusal. Any other error is raised."""
    ready = threading.Barrier(len(actions))

    def act(action):
        with closing(connection), suppress(UserError):
            connection.ensure_connection()
            ready.wait()
            return action()

    with ThreadPoolExecutor(len(actions)) as threads:
        return list(threads.map(act, actions))


def raters_of(study, count):
    people.invite(study, address="", count=count)
    return list(Rater.objects.filter(study=study, role="annotator").select_related("study"))


def test_it_stores_what_sqlite_does(load, owner):
    corpus = load(samples.lines(2)).corpus
    first, second = Document.objects.all()
    Document.objects.filter(id=first.id).update(extra=ODD, language="longer than three")
    assert repr(Document.objects.get(extra__has_key="zebra", extra__a__longer=1).extra) == repr(ODD)
    system = corpus.systems.create(name="nul")
    sql.insert(Summary, ("document_id", "system_id", "text"), [(d.id, system.id, "a\0\\b") for d in (first, second)])
    assert {summary.text for summary in system.summaries.all()} == {"a\ufffd\\b"}
    assert Prompt.objects.create(task="t", version=2**40, body={}).version == Prompt.objects.get().version
    assert owner.get("/models/a%00b/").status_code == 404
    with pytest.raises(DataError), transaction.atomic():
        Document.objects.update(extra=float("nan"))


def test_columns_from_djangos_own_backend_are_widened(load):
    load(samples.lines(1))
    connection.check_constraints()
    sql.rows("ALTER TABLE corpus_document ALTER extra TYPE jsonb USING extra::jsonb, ALTER language TYPE varchar(3)")
    with connection.schema_editor() as editor:
        import_module("apps.site.migrations.0001_plain_columns").widen(apps, editor)
    assert Document.objects.get().extra == {"private": "for researchers only"}
    Document.objects.update(extra=ODD, language="longer than three")
    assert repr(Document.objects.get().extra) == repr(ODD)


def test_raters_who_skip_while_one_is_excluded_fill_each_seat_once(transactional_db, make_study):
    study = make_study(items=15, raters_per_item=3)
    raters = raters_of(study, 8)

    def work(rater):
        dice, assignment = random.Random(rater.name), rating.next_assignment(rater)
        while assignment:
            submission = rating.Submission(assignment.id, 0, {"preference": "A"}, skip=dice.random() < 0.6)
            assignment = rating.submit(rater, submission).next

    def waver():
        for _ in range(3):
            exclusion.exclude(rater := Rater.objects.get(id=raters[0].id), "Too quick")
            exclusion.restore(rater)

    at_once(waver, *(lambda rater=rater: work(rater) for rater in raters))
    seated = Counter(Assignment.objects.filter(seat__isnull=False).values_list("item", flat=True))
    assert {item.free_seats + seated[item.id] for item in study.items.all()} == {3}
    assert sum(study.raters.values_list("rated", flat=True)) == Answer.objects.count() > 0


def test_a_new_design_never_deletes_an_acknowledged_rating(transactional_db, study, monkeypatch):
    [rater] = raters_of(study, 1)
    submission = rating.Submission(rating.next_assignment(rater).id, 0, {"preference": "A"})
    checked, answered, why_fixed = threading.Event(), threading.Event(), studies.why_fixed

    def check_then_pause(study):
        reason = why_fixed(study)
        if connection.in_atomic_block:  # The last check, just before it deletes.
            checked.set()
            eventually(lambda: answered.is_set() or sql.rows("SELECT 1 FROM pg_locks WHERE NOT granted"))
        return reason

    def submit():
        assert checked.wait(60)
        step = rating.submit(rater, submission)
        answered.set()
        return step

    monkeypatch.setattr(studies, "why_fixed", check_then_pause)
    saved, _ = at_once(submit, lambda: studies.redefine(study, read_definition(study.definition)))
    assert (saved, Answer.objects.count()) == (None, 0)


def test_a_double_click_makes_one_thing_and_no_error(transactional_db, load, make_study):
    def thrice(action):
        return [result for result in at_once(action, action, action) if result]

    assert sum(imported.dialogues for imported in thrice(lambda: load(samples.lines(6)))) == 6
    [study] = thrice(make_study)
    assert len({links[0].name for links in thrice(lambda: people.invite(study, address="", count=1))}) == 3
    assert len(thrice(lambda: pools.save(ModelPool(), name="one", models=["google/flan-t5-base"]))) == 1
    assert len(thrice(lambda: runs.create_run(method="summarise", corpus=study.corpus, models=["keeps-1"]))) == 3
    assert Run.objects.count() == Prompt.objects.count() == 1
