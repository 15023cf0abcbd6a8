import json
import math
from dataclasses import replace

import numpy as np
import pytest
from hybrid_braces import LIMITS, braced, law, whole_in_opensees, worst_nrmse
from hybrid_rigs import quake, read_history, start_lab
from scipy.signal import lsim

import swaylab
from swaylab import Actuator, Coupling, InputError, Link, Loop, Matrices, Setup, Specimen, hybrid_test
from swaylab.hybrid.laboratory import VirtualLaboratory
from swaylab.records.writing import write_record

SPRINGS = np.array([1.5e6, 1e6])
TWO = braced({1: {"stiffness": SPRINGS[0]}, 3: {"stiffness": SPRINGS[1]}}, 0.005)
STUDY = """
[structure]
kind = "shear-building"
stories = 3
mass = "2 t"
stiffness = "600 kN/m"
damping = "2.5 kN s/m"
[[specimen]]
stiffness = "1500 kN/m"
[[specimen]]
stiffness = "1000 kN/m"
story = 3
[actuator]
stroke = "100 mm"
[loop]
dt = "5 ms"
"""


def exact(mass, damping, stiffness, record, dt):
    """The displacements of a linear structure that the ground carries whole."""
    n, ground = len(mass), record["ag"].values
    a = np.block([[0 * mass, np.eye(n)], [-np.linalg.solve(mass, np.hstack([stiffness, damping]))]])
    system = a, np.r_[np.zeros(n), -np.ones(n)][:, None], np.eye(n, 2 * n), np.zeros((n, 1))
    time = np.arange(round((len(ground) - 1) * record.dt / dt) + 1) * dt
    return lsim(system, np.interp(time, record.dt * np.arange(len(ground)), ground), time)[1]


@pytest.mark.slow
def test_two_yielding_specimens_move_as_the_whole_structure(opensees):
    laws = {1: law("bouc-wen"), 2: law("bilinear", 0.8, 0.7, 1)}
    outcome = hybrid_test(braced(laws), quake(peak=3))
    true = whole_in_opensees(opensees, laws, quake(peak=3), 0.002, 4)
    assert (np.abs(outcome.history.command).max(axis=0) > 0.008).all()
    assert worst_nrmse(true, outcome.history.motion) < 0.2
    assert worst_nrmse(true, outcome.reference.motion) < 0.2


def test_a_coupled_specimen_on_a_sway_and_a_rotation_moves_as_the_whole_structure():
    mass, stiffness = np.diag([2e3, 300]), np.array([[9e5, -2e5], [-2e5, 4e5]])
    rows, own = np.array([[1, 0.3], [1, -0.3]]), np.array([[2e5, -8e4], [-8e4, 1e5]])
    setup = Setup(
        structure=Matrices(mass_matrix=mass, stiffness_matrix=stiffness, damping_matrix=2e-3 * stiffness),
        specimen=[
            Specimen(dofs=[1, 2], weights=[1, arm], stiffness=k, damping=1e-3 * k, mass=4, length_scale=2)
            for arm, k in zip(["300 mm", "-0.3 m"], own.diagonal(), strict=True)
        ],
        coupling=[Coupling(between=[1, 2], stiffness=-8e4, damping=-80, mass=2)],
        loop=Loop(dt=0.001),
    )
    added, inertia = 2 * rows.T @ own @ rows, 2 * rows.T @ [[4, 2], [2, 4]] @ rows
    true = exact(mass + inertia, 2e-3 * stiffness + 1e-3 * added, stiffness + added, quake(duration=2), 0.001)
    outcome = hybrid_test(setup, quake(duration=2))
    history, reference = outcome.history, outcome.reference
    np.testing.assert_allclose(reference.motion, true, atol=1e-7)
    np.testing.assert_allclose(history.command, true @ rows.T / 2, atol=3e-3 * np.abs(true).max())
    np.testing.assert_allclose(4 * history.force, reference.force, atol=0.01 * np.abs(reference.force).max())


