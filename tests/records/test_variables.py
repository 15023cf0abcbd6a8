"""The steps and units of named arrays, and UFF's dataset of units."""

import h5py
import numpy as np
import pytest
from records import sample_files as files
from records.sample_files import ACCELERATION, GAL, STEP, TIME, saved
from scipy.io import savemat

from swaylab.records.reading import read


def steps(path):
    return {name: signal.dt for name, signal in read(path).signals.items()}


def write_groups(group, variables):
    for name, value in variables.items():
        if isinstance(value, dict):
            write_groups(group.create_group(name), value)
        else:
            group[name] = value


@pytest.fixture(params=["mat", "h5"])
def stored(request, tmp_path):
    def store(**variables):
        path = tmp_path / f"a.{request.param}"
        if request.param == "mat":
            savemat(path, variables)
        else:
            with h5py.File(path, "w") as file:
                write_groups(file, variables)
        return path

    return store


def test_the_nearest_rate_applies(stored):
    run, other = {"fs": 200, "acc": {"roof": GAL}}, {"info": {"fs": 50}, "roof": GAL}
    path = stored(fs=100, run=run, other=other, plain={"roof": GAL})
    assert steps(path) == {"run.acc.roof": 0.005, "other.roof": 0.02, "plain.roof": 0.01}


@pytest.mark.parametrize(
    "timing",
    [
        {"time": 100 * TIME, "time_unit": "ms"},
        {"t": 100 * TIME, "timeUnits": "msec"},
        {"t": 100 * TIME, "units": {"t": "ms"}},
        {"time_msec": 100 * TIME},
        {"dt": 0.4, "dt_unit": "ms"},
        {"fs_khz": 2.5},
    ],
    ids=lambda timing: ",".join(timing),
)
def test_a_stated_unit_of_time(stored, timing):
    assert steps(stored(roof=GAL, **timing)) == {"roof": pytest.approx(0.0004)}


def test_hdf5_attributes(tmp_path):
    with h5py.File(tmp_path / "a.h5", "w") as file:
        write_groups(file, {"a": {"time": 100 * TIME, "x": GAL}, "b": {"x": GAL, "y": GAL}})
        write_groups(file, {"c": {"time": TIME, "x": GAL}})
        file["a/time"].attrs["units"], file["a/x"].attrs["units"] = np.bytes_("ms"), "gal"
        file.attrs["fs"], file["b"].attrs["fs"], file["b/y"].attrs["dt"] = 10, 200, 0.02
        file["c/time"].attrs["units"] = "ticks"
    assert steps(tmp_path / "a.h5") == {"a.x": 0.0004, "b.x": 0.005, "b.y": 0.02, "c.x": None}
    assert read(tmp_path / "a.h5")["a.x"].values == pytest.approx(ACCELERATION)


@pytest.mark.parametrize("turned", [False, True])
def test_a_matrix_may_lead_with_its_time(stored, turned):
    matrix = np.array([TIME, GAL, -GAL])
    assert steps(stored(ans=matrix.T if turned else matrix)) == {"ans[1]": STEP, "ans[2]": STEP}


def test_a_variable_step_solvers_times(stored):
    times = np.cumsum([0, *np.random.default_rng(0).uniform(0.001, 0.02, len(GAL) - 1)])
    assert np.array_equal(read(stored(ans=np.array([times, GAL])))["ans[1]"].times, times)


def test_a_ramp_unlike_the_stated_step_is_a_channel(stored):
    assert steps(stored(x=np.array([TIME, GAL]), dt=0.01)) == {"x[0]": 0.01, "x[1]": 0.01}


@pytest.mark.parametrize(
    ("length", "label", "size", "unit"),
    [
        (1000, "NONE", 0.001, "mm/s2"),
        (1 / 0.0254, "NONE", 0.0254, "in/s2"),
        (1, "NONE", 1, "m/s2"),
        (10, "NONE", 0.1, "m/s2"),
        (1000, "g", 9.80665, "g"),
        (1, "cm/s2", 0.01, "cm/s2"),
        (1000, "m/s2", 1, "m/s2 by its label, mm/s2 by dataset 164"),
    ],
)
def test_uff_takes_its_units_from_dataset_164(tmp_path, length, label, size, unit):
    factors = files.rows([length, 1, 1, 273.15], "25.17E", 3).replace("E", "D")
    system = f"    -1\n   164\n         9{'USER_DEFINED':20}         2\n{factors}    -1\n".encode()
    data = system + files.uff().replace("m/s²".encode(), label.encode())
    signal = read(saved(tmp_path / "a.uff", data))["12-X"]
    assert signal.unit == unit
    assert signal.values == pytest.approx(size * ACCELERATION)
