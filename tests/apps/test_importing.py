import json
import os

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from apps.core.accounts import ensure_account
from apps.corpus import queries, uploads
from apps.corpus.importing import import_files
from apps.corpus.models import Corpus, Document, Summary
from apps.pipeline import runs
from secondread.errors import UserError
from secondread.formats.dialogues import Options
from tests import samples


def test_importing_again_adds_nothing(load):
    load(samples.lines())
    again = load(samples.lines())
    assert (again.dialogues, again.summaries, again.already_there, Summary.objects.count()) == (0, 0, 6, 12)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"dialogue": "A: other"}, 'calls.jsonl, line 2: "call-1" is already in calls, with different text'),
        ({"summaries": {"kestrel": "other"}}, 'line 2: "call-1" already has a different "kestrel" summary'),
    ],
)
def test_a_known_id_with_other_text_is_reported_and_nothing_is_stored(load, change, message):
    corpus = load(samples.lines(2)).corpus
    before = list(queries.dialogue_lines(corpus))
    records = samples.lines(700)
    records[1] |= change
    with pytest.raises(UserError, match=message):
        load(records)
    assert list(queries.dialogue_lines(corpus)) == before


def test_one_bad_file_stores_none_of_them():
    sources = [samples.source("a.txt", "A: Hello there"), samples.source("b.json", "{")]
    with pytest.raises(UserError, match=r"b\.json, line 1"):
        import_files(sources, corpus="calls", options=Options())
    assert not Corpus.objects.exists()


def test_ids_are_scoped_by_split(load):
    for split in ("train", "test"):
        load([{"id": 0, "dialogue": f"A: This is for {split}"}], split=split)
    assert [document.key for document in Document.objects.all()] == ["train/0", "test/0"]


def test_a_split_given_twice_must_agree(load):
    with pytest.raises(UserError, match='its split is "dev", but "test" was asked for'):
        load([{"dialogue": "A: Hello", "split": "dev"}], split="test")


def test_the_mts_dialog_files_fit_in_one_corpus(public_data, command):
    files = {"train": "TrainingSet", "dev": "ValidationSet", "test": "TestSet-1-MEDIQA-Chat-2023"}
    for split, name in [*files.items(), ("dev", "Automatic-Summaries-ValidationSet")]:
        command("import", public_data / f"mts-dialog/MTS-Dialog-{name}.csv", "--corpus", "mts", "--split", split)
    assert (Document.objects.count(), Summary.objects.count()) == (1501, 1901)


def test_summaries_made_elsewhere_join_by_id_or_by_line(load):
    corpus = load(samples.lines(2)).corpus
    load([{"id": "call-1", "summary": "By id."}], system="heron")
    import_files([samples.source("out.txt", "First.\r\nSecond.\r\n")], corpus="calls", options=Options(system="bart"))
    summaries = list(queries.dialogue_lines(corpus))[1]["summaries"]
    assert (summaries["heron"], summaries["bart"]) == ("By id.", "Second.")
    with pytest.raises(UserError, match="has 1 line, but calls has 2 dialogues"):
        import_files([samples.source("out.txt", "Only one.")], corpus="calls", options=Options(system="t5"))
    with pytest.raises(UserError, match='"call-9" has no dialogue here or in calls'):
        load([{"id": "call-9", "summary": "Lost."}])


def test_a_file_of_summaries_is_not_taken_for_one_dialogue(load):
    load(samples.lines(3))
    with pytest.raises(UserError, match="looks like summaries"):
        import_files([samples.source("out.txt", "One.\nTwo.\nThree.\n")], corpus="calls", options=Options())


def test_another_letter_case_is_the_same_corpus_and_split(load):
    load(samples.lines(), corpus="calls", split="dev")
    assert load(samples.lines(), corpus="Calls", split="Dev").already_there == 6