def test_dofs_place_a_specimen_as_a_story_does():
    places = [Specimen(dofs=["ground", 1], stiffness=SPRINGS[0]), Specimen(dofs=[2, 3], stiffness=SPRINGS[1])]
    by_dofs, by_story = (hybrid_test(s, quake()).history for s in (replace(TWO, specimen=places), TWO))
    np.testing.assert_array_equal(by_dofs.force, by_story.force)


def test_a_function_takes_and_returns_arrays():
    own = hybrid_test(TWO, quake()).history
    forces = hybrid_test(TWO, quake(), connect=lambda x, time: SPRINGS * x).history
    both = hybrid_test(TWO, quake(), connect=lambda x, time: (x, SPRINGS * x)).history
    np.testing.assert_allclose([forces.force, both.force], [own.force] * 2, atol=1e-6)
    assert both.displacement_measured and not forces.displacement_measured
    for answer in (1.0, [1.0] * 3, None):
        trip = hybrid_test(TWO, quake(), connect=lambda x, time, answer=answer: answer).history.trip
        assert trip.cause == "callback"


@pytest.mark.parametrize(
    ("limits", "fault", "cause"),
    [
        ({"stroke": 1e-3}, None, "stroke"),
        ({"max_velocity": 0.01}, None, "velocity"),
        ({"max_force": 1e3}, None, "force"),
        ({}, lambda x, force: (x, math.nan), "signal"),
        ({}, lambda x, force: (0.0, force), "frozen"),
        ({}, lambda x, force: (x, 7.0), "frozen"),
    ],
)
def test_a_fault_of_the_second_actuator_holds_both(tmp_path, limits, fault, cause):
    sent = []

    def laboratory(x, time):
        sent.append(x.copy())
        force = SPRINGS * x
        if fault and time > 1:
            x[1], force[1] = fault(x[1], force[1])
        return x, force

    setup = replace(TWO, actuator=[Actuator(**LIMITS), Actuator(**LIMITS | limits)])
    outcome = hybrid_test(setup, quake(), connect=laboratory, output=tmp_path)
    trip = json.loads((tmp_path / "result.json").read_text())["trip"]
    assert (trip["cause"], trip["actuator"]) == (cause, 2) and "actuator 2" in outcome.stop
    np.testing.assert_array_equal(read_history(tmp_path)[1:, [1, 4]], sent)
    assert np.abs(sent)[:, 1].max() <= setup.actuators[1].stroke
    assert [f"actuator.2.{key}" in outcome.warnings[0].message for key in limits] == [True] * len(limits)


def test_negative_damping_at_the_second_actuator_trips_as_an_oscillation():
    def laboratory(x, time):
        earlier.append(x)
        return SPRINGS * x - [0, 1.5e4] * (x - earlier[-2]) / 0.005

    earlier = [np.zeros(2)]
    trip = hybrid_test(TWO.idealised(), quake(), connect=laboratory).history.trip
    assert (trip.cause, trip.actuator) == ("oscillation", 2)


@pytest.mark.parametrize(
    "link", [{}, {"sizes": "4 4 4 0 1 4 0 0 4 0 64", "dof": [2, 4]}], ids=["strokes", "both ends"]
)
def test_two_actuators_over_the_wire_are_the_virtual_ones(link):
    address, served = start_lab(TWO)
    setup, short = (
        replace(TWO, link=Link(length_unit="mm", force_unit="kN", timeout=60, **link)),
        quake(duration=0.4),
    )
    remote, own = hybrid_test(setup, short, connect=address).history, hybrid_test(TWO, short).history
    np.testing.assert_allclose([remote.force, remote.measured], [own.force, own.measured], atol=1e-8)
    assert served.result(30).steps == 80


