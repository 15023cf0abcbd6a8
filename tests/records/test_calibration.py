"""Which records get a channel's scale and baseline, and which lose an offset, in every command."""

import shutil

import hybrid_rigs
import numpy as np
import pytest
from buildings import STUDY, codes, event, write_study
from method_cases import SAVED
from records import sample_files as files

import swaylab
from swaylab import Channel, Record
from swaylab.jobs.examples._records import earthquake
from swaylab.jobs.simulate import simulate_files
from swaylab.records.channels import RecordOptions, inputs
from swaylab.records.offsets import offset_of
from swaylab.records.preparing import prepare

OSCILLATOR = 'kind = "oscillator"\nmass = "1 t"\nstiffness = "39.478418 kN/m"\ndamping = "0.628319 kN s/m"\n'
TIME = 0.01 * np.arange(2001)
QUAKE = earthquake(0, 0.05)
NOISE = np.random.default_rng(0).normal(size=len(TIME))


def study(folder, ground=""):
    (folder / "known.toml").write_text(f'[structure]\n{OSCILLATOR}[channels.ground]\nat = "ground"\n{ground}')
    return folder / "known.toml"


def table(path, values, heading="ground (m/s2)"):
    rows = np.column_stack([TIME[: len(values)], values])
    np.savetxt(path, rows, "%.10g", ",", header=f"time (s),{heading}", comments="")
    return path


def peak(response):
    return np.abs(response["displacement"].values).max()


def said(result):
    (notice,) = [notice for notice in result.warnings if notice.code == "calibration"]
    return notice.message


def test_simulate_and_suite_repeat_the_fit_on_the_file_that_was_fitted(tmp_path):
    write_study(tmp_path, STUDY.replace('at = "ground"', 'at = "ground"\nscale = -2').replace("test =", "#"))
    measured = event(0)
    columns = measured.stack(measured.signals) * [-0.5, 1, 1]
    path = table(tmp_path / "quake-0.csv", columns, "ground (m/s2),floor (m/s2),roof (m/s2)")
    fit = swaylab.fit(tmp_path / "study.toml")
    response = swaylab.simulate(fit, path)
    assert response["roof"].values == pytest.approx(fit.fitted[0]["roof"].values, abs=0.02)
    assert "gets its scale of -2" in said(response)
    suite = swaylab.suite(fit, path, tmp_path / "suite")
    roof = np.abs(response["roof"].values).max()
    assert suite.columns["peak_floor_acceleration (m/s2)"] == pytest.approx([roof], rel=0.02)
    assert said(suite) == said(response)


@pytest.mark.parametrize("name", ["grey-box", "modal", "plain-network", "component", "hybrid-surrogate"])
def test_saved_models_of_each_kind_apply_a_scale(name):
    model = swaylab.load(SAVED / f"{name}.sway")
    channels = {n: model.channels[n] for n in inputs(model.channels)}
    units = {"acceleration": "m/s2", "displacement": "m", "force": "N"}
    stated = {c.source or n: c.unit or units[c.quantity] for n, c in channels.items()}
    record = Record.from_arrays(dict.fromkeys(stated, 0.1 * QUAKE[:400]), 0.02, stated)
    expected = model.simulate(record, scale=-2)
    model.channels.update({n: c.model_copy(update={"scale": -2 * c.scale}) for n, c in channels.items()})
    assert model.simulate(record).stack(expected.signals) == pytest.approx(expected.stack(expected.signals))


@pytest.mark.parametrize(
    ("heading", "factor", "baseline", "words"),
    [
        ("a (g)", -2, True, "gets its scale of -2 and baseline"),
        ("a", -2, True, "gets its scale of -2 and baseline"),
        ("a (cm/s2)", 0.01 / 9.80665, False, "is in cm/s2 and not the study's g"),
        ("other (g)", 1, False, "is not named 'a'"),
    ],
)
def test_what_a_table_gets(tmp_path, heading, factor, baseline, words):
    values = np.sin(7 * TIME)
    channel = Channel(source="a", role="input", unit="g", scale=-2, baseline=(0, 0.1))
    record = swaylab.read(table(tmp_path / "a.csv", values, heading))
    record = prepare(record, {"ground": channel}, RecordOptions(), inputs_only=True)
    expected = 9.80665 * factor * (values - baseline * values[:11].mean())
    assert record["ground"].values == pytest.approx(expected, abs=1e-6)
    assert words in said(record)


