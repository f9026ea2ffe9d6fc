"""The paper's tables for one corpus: scores, win rates, judges and the effect of pool size."""
