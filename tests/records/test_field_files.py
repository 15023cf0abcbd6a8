"""The shared field files, against the right values in their SOURCE.md."""

import csv

import numpy as np
import pytest

import swaylab
from swaylab import InputError, read
from swaylab.records.channels import Channel, RecordOptions
from swaylab.records.preparing import prepare

THREE_FLOORS = [(0.45, 0.8, 1), (1, 0.45, -0.8)]
FIRST_AND_ROOF = [(0.45, 1), (1, -0.8)]


@pytest.fixture
def folder(shared_data):
    return shared_data / "field-files"


@pytest.mark.parametrize(
    ("name", "channels", "samples", "dt", "peak"),
    [
        ("03_bursts.csv", "a b c", 2000, 0.04, None),
        ("03b_shared_stamps.csv", "a b c", 2000, 0.04, None),
        ("05_cut_recorder.out", "column1", 859, 0.01, 0.009015),
        ("06_missing_code.dat", "A2 A1 A3", 1000, 0.05, 33.64),
        ("07_wrapped.acc", "column0", 2000, None, None),
        ("08_semicolon_header.csv", "Ax Ay Az", 2200, 0.03876, None),
        ("08b_headers_word.csv", "Ax Ay Az", 200, 0.02, None),
        ("13_one_lost_sample.csv", "a b c", 1800, 0.05, None),
        ("14_consecutive", "XX.F1.BNE XX.F2.BNE XX.F3.BNE", 3600, 0.05, None),
        ("15_long_header.ASC", "Floor1 Floor2 Floor3", 300, 0.005, 24.4),
        ("16_closing_line.at2", "acceleration", 399, 0.02, None),
        ("16b_count_and_step.txt", "column0", 399, 0.02, None),
        ("17_reduced_steps.txt", "column1", 760, None, None),
        ("17b_gravity_rows.out", "column1", 400, 0.01, None),
    ],
)
def test_a_field_file_is_read(folder, name, channels, samples, dt, peak):
    record = read(folder / name)
    signal = record[channels.split()[0]]
    assert (set(record.signals), len(signal.values)) == (set(channels.split()), samples)
    assert signal.dt == (dt and pytest.approx(dt, rel=1e-4))
    assert peak is None or np.abs(signal.values).max() == pytest.approx(peak, rel=3e-4)


def test_units_and_times_are_told_from_notes_and_channels(folder):
    assert {signal.unit for signal in read(folder / "15_long_header.ASC").signals.values()} == {"g"}
    for name, rows in (("17_reduced_steps.txt", 760), ("17b_gravity_rows.out", 400)):
        signal, (time, values) = read(folder / name)["column1"], np.loadtxt(folder / name)[-rows:].T
        assert signal.clock.sample_times(rows) == pytest.approx(time)
        assert signal.values == pytest.approx(values)


@pytest.mark.parametrize(
    ("case", "shapes"),
    [
        *((case, FIRST_AND_ROOF) for case in ("02_", "04_")),
        *((case, THREE_FLOORS) for case in ("03_", "03b_", "06_", "08_", "13_", "14_")),
    ],
)
def test_an_ambient_field_file_gives_its_two_modes(folder, case, shapes):
    found = swaylab.modes(next(folder.glob(f"{case}*"))).modes
    assert [mode.frequency_hz.value for mode in found] == pytest.approx([1.3, 3.7], rel=0.02)
    assert np.array([mode.to_json()["shape"] for mode in found]) == pytest.approx(np.array(shapes), abs=0.06)


@pytest.mark.parametrize(
    ("name", "peak"),
    [
        ("01_offset", 0.000707),
        ("07_wrapped.acc", 0.0332),
        # Sa over the square of the circular frequency, for a period of 0.1 s.
        ("09_short_period.csv", 9.06 / (20 * np.pi) ** 2),
    ],
)
def test_simulate_gives_the_peak_displacement(folder, tmp_path, cli, name, peak):
    assert cli("simulate", (folder / name).with_suffix(".toml"), folder / name, "-o", tmp_path).status == 0
    heading, row = csv.reader((tmp_path / "summary.csv").read_text().splitlines())
    assert heading[1].endswith("(m)") and float(row[1]) == pytest.approx(peak, rel=1.5e-3)


def test_a_suite_finds_the_peak_between_samples(folder, tmp_path):
    result = swaylab.suite(folder / "09_short_period.toml", folder / "09_short_period.csv", tmp_path)
    assert result.columns["sa (m/s2)"] == pytest.approx([9.06], abs=0.005)
    assert result.columns["peak_drift (m)"] * (20 * np.pi) ** 2 == pytest.approx([9.06], abs=0.005)


@pytest.mark.parametrize("inputs_only", [False, True])
def test_a_name_within_one_of_several_consecutive_files_leads_to_the_joined_one(folder, inputs_only):
    channel = Channel.from_table({"from": "part1/XX.F1.BNE", "role": "input", "unit": "m/s2"}, "a")
    with pytest.raises(InputError, match=r"did you mean 'XX\.F1\.BNE'\? Files that follow"):
        prepare(read(folder / "14_consecutive"), {"a": channel}, RecordOptions(), inputs_only=inputs_only)
