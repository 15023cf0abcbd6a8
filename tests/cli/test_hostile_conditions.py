"""Whatever happens to a run, earlier results stay whole and the message names the cause."""

import errno
import os
import signal
import subprocess
import sys
import tempfile
from pathlib import Path

import hybrid_rigs
import numpy as np
import pytest
from buildings import DAMPING, MASS, STIFFNESS, STUDY, write_study
from references import linear_building

from swaylab.base import atomic
from swaylab.records.writing import write_record

KNOWN = STUDY.replace("stories = 2", 'stories = 2\nstiffness = "900 kN/m"\ndamping = "4 kN s/m"')
KNOWN = KNOWN.replace("frame =", 'unit = "m/s2"\nframe =')
COMMANDS = {
    "fit": "study.toml -o out",
    "simulate": "study.toml quake-0.csv quake-1.csv -o out",
    "suite": "study.toml quake-0.csv quake-1.csv -o out",
    "modes": "ambient.csv -o out",
    "export": "study.toml --to opensees -o out/model.py",
}


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir() if path.is_file()}


@pytest.fixture(params=COMMANDS)
def earlier(request, tmp_path, monkeypatch, cli):
    """A command, run once, and what it wrote."""
    write_study(tmp_path, KNOWN)
    write_ambient(tmp_path / "ambient.csv")
    monkeypatch.chdir(tmp_path)
    words = [request.param, *COMMANDS[request.param].split()]
    assert cli(*words).status == 0
    return words, contents(tmp_path / "out")


def write_ambient(path):
    ground = np.random.default_rng(0).normal(size=4000)
    table = np.column_stack(
        [0.02 * np.arange(4000), linear_building(MASS, STIFFNESS, DAMPING, 0.02, ground)[1]]
    )
    np.savetxt(path, table, "%.6g", ",", header="time (s),a1 (m/s2),a2 (m/s2)", comments="")


def failing(number):
    def fail(*arguments, **options):
        raise OSError(number, os.strerror(number))

    return fail


@pytest.mark.parametrize(
    "owner, name, number, status",
    [(os, "fsync", errno.ENOSPC, 1), (tempfile, "TemporaryFile", errno.EROFS, 2)],
    ids=["full disk", "read-only folder"],
)
def test_a_folder_that_cannot_take_the_results(
    earlier, cli, monkeypatch, tmp_path, owner, name, number, status
):
    words, before = earlier
    monkeypatch.setattr(owner, name, failing(number))
    run = cli(*words)
    assert run.status == status
    assert "cannot write to out" in run.err
    assert os.strerror(number) in run.err
    assert contents(tmp_path / "out") == before


def test_a_second_command_into_one_folder_is_refused(earlier, command, tmp_path):
    words, before = earlier
    with atomic.claimed(tmp_path / words[-1]):
        run = command(*words)
    assert run.returncode == 2
    assert "another swaylab command is writing to out" in run.stderr
    assert contents(tmp_path / "out") == before


def test_ctrl_c_while_writing_leaves_earlier_results_whole(earlier, cli, monkeypatch, tmp_path):
    words, before = earlier
    monkeypatch.setattr(os, "fsync", lambda file: signal.raise_signal(signal.SIGINT))
    assert cli(*words).status != 0
    assert contents(tmp_path / "out") == before


@pytest.mark.slow
def test_a_kill_while_writing_leaves_earlier_results_whole_and_the_folder_free(tmp_path, cli, monkeypatch):
    write_study(tmp_path, KNOWN)
    monkeypatch.chdir(tmp_path)
    words = ["simulate", *COMMANDS["simulate"].split()]
    assert cli(*words).status == 0
    before = contents(tmp_path / "out")
    script = "import os; os.fsync = lambda file: os._exit(9); from swaylab.cli.main import main; main()"
    assert subprocess.run([sys.executable, "-c", script, *words, "--scale", "2"], timeout=300).returncode == 9
    assert contents(tmp_path / "out") == before
    assert cli(*words).status == 0


def test_an_example_on_a_full_disk_names_the_cause(tmp_path, cli, monkeypatch):
    monkeypatch.setattr(Path, "write_text", failing(errno.ENOSPC))
    run = cli("example", "free-decay", "-o", tmp_path, "--no-run")
    assert run.status == 1
    assert os.strerror(errno.ENOSPC) in run.err


def test_a_table_in_an_input_folder_is_not_overwritten(tmp_path, cli):
    write_study(tmp_path, KNOWN)
    event = tmp_path / "event"
    event.mkdir()
    (tmp_path / "quake-0.csv").rename(event / "event.csv")
    before = contents(event)
    run = cli("simulate", tmp_path / "study.toml", event, "-o", event)
    assert run.status == 2
    assert "would be overwritten" in run.err
    assert contents(event) == before


def test_a_hybrid_test_does_not_begin_in_a_folder_that_is_taken_or_read_only(
    tmp_path, cli, command, monkeypatch
):
    (tmp_path / "study.toml").write_text(hybrid_rigs.STUDY)
    write_record(hybrid_rigs.quake(), tmp_path / "quake.csv")
    monkeypatch.chdir(tmp_path)
    words = ["hybrid", "study.toml", "quake.csv", "-o", "out"]
    assert cli(*words).status == 0
    before = contents(tmp_path / "out")
    with atomic.claimed(tmp_path / "out"):
        assert "another swaylab command is writing to out" in command(*words).stderr
    monkeypatch.setattr(tempfile, "TemporaryFile", failing(errno.EROFS))
    assert f"cannot write to out: {os.strerror(errno.EROFS)}" in cli(*words).err
    assert contents(tmp_path / "out") == before
