import json
import math
import random
from itertools import combinations

import krippendorff
import numpy as np
import pytest
from scipy import stats
from sklearn.metrics import cohen_kappa_score

from secondread.agreement.outcomes import mean_score, preference_rates
from secondread.agreement.ratings import Rating
from secondread.agreement.report import TITLES, agreement
from secondread.formats.ratings import read_ratings
from secondread.formats.source import Source

SCALE = ("1", "2", "3", "4", "5")


def sheet(rows):
    """A row is an item, with one character per rater; "." is no rating."""
    return [Rating(f"i{i}", f"r{r}", v) for i, row in enumerate(rows) for r, v in enumerate(row) if v != "."]


def uneven(seed, items=25, values="1245"):
    chance = random.Random(seed)
    truths = chance.choices(values, k=items)
    return sheet(
        ["".join(chance.choice([truth, truth, ".", chance.choice(values)]) for _ in range(4)) for truth in truths]
    )


def test_the_published_estimates_are_matched(public_data):
    checked = 0
    for name, questions in json.loads((public_data / "ratings/expected.json").read_text()).items():
        ratings = read_ratings(Source.read(public_data / "ratings" / name))
        for question, expected in questions.items():
            for key, value in expected.items():
                statistic, level = key.rsplit("_", 1) if "alpha" in key else (key, "nominal")
                found = agreement(ratings[question], level=level)[statistic]
                assert (found["value"] if isinstance(found, dict) else found) == pytest.approx(value, abs=1e-6), key
                checked += 1
    assert checked == 82


def test_a_table_worked_by_hand():
    # 3 of 4 items agree. The values are 5/8 and 3/8 of the ratings; one rater gave "a" 3 times, the other twice.
    report = agreement(sheet(["aa", "aa", "ab", "bb"]))
    assert {key: report[key]["value"] for key in TITLES if key in report} == pytest.approx(
        {
            "exact_agreement": 3 / 4,
            "fleiss_kappa": (3 / 4 - 34 / 64) / (1 - 34 / 64),
            "gwet_ac1": (3 / 4 - 30 / 64) / (1 - 30 / 64),
            "cohen_kappa": (3 / 4 - 1 / 2) / (1 - 1 / 2),
            "krippendorff_alpha": 1 - 7 * 2 / (2 * 5 * 3),
        }
    )


@pytest.mark.parametrize("seed", range(4))
def test_cohens_kappa_matches_scikit_learn_over_the_whole_scale(seed):
    ratings = uneven(seed)
    given = {rater: {r.item: r.value for r in ratings if r.rater == rater} for rater in ("r0", "r1", "r2", "r3")}
    report = agreement(ratings, scale=SCALE)
    for key, weights in [("cohen_kappa_quadratic", "quadratic"), ("cohen_kappa", None)]:
        kappas = [
            cohen_kappa_score(*zip(*((a[i], b[i]) for i in a if i in b), strict=True), labels=SCALE, weights=weights)
            for a, b in combinations(given.values(), 2)
        ]
        assert report[key]["value"] == pytest.approx(np.mean(kappas))
    assert [pair["value"] for pair in report["cohen_kappa_pairs"]] == pytest.approx(kappas)


@pytest.mark.parametrize("level", ["nominal", "ordinal", "interval"])
@pytest.mark.parametrize("seed", range(2))
def test_intervals_equal_a_jackknife_done_the_slow_way(seed, level):
    ratings = [r for r in uneven(seed) if sum(other.item == r.item for other in uneven(seed)) > 1]
    items = sorted({r.item for r in ratings})
    report = agreement(ratings, level=level, scale=SCALE)
    without = [agreement([r for r in ratings if r.item != item], level=level, scale=SCALE) for item in items]
    for key in set(TITLES) - {"exact_agreement"}:
        error = math.sqrt((len(items) - 1) * np.var([each[key]["value"] for each in without]))
        assert report[key]["value"] - report[key]["low"] == pytest.approx(stats.t.ppf(0.975, len(items) - 1) * error)


def test_alpha_on_a_fine_scale_matches_the_package():
    chance = np.random.default_rng(0)
    data = chance.integers(0, 300, 260) + chance.integers(0, 30, (2, 260))
    ratings = [Rating(str(i), str(r), str(value)) for (r, i), value in np.ndenumerate(data)]
    report = agreement(ratings, level="interval", scale=tuple(map(str, range(330))))
    assert report["krippendorff_alpha"]["value"] == pytest.approx(krippendorff.alpha(data))


def test_raters_with_no_item_in_common_have_undefined_agreement():
    report = agreement(sheet(["a.", "b.", ".a", ".b"]))
    assert report["krippendorff_alpha"] == {"value": None, "undefined": "no item has two ratings"}
    assert report["cohen_kappa"] == {"value": None, "undefined": "no two raters share two items"}


@pytest.mark.parametrize(
    "rows", [[], ["1"], ["12"], ["11", "11"], ["11", "22"], ["11", "11", "12"], ["1.1", "1.1", ".2."]]
)
@pytest.mark.parametrize("level", ["nominal", "ordinal", "interval"])
def test_no_design_gives_nan(rows, level):
    report = json.loads(json.dumps(agreement(sheet(rows), level=level), allow_nan=False))
    assert all(report[key]["value"] is not None or report[key]["undefined"] for key in TITLES if key in report)


def test_one_value_throughout_is_not_perfect_kappa():
    report = agreement(sheet(["aa", "aa", "aa"]))
    assert (report["exact_agreement"]["value"], report["fleiss_kappa"]["value"]) == (1, None)


def test_perfect_agreement_is_less_sure_on_fewer_items():
    few, many = (agreement(sheet(["aa", "bb"] * n))["fleiss_kappa"] for n in (4, 100))
    assert few["value"] == many["value"] == few["high"] == 1
    assert few["low"] < 0.5 < 0.9 < many["low"] < 1


def test_preference_rates_count_ties_and_values_never_chosen():
    rates = preference_rates(sheet(["xx", "xt"] * 5), ("x", "y", "t"))
    assert [(rate["value"], rate["ratings"]) for rate in rates.values()] == [(0.75, 15), (0, 0), (0.25, 5)]
    assert rates["y"]["high"] > 0.2


def test_a_means_interval_treats_an_items_ratings_as_one_observation():
    mean = mean_score(sheet(["2222", "3333", "4444", "3333"]), SCALE)
    assert (mean["low"], mean["high"]) == pytest.approx(stats.ttest_1samp([2, 3, 4, 3], 0).confidence_interval())
    assert (mean["value"], mean["n"], mean["ratings"]) == (3, 4, 16)
