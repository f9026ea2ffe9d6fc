"""The evaluation of a checker, and adherence, against scikit-learn and SciPy on made-up answers."""

import json
import random

import numpy as np
import pytest
from scipy import stats
from sklearn import metrics

from secondread.consort import adherence, evaluation
from secondread.consort.checklists import Checklist, covering
from secondread.consort.grids import State
from secondread.consort.records import Abstract, Labelled, Quote, Verdict

CODES = "abcde"
CHECKLIST = Checklist(
    name="five",
    criteria=[
        {"code": code, "title": code.upper(), "question": "?", "kappa": kappa, "optional": code == "e"}
        for code, kappa in zip(CODES, (0.9, 0.4, 0.7, 0.6, None), strict=True)
    ],
)


def made_up(size=60, seed=0, skill=0.4):
    """A tenth of the pairs have no answer, and a twentieth of the verdicts are undecided."""
    people, checker, labelled, verdicts = random.Random(0), random.Random(seed + 1), [], []
    for number in range(size):
        answers = {code: people.random() < 0.2 + 0.15 * CODES.index(code) for code in CODES}
        labelled.append(
            Labelled(Abstract(str(number), "", ""), {c: a for c, a in answers.items() if people.random() > 0.1})
        )
        chances = {c: min(1, max(0, checker.gauss(0.5 + skill * (a - 0.5), 0.2))) for c, a in answers.items()}
        verdicts.append(
            [
                Verdict.weighed(c, p) if checker.random() > 0.05 else Verdict(c, "undecided", 0)
                for c, p in chances.items()
            ]
        )
    return labelled, verdicts


def flat(labelled, verdicts, codes=CODES):
    """The truth, and the guesses with the wrong answer in place of "undecided"."""
    pairs = [
        (each.answers[v.code], {"yes": True, "no": False}.get(v.answer, not each.answers[v.code]))
        for each, own in zip(labelled, verdicts, strict=True)
        for v in own
        if v.code in each.answers and v.code in codes
    ]
    return np.array(pairs).T


@pytest.fixture(scope="module")
def found():
    return evaluation.evaluate(*made_up(), CHECKLIST)


@pytest.mark.parametrize("codes", [CODES, "a", "e"])
def test_rates_equal_scikit_learns(found, codes):
    truth, guess = flat(*made_up(), codes)
    own = found["criteria"].get(codes, found)
    expected = {
        "pairs": len(truth),
        "accuracy": metrics.accuracy_score(truth, guess),
        "balanced_accuracy": metrics.balanced_accuracy_score(truth, guess),
        "kappa": metrics.cohen_kappa_score(truth, guess),
        "recall_missing": metrics.recall_score(truth, guess, pos_label=False),
        "recall_reported": metrics.recall_score(truth, guess),
    }
    assert {key: own[key] for key in expected} == pytest.approx(expected)
    assert all(each["low"] < each["value"] <= each["high"] for each in own["intervals"].values())
    assert own["confusion"]["reported"]["yes"] == (truth & guess).sum()
    assert sum(n for row in own["confusion"].values() for n in row.values()) == len(truth)


def test_the_baseline_is_each_criterions_commonest_answer(found):
    columns = [flat(*made_up(), code)[0] for code in CODES]
    commonest = sum(max(column.sum(), (~column).sum()) for column in columns) / found["pairs"]
    assert found["majority_baseline"] == found["baseline"]["accuracy"]["value"] == pytest.approx(commonest)
    assert found["over_baseline"] == pytest.approx(found["accuracy"] - commonest)


def test_the_correlation_equals_scipys(found):
    expected = stats.pearsonr([found["criteria"][code]["accuracy"] for code in "abcd"], [0.9, 0.4, 0.7, 0.6])
    own = found["correlation"]
    assert (own["value"], own["p"], own["n"]) == pytest.approx((expected.statistic, expected.pvalue, 4))
    assert (own["low"], own["high"]) == pytest.approx(tuple(expected.confidence_interval()))
    others = evaluation.evaluate(*made_up(), CHECKLIST, kappas={"a": 0.5, "b": 0.6})
    assert others["correlation"] == {"value": None, "undefined": "people’s κ is known for fewer than three criteria"}


def test_calibration_is_of_the_decided_verdicts(found):
    decided = [
        ((v.answer == "yes") == each.answers[v.code], v.confidence)
        for each, own in zip(*made_up(), strict=True)
        for v in own
        if v.code in each.answers and v.answer != "undecided"
    ]
    assert found["undecided"] == found["pairs"] - len(decided) > 0
    assert found["calibration"]["brier"] == pytest.approx(metrics.brier_score_loss(*zip(*decided, strict=True)))
    labelled = [Labelled(Abstract(str(n), "", ""), {"a": n < 6}) for n in range(10)]
    overconfident = evaluation.evaluate(labelled, [[Verdict("a", "yes", 1.0)]] * 10, CHECKLIST)["calibration"]
    assert overconfident["error"] == pytest.approx(0.4)
    assert [(band["from"], band["verdicts"]) for band in overconfident["bands"]] == [(0.9, 10)]


def test_repeating_an_abstracts_pairs_does_not_narrow_the_interval():
    def width(codes):
        labelled = [Labelled(Abstract(str(n), "", ""), dict.fromkeys(codes, n % 4 > 0)) for n in range(40)]
        own = evaluation.evaluate(labelled, [[Verdict(c, "yes", 1) for c in codes]] * 40, CHECKLIST)["intervals"]
        return own["accuracy"]["high"] - own["accuracy"]["low"]

    assert width("a") <= width(CODES) < 1.1 * width("a")


