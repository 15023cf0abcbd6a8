"""Plane moment frames, walls and dual systems of OpenSeesPy beam-column elements, with rigid floors."""

from dataclasses import dataclass, replace

import numpy as np
from real_motions import DT, between_samples
from scipy.linalg import eigh

SLAB, SOIL = 1, 2


@dataclass(frozen=True, eq=False)
class Frame:
    """Arrays go by story. `columns`, `beams` and `wall` are each one member's EI; None leaves it out."""

    heights: np.ndarray
    bays: int
    span: float
    columns: np.ndarray | None
    beams: np.ndarray | None
    column_axial: np.ndarray | None
    wall: np.ndarray | None
    wall_shear: np.ndarray | None
    # The sway and rocking springs under a rigid slab.
    soil: tuple[float, float] | None = None
    # The yield moments of the columns and of the beams.
    strengths: tuple[np.ndarray, np.ndarray] | None = None

    @property
    def masters(self):
        """The nodes that carry each floor's sway, after the slab's if that can move."""
        return [SLAB] * bool(self.soil) + [100 * floor for floor in range(1, len(self.heights) + 1)]

    def times(self, factor):
        names = "columns", "beams", "column_axial", "wall", "wall_shear"
        return replace(self, **{n: factor * getattr(self, n) for n in names if getattr(self, n) is not None})


def story_heights(random, stories):
    return random.uniform(3.0, 4.0) * np.r_[random.uniform(1.1, 1.5), np.ones(stories - 1)]


def draw_frame(random, system, heights):
    """Sections shrink in steps of two to four stories. Only the proportions count until `with_period`."""
    stories, bays, span = len(heights), int(random.integers(2, 6)), random.uniform(5, 9)
    steps = np.arange(stories) // random.integers(2, 5)

    def tapered():
        scatter = np.exp(0.08 * random.normal(size=stories))[steps]
        return 1e9 * scatter * random.uniform(0.25, 0.7) ** (steps / max(steps[-1], 1))

    columns, beam_ratio = tapered(), np.exp(random.uniform(np.log(0.25), np.log(2)))
    beams = beam_ratio * tapered() * span / heights[-1]
    radius_of_gyration = random.uniform(0.15, 0.25)
    axial = np.sqrt(columns * columns[0]) / radius_of_gyration**2
    frame = Frame(heights, bays, span, columns, beams, axial, None, None)
    if system == "frame":
        return frame
    # Miranda's alpha = H sqrt(GA / EI) sets the wall's share of a dual system.
    racking = 12 / heights[-1] / (heights[-1] / ((bays + 1) * columns[0]) + span / (bays * beams[0]))
    wall = tapered() / 1e9 * racking * (heights.sum() / random.uniform(1.5, 6)) ** 2
    length = np.clip(heights.sum() / random.uniform(3, 7), 3, 12)
    dual = replace(frame, wall=wall, wall_shear=wall * 12 / length**2 / (2.4 * 1.2))
    return dual if system == "dual" else replace(dual, columns=None, beams=None, column_axial=None)


def first_mode(frame, masses):
    squares, shapes = eigh(lateral_stiffness(frame), np.diag(masses))
    return squares[0], shapes[:, 0]


def with_period(frame, masses, period):
    return frame.times((2 * np.pi / period) ** 2 / first_mode(frame, masses)[0])


def on_soil(frame, masses, sway, rocking):
    """Each spring adds the given share to the first mode's flexibility."""
    square, shape = first_mode(frame, masses)
    stiffness = square * (masses @ shape) ** 2
    height = (masses * np.cumsum(frame.heights)) @ shape / (masses @ shape)
    return replace(frame, soil=(stiffness / sway, stiffness * height**2 / rocking))


