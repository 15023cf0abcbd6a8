"""Where, which way and when each channel was recorded, and records of several files."""

import json

import numpy as np
import pytest
from records import sample_files as files
from records.sample_files import GAL, saved

from swaylab.base.errors import InputError
from swaylab.jobs.inspect import inspect
from swaylab.records import dates
from swaylab.records.aligning import align
from swaylab.records.entries import RecordEntry, first_record
from swaylab.records.reading import read


def only(record):
    (signal,) = record.signals.values()
    return signal


def wave(time):
    return np.sin(2 * np.pi * 1.3 * time) + 0.5 * np.sin(2 * np.pi * 3.7 * time + 1)


def clock_time(seconds):
    return f"{seconds // 3600 % 24:02.0f}:{seconds // 60 % 60:02.0f}:{seconds % 60:06.3f}"


@pytest.mark.parametrize(
    ("text", "written"),
    [
        ("2024-03-01T10:00:00.55Z", "2024-03-01T10:00:00.550"),
        ("2024/03/01 11:00:00+01:00", "2024-03-01T10:00:00"),
        ("01.03.2024 10:00:00,5", "2024-03-01T10:00:00.500"),
        ("3/13/2024 2:00:00 PM", "2024-03-13T14:00:00"),
        ("13-Mar-2024 10:00:00", "2024-03-13T10:00:00"),
        ("Mon Apr 26, 2021 19:09:54.0 PDT", "2021-04-27T02:09:54"),
        ("01/03/2024 10:00:00", "10:00:00"),
        ("10/17/89, 17:04:XX PDT", None),
        ("10/17/89, 17:04:2*.* PDT", None),
    ],
)
def test_dates_as_files_write_them(text, written):
    moment = dates.moment_in(text)
    assert (None if moment is None else dates.written(moment)) == written


def v2(second, station):
    return files.csmip(station=station, start=f"Start time:  4/26/21, 17:09:{second:4.1f} UTC (GPS)")


def v2c(second, station):
    integers = {39: 2021, 41: 4, 42: 26, 43: 17, 44: 9, 49: station}
    return files.cosmos(integers, {29: second})


def smc(second, station):
    integers = {1: 2021, 2: 116, 3: 17, 4: 9, 5: int(second), 6: round(second % 1 * 1000), 8: station}
    return files.smc(integers | {12: 90, 13: 90}, comment="<loclbl=>Roof<end>")


@pytest.mark.parametrize(("write", "suffix"), [(v2, "V2"), (v2c, "V2c"), (smc, "smc")])
def test_agency_channels_are_placed_by_their_start(tmp_path, write, suffix):
    for station, second in ((1, 5.0), (2, 5.4)):
        saved(tmp_path / f"{station}.{suffix}", write(second, station))
    aligned = align(read(tmp_path))
    late = aligned["chan2"]
    assert (late.date, late.description, late.azimuth, late.dip) == ("2021-04-26T17:09:05.400", "Roof", 90, 0)
    assert aligned["chan1"].values == pytest.approx(GAL[100:] / 100)
    assert "'chan2' starts 0.4 s after" in aligned.warnings[0].message

    saved(tmp_path / f"2.{suffix}", write(40.0, 2))
    with pytest.raises(InputError, match=r"starts at 35 s \(2021-04-26T17:09:40\), so they share no time"):
        align(read(tmp_path))
    entry = RecordEntry(file=".", start_times=False)
    assert align(first_record(entry, tmp_path, {})).samples == len(GAL)


def test_a_v2s_integrals_start_with_its_acceleration(tmp_path):
    record = read(saved(tmp_path / "a.V2", v2(5, 1) + v2(5.4, 2)))
    assert record.arrays["chan2.velocity"].clock.start == record["chan2"].start == 0.4


def test_local_and_universal_trigger_times_agree(tmp_path):
    local = files.csmip(station=1, start="TRIGGER TIME: 05/02/83, 16:42:48.2 PDT")
    universal = files.csmip(station=2, start="TRIGGER TIME: 05/02/83, 23:42:48.2 GMT")
    record = read(saved(tmp_path / "a.V2", local + universal))
    assert {signal.date for signal in record.signals.values()} == {"1983-05-02T23:42:48.200"}


def test_a_channel_with_no_start_among_several_starts_is_named(tmp_path):
    record = read(saved(tmp_path / "a.V2", v2(5, 1) + v2(5.4, 2) + files.csmip(station=3)))
    assert [notice.code for notice in record.warnings] == ["unknown-start"]


def test_an_smc_header_with_a_month_and_day(tmp_path):
    text = files.smc({1: 2018, 2: 1, 3: 4, 4: 10, 5: 39, 6: 7}, event="2018  01  04    1039 BERKELEY")
    assert only(read(saved(tmp_path / "a.smc", text))).date == "2018-01-04T10:39:07"


@pytest.mark.parametrize(
    ("name", "data", "direction"),
    [
        ("a.V2c", files.cosmos({53: 400}), (None, -90)),
        ("a.V2c", files.cosmos({20: 350, 54: 100}), (90, 0)),
        ("a.smc", files.smc({12: 180, 13: 0}), (None, 90)),
        ("a.EW", files.knet(), (90, 0)),
        ("a.ASC", files.esm(), (90, 0)),
        ("a.sac", files.sac(component="HN1", angles=(351, 90)), (351, 0)),
        ("a.sac", files.sac(component="HN1"), (None, None)),
    ],
    ids=lambda value: value if isinstance(value, str) and len(value) < 9 else "",
)
def test_directions(tmp_path, name, data, direction):
    signal = only(read(saved(tmp_path / name, data)))
    assert (signal.azimuth, signal.dip) == direction


