from dataclasses import replace
from fractions import Fraction

import pytest

from secondread.engines.base import Reply
from secondread.errors import UserError
from secondread.formats.turns import parse_turns
from secondread.prompts import TASKS, built_in, fill
from secondread.quartz.edits import Advice, Edit, key_of
from secondread.quartz.method import Quartz
from secondread.quartz.questions import Pair
from secondread.quartz.settings import PRESETS, Settings, all_parts, default_preset
from secondread.records import Dialogue
from tests.scripted import ScriptedEngine, scripted_pool

DIALOGUE = Dialogue("d", parse_turns("A: colour is red, size is big\nB: day is Monday, town is Nancy, pet is cat"))


def run(dialogues, models, calls=None, **changes):
    settings = Settings(**all_parts(*models) | changes)
    return Quartz(scripted_pool([] if calls is None else calls), settings, built_in("everyday")).run(dialogues)


@pytest.mark.parametrize("ranker", ["listwise", "probability"])
@pytest.mark.parametrize("size", [1, 2, 3, 5])
def test_the_fullest_summary_wins_in_a_pool_of_any_size(size, ranker):
    [outcome] = run([DIALOGUE], [f"keeps-{n}" for n in range(1, size + 1)], ranker=ranker)
    assert (outcome.winner, len(outcome.pairs), outcome.problems) == (f"keeps-{size}", 5, [])


def test_scores_follow_the_papers_formula():
    [outcome] = run([DIALOGUE], ["keeps-1", "keeps-5"])
    mrr = {"keeps-1": (3 / 4 + 4 * 1 / 2) / 5, "keeps-5": (3 / 4 + 4 * 1) / 5}
    assert {s.name: s.score for s in outcome.standings} == pytest.approx({n: 1.8 * m for n, m in mrr.items()})


def test_weights_enter_the_mean_exactly_and_a_redo_scores_as_a_fresh_run_does():
    calls = []
    quartz = Quartz(scripted_pool(calls), Settings(**all_parts("keeps-1", "keeps-5")), built_in("everyday"))
    advice = Advice(edits=[Edit(key_of("What about colour?"), weight=Fraction(1, 10))])
    [fresh], [redone] = quartz.run([DIALOGUE], advice=[advice]), quartz.redo([quartz.run([DIALOGUE])], [advice])
    mrr = (Fraction(3, 4) / 10 + 4) / Fraction(41, 10)
    assert (fresh.standings[1].score, redone.standings) == (float(Fraction(9, 5) * mrr), fresh.standings)


def test_a_standing_question_that_an_asker_also_wrote_is_asked_once_with_its_weight():
    standing = [Pair("what about COLOUR", "", "", Fraction(2)), Pair("What about age?", "", "")]
    quartz = Quartz(scripted_pool([]), Settings(**all_parts("keeps-5")), built_in("everyday"))
    [outcome] = quartz.run([DIALOGUE], advice=[Advice(standing)])
    assert (len(outcome.pairs), outcome.pairs[0].answer, outcome.pairs[0].weight) == (5, "red", 2)
    assert outcome.found == [Pair("What about age?", "", "keeps-5")]


def test_level_one_keeps_the_responder_that_answers_rightly():
    [outcome] = run([DIALOGUE], ["keeps-5", "guesses-5"])
    assert [c.best_answers for c in outcome.candidates] == [["red", "big", "Monday", "Nancy", "cat"]] * 2


def test_after_the_trial_only_the_chosen_responder_answers():
    models, calls, all_calls = ["keeps-2", "keeps-4", "guesses-1"], [], []
    [tried] = run([DIALOGUE], models, calls, ranker="probability", trial=3)
    [whole] = run([DIALOGUE], models, all_calls, ranker="probability")
    best = next(c for c in tried.candidates if c.name == "keeps-4")
    assert {model: len(own) for model, own in best.answers.items()} == dict.fromkeys(models, 3) | {best.responder: 5}
    assert (best.responders[0].questions, tried.standings[0].questions, tried.winner) == (3, 5, whole.winner)
    assert len(calls) < len(all_calls)
    assert run([DIALOGUE], models, ranker="listwise", trial=3) == run([DIALOGUE], models, ranker="listwise")


