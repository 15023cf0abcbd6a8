"""A reduced model responds as the whole, is fitted to records, and serves the other commands."""

import json

import numpy as np
import pytest
from scipy import io, linalg, signal
from suite_cases import table
from updating_cases import continuous_beam, measured

import swaylab
from swaylab import Channel, InputError, Record
from swaylab.jobs.example import write_example
from swaylab.jobs.examples._records import earthquake, noisy
from swaylab.records.channels import RecordOptions
from swaylab.study.loading import known_model

BEAM, TRUE, DT = continuous_beam(22, 3, 4, lumped=True), [1.0, 0.7, 1.1], 0.01
GROUND = earthquake(1, 2.0, 6.0)
QUAKE = Record.from_arrays({"ground": GROUND}, DT, {"ground": "m/s2"}, "quake")
CHANNELS = {"ground": Channel(at="ground", unit="m/s2"), **BEAM.channels(unit="m/s2", frame="absolute")}


def exact(factors, ratio=0.02):
    """The sensors' absolute accelerations, mode by mode, with the rotations condensed out."""
    k, m = BEAM.true_stiffness(factors).toarray(), BEAM.mass.toarray()[::2, ::2]
    squares, shapes = linalg.eigh(
        k[::2, ::2] - k[::2, 1::2] @ np.linalg.solve(k[1::2, 1::2], k[1::2, ::2]), m
    )
    terms = [[2 * ratio * np.sqrt(square), square] for square in squares]
    modal = np.array([signal.lsim((own, [1, *own]), GROUND, DT * np.arange(len(GROUND)))[1] for own in terms])
    return (shapes[np.array(BEAM.sensors) // 2] * (m.sum(axis=0) @ shapes) @ modal).T


def event():
    columns = noisy(exact(TRUE), 0.02, 0).T
    return Record.from_arrays({"ground": GROUND, **dict(zip(BEAM.channels(), columns, strict=True))}, DT)


def known(factors=TRUE):
    values = {f"part.{name}.factor": factor for name, factor in zip(BEAM.parts, factors, strict=True)}
    return BEAM.structure(damping_model={"kind": "modal", "ratio": 0.02}).with_values(values)


def test_a_reduced_model_responds_as_the_whole():
    assert known().is_reduced
    found = known_model(known(), CHANNELS, RecordOptions()).simulate(QUAKE).stack(BEAM.channels())
    assert np.abs(found - exact(TRUE)).max() < 0.002 * np.abs(found).max()


def test_a_force_on_a_massless_freedom_has_its_static_deflection():
    channels = {"load": Channel(at=10, unit="N"), "y": Channel(dofs=[10, 7], weights=[1, 0.5], unit="m")}
    ramp = Record.from_arrays({"load": np.clip(np.arange(3000) / 2000, 0, 1)}, DT, {"load": "N"})
    static = np.linalg.inv(BEAM.true_stiffness(TRUE).toarray())[9, [9, 6]] @ [1, 0.5]
    found = known_model(known(), channels, RecordOptions()).simulate(ramp)["y"].values[-1]
    assert found == pytest.approx(static, rel=1e-3)


@pytest.mark.slow
@pytest.mark.parametrize("with_modes", [False, True])
def test_parts_and_damping_are_fitted_to_a_record(with_modes, tmp_path):
    modes = [measured(*BEAM.modes(TRUE, 3), np.random.default_rng(0))] * with_modes
    fit = swaylab.fit(
        BEAM.structure(), event(), CHANNELS, modes=modes, interpolation="linear", output=tmp_path
    )
    assert [e.value for e in fit.parameters.values()] == pytest.approx([0.02, *TRUE], rel=0.02)
    assert fit.details["reduction"]["error"] < 0.01
    assert ("measured_modes" in fit.details) == with_modes
    assert not fit.warnings


@pytest.mark.slow
def test_modes_fix_what_a_record_cannot():
    """The record moves only the first of two separate oscillators."""
    parts = [
        swaylab.Part(name=name, stiffness_matrix=share)
        for name, share in {"a": [200, 0], "b": [0, 900]}.items()
    ]
    pair = swaylab.Matrices(mass_matrix=[1, 1], stiffness_matrix=[200, 900], influence=[1, 0], part=parts)
    time = DT * np.arange(len(GROUND))
    moved = noisy(signal.lsim(([-1], [1, 0.06 * 160**0.5, 160]), GROUND, time)[1], 0.02, 0)
    channels = {"ground": CHANNELS["ground"], "x": Channel(at=1, unit="m", frame="relative")}
    record, modes = (
        Record.from_arrays({"ground": GROUND, "x": moved}, DT),
        {"frequency (Hz)": [1080**0.5 / (2 * np.pi)]},
    )
    found = swaylab.fit(pair, record, channels, modes=modes).parameters
    assert [found[f"part.{name}.factor"].value for name in "ab"] == pytest.approx([0.8, 1.2], rel=0.01)


@pytest.fixture(scope="module")
def example(tmp_path_factory):
    folder = tmp_path_factory.mktemp("footbridge")
    swaylab.fit(write_example("footbridge", folder), output=folder / "results")
    return folder


def test_the_example_finds_the_soft_span_and_reports_it(example):
    result = json.loads((example / "results" / "result.json").read_text())
    for span, true in {"west": 1, "middle": 1, "east": 0.75}.items():
        found = result["parameters"][f"part.{span}.factor"]
        assert true - 0.06 < found["low"] < true < found["high"] < true + 0.06
    assert result["parameters"]["damping_model.ratio"]["value"] == pytest.approx(0.01, rel=0.2)
    assert not result["warnings"]
    page = (example / "results" / "report.html").read_text()
    assert all(title in page for title in ("Before and after", "Each mode left out", "What the modes fix"))


def test_the_updated_model_simulates_and_runs_a_suite(example, tmp_path):
    model = swaylab.load(example / "results" / "model.sway")
    response = model.simulate(QUAKE, bands=True)
    assert response["node12.low"].values.max() < response["node12"].values.max()
    swaylab.suite(model, [QUAKE], tmp_path, scales=[2])
    assert table(tmp_path)["node12 (m)"] == pytest.approx([2 * response.peak("node12")], rel=0.01)


def test_the_updated_matrices_are_written_and_edits_are_kept(example, tmp_path):
    model = swaylab.load(example / "results" / "model.sway")
    for _ in range(2):
        swaylab.export(model, tmp_path, to="matrices")
    mass, stiffness = (io.mmread(tmp_path / f"{name}.mtx").toarray() for name in ("mass", "stiffness"))
    first = linalg.eigvalsh(mass, stiffness)[-1] ** -0.5 / (2 * np.pi)
    assert first == pytest.approx(model.modes[0].frequency_hz.value, rel=1e-6)
    with (tmp_path / "mass.mtx").open("a") as file:
        file.write("2 2 1.0\n")
    with pytest.raises(InputError, match=r"mass\.mtx"):
        swaylab.export(model, tmp_path, to="matrices")


@pytest.mark.slow
def test_the_updated_model_serves_in_a_hybrid_test(example, tmp_path):
    """A damper's spring under the middle span, against the same spring in the whole model's matrix."""
    (tmp_path / "test.toml").write_text(
        f'[structure]\nfrom = "{(example / "results" / "model.sway").as_posix()}"\n'
        '[specimen]\ndofs = [25]\nstiffness = "5 kN/mm"\n[loop]\ndt = "0.001 s"\n'
    )
    outcome = swaylab.hybrid_test(tmp_path / "test.toml", QUAKE)
    fitted = swaylab.load(example / "results" / "model.sway").structure
    whole = swaylab.Matrices(
        mass_matrix=fitted.whole("mass_matrix"),
        stiffness_matrix=fitted.whole("stiffness_matrix") + np.diag(5e6 * (np.arange(50) == 24)),
        influence=1 - np.arange(50) % 2,
        damping_model=fitted.damping_model,
    )
    middle = {"y": Channel(at=25, unit="m", frame="relative")}
    expected = known_model(whole, middle, RecordOptions()).simulate(QUAKE).peak("y")
    assert np.abs(
        outcome.history.motion[:, outcome.places.index("dof.25.displacement")]
    ).max() == pytest.approx(expected, rel=0.02)


def test_a_large_model_is_saved_whole(tmp_path):
    beam = continuous_beam(110, 2)
    structure = beam.structure(damping_model={"ratio": 0.02})
    model = known_model(structure, beam.channels(unit="m", frame="relative"), RecordOptions())
    swaylab.save(model, tmp_path / "model.sway")
    assert swaylab.load(tmp_path / "model.sway").structure == model.structure
