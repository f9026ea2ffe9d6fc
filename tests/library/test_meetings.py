import math
from random import Random

import pytest
import transformers
from hypothesis import given
from hypothesis import strategies as st

from secondread.engines.base import Draft, Draw, Generate, Reply
from secondread.engines.hub import locate
from secondread.engines.pool import Pool
from secondread.engines.transformers import load
from secondread.engines.transformers.training import train
from secondread.engines.tuning import Example, Recipe, Tuning
from secondread.meetings import choosing, denoising, extractors, lessons, prompts, sources
from secondread.meetings.chunks import cut
from secondread.meetings.extractors import Kind
from secondread.meetings.method import Generators, Meetings
from secondread.meetings.reading import Reader
from secondread.meetings.records import START, Generator, Reading, Training
from secondread.meetings.settings import Settings
from secondread.records import Dialogue, transcript
from tests.engines.loaded import transformers_engine
from tests.samples import SMALL_T5
from tests.scripted import ScriptedEngine, scripted_pool

# Model-written.
TOPICS = [
    "The budget for the remote is twelve euros, and the budget cannot grow.",
    "Somebody left a wet umbrella downstairs by that bicycle rack yesterday.",
    "A rubber case for the remote would strain the budget, says the supplier.",
    "The budget for the remote is twelve euros, and the budget cannot grow!",
    "The launch of the remote falls in March, once the rubber case is tested.",
]


def dialogue(texts, **others):
    turns = [{"speaker": "AB"[n % 2], "text": text} for n, text in enumerate(texts)]
    return Dialogue("m", turns, **{"language": "en"} | others)


def topics(**others):
    return cut(dialogue(TOPICS, **others), length=75)


def long_meeting(turns=120, **others):
    return dialogue([f"Item{n} is point{n} and we talked it over at some length." for n in range(turns)], **others)


def test_the_thesis_cut_gives_ten_runs_of_turns_and_the_last_takes_the_leftovers():
    meeting = cut(long_meeting(127), chunks=10)
    assert [len(meeting.span(chunk)) for chunk in meeting.chunks] == [12] * 9 + [19]


def test_a_meeting_of_one_long_turn_is_cut_at_its_sentences():
    meeting = cut(dialogue([" ".join(TOPICS * 4)]), chunks=10, length=80)
    assert len(meeting.chunks) == 10
    assert [meeting.said([n]) for n in range(len(meeting.passages))] == TOPICS * 4


@given(st.lists(st.text("ab .,\n。字", max_size=300), max_size=12), st.sampled_from([0, 1, 10]))
def test_cutting_keeps_every_letter_once_and_in_order(texts, chunks):
    meeting = cut(dialogue(texts), chunks=chunks, length=50)
    assert [place for chunk in meeting.chunks for place in chunk] == list(range(len(meeting.passages)))
    assert list(filter(str.isalnum, "".join(meeting.chunk_texts))) == list(filter(str.isalnum, "".join(texts)))
    assert all(piece.end - piece.start <= 50 for passage in meeting.passages for piece in passage)


def test_a_speakers_subtitles_read_as_one_turn():
    turns = [{"speaker": name, "text": text} for name, text in [("A", "We will"), ("B", ","), ("A", "start.")]]
    assert cut(Dialogue("m", turns)).text([0]) == "A: We will start."


def test_cosine_puts_the_aside_last_and_never_reads_the_reference():
    scores = extractors.cosine(topics())
    assert min(scores) == scores[1]
    assert extractors.cosine(topics(summaries={"reference": TOPICS[1]})) == scores


def test_the_oracle_takes_what_adds_most_of_the_reference():
    meeting = topics(summaries={"reference": "The budget for the remote is twelve euros. Launch in March."})
    assert list(choosing.ranked(meeting, extractors.oracle(meeting)))[:3] == [0, 4, 3]


def test_random_follows_its_seed():
    meeting = cut(long_meeting())
    assert extractors.drawn(meeting, 1) == extractors.drawn(meeting, 1) != extractors.drawn(meeting, 2)


