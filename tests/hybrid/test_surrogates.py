from dataclasses import replace

import jax
import numpy as np
import pytest
from hybrid_rigs import SETUP, STIFFNESS, STUDY, quake, rigged

import swaylab
from swaylab import InputError, Loop, Record, Specimen, hybrid_test
from swaylab.hybrid.shaking import Shaking
from swaylab.jobs.example import write_example
from swaylab.methods.papers.deep_lstm import leaky_substructure
from swaylab.records.writing import write_record
from swaylab.study.hybrid import read_hybrid
from swaylab.study.study import read_study

pytestmark = pytest.mark.slow

COARSE = STUDY.replace('"5 ms"', '"20 ms"')
YIELDING = COARSE.replace(
    "[specimen]", 'spring = "bilinear"\nyield_force = "500 N"\nhardening = 0.1\n[specimen]'
)
YIELD_DRIFT = 0.005
RECORDED = """
[specimen]
stiffness = "300 kN/m"
[loop]
dt = "20 ms"
[channels]
ag = { at = "ground" }
brace = {}
roof = { at = 1, frame = "relative" }
"""
UNSEEN = quake(9, duration=6)


def fitted(folder, study, method, records=None):
    """The fit of a study to all the records but the last, and its set-up."""
    *train, test = records or [quake(seed, duration=6) for seed in (1, 2, 3, 9)]
    for name, record in [*((f"train-{n}", record) for n, record in enumerate(train)), ("test", test)]:
        write_record(record, folder / f"{name}.csv")
    path = folder / "study.toml"
    path.write_text(f'{study}[records]\ntrain = "train-*.csv"\ntest = "test.csv"\n[method]\n{method}')
    return swaylab.fit(path, output=folder), read_hybrid(read_study(path))


def recording(seed, factor, sign=1):
    ground = quake(seed, duration=6)
    whole = swaylab.Oscillator(mass=1000, stiffness=1e5 + factor * STIFFNESS, damping=800)
    roof = swaylab.simulate(whole, ground)["displacement"].values
    signals = {"ag": ground["ag"].values, "brace": sign * factor * STIFFNESS * roof, "roof": roof}
    return Record.from_arrays(signals, 0.01, {"ag": "m/s2", "brace": "N", "roof": "m"})


@pytest.fixture(scope="module")
def trained(tmp_path_factory):
    folder = tmp_path_factory.mktemp("surrogate")
    return *fitted(folder, YIELDING, 'name = "hybrid-surrogate"\nsteps = 12'), folder / "model.sway"


@pytest.fixture(scope="module")
def lstm(tmp_path_factory):
    folder = tmp_path_factory.mktemp("lstm")
    records = [quake(seed, duration=6) for seed in (1, 2, 9)]
    return *fitted(
        folder, COARSE, 'name = "deep-lstm"\nlookback = 4\nepochs = 6', records
    ), folder / "model.sway"


@pytest.mark.parametrize(
    ("specimen", "most"),
    [
        ({"stiffness": 0.8 * STIFFNESS}, 0.3),
        ({"stiffness": 1.2 * STIFFNESS}, 0.3),
        ({"spring": "bouc-wen", "stiffness": STIFFNESS, "yield_force": 2500, "hardening": 0.1}, 2),
    ],
)
def test_the_surrogate_follows_an_unseen_specimen_in_closed_loop(trained, specimen, most):
    _, setup, path = trained
    outcome = hybrid_test(replace(setup, specimen=Specimen(**specimen)), UNSEEN, surrogate=path)
    assert np.abs(outcome.reference.motion).max() > 1.5 * YIELD_DRIFT
    assert outcome.errors["nrmse"] < most


def test_test_motions_are_scored_against_the_whole_structure(trained):
    (score,) = (score for score in trained[0].scores if score.split == "test")
    assert score.r2 > 0.999 > score.baselines["linear-filter"]


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"loop": Loop(dt=0.01)}, "loop.dt = 0.02 s, not 0.01 s"),
        ({"specimen": Specimen(stiffness=STIFFNESS, length_scale=2)}, "length_scale = 1, not 2"),
        ({"specimen": Specimen(stiffness=STIFFNESS, angle="30 deg")}, "angle = 0 deg, not 30 deg"),
    ],
)
def test_a_surrogate_for_another_test_is_refused(trained, change, words):
    with pytest.raises(InputError, match=words):
        hybrid_test(replace(trained[1], **change), UNSEEN, surrogate=trained[2])


def test_a_surrogate_out_of_its_depth_is_warned_of(trained):
    _, setup, path = trained
    assert "extrapolation" in [w.code for w in hybrid_test(setup, UNSEEN, surrogate=path, scale=8).warnings]
    heavier = replace(setup, structure=setup.structure.with_values({"mass": 1300.0}))
    assert [w.code for w in hybrid_test(heavier, UNSEEN, surrogate=path).warnings] == ["poor-fit"]


