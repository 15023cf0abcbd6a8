"""Modal fits to records that SciPy makes."""

import numpy as np
import pytest
from references import free_decay, linear_building, with_noise
from scipy import linalg, signal
from scipy.integrate import solve_ivp

import swaylab
from swaylab import InputError, Record
from swaylab.mechanics.structures.modal import Modal

DT = 0.01
MASS, STIFFNESS, DAMPING = (3000, 3000, 2000), (1.2e6, 0.8e6, 0.6e6), (8000, 5000, 4000)
FLOORS = ("first", "second", "roof")
GROUND = {"ground": {"unit": "m/s2", "at": "ground"}}
CHANNELS = GROUND | {name: {"unit": "m/s2", "frame": "absolute"} for name in FLOORS}


def shaking(seed, samples=1500):
    white = np.random.default_rng(seed).normal(size=samples)
    return signal.lfilter(*signal.butter(2, 0.25), white) * np.hanning(samples)


def earthquake(seed, noise=0.0, first=0):
    ground = shaking(seed)
    floors = linear_building(MASS, STIFFNESS, DAMPING, DT, ground=ground)[1]
    floors = with_noise(floors, noise, np.random.default_rng(100 + seed))
    signals = {"ground": ground, **dict(zip(FLOORS, floors.T, strict=True))}
    return Record.from_arrays({name: values[first:] for name, values in signals.items()}, DT)


def true_modes():
    to_drift = np.eye(3) - np.eye(3, k=-1)
    k, c = (to_drift.T * np.array(values) @ to_drift for values in (STIFFNESS, DAMPING))
    squares, shapes = linalg.eigh(k, np.diag(MASS))
    omega = np.sqrt(squares)
    return omega / (2 * np.pi), np.diag(shapes.T @ c @ shapes) / (2 * omega), shapes.T


def frequencies(fit):
    return [mode.frequency_hz.value for mode in fit.modes]


def worst_held_out(fit):
    return min(score.r2 for score in fit.scores if score.split == "test")


@pytest.fixture(scope="module")
def fitted():
    return swaylab.fit(Modal(), earthquake(0, 0.05), CHANNELS, test=earthquake(1))


def test_a_noisy_frame_gives_its_three_modes_and_no_softening(fitted):
    hertz, ratios, shapes = true_modes()
    assert frequencies(fitted) == pytest.approx(hertz, rel=2e-3)
    assert [mode.damping_ratio.value for mode in fitted.modes] == pytest.approx(ratios, rel=0.02)
    for mode, frequency, shape in zip(fitted.modes, hertz, shapes, strict=True):
        assert mode.frequency_hz.low < frequency < mode.frequency_hz.high
        assert mode.shape == pytest.approx(shape / shape[np.abs(shape).argmax()], abs=0.03)
    assert not fitted.parameters
    assert worst_held_out(fitted) > 0.9999


def test_it_simulates_at_another_step(fitted):
    ground = shaking(2)[::2]
    expected = linear_building(MASS, STIFFNESS, DAMPING, 2 * DT, ground=ground)[1][:, -1]
    roof = fitted.model.simulate(Record.from_arrays({"ground": ground}, 2 * DT))["roof"].values
    assert np.abs(roof - expected).max() < 0.01 * np.abs(expected).max()


@pytest.mark.slow
def test_a_stated_number_of_modes_is_kept():
    assert len(swaylab.fit(Modal(modes=2), earthquake(0, 0.05), CHANNELS).modes) == 2


@pytest.mark.slow
def test_a_record_may_begin_in_motion():
    train, test = earthquake(0, 0.05, first=600), earthquake(1, first=600)
    fit = swaylab.fit(Modal(), train, CHANNELS, test=test, initial="fitted", warm_up=2.0)
    assert len(fit.modes) == 3
    assert worst_held_out(fit) > 0.999


