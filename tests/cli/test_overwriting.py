"""A command replaces its own earlier results, and nothing else."""

import os
import re
import shutil
from pathlib import Path

import hybrid_rigs
import numpy as np
import pytest
from buildings import write_study
from cli.test_hostile_conditions import KNOWN, write_ambient

import swaylab
from swaylab.base import atomic
from swaylab.jobs.responses import CHECKSUMS
from swaylab.records.writing import write_record

COMMANDS = {
    "fit": "fit study.toml -o out",
    "simulate": "simulate study.toml quake-0.csv -o out",
    "suite": "suite study.toml quake-0.csv -o out",
    "modes": "modes ambient.csv -o out",
    "export": "export study.toml -o out/model.py",
    "hybrid": "hybrid rig.toml motion.csv -o out",
}
OUT = Path("out")


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    folder = tmp_path_factory.mktemp("overwriting")
    write_study(folder, KNOWN)
    write_ambient(folder / "ambient.csv")
    (folder / "rig.toml").write_text(hybrid_rigs.STUDY)
    write_record(hybrid_rigs.quake(), folder / "motion.csv")
    return folder


@pytest.fixture
def run(home, cli, monkeypatch):
    monkeypatch.chdir(home)
    shutil.rmtree(OUT, ignore_errors=True)
    return lambda line: cli(*COMMANDS.get(line, line).split())


@pytest.fixture
def results(home, run):
    """Fill `out` as a command does, which is run only the first time."""

    def fill(command):
        shutil.rmtree(OUT, ignore_errors=True)
        if not (home / command).exists():
            assert run(command).status == 0
            OUT.rename(home / command)
        shutil.copytree(home / command, OUT)
        return [path for path in sorted(OUT.iterdir()) if path.name != CHECKSUMS]

    return fill


def contents():
    return {path.name: path.read_bytes() for path in OUT.iterdir()}


def assert_refused(run, command, name=""):
    before, ran = contents(), run(command)
    assert ran.status == 2
    assert re.fullmatch(rf"error: out.{name}.* would be overwritten.*\n", ran.err)
    assert contents() == before


def drop_checksums():
    """Leave the folder as release 1 wrote it."""
    (OUT / CHECKSUMS).unlink(missing_ok=True)
    for path in (*OUT.glob("*.html"), *OUT.glob("*.py")):
        path.write_bytes(re.sub(rb"(?m)^(<!--|#) swaylab checksums.*\n", b"", path.read_bytes()))


@pytest.mark.parametrize("command", COMMANDS)
def test_a_command_runs_again_into_its_own_folder(run, results, command, monkeypatch):
    # Release 1 took a peak from the samples alone.
    monkeypatch.setattr("swaylab.solvers.response.Response.peak", swaylab.Record.peak)
    results(command)
    drop_checksums()
    monkeypatch.delattr("swaylab.solvers.response.Response.peak")
    assert run(command).status == 0
    assert run(command).status == 0


@pytest.mark.parametrize("checksums", [True, False])
@pytest.mark.parametrize("command", COMMANDS)
def test_a_result_that_was_replaced_by_a_measurement_is_kept(run, results, command, checksums):
    for path in results(command):
        results(command)
        if not checksums:
            drop_checksums()
        shutil.copy("quake-1.csv", path)
        assert_refused(run, command, path.name)


@pytest.mark.parametrize("command", ["fit", "simulate", "suite", "modes", "export"])
def test_an_edited_result_is_kept(run, results, command):
    for path in results(command):
        results(command)
        content = path.read_bytes()
        path.write_bytes(content + b"1" if path.suffix == ".sway" else content.replace(b"1", b"2", 1))
        assert_refused(run, command, path.name)


@pytest.mark.parametrize("checksums", [True, False])
@pytest.mark.parametrize("first", ["fit", "suite", "modes", "hybrid"])
def test_no_command_takes_the_folder_of_another(run, results, first, checksums):
    results(first)
    if not checksums:
        drop_checksums()
    for second in {"fit", "suite", "modes", "hybrid"} - {first}:
        assert_refused(run, second)
    assert_refused(run, "export study.toml -o out/report.html")


def test_simulate_knows_the_responses_of_earlier_runs_from_measured_files_beside_them(run, results):
    results("simulate")
    assert run("simulate study.toml quake-1.csv -o out").status == 0
    drop_checksums()
    # Release 1 kept no checksums, and its summary gave the largest sample.
    heading = (OUT / "summary.csv").read_text().splitlines()[0]
    largest = np.abs(np.loadtxt(OUT / "quake-1.csv", delimiter=",", skiprows=1)[:, 1:]).max(axis=0)
    (OUT / "summary.csv").write_text(f"{heading}\nquake-1,{','.join(map(repr, largest.tolist()))}\n")
    shutil.copy("quake-0.csv", "quake-9.csv")
    shutil.copy("quake-0.csv", OUT)
    assert_refused(run, "simulate", "quake-0.csv")
    shutil.copy("simulate/quake-0.csv", OUT)
    for name in ("quake-9", "quake-0", "quake-1"):
        assert run(f"simulate study.toml {name}.csv -o out --scale 2").status == 0


def test_a_script_with_no_checksum_is_set_aside(run, results):
    (script,) = results("export")
    drop_checksums()
    edited = script.read_text() + "print('mine')\n"
    script.write_text(edited)
    assert run("export").status == 0
    assert (OUT / "model.1.py").read_text() == edited


def test_save_replaces_only_what_it_saved(run, results):
    results("fit")
    model = swaylab.load(OUT / "model.sway")
    for path in ("out/model.sway", "out/result.json", "quake-0.csv", "out"):
        with pytest.raises(swaylab.InputError, match="would be overwritten"):
            swaylab.save(model, path)
    shutil.rmtree(OUT)
    swaylab.save(model, OUT / "model.sway")
    swaylab.save(model, OUT / "model.sway")
    assert_refused(run, "fit", "model.sway")


def test_an_example_writes_nothing_beside_other_results_and_keeps_its_own_files(run, results):
    results("modes")
    assert_refused(run, "example free-decay -o out")
    assert run("example free-decay -o out --no-run").status == 0
    study = OUT / "study.toml"
    study.write_text("# my note\n" + study.read_text())
    assert run("example free-decay -o out --no-run").status == 0
    assert study.read_text().startswith("# my note")


def test_results_are_staged_in_a_folder_with_ordinary_rights(tmp_path):
    """On Windows a file keeps the rights of the folder that it was made in."""
    (tmp_path / "plain").mkdir()
    with atomic.staged(tmp_path) as stage:
        assert stage.stat().st_mode == (tmp_path / "plain").stat().st_mode
    assert os.listdir(tmp_path) == ["plain"]  # noqa: PTH208
