import re
import unicodedata
import zipfile

import pytest

from secondread.errors import UserError
from secondread.formats.bundles import gather, read_bundle
from secondread.formats.dialogues import Options
from secondread.formats.turns import start_of
from tests import samples
from tests.calls import FILES, RTTM, SRT, TURNS, zipped


def read(files):
    parsed, notes = read_bundle(gather(samples.source(*file) for file in files.items()), Options(language="fr"))
    return {dialogue.id: dialogue.turns for one in parsed for dialogue in one.dialogues}, notes


def srt(*cues):
    return "".join(f"{n}\n00:00:{a:06.3f} --> 00:00:{b:06.3f}\n{text}\n\n" for n, (a, b, text) in enumerate(cues, 1))


def rttm(*segments):
    return "".join(f"SPEAKER a 1 {a} {b - a:.2f} <NA> <NA> {name} <NA> <NA>\n" for a, b, name in segments)


def said(files):
    turns, notes = read(files)
    return [(turn["speaker"], turn["text"]) for turn in turns["a"]], notes


@pytest.mark.parametrize(
    "saved",
    [
        str.encode,
        lambda text: text.replace("\n", "\r\n").encode("utf-8-sig"),
        lambda text: text.replace("\n", "\r\r\n").encode("cp1252"),
        lambda text: text.encode("utf-16"),
        lambda text: unicodedata.normalize("NFD", text).rstrip().encode(),
        lambda text: text.replace("\n", " \n").replace("\n \n", "\n").encode(),
    ],
)
def test_a_call_reads_the_same_however_it_was_saved(saved):
    assert read({name: saved(text) for name, text in FILES.items()}) == ({"chute": TURNS}, [])


@pytest.mark.parametrize(
    ("pattern", "replacement"),
    [
        (r",(\d{3})", r".\1"),
        (r"(?m)^\d\n", ""),
        (r"(?m)^\d$", "7"),
        (r"(--> .*)", r"\1 12"),
        (" --> ", "–>"),
        (r"\b00:(\d\d:)", r"\1"),
        ("Ma mère", r'{\\an8}<I>Ma</I> <font color="red">mère</font>'),
        (r"\Z", "\n4\n00:01:07,000 --> 00:01:08,000\n\n"),
    ],
)
def test_cues_may_be_written_loosely(pattern, replacement):
    assert read(FILES | {"chute.srt": re.sub(pattern, replacement, SRT)}) == ({"chute": TURNS}, [])


def test_what_was_said_is_kept_even_if_it_looks_like_markup_or_a_cue_number():
    texts = ["<NA>", "15", "ni \u200bà boire  ni à manger", "tension <9 --> hôpital", "10:30"]
    assert said({"a.srt": srt(*((n, n + 1, text) for n, text in enumerate(texts)))})[0] == [("", t) for t in texts]


def test_speakers_go_by_time_and_one_who_cuts_in_keeps_their_words():
    cues = srt((0, 20, "Long."), (5.009, 6.001, "Oui."), (10, 14, "Suite."), (21, 23, "Bien."))
    segments = rttm((21, 22, "Dr Roy"), (22, 23, "Dr Roy"), (11, 11.3, "Dr Roy"), (5.01, 6, "Dr Roy"), (0, 20, "fils"))
    turns = [("fils", "Long."), ("Dr Roy", "Oui."), ("fils", "Suite."), ("Dr Roy", "Bien.")]
    assert said({"a.rttm": segments, "a.srt": cues}) == (turns, [])


def test_a_cue_with_no_clear_speaker_is_kept_and_reported():
    cues = srt((0, 1, "Un."), (2, 3, "Deux."), (4, 5, "Trois."), (6, 7, "Quatre."))
    assert said({"a.srt": cues, "a.rttm": rttm((0, 1, "A"), (4, 7, "B"))}) == (
        [("A", "Un."), ("", "Deux."), ("B", "Trois."), ("B", "Quatre.")],
        ["The .rttm gives no one clear speaker for a.srt (line 6)."],
    )


def test_without_an_rttm_speakers_come_from_prefixes_or_are_missing():
    cues = srt((0, 1, "- Médecin : Allô ?\n- Fils : Oui,\nbonjour."), (1, 2, "Elle a mal."), (2, 3, "[S_1]: Où ?"))
    assert said({"a.srt": cues}) == (
        [("Médecin", "Allô ?"), ("Fils", "Oui, bonjour."), ("Fils", "Elle a mal."), ("S_1", "Où ?")],
        ["a.srt has no .rttm, so its speakers come from its text."],
    )
    assert said({"a.srt": srt((0, 1, "Allô."), (1, 2, "Écoutez : restez là."), (2, 3, "Oui."))}) == (
        [("", "Allô."), ("", "Écoutez : restez là."), ("", "Oui.")],
        ["a.srt has no .rttm, so its turns have no speakers."],
    )


