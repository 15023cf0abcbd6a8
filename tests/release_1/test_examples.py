"""The examples' estimates and intervals are those that release 1 gave, which examples.json holds.

`braced-frame` and `no-model` estimate nothing. benchmarks/against_release.py compares their scores.
"""

import json
import os
from pathlib import Path

import pytest
from example_results import differences, estimates

GOLDEN = json.loads(Path(__file__).with_name("examples.json").read_text("utf-8"))


def assert_as_before(name, printed):
    before, result = GOLDEN[name]["estimates"], json.loads(printed)
    after = estimates(result)
    assert set(before) <= set(after)
    assert sorted(warning["code"] for warning in result["warnings"]) == GOLDEN[name]["warnings"]
    moves = differences(before, after)
    for key, (move, widening) in moves.items():
        assert move < 0.05 and widening < 0.02, (key, before[key], after[key])
    for key in before.keys() - moves.keys():
        assert after[key] == pytest.approx(before[key], rel=1e-3), key


@pytest.mark.slow
@pytest.mark.parametrize("name", sorted(GOLDEN.keys() - {"three-story"}))
def test_an_example_gives_what_it_gave(name, tmp_path, cli):
    run = cli("example", name, "-o", tmp_path, "--json")
    assert run.status == 0, run.err
    assert_as_before(name, run.out)


@pytest.mark.slow
def test_the_three_story_example_with_the_compiler_as_users_have_it(tmp_path, command):
    """`make test` gives XLA lighter flags, and the cache keeps the two kinds of program apart."""
    environment = {key: value for key, value in os.environ.items() if key != "XLA_FLAGS"}
    run = command("example", "three-story", "-o", tmp_path, "--json", env=environment)
    assert run.returncode == 0, run.stderr
    assert_as_before("three-story", run.stdout)
