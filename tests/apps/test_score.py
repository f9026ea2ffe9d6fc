"""The `score` command."""

import json

import pytest

from secondread.errors import UserError

SAID = "The patient has had chest pain since Monday."
KEYS = ["rouge1", "rouge2", "rougeL", "bleu"]


@pytest.fixture
def file(tmp_path):
    def file(*summaries):
        path = tmp_path / "calls.jsonl"
        lines = [
            {"id": f"call-{n}", "language": "en", "dialogue": f"Doctor: Hello {n}.", "summaries": own}
            for n, own in enumerate(summaries, 1)
        ]
        path.write_text("\n".join(map(json.dumps, lines)))
        return path

    return file


@pytest.fixture
def scored(command):
    return lambda path, *options: json.loads(command("score", path, "--system", "mine", "--json", *options))


def test_one_dialogue_has_values_and_signatures_but_no_interval(file, scored):
    result = scored(file({"reference": SAID, "mine": SAID}))
    for key in KEYS:
        assert (result[key]["value"], result[key]["low"], result[key]["high"]) == (100, None, None)
        assert result[key]["signature"].startswith(f"{key}|lang:en|nrefs:1|")
    assert "bertscore" not in result


def test_empty_summaries_score_nothing_and_missing_ones_are_named(file, scored):
    path = file(
        {"reference": SAID, "mine": SAID},
        {"reference": SAID, "mine": " "},
        {"reference": SAID},
        {"reference": "", "mine": SAID},
    )
    result = scored(path)
    assert (result["dialogues"], result["rougeL"]["value"]) == (2, 50)
    assert result["ids"] == {"empty": ["call-2"], "no_summary": ["call-3"], "no_reference": ["call-4"]}
    assert "Left out, with no summary by mine (1): call-3." in result["notes"]


def test_a_system_that_wrote_nothing_at_all_scores_zero(file, scored):
    result = scored(file({"reference": SAID, "mine": ""}, {"reference": SAID, "mine": None}))
    assert [result[key]["value"] for key in KEYS] == [0, 0, 0, 0]


@pytest.mark.parametrize(
    "table",
    [
        f"id,reference,summary_mine\n1,{SAID},{SAID}\n2,{SAID},\n",
        f"id,system,summary\n1,reference,{SAID}\n1,mine,{SAID}\n2,reference,{SAID}\n2,mine,\n",
    ],
)
def test_an_empty_cell_is_an_empty_summary(tmp_path, scored, table):
    (tmp_path / "summaries.csv").write_text(table)
    result = scored(tmp_path / "summaries.csv", "--language", "en")
    assert (result["rouge1"]["value"], result["ids"]["empty"]) == (50, ["2"])


def test_references_and_metrics_can_be_chosen(file, scored):
    path = file({"reference": "Nothing alike.", "reference2": SAID, "expert": SAID, "mine": SAID})
    assert scored(path)["rouge1"]["value"] == 100
    assert scored(path, "--reference", "reference,expert")["references"] == ["reference", "expert"]
    result = scored(path, "--reference", "reference", "--metrics", "rouge")
    assert (result["rouge1"]["value"], "bleu" in result) == (0, False)


def test_against_gives_the_paired_difference(file, scored, command):
    path = file(*[{"reference": SAID, "mine": SAID, "base": base} for base in (SAID, "Unrelated")])
    gap = scored(path, "--against", "base")["difference"]
    assert list(gap) == KEYS
    assert gap["rougeL"] == {"value": 50, "low": -100, "high": 100, "n": 2}
    text = " ".join(command("score", path, "--system", "mine", "--against", "base").split())
    assert "ROUGE-L 100.00 100.00 to 100.00 +50.00 -100.00 to +100.00" in text


@pytest.mark.parametrize(
    ("summaries", "options", "message"),
    [
        ([{"reference": SAID, "theirs": SAID}], [], 'No summary is by "mine". The systems are: reference, theirs.'),
        ([{"reference": SAID, "mine": SAID}], ["--against", "x"], 'No summary is by "x"'),
        ([{"reference": SAID, "mine": SAID}], ["--reference", "x"], 'No summary is by "x"'),
        ([{"reference": SAID, "mine": SAID}], ["--metrics", "meteor"], '"meteor" is not a metric'),
        ([{"gold": SAID, "mine": SAID}], [], "--reference NAME.: gold, mine"),
        ([{"reference": SAID}, {"mine": SAID}], [], "No dialogue has both"),
        ([{}], [], "no summaries"),
        ([{"mine": SAID}, {"mine": [SAID]}], [], "calls.jsonl, line 2"),
    ],
)
def test_bad_input_gets_its_cause(file, scored, summaries, options, message):
    with pytest.raises(UserError, match=message):
        scored(file(*summaries), *options)
