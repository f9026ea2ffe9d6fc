"""How much memory a model gets. Left to itself, vLLM takes the whole GPU, and wants room for the longest context."""

from typing import Any, NamedTuple

from secondread.engines.base import ModelError, NotEnoughMemory
from secondread.language import gettext as _
from secondread.language import numeral

_WORKING_MEMORY = 2 * 2**30
_SHORTEST_CONTEXT = 4096
_LONGEST_CONTEXT = 32_768
_MOST_CACHED_TOKENS = 131_072
_SPARE_TOKENS = 512
"""The cache is made of whole blocks, and vLLM keeps one for itself."""


class Plan(NamedTuple):
    context: int
    cache_bytes: int


def cached_per_token(config: Any) -> int:
    """How many numbers the keys and values of one token take."""
    heads = config.num_attention_heads
    width = getattr(config, "head_dim", None) or config.hidden_size // heads
    return 2 * config.num_hidden_layers * (getattr(config, "num_key_value_heads", None) or heads) * width


def plan(name: str, *, weights: int, per_token: int, limit: int, free: int, total: int, on_gpu: bool = True) -> Plan:
    """`limit` is the model's own context, and the rest are bytes.

    The context follows from the total alone, so that what is refused does not depend on what else is loaded.
    """
    fixed = weights + _WORKING_MEMORY
    fitting = (total * 9 // 10 - fixed) // per_token // 1024 * 1024
    context = min(limit, _LONGEST_CONTEXT, max(_SHORTEST_CONTEXT, fitting))
    least = (context + _SPARE_TOKENS) * per_token
    needed = numeral((fixed + least) / 1e9, ".1f")
    if fixed + least > total:
        message = _(
            "{name} needs {needed} GB of memory, and vLLM has {total} GB in all. "
            "Choose a smaller or quantised model, or transformers as its engine."
        )
        raise ModelError(message.format(name=name, needed=needed, total=numeral(total / 1e9, ".1f")))
    if fixed + least > free:
        message = _("{name} needs {needed} GB of memory, and {free} GB is free.")
        raise NotEnoughMemory(message.format(name=name, needed=needed, free=numeral(free / 1e9, ".1f")))
    if not on_gpu:
        return Plan(context, least)
    # Half of what is to spare goes to a wider batch, and half is left for the next model.
    return Plan(context, min(least + (free - fixed - least) // 2, _MOST_CACHED_TOKENS * per_token))
