"""Past a limit, a refusal that names it. Limits are lowered here, so that the files stay small."""

import json
import re
import tracemalloc
from pathlib import Path

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.test import Client

from apps.annotation import crowd
from apps.annotation.definition import template_setting
from apps.corpus.importing import import_files
from apps.corpus.models import Corpus
from secondread import limits
from secondread.errors import UserError
from secondread.formats import json_records, source, spool, tables
from secondread.formats.bibliography import read_abstracts
from secondread.formats.dialogues import Options, read_dialogues
from secondread.formats.ratings import read_ratings
from secondread.reporting.sheets import workbook
from tests import calls, samples, transcripts

CSV = "id,dialogue\n" + "".join(f"{n},A: Hello\n" for n in range(9))
BOOK = workbook({"Data": [["item", "ann", "bo"], *([n, 1, 2] for n in range(9))]})
DEEP = "[" * 101 + "]" * 101
ALIASES = "a0: &a0 {x: 1}\n" + "".join(f"a{n + 1}: &a{n + 1} {{<<: [*a{n}, *a{n}]}}\n" for n in range(40))


def dialogues(files):
    return import_files(files, corpus="calls", options=Options(language="en"))


def definition(files):
    return template_setting(*files)


@pytest.mark.parametrize(
    ("read", "name", "content", "lowered", "message"),
    [
        (dialogues, "a.zip", calls.zipped({"a.wav": bytes(2000)}), {"STREAMED": 1000}, "when unpacked"),
        (dialogues, "a.zip", calls.zipped({"a.txt": bytes(10**6)}), {"DOCUMENT": 10**5}, "over 200 times its size"),
        (dialogues, "a.zip", calls.zipped(calls.FILES), {"FILES": 1}, "more than 1 files"),
        (dialogues, "a.zip", calls.zipped(calls.FILES), {"DOCUMENT": 60}, "more than 100,000 files"),
        (dialogues, "a.zip", calls.zipped({"a.txt": CSV, "b.txt": CSV}), {"HELD": 150}, "b.txt: brings the files"),
        (dialogues, "a.srt", calls.SRT, {"DOCUMENT": 60}, "the most for a file of its kind"),
        (dialogues, "a.docx", transcripts.WORD, {"TAGS": 9}, "more than 9 XML tags"),
        (dialogues, "a.docx", transcripts.docx("<w:a>" * 101 + "</w:a>" * 101), {}, "nested more than 100"),
        (dialogues, "a.csv", CSV, {"STREAMED_ROWS": 5}, "more than 5 rows"),
        (dialogues, "a.csv", CSV.replace("1,", '1,"'), {"RECORD": 50}, "line 3: this record is longer than 50"),
        (dialogues, "a.csv", CSV, {"DIALOGUE_COLUMNS": 1}, "more than 1 columns"),
        (dialogues, "a.csv", "speaker,text\n" + "A,Hi\n" * 9, {"TURNS": 5}, "line 7: the dialogue has more than 5"),
        (dialogues, "a.jsonl", samples.jsonl(samples.lines()), {"RECORD": 50}, "line 1: this record is longer"),
        (dialogues, "a.jsonl", samples.jsonl(samples.lines()), {"TEXT": 5}, 'starts "Good note 0.…" is longer'),
        (dialogues, "a.jsonl", samples.jsonl(samples.lines()), {"SYSTEMS": 1}, "more than 1 systems"),
        (dialogues, "a.json", f'{{"dialogue": "Hi", "x": {DEEP}}}', {}, "nested more than 100"),
        (dialogues, "a.csv", f'dialogue\n"{{""x"": {DEEP}}}"', {}, "nested more than 100"),
        (read_ratings, "a.xlsx", BOOK, {"HELD": len(BOOK)}, "when unpacked"),
        (read_ratings, "a.xlsx", BOOK, {"HELD_CELLS": 20}, "more than 20 cells"),
        (read_ratings, "a.csv", CSV, {"HELD_ROWS": 5}, "more than 5 rows"),
        (read_ratings, "a.csv", CSV, {"COLUMNS": 1}, "more than 1 columns"),
        (read_ratings, "a.yaml", ALIASES, {}, "once its aliases are spelt out"),
        (read_ratings, "a.yaml", DEEP, {}, "nested more than 100"),
        (read_abstracts, "a.xml", "<a>" * 101 + "</a>" * 101, {}, "nested more than 100"),
        (read_abstracts, "a.txt", "A trial\nWe randomised 40 adults.", {"TEXT": 20}, "longer than 20"),
        (definition, "a.json", f'{{"x": {DEEP}}}', {}, "nested more than 100"),
        (definition, "a.toml", "x = " + "[" * 5000, {}, "nested too deeply"),
    ],
    ids=lambda value: value[-30:] if isinstance(value, str) else "",
)  # fmt: skip
def test_a_file_past_a_limit_is_refused(monkeypatch, read, name, content, lowered, message):
    for limit, value in lowered.items():
        monkeypatch.setattr(limits, limit, value)
    with pytest.raises(UserError, match=message):
        read([samples.source(name, content)])
    assert not Corpus._base_manager.exists()


