from dataclasses import replace

import numpy as np
import pytest
from pinn_cases import assert_near_the_bound, cubic, linear

import swaylab
from swaylab import Channel, Oscillator, Pinn, Record
from swaylab.methods.papers.pinn import results, training
from swaylab.solvers import solve

pytestmark = pytest.mark.slow


def codes(fit):
    return [warning.code for warning in fit.warnings]


def test_the_intervals_are_as_wide_as_the_bound():
    case = linear()
    mode, bounds = case.fit(Pinn(), 0).modes[0], case.bounds()
    for estimate, name in ((mode.frequency_hz, "w1"), (mode.damping_ratio, "zeta")):
        assert 100 * (estimate.high - estimate.low) / estimate.value / 3.92 == pytest.approx(
            bounds[name], rel=0.1
        )


def test_training_simulates_nothing(monkeypatch):
    trained, history = [], results.history

    def run(*arguments, run=solve._run):
        assert trained
        return run(*arguments)

    monkeypatch.setattr(solve, "_run", run)
    monkeypatch.setattr(results, "history", lambda *given: trained.append(True) or history(*given))
    assert_near_the_bound(linear(), linear().fit(Pinn(), 0))


def test_a_narrow_network_needs_its_hidden_layer_trained_and_says_so_if_it_is_not(monkeypatch):
    monkeypatch.setattr(training, "MAX_HIDDEN_WEIGHTS", 0)
    assert "not-converged" in codes(linear().fit(Pinn(layers=[4]), 0))


def test_a_weak_equation_is_reported_as_not_converged():
    assert "not-converged" in codes(linear(noise=0.2).fit(Pinn(physics_weight=1e-9), 0))


def test_noise_alone_is_a_poor_fit():
    record = Record.from_arrays({"x": np.random.default_rng(0).normal(size=400)}, 0.01, {"x": "mm"})
    assert "poor-fit" in codes(swaylab.fit(Oscillator(mass=1), record, {"x": Channel()}, method=Pinn()))


def test_a_pure_cubic_spring_is_identified():
    case = cubic(kbar=3, x0=0.002, samples=1000)
    assert_near_the_bound(case, case.fit(Pinn(), 0))


def test_acceleration_alone_gives_the_displacement():
    fit = linear(kinds=["acceleration"]).fit(Pinn(), 0)
    x = fit.model.network_motion({"x": Channel(quantity="displacement")})["x"].values
    assert np.abs(x - linear().signal(linear().truth, linear().time)[:, 0]).max() < 3e-3


def test_with_no_mass_the_values_are_relative():
    fit = replace(linear(), structure=Oscillator()).fit(Pinn(), 0)
    assert fit.parameters["stiffness"].relative and codes(fit) == ["not-identifiable"]
    assert fit.parameters["stiffness"].value == pytest.approx(2, rel=1e-3)


@pytest.mark.parametrize(
    ("spring", "kind", "interpolation"),
    [({}, "acceleration", "hold"), ({"spring": "cubic", "cubic_stiffness": 3e8}, "displacement", "linear")],
    ids=["linear", "cubic"],
)
def test_a_broad_force_gives_the_mass_without_bias(spring, kind, interpolation):
    # Most of this force lies above the networks' band.
    true, random = Oscillator(mass=200, stiffness=32e3, damping=150, **spring), np.random.default_rng(0)
    channels = {"f": Channel(quantity="force", unit="N"), "y": Channel(quantity=kind)}
    force = 500 * random.normal(size=400)
    y = swaylab.simulate(true, Record.from_arrays({"f": force}, 0.01), channels, interpolation=interpolation)[
        "y"
    ]
    noisy = y.values + y.values.std() * (0.2 + 0.005 * random.normal(size=400))
    record = Record.from_arrays({"f": force + 40, "y": noisy}, 0.01, {"y": y.unit})
    fit = swaylab.fit(Oscillator(spring=spring.get("spring", "linear")), record, channels, method=Pinn())
    assert not fit.warnings and fit.details["interpolation"] == interpolation
    for name, slot in true.parameters().items():
        assert fit.parameters[name].value == pytest.approx(slot.value, rel=0.003 if name == "mass" else 0.01)