def build(frame):
    """OpenSeesPy, holding the frame. Node 100 f + j is on floor f and line j; a wall is the last line."""
    import openseespy.opensees as ops

    ops.wipe()
    ops.model("basic", "-ndm", 2, "-ndf", 3)
    ops.geomTransf("Linear", 1)
    tags = iter(range(10, 10**6))

    def member(i, j, axial, bending, strength):
        tag = next(tags)
        if strength is None:
            return ops.element("elasticBeamColumn", tag, i, j, axial, 1.0, bending, 1)
        ops.uniaxialMaterial("Steel02", tag, strength, bending, 0.03, 18.0, 0.925, 0.15)
        ops.uniaxialMaterial("Elastic", 10**6 + tag, axial)
        ops.section("Aggregator", tag, 10**6 + tag, "P", tag, "Mz")
        ops.beamIntegration("Lobatto", tag, tag, 4)
        return ops.element("forceBeamColumn", tag, i, j, 1, tag)

    lines = frame.bays + 1 if frame.columns is not None else 0
    places = [frame.span * (j - frame.bays / 2) for j in range(lines)] + [0.0] * (frame.wall is not None)
    below = [SLAB if frame.soil and x == 0 else 10 + j for j, x in enumerate(places)]
    if frame.soil:
        for node, fixed, spring in zip((SLAB, SOIL), ((0, 1, 0), (1, 1, 1)), frame.soil, strict=True):
            ops.node(node, 0.0, 0.0)
            ops.fix(node, *fixed)
            ops.uniaxialMaterial("Elastic", node, spring)
        ops.element("zeroLength", 1, SOIL, SLAB, "-mat", SLAB, SOIL, "-dir", 1, 3, "-doRayleigh", 1)
    for node, x in zip(below, places, strict=True):
        if not frame.soil:
            ops.node(node, x, 0.0)
            ops.fix(node, 1, 1, 1)
        elif node != SLAB:
            ops.node(node, x, 0.0)
            member(SLAB, node, 1e3 * frame.column_axial[0], 1e5 * frame.columns[0], None)
    for i, level in enumerate(np.cumsum(frame.heights)):
        above = [100 * (i + 1) + j for j in range(len(places))]
        column_yield, beam_yield = (s[i] for s in frame.strengths) if frame.strengths else (None, None)
        for node, x in zip(above, places, strict=True):
            ops.node(node, x, level)
        for node in above[1:]:
            ops.equalDOF(above[0], node, 1)
        for j in range(lines):
            member(below[j], above[j], frame.column_axial[i], frame.columns[i], column_yield)
            if j:
                member(above[j - 1], above[j], frame.column_axial[i], frame.beams[i], beam_yield)
        if frame.wall is not None:
            section = 1.0, 1.0, 3 * frame.wall_shear[i], frame.wall[i], frame.wall_shear[i]
            ops.element("ElasticTimoshenkoBeam", next(tags), below[-1], above[-1], *section, 1)
        below = above
    ops.constraints("Transformation")
    ops.numberer("RCM")
    ops.system("BandGeneral")
    return ops


def lateral_stiffness(frame):
    """Condensed to the sways of `masters`: the inverse of their deflections under a unit load at each."""
    ops = build(replace(frame, strengths=None))
    ops.timeSeries("Constant", 1)
    ops.algorithm("Linear")
    ops.integrator("LoadControl", 1.0)
    ops.analysis("Static")
    flexibility = []
    for node in frame.masters:
        ops.pattern("Plain", node, 1)
        ops.load(node, 1.0, 0.0, 0.0)
        assert ops.analyze(1) == 0
        flexibility.append([ops.nodeDisp(other, 1) for other in frame.masters])
        ops.remove("loadPattern", node)
    ops.wipe()
    stiffness = np.linalg.inv(flexibility)
    return (stiffness + stiffness.T) / 2


def transient(ops, nodes, ground, substeps):
    """Relative displacements and absolute accelerations of a loaded model, by Newmark."""
    ops.test("NormDispIncr", 1e-9, 50)
    ops.algorithm("Newton")
    ops.integrator("Newmark", 0.5, 0.25)
    ops.analysis("Transient")
    u, a = np.zeros((2, len(ground), len(nodes)))
    for sample in range(1, len(ground)):
        assert ops.analyze(substeps, DT / substeps) == 0
        u[sample] = [ops.nodeDisp(node, 1) for node in nodes]
        a[sample] = [ops.nodeAccel(node, 1) + ground[sample] for node in nodes]
    ops.wipe()
    return u, a


def frame_response(frame, masses, rayleigh, ground, substeps=2):
    """OpenSees's own run. `rayleigh` holds the factors on the mass and on the tangent stiffness."""
    ops = build(frame)
    for node, mass in zip(frame.masters, masses, strict=True):
        ops.mass(node, mass, 0.0, 0.0)
    ops.rayleigh(rayleigh[0], 0.0, 0.0, rayleigh[1])
    ops.timeSeries("Path", 1, "-dt", DT / substeps, "-values", *between_samples(ground, substeps).tolist())
    ops.pattern("UniformExcitation", 1, 1, "-accel", 1)
    return transient(ops, frame.masters, ground, substeps)
