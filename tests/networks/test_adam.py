from contextlib import nullcontext

import numpy as np
import pytest

from swaylab.base import progress
from swaylab.base.errors import RunError
from swaylab.estimation.adam import train
from swaylab.estimation.problem import CHECKPOINT


def loss(weight, target):
    return {"error": (weight - target) ** 2}


def noisy_target(step):
    return np.float32(3 + 0.1 * np.sin(step))


def run(batch=noisy_target, **options):
    return train(loss, np.float32(0), batch, steps=100, learning_rate=0.2, **options)


def interrupted(step):
    if step == 45:
        raise KeyboardInterrupt
    return noisy_target(step)


def test_it_descends_and_reports_each_step():
    done = []

    def display(label, total):
        return nullcontext(done.append)

    with progress.shown_by(display):
        trained = run()
    assert trained.weights == pytest.approx(3, abs=0.05)
    assert sum(done) == len(trained.terms["error"]) == 100


def test_the_weights_that_validate_best_are_kept():
    trained = run(validate=lambda weight: abs(float(weight) - 1.5))
    assert 0 < trained.best_step < 100
    assert abs(trained.weights - 1.5) == pytest.approx(trained.validation.min())


def test_a_resumed_run_ends_as_an_unbroken_one(tmp_path):
    with pytest.raises(KeyboardInterrupt):
        run(interrupted, scratch=tmp_path)
    resumed, unbroken = run(scratch=tmp_path), run()
    assert resumed.resumed_at == 40
    assert resumed.weights == unbroken.weights
    np.testing.assert_array_equal(resumed.terms["error"], unbroken.terms["error"])
    assert not (tmp_path / CHECKPOINT).exists()


@pytest.mark.parametrize("fault", ["another task", "cut short"])
def test_an_unusable_checkpoint_is_not_resumed(tmp_path, fault):
    with pytest.raises(KeyboardInterrupt):
        run(interrupted, scratch=tmp_path, identity="one")
    path = tmp_path / CHECKPOINT
    if fault == "cut short":
        path.write_bytes(path.read_bytes()[:500])
    assert run(scratch=tmp_path, identity="other" if fault == "another task" else "one").resumed_at == 0


def test_a_nan_stops_the_run_and_the_last_good_checkpoint_stays(tmp_path):
    with pytest.raises(RunError, match=r"NaN or infinite at step 26 .*checkpoint\.npz"):
        run(lambda step: np.float32("nan") if step == 25 else noisy_target(step), scratch=tmp_path)
    assert run(scratch=tmp_path).resumed_at == 20
