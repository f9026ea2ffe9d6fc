import json
import math
from itertools import combinations

import krippendorff
import numpy as np
import pytest
from scipy import stats
from sklearn.metrics import cohen_kappa_score, confusion_matrix

from secondread.agreement import cohen, intervals
from secondread.agreement.coded import Coded
from secondread.agreement.disputes import against_others
from secondread.agreement.ratings import Kind, Rating
from secondread.agreement.readings import TITLES
from secondread.agreement.report import agreement
from tests.library.made_up_ratings import REFERENCES, SCALE, reported, scored, sheet, uneven

pytestmark = pytest.mark.filterwarnings("error")

LEVELS = ("nominal", "ordinal", "interval", "ratio")


def values(report, keys):
    return {key: report[key]["value"] for key in keys}


def test_the_published_estimates_are_matched(public_data):
    from secondread.formats.ratings import read_ratings
    from secondread.formats.source import Source

    checked = 0
    for name, questions in json.loads((public_data / "ratings/expected.json").read_text()).items():
        ratings = read_ratings(Source.read(public_data / "ratings" / name))
        for question, expected in questions.items():
            report = agreement(ratings[question])
            for key, value in expected.items():
                found = report[key]
                assert (found["value"] if isinstance(found, dict) else found) == pytest.approx(value, abs=1e-6), key
                checked += 1
    assert checked == 82


def test_a_table_worked_by_hand():
    # 3 of 4 items agree. The values are 5/8 and 3/8 of the ratings; one rater gave "a" 3 times, the other twice.
    report = agreement(sheet(["aa", "aa", "ab", "bb"]))
    assert values(report, TITLES.keys() & report) == pytest.approx(
        {
            "exact_agreement": 3 / 4,
            "fleiss_kappa": (3 / 4 - 34 / 64) / (1 - 34 / 64),
            "gwet_ac1": (3 / 4 - 30 / 64) / (1 - 30 / 64),
            "cohen_kappa": (3 / 4 - 1 / 2) / (1 - 1 / 2),
            "krippendorff_alpha_nominal": 1 - 7 * 2 / (2 * 5 * 3),
        }
    )


@pytest.mark.parametrize(
    "ratings", [sheet(REFERENCES["complete"]["rows"].split()), uneven(0), uneven(1, 30, "1245", 3)]
)
def test_cohens_kappa_matches_scikit_learn_over_the_whole_scale(ratings):
    given = {rater: {r.item: r.value for r in ratings if r.rater == rater} for rater in ("r0", "r1", "r2", "r3")}
    report = agreement(ratings, scale=SCALE)
    for weights in (None, "linear", "quadratic"):
        key = f"cohen_kappa_{weights}" if weights else "cohen_kappa"
        kappas = [
            cohen_kappa_score(*zip(*((a[i], b[i]) for i in a if i in b), strict=True), labels=SCALE, weights=weights)
            for a, b in combinations(given.values(), 2)
        ]
        assert report[key]["value"] == pytest.approx(np.mean(kappas), abs=1e-12)
        if weights != "linear":
            assert [pair["value"] for pair in report[f"{key}_pairs"]] == pytest.approx(kappas, abs=1e-12)


@pytest.mark.parametrize("missing", [0, 0.3])
@pytest.mark.parametrize(("items", "top"), [(30, 4), (150, 100)])
def test_alpha_matches_the_package_also_where_it_is_too_large_to_be_used(items, top, missing, monkeypatch):
    chance = np.random.default_rng(0)
    data = (chance.integers(0, top, items) + chance.normal(0, top / 5, (3, items))).clip(0, top).round() / 10
    data[chance.random(data.shape) < missing] = np.nan
    expected = {f"krippendorff_alpha_{level}": krippendorff.alpha(data, level_of_measurement=level) for level in LEVELS}
    if top == 100:
        monkeypatch.delattr(krippendorff, "alpha")
    ratings = [Rating(str(i), str(r), str(value)) for (r, i), value in np.ndenumerate(data) if value >= 0]
    assert values(agreement(ratings), expected) == pytest.approx(expected, abs=1e-12)


@pytest.mark.parametrize("design", ["complete", "uneven"])
def test_gwets_coefficients_match_irrcac_and_are_about_as_sure(design):
    expected = REFERENCES[design]
    report = agreement(sheet(expected["rows"].split()), scale=(*SCALE, "6"))
    for key in ("fleiss_kappa", "gwet_ac1", "gwet_ac2"):
        assert report[key]["value"] == pytest.approx(expected[key]["coefficient_value"], abs=1e-10)
        width = 2 * stats.t.ppf(0.975, report[key]["n"] - 1) * expected[key]["se"]
        # irrCAC's formula also takes an item with one rating for a source of error, which the jackknife does not.
        assert design == "uneven" or report[key]["high"] - report[key]["low"] == pytest.approx(width, rel=0.15)


