"""Deleting a corpus leaves none of its text."""

import json
from dataclasses import asdict
from pathlib import Path

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.db import connection, transaction

from apps.annotation import studies
from apps.catalogue import pools
from apps.catalogue.models import ModelPool
from apps.consort import checking
from apps.consort.models import CheckJob
from apps.consort.results import error_analysis
from apps.core.accounts import ensure_account
from apps.core.home import create_home
from apps.core.models import Event
from apps.corpus import arrivals
from apps.corpus.models import Arrival, Corpus, Document, Summary
from apps.pipeline import execution, replies, runs, tuning
from apps.pipeline.models import Run
from apps.site import removal
from secondread.consort.records import Abstract, Labelled
from secondread.errors import UserError
from tests import audited, auditing, samples
from tests.apps.conftest import signed_in
from tests.scripted import scripted_pool, scripted_tune

PHRASE = "zanzibar"


def lines(word):
    summaries = {"reference": f"town is {word}.", "kestrel": f"The town is {word}."}
    talk = f"A: town is {word}\nB: day is"
    return [
        {"id": f"{word}-{n}", "language": "en", "dialogue": f"{talk} {n}", "summaries": summaries} for n in range(9)
    ]


def holding(home):
    database = Path(connection.settings_dict["NAME"])
    files = [*home.rglob("*"), *database.parent.glob(f"{database.name}*")]
    return {file.name.partition("-")[0] for file in files if file.is_file() and PHRASE.encode() in file.read_bytes()}


def test_an_administrator_erases_a_rated_corpus_from_every_file(
    transactional_db, settings, tmp_path, monkeypatch, load, worker, visitor, owner, calls
):
    settings.DATA_HOME = tmp_path
    create_home()
    monkeypatch.setattr(tuning, "tune", lambda job, waiting: scripted_tune(job, calls))
    monkeypatch.setattr(execution, "open_pool", lambda tracker: scripted_pool(calls, replies.cache_for(tracker.run)))

    def run(method, corpus):
        execution.execute((made := runs.create_run(method=method, corpus=corpus, models=["keeps-1"])).id, worker)
        return made

    corpus, other = load(lines(PHRASE)).corpus, load(lines("oslo"), "other").corpus
    run("quartz", corpus), run("quartz", other)
    adapter = run("finetune", corpus).adapter
    pools.save(ModelPool(), name="taught", models=[adapter])
    review = studies.create_study(
        name="review", corpus="calls", protocol="review", systems=["kestrel"], owner=ensure_account("owner")
    )
    visitor(review).post(decision="rejected", comment=f"Not {PHRASE}")
    owner.post("/import/", {"files": SimpleUploadedFile("again.jsonl", samples.jsonl(lines(PHRASE)).encode())})
    owner.get(corpus.get_absolute_url(), {"q": PHRASE})
    assert holding(tmp_path) >= (
        {"data", "replies.sqlite3", "test.sqlite3"} if connection.vendor == "sqlite" else {"data"}
    )

    url, admin = f"/corpora/{corpus.id}/delete/", signed_in("admin")
    assert owner.post(url, {"name": "calls"}).status_code == 403
    asked = admin.post(url, {"name": "call"})
    assert adapter in asked.text and "It will be missing from: taught." in asked.text
    assert (asked.context["loss"].studies, asked.context["loss"].signed_reports) == (["review"], 1)
    assert "calls is deleted" in admin.post(url, {"name": "calls"}, follow=True).text
    assert holding(tmp_path) == set()
    assert not list((tmp_path / "adapters").iterdir())
    calls.clear()
    run("quartz", other)
    assert calls == []  # The other corpus keeps its cached replies.


def test_a_killed_deletion_shows_nothing_and_is_finished_later(
    transactional_db, settings, tmp_path, monkeypatch, load, do, visitor, owner
):
    settings.DATA_HOME = tmp_path / "home"
    create_home()
    corpus = load(lines(PHRASE)).corpus
    run = do(runs.create_run(method="quartz", corpus=corpus, models=["keeps-1"]))
    study = studies.create_study(
        name="review", corpus="calls", protocol="review", systems=["kestrel"], owner=ensure_account("owner")
    )
    (expert := visitor(study)).post(decision="rejected", comment=f"Not {PHRASE}")
    pages = [each.get_absolute_url() for each in (corpus, corpus.documents.last(), run, run.selections.last(), study)]

    class Killed(BaseException):
        pass

    def killed(work, name):
        def kill(*arguments):
            raise Killed

        with monkeypatch.context() as patch, pytest.raises(Killed):
            patch.setattr(removal, name, kill)
            work()

    monkeypatch.setattr(arrivals, "_SLOW_ROWS", 1)
    killed(lambda: removal.remove_corpus(corpus, None), "_sweep")
    assert Document._base_manager.count() == 9
    assert not any(model.objects.exists() for model in (Corpus, Document, Summary, Run))
    assert [owner.get(page).status_code for page in pages] == [404, 404, 404, 404, 403]
    assert (expert.client.get(expert.url).status_code, expert.client.get(expert.link).status_code) == (403, 410)

    killed(arrivals.clear_abandoned, "_scrub")
    with transaction.atomic():
        arrivals.clear_abandoned()
    assert not Corpus._base_manager.exists() and Arrival.objects.exists()
    load(lines("oslo"))  # Any import finishes it, and the name is free again.
    assert holding(settings.DATA_HOME) == set() and not Arrival.objects.exists()
    assert Event.objects.filter(action="signed", corpus="calls").count() == 1


def test_the_command_asks_first_and_takes_the_copies_of_abstracts(command):
    audit, other = audited.audit(), auditing.small_audit("other")
    error_analysis.create(audit, audit.raters.get(name="talker"), owner=None)
    examples = [asdict(Labelled(each, {"1": True})) for each in (audited.abstract(1), Abstract("x", "Other", "Text."))]
    CheckJob.objects.filter(run=checking.queue_local(other)).update(examples=examples)
    with pytest.raises(UserError, match="only an administrator"):
        removal.remove_corpus(audit.corpus, ensure_account("owner"))
    for confirmation in ([], ["--confirm", "audited"]):
        with pytest.raises(UserError, match="Nothing was deleted"):
            command("delete", "--corpus", "audited trials", *confirmation)
    gone = json.loads(command("delete", "--corpus", "audited trials", "--confirm", "audited trials", "--json"))
    assert (gone["texts"], gone["ratings"], len(gone["studies"]), len(gone["derived_corpora"])) == (7, 9, 3, 1)
    assert list(Corpus.objects.all()) == [other.corpus]
    assert [each["abstract"]["id"] for each in CheckJob.objects.get().examples] == ["x"]
