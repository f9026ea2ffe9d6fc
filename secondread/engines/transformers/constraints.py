"""Greedy choice of the next token among those that keep a reply well formed."""

from collections.abc import Callable, Sequence
from typing import Protocol

import llguidance
import numpy as np
import torch


class Constraint(Protocol):
    complete: bool
    """Nothing more may follow."""
    text: str
    """The reply, where the constraint knows it without decoding."""

    def choose(self, logits: torch.Tensor) -> int: ...


class Free:
    complete = False
    text = ""

    def choose(self, logits: torch.Tensor) -> int:
        return int(logits.argmax())


class Pattern:
    complete = False
    text = ""

    def __init__(self, pattern: str, vocabulary: llguidance.LLTokenizer) -> None:
        grammar = llguidance.LLMatcher.grammar_from_regex(pattern)
        self._matcher = llguidance.LLMatcher(vocabulary, grammar, log_level=0)
        self._size = vocabulary.vocab_size
        if self._matcher.is_error():
            raise ValueError(self._matcher.get_error())

    def choose(self, logits: torch.Tensor) -> int:
        bits = np.frombuffer(self._matcher.compute_bitmask(), dtype=np.uint8)
        allowed = np.flatnonzero(np.unpackbits(bits, count=self._size, bitorder="little"))
        token = int(allowed[logits.float().cpu().numpy()[allowed].argmax()])
        self._matcher.consume_token(token)
        self.complete = self._matcher.is_stopped()
        return token


class Ordering:
    """Each label once. A regular expression for that grows factorially. The last label costs no model call."""

    def __init__(self, labels: Sequence[str], tokenize: Callable[[str], tuple[int, ...]]) -> None:
        self._tokenize = tokenize
        self._left = list(labels)
        self._chosen: list[str] = []
        self._typed: tuple[int, ...] = ()
        self.complete = False
        self.text = ""

    def choose(self, logits: torch.Tensor) -> int:
        spellings = {self._tokenize(f" {label}" if self._chosen else label): label for label in self._left}
        depth = len(self._typed)
        allowed = sorted({tokens[depth] for tokens in spellings if tokens[:depth] == self._typed})
        token = allowed[int(logits[allowed].argmax())]
        self._typed += (token,)
        if label := spellings.get(self._typed):
            self._typed = ()
            self._chosen.append(label)
            self._left.remove(label)
            if len(self._left) <= 1:
                self.complete = True
                self.text = " ".join(self._chosen + self._left)
        return token
