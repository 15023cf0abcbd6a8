"""A study's channels and records applied to files."""

import numpy as np
import pytest
from records import sample_files as files
from records.sample_files import saved

from swaylab.base.errors import InputError
from swaylab.records import entries
from swaylab.records.channels import Channel, RecordOptions
from swaylab.records.entries import RecordEntry
from swaylab.records.lookup import resolve_quantities
from swaylab.records.preparing import prepare
from swaylab.records.reading import read
from swaylab.records.record import Record
from swaylab.records.writing import write_record

TIME = 0.01 * np.arange(500)
A, B = np.sin(7 * TIME), np.cos(11 * TIME)
PLAIN = RecordOptions()


def output(**keys):
    return Channel(role="output", **keys)


def ground(**keys):
    return {"ground": Channel(role="input", at="ground", **keys)}


def arrays(units=None, **signals):
    return Record.from_arrays(signals, 0.01, units)


def table(path, time, values):
    return read(
        saved(path, "time (s),a (m)\n" + "".join(f"{t},{a}\n" for t, a in zip(time, values, strict=True)))
    )


def test_calibration_baseline_and_reference():
    channels = {
        "roof": output(source="R", unit="in", scale=-2, baseline=(0, 0.09), relative_to="base"),
        "base": Channel(role="reference", unit="mm"),
    }
    record = prepare(arrays(r=A, base=B), channels, RecordOptions(window=(1, 2)))
    assert list(record.signals) == ["roof"]
    assert record["roof"].values == pytest.approx((-0.0508 * (A - A[:10].mean()) - B / 1000)[100:201])
    assert (record["roof"].quantity, record["roof"].unit, record.time[0]) == ("displacement", "m", 1)
    assert not record.warnings


def test_a_chain_of_references_gives_story_drifts():
    channels = {
        "a": output(unit="m"),
        "b": output(unit="m", relative_to="a"),
        "c": output(unit="m", relative_to="b"),
    }
    assert prepare(arrays(a=A, b=B, c=A * B), channels, PLAIN)["c"].values == pytest.approx(A * B - B)


def test_a_shaker_becomes_a_force_and_its_output_reads_back(tmp_path):
    channels = {
        "shaker": Channel(role="input", source="a", quantity="acceleration", unit="g", moving_mass=1500)
    }
    record = prepare(arrays(a=A), channels, PLAIN)
    assert record["shaker"].quantity == "force"
    assert record["shaker"].values == pytest.approx(-1500 * 9.80665 * A)
    write_record(record, tmp_path / "a.csv")
    again = prepare(read(tmp_path / "a.csv"), channels, PLAIN, inputs_only=True)
    assert np.array_equal(again["shaker"].values, record["shaker"].values)


@pytest.mark.parametrize(
    ("keys", "factor"),
    [({"scale": -1}, -0.01), ({"scale": -1, "unit": "cm/s2"}, -0.01), ({"scale": 4, "unit": "g"}, 0.01)],
)
def test_a_files_unit_wins_and_a_reversed_sensor_still_turns(keys, factor):
    assert prepare(arrays({"a": "gal"}, a=A), {"a": output(**keys)}, PLAIN)["a"].values == pytest.approx(
        factor * A
    )


def test_quantities_come_from_the_file_or_the_unit():
    channels = {"a": Channel(), "f": Channel(source="b", unit="kip")}
    resolved = resolve_quantities(channels, arrays({"a": "g"}, a=A, b=B))
    assert [(c.source, c.quantity) for c in resolved.values()] == [("a", "acceleration"), ("b", "force")]


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({}, "states no unit; give channels.a a unit"),
        ({"unit": "furlong"}, "channels.a.unit: unknown unit 'furlong'"),
        ({"unit": "g", "quantity": "force"}, "measures acceleration, not force"),
        ({"unit": "g", "source": "rof"}, "did you mean 'roof'"),
        ({"unit": "g", "column": 2}, "has no column 2"),
        ({"unit": "g", "relative_to": "a"}, "relative_to: no other channel"),
        ({"unit": "m", "moving_mass": 2}, "needs the shaker's acceleration"),
        ({"unit": "g", "baseline": (8, 9)}, "runs from 0 to 4.99 s, and the baseline"),
        ({"quantity": "force", "source": "roof"}, "measures acceleration, but channels.a needs force"),
    ],
)
def test_bad_channels(keys, message):
    with pytest.raises(InputError, match=message):
        prepare(arrays({"roof": "g"}, a=A, roof=B), {"a": output(**keys)}, PLAIN)


