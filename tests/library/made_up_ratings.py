"""Ratings for the tests of the statistics, and what outside packages make of some of them."""

import json
import random
from pathlib import Path

from secondread.agreement.ratings import TIE, Rating
from secondread.agreement.report import Asked, report

SCALE = ("1", "2", "3", "4", "5")
REFERENCES = json.loads((Path(__file__).parents[1] / "data/statistics/references.json").read_text(encoding="utf-8"))


def reported(ratings, **asked):
    return report({"q": ratings}, Asked(**asked))["questions"]["q"]


def sheet(rows, per_dialogue=1):
    """A row is an item, with one character per rater; "." is no rating."""
    return [
        Rating(f"i{i:03}", f"r{r}", v, dialogue=f"d{i // per_dialogue}")
        for i, row in enumerate(rows)
        for r, v in enumerate(row)
        if v != "."
    ]


def uneven(seed, items=30, values="1245", per_dialogue=1):
    chance = random.Random(seed)
    truths = chance.choices(values, k=items)
    rows = ["".join(chance.choice([truth, truth, ".", chance.choice(values)]) for _ in range(4)) for truth in truths]
    return sheet(rows, per_dialogue)


def scored(**systems):
    """Each system's rows, one for each dialogue."""
    return [
        rating._replace(item=f"{rating.dialogue}:{system}", system=system)
        for system, rows in systems.items()
        for rating in sheet(rows)
    ]


def played(**records):
    """As in `AB=(3, 1, 2)`: A beat B 3 times, lost once and tied twice, each time on another dialogue."""
    results = [
        (tuple(pair), value)
        for pair, counts in records.items()
        for value, count in zip((*pair, TIE), counts, strict=True)
        for _ in range(count)
    ]
    return [Rating(f"i{i}", "r", value, pair=pair) for i, (pair, value) in enumerate(results)]
