"""Tables as loggers and analysis programs write them, and the clean ones that look like those."""

import numpy as np
import pytest
from records.sample_files import saved

from swaylab.base.errors import InputError
from swaylab.records.aligning import align
from swaylab.records.reading import read

DT = 0.04


def floors(count=1200, seed=0, dt=DT):
    """Three floors that sway at about 1.3 and 3.7 Hz."""
    random, time = np.random.default_rng(seed), dt * np.arange(count)[:, None]
    modes = [
        np.sin(2 * np.pi * hz * random.normal(1, 0.02, 8) * time + random.uniform(0, 7, 8)).sum(axis=1) / 3
        for hz in (1.3, 3.7)
    ]
    return np.outer(modes[0], [0.45, 0.8, 1]) + np.outer(modes[1], [1, 0.45, -0.8])


def quake(count=1003, seed=0, smooth=5):
    noise = np.convolve(np.random.default_rng(seed).normal(size=count), np.hanning(smooth + 2), "same")
    return np.round(0.1 * noise * np.sin(np.linspace(0, np.pi, count)) ** 2, 6)


def lines(rows, separator=",", form=".6g"):
    return "".join(separator.join(f"{cell:{form}}" for cell in row) + "\n" for row in rows)


@pytest.fixture
def table(tmp_path):
    return lambda text, name="a.csv": read(saved(tmp_path / name, text))


def timed(times, values):
    return "time (s),a (m),b (m),c (m)\n" + lines(np.column_stack([times, values]), form=".10g")


def codes(record):
    return [notice.code for notice in record.warnings]


