"""The listwise ranker's savings, against the paper's procedure, which makes every call."""

import random
import re

import pytest

from benchmarks.paper import EveryCall, PaperQuartz
from secondread.engines.base import Reply
from secondread.engines.pool import Pool
from secondread.prompts import built_in
from secondread.quartz.cost import full_calls
from secondread.quartz.method import Quartz
from secondread.quartz.settings import Settings, all_parts
from secondread.records import Dialogue, Turn
from tests.scripted import ScriptedEngine, locate

FACTS = 12


class Erratic(ScriptedEngine):
    """Deterministic, but its answers and votes are arbitrary: they make ties, cycles and unreadable ballots."""

    def reply(self, request):
        draw = random.Random(self.name + request.prompt)
        if request.order:
            return Reply("?" if draw.random() < 0.1 else " ".join(draw.sample(request.order, len(request.order))))
        if request.pattern:
            return Reply("".join(f"Q: What of {self.name} {n}?\nA: red\n" for n in range(FACTS)))
        if re.search(r"^Question:", request.prompt, re.MULTILINE):
            return Reply(draw.choice(["red", "Red.", "blue", "green", "pink", "unanswerable"]))
        return Reply(f"{self.name} wrote {draw.random()}")


def run(method, pool, settings):
    dialogues = [Dialogue(str(n), [Turn(speaker="A", text=f"fact is {n}")]) for n in range(2)]
    pool = pool(locate=locate, load=lambda files: Erratic(files, []))
    return method(pool, settings, built_in("everyday")).run(dialogues), pool.usage["calls"] / len(dialogues)


@pytest.mark.parametrize(("models", "shuffles"), [(2, 5), (3, 5), (3, 4), (3, 1), (4, 3)])
def test_every_score_at_both_levels_is_the_same_with_the_savings(models, shuffles):
    settings = Settings(**all_parts(*(f"keeps-{n}" for n in range(models))), questions=FACTS, shuffles=shuffles)
    (ours, calls), (papers, all_calls) = run(Quartz, Pool, settings), run(PaperQuartz, EveryCall, settings)
    assert calls < all_calls == full_calls(settings)
    for own, paper in zip(ours, papers, strict=True):
        assert own.standings == paper.standings
        assert [c.responders for c in own.candidates] == [c.responders for c in paper.candidates]
    assert len({standing.score for own in ours for standing in own.standings}) > 2
