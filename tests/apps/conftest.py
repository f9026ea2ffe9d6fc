"""The cast: a researcher who owns the study, annotators who come by link, and an outsider with an account."""

import io

import pytest
from django.core.management import call_command
from django.test import Client

from apps.annotation import people
from apps.annotation.studies import create_study
from apps.core.accounts import ensure_account
from apps.corpus.importing import import_files
from secondread.formats.dialogues import Options
from tests import samples
from tests.pages import Page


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
        return create_study(corpus=corpus, protocol=protocol, owner=ensure_account("owner"), **options)

    return make_study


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
