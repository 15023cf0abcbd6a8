"""The runner on work that has nothing to do with suites."""

import numpy as np
import pytest

from swaylab.base.cores import cores
from swaylab.runner.checkpoints import Checkpoints, digest
from swaylab.runner.mapping import resumable_map


def squared(number):
    return {"square": np.array([number**2]), "about": {"pair": (number, "é")}}


def run(folder, numbers, job="squares", work=squared):
    checkpoints = Checkpoints(folder, digest(job))
    with resumable_map(work, numbers, digest, checkpoints) as finished:
        done = list(finished)
    checkpoints.prune()
    assert [task.result["square"][0] for task in done] == [number**2 for number in numbers]
    assert [task.result["about"] for task in done] == [{"pair": [number, "é"]} for number in numbers]
    return [task.item for task in done if not task.resumed]


def test_a_grown_list_does_only_its_new_items(tmp_path):
    assert run(tmp_path, range(1, 9)) == list(range(1, 9))
    (tmp_path / "notes.txt").write_text("mine")
    assert run(tmp_path, [0, 1, 2, 3, 9]) == [0, 9]
    assert len(list(tmp_path.glob("*.npz"))) == 5 and (tmp_path / "notes.txt").exists()
    assert run(tmp_path, [0, 1], job="another") == [0, 1]


def test_a_damaged_checkpoint_is_done_again(tmp_path):
    run(tmp_path, [1000])
    (path,) = tmp_path.iterdir()
    whole = path.read_bytes()
    for damaged in (b"", whole[:-30], whole.replace(np.array([1000**2]).tobytes(), bytes(8))):
        path.write_bytes(damaged)
        assert run(tmp_path, [1000]) == [1000]


def test_an_error_keeps_what_came_before_it(tmp_path):
    with pytest.raises(ZeroDivisionError):
        run(tmp_path, [2, 1, 0], work=lambda number: squared(number + 0 // number))
    assert run(tmp_path, [2, 1, 0]) == [0]


def test_items_are_drawn_only_as_workers_come_free(tmp_path):
    numbers = iter(range(10**9))
    with resumable_map(squared, numbers, digest, Checkpoints(tmp_path, "")) as finished:
        assert next(finished).item == 0
    assert next(numbers) == 2 * cores() + 1
