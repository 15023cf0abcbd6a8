"""Following modes, and telling failed sensors, on generated identifications."""

from dataclasses import replace

import monitored
import numpy as np
import pytest

from swaylab.runner.tracking.following import follow
from swaylab.runner.tracking.sensor_faults import sensor_faults

TRUTH = monitored.year(1, days=120, loss=0.03, at=100)
FOUND = monitored.identifications(1, TRUTH)


def right(followed, truth=TRUTH.hertz):
    """The least share of the records in which a mode has its true frequency, on whichever track."""
    errors = np.abs(followed.history.hertz[:, :, None] / truth[:, None] - 1)
    assert errors.shape[1] == truth.shape[1]
    return np.mean(errors < 0.008, axis=0).max(axis=0).min()


def rewired(mix):
    """From the 81st record on, the channels read `mix` times what they should."""
    changed = [replace(e, shapes=e.shapes @ mix.T, levels=np.abs(mix) @ e.levels) for e in FOUND[80:]]
    return [*FOUND[:80], *changed]


def on_channels(entry, kept):
    names = [entry.channels[index] for index in kept]
    return replace(entry, channels=names, levels=entry.levels[kept], shapes=entry.shapes[:, kept])


def test_modes_are_followed_through_crossings_gaps_and_damage():
    crossed = TRUTH.hertz[:, 1] > TRUTH.hertz[:, 2]
    assert 10 < crossed.sum() < 110
    followed = follow(FOUND, 60)
    assert right(followed) > 0.93
    assert sensor_faults(FOUND, followed) == []


def test_added_records_change_no_earlier_row():
    early, late = follow(FOUND[:70], 60).history.hertz, follow(FOUND, 60).history.hertz
    assert np.array_equal(early, late[:70], equal_nan=True)


def test_a_clear_shape_is_followed_through_a_loss_of_a_third():
    found = [*FOUND[:100], *(replace(entry, hertz=entry.hertz * 2 / 3) for entry in FOUND[100:])]
    truth = TRUTH.hertz * np.where(np.arange(120) < 100, 1, 2 / 3)[:, None]
    assert right(follow(found, 60), truth) > 0.93


def test_channels_may_come_and_go():
    found = [
        on_channels(e, [0, 1, 3, 4] if n < 70 else [0, 1, 2, 3, 4, 5] if n < 95 else [1, 2, 4, 5])
        for n, e in enumerate(FOUND)
    ]
    followed = follow(found, 60)
    assert right(followed) > 0.93 and sensor_faults(found, followed) == []
    shaking = followed.history.conditions["shaking"] - np.log(TRUTH.shaking)
    assert np.ptp(shaking) < 0.01


def test_one_channel_follows_modes_by_frequency():
    truth = TRUTH._replace(hertz=TRUTH.hertz * [1, 0.85, 1.25, 1])
    found = [on_channels(entry, [0]) for entry in monitored.identifications(2, truth, spurious=0)]
    assert right(follow(found, 60), truth.hertz) > 0.93


@pytest.mark.parametrize(
    ("factor", "fault"), [(-1, "reversed"), (1.5, "gain"), (0.3, "gain"), (9.81, "unit"), (0.001, "unit")]
)
def test_a_wrong_factor_is_the_sensor_s(factor, fault):
    found = rewired(np.diag([1, factor, 1, 1, 1, 1]))
    followed = follow(found, 60)
    [listed] = sensor_faults(found, followed)
    assert (listed.channel, listed.fault, listed.record, listed.until) == ("a2", fault, "day-081", "day-120")
    assert listed.value == pytest.approx(factor, rel=0.05)
    assert right(followed) > 0.93


def test_swapped_cables_are_named():
    found = rewired(np.eye(6)[[0, 4, 2, 3, 1, 5]])
    followed = follow(found, 60)
    faults = {(fault.channel, fault.fault, fault.value) for fault in sensor_faults(found, followed)}
    assert faults == {("a2", "swapped", "a5"), ("a5", "swapped", "a2")}
    assert right(followed) > 0.93


def test_a_changed_shape_is_no_sensor_s_fault():
    change = 1 + 0.15 * np.random.default_rng(0).normal(size=(4, 6))
    clean = monitored.identifications(1, TRUTH, missed=0, spurious=0)
    found = [*clean[:90], *(replace(entry, shapes=entry.shapes * change) for entry in clean[90:])]
    assert sensor_faults(found, follow(found, 60)) == []
