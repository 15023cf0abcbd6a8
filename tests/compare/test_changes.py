"""Comparisons of models whose estimates are written out, so that nothing is fitted."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from toy_model import CHANNELS, Toy

import swaylab
from swaylab.base.errors import InputError
from swaylab.estimation.results import Z95, Estimate, Estimates, Mode
from swaylab.models.structural import StructuralModel
from swaylab.scoring.changes import change, mode_changes


def about(value, share=0.01, unit=""):
    return Estimate(value, value - share * abs(value), value + share * abs(value), unit)


def model(*stiffness, **keys):
    keys = {"mass": 1000, "damping": 500, "stiffness": [k.value for k in stiffness], **keys}
    estimates = {f"story.{n}.stiffness": replace(k, unit="N/m") for n, k in enumerate(stiffness, 1)}
    structure = swaylab.ShearBuilding(stories=len(stiffness), **keys)
    return StructuralModel(structure=structure, channels={}, estimates=Estimates(estimates))


def mode(hertz, *shape):
    return Mode(about(hertz), about(0.02, 0.1), shape, ("a", "b", "c"))


def test_intervals_cover_the_true_change_95_times_in_100():
    random, covered = np.random.default_rng(0), 0
    for draws in [1.0, 0.7] + random.normal(size=(4000, 2)) * [0.08, 0.03]:
        pairs = zip(draws, (0.08, 0.03), strict=True)
        found = change(*(Estimate(x, x - Z95 * spread, x + Z95 * spread) for x, spread in pairs))
        covered += found.low < -0.3 < found.high
    assert covered / 4000 == pytest.approx(0.95, abs=0.012)


@given(st.floats(-1e9, 1e9).filter(lambda x: abs(x) > 1e-9), st.floats(-1e9, 1e9), st.floats(0, 0.9))
def test_a_change_lies_within_its_interval(before, after, share):
    found = change(about(before, share), about(after, share))
    assert found.low <= found.value <= found.high
    assert before * (1 + found.value) == pytest.approx(after, rel=1e-9, abs=1e-9 * abs(before))


def test_what_a_fit_does_not_fix_shows_nothing():
    assert change(about(1.0, 1.5), about(2.0)).low is None
    found = swaylab.compare(model(about(2e6), about(1e6)), model(about(1.8e6), Estimate(3e5)))
    assert [change.clear for change in found.changes.values()] == [True, False]
    assert found.changes["story.2.stiffness"].low is None
    (warning,) = found.warnings
    assert warning.code == "not-identifiable" and "story.2.stiffness" in warning.message


def test_given_values_are_held_exact_or_named():
    later = model(about(2e6), mass=1100, damping=500, spring="cubic", cubic_stiffness=1e9)
    found = swaylab.compare(model(about(2e6)), later)
    assert found.held == ["story.1.damping"]
    mass = found.changes["story.1.mass"]
    assert [mass.value, mass.low, mass.high] == pytest.approx([0.1] * 3)
    assert found.changes["story.1.stiffness"].value == 0
    assert "story.1.cubic_stiffness" in found.warnings[0].message
    assert "story.1.damping" in swaylab.compare(model(about(1e6), damping=0), later).warnings[0].message


def test_modes_are_paired_by_shape_when_one_is_missed_or_two_cross():
    before = [mode(1.0, 1, 1, 1), mode(3.0, 1, 0, -1), mode(3.1, 1, -2, 1)]
    after = [mode(2.8, -1, 2, -1), mode(2.95, 1, 0.1, -1)]
    pairs = mode_changes(before, after, in_order=False)
    assert [(pair.before, pair.after) for pair in pairs] == [(2, 2), (3, 1)]
    assert pairs[1].frequency_hz.value == pytest.approx(2.8 / 3.1 - 1)
    first, second = (replace(model(about(1e6)), modes=modes) for modes in (before, after))
    assert "1 Hz before" in swaylab.compare(first, second).warnings[0].message


def test_with_no_mass_the_changes_carry_a_warning():
    first, second = (replace(model(about(k)), per_unit_mass=True) for k in (100, 90))
    found = swaylab.compare(first, second)
    assert found.changes["story.1.stiffness"].value == pytest.approx(-0.1)
    assert "lowest mass" in found.warnings[0].message


@pytest.mark.parametrize(
    ("other", "message"),
    [
        (model(about(1e6), about(1e6)), "with 2 stories; compare two fits of one structure"),
        (replace(model(about(1e3)), per_unit_mass=True), "after was fitted with no known mass"),
        (Toy(channels=CHANNELS), "no parameters or modes"),
        ("missing.sway", "missing.sway cannot be read"),
    ],
)
def test_refusals(other, message):
    with pytest.raises(InputError, match=message):
        swaylab.compare(model(about(1e6)), other)
