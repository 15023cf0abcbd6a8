"""Seeded buildings whose responses come from OpenSeesPy or an exact solver, never from swaylab.

case = frame_building(seed)
event = with_faults(case.shake(generated_motion(seed), seed), "clocks", seed)
swaylab.fit(structure, event.record, event.channels)
"""

import hashlib
import tempfile
from dataclasses import replace
from pathlib import Path

import numpy as np
from real_events import Case, accelerometer
from real_frames import (
    draw_frame,
    frame_response,
    lateral_stiffness,
    on_soil,
    story_heights,
    transient,
    with_period,
)
from real_motions import DT, FINE, between_samples, generated_motion, linear_response
from references import opensees_model
from scipy.linalg import block_diag, eigh

DAMPING_FORMS = "dashpots", "rayleigh", "modal", "uneven"
SYSTEMS = "frame", "wall", "dual"
SECONDS_A_STORY = {"frame": 0.12, "wall": 0.06, "dual": 0.085}


def floor_masses(random, stories):
    return random.uniform(2e5, 8e5) * np.r_[np.ones(stories - 1), random.uniform(0.6, 1.0)]


def off_nominal(random, masses):
    return masses * (1 + 0.05 * random.normal(size=len(masses)))


def rayleigh_factors(ratio, one, other):
    return 2 * ratio * one * other / (one + other), 2 * ratio / (one + other)


def classical_damping(random, form, mass, stiffness):
    """2% to 5%: in the first and third modes, in all, or about that and up to twice or half as much."""
    squares, shapes = eigh(stiffness, mass)
    omega, ratio = np.sqrt(squares), random.uniform(0.02, 0.05)
    if form == "rayleigh":
        on_mass, on_stiffness = rayleigh_factors(ratio, omega[0], omega[:3][-1])
        return on_mass * mass + on_stiffness * stiffness
    ratios = ratio * 2 ** ({"modal": 0, "uneven": 1}[form] * random.uniform(-1, 1, len(omega)))
    return (mass @ shapes) * (2 * ratios * omega) @ (mass @ shapes).T


def dynamics(mass, damping, stiffness, influence=None, hidden=0):
    """A linear case's fields. The first `hidden` degrees of freedom belong to no floor."""
    influence = np.ones((len(mass), 1)) if influence is None else influence
    squares, shapes = eigh(stiffness, mass)

    def respond(ground):
        return [x[:, hidden:] for x in linear_response(mass, damping, stiffness, influence, ground)]

    return {
        "frequencies": np.sqrt(squares) / (2 * np.pi),
        "damping_ratios": np.diag(shapes.T @ damping @ shapes) / (2 * np.sqrt(squares)),
        "respond": respond,
    }


def shear_building(seed, damping="dashpots", stories=None, ductility=None):
    """3 to 8 stories with exact masses. With a `ductility` such as 1.5, its springs are bilinear and its
    strength is that many times too low to stay elastic in `generated_motion(seed)`; it then has dashpots.
    """
    random = np.random.default_rng([5, seed])
    n = stories or int(random.integers(3, 9))
    masses = floor_masses(random, n) * random.uniform(0.9, 1.1, n)
    springs = np.linspace(1, random.uniform(0.4, 0.9), n) * random.uniform(0.85, 1.15, n)
    to_drift, mass = np.eye(n) - np.eye(n, k=-1), np.diag(masses)
    omega = 2 * np.pi / (n * random.uniform(0.08, 0.14))
    springs *= omega**2 / eigh(to_drift.T * springs @ to_drift, mass)[0][0]
    stiffness, heights = to_drift.T * springs @ to_drift, story_heights(random, n)
    values = {f"story.{i}.stiffness": k for i, k in enumerate(springs, 1)}
    if damping == "dashpots":
        dashpots = 2 * random.uniform(0.01, 0.03) / omega * springs * random.uniform(0.7, 1.3, n)
        values |= {f"story.{i}.damping": c for i, c in enumerate(dashpots, 1)}
        viscous = to_drift.T * dashpots @ to_drift
    else:
        viscous = classical_damping(random, damping, mass, stiffness)
    linear = dynamics(mass, viscous, stiffness)
    case = Case(f"{n}-story shear, {damping}", heights, masses, masses, values=values, **linear)
    if ductility is None:
        return case
    if damping != "dashpots":
        raise ValueError("a yielding shear building has dashpots")
    elastic = springs * case.shake(generated_motion(seed)).peak_drifts()
    strengths = elastic / ductility * random.uniform(1.0, 1.3, n)

    def respond(ground):
        fine = between_samples(ground)
        ops = opensees_model("bilinear", masses, springs, strengths, dashpots, fine, DT / FINE, 0.1)
        ops.system("BandGeneral")
        return transient(ops, range(1, n + 1), ground, FINE)

    values = values | {f"story.{i}.yield_force": f for i, f in enumerate(strengths, 1)}
    return replace(case, label=f"{n}-story shear, yielding", values=values, respond=respond)


