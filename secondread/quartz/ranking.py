"""The two rankers. Each has one judge order the answers to many questions, and gives their reciprocal ranks."""

import random
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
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
Shuffle = tuple[int, ...]
"""The distinct answers, in the order that a judge is shown them."""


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
    per distinct answer, and position cannot bias it. The expected answer itself is right without a call. If a call
    fails, the contest's answers tie.
    """
    words = (task.yes, task.no)
    options = (*words, *(word.lower() for word in words))
    requests = [
        Score(fill(task.verdict, question=c.pair.question, expected=c.pair.answer, answer=text), options)
        for c in contests
        for text in c.texts
        if not c.pair.expects(text)
    ]
    replies = iter(ask(requests))
    rankings = []
    for contest in contests:
        own = [Reply(probabilities=(1, 0)) if contest.pair.expects(text) else next(replies) for text in contest.texts]
        problems = [r.error or _("it gave neither yes nor no") for r in own if not sum(r.probabilities) > 0]
        if problems or not own:
            rankings.append(_spread(contest, _tied(contest), problem="".join(problems[:1])))
        else:
            matches = [sum(reply.probabilities[::2]) / sum(reply.probabilities) for reply in own]
            rankings.append(_spread(contest, kemeny.ranks_by_score(matches, contest.sizes), matches))
    return rankings


def _listwise(contests: Sequence[Contest], ask: Ask, task: Task, settings: Settings) -> list[Ranking]:
    """The paper's ranker: the judge orders the shuffled answers N times, and the Kemeny order merges its votes.

    Shuffles that came out alike are asked once and vote as many times. The commonest go first, up to a bare majority.
    Each further one is asked only where it could change the order. An unreadable vote is left out; with none readable,
    the answers tie.
    """
    polls = [_Poll(contest, Counter(shuffles(contest, settings) if contest.texts else ())) for contest in contests]
    while ballots := [(poll, shown, times) for poll in polls for shown, times in poll.draw()]:
        lists = [(poll.contest.pair, [poll.contest.texts[n] for n in shown]) for poll, shown, _times in ballots]
        replies = ask([ballot(pair, answers, task) for pair, answers in lists])
        for (poll, shown, times), reply in zip(ballots, replies, strict=True):
            if vote := read_vote(reply, shown):
                poll.votes += [vote] * times
            else:
                poll.problem = reply.error or _("its ranking could not be read")
    return [merged(poll.contest, poll.votes, poll.problem) for poll in polls]


@dataclass
class _Poll:
    contest: Contest
    waiting: Counter[Shuffle]
    votes: list[kemeny.Order] = field(default_factory=list)
    problem: str = ""

    def draw(self) -> list[tuple[Shuffle, int]]:
        """The shuffles to ask next, and how many votes each stands for. None once the rest could change nothing."""
        if not self.waiting or kemeny.is_settled(self.votes, len(self.contest.groups), self.waiting.total()):
            return []
        drawn: list[tuple[Shuffle, int]] = []
        while not drawn or len(self.votes) + sum(times for _shown, times in drawn) <= self.waiting.total():
            drawn += self.waiting.most_common(1)
            del self.waiting[drawn[-1][0]]
        return drawn


def shuffles(contest: Contest, settings: Settings) -> list[Shuffle]:
    """Seeded by content, so that the same contest at either level, or in a later run, makes the same requests."""
    seeds = (repr((settings.seed, n, contest.pair.question, contest.texts)) for n in range(settings.shuffles))
    return [tuple(random.Random(seed).sample(range(len(contest.groups)), len(contest.groups))) for seed in seeds]


def ballot(pair: Pair, answers: Sequence[str], task: Task) -> Generate:
    labels = _labels(len(answers))
    listed = "\n".join(f"{label}. {answer}" for label, answer in zip(labels, answers, strict=True))
    prompt = fill(task.ranking, question=pair.question, expected=pair.answer, answers=listed)
    return Generate(prompt, max_tokens=3 * len(labels), order=tuple(labels))


def read_vote(reply: Reply, shown: Shuffle) -> kemeny.Order:
    """Empty unless the reply gives each label once."""
    entries = dict(zip(_labels(len(shown)), shown, strict=True))
    return [entries[label] for label in reply.text.split()] if sorted(reply.text.split()) == list(entries) else []


def merged(contest: Contest, votes: Sequence[kemeny.Order], problem: str = "") -> Ranking:
    return _spread(contest, kemeny.reciprocal_ranks(votes, contest.sizes) if votes else _tied(contest), problem=problem)


def _labels(count: int) -> list[str]:
    return ["".join(letters) for letters in product(ascii_uppercase, repeat=1 if count <= 26 else 2)][:count]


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
