"""What a run cost, by stage and model."""

from collections.abc import Mapping, Sequence
from typing import Any

_COSTS = ("requests", "calls", "prompt_tokens", "reply_tokens", "seconds")


class Ledger:
    def __init__(self, earlier: Sequence[Mapping[str, Any]]) -> None:
        self._rows = {(row["stage"], row["model"]): dict(row) for row in earlier}
        self._booked: Mapping[str, float] = {}

    def book(self, stage: str, model: str, totals: Mapping[str, float]) -> None:
        """`totals` are those of this attempt so far. What they have grown by goes to the stage."""
        row = self._rows.setdefault((stage, model), {"stage": stage, "model": model, **dict.fromkeys(_COSTS, 0)})
        for cost in _COSTS:
            row[cost] += totals.get(cost, 0) - self._booked.get(cost, 0)
        self._booked = dict(totals)

    def rows(self) -> list[dict[str, Any]]:
        """In order of first use. A stage that asked for nothing and took no time is left out."""
        kept = (row for row in self._rows.values() if row["requests"] or row["seconds"] >= 1)
        return [row | {"seconds": round(row["seconds"], 2)} for row in kept]
