import io
import json
import unicodedata

import openpyxl
import pytest

from secondread.errors import UserError
from secondread.formats.dialogues import Options, dialogue_line, read_dialogues
from secondread.formats.source import Source
from secondread.formats.turns import parse_turns
from secondread.records import Dialogue
from secondread.text import without_reasoning
from tests.samples import source

TALK = "médecin: Où avez-vous mal ?\npatient: À l’épaule, depuis hier."
TURNS = [
    {"speaker": "médecin", "text": "Où avez-vous mal ?"},
    {"speaker": "patient", "text": "À l’épaule, depuis hier."},
]
EXPECTED = [Dialogue("7", TURNS, language="fr", summaries={"reference": "Épaule."})]
RECORD = {"id": 7, "dialogue": TALK, "summary": "Épaule."}
CSV = f'id,dialogue,summary\n7,"{TALK}",Épaule.\n'


def workbook(**sheets):
    book, buffer = openpyxl.Workbook(), io.BytesIO()
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    book.save(buffer)
    return buffer.getvalue()


def read(name, content, **options):
    return read_dialogues(source(name, content), Options(**options)).dialogues


FORMS = {
    "clean.csv": CSV,
    "bom.csv": CSV.replace("\n", "\r\n").encode("utf-8-sig"),
    "decomposed.csv": unicodedata.normalize("NFD", CSV),
    "french-excel.csv": f'Appels de mars;;\n\n ID ;Dialogue;Résumé\n7;"{TALK}";Épaule.\n;;\n'.encode("cp1252"),
    "unicode.tsv": f'id\tdialogue\tsummary\n7\t"{TALK}"\tÉpaule.'.encode("utf-16"),
    "pandas.csv": f',id,dialogue,summary\n0,7,"{TALK}",Épaule.\n',
    "by-turn.csv": "call_id,speaker,text,summary\n"
    + "".join(f'7,{turn["speaker"]},"{turn["text"]}",Épaule.\n' for turn in TURNS),
    "book.xlsx": workbook(notes=[["Read me"]], data=[["Calls"], [], list(RECORD), [7.0, TALK, "Épaule."]]),
    "array.json": json.dumps([RECORD], indent=2),
    "wrapped.json": json.dumps({"data": [RECORD]}),
    "lines.JSONL": "\n" + json.dumps({"id": "7", "turns": TURNS, "summaries": {"reference": "Épaule."}}) + "\n\n",
}


@pytest.mark.parametrize("name", FORMS)
def test_every_form_gives_the_same_dialogue(name):
    assert read(name, FORMS[name]) == EXPECTED


def test_a_text_file_is_a_dialogue_or_several_between_dashes():
    assert read("calls/march.txt", TALK.replace(":", "\xa0:").replace("\n", "\r\n\r\n")) == [
        Dialogue("march", TURNS, language="fr")
    ]
    assert [d.id for d in read("march.txt", f"{TALK}\n---\n{TALK}")] == ["march-1", "march-2"]


@pytest.mark.parametrize(
    ("text", "turns"),
    [
        ("A: Come at\n10:30 sharp\nB:See https://x.org", [("A", "Come at\n10:30 sharp"), ("B", "See https://x.org")]),
        ("Dr. Lee: It is 3:1.\n#Person2#: Note: fine", [("Dr. Lee", "It is 3:1."), ("#Person2#", "Note: fine")]),
        (
            "[00:00:01] Dr. Lee: Hi\n**Patient:** Oh\nNurse (0:07): So",
            [("Dr. Lee", "Hi"), ("Patient", "Oh"), ("Nurse", "So")],
        ),
        ("Doctor: Any pain? Patient: No.", [("Doctor", "Any pain?"), ("Patient", "No.")]),
        ("Doctor: Take these. Dose: two.", [("Doctor", "Take these. Dose: two.")]),
        ("医生：你好\n病人：头疼", [("医生", "你好"), ("病人", "头疼")]),
        ("Paris: a story.\n\nIt rained.\nThe end.", [("", "Paris: a story.\n\nIt rained.\nThe end.")]),
    ],
)
def test_turns_are_split_only_at_speakers(text, turns):
    assert [(turn["speaker"], turn["text"]) for turn in parse_turns(text)] == turns


def test_columns_can_be_mapped_and_the_rest_are_kept():
    columns = {"id": "key", "dialogue": "Talk", "summary:gpt": "draft"}
    [dialogue] = read("a.csv", "key,talk,draft,summary_t5,ward\nk,A: Hello there,One,Two,East", columns=columns)
    assert (dialogue.id, dialogue.summaries, dialogue.extra) == ("k", {"gpt": "One", "t5": "Two"}, {"ward": "East"})


