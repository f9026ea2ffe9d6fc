"""Intraclass correlations, for any pattern of missing ratings.

The variances of items, raters and error come from Henderson's method I, which equates three sums of squares with their
expectations. Where every rater rated every item, these are Shrout and Fleiss's ICC(1,1), (2,1), (2,k) and (3,1).
"""

import numpy as np

from secondread.agreement.coded import Coded
from secondread.agreement.coefficients import NO_OVERLAP, NO_VARIATION
from secondread.agreement.intervals import Estimate, coefficient, divide, undefined, with_omissions
from secondread.language import gettext as _

KEYS = ("icc", "icc_average", "icc_consistency", "icc_one_way")


def intraclass(coded: Coded) -> dict[str, Estimate]:
    """On the items with two ratings or more. k is the harmonic mean of their numbers of ratings."""
    coded = coded.only((coded.sizes >= 2)[coded.item])
    if len(coded.items) < 2:
        reason = _("it needs two items with two ratings each") if coded.items else _(NO_OVERLAP)
        return dict.fromkeys(KEYS, undefined(reason))
    if np.ptp(scores := coded.points[coded.value]) == 0:
        return dict.fromkeys(KEYS, undefined(_(NO_VARIATION)))
    scores = (scores - scores.mean()) / scores.std()
    sizes, totals, squares = coded.sizes, np.bincount(coded.item, scores), np.bincount(coded.item, scores**2)
    parts = np.stack([np.ones(len(sizes)), sizes, sizes**2, 1 / sizes, totals, squares, totals**2 / sizes], axis=1)
    items, count, item_weight, inverse, total, raw, by_item = with_omissions(parts, coded.dialogue).T
    raters, rater_weight, by_rater = _rater_sums(coded, scores)

    overall = raw - divide(total**2, count)
    within_item, within_rater = divide(raw - by_item, count - items), divide(raw - by_rater, count - raters)
    of_items, of_raters = count - divide(item_weight, count), count - divide(rater_weight, count)
    error = divide(of_items * within_rater + of_raters * within_item - overall, of_items + of_raters - count + 1)
    true, one_way = within_rater - error, divide(overall - (count - 1) * within_item, of_items)
    average = true + within_item * divide(inverse, items)
    values = {
        "icc": divide(true, true + within_item),
        # As the variance of a mean nears zero, the ratio falls past −1 without bound, and then changes sign.
        "icc_average": divide(true, np.where(average > np.maximum(-true, 0), average, 0)),
        "icc_consistency": divide(true, within_rater),
        "icc_one_way": divide(one_way, one_way + within_item),
    }
    reason = _("the ratings are too few, or too alike, to tell items from raters")
    # With few ratings, the error's variance can come out below zero.
    return {
        key: undefined(reason) if np.isnan(own[0]) else coefficient(np.minimum(own, 1), len(coded.items))
        for key, own in values.items()
    }


def _rater_sums(coded: Coded, scores: np.ndarray) -> np.ndarray:
    """Over raters: their number, Σn² and Σ(total²/n). Each for all the ratings, then without each dialogue."""

    def terms(counts: np.ndarray, totals: np.ndarray) -> np.ndarray:
        return np.stack([counts > 0, counts**2, totals**2 / np.maximum(counts, 1)])

    cells, cell = np.unique(coded.dialogue[coded.item] * len(coded.raters) + coded.rater, return_inverse=True)
    dialogue, rater = np.divmod(cells, len(coded.raters))
    counts, totals = np.bincount(coded.rater), np.bincount(coded.rater, scores)
    whole = terms(counts, totals)
    changes = terms(counts[rater] - np.bincount(cell), totals[rater] - np.bincount(cell, scores)) - whole[:, rater]
    return whole.sum(axis=1, keepdims=True) + np.stack([np.r_[0, np.bincount(dialogue, row)] for row in changes])
