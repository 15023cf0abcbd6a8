"""What every structure must do. A new one needs a case here."""

from typing import NamedTuple

import jax
import numpy as np
import pytest
from references import with_noise
from suite_cases import table

import swaylab
from swaylab import Channel, Record
from swaylab.mechanics.structures import STRUCTURES
from swaylab.records.channels import RecordOptions, outputs
from swaylab.solvers.excitation import Excitation
from swaylab.solvers.solve import solve
from swaylab.study.loading import known_model

DT = 0.01
TIME = DT * np.arange(500)
LOAD = np.sin(np.pi * TIME / 5) ** 2 * (np.sin(9 * TIME) + np.sin(14 * TIME) + np.sin(23 * TIME))


class Case(NamedTuple):
    """`given` and `found` make the structure, and a fit has only `given`. `varied` names a parameter.

    `hertz` is from a closed form. `static` is the output `y` at rest under a unit `load`.
    """

    given: dict
    found: dict
    channels: dict
    hertz: list
    static: float
    varied: str


FORCED = {"load": Channel(unit="N", at=2), "y": Channel(unit="m", at=2)}
TWO_STORIES = np.sqrt(200 * (3 + np.array([-1, 1]) * np.sqrt(5)) / 2) / (2 * np.pi)
MODE = {"frequency": 2.0, "damping_ratio": 0.05, "participation": [1.0, 0.0], "shape": [0.0, -1.0]}
CASES = {
    "oscillator": Case(
        {"mass": 2},
        {"stiffness": 300, "damping": 2.5},
        {"load": Channel(unit="N"), "y": Channel(unit="m")},
        [np.sqrt(150) / (2 * np.pi)],
        1 / 300,
        "stiffness",
    ),
    "shear-building": Case(
        {"stories": 2, "mass": 1},
        {"stiffness": 200, "damping": 1.5},
        FORCED,
        TWO_STORIES,
        0.01,
        "story.2.stiffness",
    ),
    "building": Case(
        {"stories": 2, "mass": 1, "height": 3, "bending": False, "overturning": False},
        {"stiffness": 200, "damping": 1.5},
        FORCED,
        TWO_STORIES,
        0.01,
        "story.2.x.stiffness",
    ),
    "component": Case(
        {},
        {"stiffness": 50, "damping": 2},
        {"load": Channel(unit="m"), "y": Channel(unit="N")},
        [],
        50,
        "stiffness",
    ),
    "matrices": Case(
        {"mass_matrix": [1, 1], "stiffness_matrix": [[400, -200], [-200, 200]]},
        {"damping_model": {"kind": "modal", "ratio": 0.05}},
        FORCED,
        TWO_STORIES,
        0.01,
        "damping_model.ratio",
    ),
    "beam": Case(
        {"length": 10, "mass_per_length": 1, "modes": 2},
        {"bending_stiffness": 1e4, "damping_ratio": 0.05},
        {"load": Channel(unit="N", at="3 m"), "y": Channel(unit="m", at="4 m")},
        [np.pi / 2, 2 * np.pi],
        sum(0.2 * np.sin(0.3 * j * np.pi) * np.sin(0.4 * j * np.pi) / (j * np.pi) ** 4 for j in (1, 2)),
        "bending_stiffness",
    ),
    "modal": Case(
        {"modes": 1, "linear": True},
        {"mode": [MODE], "feedthrough": [0.0]},
        {"load": Channel(unit="N"), "y": Channel(unit="m")},
        [2.0],
        np.sqrt(1 - 0.05**2),
        "mode.1.frequency",
    ),
}

every_structure = pytest.mark.parametrize("kind", CASES)


def model_of(kind):
    case = CASES[kind]
    return known_model(STRUCTURES[kind](**case.given, **case.found), case.channels, RecordOptions())


def loading(kind, values=LOAD):
    return Record.from_arrays({"load": values}, DT, {"load": CASES[kind].channels["load"].unit}, "event")


def test_every_structure_has_a_case():
    assert set(CASES) == set(STRUCTURES)


@every_structure
def test_modes_are_the_closed_form(kind):
    model = model_of(kind)
    modes = model.structure.natural_modes(model.channels)
    assert list(modes.omega / (2 * np.pi)) == pytest.approx(list(CASES[kind].hertz))


@every_structure
def test_outputs_start_from_rest_and_settle_as_statics_says(kind):
    response = model_of(kind).simulate(loading(kind, np.clip(DT * np.arange(4000) - 1, 0, 1)))
    assert [name for name in response.signals if not name.startswith(("floor.", "story."))] == ["y"]
    assert not response["y"].values[:99].any()
    assert response["y"].values[-1] == pytest.approx(CASES[kind].static, rel=1e-4)


@every_structure
def test_a_suite_gives_the_peaks_of_the_histories(kind, tmp_path):
    model = model_of(kind)
    swaylab.suite(model, [loading(kind)], tmp_path, scales=[1, 2])
    peaks = {column.partition(" (")[0]: values for column, values in table(tmp_path).items()}
    # Where a structure has drifts and floor accelerations, those are listed in place of its channels.
    if demands := {name: demand.channel for name, demand in model.structure.demands().items()}:
        model = known_model(model.structure, {"load": model.channels["load"], **demands}, RecordOptions())
    response = model.simulate(loading(kind))
    for name in outputs(model.channels):
        assert peaks[name] == pytest.approx(np.abs(response[name].values).max() * np.array([1, 2]), rel=0.01)


@every_structure
def test_it_is_saved_and_loaded(kind, tmp_path):
    model = model_of(kind)
    swaylab.save(model, tmp_path / "model.sway")
    loaded = swaylab.load(tmp_path / "model.sway")
    assert loaded.structure == model.structure
    assert np.array_equal(*(m.simulate(loading(kind))["y"].values for m in (loaded, model)))


@every_structure
def test_a_fit_recovers_the_structure_from_its_own_response(kind):
    """This checks that the parts fit together. Accuracy is tested on records from other solvers."""
    case, model = CASES[kind], model_of(kind)
    measured = with_noise(model.simulate(loading(kind))["y"].values, 1e-3, np.random.default_rng(0))
    event = Record.from_arrays({"load": LOAD, "y": measured}, DT)
    fit = swaylab.fit(STRUCTURES[kind](**case.given), event, case.channels, interpolation="linear")
    found, true = (m.structure.parameters()[case.varied].value for m in (fit.model, model))
    assert found == pytest.approx(true, rel=0.01)
    assert fit.scores[0].r2 > 0.9999


@every_structure
def test_the_solution_has_a_derivative_by_a_parameter(kind):
    model, name = model_of(kind), CASES[kind].varied
    samples = model.structure.input_samples(loading(kind, LOAD[:200]), model.channels)
    excitation = Excitation.of(samples, DT, "linear").of_full_degree()

    def history(value):
        return solve(model.structure.with_values({name: value}).system(model.channels), excitation).outputs

    value = float(model.structure.parameters()[name].value)
    with jax.enable_x64(True):
        slope = np.asarray(jax.jit(jax.jacfwd(history))(value))
    differences = (history(value * (1 + 1e-6)) - history(value * (1 - 1e-6))) / (2e-6 * value)
    assert np.abs(slope - differences).max() < 1e-5 * np.abs(differences).max()
