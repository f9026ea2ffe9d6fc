"""Texts as TF-IDF vectors. They need no model, and cost in proportion to the text."""

from collections.abc import Sequence
from functools import cache
from typing import Any

import numpy as np

from secondread.entities.lexicon import lexicon_for
from secondread.metrics.words import words

Vectors = Any
"""A sparse matrix, with a row for each text."""


def content_words(text: str, language: str) -> list[str]:
    """ROUGE's words, less the language's grammar words where they are known."""
    common = _common_words(language)
    return [word for word in words(text, language) if word not in common]


def weighted(texts: Sequence[str], language: str) -> Vectors:
    """A word's count in a text is damped by a logarithm, and weighed by how few of these texts have it."""
    from scipy import sparse  # Slow to import, and every command about a study loads this module.

    places: dict[str, int] = {}
    rows = [[places.setdefault(word, len(places)) for word in content_words(text, language)] for text in texts]
    starts = np.cumsum([0, *map(len, rows)])
    columns = np.array([place for row in rows for place in row], dtype=int)
    counts = sparse.csr_array((np.ones(len(columns)), columns, starts), shape=(len(texts), max(1, len(places))))
    counts.sum_duplicates()
    spread = np.bincount(counts.indices, minlength=counts.shape[1])
    counts.data = (1 + np.log(counts.data)) * (1 + np.log((1 + len(texts)) / (1 + spread)))[counts.indices]
    return counts


def unit(vectors: Vectors) -> Vectors:
    """Of length 1, so that their products are cosines. An empty one stays empty."""
    from scipy import sparse

    lengths = np.sqrt(vectors.multiply(vectors).sum(axis=1))
    return sparse.diags_array(1 / np.maximum(lengths, 1e-12)) @ vectors


def cosines(some: Sequence[str], others: Sequence[str], language: str) -> np.ndarray:
    """A row for each of `some`, and a column for each of `others`."""
    vectors = unit(weighted([*some, *others], language))
    return np.asarray((vectors[: len(some)] @ vectors[len(some) :].T).toarray())


@cache
def _common_words(language: str) -> frozenset[str]:
    return frozenset(word for each in lexicon_for(language).grammar for word in words(each, language))
