"""`modes` leaves out the ground, refuses a short earthquake, and takes a window."""

import json
from dataclasses import replace

import numpy as np
import pytest
from ambient import ambient, free_decay, shear_modes

from swaylab import InputError, Record, modes
from swaylab.cli.arguments import span
from swaylab.jobs.examples._records import earthquake
from swaylab.methods.subspace.transients import short_burst
from swaylab.records.labels import on_ground
from swaylab.records.record import Signal

HERTZ, SHAPES = shear_modes(5, 1.8)


def floors(ground):
    size = 4 * len(ground)
    f = np.fft.rfftfreq(size, 0.01)[:, None]
    stiff = HERTZ**2 + 0.06j * HERTZ * f
    gain = stiff / (stiff - f**2) * SHAPES.sum(axis=0) / np.sum(SHAPES**2, axis=0)
    values = np.fft.irfft(np.fft.rfft(ground, size)[:, None] * gain, axis=0)[: len(ground)] @ SHAPES.T
    return values + 0.02 * values.std(axis=0) * np.random.default_rng(0).normal(size=values.shape)


def record(values, **more):
    return Record.from_arrays({**more, **{f"floor{n}": column for n, column in enumerate(values.T, 1)}}, 0.01)


@pytest.mark.parametrize(
    ("name", "label"),
    [
        *[(name, None) for name in ("Ground", "base_x", "BaseAcc1", "shake table", "free_field_ew", "ag")],
        ("basement/Acc_X", None),
        ("chan3", "Basement, west core"),
        ("chan1", "Ground Floor: East"),
    ],
)
def test_marks_of_the_ground(name, label):
    assert on_ground(name, Signal([0, 1], description=label))


@pytest.mark.parametrize(
    "name", ["acc_g", "baseline", "background", "roof_rel_ground", "stable", "table_floor1"]
)
def test_names_that_are_no_mark(name):
    assert not on_ground(name, Signal([0, 1], description="4th floor, west core"))


def test_the_ground_is_left_out_unless_it_is_asked_for():
    soil = ambient(0, [3.2], [[1]], 0.1, duration=60)[:, 0]
    whole = record(ambient(1, [2, 6], [[0.5, 1], [1, -0.5]], duration=60), chan3=soil)
    whole.signals["chan3"] = replace(whole["chan3"], description="Free field")
    found = modes(whole)
    assert [mode.frequency_hz.value for mode in found.modes] == pytest.approx([2, 6], rel=0.02)
    assert found.channels == ["floor1", "floor2"]
    assert "left out chan3" in next(w.message for w in found.warnings if w.code == "ground-channel")
    assert modes(whole, channels=["chan3"]).channels == ["chan3"]
    with pytest.raises(InputError, match="every channel as the ground's"):
        modes(Record.from_arrays({"ground": soil}, 0.01))


@pytest.mark.parametrize("seed", range(4))
def test_a_short_earthquake_is_refused(seed, tmp_path):
    ground = earthquake(seed, 1.0)
    with pytest.raises(InputError, match=r'forced transient.*kind = "modal"'):
        modes(record(floors(ground), ground=ground), output=tmp_path)
    assert not list(tmp_path.iterdir())


def test_ambient_motion_decays_blows_and_long_shaking_are_not():
    blows = np.isin(np.arange(2000), [300, 800, 1400])
    cases = [floors(blows), floors(blows[:700]), floors(earthquake(1, 1.0, 300))]
    cases += [ambient(s, HERTZ, SHAPES, duration=t, ground=s % 2) for s in range(4) for t in (8, 30)]
    cases += [free_decay(0, HERTZ, SHAPES, noise=noise) for noise in (0, 0.02, 0.3)]
    for index, values in enumerate(cases):
        assert short_burst(values, 0.01) is None, index


def test_a_window_leaves_out_a_gap(cli, tmp_path):
    rows = np.column_stack([0.01 * np.arange(6000), ambient(0, [5], [[1]], duration=60)])
    np.savetxt(tmp_path / "a.csv", np.delete(rows, np.s_[500:900], 0), "%.6g", ",", header="time (s),a")
    words = ["modes", tmp_path / "a.csv", "-o", tmp_path / "out", "--json"]
    assert "window" in cli(*words).err
    (mode,) = json.loads(cli(*words, "--window", "10,60").out)["modes"]
    assert mode["frequency_hz"]["value"] == pytest.approx(5, rel=0.01)
    assert "must rise" in cli(*words, "--window", "60,10").err
    assert (span("-5,10"), span("10 s 70 s")) == ((-5, 10), ("10 s", "70 s"))


def test_the_berkeley_earthquake_is_refused(shared_data):
    with pytest.raises(InputError, match="forced transient"):
        modes(next((shared_data / "berkeley-13-story").glob("*.zip")))
