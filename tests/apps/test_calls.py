"""Importing timed transcripts, and their recordings."""

import gzip
import json
import re

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from apps.corpus import queries, recordings
from apps.corpus.importing import import_files
from apps.corpus.models import Corpus, Document, Recording
from apps.site.removal import remove_corpus
from secondread.errors import UserError
from secondread.formats.dialogues import Options
from secondread.records import spoken
from tests import samples, transcripts
from tests.calls import FILES, SRT, TURNS, wav, zipped

WITH_AUDIO = FILES | {"chute.WAV": wav()}


@pytest.fixture(autouse=True)
def folder(settings, tmp_path):
    settings.DATA_HOME = tmp_path
    return tmp_path / "recordings"


def add(files, corpus="calls", **options):
    sources = [samples.source(*file) for file in files.items()]
    return import_files(sources, corpus=corpus, options=Options(language="fr", **options))


def test_simsamu_imports_from_its_raw_files_with_the_published_turns(public_data):
    data = public_data / "simsamu"
    published = [json.loads(line) for line in (data / "calls.jsonl").read_text().splitlines()]
    raw = import_files([*data.glob("*.rttm"), *sorted(data.glob("*.srt"))], corpus="raw", options=Options())
    lines = list(queries.dialogue_lines(raw.corpus))
    assert (len(lines), raw.notes) == (61, [])
    assert [{"id": d["id"], "language": d["language"], "turns": spoken(d["turns"])} for d in lines] == published

    whole = import_files([data], corpus="whole", options=Options())
    assert str(whole) == "Added 61 dialogues and 0 summaries to whole. Left out: LICENSE and metadata.csv."
    assert list(queries.dialogue_lines(whole.corpus)) == lines


def test_times_join_a_stored_dialogue_and_survive_an_export(load):
    line = {"id": "chute", "language": "fr", "turns": spoken(TURNS)}
    load([line])
    assert (add(FILES).already_there, load([line]).already_there) == (1, 1)
    assert Document.objects.get().turns == TURNS
    exported = list(queries.dialogue_lines(Corpus.objects.get()))
    assert exported[0]["turns"][2] == {"speaker": "médecin", "text": "Quel âge a-t-elle ?", "start": 65, "end": 66}
    assert load(exported, corpus="again").corpus.documents.get().turns == TURNS


def test_summaries_may_come_before_their_call():
    assert add({"drafts.csv": "id,summary\nchute,Une chute."} | FILES).summaries == 1


def test_speakers_cannot_be_changed_afterwards():
    add({"chute.srt": SRT})
    with pytest.raises(UserError, match='"chute" is already in calls, with other speakers'):
        add(FILES)


def test_a_recording_is_stored_once_and_privately(folder):
    assert (add(WITH_AUDIO).recordings, add(WITH_AUDIO).recordings) == (1, 0)
    [path] = folder.iterdir()
    assert (path.read_bytes(), path.stat().st_mode & 0o777, folder.stat().st_mode & 0o777) == (wav(), 0o600, 0o700)
    with pytest.raises(UserError, match="already has a different recording"):
        add({"chute.wav": wav(2)})
    assert [*folder.iterdir()] == [Document.objects.get().recording.path]


def test_a_recording_may_come_later_and_needs_its_split_only_if_ids_repeat():
    document = add(FILES, split="dev").corpus.documents.get()
    assert not recordings.has_recording(document.id)
    add({"Chute.wav": wav()})
    assert recordings.has_recording(document.id)
    add(FILES, split="test")
    with pytest.raises(UserError, match="could be the recording of dev/chute and test/chute"):
        add({"chute.wav": wav()})
    assert add({"chute.wav": wav()}, split="test").recordings == 1


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({"other.m4a": wav()}, "other.m4a: has no transcript"),
        ({"b.srt": SRT, "b.m4a": "version https://git-lfs.github.com/spec/v1"}, "b.m4a: is not a recording"),
        ({"drafts.csv": "id,summary\nother,Lost."}, '"other" has no dialogue'),
        ({"chute.mp3": b"ID3"}, "chute.mp3: differs from chute.WAV"),
    ],
)
def test_a_failed_import_leaves_nothing_behind(folder, files, message):
    with pytest.raises(UserError, match=message):
        add(WITH_AUDIO | files)
    assert (Corpus.objects.count(), [*folder.glob("*")]) == (0, [])