@pytest.mark.parametrize("spacing", [0, 0.001, 0.015])
@pytest.mark.parametrize("size", [2, 3, 5, 32, 100])
def test_bursts_are_spread_evenly(table, size, spacing):
    row = np.arange(1200) + 1
    record = table(timed(row // size * size * DT + row % size * spacing, floors()))
    assert (record.dt, record["a"].times, codes(record)) == (DT, None, ["resampled"])


@pytest.mark.parametrize("seed", range(6))
def test_bursts_may_vary_in_size_and_come_late(table, seed):
    random = np.random.default_rng(seed)
    sizes = random.integers(2, 9, 300)
    arrivals = np.cumsum(sizes) * DT + random.uniform(0, 1.5 * DT, len(sizes))
    times = np.round(np.repeat(arrivals, sizes), 3)
    record = table(timed(times, floors(len(times), seed)))
    assert record["a"].times is None and record.dt == pytest.approx(DT, rel=3e-4)


@pytest.mark.parametrize(("rate", "decimals"), [(25, 0), (120, 2), (256, 2), (2048, 3)])
def test_a_coarse_clock_gives_its_rate(table, rate, decimals):
    times = np.floor((np.arange(3000) + 7) / rate * 10**decimals + 1e-9) / 10**decimals
    record = table(timed(times, floors(3000, dt=1 / rate)))
    assert record["a"].times is None and record.dt == pytest.approx(1 / rate, rel=1e-4)


def test_lost_bursts_are_a_gap(table):
    kept = np.delete(np.arange(1200), range(600, 620))
    with pytest.raises(InputError, match=r"gap in time from 23\.96 s .* to 24\.8 s"):
        align(table(timed(kept // 10 * 10 * DT, floors()[kept])))


def test_true_pauses_are_not_bursts(table):
    kept = np.flatnonzero(np.arange(6000) % 50 < 5)
    assert table(timed(kept * 0.004, floors(6000, dt=0.004)[kept]))["a"].times is not None


def test_shared_stamps_with_no_unit_may_be_milliseconds(table):
    assert table("time,a\n" + lines([n // 3 * 120, n % 7] for n in range(90)))["a"].dt is None


@pytest.mark.parametrize(("rate", "count"), [(256, 30_000), (400, 44_000), (3, 4000)])
def test_times_with_six_digits_are_even(table, rate, count):
    signal = table(lines(([(n + 1) / rate, n % 7] for n in range(count)), " "), "a.out")["column1"]
    assert (signal.dt, signal.times) == (1 / rate, None)


@pytest.mark.parametrize("seed", range(8))
def test_a_few_lost_rows_are_filled_in(table, seed):
    random, values = np.random.default_rng(seed), floors(seed=seed)
    lost = [start + n for start in (1, 300, 700, 1193) for n in range(random.integers(1, 6))]
    kept = np.delete(np.arange(1200), lost)
    record = table(timed(kept * DT, values[kept]))
    assert (record.dt, record["a"].times, codes(record)) == (DT, None, ["filled-in"])
    assert record.stack("abc") == pytest.approx(values, abs=0.05)


def test_a_counter_shows_a_lost_row(table):
    rows = np.delete(np.column_stack([np.arange(1200), floors()]), 500, axis=0)
    record = table("dt = 40 ms\nindex,a,b,c\n" + lines(rows))
    assert record.stack("abc") == pytest.approx(floors(), abs=0.01)


@pytest.mark.parametrize("lost", [range(300, 306), range(5, 1200, 30)])
def test_long_or_many_losses_are_not_filled_in(table, lost):
    kept = np.delete(np.arange(1200), lost)
    with pytest.raises(InputError, match="gap in time"):
        align(table(timed(kept * DT, floors()[kept])))


@pytest.mark.parametrize("code", [-7999, 6999, -99, -999.25, -9999.9, 99999, -32768, 9.9e37, -1e30])
def test_a_missing_code_is_no_sample(table, code):
    values = floors()
    values[[0, 300, 301, 720], 1] = code
    record = table(timed(DT * np.arange(1200), values))
    assert record.stack("abc") == pytest.approx(floors(), abs=0.02) and codes(record) == ["filled-in"]
    values[500:520, 1] = code
    with pytest.raises(InputError, match=r"'b' has a missing value .* \(line 502\)"):
        align(table(timed(DT * np.arange(1200), values)))


def test_a_code_near_the_range_shows_by_its_leap(table):
    values = 200 * floors(dt=0.005)
    values[400, 0] = 999
    assert table(timed(DT * np.arange(1200), values))["a"].values.max() < 700


def test_a_peak_that_reads_like_a_code_stays(table):
    counts = np.round(floors() * 999 / floors().max()).clip(-999)
    assert np.array_equal(table(timed(DT * np.arange(1200), counts)).stack("abc"), counts)


def test_a_campbell_table(table):
    rows = [f'"2024-03-01 10:00:{n * DT:05.2f}",{n},{a:.3f}\n' for n, a in enumerate(floors(200)[:, 0])]
    rows[50] = '"2024-03-01 10:00:02.00",50,"NAN"\n'
    record = table('"TOA5","Site"\n"TIMESTAMP","RECORD","A"\n"TS","RN","m"\n"","","Smp"\n' + "".join(rows))
    assert list(record.signals) == ["A"] and record["A"].epoch == 1709287200
    assert record["A"].values == pytest.approx(floors(200)[:, 0], abs=0.01)


@pytest.mark.parametrize("form", [".6g", ".4e", ".5f"])
def test_a_cut_last_line_never_gives_a_wrong_sample(table, form):
    values = 1e-3 * floors(60)[:, :2] * np.logspace(0, -1.5, 60)[:, None]
    text = "".join(f"{0.01 * (n + 1):g} {a:{form}} {b:{form}}\n" for n, (a, b) in enumerate(values))
    whole = table(text, "a.out").stack(["column1", "column2"])
    assert len(table(text[:-1], "a.out")["column1"].values) == 60
    for cut in range(2, 70):
        found = table(text[:-cut], "a.out").stack(["column1", "column2"])
        assert len(found) > 55 and found == pytest.approx(whole[: len(found)], rel=1e-3), cut


@pytest.mark.parametrize("closing", ["End of data\n", ";shutdown: switched off", "\nMax,1,2,3\nMin,0,0,0\n"])
def test_closing_words_end_a_table(table, closing):
    assert table(timed(DT * np.arange(50), floors(50)) + closing).samples == 50


@pytest.mark.parametrize("smooth", [2, 5, 40])
@pytest.mark.parametrize(("width", "count"), [(2, 1000), (5, 1000), (5, 1003), (8, 1003), (10, 2000)])
def test_a_wrapped_series_is_one_channel(table, width, count, smooth):
    values = quake(count, width, smooth)
    text = "A motion\n" + lines((values[at : at + width] for at in range(0, count, width)), "", "13.6E")
    record = table(text, "a.acc")
    assert list(record.signals) == ["column0"] and np.array_equal(record["column0"].values, values)


def test_a_wrapped_series_needs_no_last_line_break(table):
    values = quake()
    text = lines((values[at : at + 5] for at in range(0, 1003, 5)), " ", ".5e")
    assert np.array_equal(table(text[:-1])["column0"].values, values)
    assert np.array_equal(table(text[:-3])["column0"].values, values[:-1])


def test_wrapped_times_are_kept(table):
    pairs = np.column_stack([0.01 * np.arange(1000), quake(1000)])
    led = np.column_stack([pairs[::5, 0], pairs[:, 1].reshape(-1, 5)])
    for rows in (pairs.reshape(-1, 8), led):
        record = table(lines(rows, " "))
        assert record.dt == 0.01 and np.array_equal(record["column1"].values, pairs[:, 1])


@pytest.mark.parametrize("seed", range(5))
def test_channels_with_no_header_are_not_a_wrapped_series(table, seed):
    noise, motion = np.random.default_rng(seed).normal(size=(400, 5)), quake(400, seed)[:, None]
    apart = np.column_stack([quake(400, seed + n) for n in range(5)])
    building = motion * np.linspace(0.6, 1, 5)
    for rows in (noise, noise[:15], apart, building, motion + 0.01 * noise, floors(400, seed)):
        assert len(table(lines(rows, " ")).signals) == rows.shape[1]


@pytest.mark.parametrize("width", [1, 2, 5])
@pytest.mark.parametrize(
    "head", ["399 0.0200", "0.02 399", "399, .02", "399 points at .02 s", "399\n0.02", "dt = 0.02 s\n399"]
)
def test_a_bare_count_and_step(table, head, width):
    values = quake(399)
    body = lines((values[at : at + width] for at in range(0, 399, width)), " ", ".5e")
    signal = table(f"a motion\n{head}\n{body}")["column0"]
    assert signal.dt == 0.02 and np.array_equal(signal.values, values)


@pytest.mark.parametrize("head", ["399 0.02", "399\n0.02", "399"])
def test_a_count_that_is_not_met_is_refused(table, head):
    with pytest.raises(InputError, match="announces 399 values and holds 30"):
        table(f"{head}\n" + lines(quake(300)[:, None], form=".5e"))


@pytest.mark.parametrize(
    "header",
    [
        ";Title, logger\n;SampleRate, 24,Hz\n;Deadband, 0, counts\n;Time, a, b, c",
        ";Title, logger\n;Headers, time,a,b,c",
        "# Columns: time,a,b,c",
        "Fields:,t,a,b,c\nUnits:,s,V,V,V",
        "!Time,a,b,c",
        "2024\nDate,Time,Operator,Site\nMonday,noon,Ann,Roof\n" + "a note\n" * 4 + "t,a,b,c",
        "Time  1 - default,a,b,c\ns,V,V,V\n" + "Amplifier 1,Amplifier 2,Amplifier 3,Amplifier 4\n" * 9,
        "Time (s),a,b,c\n" + "Sensor,not set,no tare,Bessel\n" * 6 + "A last note",
        "Time,10:00\nSite,Roof\nBy,Ann\nRig,East\nt,a,b,c",
    ],
)
@pytest.mark.parametrize("separator", ",\t")
def test_the_names_are_found_among_notes(table, header, separator):
    text = header + "\n" + lines(np.column_stack([DT * np.arange(30), floors(30)]))
    record = table(text.replace(",", separator))
    assert (list(record.signals), record.dt, record.samples) == (["a", "b", "c"], DT, 30)


def test_a_step_that_shrinks_in_places_is_still_time(table):
    times = np.cumsum([0.01] * 50 + ([0.001] * 10 + [0.01] * 2) * 60 + [0.01] * 20)
    record = align(table(lines(np.column_stack([times, np.sin(9 * times)]), " "), "a.txt"))
    assert list(record.signals) == ["column1"]
    assert record["column1"].values == pytest.approx(np.sin(9 * record.time), abs=2e-3)


@pytest.mark.parametrize("steps", [1, 10, 100])
@pytest.mark.parametrize("name", ["a.out", "a.txt"])
def test_a_gravity_analysis_is_left_out(table, steps, name):
    times = np.append(np.arange(1, steps + 1) / steps, 0.01 * np.arange(1, 401))
    record = table(lines(np.column_stack([times, np.sin(9 * times)]), " "), name)
    assert (record.samples, record.dt, codes(record)) == (400, 0.01, ["rows-left-out"])


def test_two_runs_in_a_file_are_refused(table):
    times = 0.01 * np.append(np.arange(1, 201), np.arange(1, 501))
    with pytest.raises(InputError, match=r"line 201: time runs backwards.*each run to a file"):
        table(lines(np.column_stack([times, np.sin(9 * times)]), " "), "a.out")