def test_a_library_motion_and_a_response_get_neither_even_under_the_sensors_name(tmp_path):
    motion = files.saved(tmp_path / "a.AT2", files.peer())
    simulate_files(study(tmp_path), [motion], tmp_path / "out", 1.0, None)
    moved = shutil.copy(tmp_path / "out/a.csv", tmp_path / "moved.csv")
    sources = [motion, moved, swaylab.simulate(study(tmp_path), motion)]
    plain = [swaylab.simulate(study(tmp_path, 'from = "acceleration"'), source) for source in sources]
    scaled = study(tmp_path, 'from = "acceleration"\nscale = 2\nbaseline = ["0 s", "0.1 s"]')
    for source, expected in zip(sources, plain, strict=True):
        response = swaylab.simulate(scaled, source)
        assert peak(response) == peak(expected)
        assert "does not get its scale of 2 and baseline" in said(response)
        assert "calibration" not in codes(expected)


def test_a_hybrid_test_applies_the_scale_and_removes_an_offset(tmp_path):
    (tmp_path / "plain.toml").write_text(hybrid_rigs.STUDY)
    (tmp_path / "scaled.toml").write_text(
        f'{hybrid_rigs.STUDY}\n[channels.ground]\nat = "ground"\nscale = -2'
    )
    quake = earthquake(0, 0.5, duration=4)
    plain = swaylab.hybrid_test(tmp_path / "plain.toml", table(tmp_path / "a.csv", quake))
    raw = swaylab.hybrid_test(tmp_path / "scaled.toml", table(tmp_path / "b.csv", 0.3 - quake / 2))
    assert raw.history.force == pytest.approx(plain.history.force, abs=0.02 * np.ptp(plain.history.force))
    assert {"calibration", "offset"} <= codes(raw)


def test_a_raw_motion_gives_the_response_of_the_processed_one(tmp_path):
    expected = peak(swaylab.simulate(study(tmp_path), table(tmp_path / "processed.csv", QUAKE)))
    raw = table(tmp_path / "raw.csv", QUAKE + 0.07)
    response = swaylab.simulate(study(tmp_path), raw)
    assert (peak(response), codes(response)) == (pytest.approx(expected, rel=0.002), {"offset"})
    suite = swaylab.suite(study(tmp_path), raw, tmp_path / "suite")
    assert suite.columns["peak_drift (m)"] == pytest.approx([expected], rel=0.01)
    assert peak(swaylab.simulate(study(tmp_path, "offset = false"), raw)) > 2 * expected


@pytest.mark.parametrize(
    ("motion", "offset"),
    [
        (QUAKE, -9.8),
        (QUAKE + 1e-4 * NOISE, 0.002),
        (np.pad(QUAKE, (300, 500)), 1e-4),
        (QUAKE[300:900], 0.07),
        (0.01 * NOISE, 0.07),
        (np.sin(7 * TIME), 0.3),
    ],
)
def test_offsets_that_are_found(motion, offset):
    assert offset_of(motion + offset) == pytest.approx(offset, rel=0.1)


def test_steps_pulses_and_processed_motions_have_no_offset():
    steps = [np.ones_like(TIME), 1.0 * (TIME > 0), 1.0 * (TIME > 5), np.minimum(TIME, 0.5), TIME]
    pulses = [1.0 * (TIME < 1), np.sin(np.pi * TIME) * (TIME < 1), np.sin(np.pi * TIME / 20), np.exp(-TIME)]
    noisy = [values + 0.02 * NOISE for values in (*steps[1:], *pulses)]
    periodic = [np.sin(7 * TIME), np.cos(TIME), 1 - np.cos(7 * TIME), 1.0 * (np.cos(7 * TIME) > 0)]
    quakes = [earthquake(seed, 1.0)[:end] for seed in range(10) for end in (300, 800, None)]
    noises = np.random.default_rng(1).normal(size=(200, 200))
    for index, values in enumerate([*steps, *pulses, *noisy, *periodic, *quakes, *noises]):
        assert offset_of(values) == 0, index


def test_the_library_motions_have_no_offset(shared_data):
    for path in sorted((shared_data / "peer-ground-motions").glob("*.AT2")):
        assert offset_of(swaylab.read(path)["acceleration"].values) == 0, path.name
