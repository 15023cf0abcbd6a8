"""Measured modes as the data of a fit."""

import json

import numpy as np
import pytest
import updating_cases as cases
from scipy import linalg, signal

import swaylab
from swaylab import Channel, InputError, Record

BEAM, TRUE = cases.continuous_beam(22, 3, 8), np.array([1.0, 0.7, 1.1])


def factors(fit):
    return np.array(
        [[e.value, e.low, e.high] for name, e in fit.parameters.items() if "factor" in name], float
    ).T


def fitted(table, model=BEAM):
    return swaylab.fit(model.structure(), channels=model.channels(), modes=table)


def noisy_modes(rows=slice(5), seed=0, model=BEAM, **keys):
    hertz, shapes = model.modes(TRUE, 5, keys.pop("soft", None))
    return cases.measured(hertz[rows], shapes[rows], np.random.default_rng(seed), **keys)


def test_modes_may_be_missing_out_of_order_and_partly_read():
    table = noisy_modes([4, 0, 2], noise=0.1)
    table["s1"][0] = np.nan
    fit = fitted(table)
    assert [row["after"]["mode"] for row in fit.details["measured_modes"]] == [5, 1, 3]
    assert factors(fit)[0] == pytest.approx(TRUE, rel=0.01)
    assert [mode.observed for mode in fit.modes[:3]] == [True, False, True]
    assert fit.parameters["damping_model.ratio"].low is None


def test_the_scale_and_sign_of_a_shape_change_nothing():
    table = noisy_modes()
    scaled = {
        name: column * [-3, 1, 1e-4, 7, -1] if name[0] == "s" else column for name, column in table.items()
    }
    np.testing.assert_allclose(factors(fitted(scaled)), factors(fitted(table)), rtol=1e-4)


def test_a_reduced_model_is_exact_at_the_answer():
    beam = cases.continuous_beam(176, 3, 8)
    fit = fitted(noisy_modes(model=beam, noise=0.1), beam)
    found = [row["after"]["frequency_hz"] for row in fit.details["measured_modes"]]
    assert found == pytest.approx(beam.modes(factors(fit)[0], 5)[0], rel=3e-5)
    assert fit.details["reduction"]["coordinates"] < 150


def test_swapped_modes_are_paired_by_shape():
    parts = [swaylab.Part(name="x", stiffness_matrix=[100, 0]), swaylab.Part(name="y", mass_matrix=[0, 1])]
    pair = swaylab.Matrices(mass_matrix=[1, 1], stiffness_matrix=[100, 120], part=parts)
    table = {"frequency (Hz)": np.sqrt([96, 130]) / (2 * np.pi), "a": [0.02, 1], "b": [1, -0.01]}
    fit = swaylab.fit(pair, channels={"a": Channel(at=1), "b": Channel(at=2)}, modes=table)
    assert factors(fit)[0] == pytest.approx([1.3, 1.25], rel=0.005)
    assert [(row["before"]["mode"], row["after"]["mode"]) for row in fit.details["measured_modes"]] == [
        (2, 1),
        (1, 2),
    ]


def test_parts_that_act_alike_are_fixed_only_together():
    halves = [swaylab.Part(name=name, stiffness_matrix=[50]) for name in "ab"]
    one = swaylab.Matrices(mass_matrix=[1], stiffness_matrix=[100], part=halves)
    fit = swaylab.fit(one, channels={"x": Channel()}, modes={"frequency (Hz)": [1.5], "x": [1]})
    together, apart = fit.details["combinations"]
    assert (together["fixed"], apart["fixed"]) == (True, False)
    assert list(together["weights"].values()) == pytest.approx([0.5**0.5] * 2, abs=0.01)


def test_a_soft_support_that_no_part_holds_widens_the_intervals():
    sound, soft = (factors(fitted(noisy_modes(soft=own))) for own in (None, (1, 0.3)))
    assert np.all((soft[1] < TRUE) & (soft[2] > TRUE))
    assert np.mean(soft[2] - soft[1]) > 2 * np.mean(sound[2] - sound[1])


def test_a_mode_that_is_left_out_is_predicted_by_the_rest():
    for row in fitted(noisy_modes(stated=True)).details["measured_modes"]:
        assert row["left_out"]["frequency_hz"] != row["after"]["frequency_hz"]
        assert row["left_out"]["low"] < row["measured_hz"] < row["left_out"]["high"]


def test_a_stated_interval_sets_a_frequencys_weight():
    one = swaylab.Oscillator(mass=1)
    tables = [
        {"frequency (Hz)": [f], "low (Hz)": [f - d], "high (Hz)": [f + d], "x": [1]}
        for f, d in ((2, 0.002), (2.01, 0.1))
    ]
    fit = swaylab.fit(one, channels={"x": Channel()}, modes=tables)
    assert fit.modes[0].frequency_hz.value == pytest.approx(2, abs=0.001)


