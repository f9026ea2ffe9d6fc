"""What each protocol shows, takes and reports."""

import csv
import io
import json
from collections import Counter

import pytest

from apps.annotation import exports, results
from apps.annotation.models import Item
from apps.annotation.protocols import read_points
from secondread.errors import UserError
from tests import samples


def pairs(study):
    return [tuple(slot.system for slot in item.slots.order_by("id")) for item in study.items.all()]


def figures(study, question):
    return results.report(study)["questions"][question]


def test_pairwise_takes_every_pair_on_several_criteria(graded_study, visitor):
    study = graded_study("pairwise", items=8, criteria=["fluency"], questions=[{"name": "safety", "prompt": "Safer?"}])
    assert Counter(pairs(study)) == {("a", "b"): 8, ("a", "c"): 8, ("b", "c"): 8}
    first = visitor(study)
    assert (first.post(fluency="A").status, first.page.checked) == (422, {"fluency": "A"})
    first.prefer_the_best("fluency", "safety")
    visitor(study).prefer_the_best("fluency", "safety")
    safety = figures(study, "safety")
    assert {name: rate["value"] for name, rate in safety["preference"].items()} == {"a": 1, "b": 0.5, "c": 0, "tie": 0}
    assert (safety["items"], safety["dialogues"], safety["exact_agreement"]["value"]) == (24, 8, 1)
    assert "a never lost: it won 32 and tied 0." in safety["bradley_terry"]["notes"]
    assert [test["p_holm"] for test in safety["comparisons"]] == pytest.approx([3 * 2 / 2**8] * 3)


@pytest.mark.parametrize(("systems", "each", "items"), [("abcd", 2, 9), ("abcde", 3, 7), ("abc", 1, 10)])
def test_some_pairs_per_dialogue_stay_balanced(graded_study, systems, each, items):
    study = graded_study("pairwise", items, systems, pairs_per_dialogue=each)
    counts = Counter(pairs(study))
    assert (len(counts), counts.total()) == (len(systems) * (len(systems) - 1) / 2, each * items)
    assert max(counts.values()) - min(counts.values()) <= 1
    assert len(set(study.items.values_list("key"))) == each * items


@pytest.mark.parametrize(
    ("scale", "points"),
    [
        ("0-2", [("0", ""), ("1", ""), ("2", "")]),
        ("−1 to +1", [("-1", ""), ("0", ""), ("1", "")]),
        ("1=Bad, 2 ,3=Good,", [("1", "Bad"), ("2", ""), ("3", "Good")]),
        ("0; 0,5=Half, or so; 1", [("0", ""), ("0.5", "Half, or so"), ("1", "")]),
        (["No", "Yes"], [("1", "No"), ("2", "Yes")]),
    ],
)
def test_scales_as_people_write_them(scale, points):
    assert read_points(scale) == points


@pytest.mark.parametrize("scale", ["5-1", "1", "0-500", "1,1,2", "1,two,3", "3,2,1"])
def test_a_scale_that_cannot_work_is_refused(graded_study, scale):
    with pytest.raises(UserError, match="scale"):
        graded_study("likert", scale=scale)


def test_likert_takes_only_its_own_scale(graded_study, visitor):
    questions = [{"name": "fluency"}, {"name": "share kept", "prompt": "How much?", "scale": "0-100"}]
    study = graded_study("likert", 1, "a", questions=questions, scale="-2..2")
    rater = visitor(study)
    assert 'type="number"' in rater.page.source
    for fluency, kept in [("3", "50"), ("-2", "101"), ("-2", "7.5"), ("-2", ""), ("-2", ["5", "na"])]:
        assert rater.post(**{"fluency": fluency, "share kept": kept}).status == 422
    rater.post(**{"fluency": "-2", "share kept": "070"})
    assert [row.value for row in exports.rating_rows(study)] == ["-2", "70"]


def test_a_ranking_is_stored_by_system_with_its_ties(graded_study, visitor, command, tmp_path):
    study = graded_study("ranking", name="s", criteria=["faithfulness"])
    for places in ({1: 1, 2: 1, 3: 2}, {1: 1, 2: 2, 3: 3}):
        rater = visitor(study)
        assert (rater.post(**{"faithfulness.B": "2"}).status, rater.page.checked) == (422, {"faithfulness.B": "2"})
        while rater.page.has_item:
            shown = zip("ABC", samples.grades(rater.page.summaries), strict=True)
            rater.post(**{f"faithfulness.{side}": places[grade] for side, grade in shown})
    report = figures(study, "faithfulness")
    assert [mean["value"] for mean in report["means"].values()] == [1, 1.5, 3]
    assert [share["value"] for share in report["first_place"].values()] == [1, 0.5, 0]
    (tmp_path / "r.csv").write_text(export := command("study", "export", "s"))
    assert {row["value"] for row in csv.DictReader(io.StringIO(export)) if row["system"] == "c"} == {"3"}
    from_file = json.loads(command("agreement", tmp_path / "r.csv", "--json"))["questions"]["faithfulness"]
    assert (from_file["first_place"], from_file["bradley_terry"]) == (report["first_place"], report["bradley_terry"])


def test_best_of_k_takes_several_winners(graded_study, visitor):
    study = graded_study("best", raters_per_item=1)
    assert [question.name for question in study.questions.all()] == ["faithfulness", "informativeness"]
    rater = visitor(study)
    while rater.page.has_item:
        sides = dict(zip(samples.grades(rater.page.summaries), "ABC", strict=True))
        rater.post(faithfulness=[sides[1], sides[3]], informativeness=sides[2])
    assert len(rater.get(rater.page.link("back")).source.split(" checked")) == 4
    assert [share["value"] for share in figures(study, "faithfulness")["first_place"].values()] == [1, 0, 1]
    assert [share["value"] for share in figures(study, "informativeness")["first_place"].values()] == [0, 1, 0]


@pytest.mark.parametrize(("protocol", "tied", "parted"), [("ranking", [1, 1, 2], "3 1 2"), ("best", ["A", "B"], "C")])
def test_ties_can_be_forbidden(graded_study, visitor, api, protocol, tied, parted):
    study = graded_study(protocol, tie=False, criteria=["fluency"])
    rater, url = api.acting_as(visitor(study).secret), f"studies/{study.id}/rate/"
    assignment = rater.get(url).json()["item"]["assignment"]
    statuses = [rater.post(url, assignment=assignment, answers={"fluency": a}).status_code for a in (tied, "Z", parted)]
    assert statuses == [422, 422, 200]


def test_a_seed_fixes_the_sample_and_a_larger_sample_holds_the_smaller(graded_study):
    def drawn(name, **options):
        return list(graded_study("pairwise", 40, "ab", name=name, **options).items.values_list("key", flat=True))

    first = drawn("first", sample=5, seed=1)
    assert (len(first), drawn("again", sample=5, seed=1)) == (5, first)
    assert set(first) < set(drawn("larger", sample=9, seed=1))
    assert set(first) != set(drawn("other", sample=5, seed=2))
    with pytest.raises(UserError, match="A sample of 41 is too large: calls has 40 dialogues"):
        drawn("too many", sample=41)


def test_documents_with_the_same_text_are_one_dialogue(make_study):
    records = samples.lines(6)
    for record in records[:3]:
        record["dialogue"] = "A: The same words."
    assert Counter(make_study(records=records).items.values_list("dialogue", flat=True))["call-0"] == 3
    assert Item.objects.values("dialogue").distinct().count() == 4
