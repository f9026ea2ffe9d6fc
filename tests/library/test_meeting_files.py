"""WebVTT, Teams's .docx, and the JSON of QMSum and STAC."""

import json

import pytest

from secondread.errors import UserError
from secondread.formats.bundles import gather, read_bundle
from secondread.formats.dialogues import Options, dialogue_line, json_lines
from secondread.formats.languages import detect
from secondread.formats.source import Source
from tests import samples
from tests.calls import SRT, zipped
from tests.transcripts import NAMES, SAID, TEAMS, WORD, ZOOM, docx, vtt


def read(files):
    parsed, notes = read_bundle(gather(samples.source(*file) for file in files.items()), Options(language="en"))
    return [dialogue for one in parsed for dialogue in one.dialogues], notes


def turns(name, content):
    [dialogue], _notes = read({name: content})
    return [(turn["speaker"], turn["text"], *turn.get("extra", {}).values()) for turn in dialogue.turns]


def said(content, name="a.vtt"):
    return [turn[:2] for turn in turns(name, content)]


@pytest.mark.parametrize("text", [ZOOM, TEAMS])
@pytest.mark.parametrize(
    "saved",
    [
        str.encode,
        lambda text: text.replace("\n", "\r\n").encode("utf-8-sig"),
        lambda text: text.replace("\n", "\r\r\n").encode("cp1252"),
        lambda text: text.encode("utf-16"),
        lambda text: text.replace("\n\n", "\n").encode(),
        lambda text: text.removeprefix("WEBVTT\n\n").encode(),
        lambda text: text.replace("Smith, Anne", "Smith,\xa0Anne").encode(),
    ],
)
def test_zoom_and_teams_keep_speakers_and_times_however_they_were_saved(text, saved):
    assert turns("a.vtt", saved(text)) == [(*SAID[0], 1, 1.9), (*SAID[1], 2, 2.9)]


def test_only_what_is_said_is_taken_from_webvtt():
    text = """WEBVTT - Weekly meeting
Kind: captions

STYLE
::cue(v) { color: lime }

REGION
id:left

NOTE Checked from 00:01 --> 00:09,
by Anne.

opening words
00:01.000 --> 00:02.500 align:start region:left
<v.loud Tom &amp; Jo>Q&amp;A <i>first</i>,<00:01.500> <c.red.big>then</c>
NOTE the &lt;b&gt; tag&#33; <inaudible>

NOTE

100:00:03.000 --> 100:00:04.000
- <v Jo><lang fr>Oui</lang></v>
- <v Ken><ruby>東京<rt>とうきょう</rt></ruby> Q&notes;</v> [laughs]

00:05.000 --> 00:06.000

4
00:07.000 --> 00:08.000
42
"""
    assert turns("a.vtt", text) == [
        ("Tom & Jo", "Q&A first, then NOTE the <b> tag! <inaudible>", 1, 2.5),
        ("", "42", 7, 8),
        ("Jo", "Oui", 360003, 360004),
        ("Ken", "東京 Q&notes; [laughs]", 360003, 360004),
    ]


@pytest.mark.parametrize(
    "name",
    [
        *NAMES,
        "Finance | Paris office",
        "Maria de los Ángeles Fernández-Villaverde, University of Somewhere [Host]",
        "Jo (Team: North)",
        "+33 6 12 34 56 78",
        "anne smith",
        "田中 太郎",
    ],
)
def test_a_zoom_name_is_known_even_if_it_speaks_once(name):
    cues = ["Chair: Hello.", "Chair: At 10:30: agreed?", f"{name}: Yes: agreed.", "The plan is this: we wait."]
    assert said(vtt(*cues)) == [
        ("Chair", "Hello."),
        ("Chair", "At 10:30: agreed?"),
        (name, "Yes: agreed."),
        ("", cues[3]),
    ]


def test_where_only_changes_of_speaker_are_named_a_cue_keeps_the_speaker_above():
    assert said(vtt("Jo: One,", "two.", "Ken: Three.")) == [("Jo", "One,"), ("Jo", "two."), ("Ken", "Three.")]


def test_captions_with_no_names_say_so():
    [dialogue], notes = read({"a.vtt": vtt("Hello.", "Two things: one.", "Bye.")})
    assert [turn["text"] for turn in dialogue.turns] == ["Hello.", "Two things: one.", "Bye."]
    assert notes == ["a.vtt has no .rttm, so its turns have no speakers."]


def test_the_older_docx_counts_milliseconds_without_padding():
    file = docx("0:0:2.90 --> 0:0:2.480\nJo\nHi.", "0:1:3.5 --> 0:1:4.0\n\nWho?", "0:2:0.0 --> 0:2:1.0", "Jo", "Me.")
    assert turns("a.docx", file) == [("Jo", "Hi.", 2.09, 2.48), ("", "Who?", 63.005, 64), ("Jo", "Me.", 120, 121)]
    assert turns("a.vtt", "WEBVTT\n\n0:0:2.90 --> 0:0:2.480\n<v Jo>Hi.</v>") == [("Jo", "Hi.", 2.09, 2.48)]


