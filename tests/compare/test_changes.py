"""Comparisons of models whose estimates are written out, so that nothing is fitted."""

import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from toy_model import CHANNELS, Toy

import swaylab
from swaylab.base.errors import InputError
from swaylab.estimation.results import Z95, Estimate, Estimates, Mode
from swaylab.models.structural import StructuralModel
from swaylab.models.structural.uncertainty import Uncertainty
from swaylab.records.channels import RecordOptions
from swaylab.scoring.changes import change, mode_changes
from swaylab.study.loading import known_model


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


def test_a_mode_is_paired_by_shape_however_far_it_fell():
    before = [mode(2.28, 0.3, 0.7, 1), mode(7.0, 1, 0.5, -0.9)]
    after = [mode(1.03, 0.6, 0.85, 1), mode(2.1, 1, -2, 1), mode(3.0, 1, 0.3, -0.8)]
    assert [(pair.before, pair.after) for pair in mode_changes(before, after, False)] == [(1, 1), (2, 3)]
    # A far mode that only resembles one, which has a better match, stays alone.
    pairs = mode_changes([*before, mode(20, 0.1, 0.5, 1)], [mode(2.2, 0.3, 0.7, 1), after[0]], False)
    assert [(pair.before, pair.after) for pair in pairs] == [(1, 1)]


def test_one_unchanged_building_in_twenty_gets_a_star():
    random, clear, starred = np.random.default_rng(0), 0, 0
    for draws in 1e6 * (1 + 0.01 / Z95 * random.normal(size=(300, 2, 6))):
        changes = swaylab.compare(*(model(*map(about, own)) for own in draws)).changes.values()
        clear += any(found.clear for found in changes)
        starred += any(found.significant for found in changes)
    assert clear > 60 and 7 <= starred <= 24


def test_stories_that_no_sensor_parts_are_given_together():
    def measured_at_1_and_3(*stiffness):
        fitted = model(*(about(k, 0.4) for k in stiffness))
        # Only the sum of the upper two flexibilities is well fixed.
        loose = np.array([0, stiffness[1] ** 2, -(stiffness[2] ** 2)]) * 0.2 / stiffness[2]
        covariance = np.outer(loose, loose) + np.diag(0.01 * np.array(stiffness)) ** 2
        channels = {f"floor{at}": swaylab.Channel(at=at, role="output") for at in (1, 3)}
        return replace(fitted, channels=channels, estimates=Estimates(fitted.estimates.entries, covariance))

    found = swaylab.compare(measured_at_1_and_3(2e6, 1e6, 1e6), measured_at_1_and_3(2e6, 0.8e6, 0.8e6))
    (group,) = found.to_json()["groups"]
    assert (group["stories"], group["direction"], group["significant"]) == ([2, 3], "x", True)
    assert [group["value"], group["before"], group["after"]] == pytest.approx([-0.2, 5e5, 4e5])
    assert group["high"] - group["low"] == pytest.approx(2 * Z95 * 0.01 * 0.8, rel=0.01)
    assert not any(change.significant for change in found.changes.values())


def test_a_poor_fit_widens_the_intervals_and_is_named():
    before, after = model(about(2e6), about(1e6)), model(about(1.8e6), about(1e6))
    assert swaylab.compare(before, after).changes["story.1.stiffness"].significant
    found = swaylab.compare(before, replace(after, uncertainty=Uncertainty(form_error=0.18)))
    assert not found.changes["story.1.stiffness"].clear
    assert found.warnings[0].code == "poor-fit" and "the fit after misses 30%" in found.warnings[0].message


@pytest.mark.parametrize("name", ["grey-box", "building", "springs", "modal", "beam", "matrices", "pinn"])
def test_a_model_of_release_1_has_not_changed_from_itself(name):
    path = Path(__file__).parents[1] / "saved" / f"{name}.sway"
    found = swaylab.compare(path, path)
    assert found.changes or found.modes or found.held
    assert not found.to_frame()["significant"].any() and not found.to_frame()["change"].any()


def test_the_page_replaces_only_its_own(tmp_path, cli):
    for name, stiffness in (("a<b>", 2e6), ("c", 1.5e6)):
        fitted = replace(model(about(stiffness), about(1e6)), modes=[mode(stiffness / 1e6, 1, 2, 3)])
        swaylab.save(fitted, tmp_path / f"{name}.sway")
    files, folder = [tmp_path / "a<b>.sway", tmp_path / "c.sway"], tmp_path / "out"
    printed = json.loads(cli("compare", *files, "-o", folder, "--json").out)
    assert printed == json.loads((folder / "result.json").read_text())
    assert [change["significant"] for change in printed["changes"].values()] == [True, False]
    swaylab.compare(*files, output=folder)
    page = (folder / "report.html").read_text()
    assert "story.1.stiffness -25.0%" in page and "a&lt;b&gt;.sway" in page

    (folder / "result.json").write_text('{"parameters": {}, "modes": [], "scores": []}')
    with pytest.raises(InputError, match="would be overwritten"):
        swaylab.compare(*files, output=folder)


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


def test_buildings_on_unlike_bases_are_refused():
    keys = {"stories": 2, "height": 3, "mass": 1, "stiffness": 900, "damping": 1}
    keys |= {"bending": False, "overturning": False}
    bearings = {"base": "isolated", "isolator": {"mass": 1, "stiffness": 50, "damping": 1}}
    channels = {"ground": swaylab.Channel(unit="m/s2", at="ground")}
    fixed, isolated = (
        known_model(swaylab.Building(**keys, **base), channels, RecordOptions()) for base in ({}, bearings)
    )
    with pytest.raises(InputError, match="state the same base"):
        swaylab.compare(fixed, isolated)
