"""What an editor and `help` see of each public name."""

import doctest
import inspect
import pkgutil
import pydoc
import re
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest

import swaylab
from swaylab.base.settings import Settings

ROOT = Path(__file__).parents[2]
PUBLIC = {name: getattr(swaylab, name) for name in swaylab.__all__}
TABLES = {name: cls for name, cls in PUBLIC.items() if isinstance(cls, type) and issubclass(cls, Settings)}


def example(name):
    return doctest.DocTestParser().get_doctest(PUBLIC[name].__doc__, {"swaylab": swaylab}, name, None, 0)


def test_the_version_is_the_project_s():
    assert swaylab.__version__ == tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["version"]


def test_no_subpackage_hides_a_public_name():
    assert not {module.name for module in pkgutil.iter_modules(swaylab.__path__)} & set(PUBLIC)


def test_reading_and_showing_a_record_loads_nothing_heavy(files):
    script = (
        "import sys, swaylab; repr(swaylab.inspect('event.csv')); repr(swaylab.read('event.csv'));"
        "print({'jax', 'pandas', 'plotly', 'scipy.signal'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", script], cwd=files, text=True).strip() == "set()"


def test_every_name_has_a_summary_and_an_example():
    for name in PUBLIC:
        assert re.match(r"[A-Z]", PUBLIC[name].__doc__), name
        assert example(name).examples, name


def test_a_table_shows_its_keys_and_nothing_of_pydantic():
    for name, cls in TABLES.items():
        assert set(cls.model_fields) <= set(inspect.signature(cls).parameters), name
        text = pydoc.render_doc(cls)
        assert "model_dump" not in text and text.count("\n") < 60, name
    keys = inspect.signature(swaylab.ShearBuilding).parameters
    assert keys["spring"].default == "linear" and {"stories", "mass", "stiffness"} <= set(keys)


@pytest.mark.slow
def test_every_example_runs(files, fitted, monkeypatch):
    monkeypatch.chdir(files)
    assert [name for name in PUBLIC if doctest.DocTestRunner(verbose=False).run(example(name)).failed] == []


@pytest.mark.slow
def test_mypy_accepts_the_examples_and_every_key_but_not_a_slip(tmp_path):
    pytest.importorskip("mypy")
    lines = ["from typing import Any, assert_type", "import swaylab", "x: Any"]
    for name in PUBLIC:
        source = "".join(step.source for step in example(name).examples)
        lines += [f"def of_{name}() -> None:", *(f"    {line}" for line in source.splitlines())]
    for name, cls in TABLES.items():
        keys = [key for key in inspect.signature(cls).parameters.values() if key.kind == key.KEYWORD_ONLY]
        for given in (keys, [key for key in keys if key.default is key.empty]):
            lines.append(f"swaylab.{name}({', '.join(f'{key.name}=x' for key in given)})")
    lines += ['assert_type(swaylab.fit("study.toml"), swaylab.Fit)', "assert_type(swaylab.__version__, str)"]
    slips = ["swaylab.ShearBuildin", 'swaylab.Channel(att="ground")', "swaylab.Loop()", "swaylab.fit(x).mods"]
    script = tmp_path / "script.py"
    script.write_text("\n".join([*lines, *slips]))

    # With the source named as the linter names it, the two share a cache.
    command = [sys.executable, "-m", "mypy", "src", script]
    found = subprocess.run(command, cwd=ROOT, capture_output=True, text=True).stdout
    refused = [int(line) for line in re.findall(r"script\.py:(\d+): error", found)]
    assert refused == [len(lines) + n for n in range(1, len(slips) + 1)], found
