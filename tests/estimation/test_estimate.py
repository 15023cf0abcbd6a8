"""`estimate` against the closed form of a linear model with normal noise and a normal prior."""

from typing import Annotated, NamedTuple

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.optimize import brentq

from swaylab.estimation.bordered import Bordered
from swaylab.estimation.estimate import estimate
from swaylab.estimation.likelihood import Likelihood
from swaylab.estimation.prior import Prior
from swaylab.estimation.unknowns import Unknowns
from swaylab.mechanics.parameters import UNKNOWN, Parameterised, Spec, Value

RECORDS, SAMPLES, SHARED, OWN = 4, 60, 2, 2


class Trend(Parameterised):
    gain: Annotated[Value, Spec()] = UNKNOWN
    lag: Annotated[Value, Spec()] = UNKNOWN
    offset: Annotated[Value, Spec(per_record=True)] = UNKNOWN
    slope: Annotated[Value, Spec(per_record=True)] = UNKNOWN


class Target(NamedTuple):
    index: int
    design: np.ndarray
    measured: np.ndarray
    size: int = SAMPLES


class Regression(Likelihood):
    unknowns = Unknowns(Trend().parameters(), {}, RECORDS)

    def __init__(self, targets):
        self.targets = targets

    def residuals(self, entries, target):
        return (target.design @ entries.T - target.measured[:, None])[:, None]


def case(noise):
    """The likelihood and the prior, then the whole design matrix, measurements and prior precision."""
    random, unknowns = np.random.default_rng(0), Regression.unknowns
    # The columns are correlated, so that the records' own unknowns do bear on the shared ones.
    designs = 1 + random.normal(size=(RECORDS, SAMPLES, SHARED + OWN))
    blocks = [j.T @ j for j in random.normal(size=(RECORDS, 30, SHARED + OWN))]
    design, precision = np.zeros((RECORDS, SAMPLES, len(unknowns))), np.zeros((len(unknowns),) * 2)
    for record, entries in enumerate(map(unknowns.acting_on, range(RECORDS))):
        design[record][:, entries] = designs[record]
        precision[np.ix_(entries, entries)] += blocks[record]
    truth = random.normal(size=len(unknowns))
    measured = design @ truth + noise * random.normal(size=(RECORDS, SAMPLES))
    mean = truth + 0.2 * random.normal(size=len(truth))
    likelihood = Regression([Target(n, designs[n], measured[n]) for n in range(RECORDS)])
    prior = Prior(mean, Bordered.of(blocks, range(RECORDS), SHARED, RECORDS))
    return likelihood, prior, np.concatenate(design), measured.ravel(), precision


@pytest.mark.parametrize("noise", [0.3, 1.0, 3.0])
def test_the_estimate_is_the_posterior_mean_at_the_noise_that_it_leaves(noise):
    likelihood, prior, a, y, precision = case(noise)

    def mean(variance):
        return np.linalg.solve(a.T @ a / variance + precision, a.T @ y / variance + precision @ prior.mean)

    expected = mean(brentq(lambda v: np.mean((a @ mean(v) - y) ** 2) - v, 1e-3, 1e3))
    belief = estimate(likelihood, prior, {}, steps=100, tolerance=1e-14)
    assert belief.converged
    assert_allclose(belief.point, expected, atol=1e-6)
    assert belief.values["record.2.slope"] == pytest.approx(expected[SHARED + OWN + 1], abs=1e-6)
    assert np.abs(expected - mean(1e-9)).max() > 0.01, "the prior must matter"


def test_the_covariance_is_the_inverse_of_the_posterior_precision():
    """Residuals under unit variance leave the sandwich no larger than that."""
    likelihood, prior, a, _, precision = case(noise=0.7)
    covariance = estimate(likelihood, prior, {}, steps=100, tolerance=1e-14).covariance
    expected = np.linalg.inv(a.T @ a + precision)
    assert_allclose(covariance.between(range(len(expected))), expected, atol=1e-8)
    assert_allclose(covariance.between([7, 0, 3]), expected[np.ix_([7, 0, 3], [7, 0, 3])], atol=1e-8)
    assert_allclose(covariance.deviations(), np.sqrt(expected.diagonal()), rtol=1e-6)