def test_deleting_a_corpus_deletes_its_recordings(folder, django_capture_on_commit_callbacks):
    corpus, other = add(WITH_AUDIO).corpus, add(WITH_AUDIO, corpus="other").corpus
    with django_capture_on_commit_callbacks(execute=True):
        remove_corpus(corpus, None)
    assert [*folder.iterdir()] == [other.documents.get().recording.path]


def test_only_an_account_hears_a_recording_and_can_seek_in_it(owner, client):
    page = add(FILES).corpus.documents.get().get_absolute_url()
    assert (owner.get(f"{page}audio").status_code, 'class="play"' in owner.get(page).text) == (404, False)
    add({"chute.wav": wav()})
    buttons = re.findall(r'data-start="(.*?)".*?>(.*?)<', owner.get(page, headers={"Accept-Language": "fr"}).text)
    assert buttons == [("0.5", "0:00"), ("2.4", "0:02"), ("65", "1:05")]
    assert owner.get(f"{page}audio").getvalue() == wav()
    part = owner.get(f"{page}audio", headers={"Range": "bytes=8-11"})
    assert (part.status_code, part["Content-Type"], part.getvalue()) == (206, "audio/wav", b"WAVE")
    assert (part["Content-Range"], part["Cache-Control"]) == (f"bytes 8-11/{len(wav())}", "no-store")
    assert "/sign-in/" in client.get(f"{page}audio").url


def test_a_lost_file_is_not_found_until_it_is_imported_again(owner):
    url = add(WITH_AUDIO).corpus.documents.get().get_absolute_url() + "audio"
    Recording.objects.get().path.unlink()
    assert owner.get(url).status_code == 404
    add({"chute.wav": wav()})
    assert owner.get(url).getvalue() == wav()


def test_a_zip_is_previewed_then_imported(owner):
    file = SimpleUploadedFile("week.zip", zipped(WITH_AUDIO | {"b.srt": SRT, "LICENSE": "MIT"}))
    url = owner.post("/import/", {"files": file}).url
    page = owner.get(url).text
    for words in ("<b>2 dialogues</b> in French.", "1 recording.", "b.srt has no .rttm", "Left out: LICENSE."):
        assert words in page
    assert "Added 1 recording. b.srt has no .rttm" in owner.post(url, {"corpus": "week"}, follow=True).text

    url = owner.post("/import/", {"files": SimpleUploadedFile("b.wav", wav())}).url
    assert "b.wav: has no transcript" in owner.get(url).text
    assert "these stored dialogues: b" in owner.post(url, {"corpus": "week", "preview": "1"}).text


def test_the_api_takes_a_calls_files(api):
    files = [SimpleUploadedFile(name, samples.source(name, content).data) for name, content in WITH_AUDIO.items()]
    result = api.client.post("/api/imports/", {"file": files, "corpus": "calls"}).json()
    assert (result["dialogues"], result["recordings"], result["notes"]) == (1, 1, [])
    assert Document.objects.get().turns == TURNS


def test_one_transcript_is_previewed_with_its_speakers_and_leads_to_its_page(owner):
    text = transcripts.vtt(*["<v Smith, Anne &lt;Sales&gt;>Hello."] * 4, "Who?")
    url = owner.post("/import/", {"files": SimpleUploadedFile("weekly.vtt", text.encode())}).url
    preview = owner.get(url).text
    for words in ("the last at 0:05", "<bdi>Smith, Anne &lt;Sales&gt;</bdi> <b>4</b>", "<bdi>No name</bdi> <b>1</b>"):
        assert words in preview
    page = owner.post(url, {"corpus": "meetings"}, follow=True)
    assert page.redirect_chain == [(Document.objects.get(external_id="weekly").get_absolute_url(), 302)]
    assert "<time>0:01</time><b>Smith, Anne &lt;Sales&gt;</b>" in page.text


def test_a_meeting_s_page_is_compressed_and_a_short_dialogue_s_is_not(owner, load):
    turns = [{"speaker": "Jo", "text": f"Point <{n}>."} for n in range(1500)]
    load([{"id": "long", "turns": turns}, {"id": "short", "turns": turns[:60]}], language="en")
    long, short = (owner.get(d.get_absolute_url(), headers={"Accept-Encoding": "gzip"}) for d in Document.objects.all())
    shown = re.findall(r'id="turn-(\d+)".*?Point &lt;(\d+)&gt;', gzip.decompress(long.content).decode())
    assert shown == [(str(n), str(n)) for n in range(1500)]
    assert "Point &lt;59&gt;" in short.text
