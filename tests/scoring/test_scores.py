import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from swaylab.scoring import scores


def test_values_worked_by_hand():
    measured, predicted = [1, -4, 3, 0], [2, -2, 3, 1]
    assert scores.r2(measured, predicted) == pytest.approx(1 - 6 / 26)
    assert scores.rmse(measured, predicted) == pytest.approx(math.sqrt(1.5))
    assert scores.nrmse(measured, predicted) == pytest.approx(math.sqrt(1.5) / 7)
    assert scores.peak_error(measured, predicted) == -0.25


def test_a_channel_that_never_moves_has_no_relative_score():
    assert math.isnan(scores.r2([0.1] * 3, [0, 1, 2]))
    assert math.isnan(scores.nrmse([0.1] * 3, [0, 1, 2]))
    assert math.isnan(scores.peak_error([0, 0], [1, 2]))


def test_a_column_is_not_scored_against_a_row():
    with pytest.raises(ValueError, match="shape"):
        scores.rmse(np.ones((5, 1)), np.ones(5))


@given(st.integers(-12, 12), st.integers(0, 99))
def test_relative_scores_do_not_depend_on_the_unit(exponent, seed):
    measured, predicted = np.random.default_rng(seed).normal(size=(2, 30))
    for score in (scores.r2, scores.nrmse, scores.peak_error):
        scaled = score(measured * 10.0**exponent, predicted * 10.0**exponent)
        assert scaled == pytest.approx(score(measured, predicted))
