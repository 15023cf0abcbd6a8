import numpy as np
import pytest
from references import linear_building
from suite_cases import motions

from swaylab import InputError
from swaylab.runner.suites.fragility import Limit, drift_limit, fit_fragility
from swaylab.runner.suites.intensity import spectral_acceleration
from swaylab.runner.suites.table import DRIFT, DRIFT_RATIO


def fitted(intensity, demand):
    return fit_fragility(Limit("1", "d", 1.0), "x", {"x": np.asarray(intensity), "d": np.asarray(demand)})


def test_a_lognormal_capacity_is_recovered():
    random = np.random.default_rng(0)
    intensity, capacity = random.uniform(0.1, 12, 20_000), random.lognormal(np.log(4), 0.4, 20_000)
    curve = fitted(intensity, intensity / capacity)
    assert (curve.median, curve.dispersion) == pytest.approx((4, 0.4), 0.03)
    assert curve.probability(np.array(curve.median)) == pytest.approx(0.5)


@pytest.mark.parametrize(
    ("demand", "note"),
    [
        ([0, 0, 0, 0], "larger scales"),
        ([2, 2, 2, np.inf], "smaller scales"),
        ([0, 0, 2, 2], "no scatter"),
        ([2, 0, 2, 0], "more often"),
    ],
)
def test_no_curve_is_made_up_where_the_runs_fix_none(demand, note):
    curve = fitted([1.0, 2, 3, 4], demand)
    assert curve.median is None and note in curve.note


@pytest.mark.parametrize(
    ("given", "column"), [(0.02, DRIFT_RATIO), ("2 %", DRIFT_RATIO), ("20mm", DRIFT), ("2 cm", DRIFT)]
)
def test_limits_are_ratios_or_lengths(given, column):
    assert drift_limit(given, [DRIFT, DRIFT_RATIO])[1:] == (column, pytest.approx(0.02))


@pytest.mark.parametrize("given", [2, 0.5, "0", "-1%", "nan", "2 kN", "much", ""])
def test_a_doubtful_limit_is_refused(given):
    with pytest.raises(InputError, match="drift limit"):
        drift_limit(given, [DRIFT, DRIFT_RATIO])


def test_a_plain_number_is_not_taken_for_a_length():
    with pytest.raises(InputError, match="height"):
        drift_limit(0.02, [DRIFT])


@pytest.mark.parametrize("period", [0.005, 0.1, 1, 10])
def test_spectral_acceleration_is_that_of_the_exact_oscillator(period):
    ground, omega = motions(1)[0]["ground"].values, 2 * np.pi / period
    fine = np.interp(np.arange(50 * (len(ground) - 1) + 1) / 50, np.arange(len(ground)), ground)
    u, _ = linear_building([1], [omega**2], [0.1 * omega], 0.0002, fine)
    assert spectral_acceleration(ground, 0.01, period) == pytest.approx(omega**2 * abs(u).max(), 0.005)
