"""The two rankers. Each has one judge order the answers to many questions, and gives their reciprocal ranks."""

import random
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from itertools import product
from string import ascii_uppercase

from secondread.engines.base import Generate, Reply, Request, Score
from secondread.language import gettext as _
from secondread.prompts import Task, fill
from secondread.quartz import kemeny
from secondread.quartz.questions import Pair, answer_key
from secondread.quartz.settings import Settings

Ask = Callable[[Sequence[Request]], list[Reply]]


@dataclass(frozen=True)
class Contest:
    """The answers to one question. None stands for "not in the summary", which ranks last."""

    pair: Pair
    answers: tuple[str | None, ...]

    @property
    def key(self) -> tuple:
        """Equal for contests that a judge would rank alike, whatever their pairs weigh."""
        return self.pair.question, self.pair.answer, self.answers

    @cached_property
    def groups(self) -> list[list[int]]:
        """The positions of identical answers, in an order that owes nothing to the pool's."""
        groups: dict[str, list[int]] = {}
        for answer, position in sorted((a, i) for i, a in enumerate(self.answers) if a is not None):
            groups.setdefault(answer_key(answer), []).append(position)
        return list(groups.values())

    @property
    def texts(self) -> list[str]:
        """What a judge has to compare. With fewer than two distinct answers the order is fixed, and it is nothing."""
        return [self.answers[group[0]] or "" for group in self.groups] if len(self.groups) > 1 else []

    @property
    def sizes(self) -> list[int]:
        return [len(group) for group in self.groups]


@dataclass(frozen=True)
class Ranking:
    """One judge's result for one contest."""

    ranks: list[Fraction]
    """The reciprocal rank of each answer."""
    matches: list[float | None]
    """The probability that each answer is right, where the judge gave one."""
    problem: str = ""


def rank(contests: Sequence[Contest], ask: Ask, task: Task, settings: Settings) -> list[Ranking]:
    if settings.ranker == "probability":
        return _by_probability(contests, ask, task)
    return _listwise(contests, ask, task, settings)


def _by_probability(contests: Sequence[Contest], ask: Ask, task: Task) -> list[Ranking]:
    """Orders answers by P(yes) / (P(yes) + P(no)) for "does it agree with the expected one?".

    This departs from the paper, for small models, which order a list no better than chance. It takes one short call
    per distinct answer, and position cannot bias it. If a call fails, the contest's answers tie.
    """
    words = (task.yes, task.no)
    options = (*words, *(word.lower() for word in words))
    requests = [
        Score(fill(task.verdict, question=c.pair.question, expected=c.pair.answer, answer=text), options)
        for c in contests
        for text in c.texts
    ]
    replies = iter(ask(requests))
    rankings = []
    for contest in contests:
        own = [next(replies) for _ in contest.texts]
        problems = [r.error or _("it gave neither yes nor no") for r in own if not sum(r.probabilities) > 0]
        if problems or not own:
            rankings.append(_spread(contest, _tied(contest), problem="".join(problems[:1])))
        else:
            matches = [sum(reply.probabilities[::2]) / sum(reply.probabilities) for reply in own]
            rankings.append(_spread(contest, kemeny.ranks_by_score(matches, contest.sizes), matches))
    return rankings


def _listwise(contests: Sequence[Contest], ask: Ask, task: Task, settings: Settings) -> list[Ranking]:
    """The paper's ranker: the judge orders the shuffled answers N times, and the Kemeny order merges its votes.

    A bare majority of the shuffles goes first. Each further one is asked only where it could change the order. An
    unreadable vote is left out; with none readable, the answers tie.
    """
    votes: list[list[kemeny.Order]] = [[] for _ in contests]
    problems = [""] * len(contests)
    unsettled = [index for index, contest in enumerate(contests) if contest.texts]
    majority = settings.shuffles // 2 + 1
    for shuffles in [range(majority), *([n] for n in range(majority, settings.shuffles))]:
        ballots = [(index, _shuffle(contests[index], n, settings.seed)) for index in unsettled for n in shuffles]
        replies = ask([_ballot(contests[index], shown, task) for index, shown in ballots])
        for (index, shown), reply in zip(ballots, replies, strict=True):
            entries = dict(zip(_labels(len(shown)), shown, strict=True))
            if sorted(reply.text.split()) == list(entries):
                votes[index].append([entries[label] for label in reply.text.split()])
            else:
                problems[index] = reply.error or _("its ranking could not be read")
        remaining = settings.shuffles - 1 - shuffles[-1]
        unsettled = [i for i in unsettled if not kemeny.is_settled(votes[i], len(contests[i].groups), remaining)]
    return [
        _spread(contest, kemeny.reciprocal_ranks(own, contest.sizes) if own else _tied(contest), problem=problem)
        for contest, own, problem in zip(contests, votes, problems, strict=True)
    ]


def _shuffle(contest: Contest, number: int, seed: int) -> list[int]:
    """Seeded by content, so that the same contest at either level, or in a later run, makes the same requests."""
    generator = random.Random(repr((seed, number, contest.pair.question, contest.texts)))
    return generator.sample(range(len(contest.groups)), len(contest.groups))


def _labels(count: int) -> list[str]:
    return ["".join(letters) for letters in product(ascii_uppercase, repeat=1 if count <= 26 else 2)][:count]


def _ballot(contest: Contest, shown: list[int], task: Task) -> Generate:
    labels, texts = _labels(len(shown)), contest.texts
    answers = "\n".join(f"{label}. {texts[entry]}" for label, entry in zip(labels, shown, strict=True))
    prompt = fill(task.ranking, question=contest.pair.question, expected=contest.pair.answer, answers=answers)
    return Generate(prompt, max_tokens=3 * len(labels), order=tuple(labels))


def _tied(contest: Contest) -> list[Fraction]:
    return kemeny.ranks_by_score([0] * len(contest.groups), contest.sizes)


def _spread(contest: Contest, ranks: list[Fraction], matches: Sequence[float] = (), problem: str = "") -> Ranking:
    """From one value per group of identical answers to one per answer."""
    found = sum(contest.sizes)
    last = kemeny.span_rank(found, max(1, len(contest.answers) - found))
    group_of = {position: index for index, group in enumerate(contest.groups) for position in group}
    groups = [group_of.get(position) for position in range(len(contest.answers))]
    return Ranking(
        [last if group is None else ranks[group] for group in groups],
        [matches[group] if matches and group is not None else None for group in groups],
        problem,
    )
