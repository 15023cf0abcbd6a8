import jax
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sequence_records import DT, channels, event

from swaylab.methods.papers.sequence.batches import Example, Minibatches, hold_out, whole
from swaylab.methods.papers.sequence.losses import WEIGHTS, Physics, first_difference, second_difference
from swaylab.study.roles import with_roles

QUANTITIES = {"ground": "acceleration", "y": "displacement", "v": "velocity", "a": "acceleration"}


def example(record, names="yva"):
    ground = np.zeros((record.samples, 3))
    ground[:, 2] = record["ground"].values
    return Example(record.name, record.stack(["ground"]), record.stack(names), ground)


def terms_of(names, frame, heads):
    """The physics terms of a network that put out `heads(y, v, a)`, where `names` were measured."""
    record = event(0, 200, frame=frame)
    stated = {n: c.model_copy(update={"quantity": QUANTITIES[n]}) for n, c in channels(names, frame).items()}
    examples = [example(record, names)]
    physics = Physics.of(list(WEIGHTS), with_roles(stated, None), examples, np.ones(len(names)), DT)
    losses = jax.jit(physics.losses)

    def terms(change):
        values = np.zeros((record.samples, 1, physics.heads), np.float32)
        values[:, 0, physics.head[0]] = np.stack(change(*record.stack("yva").T), axis=1) / physics.scale[0]
        found = losses(values, whole(examples))
        return {term: float(found[term]) / WEIGHTS[term] / examples[0].weight for term in found}

    return [terms(change) for change in heads]


@pytest.mark.parametrize(("names", "frame"), [("yva", "relative"), ("a", "relative"), ("a", "absolute")])
def test_the_true_motion_satisfies_the_physics_and_a_wrong_one_does_not(names, frame):
    heads = [lambda y, v, a: (y, v, a), lambda y, v, a: (np.roll(y, 30), v, a)]
    true, wrong = terms_of(names, frame, heads)
    assert max(true.values()) < 2e-3
    assert min(wrong["velocity"], wrong["acceleration"], wrong["motion"]) > 0.1
    # The published term does not involve the state at all.
    assert wrong["motion-literal"] < 1e-10


def test_the_stencils_are_of_fourth_order():
    def errors(dt):
        time = dt * np.arange(round(7 / dt))
        y, inner = np.sin(time), time[2:-2]
        both = first_difference(y, dt) - np.cos(inner), second_difference(y, dt) + np.sin(inner)
        return np.abs(both).max(axis=1)

    np.testing.assert_allclose(errors(0.2) / errors(0.1), 16, rtol=0.05)


@given(st.lists(st.floats(0.01, 100), min_size=3, max_size=60, unique=True))
def test_validation_takes_whole_records_and_never_the_strongest(peaks):
    examples = [Example("", np.ones((2, 1)), np.full((2, 1), peak), np.zeros((2, 3))) for peak in peaks]
    training, validation = hold_out(examples)
    assert validation and len(training) + len(validation) == len(set(training) | set(validation)) == len(
        peaks
    )
    assert examples[np.argmax(peaks)] in training


@given(st.lists(st.integers(50, 400), min_size=2, max_size=5), st.integers(0, 1000))
def test_batches_keep_their_shape_and_pair_each_input_with_its_response(lengths, step):
    ramps = [1.0 + np.arange(length)[:, None] for length in lengths]
    examples = [Example("", ramp, 2 * ramp, np.zeros((len(ramp), 3))) for ramp in ramps]
    batch = Minibatches(
        examples, size=2, window=100, sign_flips=True, rescale=1, extra_motions=1, seed=0
    ).draw(step)
    assert batch.inputs.shape == (min(100, max(lengths)), 3, 1)
    assert list(batch.measured) == [1, 1, 0]
    np.testing.assert_array_equal(batch.targets[:, :2], 2 * batch.inputs[:, :2])
    assert not batch.weights[:, :2][batch.inputs[:, :2, 0] == 0].any()
    from_mid_record = np.abs(batch.inputs[0, :2, 0]) > 1
    assert not batch.weights[:20, :2][:, from_mid_record].any()


def test_rescaled_records_stay_within_the_factor_and_weigh_the_same():
    examples = [Example("", np.ones((50, 1)), np.ones((50, 1)), np.ones((50, 3))) for _ in range(20)]
    batch = Minibatches(
        examples, size=20, window=50, sign_flips=False, rescale=2, extra_motions=0, seed=0
    ).draw(0)
    assert 0.5 <= batch.inputs.min() < 0.8 and 1.25 < batch.inputs.max() <= 2
    np.testing.assert_array_equal(batch.targets, batch.inputs)
    np.testing.assert_allclose(batch.weights * batch.targets[..., 0] ** 2, examples[0].weight, rtol=1e-5)