def test_the_iccs_match_shrout_and_fleiss_1979():
    table = [[9, 2, 5, 8], [6, 1, 3, 2], [8, 4, 6, 8], [7, 1, 2, 6], [10, 5, 6, 9], [6, 2, 4, 7]]
    published = {"icc_one_way": 0.17, "icc": 0.29, "icc_consistency": 0.71, "icc_average": 0.62}
    report = agreement(sheet([[*map(str, row)] for row in table]))
    assert values(report, published) == pytest.approx(published, abs=0.005)


@pytest.mark.parametrize(
    ("design", "package", "tolerance"), [("complete", "pingouin", 1e-10), ("uneven", "lme4", 0.02)]
)
def test_the_iccs_match_other_packages(design, package, tolerance):
    expected = REFERENCES[design][package]
    report = agreement(sheet(REFERENCES[design]["rows"].split()))
    assert values(report, expected) == pytest.approx(expected, abs=tolerance)


def henderson(y, *factors):
    """The variance of each factor, from sums of squares and their expectations written out as matrices."""
    designs = [np.equal.outer(factor, factor) * 1.0 for factor in (*factors, np.arange(len(y)))]
    forms = [design / design.sum(axis=1) - 1 / len(y) for design in designs]
    return np.linalg.solve([[np.trace(form @ d) for d in designs] for form in forms], [y @ form @ y for form in forms])


def test_the_iccs_with_missing_ratings_are_hendersons():
    rows = [row for row in REFERENCES["uneven"]["rows"].split()[:40] if len(row.replace(".", "")) > 1]
    item, rater, y = np.array([(int(r.item[1:]), int(r.rater[1:]), int(r.value)) for r in sheet(rows)]).T
    (true, bias, error), (between, within) = henderson(y, item, rater), henderson(y, item)
    expected = {
        "icc": true / (true + bias + error),
        "icc_average": true / (true + (bias + error) / stats.hmean(np.bincount(item))),
        "icc_consistency": true / (true + error),
        "icc_one_way": between / (between + within),
    }
    assert values(agreement(sheet(rows)), expected) == pytest.approx(expected, abs=1e-10)


@pytest.mark.parametrize(("items", "per_dialogue"), [(14, 1), (31, 3), (50, 9)])
def test_intervals_equal_a_jackknife_done_the_slow_way(items, per_dialogue):
    # The last rater is in one dialogue only, so that raters and pairs come and go too.
    ratings = [*uneven(items, items, per_dialogue=per_dialogue), *(r._replace(rater="x") for r in sheet("12", 9))]
    ratings = [r._replace(dialogue=f"d{int(r.item[1:]) // per_dialogue}") for r in ratings]
    ratings = [r for r in ratings if sum(other.item == r.item for other in ratings) > 1]
    dialogues = {r.dialogue for r in ratings}
    report = agreement(ratings, scale=SCALE)
    without = [agreement([r for r in ratings if r.dialogue != d], scale=SCALE) for d in dialogues]

    def check(find):
        replicates, figure, n = np.array([find(each)["value"] for each in without]), find(report), len(dialogues)
        freedom = 2 / (2 / (n - 1) + max(stats.kurtosis(replicates), 0) / n)
        reach = stats.t.ppf(0.975, freedom) * math.sqrt((n - 1) * replicates.var() / (1 - figure["value"] ** 2))
        ends = np.sin(np.clip(math.asin(figure["value"]) + np.array([-reach, reach]), -np.pi / 2, np.pi / 2))
        assert [figure["low"], figure["high"]] == pytest.approx(ends, abs=1e-9)

    for key in TITLES.keys() - {"exact_agreement"}:
        check(lambda each, key=key: each[key])
    if per_dialogue == 9:
        check(lambda each: each["cohen_kappa_quadratic_pairs"][0])
    mean, n = report["means"]["all"], len(dialogues)
    error = math.sqrt((n - 1) * np.var([each["means"]["all"]["value"] for each in without]))
    assert mean["value"] - mean["low"] == pytest.approx(stats.t.ppf(0.975, n - 1) * error)


@pytest.mark.parametrize(("hits", "n", "low", "high"), REFERENCES["wilson"])
def test_a_share_of_independent_ratings_has_wilsons_interval(hits, n, low, high):
    share = intervals.share(np.arange(n) < hits, np.ones(n), np.arange(n))
    assert (share.low, share.high) == pytest.approx((low, high), abs=3e-4)


def test_copies_of_an_item_within_a_dialogue_do_not_narrow_a_share():
    rows = ["aa", "ab", "bb", "aa", "bb", "ab", "aa"]
    once, thrice = agreement(sheet(rows)), agreement(sheet([row for row in rows for _ in range(3)], 3))
    assert thrice["exact_agreement"]["low"] == pytest.approx(once["exact_agreement"]["low"])
    assert thrice["preference"]["a"]["low"] == pytest.approx(once["preference"]["a"]["low"])


def test_a_means_interval_treats_an_items_ratings_as_one_observation():
    mean = agreement(sheet(["2222", "3333", "4444", "3333"]), scale=SCALE)["means"]["all"]
    assert (mean["low"], mean["high"]) == pytest.approx(stats.ttest_1samp([2, 3, 4, 3], 0).confidence_interval())
    assert (mean["value"], mean["n"], mean["ratings"]) == (3, 4, 16)


