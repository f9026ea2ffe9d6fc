"""Each reader gives back what was written, and gives a result or a `UserError` for anything else."""

import io
import json
import zipfile
from contextlib import suppress
from functools import partial
from pathlib import Path
from unittest import mock

import pytest
from hypothesis import given
from hypothesis import strategies as st

from apps.annotation.definition import definition_file, read_definition, template_setting
from apps.consort import checklists
from secondread import limits
from secondread.consort.records import Abstract, Labelled
from secondread.consort.sentences import sentences
from secondread.errors import UserError
from secondread.formats import json_records, spool
from secondread.formats.bibliography import abstract_line, from_text, is_bibliographic, read_abstracts
from secondread.formats.bundles import gather, read_bundle
from secondread.formats.calls import read_call
from secondread.formats.dialogues import Options, dialogue_line, json_lines, read_dialogues
from secondread.formats.ratings import read_ratings, read_scale
from secondread.formats.tables import csv_lines, read_sheet
from secondread.quartz.questions import read_pairs
from secondread.records import Dialogue
from secondread.reporting.sheets import workbook
from secondread.review.sections import section_texts
from secondread.review.template import built_in
from secondread.text import clean, without_reasoning
from tests import calls, transcripts
from tests.damage import damaged, edited, pieces, seeded
from tests.library.test_bibliography import MEDLINE, RIS, XML
from tests.samples import source

ROOT = Path(__file__).parents[2]
ABSTRACT = (ROOT / "fixtures/sample-abstract.txt").read_text()
TALK = "[00:01] Dr. Lee: Any pain?\n**Patient:** In my knee.\nSince Monday."
TURNS = [{"speaker": "A", "text": "Hello", "start": 1.5}, "B: Hi"]
LINE = {"id": 7, "split": "dev", "label": "x", "turns": TURNS, "summaries": {"a": "Hi."}, "selected": "a", "n": [1]}
MEETING = {"meeting_transcripts": TURNS, "general_query_list": [{"answer": "A"}]}
REVIEW = {"corpus": "c", "protocol": "review", "systems": ["a"]}
KNOWN = {"dialogue": TALK, "summaries": ["One."], "answers": {"fluency": ["1"]}}
PHASE = {"protocol": "likert", "systems": ["a"], "questions": [{"name": "fluency", "scale": "1-7"}], "checks": [KNOWN]}


def parts(data):
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        return {name: archive.read(name).decode() for name in archive.namelist()}


def folder(name, *patterns):
    root = ROOT / "tests/data" / name
    return {
        str(path.relative_to(root)): path.read_text() for pattern in patterns for path in sorted(root.glob(pattern))
    }


def as_dialogues(files):
    checked, _notes = read_bundle(gather(files), Options(language="en"))
    return [dialogue_line(dialogue) for each in checked for dialogue in each.dialogues]


def as_abstracts(files):
    is_bibliographic(files)
    return [abstract_line(record) for record in read_abstracts(files).records]


def zipped_as(name, read):
    return lambda files: read([source(name, calls.zipped({file.name: file.data for file in files}))])


