"""The text files of the shared field files, against the right values that come with them."""

import numpy as np
import pytest

from swaylab.jobs.modes import modes
from swaylab.records.reading import read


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
        ("15_long_header.ASC", "Floor1 Floor2 Floor3", 300, 0.005, 24.4),
        ("16_closing_line.at2", "acceleration", 399, 0.02, None),
        ("16b_count_and_step.txt", "column0", 399, 0.02, None),
        ("17_reduced_steps.txt", "column1", 760, None, None),
        ("17b_gravity_rows.out", "column1", 400, 0.01, None),
    ],
)
def test_a_field_file_is_read(shared_data, name, channels, samples, dt, peak):
    record = read(shared_data / "field-files" / name)
    signal = record[channels.split()[0]]
    assert (set(record.signals), len(signal.values)) == (set(channels.split()), samples)
    assert signal.dt == (dt and pytest.approx(dt, rel=1e-4))
    assert peak is None or np.abs(signal.values).max() == pytest.approx(peak, rel=3e-4)


@pytest.mark.parametrize("case", ["03_", "03b_", "06_", "08_", "13_"])
def test_an_ambient_field_file_gives_its_two_modes(shared_data, case):
    found = modes(next((shared_data / "field-files").glob(f"{case}*"))).modes
    assert [mode.frequency_hz.value for mode in found] == pytest.approx([1.3, 3.7], rel=0.02)
    shapes = np.array([mode.to_json()["shape"] for mode in found])
    assert shapes == pytest.approx(np.array([[0.45, 0.8, 1], [1, 0.45, -0.8]]), abs=0.06)
