import numpy as np
import pytest
from scipy import stats

from secondread.agreement.comparison import correct
from secondread.agreement.ratings import TIE, Kind, Rating
from secondread.agreement.report import report as full_report
from tests.library.made_up_ratings import REFERENCES, played, reported, scored

pytestmark = pytest.mark.filterwarnings("error")

ROWS = REFERENCES["uneven"]["rows"].split()


def means(rows):
    return np.array([np.mean([int(v) for v in row if v != "."]) for row in rows])


def contests(design):
    ratings = []
    for row in REFERENCES[design]["rows"].split():
        pair = row[3], row[4]
        ratings.append(Rating(row[:2] + row[3:5], row[2], (*pair, TIE)[int(row[5])], dialogue=row[:2], pair=pair))
    return ratings


def strengths(report, key="value"):
    return [figure[key] for figure in report["bradley_terry"]["strengths"].values()]


def assert_same(test, expected):
    found = [test[key] for key in ("t", "df", "p", "low", "high")]
    assert found == pytest.approx([expected.statistic, expected.df, expected.pvalue, *expected.confidence_interval()])


@pytest.mark.parametrize("rows", [REFERENCES["complete"]["rows"].split(), ROWS])
def test_paired_tests_match_scipy_on_the_shared_dialogues(rows):
    a, b = rows[:18], rows[18:40]
    (test,) = reported(scored(A=a, B=b))["comparisons"]
    differences = (means(a) - means(b[:18])).round(10)
    assert_same(test, stats.ttest_rel(means(a), means(b[:18])))
    assert test["wilcoxon_p"] == pytest.approx(stats.wilcoxon(differences, method="approx").pvalue)
    assert test["effect_size"] == pytest.approx(differences.mean() / differences.std(ddof=1))


@pytest.mark.parametrize("shared", [0, 3])
def test_systems_with_few_dialogues_in_common_get_welchs_test(shared):
    a, b = ROWS[:15], ROWS[15:45]
    (test,) = reported(scored(A=a, B=["."] * (15 - shared) + b))["comparisons"]
    assert test["test"] == "Welch t"
    assert_same(test, stats.ttest_ind(means(a), means(b[shared:]), equal_var=False))


def test_a_preference_is_tested_on_each_dialogues_mean():
    ratings = contests("uneven_ties")
    leads = {}
    for rating in (rating for rating in ratings if rating.pair == ("0", "1")):
        leads.setdefault(rating.dialogue, []).append({"0": 1, "1": -1, TIE: 0}[rating.value])
    assert_same(reported(ratings)["comparisons"][0], stats.ttest_1samp([*map(np.mean, leads.values())], 0))


@pytest.mark.parametrize("n", [1, 5, 6, 30])
def test_a_lead_that_never_varies_gets_the_sign_test(n):
    (test,) = reported(played(AB=(n, 0, 0)))["comparisons"]
    assert (test["test"], test["p"]) == ("sign", pytest.approx(stats.binomtest(n, n).pvalue))


def test_rounding_errors_do_not_pass_for_variation():
    (test,) = reported(scored(A=[["0.3"], ["0.2"], ["0.8"]], B=[["0.2"], ["0.1"], ["0.7"]]))["comparisons"]
    assert (test["test"], test["p"]) == ("sign", 0.25)


def test_holms_correction_matches_statsmodels_and_skips_tests_not_done():
    tests = [{"p": p} for p in REFERENCES["holm"]["p"]]
    correct([*tests, {}, {"p": None}], "p", "corrected")
    assert [test["corrected"] for test in tests] == pytest.approx(REFERENCES["holm"]["corrected"])


def test_a_finding_that_other_questions_explain_away_says_so():
    questions = full_report({"one": played(AB=(6, 0, 0)), "two": played(AB=(3, 3, 0))})["questions"]
    assert questions["one"]["comparisons"][0]["reading"] == (
        "A is preferred to B (sign test, p = 0.031). It does not survive a correction over all the questions."
    )


@pytest.mark.parametrize(
    ("kind", "worse", "better", "outcome", "reading"),
    [
        (Kind.SCALE, "1", "2", "B has the highest mean", "B scores higher than A"),
        (Kind.RANK, "2", "1", "B came first most often", "B ranks above A"),
        (Kind.BEST, "0", "1", "B came out among the best most often", "B is among the best more often than A"),
    ],
)
@pytest.mark.parametrize("systems", [("A", "B"), ("B", "A")])
def test_readings_name_the_better_system(kind, worse, better, outcome, reading, systems):
    ratings = scored(A=worse * 12 + better * 2, B=better * 13 + worse)
    report = reported(ratings, kind=kind, systems=systems)
    assert report["findings"]["outcome"].startswith(outcome)
    assert report["comparisons"][0]["reading"].startswith(reading)
    assert not kind.compares or report["bradley_terry"]["strengths"]["B"]["value"] > 0


