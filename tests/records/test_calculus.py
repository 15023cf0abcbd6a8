import numpy as np
import pytest

from swaylab.records.signal import band_pass, convert_motion, sample_at

DT = 0.01
TIME = DT * np.arange(2000)


@pytest.mark.parametrize("frequency", [0.3, 5, 17, 30])
def test_derivatives_hold_to_both_ends(frequency):
    omega = 2 * np.pi * frequency
    displacement = 3 + 0.1 * TIME + np.sin(omega * TIME + 1)
    velocity = convert_motion(displacement, DT, "displacement", "velocity")
    acceleration = convert_motion(displacement, DT, "displacement", "acceleration")
    assert velocity == pytest.approx(0.1 + omega * np.cos(omega * TIME + 1), abs=1e-3 * omega)
    assert acceleration == pytest.approx(-(omega**2) * np.sin(omega * TIME + 1), abs=2e-3 * omega**2)


def test_noise_is_not_amplified_at_the_ends():
    noise = np.random.default_rng(0).normal(size=(300, 100))
    spread = convert_motion(noise, DT, "displacement", "acceleration").std(axis=1)
    assert spread.max() < 1.3 * np.median(spread)


def test_integrals_are_exact_for_a_ramp():
    assert convert_motion(TIME, DT, "acceleration", "velocity") == pytest.approx(TIME**2 / 2)
    assert convert_motion(TIME, DT, "acceleration", "displacement") == pytest.approx(TIME**3 / 6)


@pytest.mark.parametrize("count", [2, 3, 7])
def test_short_signals(count):
    assert convert_motion(TIME[:count], DT, "displacement", "velocity") == pytest.approx(1)


@pytest.mark.parametrize("new_dt", [0.004, 1 / 128, 0.025])
def test_resampling_keeps_what_fits_and_drops_what_would_alias(new_dt):
    alias = np.sin(2 * np.pi * 33 * TIME) if new_dt > DT else 0
    values = sample_at(np.sin(2 * np.pi * 12 * TIME) + alias, DT, 0.0, new_dt, int(TIME[-1] / new_dt) + 1)
    assert values[:-30] == pytest.approx(
        np.sin(2 * np.pi * 12 * new_dt * np.arange(len(values) - 30)), abs=1e-3
    )


def test_the_band_has_no_phase():
    kept = np.sin(2 * np.pi * 3 * TIME)
    filtered = band_pass(5 + kept + np.sin(2 * np.pi * 40 * TIME), DT, 0.5, 15)
    assert filtered[400:-400] == pytest.approx(kept[400:-400], abs=2e-3)