def test_redundancy_control_passes_over_a_repetition():
    scores = [1, 0, 0.7, 0.9, 0.6]
    assert list(choosing.ranked(topics(), scores))[:2] == [0, 3]
    assert list(choosing.ranked(topics(), scores, redundancy=1))[:3] == [0, 4, 2]


@pytest.mark.parametrize(
    ("room", "keep", "expected"),
    [(25, 0, ([1, 4], [[1, 4]])), (99, 3, ([0, 1, 4], [[0, 1, 4]])), (25, 3, ([0, 1, 4], [[0, 1]])), (5, 0, ([], []))],
)
def test_chosen_chunks_are_read_in_the_meetings_order_while_there_is_room(room, keep, expected):
    assert choosing.choose(topics(), [4, 1, 0, 2, 3], [10] * 5, room, keep) == expected


@given(st.lists(st.integers(0, 60), max_size=40))
def test_parts_hold_every_passage_that_can_fit(counts):
    parts = choosing.in_parts(topics(), counts, 50).parts
    assert [place for part in parts for place in part] == [n for n, count in enumerate(counts) if count <= 50]
    assert all(sum(counts[place] for place in part) <= 50 for part in parts)


def test_merging_drops_a_repetition_but_not_a_changed_figure_and_links_within_the_part():
    first, again, changed = (
        f"The {word}budget of the remote is {n} euros." for word, n in [("", 12), ("whole ", 12), ("", 15)]
    )
    merged = sources.merged(topics(), [[0, 1], [2, 3, 4]], [[first], [again, changed, "Nobody sang."]])
    assert [(each.text, each.passages[:1]) for each in merged] == [(first, [0]), (changed, [3]), ("Nobody sang.", [])]


def test_a_sentence_that_was_cut_short_is_dropped():
    assert sources.sentences_of("They met. They then", unfinished=True) == ["They met."]
    assert sources.sentences_of("They then", unfinished=True) == ["They then"]


def test_each_part_teaches_the_sentences_that_are_likest_it():
    reference = "They launch in March. An umbrella was found. The case is rubber."
    taught = sources.shared_out(topics(), [[0, 1], [2, 3, 4]], reference)
    assert taught == ["An umbrella was found.", "They launch in March. The case is rubber."]


class TestNoises:
    turns = dialogue(["One. Two. Three.", "Four.", "Five.", "Six."]).turns

    def test_half_the_speakers_are_masked(self):
        assert [turn["speaker"] for turn in denoising.mask_speakers(self.turns, Random(0))].count("[MASK]") == 2

    def test_the_longest_turn_is_split(self):
        assert (
            transcript(denoising.split_turn(self.turns, Random(0))[:4])
            == "A: One.\n[MASK]: Two.\n[MASK]: Three.\nB: Four."
        )

    def test_merging_loses_speakers_and_no_word(self):
        merged = denoising.merge_turns(self.turns, Random(0))
        assert len(merged) < 4
        assert " ".join(turn["text"] for turn in merged) == "One. Two. Three. Four. Five. Six."

    def test_infilling_hides_about_a_seventh_of_the_words(self):
        [turn] = denoising.fill_in(dialogue(["word " * 5000]).turns, Random(0))
        assert turn["text"].count("word") == pytest.approx(4300, abs=100)
        assert turn["text"].count("[MASK]") == pytest.approx(230, abs=40)

    def test_shuffling_changes_only_the_order(self):
        shuffled = denoising.shuffle(self.turns, Random(0))
        assert shuffled != self.turns
        assert sorted(shuffled, key=str) == sorted(self.turns, key=str)

    def test_only_a_window_of_a_tenth_is_damaged(self):
        turns = long_meeting(100).turns
        noisy, window = denoising.damaged(turns, Random(3))
        before, after = transcript(turns).split(window)
        assert len(window.splitlines()) in (10, 11)
        assert noisy.startswith(before) and noisy.endswith(after) and "[MASK]" in noisy


