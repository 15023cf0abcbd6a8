"""The default preset starts from a linear fit, so only a nonlinear structure shows that it is trained."""

import numpy as np
import pytest
from scipy.integrate import solve_ivp
from sequence_records import DT, OMEGA, RATIO, channels, event

import swaylab


def stiffening(seed):
    ground = event(seed)["ground"].values
    time = DT * np.arange(len(ground))

    def rates(t, state):
        y, v = state
        return v, -np.interp(t, time, ground) - 2 * RATIO * OMEGA * v - OMEGA**2 * y * (1 + (y / 0.03) ** 2)

    y, v = solve_ivp(rates, time[[0, -1]], [0, 0], t_eval=time, max_step=DT / 2).y
    return swaylab.Record.from_arrays({"ground": ground, "y": y, "v": v}, DT, name=f"event {seed}")


@pytest.mark.slow
@pytest.mark.full_size
def test_training_takes_the_default_preset_well_past_its_linear_start():
    *train, unseen = map(stiffening, range(9))

    def unexplained(**settings):
        method = swaylab.SequenceNetwork(epochs=300, **settings)
        fit = swaylab.fit(None, train, channels("yv"), test=unseen, method=method)
        return max(1 - score.r2 for score in fit.scores if score.split == "test")

    assert unexplained() < unexplained(learning_rate=1e-30) / 3