@pytest.mark.slow
def test_ground_and_a_force_together_give_absolute_displacement():
    def event(seed):
        sway, force = shaking(seed), 3000 * shaking(seed + 10)
        ground = np.gradient(np.gradient(sway, DT), DT) / 300
        carried = signal.lsim(([1], [1, 0, 0]), ground, DT * np.arange(len(ground)))[1]
        floors = carried[:, None] + sum(
            linear_building(MASS, STIFFNESS, DAMPING, DT, **load)[0]
            for load in ({"ground": ground}, {"roof_force": force})
        )
        return Record.from_arrays({"ground": ground, "force": force, "roof": floors[:, -1]}, DT)

    channels = GROUND | {"force": {"unit": "N"}, "roof": {"unit": "m", "frame": "absolute"}}
    fit = swaylab.fit(Modal(), event(0), channels, test=event(1))
    assert frequencies(fit) == pytest.approx(true_modes()[0], rel=2e-3)
    assert worst_held_out(fit) > 0.9999


@pytest.mark.slow
def test_a_free_decay_needs_no_input():
    time = DT * np.arange(800)
    decay = free_decay(time, 12, 0.02) + free_decay(time, 40, 0.03, 0.5, 3)
    record = Record.from_arrays({"x": with_noise(decay, 0.02, np.random.default_rng(0))}, DT)
    fit = swaylab.fit(Modal(), record, {"x": {"unit": "m"}})
    assert 2 * np.pi * np.array(frequencies(fit)) == pytest.approx([12, 40], rel=2e-3)


@pytest.mark.slow
def test_a_short_burst_of_unexplained_motion_earns_no_modes():
    clean, random = earthquake(0), np.random.default_rng(3)
    burst = signal.lfilter(*signal.butter(2, [0.1, 0.2], "bandpass"), random.normal(size=(1500, 3)), axis=0)
    floors = clean.stack(FLOORS) + 0.5 * burst * signal.windows.gaussian(1500, 60)[:, None]
    record = Record.from_arrays(
        {"ground": clean["ground"].values, **dict(zip(FLOORS, floors.T, strict=True))}, DT
    )
    assert frequencies(swaylab.fit(Modal(), record, CHANNELS)) == pytest.approx(true_modes()[0], rel=0.01)


def softening_event(seed, size):
    """An oscillator of 3 Hz, whose secant stiffness falls by up to a fifth."""
    ground, omega = size * shaking(seed, 1000), 6 * np.pi
    time = DT * np.arange(len(ground))

    def rates(t, state):
        x, v = state
        spring = omega**2 * x * (1 - 0.2 * abs(x) / (abs(x) + 0.003))
        return v, -np.interp(t, time, ground) - 0.1 * omega * v - spring

    x = solve_ivp(rates, time[[0, -1]], [0, 0], t_eval=time, max_step=DT).y[0]
    return Record.from_arrays({"ground": ground, "x": x}, DT)


@pytest.mark.slow
def test_softening_is_found_saved_and_can_be_forbidden(tmp_path):
    train, test = [softening_event(0, 0.3), softening_event(1, 3)], softening_event(2, 1)
    channels = GROUND | {"x": {"unit": "m", "frame": "relative"}}
    fit = swaylab.fit(Modal(modes=1), train, channels, test=test, output=tmp_path)
    linear = swaylab.fit(Modal(modes=1, linear=True), train, channels, test=test)

    assert frequencies(fit) == pytest.approx([3], rel=0.01)
    drift = np.abs(train[1]["x"].values).max()
    assert fit.parameters["mode.1.softening"].value == pytest.approx(0.1 * drift / (drift + 0.003), rel=0.15)
    assert not linear.parameters
    assert 1 - worst_held_out(fit) < (1 - worst_held_out(linear)) / 10
    saved = swaylab.load(tmp_path / "model.sway")
    assert saved.simulate(test)["x"].values == pytest.approx(fit.model.simulate(test)["x"].values)
    assert np.isfinite(saved.simulate(test, scale=1e4)["x"].values).all()


def test_a_displacement_on_moving_ground_must_state_its_frame():
    with pytest.raises(InputError, match=r"channels\.roof: the ground moves, so give frame"):
        swaylab.fit(Modal(), earthquake(0), GROUND | {"roof": {"unit": "m"}})


def test_a_fitted_model_is_no_start_for_another(fitted):
    with pytest.raises(InputError, match="always fitted anew"):
        swaylab.fit(fitted.model.structure, earthquake(0), CHANNELS)
