from dataclasses import replace

import numpy as np
import pytest
from toy_model import CHANNELS, event

from swaylab.records.channels import Channel
from swaylab.records.record import Record, Signal
from swaylab.scoring.baselines import Baselines
from swaylab.scoring.linear_filter import fit_linear_filter
from swaylab.scoring.scores import r2


def filter_r2(train, test):
    predicted = fit_linear_filter(train, ["ground"], ["roof", "drift"]).predict(test)
    return min(r2(test["roof"].values, predicted[:, 0]), r2(test["drift"].values, predicted[:, 1]))


@pytest.mark.parametrize(("hertz", "damping", "dt"), [(0.5, 0.01, 0.005), (2, 0.02, 0.01), (6, 0.05, 0.02)])
def test_the_filter_predicts_a_lightly_damped_oscillator(hertz, damping, dt):
    records = [event(seed, dt=dt, noise=0.05, hertz=hertz, damping=damping) for seed in range(4)]
    assert filter_r2(records[:3], records[3]) > 0.99


def test_one_training_record_is_enough():
    assert filter_r2([event(0, noise=0.05)], event(1)) > 0.95


def test_records_may_differ_in_step():
    train = [event(0, dt=0.01), event(1, dt=0.02, duration=20), event(2, dt=0.005)]
    assert filter_r2(train, event(3, dt=0.004)) > 0.99


def test_a_strong_event_does_not_outweigh_weak_ones():
    weak = [event(seed, dt=0.02) for seed in range(1, 8)]
    alike, strong = (filter_r2([event(0, size, 0.02, hertz=1.2), *weak], event(20)) for size in (1, 1000))
    assert strong == pytest.approx(alike) and strong > 0.8


def test_the_filter_is_causal_and_takes_every_input():
    first, second = np.random.default_rng(0).normal(size=(2, 2000))
    output = np.r_[0, first[:-1]] - 2 * second + np.r_[first[5:], np.zeros(5)]
    record = Record({k: Signal(v, 0.1) for k, v in {"a": first, "b": second, "y": output}.items()})
    model = fit_linear_filter([record], ["a", "b"], ["y"])
    assert model.impulse[1, 0, 0] == pytest.approx(1, abs=0.15)
    assert model.impulse[0, 1, 0] == pytest.approx(-2, abs=0.15)
    assert r2(output, model.predict(record)[:, 0]) == pytest.approx(5 / 6, abs=0.03)


@pytest.mark.parametrize("samples", [2, 5, 300])
def test_silent_or_tiny_records_give_a_finite_filter(samples):
    for size in (0, 1):
        record = Record({name: Signal(size * np.arange(samples), 0.1) for name in "uy"})
        assert np.isfinite(fit_linear_filter([record], ["u"], ["y"]).predict(record)).all()


def test_the_ground_is_copied_only_to_absolute_motion():
    record = event(0)
    rivals = Baselines(CHANNELS, [record]).predict(record)
    assert list(rivals["drift"]) == ["zero", "linear-filter"]
    np.testing.assert_array_equal(rivals["roof"]["ground"], record["ground"].values)


def test_the_ground_is_copied_in_the_quantity_of_the_output():
    channels = {**CHANNELS, "ground": Channel(quantity="displacement", at="ground", role="input")}
    record = event(0)
    wave = np.sin(2 * record.time)
    record = replace(record, signals={**record.signals, "ground": Signal(wave, record.dt)})
    assert r2(-4 * wave, Baselines(channels, [record]).predict(record)["roof"]["ground"]) > 0.99


def test_free_vibration_has_only_zero():
    record = event(0)
    assert list(Baselines({"roof": CHANNELS["roof"]}, [record]).predict(record)["roof"]) == ["zero"]
