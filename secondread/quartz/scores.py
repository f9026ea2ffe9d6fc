"""From judges' reciprocal ranks to a winner. Both levels of QUARTZ use this."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction

from secondread.quartz.ranking import Ranking
from secondread.quartz.settings import Settings
from secondread.text import digest


@dataclass(frozen=True)
class Standing:
    """One responder among a summary's responders, or one summary among a dialogue's."""

    name: str
    score: float
    mrr: dict[str, float]
    """Mean reciprocal rank over the questions, by judge."""
    ranks: dict[str, list[float]]
    """Reciprocal rank for each question, by judge."""
    matches: dict[str, list[float | None]]
    won: bool

    @property
    def questions(self) -> int:
        """How many it was ranked on: for a responder, those of the trial."""
        return min(map(len, self.ranks.values()))


def standings(
    authors: Mapping[str, str | None],
    rankings: Mapping[str, Sequence[Ranking]],
    settings: Settings,
    lot: object,
    weights: Sequence[Fraction] = (),
) -> list[Standing]:
    """Scores the entrants named by `authors`, which gives the model behind each, from each judge's rankings.

    The score is the paper's: the sum over judges of the mean reciprocal rank, with `self_weight` for a judge's own
    work. There, every entrant has exactly one such judge. Where only some do, their sums are scaled up to the same
    total weight as the others', since sitting on the panel would otherwise be a handicap.

    The questions count in each mean by their `weights`, which the paper does not have. Without any, all count alike.

    Sums are exact fractions. A tie goes by a lot drawn from the seed, `lot` and the names, never by their order.
    """
    own = Fraction(str(settings.self_weight))
    votes = [{judge: own if judge == author else 1 for judge in rankings} for author in authors.values()]
    full_weight = max(sum(weight.values()) for weight in votes)
    mrrs = [
        {judge: _mean([r.ranks[place] for r in ranked], weights) for judge, ranked in rankings.items()}
        for place in range(len(authors))
    ]
    scores = {
        name: sum(weight[judge] * mrr[judge] for judge in rankings) * full_weight / sum(weight.values())
        for name, weight, mrr in zip(authors, votes, mrrs, strict=True)
    }
    winner = max(scores, key=lambda name: (scores[name], digest(settings.seed, lot, name)))
    return [
        Standing(
            name,
            float(scores[name]),
            {judge: float(mrr) for judge, mrr in mrrs[place].items()},
            {judge: [float(r.ranks[place]) for r in ranked] for judge, ranked in rankings.items()},
            {judge: [r.matches[place] for r in ranked] for judge, ranked in rankings.items()},
            won=name == winner,
        )
        for place, name in enumerate(authors)
    ]


def _mean(ranks: Sequence[Fraction], weights: Sequence[Fraction]) -> Fraction:
    weights = weights or [Fraction(1)] * len(ranks)
    return sum((rank * weight for rank, weight in zip(ranks, weights, strict=True)), Fraction()) / sum(weights)