def test_a_surrogate_trained_on_a_delay_needs_no_compensator(tmp_path, trained):
    fit, setup = fitted(tmp_path, YIELDING, 'name = "hybrid-surrogate"\nsteps = 8\ndelay = "28 ms"')
    late = replace(setup, actuator=rigged(delay=0.028).actuator)
    assert hybrid_test(late, UNSEEN, surrogate=trained[2]).stop
    outcome = hybrid_test(late, UNSEEN, surrogate=fit)
    assert outcome.errors["nrmse"] < 1
    assert abs(outcome.criteria["J1"]) < 0.5
    with pytest.raises(InputError, match="compensator"):
        hybrid_test(replace(setup, actuator=rigged(compensator="ats").actuator), UNSEEN, surrogate=fit.model)


def test_a_surrogate_learns_two_stories(tmp_path):
    study = COARSE.replace('"oscillator"', '"shear-building"\nstories = 2').replace(
        "[specimen]", "[specimen]\nstory = 2"
    )
    fit, setup = fitted(tmp_path, study, 'name = "hybrid-surrogate"\nsteps = 4\nlags = 3')
    found = hybrid_test(
        replace(setup, specimen=Specimen(stiffness=3.5e5, story=2)), UNSEEN, surrogate=fit.model
    )
    assert max(found.criteria["J4"], found.criteria["J6"]) < 3


def test_a_surrogate_learns_from_records_with_no_structure(tmp_path):
    records = [recording(*pair) for pair in [(1, 0.75), (2, 1.25), (3, 1.05), (9, 1.0)]]
    fit, setup = fitted(tmp_path, RECORDED, 'name = "hybrid-surrogate"\nsteps = 6', records)
    assert min(score.r2 for score in fit.scores) > 0.999
    assert not fit.warnings
    assert hybrid_test(setup, UNSEEN, surrogate=fit.model).reference is None
    known = replace(SETUP, loop=setup.loop, specimen=Specimen(stiffness=0.85 * STIFFNESS))
    assert hybrid_test(known, UNSEEN, surrogate=fit.model).errors["nrmse"] < 0.3


def test_records_of_one_specimen_are_warned_of(tmp_path):
    fit, _ = fitted(
        tmp_path, RECORDED, 'name = "hybrid-surrogate"\nsteps = 1', [recording(1, 1), recording(9, 1)]
    )
    assert "not-identifiable" in [warning.code for warning in fit.warnings]


@pytest.mark.parametrize(
    ("study", "sign", "words"),
    [
        (RECORDED, -1, "tension is positive"),
        (RECORDED.replace("brace = {}", ""), 1, "the specimen's force"),
        (RECORDED.replace("at = 1", "at = 2"), 1, "from at = 1 upwards"),
        (RECORDED.replace('"20 ms"', '"5 ms"'), 1, "record it at loop.dt or finer"),
        (RECORDED[RECORDED.index("[channels]") :], 1, "add .specimen. and .loop."),
    ],
    ids=["sign", "no force", "floor", "step", "no tables"],
)
def test_unsuitable_records_are_refused(tmp_path, study, sign, words):
    with pytest.raises(InputError, match=words):
        fitted(tmp_path, study, 'name = "hybrid-surrogate"', [recording(1, 1, sign), recording(9, 1)])


def test_deep_lstm_has_the_papers_size(lstm):
    assert sum(leaf.size for leaf in jax.tree.leaves(lstm[0].model.closed)) == 25_951


def test_first_follows_the_reference_whatever_the_specimen_does(lstm):
    fit, setup, _ = lstm
    first, closed = (
        [
            hybrid_test(
                setup, UNSEEN, surrogate=fit.model, feedback=feedback, connect=lambda x, t, k=k: k * x
            )
            for k in (STIFFNESS, 0.5 * STIFFNESS)
        ]
        for feedback in ("first", "closed")
    )
    assert "uses the reference" in first[0].computed
    assert max(outcome.errors["nrmse"] for outcome in first) < 0.4 * first[0].errors["nrmse_of_zero"]
    assert closed[1].errors["nrmse"] > 0.6 * closed[1].errors["nrmse_of_zero"]


def test_only_first_and_last_are_given_the_reference(lstm, trained):
    shaking, reference = Shaking.of(UNSEEN["ag"], 0.02), hybrid_test(lstm[1], UNSEEN).reference
    model = lstm[0].model
    drives = [model.substructure(shaking).drive, leaky_substructure(model, shaking, "last", reference).drive]
    np.testing.assert_array_equal(drives[0][:, 0], drives[1][:, 0])
    np.testing.assert_array_equal(drives[1][:, 1], reference.force[1:])
    assert drives[0].shape[1] == 1
    with pytest.raises(InputError, match="runs only closed"):
        hybrid_test(trained[1], UNSEEN, surrogate=trained[2], feedback="first")


def test_the_example_is_ready_for_a_laboratory(tmp_path):
    setup = read_hybrid(read_study(write_example("braced-frame", tmp_path)))
    setup.require_ready_to_connect()
    assert not hybrid_test(setup, tmp_path / "later" / "quake-7.csv").stop