BOOK = workbook({"Data": [["id", "dialogue", "summary"], [7, TALK, "Knee."]]})
READERS = {
    "csv": (as_dialogues, {"a.csv": f'Calls\nid,dialogue,model,summary\n7,"{TALK}",a,One\n7,"{TALK}",b,Two\n'}),
    "tsv": (as_dialogues, {"a.tsv": "call_id\tspeaker\ttext\tstart\n1\tA\tHello\t0\n1\tB\tHi\t2\n"}),
    "jsonl": (as_dialogues, {"a.jsonl": f"{json.dumps(LINE)}\n{json.dumps({'dialogue': TALK})}\n"}),
    "qmsum": (as_dialogues, {"a.json": json.dumps(MEETING)}),
    "stac": (as_dialogues, {"a.json": json.dumps({"data": [{"id": "g", "edus": TURNS}] * 2})}),
    "txt": (as_dialogues, {"a.txt": f"{TALK}\n---\nDoctor: Pain? Patient: No."}),
    "srt and rttm": (as_dialogues, calls.FILES),
    "vtt": (as_dialogues, {"zoom.vtt": transcripts.ZOOM, "teams.vtt": transcripts.TEAMS}),
    "docx": (zipped_as("a.docx", as_dialogues), parts(transcripts.WORD)),
    "older docx": (zipped_as("a.docx", as_dialogues), parts(transcripts.docx("0:0:1.250 --> 0:0:4.90\nAnne\nHello"))),
    "zip": (as_dialogues, {"a.zip": calls.zipped(calls.FILES | {"b.docx": transcripts.WORD}), "a.xlsx": BOOK}),
    "long ratings": (read_ratings, {"a.csv": "item,rater,value,left,right,status,weighted\n1,a,A,x,y,model,0.5\n"}),
    "wide ratings": (read_ratings, {"a.csv": "item;ann;bo;cy\n1;1;2;3\n2;4,5;NA;1\n"}),
    "potato 1": (zipped_as("a.zip", read_ratings), folder("potato-1", "*.*", "out/*.jsonl")),
    "potato 2": (zipped_as("a.zip", read_ratings), folder("potato-2-schemes", "*.*", "out/*/*.json")),
    "potato pairs": (zipped_as("a.zip", read_ratings), folder("potato-2", "*.*", "out/*/*.json")),
    "label studio": (lambda files: [read_ratings(file) for file in files], folder("label-studio", "*")),
    "tagged": (as_abstracts, {"a.ris": RIS, "b.nbib": MEDLINE}),
    "xml": (as_abstracts, {"a.xml": XML}),
    "abstracts": (as_abstracts, {
        "a.txt": ABSTRACT,
        "b.csv": "PMID,Title,Abstract,Authors,Year\n7,Ginger,Methods: A trial.,\"Roy A, Diallo B.\",2021\n",
        "c.json": json.dumps({"id": "9", "context": "Title: T\nMETHODS : A trial.", "answers": {"1": "Yes"}}),
    }),
    "definition": (
        lambda files: read_definition(definition_file(*files)).model_dump(mode="json"),
        {"a.json": json.dumps({"corpus": "c", "phases": [PHASE, {"protocol": "best", "systems": [*"abc"]}]})},
    ),
    "template": (
        lambda files: read_definition(REVIEW | {"template": template_setting(*files)}).sample,
        {"a.toml": (ROOT / "secondread/review/templates/soap.toml").read_text()},
    ),
    "checklist": (
        lambda files: checklists.read(*files).name,
        {"a.json": json.dumps({"name": "n", "criteria": [{"code": "1", "question": "Harms?", "rule": "harms"}]})},
    ),
}  # fmt: skip


@pytest.mark.parametrize("kind", READERS)
def test_a_damaged_file_gives_a_result_that_can_be_stored_or_a_refusal(kind):
    read, files = READERS[kind]
    read([source(*file) for file in files.items()])

    @seeded
    @given(st.one_of(st.tuples(st.just(name), damaged(name, content)) for name, content in files.items()))
    def check(changed):
        with suppress(UserError):
            result = read([source(*file) for file in (files | dict([changed])).items()])
            json.dumps(result, ensure_ascii=False, allow_nan=False).encode()

    check()


@seeded
@given(edited(ABSTRACT), edited("1=Bad,2,3.5=Good"), edited("<think>So.</think>Plan: rest.\nQ: Who?\nA: Me."))
def test_typed_text_and_models_replies_give_a_result_or_a_refusal(abstract, scale, reply):
    with suppress(UserError):
        read = from_text(abstract)
        assert all(each.text in read.whole for each in sentences(read))
    with suppress(UserError):
        read_scale(scale.split(","))
    assert len(without_reasoning(reply)) <= len(reply)
    assert all(pair.question for pair in read_pairs(reply, "asker"))
    assert section_texts(reply, built_in("soap"))


texts = st.lists(pieces, max_size=5).map(lambda parts: clean(clean("".join(parts))))
some = partial(st.lists, min_size=1, max_size=3)
filled = texts.filter(bool)
words = st.text("abcé", min_size=2, max_size=8).map(str.title)


