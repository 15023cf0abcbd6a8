"""A real Dask scheduler and two worker processes, all on loopback."""

import json
import socket
import subprocess
import sys
import time
from contextlib import ExitStack, contextmanager

import numpy as np
import pytest
from suite_cases import BUILDING, motions

import swaylab
from swaylab import InputError, RunError, progress
from swaylab.suites import workers

distributed = pytest.importorskip("distributed")
psutil = pytest.importorskip("psutil")

LOOPBACK = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
SCALES = np.arange(1, 129) / 64


@pytest.fixture
def dask(tmp_path):
    """Starts `dask` with these arguments, and kills it after the test."""
    with ExitStack() as stack:

        def start(*arguments):
            words = [sys.executable, "-m", "dask", *arguments, *LOOPBACK]
            process = stack.enter_context(subprocess.Popen(words, cwd=tmp_path))
            stack.callback(process.kill)
            return process

        yield start


def after_the_first_batch(action):
    pending = [action]

    def advance(steps):
        if pending:
            pending.pop()()

    return progress.shown_by(contextmanager(lambda label, total: (yield advance)))


def test_a_cluster_that_loses_a_worker_gives_the_local_table(dask, tmp_path, monkeypatch):
    shaking = motions(48)
    swaylab.suite(BUILDING, shaking, tmp_path / "local", scales=SCALES)
    local = (tmp_path / "local" / "peaks.csv").read_bytes()

    card = tmp_path / "scheduler.json"
    scheduler = dask("scheduler", "--port", "0", "--scheduler-file", card)
    while not (card.exists() and card.read_text().endswith("}")):
        assert scheduler.poll() is None
        time.sleep(0.1)
    address = json.loads(card.read_text())["address"]
    with monkeypatch.context() as patch, pytest.raises(RunError, match="has no workers"):
        patch.setattr(workers, "PATIENCE", 3)
        swaylab.suite(BUILDING, shaking, tmp_path / "idle", scheduler=address)

    options = "--no-nanny", "--nthreads", "1", "--local-directory", tmp_path
    team = {name: dask("worker", address, "--name", name, *options) for name in ("first", "second")}
    with distributed.Client(address, set_as_default=False) as client:
        client.wait_for_workers(2, timeout=120)
        sockets = [s for p in (scheduler, *team.values()) for s in psutil.Process(p.pid).net_connections()]
        assert {s.laddr.ip for s in sockets} == {"127.0.0.1"}

        def kill_a_worker_that_holds_a_batch():
            holders = [
                worker for part in (client.processing(), client.has_what()) for worker in part if part[worker]
            ]
            team[client.scheduler_info()["workers"][holders[0]]["name"]].kill()

        with after_the_first_batch(kill_a_worker_that_holds_a_batch):
            swaylab.suite(BUILDING, shaking, tmp_path / "cluster", scales=SCALES, scheduler=address)
        assert len(client.nthreads()) == 1
    assert (tmp_path / "cluster" / "peaks.csv").read_bytes() == local

    # With the scheduler lost the suite fails, and resumes anywhere.
    with monkeypatch.context() as patch, pytest.raises(RunError, match="to resume"):
        patch.setattr(workers, "PATIENCE", 3)
        with after_the_first_batch(scheduler.kill):
            swaylab.suite(BUILDING, shaking, tmp_path / "cut", scales=SCALES, scheduler=address)
    assert swaylab.suite(BUILDING, shaking, tmp_path / "cut", scales=SCALES).resumed
    assert (tmp_path / "cut" / "peaks.csv").read_bytes() == local


def test_a_scheduler_that_does_not_answer_is_reported(tmp_path, monkeypatch):
    monkeypatch.setattr(workers, "PATIENCE", 0.3)
    with socket.socket() as deaf, pytest.raises(RunError, match="no Dask scheduler answers"):
        deaf.bind(("127.0.0.1", 0))
        swaylab.suite(BUILDING, motions(1), tmp_path, scheduler=f"tcp://127.0.0.1:{deaf.getsockname()[1]}")


@pytest.mark.parametrize("address", ["", "tcp://127.0.0.1:port"])
def test_what_is_no_address_is_refused(tmp_path, address):
    with pytest.raises(InputError, match="tcp://HOST:PORT"):
        swaylab.suite(BUILDING, motions(1), tmp_path, scheduler=address)


def test_dask_is_needed_only_for_a_scheduler(tmp_path, monkeypatch):
    for module in ("dask", "distributed"):
        monkeypatch.setitem(sys.modules, module, None)
    assert swaylab.suite(BUILDING, motions(1), tmp_path).runs == 1
    with pytest.raises(InputError, match=r"swaylab\[cluster\]"):
        swaylab.suite(BUILDING, motions(1), tmp_path, scheduler="never used")