@pytest.mark.slow
def test_the_coupled_compensator_undoes_what_one_for_each_actuator_cannot():
    time = 0.005 * np.arange(1, 2401)
    waves = np.sin(np.outer(time, [7, 13, 10, 17])) * np.minimum(time, 1)[:, None]
    targets = 2e-3 * waves.reshape(-1, 2, 2).sum(axis=2)

    def error(compensator):
        lag = {"numerator": [50], "denominator": [1, 50]}
        actuators = [
            Actuator(transfer=lag, cross=[{**lag, "from": other, "numerator": [10]}], compensator=compensator)
            for other in (2, 1)
        ]
        laboratory = VirtualLaboratory(replace(TWO, actuator=actuators))
        actual = np.array([laboratory.impose(x, t) for x, t in zip(targets, time, strict=True)])[..., 2]
        return np.std((actual - targets)[1200:]) / np.std(targets)

    assert error("coupled-ats") < 0.01 and error("ats") > 0.1


def test_a_study_with_two_specimens_writes_each_one_s_columns(tmp_path):
    (tmp_path / "study.toml").write_text(STUDY)
    for _ in range(2):
        outcome = hybrid_test(tmp_path / "study.toml", quake(), output=tmp_path)
    written = swaylab.read(tmp_path / "history.csv")
    np.testing.assert_array_equal(
        written["actuator.2.force"].values, hybrid_test(TWO, quake()).history.force[:, 1]
    )
    np.testing.assert_array_equal(written["floor.3.displacement"].values, outcome.history.motion[:, 2])
    np.testing.assert_array_equal(
        np.column_stack(list(outcome._columns().values()))[:, 1:], read_history(tmp_path)[:, 1:]
    )
    assert len(json.loads((tmp_path / "result.json").read_text())["actuators"]) == 2
    assert "Specimen 2: loops" in (tmp_path / "report.html").read_text()


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        ("[actuator]", "[[actuator]]", "2 specimens and 1 actuators"),
        ("story = 3", "story = 4", "specimen.2.story is 4"),
        ("story = 3", "dofs = [1, 9]", "specimen.2.dofs has 9"),
        ("story = 3", "dofs = [2, 2]", "specimen.2 is never stretched"),
        ("story = 3", "dofs = [1, 2, 3]", "specimen.2: give weights"),
        ("story = 3", "story = 3\ndofs = [1]", "one or the other"),
        ("story = 3", 'direction = "y"', "along x alone"),
        ("[loop]", "[[coupling]]\nbetween = [1, 3]\n[loop]", "two of the 2 specimens"),
        ("[loop]", '[[coupling]]\nbetween = [1, 2]\nstiffness = "2 MN/m"\n[loop]', "give out energy"),
        ("[loop]", "cross = [{ from = 1, numerator = [1], denominator = [1] }]\n[loop]", "another actuator"),
        ("[loop]", '[link]\nsizes = "1 1 0 0 0 1 0 0 1 0 64"\n[loop]', "for 2 actuators"),
        ("[loop]", "[link]\ndof = [1, 1]\n[loop]", "none twice"),
    ],
)
def test_a_bad_study_is_refused(tmp_path, old, new, words):
    (tmp_path / "study.toml").write_text(STUDY.replace(old, new))
    with pytest.raises(InputError, match=f"study.toml: .*{words}"):
        hybrid_test(tmp_path / "study.toml", quake())


def test_each_actuator_needs_its_limits_and_a_surrogate_refuses_several():
    with pytest.raises(InputError, match=r"give actuator\.2\.max_velocity, actuator\.2\.max_force"):
        replace(TWO, actuator=[Actuator(**LIMITS), Actuator(stroke=1)]).require_ready_to_connect()
    with pytest.raises(InputError, match=r"a surrogate serves one specimen.*2 specimens"):
        hybrid_test(TWO, quake(), surrogate="model.sway")


def test_no_surrogate_is_trained_for_several_specimens(tmp_path):
    write_record(quake(duration=1), tmp_path / "quake.csv")
    method = '[records]\ntrain = ["quake.csv"]\n[method]\nname = "hybrid-surrogate"'
    (tmp_path / "study.toml").write_text(STUDY + method)
    with pytest.raises(InputError, match="a surrogate serves one specimen"):
        swaylab.fit(tmp_path / "study.toml", output=tmp_path / "out")
