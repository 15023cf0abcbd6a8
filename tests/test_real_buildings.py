"""The generated buildings that judge the fits agree with solvers and formulas that they do not use."""

import numpy as np
import pytest
from real_buildings import eccentric_building, shear_building, sized_frame
from real_events import with_faults
from real_frames import Frame, frame_response, lateral_stiffness, on_soil
from real_motions import generated_motion, linear_response

pytest.importorskip("openseespy.opensees")


@pytest.mark.parametrize("system", ["frame", "wall", "dual"])
def test_a_condensed_frame_on_soil_moves_as_it_does_in_opensees(system):
    frame, _, masses = sized_frame(np.random.default_rng(0), system, 4)
    frame, masses = on_soil(frame, masses, 0.1, 0.3), np.r_[masses[0], masses]
    ground, mass, stiffness = generated_motion(0)[:300], np.diag(masses), lateral_stiffness(frame)
    exact = linear_response(mass, 0.5 * mass + 0.002 * stiffness, stiffness, np.ones((5, 1)), ground)
    for ours, theirs in zip(exact, frame_response(frame, masses, (0.5, 0.002), ground, 8), strict=True):
        assert np.abs(ours - theirs).max() < 0.005 * np.abs(ours).max()


def test_a_wall_on_soil_has_the_textbook_flexibility():
    wall = Frame(np.array([3.0]), 0, 0.0, None, None, None, np.array([7e9]), np.array([2e9]), (5e9, 9e9))
    tip = np.linalg.inv(lateral_stiffness(wall))[1, 1]
    assert tip == pytest.approx(3**3 / (3 * 7e9) + 3 / 2e9 + 1 / 5e9 + 3**2 / 9e9, rel=1e-6, abs=0)


def test_shaking_one_way_twists_an_eccentric_building():
    event = eccentric_building(0, stories=3).shake(generated_motion(0, components=2) * [0, 1], noise=0)
    east, west = event.signals["floor3_east"], event.signals["floor3_west"]
    assert np.std(east - west) > 0.1 * np.std(east)
    assert (east + west) / 2 == pytest.approx(event.accelerations[:, -1, 1])


def test_a_late_clock_is_listed_as_positive():
    clean = shear_building(0).shake(generated_motion(0), noise=0)
    late = with_faults(clean, "logger-clock")
    match = np.correlate(late.signals["floor1"], clean.signals["floor1"], "full")
    assert 0.01 * (match.argmax() - len(match) // 2) == pytest.approx(late.faults[0]["value"], abs=0.005)