def test_station_xml_turns_a_channel_from_its_nominal_direction(tmp_path):
    saved(tmp_path / "a.mseed", files.mseed())
    more = "<Description>Roof</Description><Azimuth>261</Azimuth><Dip>0</Dip><Response>"
    saved(tmp_path / "a.xml", files.station_xml(1e5, "M/S**2").replace("<Response>", more))
    signal = only(read(tmp_path))
    assert (signal.description, signal.azimuth, signal.vertical) == ("Roof", 261, False)


@pytest.mark.parametrize(
    ("name", "data", "flagged"),
    [
        ("a.smc", files.smc({17: 1}, comment="Problem: the film stalled"), True),
        ("a.V2c", files.cosmos({75: 2}), True),
        ("a.V2c", files.cosmos({75: 1}), False),
    ],
    ids=["smc", "cosmos", "corrected"],
)
def test_an_agencys_problem_flag_is_reported(tmp_path, name, data, flagged):
    warnings = read(saved(tmp_path / name, data)).warnings
    assert [notice.code for notice in warnings] == ["flagged-channel"] * flagged


def test_inspect_shows_place_direction_and_date(tmp_path, cli):
    path = saved(tmp_path / "a.V2", v2(5, 1) + v2(5.4, 2).replace("90 Deg", "Tran"))
    one, two = json.loads(cli("inspect", path, "--json").out)["channels"]
    assert (one["date"], one["azimuth"], one["dip"]) == ("2021-04-26T17:09:05", 90, 0)
    assert (two["start"], two["azimuth"], two["component"]) == (0.4, None, "Tran")
    row = next(line for line in cli("inspect", path).out.splitlines() if "chan1 " in line)
    assert row.split()[-4:] == ["Roof", "90", "deg", "2021-04-26T17:09:05"]


LOGGERS = {
    "time of day": lambda start, t: ("time", [clock_time(start + at) for at in t]),
    "date and time": lambda start, t: (
        "date,time",
        [f"2024-03-{1 + (start + at) // 86400:02.0f},{clock_time(start + at)}" for at in t],
    ),
    "since 1970": lambda start, t: ("time", [f"{1709251200 + start + at:.3f}" for at in t]),
    "header": lambda start, t: (f"# Start time: {clock_time(start)}\ntime (s)", [f"{at:.3f}" for at in t]),
    "whole seconds and elapsed": lambda start, t: (
        "clock,time (s)",
        [f"{clock_time(round(start + at, 3))[:8]},{at:.3f}" for at in t],
    ),
}


def logged(style, start, count=200, gain=1):
    time = 0.05 * np.arange(count)
    header, stamps = LOGGERS[style](start, time)
    rows = (f"{stamp},{value:.6f}\n" for stamp, value in zip(stamps, gain * wave(start + time), strict=True))
    return f"{header},acc (m/s2)\n{''.join(rows)}"


@pytest.mark.parametrize("start", [36000, 86399.75])
@pytest.mark.parametrize("style", LOGGERS)
def test_loggers_line_up_by_their_clocks(tmp_path, style, start):
    saved(tmp_path / "floor.csv", logged(style, start))
    saved(tmp_path / "roof.csv", logged(style, start + 0.55))
    aligned = align(read(tmp_path))
    assert aligned.samples == 189
    assert aligned["floor"].values == pytest.approx(aligned["roof"].values, abs=1e-4)


def test_a_time_of_day_takes_the_date_of_the_other_files(tmp_path):
    saved(tmp_path / "floor.csv", logged("date and time", 86399.75))
    saved(tmp_path / "roof.csv", logged("time of day", 86400.25))
    assert read(tmp_path)["roof"].date == "2024-03-02T00:00:00.250"


@pytest.mark.parametrize("style", LOGGERS)
def test_each_loggers_files_join_end_to_end(tmp_path, style):
    for floor in (1, 2):
        for part in range(3):
            # The second file repeats the last row of the first.
            text = logged(style, 36000 + 10 * part, 200 + (part == 0), floor)
            saved(tmp_path / f"floor{floor}_{part}.csv", text)
    record = read(tmp_path)
    assert list(record.signals) == ["floor1_0", "floor2_0"]
    for floor, signal in enumerate(record.signals.values(), 1):
        assert (signal.dt, signal.times) == (0.05, None)
        assert signal.values == pytest.approx(floor * wave(36000 + 0.05 * np.arange(600)), abs=1e-5)


def test_files_with_a_pause_between_them_stay_apart(tmp_path):
    for name, start in (("a", 36000), ("b", 36020)):
        saved(tmp_path / f"{name}.csv", logged("time of day", start))
    with pytest.raises(InputError, match=r"'a' ends at 9\.95 s .* share no time"):
        align(read(tmp_path))


def test_the_berkeley_channels_are_told_apart(shared_data):
    channels = inspect(next((shared_data / "berkeley-13-story").glob("*.zip"))).channels
    assert len({(c.description, c.azimuth, c.dip, c.quantity) for c in channels}) == 42
    assert {channel.date for channel in channels} == {"2018-01-04T10:39:00"}