@seeded
@given(some(st.tuples(filled, texts)), st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]))
def test_csv_comes_back_as_written(rows, encoding):
    file = source("a.csv", "".join(csv_lines([["id", "text"], *rows])).encode(encoding))
    assert [*zip(*read_sheet(file, {"id", "text"}.__contains__).columns.values(), strict=True)] == rows


@seeded
@given(
    some(st.tuples(some(st.tuples(texts, filled)), st.dictionaries(words, filled, max_size=2))),
    st.integers(1, 50),
)
def test_dialogue_lines_come_back_as_written_wherever_the_reads_and_the_spool_cut_them(drawn, block):
    dialogues = [
        Dialogue(str(n), [{"speaker": who, "text": text} for who, text in turns], language="fr", summaries=summaries)
        for n, (turns, summaries) in enumerate(drawn)
    ]
    file = source("a.jsonl", "".join(json_lines(map(dialogue_line, dialogues))))
    with mock.patch.object(json_records, "_BLOCK", block), mock.patch.object(spool, "_KEPT", 40 * block):
        assert read_dialogues(file).dialogues == dialogues


@seeded
@given(edited(json.dumps({"n": 1.5e10, "data": [LINE] * 3, "end": None}, indent=1)), st.integers(1, 50))
def test_json_reads_alike_whole_and_in_pieces(text, block):
    def read():
        try:
            return [row.cells for row in json_records.read_records(source("a.json", text))]
        except limits.TooLarge:
            raise
        except UserError as error:
            return str(error)

    whole = read()
    with mock.patch.object(json_records, "_BLOCK", block):
        assert read() == whole
        with mock.patch.object(limits, "RECORD", 400), suppress(limits.TooLarge):
            assert read() == whole or isinstance(whole, str)


@seeded
@given(st.lists(st.tuples(words, some(words).map(" ".join)), min_size=2, max_size=9))
def test_each_kind_of_transcript_comes_back_as_written(said):
    cues = transcripts.vtt(*(text for _, text in said)).removeprefix("WEBVTT\n").replace(".", ",")
    segments = "".join(f"SPEAKER a 1 {n} 0.9 <NA> <NA> {who} <NA> <NA>\n" for n, (who, _) in enumerate(said, 1))
    for name, content, speakers in (
        ("a.srt", cues, source("a.rttm", segments)),
        ("a.vtt", transcripts.vtt(*(f"{who}: {text}" for who, text in said)), None),
        ("a.vtt", transcripts.vtt(*(f"<v {who}>{text}</v>" for who, text in said)), None),
        ("a.docx", transcripts.docx(*(f"\n{who}   0:0{n}\n{text}" for n, (who, text) in enumerate(said))), None),
    ):
        assert [(turn["speaker"], turn["text"]) for turn in read_call(source(name, content), speakers)[0]] == said


@seeded
@given(st.dictionaries(st.tuples(st.integers(1, 9), st.sampled_from("abc")), st.sampled_from("12345"), min_size=1))
def test_ratings_come_back_as_written_in_the_long_form_and_the_wide(given_):
    long = [["item", "rater", "value"], *([*key, value] for key, value in given_.items())]
    wide = [["item", *"abc"], *([item, *(given_.get((item, who)) for who in "abc")] for item in range(1, 10))]
    for rows in (long, wide):
        ratings = read_ratings(source("a.csv", "".join(csv_lines(rows))))["value"]
        assert {(int(rating.item), rating.rater): rating.value for rating in ratings} == given_


@seeded
@given(st.lists(words, min_size=1).map(" ".join), st.lists(words, min_size=1), st.dictionaries(words, st.booleans()))
def test_an_exported_abstract_comes_back_as_written(title, lines, answers):
    record = Labelled(Abstract("own id", title, "\n".join(lines), "33000001", "10.5555/a", 2021, title), answers)
    assert read_abstracts([source("a.jsonl", json.dumps(abstract_line(record)))]).records == [record]
