"""The simulator against closed forms, SciPy and OpenSeesPy."""

import jax.numpy as jnp
import numpy as np
import pytest
import simulator_errors
from references import free_decay, linear_building

import swaylab
from swaylab import Channel, Oscillator, Record, ShearBuilding
from swaylab.base.units import GRAVITY
from swaylab.jobs.examples._records import earthquake

DT = 0.01
GROUND = earthquake(0, 4.0, duration=6)
MASS, STIFFNESS, DAMPING = [3e3, 3e3, 2e3], [1.2e6, 8e5, 6e5], [5e3, 3e3, 2e3]
LINEAR = ShearBuilding(stories=3, mass=MASS, stiffness=STIFFNESS, damping=DAMPING)


def shaking(values, unit="m/s2", dt=DT):
    return Record.from_arrays({"ground": values}, dt, {"ground": unit})


def close(ours, theirs, share=1e-3):
    return np.abs(ours - theirs).max() < share * np.abs(theirs).max()


def test_free_vibration_is_the_closed_form():
    start = {"displacement": "1 mm", "velocity": "20 mm/s"}
    response = swaylab.simulate(Oscillator(mass=2, stiffness=1800, damping=2.4, initial=start), duration=3)
    assert close(response["displacement"].values, free_decay(response.time, 30, 0.02, 1e-3, 0.02))


def test_a_building_under_ground_motion_is_the_exact_linear_solution():
    response = swaylab.simulate(LINEAR, shaking(GROUND))
    u, a = linear_building(MASS, STIFFNESS, DAMPING, DT, GROUND)
    assert close(response.stack(f"floor.{n}.displacement" for n in (1, 2, 3)), u)
    assert close(response.stack(f"floor.{n}.acceleration" for n in (1, 2, 3)), a)
    assert close(response["story.2.force"].values, STIFFNESS[1] * (u[:, 1] - u[:, 0]))


def test_a_building_under_a_roof_force_is_the_exact_linear_solution():
    record = Record.from_arrays({"push": GROUND}, DT, {"push": "kN"})
    response = swaylab.simulate(LINEAR, record, {"push": Channel(quantity="force", at=3)})
    _, a = linear_building(MASS, STIFFNESS, DAMPING, DT, roof_force=1e3 * GROUND)
    assert close(response["floor.3.acceleration"].values, a[:, 2])


@pytest.mark.parametrize("order, unit", [(0, "m"), (1, "m/s")])
def test_the_ground_may_be_a_displacement_or_a_velocity(order, unit):
    bump = np.polynomial.Polynomial([0, 1, -0.5]) ** 4
    time = np.arange(0, 4, DT)
    motion = [bump.deriv(n)(time) * (time < 2) for n in range(3)]
    given, exact = (swaylab.simulate(LINEAR, r) for r in (shaking(motion[order], unit), shaking(motion[2])))
    assert close(given["floor.3.displacement"].values, exact["floor.3.displacement"].values, 5e-3)


def test_p_delta_takes_the_weight_over_the_height_from_the_stiffness():
    leaning = Oscillator(
        mass=100, stiffness=2000, damping=0, height=2, p_delta=True, initial={"displacement": 0.01}
    )
    response = swaylab.simulate(leaning, duration=5)
    omega = np.sqrt(2000 / 100 - GRAVITY / 2)
    assert close(response["displacement"].values, 0.01 * np.cos(omega * response.time))


@pytest.mark.parametrize("kind, modes", [("rayleigh", [1, 3]), ("mass", [2]), ("modal", None)])
def test_a_damping_model_gives_its_ratio_in_its_modes(kind, modes):
    model = {"kind": kind, "ratio": 0.04, "modes": modes}
    keys = {"stories": 3, "mass": MASS, "stiffness": STIFFNESS, "damping_model": model}
    found = ShearBuilding(**keys).natural_modes({})
    mode = (modes or [3])[-1] - 1
    released = ShearBuilding(**keys, initial={"displacement": found.shapes[mode]})
    response = swaylab.simulate(released, duration=2)
    exact = free_decay(response.time, found.omega[mode], 0.04, found.shapes[mode, 0])
    assert close(response["floor.1.displacement"].values, exact)


@pytest.mark.parametrize("period", simulator_errors.TEXTBOOK_INCHES)
def test_el_centro_peaks_are_the_textbooks(shared_data, period):
    assert abs(simulator_errors.spectrum_error(period)) < 0.002


@pytest.mark.parametrize("spring", ["bilinear", "bouc-wen", "menegotto-pinto"])
def test_yielding_drifts_are_those_of_opensees(opensees, spring):
    error, ductility = simulator_errors.drift_error(spring, 3, GROUND, DT, substeps=20)
    assert error < 0.01
    assert ductility > 2


def test_absurd_shaking_stays_finite_and_a_collapse_is_reported():
    yielding = {"spring": "bouc-wen", "yield_force": 500, "hardening": 0}
    sturdy = swaylab.simulate(
        Oscillator(mass=100, stiffness=2e4, damping=20, **yielding), shaking(1e4 * GROUND)
    )
    assert np.abs(sturdy["force"].values).max() == pytest.approx(500)

    softening = Oscillator(mass=100, stiffness=2e4, damping=20, spring="cubic", cubic_stiffness=-1e7)
    fallen = swaylab.simulate(softening, shaking(10 * GROUND))
    assert np.isfinite(fallen.stack(fallen.signals)).all()
    assert "runs away" in fallen.warnings[0].message


def test_a_structure_far_too_stiff_for_the_step_is_refused():
    with pytest.raises(swaylab.InputError, match="check the units"):
        swaylab.simulate(Oscillator(mass=1e-6, stiffness=1e12, damping=0), shaking(GROUND))


def test_band_limited_input_follows_a_fast_sine():
    time = np.arange(1500) * DT
    record = Record.from_arrays({"f": np.sin(2 * np.pi * 20 * time)}, DT, {"f": "N"})
    oscillator, omega = Oscillator(mass=1, stiffness=1e4, damping=20), 2 * np.pi * 20
    steady = (np.exp(1j * omega * time) / (1e4 - omega**2 + 20j * omega)).imag
    responses = {
        kind: swaylab.simulate(oscillator, record, {"f": Channel(unit="N")}, interpolation=kind)[
            "displacement"
        ]
        for kind in ("band-limited", "linear")
    }
    assert close(responses["band-limited"].values[500:1000], steady[500:1000])
    assert not close(responses["linear"].values[500:1000], steady[500:1000], 0.1)


def test_simulating_leaves_jax_in_single_precision():
    swaylab.simulate(LINEAR, shaking(GROUND))
    assert jnp.zeros(1).dtype == np.float32
