"""What runs on a CUDA GPU, against the CPU. The weights are random, so that only tokenizers are downloaded."""

from contextlib import closing

import pytest
import torch
import transformers

from benchmarks.random_models import save_random
from secondread.engines import hardware
from secondread.engines.base import Draw, Generate, NotEnoughMemory, Sampling, Score
from secondread.engines.hub import locate
from secondread.engines.process import ModelProcess
from secondread.engines.transformers import load
from secondread.engines.tuning import Example, Recipe, Step, Tuning, tune
from secondread.faithful.encoder import fit
from secondread.metrics.encoder import best_f1
from secondread.metrics.tally import Case
from tests.engines.loaded import Plain, in_order, load_in_float32

pytestmark = pytest.mark.skipif(not torch.cuda.is_available(), reason="there is no CUDA GPU")

_LLAMA = {"vocab_size": 49152, "hidden_size": 256, "intermediate_size": 512, "num_attention_heads": 4}
SMALL = {
    "llama-3.1-8b": {**_LLAMA, "num_hidden_layers": 2, "num_key_value_heads": 2, "initializer_range": 0.1},
    "bart-large": {"d_model": 256, "encoder_layers": 2, "decoder_layers": 2, "init_std": 0.1},
    "flan-t5-base": {"d_model": 256, "num_layers": 2, "num_heads": 4, "tie_word_embeddings": False},
}
TALKS = ["Doctor: Any allergies?\nPatient: Penicillin gives me a rash.\n" * turns for turns in (1, 3, 20)]
PROMPTS = [talk + question for talk in TALKS for question in ("Summarise.", "What is the patient allergic to?")]
SCORINGS = [Score(prompt, ("Penicillin", "Peanuts")) for prompt in PROMPTS]
WORDS = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", "lost", "fare", "hello"]


@pytest.fixture(scope="module", params=SMALL)
def files(request, tmp_path_factory):
    return locate(save_random(request.param, tmp_path_factory.mktemp("model"), **SMALL[request.param]), "transformers")


@pytest.fixture(scope="module")
def encoder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("encoder")
    torch.manual_seed(0)
    transformers.BertModel(transformers.BertConfig(vocab_size=len(WORDS), num_hidden_layers=2)).save_pretrained(folder)
    transformers.BertTokenizer(vocab={word: n for n, word in enumerate(WORDS)}).save_pretrained(folder)
    return locate(str(folder), "transformers")


def logs(engine):
    return torch.tensor([reply.probabilities for reply in in_order(engine.score(SCORINGS))], dtype=torch.double).log()


def test_the_card_is_seen_without_torch():
    assert hardware._gpu_megabytes() == pytest.approx(torch.cuda.mem_get_info()[1] / 2**20, rel=0.05)


def test_it_writes_and_scores_as_plain_transformers_does_on_the_cpu(files):
    engine, plain = load_in_float32(files), Plain(files.name)
    assert engine.on_gpu
    written = in_order(engine.generate([Generate(prompt, 4 + n) for n, prompt in enumerate(PROMPTS)]))
    assert [reply.text for reply in written] == [plain.write(prompt, 4 + n) for n, prompt in enumerate(PROMPTS)]
    expected = [[plain.probability(asked.prompt, option) for option in asked.options] for asked in SCORINGS]
    expected = torch.tensor(expected, dtype=torch.double).log()
    torch.testing.assert_close(logs(engine), expected, rtol=1e-3, atol=0)
    torch.testing.assert_close(logs(load(files)), expected, rtol=0.03, atol=0)


def test_it_draws_as_on_the_cpu(files, monkeypatch):
    request = Draw(PROMPTS[2], 5, count=8, beams=3, samplings=(Sampling(top_k=20),))
    on_gpu = in_order(load_in_float32(files).draw([request]))
    assert len(in_order(load(files).draw([request]))[0].drafts) > 1
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    assert on_gpu == in_order(load_in_float32(files).draw([request]))


def test_constraints_hold(files):
    engine = load(files)
    ordered, held = in_order(engine.generate([Generate("Hi", 9, order=tuple("ABC")), Generate("Hi", 9, "[0-9]{3}")]))
    assert sorted(ordered.text.split()) == list("ABC")
    assert engine.model.config.is_encoder_decoder or held.text.isdigit()


def test_an_adapter_that_is_tuned_there_has_learnt(files, tmp_path):
    examples, recipe = [Example(prompt, "Penicillin") for prompt in PROMPTS], Recipe(epochs=6, learning_rate=2e-3)
    events = tune(Tuning(files, examples, recipe, tmp_path / "adapter", validation=examples[:2]))
    losses = [event.loss for event in events if isinstance(event, Step)]
    assert losses[-1] < losses[0]
    with closing(ModelProcess(locate(str(tmp_path / "adapter"), "transformers"))) as tuned:
        assert (logs(tuned) > logs(load(files)) + 1)[:, 0].all()


def test_a_model_says_so_when_the_card_is_full(tmp_path):
    files = locate(save_random("bart-large", tmp_path), "transformers")
    torch.cuda.empty_cache()
    taken = torch.empty(torch.cuda.mem_get_info()[0] - 2**30, dtype=torch.uint8, device="cuda")
    try:
        with pytest.raises(NotEnoughMemory):
            ModelProcess(files)
    finally:
        del taken
        torch.cuda.empty_cache()


def test_bertscore_is_as_on_the_cpu(encoder, monkeypatch):
    cases = [Case("lost fare", ("hello fare",), "en"), Case("hello " * 700, ("lost hello", "fare"), "en")]
    torch.cuda.reset_peak_memory_stats()
    on_gpu, _ = best_f1(encoder, 2, cases, lambda count: None)
    assert torch.cuda.max_memory_allocated() > torch.cuda.memory_allocated()
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    assert on_gpu == pytest.approx(best_f1(encoder, 2, cases, lambda count: None)[0], abs=1e-4)


def test_a_call_type_encoder_learns(encoder):
    labels = ["fare", "lost"] * 24
    texts = [f"{label} {n}" + " hello" * (n % 5) for n, label in enumerate(labels)]
    with fit(encoder, texts, labels, ["fare", "lost"]) as classifier:
        assert classifier.probabilities(["fare hello", "lost hello"]).argmax(1).tolist() == [0, 1]