def sized_frame(random, system, stories):
    masses = floor_masses(random, stories)
    true = off_nominal(random, masses)
    frame = draw_frame(random, system, story_heights(random, stories))
    return (
        with_period(frame, true, SECONDS_A_STORY[system] * stories * random.uniform(0.8, 1.3)),
        masses,
        true,
    )


def frame_building(seed, system=None, stories=None, soil=None, damaged=False, fewest_stories=3):
    """Up to 20 stories. Systems take turns by seed, and three seeds in nine stand on soil, where the
    ground channel is in the free field. `damaged` takes 40% of EI from the columns of one drawn story.
    """
    random = np.random.default_rng([6, seed])
    system = system or SYSTEMS[seed % 3]
    soil = seed // 3 % 3 == 1 if soil is None else soil
    n = stories or int(random.integers(fewest_stories, 21))
    frame, masses, true = sized_frame(random, system, n)
    shares, story = random.uniform([0.03, 0.1], [0.15, 0.5]), int(random.integers(1, n + 1))
    if soil:
        frame = on_soil(frame, true, *shares)
    if damaged:
        frame = replace(frame, columns=frame.columns * np.where(np.arange(1, n + 1) == story, 0.6, 1))
    mass, stiffness = np.diag(np.r_[[true[0]] * soil, true]), lateral_stiffness(frame)
    form = random.choice(["modal", "rayleigh"])
    linear = dynamics(mass, classical_damping(random, form, mass, stiffness), stiffness, hidden=int(soil))
    label = f"{n}-story {system}{' on soil' * soil}, {form}"
    return Case(label, frame.heights, masses, true, damaged_story=story if damaged else None, **linear)