def test_a_request_past_a_limit_is_refused_on_pages_and_in_the_api(owner, api, study, monkeypatch, settings):
    def files(count, size):
        return [SimpleUploadedFile(f"{n}.txt", b"A: Hello" + b"." * size) for n in range(count)]

    monkeypatch.setattr(limits, "TYPED", 1000)
    monkeypatch.setattr(limits, "UPLOAD", 5000)
    settings.DATA_UPLOAD_MAX_MEMORY_SIZE, settings.DATA_UPLOAD_MAX_NUMBER_FILES = 1000, 2
    for client, url, field in ((owner, "/import/", "files"), (api.client, "/api/imports/", "file")):
        for data, message in (
            ({field: files(1, 5000)}, "An upload may have 0 MB"),
            ({field: files(3, 1)}, "Put them in a zip"),
            ({"corpus": "x" * 1001}, "typed or pasted"),
        ):
            response = client.post(url, data)
            assert (response.status_code, message in response.text) == (413, True)
        assert client.post(url, {field: files(1, 2000), "corpus": "c", "language": "en"}).status_code < 400
    assert api.post("quick-check/", text="x" * 1001).status_code == 413
    secret = crowd.open_link(study, address="").url.split("/")[-2]
    for url in ("/sign-in/", f"/api/crowd/{secret}/"):
        assert Client().post(url, {"file": files(1, 2000)}).status_code == 413
    assert api.get(f"studies/{2**63}/").status_code == owner.get(f"/studies/{2**63}/").status_code == 404
    for body in (f'{{"text": {DEEP}}}', '{"text": "\\ud800"}', '{"text": NaN}', "[]"):
        assert api.client.post("/api/quick-check/", body, "application/json").json()["detail"].startswith("The body")


@pytest.mark.parametrize("suffix", ["jsonl", "csv"])
def test_an_import_holds_only_a_part_of_its_file(tmp_path, monkeypatch, suffix):
    for module, name in (
        (json_records, "_BLOCK"),
        (source, "_BLOCK"),
        (tables, "_PART"),
        (spool, "_KEPT"),
        (spool, "_BATCH"),
    ):
        monkeypatch.setattr(module, name, 50_000)
    rows = [{"id": n, "dialogue": "A: " + "x" * 20_000} for n in range(200)]
    file = tmp_path / f"a.{suffix}"
    lines = tables.csv_lines([rows[0], *(row.values() for row in rows)]) if suffix == "csv" else samples.jsonl(rows)
    file.write_text("".join(lines))
    dialogues([samples.source("first.txt", "A: What is loaded once does not count.")])
    tracemalloc.start()
    try:
        assert dialogues([file]).dialogues == 200
        assert tracemalloc.get_traced_memory()[1] < file.stat().st_size / 2
    finally:
        tracemalloc.stop()


def test_rows_of_one_dialogue_are_joined_however_far_apart(monkeypatch):
    monkeypatch.setattr(spool, "_KEPT", 1000)
    file = samples.source("a.csv", "id,speaker,text\n" + "".join(f"{n % 5},A,{n}\n" for n in range(15)))
    found = read_dialogues(file, Options(language="en")).dialogues
    assert [[int(turn["text"]) for turn in d.turns] for d in found] == [[n, n + 5, n + 10] for n in range(5)]


def test_an_object_around_the_records_may_be_longer_than_a_record(monkeypatch):
    monkeypatch.setattr(limits, "RECORD", 300)
    file = samples.source("a.json", json.dumps({"version": 1, "data": samples.lines(), "by": "me"}))
    assert len(read_dialogues(file).dialogues) == 6


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16", "cp1252"])
@pytest.mark.parametrize("shift", range(4))
def test_the_encoding_is_told_from_wherever_the_text_leaves_ascii(monkeypatch, encoding, shift):
    monkeypatch.setattr(source, "_BLOCK", 64)
    text = "a" * (252 + shift) + "Été à l’hôpital. " * 20
    assert samples.source("a.txt", text.encode(encoding)).text() == text


def test_a_reports_own_zip_can_be_imported_as_ratings(study, visitor, command, tmp_path):
    for _ in range(2):
        visitor(study).finish()
    command("study", "report", study.name, "--output", tmp_path / "report.zip")
    command("study", "import", "again", tmp_path / "report.zip")
    own, again = (json.loads(command("study", "report", name, "--json")) for name in (study.name, "again"))
    assert again["questions"]["preference"]["ratings"] == own["questions"]["preference"]["ratings"] == 12


def test_the_manual_states_every_limit():
    rows = re.findall(
        r"\| ([\d,]+)( MB)?[^|]*\| `(\w+)` \|", (Path(__file__).parents[2] / "docs/limits.md").read_text()
    )
    stated = {name: int(number.replace(",", "")) * (limits.MB if unit else 1) for number, unit, name in rows}
    assert stated == {name: value for name, value in vars(limits).items() if name.isupper() and name != "MB"}