def test_a_detected_language_can_be_corrected(load):
    records = [{"id": 1, "dialogue": "Doctor: Hi\nPatient: Hello\nDoctor: Bye"}]
    assert load(records).corpus.documents.get().language == "en"
    assert load(records, language="French").corpus.documents.get().language == "fr"


def test_a_researcher_can_delete_a_corpus_until_someone_has_rated_it(make_study, visitor, owner, outsider):
    study = make_study()
    url = f"/corpora/{study.corpus_id}/delete/"
    runs.create_run(method="quartz", corpus=study.corpus)
    visitor(study)
    assert "That is not its name" in owner.post(url, {"name": "call"}).text
    assert "only an administrator" in outsider.post(url, {"name": "calls"}).text
    owner.post(url, {"name": "calls"})
    assert not Document.objects.exists()
    rated = make_study()
    visitor(rated).post(preference="A")
    assert "has ratings of this corpus" in owner.post(f"/corpora/{rated.corpus_id}/delete/", {"name": "calls"}).text
    assert Document.objects.count() == 6


def test_an_export_keeps_unknown_keys_and_imports_back_unchanged(load, command):
    line = {
        "id": "call-7",
        "language": "fr",
        "split": "test",
        "label": "chute",
        "turns": [{"speaker": "médecin", "text": "Allô ? 🙂\nOui : j’écoute", "start": 1.5}],
        "summaries": {"reference": "Chute.", "mine": "=Tombée."},
        "selected": "mine",
        "ward": {"beds": [1, None]},
        "text": "kept too",
    }
    load([line])
    assert json.loads(command("export", "--corpus", "calls")) == line


@pytest.mark.parametrize(
    ("search", "found"),
    [
        ("EPAULE droite", ["a"]),
        ('"droite épaule"', []),
        ("mal", ["a", "b"]),
        ("100%", ["b"]),
        ("_", []),
        ("\x00", ["a", "b"]),
    ],
)
def test_search_ignores_case_and_accents_and_has_no_wildcards(load, search, found):
    corpus = load(
        [{"id": "a", "dialogue": "P: Mal à l’épaule droite"}, {"id": "b", "dialogue": "P: Mal à 100%"}]
    ).corpus
    assert [document.external_id for document in queries.documents(corpus, search=search)] == found


def test_an_upload_is_previewed_then_mapped_then_stored(owner, settings, tmp_path):
    settings.DATA_HOME = tmp_path
    file = SimpleUploadedFile("week 1.csv", b'key,talk,draft\nk1,"Doctor: Any pain?\nPatient: In my knee.",Knee pain.')
    url = owner.post("/import/", {"files": file}).url
    assert "no column holds the dialogue" in owner.get(url).text
    fields = {"corpus": "week", "column-0": "id", "column-1": "dialogue", "column-2": "summary:draft"}
    assert "summaries by draft" in owner.post(url, fields | {"preview": "1"}).text
    assert not Corpus.objects.exists()
    assert "Added 1 dialogue and 1 summary to week." in owner.post(url, fields, follow=True).text
    assert "Knee pain." in owner.get(Document.objects.get(external_id="k1").get_absolute_url()).text
    assert not list((settings.DATA_HOME / "uploads").iterdir())


def test_only_our_own_old_uploads_are_cleared(settings, tmp_path):
    settings.DATA_HOME = tmp_path
    user = ensure_account()
    uploads.stage(user, [samples.source("old.txt", "A: Hello")])
    (tmp_path / "uploads" / "photos").mkdir()
    for folder in (tmp_path / "uploads").iterdir():
        os.utime(folder, (0, 0))
    key = uploads.stage(user, [samples.source("new.txt", "A: Hello")])
    assert {folder.name for folder in (tmp_path / "uploads").iterdir()} == {"photos", f"{user.id}-{key}"}


def test_an_unreadable_upload_says_why(owner):
    page = owner.post("/import/", {"files": SimpleUploadedFile("a.json", b"[{]")}, follow=True)
    assert "a.json, line 1: is not valid JSON" in page.text