def eccentric_building(seed, stories=None):
    """3 to 8 stories on three moment frames each way, stiffer to one side. It takes two components."""
    random = np.random.default_rng([7, seed])
    n = stories or int(random.integers(3, 9))
    heights, masses = story_heights(random, n), floor_masses(random, n)
    true, plan = off_nominal(random, masses), random.uniform([25, 15], [45, 25])
    period = SECONDS_A_STORY["frame"] * n * random.uniform(0.8, 1.3)
    stiffness = np.zeros((3 * n, 3 * n))
    for axis, factor in enumerate([1, random.uniform(0.7, 0.9)]):
        # The centre of stiffness is about 5% to 12% of the plan's width off its centre.
        bias = random.choice([-1, 1]) * random.uniform(0.15, 0.36)
        for side in (-1, 0, 1):
            frame = with_period(draw_frame(random, "frame", heights), true, period * factor)
            arm = side * plan[1 - axis] / 2
            along = np.kron(np.eye(n), [[1, 0, -arm], [0, 1, arm]][axis])
            stiffness += (1 + bias * side) / 3 * along.T @ lateral_stiffness(frame) @ along
    mass = block_diag(*(m * np.diag([1, 1, plan @ plan / 12]) for m in true))
    form = random.choice(["modal", "rayleigh"])
    influence = np.tile(np.eye(3, 2), (n, 1))
    linear = dynamics(mass, classical_damping(random, form, mass, stiffness), stiffness, influence)
    x, y = (0.45 * plan).tolist()
    layout = {f"ground_{d}": accelerometer("ground", direction=d) for d in "xy"}
    for floor in ((n + 1) // 2, n):
        for name, direction, place in ("north", "x", (0, y)), ("east", "y", (x, 0)), ("west", "y", (-x, 0)):
            layout[f"floor{floor}_{name}"] = accelerometer(floor, direction=direction, plan=place)
    label = f"{n}-story eccentric, {form}"
    return Case(label, heights, masses, true, plan=tuple(plan.tolist()), layout=layout, **linear)


def yielding_frame(seed, stories=None, weak=None):
    """A moment frame of 5 to 12 stories that yields near 0.6% drift; every third has one weak story.

    Members are force-based, with Menegotto-Pinto bending. Runs are kept in a temporary folder.
    """
    random = np.random.default_rng([8, seed])
    n = stories or int(random.integers(5, 13))
    frame, masses, true = sized_frame(random, "frame", n)
    frame = with_period(replace(frame, bays=2), true, n * random.uniform(0.12, 0.18))
    stiffness, loads = lateral_stiffness(frame), true * np.cumsum(frame.heights)
    loads *= 0.006 / np.max(np.diff(np.linalg.solve(stiffness, loads), prepend=0) / frame.heights)
    # Each story's shear times its height; the top stories are built stronger than their loads ask.
    shears = np.cumsum(loads[::-1])[::-1]
    moments = np.maximum(shears, 0.4 * shears[0]) * frame.heights
    beams = (moments + np.r_[moments[1:], 0]) / (4 * frame.bays) * random.uniform(0.9, 1.15, n)
    columns = moments / (2 * frame.bays) * random.uniform(1.2, 1.5, n)
    story, weak = int(random.integers(1, n - 1)), seed % 3 == 2 if weak is None else weak
    if weak:
        columns[story - 1] = 0.7 * moments[story - 1] / (2 * (frame.bays + 1))
    frame = replace(frame, strengths=(columns, beams))
    omega = np.sqrt(eigh(stiffness, np.diag(true))[0])
    factors = rayleigh_factors(random.uniform(0.02, 0.05), omega[0], omega[2])
    linear = dynamics(np.diag(true), factors[0] * np.diag(true) + factors[1] * stiffness, stiffness)

    def respond(ground):
        given = np.concatenate([ground, stiffness.ravel(), true, columns, beams, factors], dtype=np.float32)
        path = Path(tempfile.gettempdir(), "swaylab-frames", f"{hashlib.sha1(given).hexdigest()}.npy")
        if not path.exists():
            path.parent.mkdir(exist_ok=True)
            response = frame_response(frame, true, factors, ground)
            with tempfile.NamedTemporaryFile(dir=path.parent, delete=False) as file:
                np.save(file, response)
            Path(file.name).replace(path)
        return np.load(path)

    label = f"{n}-story yielding frame" + f", weak story {story}" * weak
    elastic = Case(label, frame.heights, masses, true, weak_story=story if weak else None, **linear)
    return replace(elastic, respond=respond, elastic=elastic)


def strong_motion(case, ground, seed=0):
    """`ground`, scaled until a yielding frame's largest drift is 1% to 3% of its story's height."""

    def ratio(building):
        return np.max(building.shake(ground).peak_drifts() / case.heights)

    target = np.random.default_rng([9, seed]).uniform(0.012, 0.024)
    ground = ground * target / ratio(case.elastic)
    for _ in range(6):
        if 0.01 <= (reached := ratio(case)) <= 0.03:
            return ground
        ground = ground * (target / reached) ** 0.7
    raise RuntimeError(f"no scale brings the {case.label} to 1-3% drift")
