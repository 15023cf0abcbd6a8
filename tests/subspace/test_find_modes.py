import numpy as np
import pytest
from ambient import ambient, free_decay, shear_modes
from hypothesis import given
from hypothesis import strategies as st
from scipy import signal

from swaylab.base.errors import InputError
from swaylab.methods.subspace import find_modes

HERTZ, SHAPES = shear_modes()


def frequencies(survey):
    return [mode.frequency_hz.value for mode in survey.modes]


def dampings(survey):
    return [mode.damping_ratio.value for mode in survey.modes]


def test_three_stories_and_a_machine_tone():
    surveys = [find_modes(ambient(seed, HERTZ, SHAPES, dt=0.02, tone=12), 0.02) for seed in range(20)]
    for survey in surveys:
        assert len(survey.modes) == 3
        assert survey.tones_hz == pytest.approx([12], abs=0.002)
        assert [notice.code for notice in survey.warnings] == ["machine-tone"]
        for mode, shape in zip(survey.modes, SHAPES.T, strict=True):
            assert mode.shape == pytest.approx(shape / shape[np.abs(shape).argmax()], abs=0.05)
    assert np.sqrt(np.mean([(frequencies(survey) / HERTZ - 1) ** 2 for survey in surveys])) < 0.003
    assert np.sqrt(np.mean([(np.divide(dampings(survey), 0.02) - 1) ** 2 for survey in surveys])) < 0.1
    pairs = [pair for survey in surveys for pair in zip(survey.modes, HERTZ, strict=True)]
    assert np.mean([mode.frequency_hz.low < hertz < mode.frequency_hz.high for mode, hertz in pairs]) >= 0.85
    assert np.mean([mode.damping_ratio.low < 0.02 < mode.damping_ratio.high for mode, _ in pairs]) >= 0.85


def test_one_load_on_clean_channels_does_not_bias_the_damping():
    hertz, shapes = shear_modes(3, 2.75)
    records = [ambient(seed, hertz, shapes, dt=1 / 32, ground=True) for seed in range(16)]
    first = [dampings(find_modes(values, 1 / 32, (2, 3)))[0] for values in records]
    assert np.mean(first) == pytest.approx(0.02, rel=0.04)


def test_a_band_does_not_move_a_mode():
    values = ambient(0, [5, 20], [[1, 1], [1, -1]], duration=200)
    whole, upper = find_modes(values, 0.01, (0, 50)), find_modes(values, 0.01, (10, 50))
    assert frequencies(whole) == pytest.approx([5, 20], rel=0.005)
    assert upper.modes == whole.modes[1:]
    assert upper.band == (10, 45)


@pytest.mark.parametrize(
    ("hertz", "shapes", "case"),
    [
        pytest.param([2, 2.04, 5], SHAPES, {}, id="close modes"),
        pytest.param([2, 2.2], [[1, 0.7]], {"damping": 0.01}, id="close modes on one channel"),
        pytest.param(HERTZ, SHAPES[2:], {"ground": True, "tone": 12}, id="the roof alone"),
        pytest.param(HERTZ, SHAPES, {"tone": 9.4}, id="a tone on a mode"),
        pytest.param(HERTZ, SHAPES, {"noise": 2}, id="more noise than signal"),
        pytest.param(HERTZ, SHAPES, {"noise": 0, "ground": True}, id="no noise"),
        pytest.param(HERTZ, SHAPES, {"damping": 0.08}, id="heavy damping"),
        pytest.param(*shear_modes(5, 0.25), {"damping": 0.01}, id="a tall building"),
        pytest.param([5.625, 11.25], np.eye(2), {}, id="where octaves meet"),
    ],
)
def test_hard_cases(hertz, shapes, case):
    survey = find_modes(ambient(1, hertz, shapes, duration=300, **case), 0.01)
    assert frequencies(survey) == pytest.approx(hertz, rel=0.015)
    assert len(survey.tones_hz) == ("tone" in case)


@pytest.mark.parametrize(("hertz", "shapes", "damping"), [(HERTZ, SHAPES, 0.02), ([5], [[1]], 0.001)])
def test_a_free_decay_is_a_mode_however_lightly_damped(hertz, shapes, damping):
    survey = find_modes(free_decay(0, hertz, shapes, damping) + 3, 0.01)
    assert frequencies(survey) == pytest.approx(hertz, rel=0.001)
    assert dampings(survey) == pytest.approx([damping] * len(hertz), rel=0.03)


@given(st.integers(100, 3000), st.integers(1, 5), st.sampled_from(["white", "drifting", "burst", "filtered"]))
def test_noise_has_no_modes(samples, channels, kind):
    values = np.random.default_rng(samples).normal(size=(samples, channels))
    if kind == "drifting":
        values = values.cumsum(axis=0)
    elif kind == "burst":
        values *= 0.01 + np.exp(-(np.linspace(-3, 9, samples)[:, None] ** 2))
    elif kind == "filtered":
        values = signal.sosfilt(signal.butter(8, 0.4, output="sos"), values, axis=0)
    survey = find_modes(values, 0.01)
    assert not survey.modes
    assert [notice.code for notice in survey.warnings] == ["not-identifiable"]


def test_the_usable_band_ends_where_a_filter_does():
    values = signal.resample_poly(ambient(0, HERTZ, SHAPES, duration=200, dt=0.03, noise=0.3), 3, 1)
    survey = find_modes(values, 0.01)
    assert frequencies(survey) == pytest.approx(HERTZ, rel=0.01)
    assert 15 < survey.band[1] < 23


def test_units_offsets_and_dead_or_copied_channels_change_nothing():
    values = ambient(0, HERTZ, SHAPES, duration=100)
    plain = find_modes(values, 0.01)
    other = np.c_[1e-9 * (values + 500), np.full(len(values), 0.1), 1e-9 * values[:, 0]]
    survey = find_modes(other, 0.01)
    assert frequencies(survey) == pytest.approx(frequencies(plain), rel=1e-4)
    shape = plain.modes[0].shape
    assert survey.modes[0].shape == pytest.approx([*shape, 0, shape[0]], abs=1e-3)


@pytest.mark.parametrize(
    ("values", "band", "message"),
    [
        (np.arange(50.0), None, "100 samples"),
        (np.ones(500), None, "no channel moves"),
        (np.full(500, np.nan), None, "finite"),
        (np.ones(500), (9, 3), "must rise"),
        (np.ones(500), (60, 80), "within 1.6 to 45 Hz"),
    ],
)
def test_refusals(values, band, message):
    with pytest.raises(InputError, match=message):
        find_modes(values, 0.01, band)
