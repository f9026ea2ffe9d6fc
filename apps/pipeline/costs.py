"""What a run cost, by stage and model."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from typing import Any

_COUNTS = ("requests", "calls", "prompt_tokens", "reply_tokens")


class Ledger:
    """What one worker has spent, and not yet added to its run."""

    def __init__(self) -> None:
        self._owed: dict[tuple[str, str], dict[str, float]] = defaultdict(lambda: defaultdict(int))
        self._booked: Counter[str] = Counter()

    def book(self, stage: str, model: str, usage: Counter[str], seconds: float) -> None:
        """`usage` is this worker's so far. What it has grown by goes to the stage."""
        owed = self._owed[stage, model]
        for count in _COUNTS:
            owed[count] += usage[count] - self._booked[count]
        owed["seconds"] += seconds
        self._booked = usage.copy()

    def added_to(self, stored: Sequence[Mapping[str, Any]]) -> list[dict[str, Any]]:
        """In order of first use. A stage gets a row once it has asked for something, or taken a second."""
        rows = {(row["stage"], row["model"]): dict(row) for row in stored}
        for (stage, model), owed in self._owed.items():
            if (stage, model) in rows or owed["requests"] or owed["seconds"] >= 1:
                row = rows.setdefault((stage, model), {"stage": stage, "model": model})
                row |= {cost: round(row.get(cost, 0) + amount, 3) for cost, amount in owed.items()}
        return list(rows.values())

    def settle(self, stored: Sequence[Mapping[str, Any]]) -> None:
        """Once the rows from `added_to` have been written."""
        for row in stored:
            self._owed.pop((row["stage"], row["model"]), None)