def test_simulating_takes_the_files_word(tmp_path):
    channels = ground(source="u", quantity="displacement", unit="cm", scale=3, baseline=(0, 0.1), column=1)
    motion = read(saved(tmp_path / "a.AT2", files.peer()))
    options = RecordOptions(dt=0.5, window=(0.1, 0.2))
    record = prepare(motion, {**channels, "roof": output()}, options, inputs_only=True)
    assert (list(record.signals), record.dt, record["ground"].quantity) == (["ground"], 0.004, "acceleration")
    assert np.array_equal(record["ground"].values, motion["acceleration"].values)
    assert prepare(arrays(x=A), channels, PLAIN, inputs_only=True)["ground"].values == pytest.approx(0.03 * A)
    with pytest.raises(InputError, match="measures force"):
        prepare(arrays({"x": "kN"}, x=A), channels, PLAIN, inputs_only=True)
    with pytest.raises(InputError, match="no channel 'u'"):
        prepare(arrays(x=A, y=B), channels, PLAIN, inputs_only=True)


def test_columns_of_a_table_with_no_header(tmp_path):
    np.savetxt(tmp_path / "a.txt", np.column_stack([TIME, A, B]))
    channels = {"roof": output(column=2, unit="m"), "first": output(column=0, unit="m")}
    record = prepare(read(tmp_path / "a.txt"), channels, PLAIN)
    assert np.array_equal(record.stack(channels), np.column_stack([B, TIME]))


def test_a_missing_step_is_asked_for(tmp_path):
    np.savez(tmp_path / "a.npz", a=A)
    with pytest.raises(InputError, match="states no time step"):
        prepare(read(tmp_path / "a.npz"), {"a": output(unit="m")}, PLAIN)


def test_holes_name_their_place_and_a_window_avoids_them(tmp_path):
    holed = table(tmp_path / "a.csv", TIME, np.where(np.arange(500) == 300, np.nan, A))
    gapped = table(tmp_path / "b.csv", *np.delete([TIME, A], range(300, 310), axis=1))
    for record, message in (
        (holed, r"a\.csv: channel 'a' .* at 3 s \(line 302\)"),
        (gapped, r"gap .* 2\.99 s"),
    ):
        with pytest.raises(InputError, match=message):
            prepare(record, {"a": output()}, PLAIN)
        early = prepare(record, {"a": output()}, RecordOptions(window=(0, 2)))
        assert np.array_equal(early["a"].values, A[:201]) and not early.warnings


def test_jittered_steps_are_resampled(tmp_path):
    time = TIME + np.random.default_rng(0).uniform(0, 0.002, len(TIME))
    record = prepare(table(tmp_path / "a.csv", time, np.sin(7 * time)), {"a": output()}, PLAIN)
    assert record["a"].values == pytest.approx(np.sin(7 * record.time), abs=1e-5)
    assert [notice.code for notice in record.warnings] == ["resampled"]


def test_channels_of_different_step_and_start_are_aligned(tmp_path):
    fine = 0.253 + 0.004 * np.arange(2000)
    table(tmp_path / "fine.csv", fine, np.sin(7 * fine))
    table(tmp_path / "coarse.csv", TIME, A)
    record = prepare(read(tmp_path), {"fine": output(), "coarse": output()}, PLAIN)
    assert (record.dt, record.time[0]) == (0.01, 0.253)
    for name in record.signals:
        assert record[name].values == pytest.approx(np.sin(7 * record.time), abs=1e-3)
    assert [notice.code for notice in record.warnings] == ["resampled"]


def test_the_band_applies_to_every_channel():
    channels = {**ground(unit="m"), "roof": output(unit="m")}
    record = prepare(arrays(ground=A + 9, roof=A - 4), channels, RecordOptions(band=(0.3, 80)))
    assert record["ground"].values == pytest.approx(record["roof"].values, abs=1e-9)


def quake(seed):
    noise = np.convolve(np.random.default_rng(seed).normal(size=3000), np.hanning(25), "same")
    return noise * np.hanning(3000) / abs(noise * np.hanning(3000)).max()


def codes(values, unit="g"):
    return [notice.code for notice in prepare(arrays(a=values), {"a": output(unit=unit)}, PLAIN).warnings]


