"""What is decided before vLLM starts, and what follows its end. None of it needs vLLM."""

import json
import select
import subprocess
import sys
from types import SimpleNamespace

import llguidance
import pytest

from secondread.engines import hardware
from secondread.engines.base import Generate, ModelError, NotEnoughMemory
from secondread.engines.cache import cache_key
from secondread.engines.hub import ModelFiles, locate
from secondread.engines.process import Child
from secondread.engines.vllm import grammars, memory
from secondread.text import digest

LLAMA = {"architectures": ["LlamaForCausalLM"]}
T5 = {"architectures": ["T5ForConditionalGeneration"], "is_encoder_decoder": True}


@pytest.fixture
def find(tmp_path, monkeypatch):
    def find(config, engine="auto", *, vllm=True, gpu=True):
        monkeypatch.setattr(hardware, "has_vllm", lambda: vllm)
        monkeypatch.setattr(hardware, "has_gpu", lambda: gpu)
        (tmp_path / "config.json").write_text(json.dumps(config))
        (tmp_path / "model.safetensors").touch()
        return locate(str(tmp_path), engine).engine

    return find


def test_vllm_is_the_default_only_for_a_causal_model_on_a_gpu(find):
    pictures = {"architectures": ["Gemma3ForConditionalGeneration"], "text_config": {}}
    assert {find(LLAMA), find(pictures), find(LLAMA, "vllm", gpu=False)} == {"vllm"}
    others = [find(T5), find({}), find({"architectures": ["BertForMaskedLM"]}), find(LLAMA, "transformers")]
    assert {*others, find(LLAMA, gpu=False), find(LLAMA, vllm=False)} == {"transformers"}


def test_asking_for_vllm_in_vain_says_what_to_do(find):
    with pytest.raises(ModelError, match=r"pip install -e '.\[vllm\]'"):
        find(LLAMA, "vllm", vllm=False)
    with pytest.raises(ModelError, match="only causal models"):
        find(T5, "vllm")


def test_each_engine_has_its_own_replies_and_stored_keys_still_hold():
    request = Generate("Hi", 1)
    stored = digest("m", "r", "Generate", ["Hi", 1, "", []])
    assert cache_key(ModelFiles("m", "", "r"), request) == stored
    assert cache_key(ModelFiles("m", "", "r", engine="vllm"), request) != stored


def plan_for_llama_8b(free, total):
    config = SimpleNamespace(num_attention_heads=32, num_key_value_heads=8, hidden_size=4096, num_hidden_layers=32)
    sizes = {"weights": 16_060_000_000, "per_token": 2 * memory.cached_per_token(config), "limit": 131_072}
    return memory.plan("Llama", **sizes, free=int(free * 1e9), total=int(total * 1e9))


def test_an_8b_model_fits_a_24_gb_card_alone_and_an_80_gb_card_with_others():
    alone = plan_for_llama_8b(free=23.2, total=23.6)
    assert alone.context >= 16_384
    assert alone.context * 131_072 < alone.cache_bytes < 23.2e9 - 18e9
    assert plan_for_llama_8b(free=25, total=85).context == plan_for_llama_8b(free=84, total=85).context
    with pytest.raises(NotEnoughMemory, match=r"Llama needs 21\.\d GB of memory, and 1\.0 GB is free"):
        plan_for_llama_8b(free=1, total=23.6)


def test_a_model_that_can_never_fit_does_not_unload_the_others():
    with pytest.raises(ModelError, match="Choose a smaller or quantised model") as caught:
        plan_for_llama_8b(free=11, total=12)
    assert not isinstance(caught.value, NotEnoughMemory)


def allows(grammar, text, *tokens):
    """Under a vocabulary of bytes, and then its special tokens."""
    vocabulary = llguidance.LLTokenizer("byte")
    matcher = llguidance.LLMatcher(vocabulary, llguidance.grammar_from("grammar", grammar), log_level=0)
    assert not matcher.is_error(), matcher.get_error()
    return matcher.consume_tokens([*text.encode(), *tokens]) and matcher.is_accepting()


def test_an_order_allows_each_label_once():
    texts = ["B C A", " A B C", "A B", "A A B", "A B C A", "ABC"]
    assert [text for text in texts if allows(grammars.for_order("ABC"), text)] == texts[:2]


def test_a_pattern_may_stop_on_any_of_the_models_ends():
    grammar = grammars.for_pattern(r"(\d/é\n){1,3}", [257, 258])
    assert allows(grammar, "1/é\n2/é\n")
    assert allows(grammar, "1/é\n", 258)
    assert not allows(grammar, "1/", 258)


def test_closing_a_child_ends_what_it_started(monkeypatch):
    script = "import subprocess as s; p = s.Popen(['sleep', '60']); print(flush=True); p.wait()"
    popen = subprocess.Popen
    monkeypatch.setattr(
        subprocess, "Popen", lambda _, **kw: popen([sys.executable, "-c", script], **kw | {"stdout": subprocess.PIPE})
    )
    child = Child("model", lambda: None)
    output = child._child.stdout
    child._child.stdout = None  # Or `close` would wait for it.
    with output:
        output.readline()
        child.close()
        assert select.select([output], [], [], 30)[0], "its own child still holds the pipe"
