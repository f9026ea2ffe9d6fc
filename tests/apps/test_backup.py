"""Dumps of earlier schemas open whole, and a restore that fails changes nothing."""

import json
import zipfile
from decimal import Decimal

import pytest
from django.apps import apps
from django.contrib.auth.models import User
from django.test import Client

from apps.annotation.models import Study
from apps.annotation.review.models import Review
from apps.catalogue import keys
from apps.catalogue.models import AddedModel
from apps.core.home import create_home
from apps.corpus.models import Corpus, Recording
from apps.pipeline.models import Run, Selection
from apps.site.backup import contents, tables
from secondread.errors import UserError
from tests import dumps, samples

DUMPS = sorted(dumps.FOLDER.glob("*.zip"))
CHANGED = {
    "pipeline_worker": "A restore forgets the backup's workers.",
    "pipeline_claim": "They go with the workers.",
    **dict.fromkeys(("corpus_arrival", "corpus_pending", "corpus_amendment"), "An unfinished import is dropped."),
    "django_session.session_key": "It is stored as a hash.",
    "pipeline_run.worker_id": "It became a claim.",
}
"""Tables and columns whose stored values may differ, and why. A migration that moves data also gets an assertion."""
REQUEUED = ("state", "progress", "deaths", "sent_at")


@pytest.fixture
def home(transactional_db, settings, tmp_path):
    settings.DATA_HOME = tmp_path / "home"
    create_home()
    return settings.DATA_HOME


def manifest_of(path):
    with zipfile.ZipFile(path) as archive:
        return json.loads(archive.read("manifest.json"))


def rows_in(path):
    with zipfile.ZipFile(path) as archive:
        return {
            name: [
                dict(zip(table["columns"], json.loads(line), strict=True))
                for line in archive.read(f"tables/{name}.jsonl").splitlines()
            ]
            for name, table in manifest_of(path)["tables"].items()
        }


def stored_rows(model):
    def plain(value):
        return float(value) if isinstance(value, Decimal) else value

    rows = (json.loads(contents.encode_row([*map(plain, row)])) for batch in tables.batches(model) for row in batch)
    return [dict(zip(tables.columns_of(model), row, strict=True)) for row in rows]


def within(old, new):
    """`new`, less the keys that have been added since. The others must keep their order."""
    if isinstance(old, dict) and isinstance(new, dict):
        return {key: within(old[key], value) for key, value in new.items() if key in old}
    if isinstance(old, list) and isinstance(new, list) and len(old) == len(new):
        return list(map(within, old, new))
    return new


def test_every_table_has_rows_in_a_dump():
    filled = {name for path in DUMPS for name, table in manifest_of(path)["tables"].items() if table["rows"]}
    empty = {model._meta.db_table for model in apps.get_models(include_auto_created=True)} - filled - dumps.UNUSED
    assert not empty, f"No dump has a row of {sorted(empty)}. Run `make dump`, and commit the file that it adds."


@pytest.mark.parametrize("path", DUMPS, ids=lambda path: path.stem)
def test_a_dump_opens_whole(path, home, settings, command, request):
    command("restore", path, "--replace")
    models = {model._meta.db_table: model for model in apps.get_models(include_auto_created=True)}
    for table, rows in rows_in(path).items():
        if table in CHANGED:
            continue
        key = "id" if table != "django_session" else "expire_date"
        stored = {row[key]: row for row in stored_rows(models[table])}
        for row in rows:
            free = REQUEUED if table == "pipeline_run" and row["state"] == "running" else ()
            kept = {name: value for name, value in row.items() if f"{table}.{name}" not in CHANGED and name not in free}
            assert within(kept, stored.get(row[key])) == kept, f"{table} lost something. If that is meant, see CHANGED."
        assert tables.last_id(models[table]) >= manifest_of(path)["tables"][table]["last_id"]

    with zipfile.ZipFile(path) as archive:
        expected = json.loads(archive.read(dumps.EXPORTS))
        for name in manifest_of(path)["files"]:
            assert (home / name).read_bytes() == archive.read(f"files/{name}")
    assert json.dumps(within(expected, dumps.exports(command)), indent=0) == json.dumps(expected, indent=0)
    settings.SECRET_KEY = (home / "secret-key").read_text()
    assert keys.unlocked(AddedModel.objects.get()).key == "a-long-secret"
    assert Recording.objects.get().path.exists()
    assert all(review.digest == review.fingerprint("") for review in Review.objects.filter(version=1))

    (admin := Client()).force_login(User.objects.create_superuser("blind to nothing"))
    one_per_run = {selection.run_id: selection for selection in Selection.objects.filter(state="picked")}
    for each in (*Corpus.objects.all(), *Study.objects.all(), *Run.objects.all(), *one_per_run.values()):
        assert admin.get(each.get_absolute_url(), follow=True).status_code == 200
    under_way, do = Run.objects.filter(method="summarise").first(), request.getfixturevalue("do")
    assert (under_way.state, do(under_way).state) == ("queued", "done")


def rewritten(path, change):
    with zipfile.ZipFile(DUMPS[0]) as archive:
        parts = {name: archive.read(name) for name in archive.namelist()}
    manifest = json.loads(parts["manifest.json"])
    change(manifest, parts)
    with zipfile.ZipFile(path, "w") as archive:
        for name, content in (parts | {"manifest.json": json.dumps(manifest)}).items():
            archive.writestr(name, content)
    return path


def test_a_restore_that_is_refused_or_fails_changes_nothing(home, tmp_path, load, command):
    load(samples.lines(2))
    (home / "recordings").mkdir()
    (home / "recordings" / "mine.wav").write_text("mine")

    def state():
        files = {path: path.read_bytes() for path in home.rglob("*") if path.is_file() and path.suffix != ".lock"}
        return files, command("export", "--corpus", "calls"), tables.own_tables()

    def refuses(path, cause, *options):
        with pytest.raises(UserError, match=cause):
            command("restore", path, *options)
        assert state() == before

    before, bad = state(), tmp_path / "bad.zip"
    refuses(DUMPS[0], "already holds data.*--replace")
    refuses(bad, "cannot be read", "--replace")
    bad.write_bytes(DUMPS[0].read_bytes()[:-100])
    refuses(bad, "not a Second Read backup, or has been cut short", "--replace")
    for cause, change in {
        "is not a Second Read backup": lambda manifest, _: manifest.clear(),
        "from a newer version": lambda manifest, _: manifest["migrations"].append(["corpus", "9999_later"]),
        "not a path in the data folder": lambda manifest, _: manifest["files"].append("adapters/../../outside"),
        "files/secret-key is missing": lambda _, parts: parts.pop("files/secret-key"),
    }.items():
        refuses(rewritten(bad, change), cause, "--replace")
    # Found only once the old tables are out of the way, and most of the new ones are loaded.
    bad.write_bytes(rewritten(bad, lambda *_: None).read_bytes().replace(b"Too quick", b"Too quack"))
    refuses(bad, "is damaged.*annotation_exclusion", "--replace")


def test_a_backup_is_private_and_overwrites_only_a_backup(home, tmp_path, load, command):
    path = tmp_path / "backup.zip"
    for count in (1, 2):
        load(samples.lines(count))
        assert json.loads(command("backup", path, "--json"))["documents"] == count
    assert path.stat().st_mode & 0o777 == 0o600
    for other, cause in {home / "secret-key": "is not a backup", home / "uploads" / "b": "Keep backups else"}.items():
        with pytest.raises(UserError, match=cause):
            command("backup", other)