def test_a_calls_files_pair_up_whatever_their_case_accents_and_folders():
    files = {"x/who/Fièvre.RTTM": RTTM, unicodedata.normalize("NFD", "x\\text\\fièvre.SRT"): SRT, "x/who/": ""}
    assert read({"A.ZIP": zipped(files)}) == ({"fièvre": TURNS}, [])


@pytest.mark.parametrize("encoding", ["utf-8", "cp850"])
def test_a_zip_that_does_not_say_how_its_names_are_written(encoding):
    name = "fièvre".encode(encoding)
    blank = "x" * len(name)
    data = zipped({f"{blank}.srt": SRT, f"{blank}.rttm": RTTM}).replace(blank.encode(), name)
    assert read({"a.zip": data}) == ({"fièvre": TURNS}, [])


def test_a_zip_gives_its_dialogues_and_names_what_it_leaves_out():
    others = {
        "__MACOSX/._chute.srt": b"\x00\x05",
        ".DS_Store": b"\x00",
        "LICENSE": "MIT",
        "README.md": "Calls: made up",
        "chute.txt": "Allô",
        "load.py": "",
        "metadata.csv": "rec_name,medecin\nchute,speaker_1",
        "more/visit.txt": "A: Bonjour",
    }
    turns, notes = read({"a.zip": zipped(FILES | others)})
    assert [*turns] == ["visit", "chute"]
    assert notes == ["Left out: LICENSE, README.md, chute.txt, load.py and metadata.csv."]
    assert read(FILES | {"LICENSE": "MIT"}) == ({"chute": TURNS}, ["Left out: LICENSE."])


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({"other.rttm": RTTM}, "other.rttm: says who speaks when, but not what they say. Give other.srt"),
        ({"chute.srt": ""}, "chute.srt: is empty"),
        ({"chute.srt": "Allô"}, "chute.srt, line 1: this cue has no times"),
        ({"chute.srt": SRT.replace("00:00:02,400 --> 00:00:09,000\n", "")}, "line 5: this cue has no times"),
        ({"chute.srt": SRT.replace(" --> 00:00:09,000", "")}, "line 6: these times cannot be read"),
        ({"chute.srt": SRT.replace(":09,", ":O9,")}, "line 6: these times cannot be read"),
        ({"chute.srt": SRT.replace(":09,", ":99,")}, "line 6: these times cannot be read"),
        ({"chute.srt": SRT.replace(":09,", ":01,")}, "line 6: this cue ends before it starts"),
        ({"chute.rttm": ""}, "chute.rttm: names no speaker"),
        ({"chute.rttm": RTTM.replace("6.60", "nan")}, "chute.rttm, line 2: the start and the duration must be"),
        ({"chute.rttm": RTTM.replace("\n", "", 1)}, "chute.rttm, line 1: expected one segment"),
        ({"chute.rttm": RTTM.replace("<NA>", "other", 1)}, "chute.rttm: covers several recordings"),
        ({"chute.rttm": rttm((0, 5, "A"), (5, 30, "B"))}, "chute.srt, line 6: this cue's times fit no one speaker"),
        ({"old/chute.srt": SRT + "Oui."}, "old/chute.srt: differs from chute.srt"),
        ({"a.zip": zipped(FILES)[:-30]}, "a.zip: is not a readable zip"),
        ({"a.zip": zipped({})}, "a.zip: is empty"),
        ({"a.zip": zipped(FILES, zipfile.ZIP_BZIP2)}, "a.zip: is packed by an unusual method"),
        ({"a.pdf": ""}, "a.pdf: .pdf files cannot be imported"),
    ],
)
def test_a_fault_is_named_with_its_file_and_line(files, message):
    with pytest.raises(UserError, match=re.escape(message)):
        read(FILES | files)


def test_a_mistyped_path_is_not_taken_for_a_recording(tmp_path):
    with pytest.raises(UserError, match=r"chute\.m4a: cannot be read"):
        gather([tmp_path / "chute.m4a"])


@pytest.mark.parametrize(
    ("extra", "start"),
    [({"start": 0}, 0), ({"start": "1,5"}, 1.5), ({"time": "01:02"}, 62), ({"start": "noon"}, None), ({}, None)],
)
def test_a_turns_time_may_come_from_any_kind_of_file(extra, start):
    assert start_of({"speaker": "", "text": "", "extra": extra}) == start
