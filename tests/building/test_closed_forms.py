"""A building against statics, and against matrices that are put together frame by frame."""

import numpy as np
import pytest
from scipy import linalg, signal

import swaylab
from swaylab import Building, Channel, Record

DT = 0.01
TIME = DT * np.arange(600)
PULSES = [np.sin(np.pi * TIME / 6) ** 2 * np.sin(omega * TIME) for omega in (9, 14, 23)]
PLAN, MASSES, CENTRE, RADIUS = (30.0, 16.0), (3e5, 2e5), (1.0, -0.5), 9.0
# Each frame's axis, its place, and its stiffness in each story.
FRAMES = [((1, 0), (0, -8), 2e7), ((1, 0), (0, 8), 5e7), ((0, 1), (-15, 0), 6e7), ((0, 1), (15, 0), 3e7)]
SHEAR = {"bending": False, "overturning": False}


def along(axis, place, floor):
    """The weights of (x1, x2, y1, y2, twist1, twist2) in the motion of a point."""
    turned = np.array([-place[1], place[0]])
    return np.kron([*axis, np.dot(axis, turned)], np.arange(1, 3) == floor)


def matrices():
    # Four point masses have the floor's centre and radius of gyration.
    points = np.array(CENTRE) + RADIUS * np.array([(1, 0), (-1, 0), (0, 1), (0, -1)])
    mass = sum(
        m / 4 * np.outer(*[along(axis, point, floor)] * 2)
        for floor, m in enumerate(MASSES, 1)
        for point in points
        for axis in np.eye(2)
    )
    stiffness = sum(
        k * np.outer(*[along(axis, place, floor) - along(axis, place, floor - 1)] * 2)
        for axis, place, k in FRAMES
        for floor in (1, 2)
    )
    squares, shapes = linalg.eigh(stiffness, mass)
    return mass, mass @ shapes * 0.08 * np.sqrt(squares) @ shapes.T @ mass, stiffness


def eccentric(**keys):
    ex, ey = 8 * 3 / 7, -15 * 3 / 9
    twist = 7e7 * (8**2 - ex**2) + 9e7 * (15**2 - ey**2)
    return Building(
        **{"stories": 2, "height": 3.5, "mass": MASSES, "plan": PLAN, "modal_damping": 0.04, **SHEAR, **keys},
        x={"stiffness": 7e7, "eccentricity": ex},
        y={"stiffness": 9e7, "eccentricity": ey},
        twist={"stiffness": twist},
        centre_of_mass=CENTRE,
        radius_of_gyration=RADIUS,
    )


def exact(ground=(0, 0, 0), forces=0.0, start=None):
    """Relative displacements and absolute accelerations, under the ground's x, y and twist."""
    mass, damping, stiffness = matrices()
    carried = np.repeat(np.column_stack([0 * TIME + part for part in ground]), 2, axis=1)
    a = np.vstack([np.eye(6, 12, 6), -np.linalg.solve(mass, np.hstack([stiffness, damping]))])
    pushed = (forces + 0 * carried) @ np.linalg.inv(mass)
    state = signal.lsim((a, np.eye(12, 6, -6), np.eye(12), np.zeros((12, 6))), pushed - carried, TIME, start)[
        1
    ]
    return state[:, :6], state @ a[6:].T + pushed


def simulated(building, channels, **signals):
    return swaylab.simulate(building, Record.from_arrays(signals, DT), channels)


def ground(direction="x", plan=None):
    return Channel(unit="m/s2", at="ground", direction=direction, plan=plan)


def felt(at, direction="x", plan=None):
    return Channel(unit="m/s2", at=at, frame="absolute", direction=direction, plan=plan)


def close(values):
    return pytest.approx(values, abs=1e-6 * np.abs(values).max())