@pytest.mark.parametrize("ending", ["Jo stopped transcription", "Someone else a arrêté la transcription"])
def test_the_newer_docx_loses_its_title_and_notices(ending):
    tracked = (
        '<w:p><w:pPr><w:tabs><w:tab w:val="left"/></w:tabs></w:pPr><w:r><w:t>J</w:t></w:r><w:r><w:t>o</w:t><w:tab/>'
        "<w:t>1:02:03</w:t><w:br/></w:r><w:del><w:r><w:delText>No.</w:delText></w:r></w:del>"
        "<w:ins><w:r><w:t>Yes.</w:t></w:r></w:ins></w:p>"
    )
    top = ["Weekly-20260105-Meeting Recording", "5 January 2026, 10:00", "1h 2m 9s", "\nJo started transcription"]
    body = [f"\n{NAMES[0]}   0:03\nSee you at 10:30\nor later.", "\n   0:09\nHello?", "Jo 12:00", "Stop the transcript"]
    assert turns("a.docx", docx(*top, *body, tracked, ending, part="word/document2.xml")) == [
        (NAMES[0], "See you at 10:30 or later.", 3),
        ("", "Hello?", 9),
        ("Jo", "Stop the transcript", 720),
        ("Jo", "Yes.", 3723),
    ]


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.vtt", "WEBVTT\n\nNOTE nothing\n", "a.vtt: has no cues"),
        ("a.vtt", vtt("<v Jo></v>"), "a.vtt: has times, but no text"),
        ("a.vtt", ZOOM + "\n3\nJo: Lost words.\n", "a.vtt, line 11: this cue has no times"),
        ("a.vtt", ZOOM.replace("02.900", "02.9x0"), "line 8: these times cannot be read. Write them as 00:01:02.500"),
        ("a.vtt", ZOOM.replace("02.900", "01.900"), "line 8: this cue ends before it starts"),
        ("a.docx", docx("Agenda", "We meet at 10:30"), "a.docx: is not a Teams transcript"),
        ("a.docx", docx("Jo   0:03"), "a.docx: has times, but no text"),
        ("a.docx", WORD[:-30], "a.docx: is not a readable .docx"),
        ("a.docx", zipped({"word/document.xml": '<!DOCTYPE a [<!ENTITY b "c">]><a>&b;</a>'}), "not a readable .docx"),
        ("a.json", '{"meeting_transcripts": ["Jo: Hi."], "general_query_list": "Hi"}', 'line 1: "general_query_list"'),
    ],
    ids=range(10),
)
def test_a_faulty_file_is_refused_with_its_cause(name, content, message):
    with pytest.raises(UserError, match=message):
        read({name: content})


def test_a_zip_gives_each_meeting_once_and_leaves_other_word_files_out():
    files = {"a.docx": WORD, "a.vtt": TEAMS, "b.docx": WORD, "c.vtt": ZOOM, "c.srt": SRT, "d.transcript.vtt": ZOOM}
    files |= {"e.docx": docx("About these calls"), "e.csv": "id,dialogue\ne,Jo: Hi."}
    dialogues, notes = read({"all.zip": zipped(files)})
    assert [dialogue.id for dialogue in dialogues] == ["e", "a", "b", "c", "d"]
    assert notes[-2:] == ["Left out, as another transcript has the same name: a.docx and c.vtt.", "Left out: e.docx."]


def test_qmsum_has_its_general_answer_as_the_reference_and_keeps_the_rest():
    rest = {
        "topic_list": [{"topic": "Start", "relevant_text_span": [["0", "2"]]}],
        "general_query_list": [{"query": "Summarise.", "answer": "They met."}, {"query": "And?", "answer": "No more."}],
    }
    spoken = [{"speaker": "Jo", "content": text} for text in ("Hi.", "", "Bye.")]
    [meeting], _ = read({"ES1.json": json.dumps(rest | {"meeting_transcripts": spoken}, indent=2)})
    assert (meeting.id, meeting.summaries, meeting.extra) == ("ES1", {"reference": "They met."}, rest)
    assert [turn["text"] for turn in meeting.turns] == ["Hi.", "", "Bye."]
    many, _ = read({"test.jsonl": samples.jsonl([rest | {"meeting_transcripts": spoken[:n]} for n in (1, 3)])})
    assert [(len(each.turns), each.summaries) for each in many] == [(n, {"reference": "They met."}) for n in (1, 3)]


def test_stac_keeps_every_dialogue_unit_and_link_through_an_export():
    units = [{"speaker": "jo", "text": "wheat?"}, {"speaker": "jo", "text": " "}, {"speaker": "", "text": "ken: no"}]
    links = [{"x": 2, "y": 0, "type": "Comment"}]
    records = [{"id": name, "edus": units, "relations": links} for name in ("game", "game-1", "game", 7)]
    dialogues, _ = read({"stac.json": json.dumps(records)})
    assert [dialogue.id for dialogue in dialogues] == ["game-2", "game-1", "game-3", "7"]
    assert dialogues[0].extra == {"relations": links, "original_id": "game"}
    assert dialogues[3].turns == [unit | {"text": unit["text"].strip()} for unit in units]
    assert read({"again.jsonl": "".join(json_lines(map(dialogue_line, dialogues)))})[0] == dialogues


def test_a_long_meeting_s_language_is_not_that_of_its_greetings():
    opening = "Hello everyone, can you hear me? I think we should wait for the others to join. " * 3
    assert detect([opening + "Nous devons décider du budget avant la fin de la semaine prochaine. " * 300]) == ["fr"]


def test_the_published_samples_load(public_data):
    def loaded(pattern):
        return read({path.name: Source.read(path).data for path in sorted(public_data.glob(pattern))})[0]

    assert [len(each.turns) for each in loaded("transcripts/*.vtt")] == [13, 4]
    assert [len(each.turns) for each in (*loaded("transcripts/*.docx"), *loaded("transcripts/*.json"))] == [7, 168]
    assert len(loaded("discourse/stac-test.json")) == 111
