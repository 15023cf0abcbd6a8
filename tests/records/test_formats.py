"""Every format on a file whose contents are known, and the faults that other readers have had."""

import sys

import numpy as np
import pytest
from records import sample_files as files
from records.sample_files import ACCELERATION, GAL, STEP, WRITERS, saved

from swaylab.base.errors import InputError
from swaylab.records.aligning import align
from swaylab.records.reading import read


def only(record):
    (signal,) = record.signals.values()
    return signal


@pytest.mark.parametrize("name", WRITERS)
def test_each_format_gives_the_samples_written(tmp_path, name):
    record = read(saved(tmp_path / name, WRITERS[name]()))
    scale = 1e5 if name == "a.mseed" else 1
    assert only(record).values / scale == pytest.approx(ACCELERATION, abs=1e-5)
    assert only(record).dt == STEP
    assert not record.warnings


@pytest.mark.parametrize("name", sorted(set(WRITERS) - {"a.npz", "a.xlsx", "a.zip"}))
def test_a_format_is_known_by_its_contents(tmp_path, name):
    assert len(only(read(saved(tmp_path / "renamed.txt", WRITERS[name]()))).values) == len(GAL)


@pytest.mark.parametrize("name", ["a.AT2", "a.V2", "a.V2c", "a.smc", "a.EW", "a.ASC", "a.uff", "a.lvm"])
def test_text_formats_survive_a_windows_editor(tmp_path, name):
    data = files.as_bytes(WRITERS[name]()).replace(b"\r", b"").replace(b"\n", b"\r\n")
    record = read(saved(tmp_path / name, b"\xef\xbb\xbf" + data + b"\r\n"))
    assert only(record).values == pytest.approx(ACCELERATION, abs=1e-5)


def test_a_short_v2_block_is_an_error(tmp_path):
    with pytest.raises(InputError, match=r"short\.V2: the acceleration of chan10 announces 24 .* holds 16"):
        read(saved(tmp_path / "short.V2", files.csmip(GAL[:16], announced=24)))


def test_a_v2_keeps_its_integrals_and_its_place(tmp_path):
    record = read(saved(tmp_path / "a.V2", files.csmip() + files.csmip(recorder=3, station=4)))
    assert list(record.signals) == ["chan10", "chan4"]
    assert (record["chan4"].description, record["chan4"].azimuth) == ("Roof", 90)
    assert record.arrays["chan4.velocity"].values == pytest.approx(GAL / 10)


def test_a_peak_unlike_the_headers_is_reported(tmp_path):
    record = read(saved(tmp_path / "a.ASC", files.esm().replace(f"{GAL[3]:.6f}", "999.000000")))
    assert [notice.code for notice in record.warnings] == ["peak-mismatch"]


def test_an_esm_velocity_or_spectrum_is_no_acceleration(tmp_path):
    assert only(read(saved(tmp_path / "v.ASC", files.esm("VELOCITY", "cm/s")))).quantity == "velocity"
    with pytest.raises(InputError, match="response spectrum"):
        read(saved(tmp_path / "s.ASC", files.esm("ACCELERATION RESPONSE SPECTRUM")))


@pytest.mark.parametrize("x_columns", ["One", "No"])
@pytest.mark.parametrize(
    "layout", [{}, {"notes": "2, 3"}, {"separator": ","}, {"segments": 3}, {"segments": 2, "notes": "x"}]
)
@pytest.mark.parametrize("middle", [2 * GAL, []])
def test_lvm_layouts(tmp_path, layout, x_columns, middle):
    columns = {"a": GAL, "b": middle, "c": -GAL}
    record = read(saved(tmp_path / "a.lvm", files.lvm(columns, x_columns=x_columns, **layout)))
    assert list(record.signals) == [name for name, values in columns.items() if len(values)]
    for name, signal in record.signals.items():
        assert signal.values == pytest.approx(columns[name] / 100)
        assert (signal.dt, signal.times) == (STEP, None)


def test_lvm_with_a_time_column_for_each_channel(tmp_path):
    text = (
        "LabVIEW Measurement\t\nX_Columns\tMulti\n***End_of_Header***\nY_Unit_Label\tg\t\tkN\n"
        "***End_of_Header***\nX_Value\ta\tX_Value\tb\tComment\n0\t1\t0\t5\n0.1\t2\t0.2\t6\tnote\n0.2\t3\t\t\n"
    )
    record = read(saved(tmp_path / "a.lvm", text))
    assert (record["a"].dt, len(record["a"].values)) == (0.1, 3)
    assert (record["b"].dt, list(record["b"].values)) == (0.2, [5000, 6000])


@pytest.mark.parametrize(("value", "unit"), [(1e5, "M/S**2"), (1e-4, "nm/s**2"), (1e-4, "NM/S**2")])
def test_equivalent_station_xml_files_give_equal_values(tmp_path, value, unit):
    saved(tmp_path / "a.mseed", files.mseed())
    saved(tmp_path / "station.xml", files.station_xml(value, unit))
    assert read(tmp_path)["XX.STA.HNE"].values == pytest.approx(ACCELERATION, rel=1e-9)