@pytest.mark.parametrize(
    ("direction", "axis"),
    [("x", (1, 0)), ("-x", (-1, 0)), ("y", (0, 1)), ("30 deg", (0.75**0.5, 0.5)), ("-90 deg", (0, -1))],
)
def test_a_sensor_reads_along_its_direction_at_its_place(direction, axis):
    drift = Channel(unit="m", at=2, frame="relative", of="story", direction=direction, plan=(-9, 7))
    channels = {"e": ground(), "n": ground("y"), "a": felt(2, direction, (12, -5)), "d": drift}
    response, (u, a) = simulated(eccentric(), channels, e=PULSES[0], n=PULSES[1]), exact((*PULSES[:2], 0))
    assert response["a"].values == close(a @ along(axis, (12, -5), 2))
    assert response["d"].values == close(u @ (along(axis, (-9, 7), 2) - along(axis, (-9, 7), 1)))


def test_several_ground_sensors_give_its_sways_and_twist():
    x, y, twist = PULSES[0], PULSES[1], 0.03 * PULSES[2]
    channels = {"p": ground("x", (0, 8)), "q": ground("-x", (0, -8)), "r": ground("y", (5, 0))}
    readings = {"p": x - 8 * twist, "q": -x - 8 * twist, "r": y + 5 * twist}
    response = simulated(eccentric(), channels | {"a": felt(2, "y", (15, 0))}, **readings)
    assert response["a"].values == close(exact((x, y, twist))[1] @ along((0, 1), (15, 0), 2))


def test_two_ground_sensors_side_by_side_are_averaged():
    channels = {"p": ground(), "q": ground(), "a": felt(2)}
    response = simulated(eccentric(), channels, p=PULSES[0] + PULSES[1], q=PULSES[0] - PULSES[1])
    assert response["a"].values == close(exact((PULSES[0], 0, 0))[1][:, 1])


def test_one_ground_sensor_at_an_angle_shakes_along_itself():
    response = simulated(eccentric(), {"g": ground("30 deg"), "a": felt(1, "y")}, g=PULSES[0])
    assert response["a"].values == close(exact((0.75**0.5 * PULSES[0], 0.5 * PULSES[0], 0))[1][:, 2])


def test_with_no_channels_it_is_shaken_along_x_and_sways_across_too():
    motion = Record.from_arrays({"quake": PULSES[0]}, DT, {"quake": "m/s2"})
    response = swaylab.simulate(eccentric(), motion)
    assert response["floor.2.y.displacement"].values == close(exact((PULSES[0], 0, 0))[0][:, 3])


def test_a_force_off_the_centre_twists_it():
    channels = {"f": Channel(unit="N", at=2, direction="-y", plan=(10, 3)), "a": felt(1, "x", (0, 8))}
    forces = np.outer(1e5 * PULSES[1], along((0, -1), (10, 3), 2))
    response = simulated(eccentric(), channels, f=1e5 * PULSES[1])
    assert response["a"].values == close(exact(forces=forces)[1] @ along((1, 0), (0, 8), 1))


def test_it_swings_freely_from_an_initial_state():
    start = np.array([1, 2, -1, 0, 0.5, 1, 0, 0, 10, 20, 0, -10]) / 1000
    building = eccentric(initial={"displacement": start[:6], "velocity": start[6:]})
    response = swaylab.simulate(building, None, {"a": felt(2, "y", (15, 0))}, duration=TIME[-1], dt=DT)
    # A twist is given as its motion at a uniform floor's radius of gyration.
    start /= np.tile(np.repeat([1, 1, np.hypot(*PLAN) / 12**0.5], 2), 2)
    assert response["a"].values == close(exact(start=start)[1] @ along((0, 1), (15, 0), 2))


def test_gravity_softens_sway_and_twist_alike():
    keys = {"stories": 1, "height": 4, "mass": 1e5, "plan": PLAN, "modal_damping": 0.04, **SHEAR}
    squares = [
        Building(**keys, stiffness=1e6, twist={"stiffness": 2e8}, p_delta=p_delta)
        .seen_by({})
        .nominal()
        .natural_modes({})
        .omega
        ** 2
        for p_delta in (False, True)
    ]
    assert squares[0] - squares[1] == pytest.approx([9.80665 / 4] * 3)


