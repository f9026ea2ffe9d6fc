"""Kemeny aggregation: the orders with the least total Kendall distance to a set of votes."""

from collections.abc import Sequence
from fractions import Fraction
from itertools import combinations

Order = Sequence[int]
"""The entries 0 to n - 1, best first."""

EXACT_LIMIT = 16


def span_rank(ahead: int, size: int) -> Fraction:
    """The mean reciprocal rank of `size` tied answers that have `ahead` answers above them."""
    return sum((Fraction(1, ahead + place) for place in range(1, size + 1)), Fraction()) / size


def reciprocal_ranks(votes: Sequence[Order], sizes: Sequence[int]) -> list[Fraction]:
    """Each entry's reciprocal rank, averaged over all the Kemeny orders of `votes`.

    Entry i stands for `sizes[i]` identical answers, which share the ranks that they span. With no votes, all orders
    are equally good.

    Entries split into blocks that each beat all later ones by a majority, an order that Kemeny's rule respects. A
    block of m entries is solved exactly in O(2^m · m²). One majority cycle through more than 16 entries is too costly
    for that, and goes by Borda count instead, with equal counts tied.
    """
    wins = _wins(votes, len(sizes))
    ranks: dict[int, Fraction] = {}
    ahead = 0
    for block in _blocks(wins):
        if len(block) <= EXACT_LIMIT:
            ranks |= _exact(block, wins, sizes, ahead)
        else:
            counts = [sum(wins[entry]) for entry in block]
            ranks |= zip(block, ranks_by_score(counts, [sizes[entry] for entry in block], ahead), strict=True)
        ahead += sum(sizes[entry] for entry in block)
    return [ranks[entry] for entry in range(len(sizes))]


def ranks_by_score(scores: Sequence[float], sizes: Sequence[int], ahead: int = 0) -> list[Fraction]:
    """Reciprocal ranks, highest score first. Equal scores tie."""
    entries = list(zip(scores, sizes, strict=True))
    return [
        span_rank(
            ahead + sum(n for other, n in entries if other > score), sum(n for other, n in entries if other == score)
        )
        for score in scores
    ]


def is_settled(votes: Sequence[Order], entries: int, remaining: int) -> bool:
    """Whether the Kemeny order stays the same whatever the `remaining` votes say."""
    wins = _wins(votes, entries)
    locked = all(abs(wins[a][b] - wins[b][a]) > remaining for a, b in combinations(range(entries), 2))
    return locked and len(_blocks(wins)) == entries


def _wins(votes: Sequence[Order], entries: int) -> list[list[int]]:
    wins = [[0] * entries for _ in range(entries)]
    for vote in votes:
        for better, worse in combinations(vote, 2):
            wins[better][worse] += 1
    return wins


def _blocks(wins: list[list[int]]) -> list[list[int]]:
    entries = range(len(wins))
    # Whoever is in an earlier block has more majorities, so the blocks are runs of this order.
    order = sorted(entries, key=lambda a: -sum(wins[a][b] > wins[b][a] for b in entries))
    blocks, start = [], 0
    for end in range(1, len(order) + 1):
        if all(wins[a][b] > wins[b][a] for a in order[start:end] for b in order[end:]):
            blocks.append(order[start:end])
            start = end
    return blocks


def _exact(block: list[int], wins: list[list[int]], sizes: Sequence[int], ahead: int) -> dict[int, Fraction]:
    """An order is a path through the sets of entries placed so far. This counts the cheapest paths."""
    full = (1 << len(block)) - 1
    bits = [(1 << place, entry) for place, entry in enumerate(block)]
    cost, onward = {full: 0}, {full: 1}
    best: dict[int, list[tuple[int, int]]] = {}
    for placed in range(full - 1, -1, -1):
        left = [(bit, entry) for bit, entry in bits if not placed & bit]
        costs = [cost[placed | bit] + sum(wins[other][entry] for _, other in left) for bit, entry in left]
        cost[placed] = min(costs)
        best[placed] = [move for move, total in zip(left, costs, strict=True) if total == cost[placed]]
        onward[placed] = sum(onward[placed | bit] for bit, _ in best[placed])

    ranks = dict.fromkeys(block, Fraction())
    leading = {0: 1}
    for placed in range(full):
        if placed in leading:
            above = ahead + sum(sizes[entry] for bit, entry in bits if placed & bit)
            for bit, entry in best[placed]:
                leading[placed | bit] = leading.get(placed | bit, 0) + leading[placed]
                ranks[entry] += leading[placed] * onward[placed | bit] * span_rank(above, sizes[entry])
    return {entry: rank / onward[0] for entry, rank in ranks.items()}
