import numpy as np
import pytest

from benchmarks import coverage


@pytest.mark.parametrize(("design", "studies"), [("25×4", 100), ("85% yes", 150), ("4 systems", 80), ("pair", 30)])
def test_intervals_hold_the_truth_about_as_often_as_they_claim(design, studies):
    found = coverage.coverage(design, studies, times=80)
    shares = [share for own in found.values() for share in own]
    error = np.sqrt(0.95 * 0.05 / studies)
    assert np.mean(shares) == pytest.approx(0.95, abs=2 * error)
    assert min(shares) > 0.95 - 4.5 * error
