"""What every force law must do, and each one's own figures."""

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from spring_paths import DRIFT, forces, path, specimen, traced_forces

from swaylab.mechanics.springs import SPRINGS, Bilinear, BoucWen, BoucWenClassic, MenegottoPinto


@pytest.mark.parametrize("name", SPRINGS)
class TestEveryLaw:
    def test_no_force_at_rest(self, name):
        assert not forces(specimen(name), path([0])).any()

    def test_reports_its_slope_at_rest(self, name):
        spring, tiny = specimen(name), 1e-7 * DRIFT
        assert forces(spring, path([tiny]))[-1] / tiny == pytest.approx(spring.initial_stiffness, rel=1e-4)

    @given(
        seed=st.integers(0, 1000),
        turns=st.lists(st.floats(-2 * DRIFT, 2 * DRIFT), min_size=1, max_size=5),
    )
    def test_makes_no_energy_in_a_closed_cycle(self, name, seed, turns):
        drifts = path([*turns, 0])
        force = forces(specimen(name, seed), drifts)
        assert np.trapezoid(force, drifts) >= -1e-3 * np.abs(force).max() * np.abs(drifts).max()

    def test_stays_finite_far_past_its_range(self, name):
        jumps = 1e4 * DRIFT * np.random.default_rng(0).normal(size=2000)
        assert np.isfinite(forces(specimen(name), jumps)).all()

    def test_has_finite_gradients_even_at_rest(self, name):
        drifts = np.r_[0, 0, path([DRIFT, DRIFT, -DRIFT], 30)]
        with jax.enable_x64(True):
            gradients = jax.grad(lambda *both: traced_forces(*both).sum(), (0, 1))(specimen(name), drifts)
        assert all(np.isfinite(leaf).all() for leaf in jax.tree.leaves(gradients))


def test_bilinear_hardens_kinematically():
    spring = Bilinear(stiffness=100, yield_force=1, hardening=0.1)
    assert forces(spring, [0.005, 0.03, 0.01, -0.03]) == pytest.approx([0.5, 1.2, -0.8, -1.2])


def test_bouc_wen_loads_along_a_hyperbolic_tangent():
    drifts = path([0.04])
    force = forces(BoucWen(stiffness=100, yield_force=1, hardening=0), drifts)
    assert force == pytest.approx(np.tanh(100 * drifts), abs=1e-6)


def test_classic_bouc_wen_loads_along_an_exponential():
    drifts = path([0.04])
    force = forces(BoucWenClassic(stiffness=10, alpha=100, beta=80, gamma=-30), drifts)
    assert force == pytest.approx(10 * drifts + 2 * (1 - np.exp(-50 * drifts)), abs=1e-6)


def test_classic_bouc_wen_does_not_jump_when_a_step_starts_at_zero_force():
    spring = BoucWenClassic(stiffness=1, alpha=100, beta=80, gamma=-60)
    with jax.enable_x64(True):
        starts = jnp.zeros(2), jnp.array([-1e-12, 1e-12])
        force, _ = spring.respond(starts, jnp.full(2, 0.005), jnp.zeros(2), 1.0)
        assert float(force[0]) == pytest.approx(float(force[1]), rel=1e-9)


@pytest.mark.parametrize("law", [Bilinear, BoucWen, MenegottoPinto])
def test_no_step_is_long_enough_to_pass_the_yield_force(law):
    jumps = np.random.default_rng(1).normal(size=2000) * np.geomspace(1e-3, 1e3, 2000)
    assert np.abs(forces(law(stiffness=100, yield_force=1, hardening=0), jumps)).max() <= 1 + 1e-6


def test_menegotto_pinto_is_steel02(opensees):
    drifts = path([0.03, -0.02, 0.005, -0.001, 0.05, -0.05, 0])
    opensees.wipe()
    opensees.uniaxialMaterial("Steel02", 1, 1.0, 100.0, 0.05, 15.0, 0.925, 0.15)
    opensees.testUniaxialMaterial(1)
    theirs = []
    for drift in drifts:
        opensees.setStrain(float(drift))
        theirs.append(opensees.getStress())
    ours = forces(MenegottoPinto(stiffness=100, yield_force=1, hardening=0.05), drifts)
    assert ours == pytest.approx(theirs, abs=1e-9)