def test_a_gap_in_mseed_is_refused_unless_windowed(tmp_path):
    record = read(saved(tmp_path / "a.mseed", files.mseed(("2020-01-02T03:04:05Z", "2020-01-02T03:04:07Z"))))
    with pytest.raises(InputError, match=r"gap in time from 0\.996 s to 2 s"):
        align(record)
    assert only(align(record, (2, 3))).values == pytest.approx(1000 * GAL)


def test_the_offset_between_sac_files_is_kept(tmp_path):
    saved(tmp_path / "a.sac", files.sac())
    saved(tmp_path / "b.sac", files.sac(ACCELERATION[125:], begin=0.5, component="HNN"))
    record = read(tmp_path)
    assert [signal.start for signal in record.signals.values()] == [0, 0.5]
    aligned = align(record)
    assert np.array_equal(aligned["STA.HNE"].values, aligned["STA.HNN"].values)
    assert [notice.code for notice in aligned.warnings] == ["resampled"]


def test_single_precision_250_hz_is_250_hz(tmp_path):
    saved(tmp_path / "a.sac", files.sac())
    saved(tmp_path / "b.csv", files.table())
    aligned = align(read(tmp_path))
    assert (aligned.dt, aligned.warnings) == (0.004, ())
    assert np.array_equal(aligned["STA.HNE"].values, ACCELERATION.astype(np.float32))


@pytest.mark.parametrize("after", [b"", b"\n", b"\r\n"])
def test_a_binary_uff_block_gives_every_sample_and_no_more(tmp_path, after):
    # The last sample spells the line that ends a dataset.
    values = np.append(ACCELERATION, np.frombuffer(b"\n    -1\n"))
    geometry, spectrum = b"    -1\n    15\n 1 0 0 0\n    -1\n", files.uff(function=4, node=5)
    data = geometry + files.uff(values, True, after) + spectrum + files.uff(-values, True, after, node=13)
    record = read(saved(tmp_path / "a.uff", data))
    assert list(record.signals) == ["12-X", "13-X"]
    assert np.array_equal(record["12-X"].values, values)


def test_a_default_tdms_increment_is_no_step(tmp_path):
    path = saved(tmp_path / "a.tdms", files.tdms(step=1.0))
    assert (only(read(path)).dt, only(read(path, dt="5 ms")).dt) == (None, 0.005)


def test_mat_73_keeps_matlabs_axes(tmp_path):
    events = np.arange(60.0).reshape(2, 10, 3)
    assert np.array_equal(read(saved(tmp_path / "a.mat", files.mat_73(x=events))).arrays["x"].values, events)


def test_mat_structs_use_their_own_time(tmp_path):
    from scipy.io import savemat

    savemat(
        tmp_path / "a.mat", {"one": {"a": GAL, "Fs": 100}, "two": {"a": GAL, "t": files.TIME}, "note": "x"}
    )
    assert {name: signal.dt for name, signal in read(tmp_path / "a.mat").signals.items()} == {
        "one.a": 0.01,
        "two.a": STEP,
    }


def test_steps_that_disagree_are_refused(tmp_path):
    np.savez(tmp_path / "a.npz", roof=GAL, dt=0.01, fs_hz=200)
    with pytest.raises(InputError, match="different time steps"):
        read(tmp_path / "a.npz")


def test_pickles_in_an_npz_are_not_loaded(tmp_path):
    np.savez(tmp_path / "a.npz", roof=GAL, notes=np.array([{"a": 1}], dtype=object))
    assert list(read(tmp_path / "a.npz").signals) == ["roof"]


@pytest.mark.parametrize(
    ("name", "module", "extra"),
    [("v73.mat", "h5py", "hdf5"), ("a.mseed", "pymseed", "mseed"), ("a.tdms", "nptdms", "tdms")],
)
def test_a_missing_extra_names_its_install_command(tmp_path, monkeypatch, name, module, extra):
    path = saved(tmp_path / name, WRITERS[name]())
    monkeypatch.setitem(sys.modules, module, None)
    with pytest.raises(InputError, match=rf'pip install "swaylab\[{extra}\]"'):
        read(path)


def test_a_zip_passes_over_what_is_no_record(tmp_path):
    inner = files.zipped({"CHAN2.V2": files.csmip(station=2), "CHAN2.V3": "RESPONSE AND FOURIER\n1 2\n3 4\n"})
    members = {"x/CHAN10.V2": files.csmip(), "a.zip": inner, "__MACOSX/._a.csv": "\0", "notes.txt": "Windy"}
    assert list(read(saved(tmp_path / "a.zip", files.zipped(members))).signals) == ["chan2", "chan10"]


def test_clashing_channels_take_their_files_names(tmp_path):
    for name in ("run/ground.AT2", "run/roof.AT2"):
        saved(tmp_path / name, files.peer())
    for name in ("run/s1.csv", "run/s2.csv"):
        saved(tmp_path / name, "t,x,y\n0,1,2\n0.1,3,4\n")
    assert list(read(tmp_path).signals) == ["ground", "roof", "s1/x", "s1/y", "s2/x", "s2/y"]