@pytest.mark.parametrize("seed", range(5))
def test_clipped_and_dead_sensors(seed):
    noisy = quake(seed) + 0.01 * np.random.default_rng(seed).normal(size=3000)
    assert codes(np.clip(quake(seed), -0.8, 0.8)) == ["clipped-channel"]
    assert codes(np.round(np.clip(noisy, -0.6, 0.6) * 500)) == ["clipped-channel"]
    assert codes(np.clip(noisy, -0.6, 0.6), "kN") == ["clipped-channel"]
    assert codes(np.full(100, seed)) == ["dead-channel"]


@pytest.mark.parametrize("seed", range(5))
def test_sound_signals_raise_no_alarm(seed):
    count = np.arange(4000)
    sines = [np.sin(2 * np.pi * count / period + seed * np.pi / period) for period in (4, 20, 50, 333, 2000)]
    rounded = [np.round(levels * values) for levels in (5, 100, 2000) for values in (*sines, quake(seed))]
    pulse = np.pad(np.sin(np.linspace(0, np.pi, 50)), 200)
    ramps = np.interp(count % 400, [0, 100, 200, 300, 400], [-1, 1, 1, -1, -1])
    others = [np.pad(quake(seed) + 2, (0, 500)), pulse, pulse + 1, ramps, np.sign(sines[3])]
    for index, values in enumerate([quake(seed), *sines, *map(np.float32, sines), *rounded, *others]):
        assert codes(values) == [], index
    assert codes(np.clip(quake(seed), -0.5, 0.5), "kN") == []  # a yield plateau


def test_entries_sort_naturally_and_name_their_records(tmp_path):
    for name in ("e10.csv", "e2.csv"):
        saved(tmp_path / "later [x]" / name, files.table())
    entry = RecordEntry.from_table({"file": "later*/*.csv", "window": ["0 s", "500 ms"]})
    records = entries.load(entry, tmp_path, {"roof": output()}, PLAIN)
    assert [record.name for record in records] == [
        "later [x]/e2.csv (0-0.5 s)",
        "later [x]/e10.csv (0-0.5 s)",
    ]
    assert records[0].samples == 126
    assert entries.files(RecordEntry.from_table("later [x]/e2.csv"), tmp_path) == [
        tmp_path / "later [x]/e2.csv"
    ]
    with pytest.raises(InputError, match="no file matches 'early/"):
        entries.files(RecordEntry(file="early/*.csv"), tmp_path)


def test_events_and_columns_of_arrays(tmp_path):
    floors = np.random.default_rng(0).normal(size=(3, 50, 2))
    np.savez(tmp_path / "a.npz", u=floors[..., 0] + 1, x=floors, later=2 * floors, dt=0.02)
    channels = {**ground(source="u", unit="m"), "roof": output(source="x", column=1, unit="m")}

    def load(**keys):
        return entries.load(RecordEntry.from_table({"file": "a.npz", **keys}), tmp_path, channels, PLAIN)

    assert [record.name for record in load(event_axis=0)] == ["a.npz[0]", "a.npz[1]", "a.npz[2]"]
    (record,) = load(event_axis=0, events=[2], **{"from": {"roof": "later"}})
    assert record.name == "a.npz[later 2]"
    assert np.array_equal(record.stack(channels), np.column_stack([floors[2, :, 0] + 1, 2 * floors[2, :, 1]]))
    for keys, message in (
        ({}, "give event_axis"),
        ({"event_axis": 0, "events": [3]}, "no event 3"),
        ({"event_axis": 2}, "does not count events"),
        ({"events": [0]}, "needs event_axis"),
        ({"from": {"rof": "x"}}, "names no channel 'rof'"),
        ({"evnts": [0]}, "did you mean 'events'"),
    ):
        with pytest.raises(InputError, match=message):
            load(**keys)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (({"a": A}, 0), "dt must be positive"),
        (({"a": A}, 0.01, {"a": "furlong"}), "unknown unit"),
        (({"a": A}, 0.01, {"b": "g"}), "no channel 'b'"),
        (({"a": np.ones((3, 4))}, 0.01), "shape"),
        (({"a": A * 1j}, 0.01), "real numbers"),
    ],
)
def test_bad_arrays(arguments, message):
    with pytest.raises(InputError, match=message):
        Record.from_arrays(*arguments)
