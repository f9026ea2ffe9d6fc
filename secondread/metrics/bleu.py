"""Corpus BLEU, by sacreBLEU. It is no mean of the dialogues' scores, so the jackknife works on its counts."""

from collections.abc import Iterable, Sequence
from importlib.metadata import version
from typing import Any

import numpy as np

from secondread.metrics.tally import Case, Tally, by_language
from secondread.metrics.words import as_typed

_TOKENIZERS = {"en": "13a", "zh": "zh", "ja": "char", "th": "char"}
# Unlike 13a, it parts an elided word from the next, and « » from what they quote.
_OTHERWISE = "intl"


def tallies(cases: Sequence[Case]) -> dict[str, Tally]:
    return tallied(np.array(counts(cases)), {case.language for case in cases})


def counts(cases: Sequence[Case]) -> list[list[int]]:
    from sacrebleu.metrics.bleu import BLEU  # Slow to import, and tables of stored counts do without it.

    tokenizers = _tokenizers(case.language for case in cases)
    # Only the counts are kept, which effective_order does not change. Without it, each sentence logs a warning.
    counters = {language: BLEU(tokenize=name, effective_order=True) for language, name in tokenizers.items()}
    return [_counts(case, counters[case.language]) for case in cases]


def tallied(counted: np.ndarray, languages: Iterable[str]) -> dict[str, Tally]:
    """From the cases' `counts`."""
    tokenizers = by_language(_tokenizers(languages))
    method = f"multi:clip|case:mixed|eff:no|tok:{tokenizers}|smooth:exp|sacrebleu:{version('sacrebleu')}"
    return {"bleu": Tally(counted, _scores, method)}


def _tokenizers(languages: Iterable[str]) -> dict[str, str]:
    return {language: _TOKENIZERS.get(language, _OTHERWISE) for language in languages}


def _counts(case: Case, counter: Any) -> list[int]:
    texts = [case.summary, *case.references]
    if _TOKENIZERS.get(case.language, _OTHERWISE) == _OTHERWISE:
        texts = [as_typed(text) for text in texts]
    found = counter.sentence_score(texts[0], texts[1:])
    return [*found.counts, *found.totals, found.sys_len, found.ref_len]


def _scores(sums: np.ndarray) -> np.ndarray:
    """`BLEU.compute_bleu` with exponential smoothing, for all rows at once: a jackknife has one for each dialogue."""
    scores = np.zeros(len(sums))
    scored = sums[:, :4].any(axis=1) & sums[:, 4:8].all(axis=1)
    matched, totals, (length, expected) = sums[scored, :4], sums[scored, 4:8], sums[scored, 8:].T
    precisions = np.where(matched > 0, matched, 0.5 ** (matched == 0).cumsum(axis=1)) / totals
    scores[scored] = 100 * np.exp(np.minimum(0, 1 - expected / length) + np.log(precisions).mean(axis=1))
    return scores