def test_the_variants_of_a_comparison_have_names_of_their_own():
    settings = Settings(extractors="cosine,graph", keep="6", training="both,extracts")
    names = [variant.name for variant in settings.variants(trained=True)]
    assert names == ["cosine-6", "graph-6", "cosine-6-by-extracts", "graph-6-by-extracts", "lead"]
    crossed = settings.model_copy(update={"cross": True}).variants(trained=True)
    assert len({variant.name for variant in crossed}) == len(crossed) == 5 * 3
    assert [variant.name for variant in settings.variants(trained=False)] == ["cosine-6", "graph-6"]


def test_everything_is_read_unless_some_chunks_are_to_be_kept():
    assert [[each.name for each in own.readings] for own in (Settings(), Settings(keep=6))] == [["all"], ["cosine-6"]]


def test_the_thesis_best_generator_learns_the_start_and_then_extracts():
    settings = Settings(denoising=2, epochs=5, further_epochs=2)
    stages = lessons.stages(Generator(Training.BOTH, Reading(Kind.ORACLE)), settings)
    assert [(stage.name, stage.epochs) for stage in stages] == [("denoising", 1), ("start", 5), ("both-oracle", 2)]
    reader = Reader(scripted_pool([]), "keeps-2", settings)
    meetings = reader.measure([long_meeting(summaries={"reference": "Item90 is point90."})], lambda _: "", 10)
    windows, [start], [extract] = (lessons.examples(stage, meetings, reader, settings) for stage in stages)
    assert [example.prompt[:8] for example in windows] == ["Restore:"] * 2
    assert prompts.bare(transcript(meetings[0].meeting.dialogue.turns)).startswith(start.prompt)
    assert start.reply == extract.reply == "Item90 is point90."
    assert "Item90" in extract.prompt and "Item90" not in start.prompt


def run(dialogues, engine=ScriptedEngine, generators=None, **values):
    calls, settings = [], Settings(**values)
    pool = scripted_pool(calls, engine=engine)
    generators = generators or Generators({Generator(Training.NONE): "keeps-1"}, instructed=True)
    outcomes = Meetings(pool, settings, Reader(pool, "keeps-1", settings), generators).run(dialogues)
    return outcomes, [request for _model, request in calls]


def test_every_part_is_summarised_and_each_sentence_leads_to_its_passage():
    meeting = long_meeting()
    [outcome], requests = run([meeting], extractors="all")
    parts = outcome.readings["all"].parts
    assert len(parts) == len(requests) == 4 and all(isinstance(request, Generate) for request in requests)
    assert [sentence.passages for sentence in outcome.summaries["all"].sentences] == [part[:1] for part in parts]
    assert outcome.summaries["all"].text.startswith("Item0 is point0. Item3")


def test_a_model_is_told_when_it_has_only_a_part():
    _outcomes, requests = run([long_meeting()], extractors="all,cosine")
    assert ["an excerpt from a longer meeting" in request.prompt for request in requests] == [True] * 4 + [False]


def test_a_model_does_not_read_the_marks_for_noises():
    _outcomes, [request] = run([dialogue(["{vocalsound}", "We {disfmarker} we pick {red}."])])
    assert request.prompt.splitlines()[0].endswith(": We we pick {red}.")


def test_a_preamble_about_the_excerpt_is_dropped():
    assert prompts.without_preamble("The points of the excerpt are:\nCosts: too high.") == "Costs: too high."
    assert prompts.without_preamble("Costs: too high. Read the excerpt: p. 3").startswith("Costs:")


def test_keeping_some_chunks_needs_an_extractor_and_keeping_none_does_not():
    assert [Settings(keep=keep).readings[0].name for keep in ("0", 0, [0], "5")] == ["all", "all", "all", "cosine-5"]