def test_no_cell_is_lost_where_rows_share_a_dialogue():
    [by_turn] = read("a.csv", "id,speaker,text,start\n1,A,Hello there,0\n1,B,Hi,4")
    assert [turn["start"] for turn in dialogue_line(by_turn)["turns"]] == ["0", "4"]
    [by_system] = read("a.csv", "id,dialogue,model,summary,summary_length\n1,A: Hello,x,One,3\n1,A: Hello,y,Four,4")
    assert by_system.summaries == {"x": "One", "y": "Four"}
    assert by_system.extra == {"summary_length": "3", "summary_length (y)": "4"}


def test_a_tab_separated_cell_may_start_with_a_quotation():
    [dialogue] = read("a.tsv", 'dialogue\tsummary\nA: Hello\t"Hello" is all')
    assert dialogue.summaries == {"reference": '"Hello" is all'}


def test_a_dialogue_without_an_id_gets_one_from_its_text():
    [[first], [second]] = (read(name, json.dumps({"dialogue": TALK})) for name in ("a.json", "b.json"))
    assert first.id == second.id != ""


def test_languages_are_detected_one_dialogue_at_a_time():
    english = "Doctor: How long have you had this cough?\nPatient: About three weeks now, mostly at night."
    records = [{"dialogue": english}, {"dialogue": TALK}, {"dialogue": "A: Ok", "language": "de-CH"}]
    assert [d.language for d in read("a.json", json.dumps(records))] == ["en", "fr", "de"]


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.csv", "", "a.csv: is empty"),
        ("a.csv", "id,dialogue\n", "has no rows"),
        ("a.csv", "key,talk\n1,hello", "no column holds the dialogue. Its columns are: key, talk"),
        ("a.csv", 'id,dialogue\n1,"A: x\nB: y"\n2,', "line 4: the dialogue is empty"),
        ("a.csv", 'id,dialogue\n1,"A: x\n2,B: y', "line 2: a quoted cell is not closed"),
        ("a.csv", "id,dialogue\n1,A: x\nTotal", "line 3: the dialogue is empty"),
        ("a.csv", "id,dialogue\n1,A: x, and y", "line 2: cell 3 has a value"),
        ("a.csv", "id,dialogue,ID\n1,A: x,2", 'line 1: two columns are named "ID"'),
        ("a.csv", "id,dialogue\n1,A: x\n1,A: y", 'line 3: the id "1" is also on line 2, with a different dialogue'),
        ("a.jsonl", '{"dialogue": "A: x"}\n{"dialogue": }', "line 2: is not valid JSON"),
        ("a.jsonl", '{"dialogue": "A: x"}\n3', "line 2: expected a JSON object"),
        ("a.json", '[\n{"turns": [{"speaker": "A"}]}]', 'line 2: turn 1 needs a "text"'),
        ("a.json", '{"dialogue": "A: x", "summaries": ["y"]}', "must give each system's name"),
        ("a.json", '{"dialogue": ' + "[" * 100_000, "nested too deeply"),
        ("a.xlsx", "not a workbook", "is not a readable .xlsx"),
        ("a.xlsx", workbook(a=[["dialogue"], ["x"]], b=[["dialogue"], ["y"]]), "the sheets a and b could each be"),
        ("a.pdf", "x", ".pdf files cannot be imported"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_bad_files_name_the_line_and_the_cause(name, content, message):
    with pytest.raises(UserError, match=message):
        read(name, content)


@pytest.mark.parametrize(
    ("name", "count", "systems"),
    [
        ("dialogsum/dialogsum.dev.jsonl", 500, {"reference"}),
        ("dialogsum/dialogsum.test.jsonl", 500, {"reference", "reference2", "reference3"}),
        ("mts-dialog/MTS-Dialog-TrainingSet.csv", 1201, {"reference"}),
        (
            "mts-dialog/MTS-Dialog-Automatic-Summaries-ValidationSet.csv",
            100,
            {"reference", "system1", "system2", "system3", "system4"},
        ),
    ],
)
def test_public_corpora_load_as_published(public_data, name, count, systems):
    dialogues = read_dialogues(Source.read(public_data / name)).dialogues
    assert (len(dialogues), set(dialogues[-1].summaries), {d.language for d in dialogues}) == (count, systems, {"en"})


@pytest.mark.parametrize(
    "reply",
    [
        "<think>a\nb</think> Note.",
        "a</think>\nNote.",
        "[THINK]a[/THINK]<response>Note.</response>",
        "<pad> Note.</s>",
        "Note.<|im_end|>",
        "<|channel|>analysis<|message|>a<|end|><|start|>assistant<|channel|>final<|message|>Note.",
        "Note.<THINK>cut off",
        "Note.",
    ],
)
def test_reasoning_blocks_are_removed_whichever_tags_remain(reply):
    assert without_reasoning(reply) == "Note."
