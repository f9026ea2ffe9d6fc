from fractions import Fraction
from itertools import combinations, permutations, product

from hypothesis import given, settings
from hypothesis import strategies as st

from secondread.quartz import kemeny


def brute_force(votes, sizes):
    def distance(order):
        return sum(vote.index(a) > vote.index(b) for vote in votes for a, b in combinations(order, 2))

    distances = {order: distance(order) for order in permutations(range(len(sizes)))}
    best = [order for order, total in distances.items() if total == min(distances.values())]
    ranks = [Fraction()] * len(sizes)
    for order in best:
        for place, entry in enumerate((each for each in order for _ in range(sizes[each])), 1):
            ranks[entry] += Fraction(1, place * sizes[entry] * len(best))
    return ranks


@st.composite
def elections(draw, entries=5, votes=7):
    sizes = draw(st.lists(st.integers(1, 3), min_size=1, max_size=entries))
    return draw(st.lists(st.permutations(range(len(sizes))), max_size=votes)), sizes


@given(elections(entries=6))
@settings(max_examples=300, deadline=None, derandomize=True)
def test_reciprocal_ranks_agree_with_brute_force(election):
    assert kemeny.reciprocal_ranks(*election) == brute_force(*election)


@given(elections(entries=3, votes=5), st.integers(0, 2))
@settings(max_examples=200, deadline=None, derandomize=True)
def test_a_settled_order_survives_any_remaining_votes(election, remaining):
    votes, sizes = election
    endings = product(permutations(range(len(sizes))), repeat=remaining)
    if kemeny.is_settled(votes, len(sizes), remaining):
        assert {tuple(brute_force([*votes, *more], sizes)) for more in endings} == {tuple(brute_force(votes, sizes))}


def test_a_cycle_averages_its_equally_good_orders():
    assert kemeny.reciprocal_ranks([[0, 1, 2], [1, 2, 0], [2, 0, 1]], [1, 1, 1]) == [Fraction(11, 18)] * 3


def test_many_entries_with_a_majority_order_are_exact():
    order = list(range(40))
    assert kemeny.reciprocal_ranks([order, order, order[::-1]], [1] * 40) == [Fraction(1, n + 1) for n in order]


def test_a_cycle_too_long_to_solve_still_shares_out_every_rank():
    votes = [[(n + shift) % 21 for n in range(21)] for shift in (0, 7, 14)]
    assert sum(kemeny.reciprocal_ranks(votes, [1] * 21)) == sum(Fraction(1, n) for n in range(1, 22))