def test_a_summary_whose_responder_fails_after_the_trial_is_unscored():
    class Tiring(ScriptedEngine):
        def reply(self, request):
            asked = sum(name == self.name and own.prompt.startswith("pet is cat.") for name, own in self.calls)
            return Reply(error="it broke") if request.prompt.startswith("pet") and asked > 2 else super().reply(request)

    settings = Settings(**all_parts("keeps-1", "keeps-2") | {"writers": ()}, ranker="probability", trial=2)
    dialogue = replace(DIALOGUE, summaries={"a": "pet is cat.", "b": "day is Monday."})
    [outcome] = Quartz(scripted_pool([], engine=Tiring), settings, built_in("everyday")).run([dialogue])
    assert ([standing.name for standing in outcome.standings], outcome.candidates[0].answers) == (["b"], {})
    assert "could not answer from the summary by a: it broke" in outcome.problems[0]


def test_the_order_of_the_pool_changes_nothing():
    models = ["keeps-2", "guesses-2", "keeps-3"]
    forward, backward = (run([DIALOGUE], order)[0] for order in (models, models[::-1]))
    assert {s.name: (s.score, s.won) for s in forward.standings} == {
        s.name: (s.score, s.won) for s in backward.standings
    }


def test_no_request_reaches_a_model_twice():
    calls = []
    run([DIALOGUE, replace(DIALOGUE, id="copy")], ["keeps-2", "guesses-2", "keeps-5"], calls)
    assert len(calls) == len(set(calls))


def test_it_picks_among_more_outside_summaries_than_models():
    summaries = {"wrong": "colour is blue.", "right": "colour is red.", "empty": "Nothing."}
    [outcome] = run([replace(DIALOGUE, summaries=summaries)], ["keeps-1"], writers=())
    assert [s.name for s in sorted(outcome.standings, key=lambda s: -s.score)] == ["right", "wrong", "empty"]


def test_a_summary_with_no_content_answers_nothing_whatever_a_responder_says():
    [outcome] = run([replace(DIALOGUE, summaries={"bare": "None.", "full": "pet is cat."})], ["guesses-1"], writers=())
    assert (outcome.winner, outcome.candidates[0].best_answers) == ("full", [None] * 5)


def test_a_copy_of_the_dialogue_loses_to_a_summary_and_costs_no_call():
    copy, calls = "#A#: Colour is red, size is big. #B#: day is Monday, town is Nancy", []
    summaries = {"copy": copy, "short": "pet is cat.", "quote": "A: colour is red. And day is Monday."}
    [outcome] = run([replace(DIALOGUE, summaries=summaries)], ["keeps-1"], calls, writers=())
    assert (outcome.winner, outcome.candidates[0].best_answers) == ("quote", [None] * 5)
    assert outcome.problems == ["The summary by copy copies the dialogue's turns, so it answers no question."]
    assert not any(copy in request.prompt for _, request in calls)


def test_bad_dialogues_are_recorded_and_spare_the_rest():
    long, blank = (Dialogue(text, parse_turns(text)) for text in ("A: ENDLESS", "A: hello"))
    too_long, unreadable, good = run([long, blank, DIALOGUE], ["keeps-1", "keeps-2"])
    assert (too_long.winner, unreadable.winner, good.winner) == (None, None, "keeps-2")
    assert "keeps-1 wrote no summary: the input takes 9,999 tokens" in too_long.problems[0]
    assert "keeps-1 wrote no questions: its reply could not be read." in unreadable.problems


def test_a_summary_too_long_to_read_is_unscored_rather_than_last():
    summaries = {"long": "ENDLESS", "short": "colour is red.", "other": "Nothing."}
    [outcome] = run([replace(DIALOGUE, summaries=summaries)], ["keeps-1"], writers=())
    assert [s.name for s in outcome.standings] == ["short", "other"]
    assert "could not answer from the summary by long" in outcome.problems[0]


@pytest.mark.parametrize("name", TASKS)
def test_built_in_prompts_open_with_the_shared_text(name):
    task = built_in(name)
    assert task.summary.split("{dialogue}")[0] == task.questions.split("{dialogue}")[0]
    assert task.answer.startswith("{summary}")


def test_braces_in_a_dialogue_stay_text():
    assert fill("{dialogue} {header}", dialogue="{header} {0.x}", header="plan") == "{header} {0.x} plan"


@pytest.mark.parametrize(("prompt", "message"), [("Sum up.", "must contain {dialogue}"), ("{dialogue} {x}", "has {x}")])
def test_a_prompt_with_wrong_placeholders_is_refused(prompt, message):
    with pytest.raises(UserError, match=message):
        replace(built_in("everyday"), summary=prompt)


@pytest.mark.parametrize("gpu", [False, True])
def test_french_never_defaults_to_english_only_models(gpu):
    preset = PRESETS[default_preset("fr", gpu=gpu)]
    assert "fr" in preset.languages
    assert not set(preset.settings.models) & set(PRESETS["cpu-english"].settings.models)
