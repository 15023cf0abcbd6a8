"""The benchmarks are too long to run here, but a rename must not leave one unable to start."""

import subprocess
import sys
from pathlib import Path

import pytest

FOLDER = Path(__file__).parents[1] / "benchmarks"


@pytest.mark.slow
def test_every_benchmark_imports():
    names = ", ".join(sorted(path.stem for path in FOLDER.glob("*.py")))
    checks = "".join(f"\nimport checks.{path.stem}" for path in FOLDER.glob("checks/*.py"))
    words = [sys.executable, "-c", f"import {names}{checks}"]
    done = subprocess.run(words, cwd=FOLDER, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
