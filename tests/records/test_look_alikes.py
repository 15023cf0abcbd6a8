"""Sound files that look damaged, and data that looks like time."""

import numpy as np
import pytest
from records import sample_files as files
from records.sample_files import ACCELERATION, GAL, saved

from swaylab import InputError, read
from swaylab.records.channels import Channel, RecordOptions
from swaylab.records.preparing import prepare


def test_uff_lines_may_end_in_a_carriage_return(tmp_path):
    # Binary samples hold the bytes of line ends too.
    odd = np.frombuffer(b"\n\r\n\r\r\n\xf0?" * len(GAL))
    samples = odd.astype("<f8").tobytes()
    header, _, closing = files.uff(odd, binary=True, node=13).partition(samples)
    text, header, closing = (part.replace(b"\n", b"\r") for part in (files.uff(), header, closing))
    record = read(saved(tmp_path / "a.dat", text + header + samples + closing))
    assert record["12-X"].values == pytest.approx(ACCELERATION)
    assert np.array_equal(record["13-X"].values, odd)


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252"])
@pytest.mark.parametrize("spaces", ["points of ", "Location: ", "\n ", " "])
def test_a_no_break_space_is_a_space(tmp_path, encoding, spaces):
    text = files.csmip().replace(spaces, spaces[:-1] + "\xa0")
    signal = read(saved(tmp_path / "a.V2", text.encode(encoding)))["chan10"]
    assert signal.values == pytest.approx(ACCELERATION, abs=1e-6) and signal.description == "Roof"


@pytest.mark.parametrize("form", [".6f", ".5e"])
def test_a_lone_step_above_one_column_is_not_taken_for_a_sample(tmp_path, form):
    column = files.rows(ACCELERATION, form, 1)
    with pytest.raises(InputError, match=r'line 1, 0\.02, .* write "dt = 0\.02 s"'):
        read(saved(tmp_path / "a.txt", f"0.02\n{column}"))
    for first, more, dt in (("dt = 0.02 s", 0, 0.02), (f"{0.02:{form}}", 1, None), ("0", 1, None)):
        signal = read(saved(tmp_path / "a.txt", f"{first}\n{column}"))["column0"]
        assert (len(signal.values), signal.dt) == (len(ACCELERATION) + more, dt)


@pytest.mark.parametrize("name", ["a.npz", "a.npy"])
@pytest.mark.parametrize("by_column", [True, False])
def test_columns_count_from_a_matrix_s_first_whether_or_not_it_is_time(tmp_path, name, by_column):
    matrix = np.array([0.002 * np.arange(len(GAL)), GAL, -2 * GAL])
    np.savez(tmp_path / "a.npz", array=matrix)
    np.save(tmp_path / "a.npy", matrix)

    def picked(*columns):
        keys = [{"from": "array", "column": at} if by_column else {"from": f"array[{at}]"} for at in columns]
        channels = {f"c{at}": Channel.from_table(key | {"unit": "m"}, "c") for at, key in enumerate(keys)}
        record = prepare(read(tmp_path / name), channels, RecordOptions(dt=0.01))
        assert np.array_equal(record.stack(channels).T, matrix[list(columns)])
        return record.dt

    assert picked(1, 2) == 0.002
    # A column that the study names is data, as the displacement of a pushover is.
    assert picked(2, 0) == 0.01
