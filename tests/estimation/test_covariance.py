"""The covariance under correlated noise, against its closed form for a linear model."""

import numpy as np
import pytest
from scipy.linalg import convolution_matrix

from swaylab.estimation.bordered import Bordered
from swaylab.estimation.covariance import covariance
from swaylab.estimation.likelihood import Linearised


@pytest.mark.parametrize(("memory", "most"), [(1, 1.1), (15, 1.4)], ids=["white", "moving average"])
def test_deviations_are_neither_too_small_nor_much_too_large(memory, most):
    time, random = np.arange(800), np.random.default_rng(0)
    design = np.c_[np.sin(0.05 * time), np.cos(0.11 * time), np.sin(0.17 * time)]
    colour = convolution_matrix(np.ones(memory) / np.sqrt(memory), len(time) + memory - 1, "valid")
    solver = np.linalg.pinv(design)
    exact = np.linalg.norm(solver @ colour, axis=1)

    def deviations(noise):
        record = Linearised((noise - design @ solver @ noise)[:, None], design[:, None], 0)
        return covariance(lambda: [record], Bordered.dense(np.zeros((3, 3)))).deviations()

    found = [deviations(colour @ random.normal(size=colour.shape[1])) for _ in range(100)]
    ratios = np.sqrt(np.mean(np.square(found), axis=0)) / exact
    assert np.all((ratios > 0.95) & (ratios < most)), ratios
