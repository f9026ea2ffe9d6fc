from fractions import Fraction as F

import pytest

from secondread.engines.base import Reply
from secondread.prompts import built_in
from secondread.quartz.questions import Pair, answer_key, is_absent, merge_pairs, read_pairs
from secondread.quartz.ranking import Contest, Ranking, rank
from secondread.quartz.scores import standings
from secondread.quartz.settings import Settings, all_parts
from tests.scripted import scripted_pool

PAIR = Pair("What about colour?", "red", "asker")
RANKERS = pytest.mark.parametrize("ranker", ["listwise", "probability"])


def ranked(answers, ranker, ask=None):
    calls = []
    pool = scripted_pool(calls)
    ask = ask or (lambda requests: pool.ask("keeps-1", requests))
    settings = Settings(**all_parts("keeps-1"), ranker=ranker)
    return rank([Contest(PAIR, answers)], ask, built_in("everyday"), settings)[0], calls


@RANKERS
def test_identical_answers_share_their_ranks_and_absent_ones_come_last(ranker):
    ranking, _ = ranked((None, "blue", "red", "red"), ranker)
    assert ranking.ranks == [F(1, 4), F(1, 3), F(3, 4), F(3, 4)]


@RANKERS
@pytest.mark.parametrize(
    ("answers", "ranks"),
    [(("Red.", "the red"), [F(3, 4)] * 2), ((None, None), [F(3, 4)] * 2), (("x", None, None), [1, F(5, 12), F(5, 12)])],
)
def test_a_fixed_order_costs_no_call(ranker, answers, ranks):
    ranking, calls = ranked(answers, ranker)
    assert (ranking.ranks, calls) == (ranks, [])


def test_the_expected_answer_itself_is_right_without_a_call():
    ranking, calls = ranked(("blue", "The red."), "probability")
    assert (ranking.ranks, ranking.matches[1]) == ([F(1, 2), 1], 1)
    assert [request.prompt.rpartition(" ")[2] for _, request in calls] == ["blue"]


def test_shuffles_stop_once_a_majority_agrees():
    asked = []
    pool = scripted_pool([])
    ranked(("a", "b", "red"), "listwise", lambda requests: asked.extend(requests) or pool.ask("keeps-1", requests))
    assert len(asked) == 2  # One of them came up twice.


def test_two_answers_take_one_call_as_one_of_their_two_orders_has_a_majority():
    ranking, calls = ranked(("blue", "red"), "listwise")
    assert (ranking.ranks, len(calls)) == ([F(1, 2), 1], 1)


def test_a_judge_that_only_follows_position_is_asked_all_five_times():
    asked = []
    ranked(tuple("abcde"), "listwise", lambda requests: asked.extend(requests) or [Reply("A B C D E")] * len(requests))
    assert len(asked) == 5


def test_more_answers_than_letters_can_be_ranked():
    ranking, _ = ranked((*(f"shade {n}" for n in range(30)), "red"), "listwise")
    assert (ranking.ranks[-1], ranking.problem) == (1, "")


@RANKERS
def test_an_unreadable_reply_is_a_tie_and_a_problem(ranker):
    ranking, _ = ranked(("red", "blue", None), ranker, lambda requests: [Reply("A A")] * len(requests))
    assert ranking.ranks == [F(3, 4), F(3, 4), F(1, 3)]
    assert ranking.problem


def table(authors, votes, seed=0):
    rankings = {judge: [Ranking(ranks, [None] * len(ranks))] for judge, ranks in votes.items()}
    return standings(authors, rankings, Settings(**all_parts("m"), seed=seed), lot="dialogue")


def test_a_judges_vote_on_its_own_work_weighs_four_fifths():
    first, second = table({"a": "a", "b": "b"}, {"a": [F(1), F(1, 2)], "b": [F(1), F(1, 2)]})
    assert (first.score, second.score, first.won) == (0.8 + 1, 0.5 + 0.4, True)


def test_no_judge_is_itself_for_outside_summaries():
    first, second = table({"x": None, "y": None}, {"a": [F(1), F(1, 2)], "b": [F(1), F(1, 2)]})
    assert (first.score, second.score) == (2, 1)


def test_being_the_only_judge_is_no_handicap():
    first, second = table({"a": "a", "b": "b"}, {"a": [F(3, 4), F(3, 4)]})
    assert first.score == second.score


def test_a_final_tie_goes_by_the_seed_and_not_by_order():
    def winner(names, seed):
        return next(s.name for s in table(dict.fromkeys(names), {"j": [F(3, 4)] * 2}, seed) if s.won)

    assert [winner("ab", seed) for seed in range(20)] == [winner("ba", seed) for seed in range(20)]
    assert {winner("ab", seed) for seed in range(20)} == {"a", "b"}


@pytest.mark.parametrize(
    "reply",
    [
        "Q: How old?\nA: 34",
        "Sure!\n\n1. **Question:** How old?\n   **Answer:** 34\n",
        "Q1 : How old? R1 : 34",
    ],
)
def test_pairs_are_read_as_models_write_them(reply):
    assert read_pairs(reply, "m") == [Pair("How old?", "34", "m")]


def test_a_pair_cut_off_by_the_token_limit_is_dropped():
    assert read_pairs("Q: Age?\nA: 34\nQ: Dose?\nA: 5", "m", unfinished=True) == [Pair("Age?", "34", "m")]


def test_merging_drops_repeats_and_unanswered_questions():
    pairs = [Pair("Age?", "34", "a"), Pair("age ?", "35", "b"), Pair("Job?", "Not mentioned.", "b")]
    assert merge_pairs(pairs, "unanswerable") == pairs[:1]


@pytest.mark.parametrize(("one", "other"), [("1.5 mg", "15 mg"), ("-2", "2"), ("A+", "A-"), ("vitamin A", "vitamin")])
def test_answers_that_differ_in_meaning_are_not_merged(one, other):
    assert answer_key(one) != answer_key(other)


@pytest.mark.parametrize(
    ("answer", "absent"),
    [("Unanswerable.", True), ("The text does not say.", True), ("Non précisé", True), ("No", False), ("None", False)],
)
def test_not_in_the_summary_is_told_from_a_negative_answer(answer, absent):
    assert is_absent(answer, "unanswerable") is absent
