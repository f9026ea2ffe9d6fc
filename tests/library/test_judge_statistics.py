import math

import numpy as np
import pytest
from scipy import stats
from sklearn.metrics import cohen_kappa_score

from secondread.agreement import intervals
from secondread.agreement.ratings import Rating
from tests.library.made_up_ratings import REFERENCES, SCALE, played, reported, sheet, uneven

pytestmark = pytest.mark.filterwarnings("error")


def judged(ratings, judge="r3"):
    return [rating._replace(model=rating.rater == judge) for rating in ratings]


def test_a_judge_changes_none_of_the_peoples_figures():
    ratings = judged(uneven(0))
    with_judge, without = (reported(own, scale=SCALE) for own in (ratings, [r for r in ratings if not r.model]))
    assert with_judge.pop("judges").keys() == {"r3"}
    assert with_judge == {key: figure for key, figure in without.items() if key != "judges"}


@pytest.mark.parametrize("ratings", [sheet(REFERENCES["complete"]["rows"].split()), uneven(2, 40, per_dialogue=4)])
def test_agreement_with_people_matches_scikit_learn_and_scipy(ratings):
    found = reported(judged(ratings), scale=SCALE)["judges"]["r3"]
    *people, judge = ({r.item: int(r.value) for r in ratings if r.rater == f"r{i}"} for i in range(4))
    given = {item: own for item in judge if (own := [person[item] for person in people if item in person])}
    for key, weights in [("cohen_kappa", None), ("cohen_kappa_quadratic", "quadratic")]:
        shared = (np.array([(judge[i], person[i]) for i in person if i in judge]).T for person in people)
        kappas = [cohen_kappa_score(*both, labels=range(1, 6), weights=weights) for both in shared]
        assert found["with_people"][key]["value"] == pytest.approx(np.mean(kappas))
    exact = np.mean([own.count(judge[item]) / len(own) for item, own in given.items()])
    assert found["with_people"]["exact_agreement"]["value"] == pytest.approx(exact)

    dialogue = {rating.item: rating.dialogue for rating in ratings}
    sides = {
        "with_people": [(dialogue[item], judge[item], np.mean(own)) for item, own in given.items()],
        "among_people": [
            (dialogue[item], v, (sum(own) - v) / (len(own) - 1)) for item, own in given.items() if own[1:] for v in own
        ],
    }
    for side, rows in sides.items():
        kept = ([row[1:] for row in rows if row[0] != left_out] for left_out in [None, *{row[0] for row in rows}])
        slow = intervals.coefficient(np.array([stats.spearmanr(own).statistic for own in kept]), len(given))
        figure = found[side]["spearman"]
        assert [figure["value"], figure["low"], figure["high"]] == pytest.approx([slow.value, slow.low, slow.high])


@pytest.mark.parametrize("case", REFERENCES["ppi_py"])
def test_the_prediction_powered_mean_matches_ppi_py(case):
    ratings = [Rating(str(i), "person", str(label)) for i, label in enumerate(case["labels"])]
    ratings += [Rating(str(i), "j", "3", model=True, weighted=score) for i, score in enumerate(case["judged"])]
    found = reported(ratings, random_sample=True)["judges"]["j"]["prediction_powered"]["all"]
    assert found["value"] == pytest.approx(case["value"], abs=1e-10)
    # That package uses the normal quantile and no degrees of freedom, which makes it a little narrower.
    widest = stats.t.ppf(0.975, 38) / stats.norm.ppf(0.975) * math.sqrt(40 / 38)
    assert 1 < (found["high"] - found["low"]) / np.ptp(case["interval"]) < widest + 1e-9
    assert (found["n"], found["judged"], found["people_alone"]["value"]) == (40, 100, np.mean(case["labels"]))
    assert "prediction_powered" not in reported(ratings)["judges"]["j"]


def test_too_few_labels_give_no_prediction_powered_mean():
    found = reported(judged(sheet(["12", "33", ".4"]), "r1"), random_sample=True)["judges"]["r1"]
    assert "fewer than 10" in found["prediction_powered"]["all"]["undefined"]


def test_a_pairwise_judges_chance_follows_the_order_that_it_was_shown():
    people = played(AB=(12, 8, 0))
    verdicts = []
    for i, rating in enumerate(played(AB=(12, 8, 0), BA=(0, 20, 0))):
        pair = rating.pair[:: 1 if i % 2 else -1]
        chance = 0.9 if rating.value == pair[0] else 0.1
        verdicts.append(rating._replace(rater="j", model=True, pair=pair, weighted=chance, flipped=i % 4 == 0))
    found = reported(people + verdicts, random_sample=True)["judges"]["j"]
    assert found["with_people"]["spearman"]["value"] == pytest.approx(1)
    assert found["flip_rate"]["value"] == 0.25
    assert (
        found["prediction_powered"]["A over B"]["value"]
        > found["prediction_powered"]["A over B"]["people_alone"]["value"]
    )


def test_a_judge_with_no_people_is_reported_but_not_vouched_for():
    report = reported(judged(sheet("1234"), "r0"), random_sample=True)
    assert (report["ratings"], report["judges"]["r0"]["means"]["all"]["value"]) == (0, 2.5)
    assert report["judges"]["r0"]["reading"].startswith("No person has rated an item that r0 judged")
