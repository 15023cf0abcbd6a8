"""A record to and from pandas."""

from dataclasses import replace

import numpy as np
import pandas
import pytest

from swaylab import InputError, Record, Signal

SAMPLES = [0.0, 1.0, -2.0, 0.5]


def test_a_round_trip_keeps_values_units_clock_and_names():
    signals = {
        "roof": Signal(np.array(SAMPLES), 0.02, 3.0, "acceleration", "g", epoch=1.7e9),
        "gauge": Signal(np.array(SAMPLES), 0.02, 3.0, None, "mV", epoch=1.7e9),
        "wall (east)": Signal(np.array(SAMPLES), 0.02, 3.0, epoch=1.7e9),
    }
    frame = Record(signals, "event", simulated=True).to_frame()
    assert [frame.index.name, *frame] == ["time (s)", "roof (m/s2)", "gauge (mV)", "wall (east) ()"]
    back = Record.from_frame(frame)
    assert (back.name, back.simulated, list(back.signals)) == ("event", True, list(signals))
    for name, signal in signals.items():
        assert back[name].values.tolist() == SAMPLES
        assert (back[name].values_unit, back[name].clock) == (signal.values_unit, signal.clock)


def test_units_come_from_headings_or_the_caller_and_are_never_guessed():
    frame = pandas.DataFrame(
        {"time (ms)": [0, 5, 10, 15], "a [mm]": SAMPLES, "b": SAMPLES, "c (N-S)": SAMPLES}
    )
    record = Record.from_frame(frame.assign(acceleration=SAMPLES), units={"b": "kN"})
    assert (record.dt, record.peak("a"), record.peak("b")) == (0.005, 0.002, 2000)
    assert (record["acceleration"].unit, record["acceleration"].quantity) == (None, None)
    assert "time" not in record


def test_dates_and_durations_give_the_clock():
    dates = pandas.date_range("2024-01-02 03:04:05", periods=4, freq="10ms", tz="Asia/Tokyo")
    record = Record.from_frame(pandas.DataFrame({"a": SAMPLES}, dates))
    assert record.dt == 0.01 and record["a"].date.startswith("2024-01-01T18:04:05")
    assert Record.from_frame(pandas.DataFrame({"since": dates - dates[0], "a": SAMPLES})).dt == 0.01


def test_lost_rows_are_not_closed_up():
    frame = pandas.DataFrame({"time (s)": [0, 0.1, 0.2, 0.7], "a": SAMPLES})
    assert Record.from_frame(frame)["a"].times.tolist() == [0, 0.1, 0.2, 0.7]


def test_channels_on_two_clocks_keep_their_own_times():
    fast = Signal(np.array(SAMPLES), 0.1)
    frame = Record({"fast": fast, "slow": replace(fast, dt=0.2)}).to_frame()
    assert frame["slow"].dropna().to_dict() == dict(zip([0, 0.2, 0.4, 0.6], SAMPLES, strict=True))
    assert frame["fast"].dropna().tolist() == SAMPLES


@pytest.mark.parametrize(
    ("columns", "options", "message"),
    [
        ({"a": SAMPLES}, {}, "give dt"),
        ({"time": [0, 1, 2, 3], "a": SAMPLES}, {}, "no unit of time"),
        ({"time (s)": [0, 1, 2, 3], "a": SAMPLES}, {"dt": 0.01}, "different steps"),
        ({"time (s)": [0, 2, 1, 3], "a": SAMPLES}, {}, "runs backwards"),
        ({"a (g)": SAMPLES}, {"dt": 0.01, "units": {"a": "mm"}}, "has its unit already"),
        ({"a (g)": SAMPLES, "a (mm)": SAMPLES}, {"dt": 0.01}, "rename one"),
        ({"a": list("wxyz")}, {"dt": 0.01}, "real numbers"),
        ({"a": SAMPLES}, {"dt": 0.01, "units": {"b": "g"}}, "names no channel"),
    ],
)
def test_a_doubtful_frame_is_refused(columns, options, message):
    with pytest.raises(InputError, match=message):
        Record.from_frame(pandas.DataFrame(columns), **options)