def test_preference_rates_count_ties_and_values_never_chosen():
    rates = agreement(sheet([["x", "x"], ["x", "tie"]] * 5), scale=("x", "y", "tie"))["preference"]
    assert [(rate["value"], rate["ratings"]) for rate in rates.values()] == [(0.75, 15), (0, 0), (0.25, 5)]
    assert rates["y"]["high"] > 0.2


def test_raters_with_no_item_in_common_have_undefined_agreement():
    report = agreement(sheet(["a.", "b.", ".a", ".b"]))
    assert report["krippendorff_alpha"] == {"value": None, "undefined": "no item has two ratings"}
    assert report["cohen_kappa"] == {"value": None, "undefined": "no two raters share two items"}


def test_one_value_throughout_is_not_perfect_kappa():
    report = agreement(sheet(["aa", "aa", "aa"]))
    assert (report["exact_agreement"]["value"], report["fleiss_kappa"]["value"]) == (1, None)


def test_perfect_agreement_is_less_sure_on_fewer_items():
    few, many = (agreement(sheet(["aa", "bb"] * n))["fleiss_kappa"] for n in (4, 100))
    assert few["value"] == many["value"] == few["high"] == 1
    assert few["low"] < 0.5 < 0.9 < many["low"] < 1


def test_one_disagreement_lowers_the_interval_a_little():
    perfect, near = (agreement(sheet(["aa", "bb"] * 50 + [last]))["fleiss_kappa"] for last in ("aa", "ab"))
    assert 0.75 < near["low"] < perfect["low"]


def test_in_a_large_crowd_cohens_kappa_is_that_of_the_busiest_raters(monkeypatch):
    rows = ["1121", "223.", "3333", "121.", "2212"]
    expected = agreement(sheet([row[:3] for row in rows]))["cohen_kappa"]
    monkeypatch.setattr(cohen, "MOST_CO_RATINGS", 15)
    report = agreement(sheet(rows))
    assert (report["cohen_kappa"], report["cohen_kappa_raters"], report["raters"]) == (expected, 3, 4)


def test_two_raters_confusion_matches_scikit_learn():
    rows = [row[:2] for row in REFERENCES["complete"]["rows"].split()]
    expected = confusion_matrix(*zip(*rows, strict=True), labels=SCALE)
    assert agreement(sheet(rows), scale=SCALE)["confusion"]["counts"] == expected.tolist()


def test_the_most_disputed_item_is_the_one_whose_scores_lie_furthest_apart():
    disputed = agreement(sheet(["333", "234", "115"]))["disputed"]
    assert [(item["item"], item["ratings"]) for item in disputed] == [
        ("i002", {"1": 2, "5": 1}),
        ("i001", {"2": 1, "3": 1, "4": 1}),
    ]


def test_each_rater_is_compared_with_the_counted_others():
    coded = Coded.of(sheet(["aab", "abb", "b.a"]))
    sums = against_others(coded, 0, np.array([True, True, False]))
    assert sums == pytest.approx(np.array([[2, 1, 1, 1], [2, 1, 1, 1], [3, 0.5, 2.5, 1.6]]))


def test_a_low_kappa_beside_high_agreement_is_explained():
    paradox = agreement(sheet(["yy"] * 90 + ["yn", "ny"] * 5))["findings"]["paradox"]
    assert "agree 90% of the time, because 95% of all answers are “y”" in paradox
    # Nobody agreed on a "n", yet one item more could have shown it.
    assert agreement(sheet(["yy"] * 90 + ["yn", "ny"] * 5))["fleiss_kappa"]["high"] > 0.1
    assert "paradox" not in agreement(sheet(["yy", "nn"] * 45 + ["yn"] * 10))["findings"]


def test_a_low_alpha_beside_a_high_ac2_is_explained():
    paradox = agreement(sheet(["44", "45", "54", "55"] * 9 + ["35"]), scale=SCALE)["findings"]["paradox"]
    assert "because 99% of ratings lie from 4 to 5" in paradox


@pytest.mark.parametrize(
    ("asked", "sentence"),
    [
        ({"scale": SCALE}, "The mean rating is 2.50 out of 5."),
        ({"scale": SCALE[::-1]}, "The mean rating is 2.50 out of 5."),
        ({}, "The mean rating is 2.50."),
    ],
)
def test_the_top_of_the_scale_is_stated_only_if_it_is_known(asked, sentence):
    assert reported(sheet(["23"]), **asked)["findings"]["outcome"] == sentence


def test_ordered_words_count_from_one():
    rows = ["aab", "bbc", "ccc", "abc", "baa"]
    words = reported(scored(A=rows), kind=Kind.SCALE, scale=("c", "b", "a"))
    numbers = reported(scored(A=[row.translate(str.maketrans("cba", "123")) for row in rows]))
    keys = TITLES.keys() & words
    assert values(words, keys) == pytest.approx(values(numbers, keys))
    assert words["means"] == numbers["means"]
