import json

import pytest

from apps.annotation import exports, results
from apps.annotation.models import Study
from apps.annotation.studies import rated_seats
from apps.pipeline import runs
from apps.pipeline.models import Run
from secondread.errors import UserError
from tests import samples


@pytest.fixture
def judge(do):
    def judge(study, *models, limit=None, **options):
        options |= {"study": study.name}
        do(runs.create_run(method="judge", corpus=study.corpus, models=models, limit=limit, options=options))
        return results.report(study)["questions"]

    return judge


def score_by_grade(rater):
    while rater.page.has_item:
        rater.post(fluency=6 - samples.grades(rater.page.summaries)[0])


def test_a_judge_takes_no_seat_and_stays_out_of_peoples_agreement(graded_study, visitor, judge):
    study = graded_study("likert", criteria=["fluency"])
    judge(study, "keeps-1", "guesses")
    assert (rated_seats(study), set(study.items.values_list("free_seats", flat=True))) == (0, {2})
    for _ in range(2):
        score_by_grade(visitor(study))
    fluency = results.report(study)["questions"]["fluency"]
    good, bad = (fluency["judges"][name] for name in ("keeps-1", "guesses"))
    assert (fluency["raters"], fluency["ratings"], fluency["fleiss_kappa"]["value"]) == (2, 24, 1)
    assert [good[side]["cohen_kappa_quadratic"]["value"] for side in ("with_people", "among_people")] == [1, 1]
    assert bad["with_people"]["exact_agreement"]["value"] == 0
    assert (good["means"]["a"]["value"], good["weighted_means"]["a"]["value"]) == pytest.approx((5, 4.75))
    assert {row.rater for row in exports.rating_rows(study)} == {"R1", "R2"}
    assert {row.rater for row in exports.rating_rows(study, everything=True) if row.status == "model"} == {
        "keeps-1",
        "guesses",
    }


def test_a_pairwise_judge_is_asked_in_both_orders(graded_study, judge, calls):
    judges = judge(graded_study("pairwise"), "keeps-1", "guesses")["preference"]["judges"]
    assert len(calls) == 2 * 12 * 2
    assert {name: own["flip_rate"]["value"] for name, own in judges.items()} == {"keeps-1": 0, "guesses": 1}
    assert [rate["value"] for rate in judges["keeps-1"]["preference"].values()] == [1, 0.5, 0, 0]
    assert judges["guesses"]["preference"]["tie"]["value"] == 1


@pytest.mark.parametrize("protocol", ["ranking", "best"])
def test_a_judge_ranks_from_its_pairs(graded_study, judge, protocol):
    own = judge(graded_study(protocol), "keeps-1")["faithfulness"]["judges"]["keeps-1"]
    assert [share["value"] for share in own["first_place"].values()] == [1, 0, 0]


def test_judging_beyond_the_sample_gives_an_estimate_for_the_corpus(make_study, visitor, judge, owner):
    records = samples.graded(60, "a")
    for n, record in enumerate(records):
        record["summaries"]["a"] = f"Grade {n % 3 + 1} on day {n}."
    study = make_study("likert", records=records, systems=["a"], criteria=["fluency"], sample=15, seed=3)
    score_by_grade(visitor(study))
    assert judge(study, "keeps-1", scope="study")["fluency"]["judges"]["keeps-1"]["prediction_powered"] == {}
    fluency = judge(study, "keeps-1")["fluency"]
    powered = fluency["judges"]["keeps-1"]["prediction_powered"]["a"]
    alone = powered["people_alone"]
    assert (powered["n"], powered["judged"], fluency["items"], alone["value"]) == (
        15,
        60,
        15,
        pytest.approx(fluency["means"]["a"]["value"]),
    )
    assert powered["low"] < 4 < powered["high"]
    assert powered["high"] - powered["low"] < 0.7 * (alone["high"] - alone["low"])
    assert "Whole corpus, prediction-powered by keeps-1" in owner.get(study.get_absolute_url()).text
    assert "15 to go" in visitor(study).page.text


def test_a_second_run_judges_only_what_is_left(graded_study, judge):
    study = graded_study("likert", criteria=["fluency"])
    assert [judge(study, "keeps-1", limit=limit)["fluency"]["judges"]["keeps-1"]["items"] for limit in (1, 3, 3)] == [
        3,
        9,
        9,
    ]


def test_without_a_study_the_judge_scores_the_papers_dimensions(load, do, command, owner):
    records = samples.graded(3, "ab")
    records[0]["dialogue"] += " ENDLESS"
    corpus = load(records).corpus
    for _ in range(2):
        command("run", "judge", "--corpus", "calls", "--models", "keeps-1")
        run = do(Run.objects.first())
    assert (run.judged, run.failed, Study.objects.get().corpus) == (2, 1, corpus)
    assert "Unscored by keeps-1: the input takes 9,999 tokens" in owner.get(run.get_absolute_url()).text
    report = json.loads(command("study", "report", "Judged: calls", "--json"))
    assert list(report["questions"]) == ["coherence", "consistency", "fluency", "relevance"]
    assert report["questions"]["fluency"]["judges"]["keeps-1"]["means"]["b"]["value"] == 4
    assert "Mean score, by keeps-1" in command("study", "report", "Judged: calls")


def test_only_an_owner_adds_a_judge(graded_study, outsider, owner):
    study = graded_study("likert")
    with pytest.raises(UserError, match="There is no study"):
        runs.create_run(
            method="judge", corpus=study.corpus, options={"study": study.name}, user=outsider.get("/").context["user"]
        )
    assert "dialogues are judged" in owner.post(f"/studies/{study.id}/judges/", {"scope": "study"}, follow=True).text
    assert Run.objects.get().settings["judges"] == ["HuggingFaceTB/SmolLM3-3B"]