def test_bearings_under_the_whole_plan_twist_as_fast_as_they_sway():
    bearings = {"stiffness": 4e5, "damping": 0, "mass": 1e5}
    keys = {"stories": 1, "height": 4, "mass": 3e5, "plan": PLAN, "modal_damping": 0.04, **SHEAR}
    building = Building(**keys, stiffness=1e13, twist={"stiffness": 1e15}, base="isolated", isolator=bearings)
    assert building.seen_by({}).nominal().natural_modes({}).omega[:3] == pytest.approx([1.0] * 3, rel=1e-5)


def pushed(building, direction="x", **sensors):
    """The sensors' readings at rest under 1 kN at the roof."""
    channels = {"f": Channel(unit="N", at=len(building.story), direction=direction), **sensors}
    response = simulated(building, channels, f=1e3 * np.clip(DT * np.arange(3000), 0, 1))
    return [response[name].values[-1] for name in sensors]


TOWER = {"stories": 20, "height": 1, "mass": 1e3, "modal_damping": 0.5}


def test_a_column_alone_is_a_cantilever():
    tower = Building(**TOWER, stiffness=1e-3, bending_stiffness=1e9, overturning=False)
    assert pushed(tower, tip=Channel(unit="m", at=20)) == pytest.approx([1e3 * 20**3 / 3e9])


def test_shear_overturning_and_rocking_add_up_and_tilt_the_floors():
    soil = {"stiffness": 5e7, "damping": 1e5, "mass": 1e3, "rocking_stiffness": [1e12, 4e8]}
    tower = Building(
        **TOWER, stiffness=1e7, overturning_stiffness=1e9, bending=False, base="flexible", soil=soil
    )
    tip, roof, slab, shear = pushed(
        tower,
        "y",
        tip=Channel(unit="m", at=20, direction="y"),
        roof=Channel(unit="m", at=20, direction="z", plan=(0, 3)),
        slab=Channel(unit="m", at=0, direction="z", plan=(0, -3)),
        shear=Channel(unit="N", at=7, direction="-y", role="output"),
    )
    assert tip == pytest.approx(1e3 * (1 / 5e7 + 20 / 1e7 + 20**3 / 3e9 + 20**2 / 4e8), rel=1e-3)
    assert roof == pytest.approx(-3e3 * (20**2 / 2e9 + 20 / 4e8))
    assert (slab, shear) == pytest.approx((3e3 * 20 / 4e8, -1e3))


def test_vertical_ground_sensors_rock_it():
    tower = Building(stories=1, height=5, mass=1e3, stiffness=2e5, damping=1e3, **SHEAR)
    channels = {"g": ground(), "w": ground("z", (-4, 0)), "e": ground("z", (4, 0))}
    channels |= {"a": felt(1), "up": felt(1, "z", (2, 0))}
    tilt, heave = 0.1 * PULSES[1], PULSES[2]
    response = simulated(tower, channels, g=PULSES[0], w=heave + 4 * tilt, e=heave - 4 * tilt)
    theirs = signal.lsim(([1, 200], [1, 1, 200]), PULSES[0] + 5 * tilt, TIME)[1]
    assert response["a"].values == close(theirs)
    assert response["up"].values == close(heave - 2 * tilt)


def test_a_start_past_yield_shares_the_drift_between_the_spring_and_overturning():
    spring = {"spring": "bilinear", "stiffness": 1e5, "yield_force": 1e3, "hardening": 0.1}
    keys = {"stories": 1, "height": 2, "mass": 1e3, "damping": 0, "bending": False, **spring}
    building = Building(**keys, overturning_stiffness=4e5, initial={"displacement": 0.05})
    force = {"v": Channel(unit="N", at=1, role="output")}
    # In series with h^3 / 2 EI = 1e-5: V = 900 + 1e4 (0.05 - 1e-5 V).
    assert swaylab.simulate(building, None, force, duration=0.1)["v"].values[0] == pytest.approx(1400 / 1.1)
