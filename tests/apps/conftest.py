"""The cast: a researcher who owns the study, annotators who come by link, and an outsider with an account."""

import io
import os
import socket

import pytest
from django.core.management import call_command
from django.test import Client
from django.utils import timezone

from apps.annotation import people
from apps.annotation.studies import create_study
from apps.core.accounts import api_token, ensure_account
from apps.corpus.importing import import_files
from apps.pipeline import adapters, execution, planning, runs, tuning
from apps.pipeline.models import Worker
from secondread.engines.cache import ReplyCache
from secondread.formats.dialogues import Options
from tests import samples
from tests.pages import Page
from tests.scripted import ScriptedEngine, scripted_pool, scripted_tune


@pytest.fixture(autouse=True)
def _database(db):
    pass


def signed_in(name):
    client = Client()
    client.force_login(ensure_account(name))
    return client


@pytest.fixture
def owner():
    return signed_in("owner")


@pytest.fixture
def outsider():
    return signed_in("outsider")


@pytest.fixture
def load():
    def load(records, corpus="calls", **options):
        source = samples.source("calls.jsonl", samples.jsonl(records))
        return import_files([source], corpus=corpus, options=Options(**options))

    return load


@pytest.fixture
def make_study(load):
    def make_study(protocol="pairwise", items=6, records=None, **options):
        corpus = load(records or samples.lines(items)).corpus
        options = {"name": "kestrel against osprey", "systems": samples.SYSTEMS, "raters_per_item": 2} | options
        return create_study(corpus=corpus.name, protocol=protocol, owner=ensure_account("owner"), **options)

    return make_study


@pytest.fixture
def graded_study(make_study):
    def graded_study(protocol, items=4, systems="abc", **options):
        return make_study(protocol, records=samples.graded(items, systems), systems=list(systems), **options)

    return graded_study


@pytest.fixture
def api():
    return Api(api_token(ensure_account("owner"), name=""))


class Api:
    def __init__(self, token=""):
        self.client = Client(headers={"Authorization": f"Token {token}"} if token else {})

    def get(self, url):
        return self.client.get(f"/api/{url}")

    def post(self, url, **data):
        return self.client.post(f"/api/{url}", data, content_type="application/json")

    def acting_as(self, token=""):
        return Api(token)


@pytest.fixture
def study(make_study):
    return make_study()


class Visitor:
    """Someone with a personal link, and the page in front of them."""

    def __init__(self, study, **options):
        [link] = people.invite(study, address="", count=1, **options)
        self.link, self.secret = link.url, link.url.split("/")[-2]
        self.rater = study.raters.get(name=link.name)
        self.url = f"/studies/{study.id}/rate/"
        self.client = Client()
        self.page = self.read(self.client.post(self.link, follow=True))

    def read(self, response):
        self.page = Page(response.content.decode(), response.status_code)
        return self.page

    def get(self, url=None):
        return self.read(self.client.get(url or self.url, follow=True))

    def post(self, page=None, **answers):
        return self.read(self.client.post(self.url, (page or self.page).fields | answers))

    def finish(self):
        while self.page.has_item:
            self.post(preference=self.page.good_side)

    def prefer_the_best(self, *questions, items=10**6):
        """In a pairwise study of `samples.graded`."""
        while self.page.has_item and (items := items - 1) >= 0:
            first, second = samples.grades(self.page.summaries)
            self.post(**dict.fromkeys(questions or ["preference"], "AB"[second < first]))
        return self


@pytest.fixture
def visitor():
    return Visitor


@pytest.fixture
def command():
    def command(*arguments):
        output = io.StringIO()
        call_command(*map(str, arguments), stdout=output, stderr=io.StringIO())
        return output.getvalue()

    return command


@pytest.fixture(autouse=True)
def _laptop(monkeypatch):
    monkeypatch.setattr(planning, "has_large_gpu", lambda: False)


@pytest.fixture
def worker():
    return Worker.objects.create(host=socket.gethostname(), pid=os.getpid(), queues=["cpu"], seen_at=timezone.now())


@pytest.fixture
def calls():
    return []


@pytest.fixture
def do(monkeypatch, tmp_path, worker, calls):
    monkeypatch.setattr(tuning, "tune", lambda job, waiting: scripted_tune(job, calls))
    monkeypatch.setattr(adapters, "folder", lambda name: tmp_path / "adapters" / name)

    def do(run, engine=ScriptedEngine):
        monkeypatch.setattr(execution, "open_pool", lambda _: scripted_pool(calls, ReplyCache(tmp_path / "c"), engine))
        execution.execute(run.id, worker)
        return runs.with_counts().get(id=run.id)

    return do