def test_strengths_match_davidsons_puddings():
    # Davidson (1970), example 2. The fitted figures are those in the overview of R's PlackettLuce.
    table = {
        **{"AB": (19, 22, 16), "AC": (16, 19, 12), "BC": (19, 19, 10), "AD": (18, 23, 13), "BD": (23, 19, 9)},
        **{"CD": (19, 20, 15), "AE": (13, 19, 18), "BE": (16, 20, 12), "CE": (16, 15, 17), "DE": (17, 14, 16)},
        **{"AF": (18, 21, 12), "BF": (22, 20, 12), "CF": (13, 18, 10), "DF": (14, 19, 18), "EF": (11, 21, 12)},
    }
    report = reported(played(**table))
    assert strengths(report) == pytest.approx([-0.1766, 0.0437, -0.0236, -0.0013, -0.0427, 0.2006], abs=2e-4)
    assert report["bradley_terry"]["groups"][0]["tie_parameter"] == pytest.approx(0.7468, abs=1e-4)


def test_strengths_without_ties_match_choix():
    report = reported(contests("no_ties"))
    assert strengths(report) == pytest.approx(REFERENCES["no_ties"]["choix"], abs=1e-8)
    assert report["bradley_terry"]["groups"][0]["tie_parameter"] == 0


@pytest.mark.parametrize("design", ["ties", "uneven_ties"])
def test_strengths_and_clustered_errors_match_a_log_linear_fit(design):
    report, expected = reported(contests(design)), REFERENCES[design]
    assert strengths(report) == pytest.approx(expected["strengths"], abs=1e-8)
    assert report["bradley_terry"]["groups"][0]["tie_parameter"] == pytest.approx(expected["tie_parameter"])
    n = np.array(strengths(report, "n"))
    reach = stats.t.ppf(0.975, n - 1) * np.sqrt(n / (n - 1)) * expected["errors"]
    assert strengths(report, "high") == pytest.approx(expected["strengths"] + reach, abs=1e-8)


@pytest.mark.parametrize(
    ("kind", "systems", "records"),
    [
        (Kind.RANK, {"A": "1123", "B": "2112", "C": "2331"}, {"AB": (1, 2, 1), "AC": (3, 1, 0), "BC": (2, 1, 1)}),
        (Kind.BEST, {"A": "1100", "B": "0110", "C": "0001"}, {"AB": (1, 1, 1), "AC": (2, 1, 0), "BC": (2, 1, 0)}),
    ],
)
def test_a_ranking_is_a_contest_between_every_two_systems(kind, systems, records):
    assert strengths(reported(scored(**systems), kind=kind)) == pytest.approx(strengths(reported(played(**records))))


@pytest.mark.parametrize(
    ("records", "reasons", "note"),
    [
        ({"AB": (5, 0, 0)}, ["it never lost", "it never won"], "A never lost: it won 5 and tied 0."),
        ({"AB": (5, 0, 2)}, ["it never lost", "it never won"], "B never won: it lost 5 and tied 2."),
        ({"AB": (5, 0, 0), "BC": (3, 2, 1)}, ["it never lost", "", ""], "Never compared directly: A with C."),
        ({"AB": (5, 0, 1), "BC": (3, 2, 1)}, ["", "", ""], "A never lost: it won 5 and tied 1."),
        ({"AB": (2, 0, 0), "BC": (2, 0, 0)}, ["it never lost", "no system that it beat", "it never won"], None),
        ({"AB": (0, 0, 4)}, ["all its comparisons were ties"] * 2, None),
        ({"AB": (3, 0, 0), "BC": (3, 0, 0), "CA": (3, 0, 0)}, ["", "", ""], None),
        (
            {"AB": (3, 1, 0), "CD": (1, 2, 1)},
            ["", "", "", ""],
            "Strengths can be compared only within a group (group 1: A and B; group 2: C and D).",
        ),
    ],
)
def test_a_strength_is_given_only_where_one_fits(records, reasons, note):
    fit = reported(played(**records))["bradley_terry"]
    for figure, reason in zip(fit["strengths"].values(), reasons, strict=True):
        assert figure["undefined"].startswith(reason) if reason else abs(figure["value"]) < 5
    assert not note or note in fit["notes"]


def test_a_lopsided_record_is_still_fitted():
    assert strengths(reported(played(AB=(2000, 1, 0)))) == pytest.approx([np.log(2000) / 2, -np.log(2000) / 2])


def test_a_system_never_rated_is_said_to_be():
    report = reported(played(AB=(3, 2, 0)), systems=("A", "B", "C"))
    assert report["bradley_terry"]["strengths"]["C"]["undefined"] == "it was never compared"
    report = reported(scored(A="123"), systems=("A", "B"))
    assert report["comparisons"][0]["reading"] == "A and B cannot be compared, because B has no ratings."


def test_nobody_leads_where_all_is_tied():
    assert reported(played(AB=(0, 0, 3), BC=(0, 0, 3)))["findings"]["outcome"] == "Every comparison was a tie."
