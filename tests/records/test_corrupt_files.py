"""Files that are cut short, corrupt or too large."""

import numpy as np
import pytest
from records import sample_files as files
from records.sample_files import WRITERS, as_bytes, saved

from swaylab.base.errors import InputError
from swaylab.jobs.inspect import inspect
from swaylab.records import limits
from swaylab.records.reading import read


def outcome(path, data):
    """The samples, or None after the usual one-line error."""
    try:
        inspect(saved(path, data))
    except InputError as error:
        assert str(error).startswith(str(path)) and "\n" not in str(error) and len(str(error)) < 500
        return None
    return [signal.values for signal in read(path).signals.values()]


# A plain table announces no count, so no reader can tell that it is short.
@pytest.mark.parametrize("name", sorted(set(WRITERS) - {"a.csv"}))
def test_a_truncated_file_is_refused_or_loses_nothing(tmp_path, name):
    data = as_bytes(WRITERS[name]())
    whole = outcome(tmp_path / name, data)
    cuts = [0, 1, *np.random.default_rng(0).integers(len(data), size=30), *range(len(data) - 14, len(data))]
    for cut in cuts:
        found = outcome(tmp_path / name, data[:cut])
        assert found is None or np.array_equal(found, whole), cut


@pytest.mark.parametrize("name", WRITERS)
def test_corrupt_bytes_give_one_line_or_a_record(tmp_path, name):
    data, random = as_bytes(WRITERS[name]()), np.random.default_rng(1)
    whole = outcome(tmp_path / name, data)
    for _ in range(40):
        damaged = bytearray(data)
        for at in random.integers(random.choice([min(700, len(data)), len(data)]), size=3):
            damaged[at] = random.integers(256)
        found = outcome(tmp_path / name, damaged)
        if name in ("a.zip", "a.xlsx", "a.mat"):  # these carry checksums
            assert found is None or np.array_equal(found, whole)


@pytest.mark.parametrize("name", ["a.AT2", "a.V2", "a.V2c", "a.smc", "a.EW", "a.ASC", "a.uff", "a.lvm"])
def test_a_lost_or_spoilt_line_never_shifts_the_samples(tmp_path, name):
    lines = as_bytes(WRITERS[name]()).splitlines(keepends=True)
    whole = outcome(tmp_path / name, b"".join(lines))
    for at in np.random.default_rng(2).integers(len(lines) // 2, len(lines), size=15):
        for replacement in (b"", b"**********" + lines[at][10:]):
            found = outcome(tmp_path / name, b"".join([*lines[:at], replacement, *lines[at + 1 :]]))
            assert found is None or np.array_equal(found, whole), at


def test_damage_that_would_crash_or_hang_a_library(tmp_path):
    data = files.mat(compressed=False)
    tag = np.array([9, 8 * len(files.GAL)], "<u4").tobytes()
    assert tag in data
    assert outcome(tmp_path / "a.mat", data.replace(tag, b"\xf9" + tag[1:])) is None
    assert outcome(tmp_path / "a.tdms", files.tdms(NI_Number_Of_Scales=2_000_000_000)) is None


def test_what_is_not_a_record_is_named(tmp_path):
    with pytest.raises(InputError, match=r"absent\.csv: No such file"):
        read(tmp_path / "absent.csv")
    with pytest.raises(InputError, match="holds no channels"):
        read(tmp_path)
    assert outcome(tmp_path / "noise.bin", np.random.default_rng(3).bytes(20_000)) is None
    with pytest.raises(InputError, match=r"a\.zip: b\.AT2: line 4 announces"):
        read(saved(tmp_path / "a.zip", files.zipped({"a.csv": files.table(), "b.AT2": files.peer()[:900]})))


def test_the_limits_allow_an_hour_of_64_channels_at_200_hz(tmp_path, monkeypatch):
    """A thousandth of that table, written to full precision, under a thousandth of the limits."""
    for limit in ("SAMPLES", "BYTES"):
        monkeypatch.setattr(limits, limit, getattr(limits, limit) // 1000)
    table = np.c_[np.arange(720) / 200, np.random.default_rng(0).normal(size=(720, 64))]
    header = ",".join(["time (s)", *(f"a{n} (g)" for n in range(64))])
    np.savetxt(tmp_path / "a.csv", table, delimiter=",", header=header, comments="")
    record = read(tmp_path / "a.csv")
    assert (len(record.signals), record.samples) == (64, 720)


@pytest.mark.parametrize("name", WRITERS)
def test_too_many_samples_are_refused(tmp_path, monkeypatch, name):
    monkeypatch.setattr(limits, "SAMPLES", 200)
    with pytest.raises(InputError, match="past the limit of 200"):
        read(saved(tmp_path / name, WRITERS[name]()))


def test_an_announced_count_past_the_limit_is_refused_unread(tmp_path):
    with pytest.raises(InputError, match="past the limit of 250,000,000"):
        read(saved(tmp_path / "a.AT2", files.peer().replace("NPTS= 250", "NPTS= 9000000000")))


def test_too_many_channels_are_refused(tmp_path):
    with pytest.raises(InputError, match="past the limit of 4,096"):
        read(saved(tmp_path / "a.csv", ("1.5," * 5000 + "\n") * 3))


@pytest.mark.parametrize("name", ["a.zip", "a.npz", "a.xlsx"])
def test_a_zip_that_unpacks_too_large_is_refused(tmp_path, monkeypatch, name):
    monkeypatch.setattr(limits, "BYTES", 100_000)
    with pytest.raises(InputError, match="1,000,000 bytes unpacked, past the limit"):
        read(saved(tmp_path / name, files.zipped({"a.csv": "0" * 1_000_000})))


def test_zips_nest_three_deep_and_no_more(tmp_path):
    data = files.zipped({"a.csv": files.table()})
    for _ in range(2):
        data = files.zipped({"inner.zip": data})
    assert "roof" in read(saved(tmp_path / "a.zip", data))
    with pytest.raises(InputError, match="limit of 3 deep"):
        read(saved(tmp_path / "b.zip", files.zipped({"inner.zip": data})))


def test_too_many_files_are_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "FILES", 5)
    with pytest.raises(InputError, match="limit of 5 files"):
        read(saved(tmp_path / "a.zip", files.zipped({f"{n}.csv": "" for n in range(6)})))
