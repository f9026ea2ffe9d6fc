"""`make dump`: fills every table with made-up data, and adds a backup of that to tests/data/dumps.

It is written as a test only for the fixtures. pytest does not collect it unless it is named.
"""

import json
import os
import subprocess
import sys
import zipfile

import pytest
from django.apps import apps
from django.db import connection
from django.db.migrations.recorder import MigrationRecorder
from django.test import Client

from apps.annotation import adjudication, crowd, rating
from apps.annotation.models import LinkHolder
from apps.consort.models import SentenceFilter
from apps.core.accounts import ensure_account
from apps.core.home import create_home
from apps.corpus import arrivals
from apps.corpus.importing import import_files
from apps.corpus.models import Arrival, Corpus, Document
from apps.pipeline import claims, runs
from apps.pipeline.models import CachedReply, Run, Worker
from secondread.formats.dialogues import Options
from tests import calls, dumps, samples
from tests.apps.test_accessibility import fetch_pages

ODD = {"zebra": 1, "a": {"long key": [1e22, 2**62, "é🚑"], "b": None}}


@pytest.fixture
def home(settings, tmp_path):
    settings.DATA_HOME, settings.SECRET_KEY = tmp_path, "made up for the dumps"
    (tmp_path / "secret-key").write_text(settings.SECRET_KEY)
    create_home()
    return tmp_path


def fill_the_rest(api, load, make_study, visitor, do):
    """What the walk through every page leaves empty."""
    do(Run.objects.filter(method="hints").last())
    files = [samples.source(name, content) for name, content in (calls.FILES | {"chute.wav": calls.wav(0)}).items()]
    import_files(files, corpus="enregistrés", options=Options())
    load([line | ODD for line in samples.lines(2)], "odd")
    study = make_study(name="disputed", items=3)
    crowd.open_link(study, address="")
    first, second = visitor(study), visitor(study)
    opening = first.page
    first.finish()
    first.post(opening, preference=opening.good_side, version=1, comment="Relu : « ça va » 🚑")
    second.post(preference="tie")
    second.post(preference="tie")
    item = second.rater.assignments.filter(state="rated").first().item_id
    adjudication.settle(study.raters.get(role="owner"), rating.Submission(item, 0, {"preference": "A"}))
    facts = Corpus.objects.get(name="facts")
    assert api.post(f"corpora/{facts.id}/standing-questions/", changes=[{"question": "What about size?"}]).json()
    SentenceFilter.objects.create(name="made up", saved=bytes(range(256)), figures={})
    under_way = runs.create_run(method="summarise", corpus=facts, models=["keeps-2"])
    Worker.objects.update(host="laptop", pid=1, process_table="")
    claims.take(under_way.id, Worker.objects.first())
    CachedReply.objects.create(corpus=facts, key="made up", body="{}")
    LinkHolder.objects.get_or_create(rater=second.rater, user=ensure_account("outsider"))
    Client().post("/sign-in/", {"username": "owner", "password": "not the one"})
    arrival = Arrival.objects.create(key="cut short")
    arrival.marks.create(table="corpus.document", owner=facts.id, after=arrivals.last_id(Document))
    arrival.amendments.create(document=facts.documents.first(), values={"label": "never shown"})


def test_make_dump(transactional_db, home, settings, owner, api, load, make_study, graded_study, visitor, do, command):
    fetch_pages(owner, load, graded_study, visitor, do)
    fill_the_rest(api, load, make_study, visitor, do)
    models = apps.get_models(include_auto_created=True)
    empty = {model._meta.db_table for model in models if not model._base_manager.exists()} - dumps.UNUSED
    assert not empty, f"Give these tables a row in fill_the_rest: {sorted(empty)}"

    path = dumps.FOLDER / f"after-{MigrationRecorder.Migration.objects.count():03}-migrations.zip"
    assert not path.exists(), "This schema has its dump already."
    expected = dumps.exports(command)
    where = {"SECONDREAD_HOME": str(home), "DATABASE_URL": f"sqlite:///{connection.settings_dict['NAME']}"}
    backup = home / "backup.zip"
    subprocess.run([sys.executable, settings.ROOT / "manage.py", "backup", backup], env=os.environ | where, check=True)
    with zipfile.ZipFile(backup) as loose, zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED, compresslevel=9) as tight:
        for name in loose.namelist():
            tight.writestr(name, loose.read(name))
        tight.writestr(dumps.EXPORTS, json.dumps(expected, ensure_ascii=False))
