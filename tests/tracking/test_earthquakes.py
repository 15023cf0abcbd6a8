"""Earthquake records, whose inputs a study names."""

import monitored
import numpy as np
import pytest

import swaylab
from swaylab.records.writing import write_record

NAMES = ["ground", "floor1", "floor2", "roof"]
STUDY = '[channels]\nground = { at = "ground" }\nfloor1 = {}\nfloor2 = {}\nroof = {}\n'


def event(seed, peak, names=NAMES, **case):
    values, least = monitored.earthquake(seed, peak, **case)
    arrays = {name: values[:, NAMES.index(name)] for name in names}
    return swaylab.Record.from_arrays(arrays, 0.02, dict.fromkeys(arrays, "m/s2"), f"event {seed}"), least


@pytest.fixture
def study(tmp_path):
    (tmp_path / "study.toml").write_text(STUDY)
    return tmp_path / "study.toml"


def test_a_mode_that_softens_in_an_event_is_one_mode(study):
    record, least = event(0, 5, loss=0.5)
    first, _ = swaylab.track(record, study=study).modes
    assert least < first.frequency_hz < 1.2 * least
    assert first.shape == pytest.approx([0.45, 0.8, 1], abs=0.05)


def test_an_earthquake_with_no_study_is_refused_with_the_remedy():
    with pytest.raises(swaylab.InputError, match="give a --study"):
        swaylab.track(event(0, 1)[0])


@pytest.mark.slow
def test_a_series_shows_softening_and_recovery_with_no_alarm(study):
    peaks = [0.1, 1, 0.3, 3, 0.2, 2, 0.5, 0.15, 1.5, 4, 3, 0.1, 0.2]
    records = [
        event(n, peak, NAMES if n % 3 else ["ground", "floor1", "roof"])[0] for n, peak in enumerate(peaks)
    ]
    found = swaylab.track(records, study=study, baseline=9)
    hertz = found.history.hertz
    assert hertz.shape == (13, 2) and np.isfinite(hertz).all()
    assert hertz[9, 0] == pytest.approx(event(9, 4)[1], rel=0.06)
    assert hertz[11:, 0] == pytest.approx([event(n, peaks[n])[1] for n in (11, 12)], rel=0.01)
    assert found.modes[0].dependence["shaking"].high < -0.04
    assert found.alarms == [] and found.sensors == []


@pytest.mark.slow
def test_intervals_allow_for_a_load_that_was_not_measured(study):
    found = swaylab.track([event(seed, 1, loss=0)[0] for seed in range(100, 112)], study=study).history
    assert 0.6 < np.sqrt(np.mean((np.log(found.hertz / [1.6, 4.7]) / found.deviation) ** 2)) < 1.5


def test_ambient_records_and_earthquakes_share_a_study_and_its_entries(study, tmp_path):
    shapes = np.array([[0.45, 0.8, 1.0], [1.0, 0.45, -0.8]]).T
    floors = monitored.ambient(0, [1.6, 4.7], shapes, duration=240, dt=0.05)
    arrays = dict(zip(NAMES, [np.random.default_rng(0).normal(size=len(floors)), *floors.T], strict=True))
    write_record(swaylab.Record.from_arrays(arrays, 0.05, dict.fromkeys(arrays, "mm/s2")), tmp_path / "a.csv")
    write_record(event(1, 0.1)[0], tmp_path / "b.csv")
    study.write_text(STUDY + '[records]\ntrain = ["*.csv"]\n')
    found = swaylab.track(study=study)
    assert found.records == ["a.csv", "b.csv"]
    assert found.history.hertz == pytest.approx(np.array([[1.6, 4.7]] * 2), rel=0.015)


@pytest.mark.slow
def test_painter_street_s_zips_are_put_in_order_whatever_their_headers(shared_data, tmp_path):
    names = ["nc73201181", "petrolia_25apr1992", "riodell82"]
    (tmp_path / "s.toml").write_text('[channels]\nchan20 = { at = "ground" }\nchan7 = {}\nchan4 = {}\n')
    zips = [shared_data / "painter-street-bridge" / f"{name}_ce89324p.zip" for name in names]
    times = swaylab.track(zips, study=tmp_path / "s.toml").times
    assert [time[:16] for time in times] == ["1982-12-16T06:53", "1992-04-25T18:06", "2019-06-23T03:52"]
