from collections import Counter

import pytest
from scipy.stats import entropy

from secondread import splits
from secondread.engines.pool import Pool
from secondread.entities.finding import open_finder
from secondread.faithful import prompts
from secondread.faithful.method import Faithful, Summarisers, examples
from secondread.faithful.records import Candidate, Way
from secondread.faithful.selection import divergence, select
from secondread.faithful.settings import Settings
from secondread.faithful.typists import Typists
from secondread.records import Dialogue
from tests.engines.loaded import transformers_engine
from tests.faithful import TOPICS, records


def dialogues(count):
    return [Dialogue(**line) for line in records(count)]


def test_divergence_is_of_the_summary_from_the_dialogue_and_always_finite():
    summary, dialogue = [0.7, 0.2, 0.1], [0.3, 0.3, 0.4]
    assert divergence(summary, dialogue) == pytest.approx(entropy(summary, dialogue), abs=1e-3)
    assert 9 < divergence([1, 0], [0, 1]) < 10


def test_each_rule_picks_its_own_and_a_tie_goes_to_the_earlier():
    scores = [(0.5, 0.3), (0.25, 0.9), (0.25, 0.2), (1, 0.1), (0.25, 0.2)]
    assert select([Candidate(text="", source="", nehr=nehr, kl=kl) for nehr, kl in scores]) == {
        "beam": 0, "nehr": 1, "kl": 3, "nehr-kl": 2,
    }  # fmt: skip


def test_within_the_margin_the_likelier_candidate_wins_but_never_with_an_invented_entity():
    scores = [(0.5, 0.2), (0, 2.0), (0, 0.6), (0, 0.3)]
    picks = select([Candidate(text="", source="", nehr=nehr, kl=kl) for nehr, kl in scores], margin=0.5)
    assert (picks["kl"], picks["nehr-kl"]) == (0, 2)


def test_drawn_splits_are_seeded_and_stratified_and_keep_a_lone_example_for_training():
    labels = ["a"] * 61 + ["b"] * 31 + ["c"] * 7 + ["lone"]
    entries = [splits.Entry(str(n), "", label, True) for n, label in enumerate(labels)]
    roles = splits.roles(entries)
    assert Counter(roles) == {"train": 70, "dev": 10, "test": 20}
    assert Counter(label for label, role in zip(labels, roles, strict=True) if role == "test") == {
        "a": 12,
        "b": 7,
        "c": 1,
    }
    assert roles[-1] == "train"
    assert splits.roles(entries[::-1])[::-1] == roles != splits.roles(entries, seed=1)


def test_a_corpus_s_own_splits_stand_and_a_copy_of_a_held_out_dialogue_neither_trains_nor_counts_twice():
    entries = [
        ("x", "Train", "a", True),
        ("y", "train", "a", True),
        ("x", "test-1", "a", True),
        ("z", "validation", "", True),
        ("z", "train", "", True),
        ("x", "validation", "a", True),
        ("x", "", "a", False),
        ("new", "", "a", False),
    ]
    roles = splits.roles([splits.Entry(*each) for each in entries])
    assert roles == [None, "train", "test", "dev", None, None, None, "test"]


def test_no_dialogue_is_typed_by_a_classifier_that_learnt_from_it():
    taught = dialogues(12)
    odd = Dialogue(
        "odd", [{"speaker": "", "text": "Zebra on the umbrella."}], label="zoo", summaries={"reference": "Z"}
    )
    typists = Typists([*taught, odd], [*TOPICS, "zoo"])
    assert typists.of_dialogues.predict([odd.turns[0]["text"]]) == ["zoo"]
    assert typists.new_to(odd).of_dialogues.predict([odd.turns[0]["text"]]) != ["zoo"]
    assert [examples([odd], way, typists)[0].prompt.startswith("Type: zoo") for way in (Way.ORACLE, Way.PIPELINE)] == [
        True,
        False,
    ]


def test_a_multitask_reply_gives_back_its_type_as_the_corpus_spells_it():
    types = ["FAM/SOCHX", "hotel+train"]
    assert [prompts.parted(prompts.with_type(each, "A Summary: b."), types) for each in types] == [
        (each, "A Summary: b.") for each in types
    ]
    assert prompts.parted("Hotel + train Summary: Done.", types) == ("hotel+train", "Done.")
    assert prompts.parted("No type.", types) == ("", "No type.")


def test_a_real_model_s_candidates_are_distinct_and_the_pick_invents_least():
    *taught, tested = dialogues(10)
    summarisers = Summarisers({Way.PIPELINE: "google/flan-t5-small"}, trained=False, tokens=64)
    with open_finder() as finder:
        pool = Pool(load=lambda files: transformers_engine(files.name))
        method = Faithful(pool, Settings(candidates=12), finder, Typists(taught, list(TOPICS)), summarisers)
        [outcome] = method.run([tested])
    drafts = outcome.ways["pipeline"]
    assert (drafts.given_type, pool.usage["calls"]) == ("lost", 1)
    assert len({each.text for each in drafts.candidates}) == len(drafts.candidates) > 6
    assert drafts.picked("nehr-kl").nehr == min(each.nehr for each in drafts.candidates)
