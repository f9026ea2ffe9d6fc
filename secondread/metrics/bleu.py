"""Corpus BLEU, by sacreBLEU. It is no mean of the dialogues' scores, so the jackknife works on its counts."""

from collections.abc import Sequence
from importlib.metadata import version

import numpy as np
from sacrebleu.metrics.bleu import BLEU

from secondread.metrics.tally import Case, Tally, by_language
from secondread.metrics.words import as_typed

_TOKENIZERS = {"en": "13a", "zh": "zh", "ja": "char", "th": "char"}
# Unlike 13a, it parts an elided word from the next, and « » from what they quote.
_OTHERWISE = "intl"


def tallies(cases: Sequence[Case]) -> dict[str, Tally]:
    tokenizers = {case.language: _TOKENIZERS.get(case.language, _OTHERWISE) for case in cases}
    # Only the counts are kept, which effective_order does not change. Without it, each sentence logs a warning.
    counters = {language: BLEU(tokenize=name, effective_order=True) for language, name in tokenizers.items()}
    counts = np.array([_counts(case, counters[case.language]) for case in cases])
    method = f"multi:clip|case:mixed|eff:no|tok:{by_language(tokenizers)}|smooth:exp|sacrebleu:{version('sacrebleu')}"
    return {"bleu": Tally(counts, _scores, method)}


def _counts(case: Case, counter: BLEU) -> list[int]:
    texts = [case.summary, *case.references]
    if _TOKENIZERS.get(case.language, _OTHERWISE) == _OTHERWISE:
        texts = [as_typed(text) for text in texts]
    found = counter.sentence_score(texts[0], texts[1:])
    return [*found.counts, *found.totals, found.sys_len, found.ref_len]


def _scores(sums: np.ndarray) -> np.ndarray:
    rows = sums.astype(int).tolist()
    return np.array([BLEU.compute_bleu(row[:4], row[4:8], row[8], row[9], smooth_method="exp").score for row in rows])