@pytest.mark.parametrize("size", [0, 1, 3])
def test_what_is_undefined_is_null_and_says_why(size):
    labelled = [Labelled(Abstract(str(n), "", ""), {"a": True, "z": False}) for n in range(size)]
    found = evaluation.evaluate(labelled, [[Verdict("a", "yes", 1)]] * size, CHECKLIST)
    json.dumps(found, allow_nan=False)
    assert (found["pairs"], list(found["criteria"])) == (size, ["a"] * bool(size))
    assert (found["accuracy"], found["balanced_accuracy"], found["kappa"]) == (1 if size else None, None, None)
    assert ("because people found nothing missing" if size else "no answers") in evaluation.as_text(found)


def test_a_missing_verdict_is_wrong_and_quotes_are_counted():
    labelled = [Labelled(Abstract("1", "", ""), {"a": True, "b": True, "unknown": False})]
    verdicts = [[Verdict("a", "yes", 1, (Quote(0, 1, "x"),)), Verdict("b", "yes", 1, invented=("one", "two"))]]
    found = evaluation.evaluate(labelled, verdicts, covering(labelled))
    assert (found["accuracy"], found["undecided"]) == (pytest.approx(2 / 3), 1)
    assert found["quotes"] == {"yes": 2, "yes_with_evidence": 1, "invented": 2, "verdicts_with_invented": 1}


def test_a_comparison_is_the_paired_t_interval_on_abstracts():
    labelled, before = made_up(skill=0.2)
    after = made_up(seed=1, skill=0.8)[1]
    labelled = [Labelled(each.abstract, dict.fromkeys(CODES, True) | dict(each.answers)) for each in labelled]
    was, now = (np.equal(*flat(labelled, own)).reshape(-1, len(CODES)).mean(axis=1) for own in (before, after))
    found = evaluation.compare(labelled, before, after)
    ends = found["difference"]["low"], found["difference"]["high"]
    assert ends == pytest.approx(tuple(stats.ttest_rel(now, was).confidence_interval()))
    assert (found["before"], found["after"]) == pytest.approx((was.mean(), now.mean()))
    assert (found["mended"] - found["broken"]) / found["pairs"] == pytest.approx(found["difference"]["value"])
    outcomes = [evaluation.compare(labelled, *pair)["outcome"] for pair in ((after, before), (after, after))]
    assert [found["outcome"], *outcomes] == ["better", "worse", "unclear"]


def test_adherence_has_wilsons_interval_and_counts_only_answers():
    column = [State.YES] * 7 + [State.NO] * 3 + [State.DISPUTED, State.UNDECIDED, State.PENDING, State.NOT_APPLICABLE]
    states = np.array([[state, State.YES, State.NO, State.PENDING, State.NO] for state in column], dtype=np.int8)
    found = adherence.adherence([Abstract("", "", "")] * len(column), states, CHECKLIST)
    for code, (hits, n) in {"a": (7, 10), "b": (14, 14), "c": (0, 14)}.items():
        low, high = stats.binomtest(hits, n).proportion_ci(method="wilson")
        assert found["criteria"][code]["adherence"] == pytest.approx(
            {"value": hits / n, "low": low, "high": high, "n": n}
        )
    assert found["criteria"]["d"]["adherence"]["value"] is None
    scores, mean = [2 / 3] * 7 + [1 / 3] * 3 + [1 / 2] * 4, found["score"]["mean"]
    assert (mean["low"], mean["high"]) == pytest.approx(tuple(stats.ttest_1samp(scores, 0).confidence_interval()))


def test_agreement_is_the_mean_of_each_pairs_kappa():
    first, second, third = np.random.default_rng(0).integers(2, size=(3, 40, len(CODES)), dtype=np.int8)
    second[20:], third[:20] = State.PENDING, State.PENDING
    first[:, 1], second[:20, 1], third[20:, 1] = State.YES, State.YES, State.YES
    found = adherence.agreement({"R1": first, "R2": second, "R3": third}, CHECKLIST)
    for own, columns in ((found["overall"], slice(None)), (found["criteria"]["a"], 0)):
        pairs = [(first[:20, columns], second[:20, columns]), (first[20:, columns], third[20:, columns])]
        kappa = np.mean([metrics.cohen_kappa_score(a.ravel(), b.ravel()) for a, b in pairs])
        assert (own["cohen_kappa"]["value"], own["cohen_kappa"]["n"]) == pytest.approx((kappa, 40))
        assert own["exact_agreement"]["value"] == pytest.approx(np.mean([a == b for a, b in pairs]))
    assert found["criteria"]["b"]["exact_agreement"]["value"] == 1
    assert "same value was given every time" in found["criteria"]["b"]["cohen_kappa"]["undefined"]


def test_a_journal_is_one_however_databases_spell_it():
    names = ["LANCET.", "Lancet (London, England)", "The Lancet", "Circulation", "Circulation: Heart Failure"]
    names += ["Brain & Mind", "Brain and mind : the official journal of a society"]
    abstracts = [Abstract(name, "", "", journal=name) for name in names]
    found = adherence.adherence(abstracts, np.full((len(names), len(CODES)), State.YES), CHECKLIST)["journals"]
    expected = {"The Lancet": 3, "Brain & Mind": 2, "Circulation": 1, "Circulation: Heart Failure": 1}
    assert {each["name"]: each["abstracts"] for each in found} == expected
