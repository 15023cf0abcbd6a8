"""The public sample files against values that other readers gave."""

import csv
import itertools
import re

import numpy as np
import pytest
from scipy.io import loadmat

from swaylab.jobs.inspect import inspect
from swaylab.records.aligning import align
from swaylab.records.reading import read


def test_every_expected_channel_agrees(shared_data):
    with (shared_data / "formats" / "expected.csv").open(encoding="utf-8") as file:
        expected = list(csv.DictReader(file))
    assert len(expected) == 164
    for name, group in itertools.groupby(expected, key=lambda row: row["file"]):
        rows, found = list(group), inspect(shared_data / "formats" / name)
        assert len(found.channels) == len(rows), name
        assert not [notice for notice in found.warnings if notice.code != "dead-channel"], name
        for row, channel in zip(rows, found.channels, strict=True):
            place = f"{name}: {channel.name}"
            peak = row["peak_abs_si"] or re.search(r"peak as stored (\S+)", row["how_checked"])[1]
            assert channel.samples == int(row["samples"]), place
            assert channel.dt == (pytest.approx(float(row["dt_s"]), rel=5e-5) if row["dt_s"] else None), place
            assert (channel.quantity or "unknown") == row["quantity"], place
            assert (channel.unit or "") == row["unit_in_file"], place
            assert channel.peak == pytest.approx(float(peak), rel=1e-5), place


@pytest.mark.parametrize(
    ("file", "count"), [("csmip/meloland_1979_ce01336p.zip", 26), ("smc/575_market_1989.zip", 11)]
)
def test_stations_are_named_by_number_and_align_with_a_warning(shared_data, file, count):
    record = read(shared_data / "formats" / file)
    assert list(record.signals) == [f"chan{number}" for number in range(1, count + 1)]
    aligned = align(record)
    assert [notice.code for notice in aligned.warnings] == ["resampled"]
    assert aligned.stack(record.signals).shape == (aligned.samples, count)
    assert abs(aligned["chan3"].values).max() == pytest.approx(abs(record["chan3"].values).max(), rel=0.01)


def test_a_folder_applies_its_station_xml(shared_data):
    signal = read(shared_data / "formats" / "mseed")["BK.CMB.00.HNE"]
    assert abs(signal.values).max() == pytest.approx(31722 / 427819)


def test_mat_arrays_equal_scipys(shared_data):
    path = shared_data / "san-bernardino-hotel" / "data_exp.mat"
    arrays, expected = read(path).arrays, loadmat(path)
    assert len(arrays) == 12
    for name, array in arrays.items():
        assert np.array_equal(array.values, expected[name]), name


def test_every_peer_motion_reads(shared_data):
    for path in (shared_data / "peer-ground-motions").glob("*.AT2"):
        assert read(path)["acceleration"].unit == "G"