def test_overlap_and_rouge_need_a_reference():
    known = long_meeting(summaries={"reference": "Item100 is point100."})
    [scored, unscored], _requests = run([known, long_meeting()], extractors="oracle,lead", keep=1)
    assert scored.figures.rouge["oracle-1"] == [1, 1, 1]
    assert scored.figures.overlap | {"random-1": 0} == {"oracle-1": 1, "lead-1": 0, "random-1": 0}
    assert (list(unscored.summaries), unscored.figures.rouge) == (["lead-1"], {})
    assert unscored.problems == ["oracle-1 has no summary: the oracle needs a reference summary."]


def test_a_part_that_fails_is_named_and_so_is_a_meeting_with_no_words():
    broken = long_meeting()
    broken.turns[-1]["text"] = "ENDLESS"
    [partly, empty], _requests = run([broken, dialogue(["…"])], extractors="all")
    assert partly.problems[0].startswith("all lacks a part of the meeting: the input takes")
    assert (empty.summaries, empty.problems) == ({}, ["all has no summary: the meeting has no words."])


def test_a_trained_generator_is_held_to_the_references_of_like_meetings():
    class Engine(ScriptedEngine):
        def draw(self, requests):
            yield from (
                (n, Reply(drafts=(Draft(f"At least {r.min_tokens}.", "beam"),))) for n, r in enumerate(requests)
            )

    generators = Generators({Generator(Training.START): "keeps-1"}, False, [(100, 30)] * 15 + [(2000, 200)] * 15)
    outcomes, _requests = run([long_meeting(10), long_meeting(150)], Engine, generators, extractors=START.kind)
    assert [outcome.summaries["lead"].text for outcome in outcomes] == ["At least 30.", "At least 200."]


def test_a_real_model_reads_every_part_of_a_meeting_that_is_too_long_for_it():
    settings, engine = Settings(extractors="all,cosine", summary_tokens=20, beams=2), transformers_engine(SMALL_T5)
    pool, meeting = Pool(load=lambda files: engine), dialogue(TOPICS * 12)
    assert pool.ask(SMALL_T5, [Generate(transcript(meeting.turns), 5)])[0].error
    generators = Generators({Generator(Training.NONE): SMALL_T5}, instructed=False)
    [outcome] = Meetings(pool, settings, Reader(pool, SMALL_T5, settings), generators).run([meeting])
    assert (outcome.problems, len(outcome.readings["all"].parts), len(outcome.readings["cosine"].parts)) == ([], 2, 1)
    assert all(summary.sentences[0].passages for summary in outcome.summaries.values())


@pytest.mark.parametrize("family", ["bart", "led"])
def test_the_thesis_kinds_of_generator_learn_the_very_tokens_that_they_are_made_to_write(family, tmp_path):
    tokenizer = transformers.AutoTokenizer.from_pretrained(SMALL_T5, model_max_length=2048)
    sizes = {
        f"{side}_{size}": 2 for side in ("encoder", "decoder") for size in ("layers", "attention_heads", "ffn_dim")
    }
    marks = {"pad_token_id": 0, "eos_token_id": 1, "decoder_start_token_id": 1, "vocab_size": len(tokenizer)}
    config = transformers.AutoConfig.for_model(family, d_model=16, attention_window=8, **sizes, **marks)
    model = transformers.AutoModelForSeq2SeqLM.from_config(config)
    model.generation_config.forced_bos_token_id = 7
    for part in (model, tokenizer):
        part.save_pretrained(tmp_path / family)
    files = locate(str(tmp_path / family))
    engine, steps = load(files), []
    assert engine.example("Hello.", "Yes")["labels"] == [7, *tokenizer.encode("Yes")]
    [(_index, reply)] = engine.draw([Draw(" ".join(TOPICS), 12, 1, beams=3, min_tokens=10, no_repeat=2)])
    assert 10 <= reply.reply_tokens <= 12
    train(Tuning(files, [Example(TOPICS[0], "Yes")], Recipe(epochs=2), tmp_path / "tuned"), steps.append)
    assert [step.loss for step in steps] == pytest.approx([math.log(len(tokenizer))] * 2, rel=0.05)
