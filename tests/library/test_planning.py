import math

import numpy as np
import pytest
from pydantic import ValidationError

from secondread.agreement.coded import Coded
from secondread.agreement.comparison import comparisons
from secondread.agreement.planning import Plan, plan
from secondread.agreement.ratings import TIE, Kind, Rating
from tests.library.made_up_ratings import REFERENCES

pytestmark = pytest.mark.filterwarnings("error")

STUDIES = 500


@pytest.mark.parametrize(("size", "alpha", "power", "expected"), REFERENCES["power"])
def test_the_number_of_dialogues_matches_statsmodels(size, alpha, power, expected):
    assert plan(Plan(difference=2 * size, sd=2, alpha=alpha, power=power))["dialogues"] == math.ceil(expected)


@pytest.mark.parametrize(("preference", "alpha", "power", "expected"), REFERENCES["proportion_power"])
def test_the_number_for_a_preference_matches_statsmodels(preference, alpha, power, expected):
    assert plan(Plan(preference=preference, alpha=alpha, power=power))["dialogues"] == math.ceil(expected)


def test_several_systems_share_the_level_and_multiply_the_items():
    five = plan(Plan(preference=0.65, systems=5, raters_per_item=2))
    assert five["dialogues"] == plan(Plan(preference=0.65, alpha=0.005, raters_per_item=2))["dialogues"]
    assert (five["items"], five["ratings"]) == (10 * five["dialogues"], 20 * five["dialogues"])


def preferences(asked, dialogues, chance):
    """Two raters who both follow the dialogue's own answer are what makes the correlation."""
    shares = [asked.preference * (1 - asked.ties), (1 - asked.preference) * (1 - asked.ties), asked.ties]
    answers = chance.choice(["A", "B", TIE], (dialogues, asked.raters_per_item + 1), p=shares)
    follows = chance.random((dialogues, asked.raters_per_item)) < math.sqrt(asked.correlation)
    answers = np.where(follows, answers[:, :1], answers[:, 1:])
    return [Rating(str(d), str(r), str(answer), pair=("A", "B")) for (d, r), answer in np.ndenumerate(answers)]


def scores(asked, dialogues, chance):
    noise = math.sqrt(asked.correlation) * chance.normal(size=(dialogues, 1))
    noise = noise + math.sqrt(1 - asked.correlation) * chance.normal(size=(dialogues, asked.raters_per_item))
    return [
        Rating(f"{d}:{system}", str(r), f"{score:.0f}", system, str(d))
        for (d, r), gap in np.ndenumerate(asked.difference + asked.sd * noise)
        for system, score in (("A", 50 + gap), ("B", 50))
    ]


@pytest.mark.parametrize(
    "asked",
    [
        Plan(preference=0.7),
        Plan(preference=0.7, ties=0.25, raters_per_item=3),
        Plan(difference=4, sd=10, raters_per_item=2, correlation=0.5, power=0.7),
    ],
)
def test_the_reports_own_test_has_the_planned_power(asked):
    chance, dialogues = np.random.default_rng(0), plan(asked)["dialogues"]
    study, kind = (preferences, Kind.PREFERENCE) if asked.preference else (scores, Kind.SCALE)
    found = [comparisons(Coded.of(study(asked, dialogues, chance)), kind)[0]["p"] < 0.05 for _ in range(STUDIES)]
    assert -0.05 < np.mean(found) - asked.power < 0.07


@pytest.mark.parametrize(
    ("asked", "fewest", "most"),
    [
        ({"difference": 1e300, "sd": 1e-300}, 2, 3),
        ({"difference": 50, "alpha": 1e-6, "systems": 100}, 3, 10),
        ({"difference": 1e-300}, 10**8, 10**8),
        ({"preference": 0.5001, "power": 0.999999}, 10**8, 10**8),
        ({"preference": 1e-300}, 6, 6),
        ({"preference": 0.99, "raters_per_item": 9, "systems": 3}, 7, 8),
    ],
)
def test_extreme_plans_have_an_answer(asked, fewest, most):
    assert fewest <= plan(Plan(**asked))["dialogues"] <= most


@pytest.mark.parametrize("asked", [{}, {"preference": 0.6, "difference": 1}, {"preference": 0.5}, {"difference": 0}])
def test_a_plan_needs_one_effect(asked):
    with pytest.raises(ValidationError):
        Plan(**asked)
