"""The control chart, on generated frequencies."""

import monitored
import numpy as np
import pytest

from swaylab.runner.tracking.chart import control_chart
from swaylab.runner.tracking.doubts import doubts
from swaylab.runner.tracking.history import History
from swaylab.runner.tracking.shifts import control_limit, lasting_shifts
from swaylab.runner.tracking.summaries import runs_of, tracked_modes


def history(truth, temperatures=True, noise=0.002):
    count, random = len(truth.hertz), np.random.default_rng(0)
    hertz = truth.hertz * (1 + noise * random.normal(size=truth.hertz.shape))
    conditions = {"air": truth.temperature.copy()} if temperatures else {}
    conditions["shaking"] = np.log(truth.shaking)
    names, blank = [str(n) for n in range(count)], np.full(count, np.nan)
    return History(names, blank, hertz, noise + 0 * hertz, np.nan * hertz, np.ones(count, bool), conditions)


def chart(past, baseline):
    return control_chart(past, baseline, 5000)


def codes(past, found, baseline):
    return {notice.code for notice in doubts(past, found, baseline)}


@pytest.mark.parametrize(("loss", "temperatures"), [(0.01, True), (0.02, False)])
@pytest.mark.parametrize("pattern", monitored.LOSSES)
def test_a_lasting_loss_is_told_from_a_second_frost(loss, temperatures, pattern):
    alarms = chart(history(monitored.year(3, 560, loss, 520, pattern), temperatures), 180).alarms
    assert not alarms[:520].any()
    assert alarms[524:].all()


def test_frost_and_softening_are_learnt():
    past = history(monitored.year(4))
    found = chart(past, 365)
    assert found.dependence.bends[0] == ("air", pytest.approx(0, abs=1))
    for mode, softening in zip(
        tracked_modes(past, found, 365, np.zeros((4, 0))), monitored.SOFTENING, strict=True
    ):
        effect = mode.dependence["shaking"]
        true = -softening * np.log(effect.greatest / effect.least)
        assert abs(effect.value - true) < effect.high - effect.low < 0.005


def test_a_change_that_does_not_last_raises_no_alarm_and_one_that_ends_is_over():
    past = history(monitored.year(5))
    past.hertz[250:253] *= 0.9
    past.hertz[300:310] *= 0.97
    assert runs_of(chart(past, 200).alarms).tolist() == [[303, 310]]


def test_gaps_and_a_failed_thermometer_do_not_hide_a_loss():
    past = history(monitored.year(6, loss=0.025, at=280))
    past.hertz[np.random.default_rng(0).uniform(size=past.hertz.shape) < 0.2] = np.nan
    past.hertz[290:295] = np.nan
    past.conditions["air"][250:] = np.nan
    found = chart(past, 200)
    assert not found.alarms[:280].any() and found.alarms[285:].all()
    assert "not-judged" in codes(past, found, 200)


@pytest.mark.parametrize("temperatures", [True, False])
def test_a_frost_that_the_baseline_never_saw_is_said_to_lie_outside_it(temperatures):
    truth = monitored.year(7, first_day=120)
    assert truth.temperature[:150].min() > 0 > truth.temperature.min() + 5
    past = history(truth, temperatures)
    found = chart(past, 150)
    assert not found.alarms.any() and found.excused.any()
    assert "extrapolation" in codes(past, found, 150)
    assert not temperatures or found.outside["air"][truth.temperature < -1].all()


def test_a_rise_within_the_baseline_s_conditions_is_an_alarm():
    assert chart(history(monitored.year(8, 600, -0.015, 560)), 365).alarms[564:].mean() > 0.9


def test_earthquakes_far_stronger_than_the_baseline_s_are_not_judged():
    past = history(monitored.year(9))
    past.hertz[300:308] *= 0.8
    past.conditions["shaking"][300:308] += 5
    found = chart(past, 200)
    assert not found.alarms.any() and np.flatnonzero(found.outside["shaking"]).tolist() == [*range(300, 308)]


def test_a_structure_that_lags_the_air_is_predicted_from_the_air_s_recent_mean():
    hours, random = np.arange(1500), np.random.default_rng(0)
    air = 10 + 6 * np.sin(2 * np.pi * hours / 24) + 4 * monitored.alike(random, 0.98, 1500)
    deck = np.convolve(air - 10, np.exp(-hours / 8))[:1500] * (1 - np.exp(-1 / 8))
    hertz = monitored.HERTZ * (1 - 0.002 * deck[:, None]) * np.where(hours < 1400, 1, 0.992)[:, None]
    found = chart(history(monitored.Year(air, np.ones(1500), hertz)), 1000)
    assert found.lags == {"air": 8}
    assert not found.alarms[:1400].any() and found.alarms[1404:].all()


@pytest.mark.parametrize("correlation", [0, 0.8])
def test_the_limit_gives_its_rate_of_false_alarm(correlation):
    values = monitored.alike(np.random.default_rng(1), correlation, (50_000, 2))
    sizes, _ = lasting_shifts(values, np.broadcast_to(np.eye(2), (50_000, 2, 2)))
    limit = control_limit(np.array([[correlation, 0, 0, 0]] * 2), 1000)
    assert 25 < len(runs_of(sizes > limit)) < 100
    assert (limit > 2.5) == (correlation > 0)


def test_a_baseline_of_a_few_records_gives_no_chart_and_says_so():
    past = history(monitored.year(1, 30))
    assert chart(past, 4) is None and codes(past, None, 4) == {"not-judged"}
