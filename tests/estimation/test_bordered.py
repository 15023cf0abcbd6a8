"""`Bordered` against the same algebra on the whole matrix."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

from swaylab.estimation.bordered import Bordered

# Shared unknowns, each record's own, and records.
SIZES = [(3, 2, 4), (1, 1, 1), (3, 0, 2), (0, 2, 3)]


@pytest.fixture(params=SIZES, ids=str)
def pair(request):
    """Positive definite, with two blocks for the first record."""
    (shared, own, count), random = request.param, np.random.default_rng(0)
    records = [*range(count), 0]
    blocks = [j.T @ j for j in random.normal(size=(len(records), 10, shared + own))]
    dense = np.zeros((shared + count * own,) * 2)
    for block, record in zip(blocks, records, strict=True):
        entries = np.r_[:shared, shared + record * own : shared + (record + 1) * own]
        dense[np.ix_(entries, entries)] += block
    return Bordered.of(blocks, records, shared, count), dense, random.normal(size=len(dense))


def test_sums_and_products(pair):
    matrix, dense, vector = pair
    assert_allclose(matrix.diagonal(), dense.diagonal())
    assert_allclose(matrix @ vector, dense @ vector)
    assert_allclose((matrix * 2.5 + matrix) @ vector, 3.5 * dense @ vector)
    assert_allclose(matrix.plus_diagonal(vector**2) @ vector, (dense + np.diag(vector**2)) @ vector)
    assert_allclose(Bordered.dense(dense) @ vector, dense @ vector)


def test_the_schur_complement_inverts_the_shared_block_of_the_inverse(pair):
    matrix, dense, _ = pair
    (schur, gains), n = matrix.eliminated(), len(matrix.shared)
    assert_allclose(np.linalg.inv(schur), np.linalg.inv(dense)[:n, :n])
    assert_allclose(gains.reshape(len(dense) - n, n), np.linalg.solve(dense[n:, n:], dense[n:, :n]))


@pytest.mark.parametrize("held", [slice(0), slice(1, None, 3)], ids=["all free", "some held"])
def test_solving(pair, held):
    matrix, dense, vector = pair
    free, expected = np.ones(len(dense), bool), np.zeros(len(dense))
    free[held] = False
    expected[free] = np.linalg.solve(dense[np.ix_(free, free)], vector[free])
    assert_allclose(matrix.solve(vector, free), expected, atol=1e-14)
