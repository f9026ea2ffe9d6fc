"""The smallest real models, each loaded once per process, and what plain transformers makes of them."""

from functools import cache

import peft
import pytest
import torch
import transformers

from secondread.engines.hardware import has_vllm
from secondread.engines.hub import locate
from secondread.engines.transformers import load, loading

NEEDS_VLLM = [] if has_vllm() else [pytest.mark.skip(reason="vLLM is not installed: see docs/engines.md")]


def in_order(replies):
    return [reply for _, reply in sorted(replies, key=lambda pair: pair[0])]


def load_in_float32(files):
    """In bfloat16, the order of additions is enough to change a greedy choice."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(loading, "best_dtype", lambda device: torch.float32)
        return load(files)


@cache
def transformers_engine(name):
    return load_in_float32(locate(name, "transformers"))


class Plain:
    """One prompt at a time, with none of our code."""

    def __init__(self, name):
        self.name, folder = name, locate(name, "transformers").folder
        self.causal = not transformers.AutoConfig.from_pretrained(folder).is_encoder_decoder
        kind = transformers.AutoModelForCausalLM if self.causal else transformers.AutoModelForSeq2SeqLM
        self.model = kind.from_pretrained(folder, dtype=torch.float32)
        self.tokenizer = transformers.AutoTokenizer.from_pretrained(folder)

    def tokens(self, prompt):
        if not self.causal:
            return self.tokenizer.encode(prompt)
        chat = [{"role": "user", "content": prompt}]
        return self.tokenizer.apply_chat_template(chat, add_generation_prompt=True)["input_ids"]

    def write(self, prompt, most):
        tokens = self.tokens(prompt)
        [output] = self.model.generate(torch.tensor([tokens]), max_new_tokens=most, do_sample=False)
        return self.tokenizer.decode(output[len(tokens) * self.causal :], skip_special_tokens=True).strip()

    def probability(self, prompt, option):
        tokens = self.tokens(prompt)
        labels = ending = self.tokenizer.encode(option, add_special_tokens=False)
        if self.causal:
            tokens, labels = tokens + ending, [-100] * len(tokens) + ending
        with torch.inference_mode():
            loss = self.model(input_ids=torch.tensor([tokens]), labels=torch.tensor([labels])).loss
        return float((-loss * len(ending)).exp())

    def adapted(self, folder, prompt, option):
        """Saves a random adapter, of a rank that vLLM has no size for, and gives the option's probability under it."""
        torch.manual_seed(0)
        config = peft.LoraConfig(r=20, lora_alpha=2, target_modules="all-linear", init_lora_weights=False)
        tuned = peft.get_peft_model(self.model, config)
        config.base_model_name_or_path = self.name
        try:
            tuned.save_pretrained(folder, save_embedding_layers=False)
            return self.probability(prompt, option)
        finally:
            tuned.unload()
