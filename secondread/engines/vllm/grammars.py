"""The form of a reply, as a grammar for llguidance, which is what holds the transformers engine to a pattern too."""

import json
from collections.abc import Sequence

import llguidance

MOST_LABELS = 64
"""A rule's parameter has this many bits."""


def for_pattern(pattern: str, other_ends: Sequence[int]) -> str:
    """vLLM lets a grammar end only on the tokenizer's own last token. Gemma, for one, ends its turn with another."""
    ending = f" <[{','.join(map(str, other_ends))}]>?" if other_ends else ""
    return f"start: /{llguidance.regex_to_lark(pattern, '')}/{ending}"


def for_order(labels: Sequence[str]) -> str:
    """Each label once. The rule `rest` carries a bit for each label given so far, so the grammar stays small."""

    def choices(space: str) -> list[str]:
        return [
            f"{json.dumps(space + label)} rest::set_bit({bit}) %if bit_clear({bit})" for bit, label in enumerate(labels)
        ]

    # SentencePiece spells a reply's first word with a space before it.
    rules = {
        "start": ['" "? first::0x0'],
        "first::_": choices(""),
        "rest::_": [f'"" %if is_ones([0:{len(labels)}])', *choices(" ")],
    }
    return "\n".join(f"{name}: " + "\n| ".join(rule) for name, rule in rules.items())