def shear_modes(stiffness):
    chain = np.eye(len(stiffness)) - np.eye(len(stiffness), k=-1)
    squares, shapes = linalg.eigh(chain.T * stiffness @ chain / 1e3)
    return np.sqrt(squares) / (2 * np.pi), shapes


@pytest.mark.parametrize("kind", ["shear-building", "building"])
def test_a_building_needs_no_start(kind):
    hertz, shapes = shear_modes(stiffness := [3e6, 2.5e6, 2e6])
    keys = {"height": 3, "bending": False, "overturning": False} if kind == "building" else {}
    structure = (swaylab.Building if keys else swaylab.ShearBuilding)(stories=3, mass=1e3, **keys)
    channels = {f"s{n}": Channel(at=n + 1) for n in range(3)}
    fit = swaylab.fit(
        structure, channels=channels, modes=cases.measured(hertz, shapes.T, np.random.default_rng(0), 0.1)
    )
    assert [e.value for n, e in fit.parameters.items() if n.endswith("stiffness")] == pytest.approx(
        stiffness, rel=0.06
    )


@pytest.mark.slow
def test_the_result_of_modes_is_data(tmp_path):
    (hertz, shapes), random = shear_modes([3e6, 2.5e6, 2e6]), np.random.default_rng(0)
    filters = [signal.cont2discrete(([1, 0], [1, 0.04 * w, w**2]), 0.01, "foh") for w in 2 * np.pi * hertz]
    motion = shapes @ [signal.lfilter(b[0], a, random.normal(size=20_000)) for b, a, _ in filters]
    motion += 0.02 * motion.std() * random.normal(size=motion.shape)
    record = Record.from_arrays(dict(zip("abc", motion, strict=True)), 0.01, dict.fromkeys("abc", "m/s"))
    found = swaylab.modes(record, output=tmp_path)
    channels = {"first": Channel(source="a", at=1), "b": Channel(at=2), "c": Channel(at=3)}
    frame = swaylab.ShearBuilding(stories=3, mass=1e3, damping_model={"kind": "modal"})
    fits = [swaylab.fit(frame, channels=channels, modes=given) for given in (found, tmp_path / "result.json")]
    assert dict(fits[0].parameters) == dict(fits[1].parameters)
    assert [e.value for e in fits[0].parameters.values()] == pytest.approx([3e6, 2.5e6, 2e6, 0.02], rel=0.15)
    assert json.loads((tmp_path / "result.json").read_text())["channels"] == ["a", "b", "c"]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("frequency (Hz),s0,s11\n2,1,1\n", "'s11' is no channel"),
        ("s0,s1\n2,1\n", "needs a column"),
        ("frequency (Hz),s0\n-2,1\n", "positive number"),
        ("frequency (Hz),s0\n2,1+2j\n", "real number"),
        ("frequency (Hz),low (Hz),s0\n2,1.9,1\n", "give both"),
        ("frequency (Hz),s0\n2\n", "one cell for each"),
        ("", "neither"),
    ],
)
def test_a_bad_table_is_named_with_its_cause(text, cause, tmp_path):
    (tmp_path / "modes.csv").write_text(text)
    with pytest.raises(InputError, match=rf"modes\.csv: .*{cause}"):
        fitted(tmp_path / "modes.csv")


def test_a_structure_that_yields_is_refused():
    with pytest.raises(InputError, match="linear"):
        swaylab.fit(
            swaylab.Oscillator(spring="bilinear"), channels={"x": Channel()}, modes={"frequency (Hz)": [1]}
        )


@pytest.mark.slow
@pytest.mark.usefixtures("opensees")
def test_an_opensees_value_that_enters_as_a_cube_is_recovered(tmp_path):
    table = cases.measured(
        *cases.frame_modes(4, 3, depth=0.38, columns1=2.4e8), np.random.default_rng(0), 0.05
    )
    fit = swaylab.update_opensees(
        lambda **values: cases.space_frame(3, **values),
        {"depth": 0.5, "columns1": 2e8},
        cases.frame_sensors(3),
        force_unit="kN",
        length_unit="m",
        modes=table,
        output=tmp_path,
    )
    values = {name: fit.parameters[name].value for name in ("depth", "columns1")}
    assert values == pytest.approx({"depth": 0.38, "columns1": 2.4e8}, rel=0.01)
    for key, built in (("before", {}), ("after", values)):
        own = cases.frame_modes(6, 3, **built)[0]
        for row in fit.details["measured_modes"]:
            assert row[key]["frequency_hz"] == pytest.approx(own[row[key]["mode"] - 1], rel=3e-4)
    assert swaylab.load(tmp_path / "model.sway").parameters["depth"] == fit.parameters["depth"]
