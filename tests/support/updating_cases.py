"""Models to update, with a truth from an exact eigensolution or from OpenSees' own."""

from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import eigsh

import swaylab

FREQUENCY_NOISE, SHAPE_NOISE = 0.003, 0.03


class Model(NamedTuple):
    """`parts` are shares of the `stiffness`, and `bearings` the freedoms that springs hold."""

    mass: object
    stiffness: object
    parts: dict
    sensors: list
    influence: np.ndarray
    bearings: list

    def structure(self, **keys):
        parts = [swaylab.Part(name=name, stiffness_matrix=share) for name, share in self.parts.items()]
        given = {"mass_matrix": self.mass, "stiffness_matrix": self.stiffness, "influence": self.influence}
        return swaylab.Matrices(**given, part=parts, **keys)

    def channels(self, **keys):
        return {f"s{n}": swaylab.Channel(at=int(dof) + 1, **keys) for n, dof in enumerate(self.sensors)}

    def true_stiffness(self, factors, soft=None):
        """`soft` is a bearing's number and the share of its stiffness that it keeps."""
        stiffness = self.stiffness + sum(
            (f - 1) * k for f, k in zip(factors, self.parts.values(), strict=True)
        )
        if soft:
            dof = self.bearings[soft[0]]
            stiffness = stiffness - sparse.coo_array(
                ([(1 - soft[1]) * BEARING], ([dof], [dof])), stiffness.shape
            )
        return stiffness

    def modes(self, factors, count=6, soft=None):
        start = np.ones(self.mass.shape[0]) + np.arange(self.mass.shape[0])
        squares, shapes = eigsh(
            self.true_stiffness(factors, soft).tocsc(), count, self.mass, sigma=0, v0=start
        )
        return np.sqrt(squares) / (2 * np.pi), shapes[self.sensors].T


BEARING = 2e10


def continuous_beam(elements=264, parts=6, sensors=12, lumped=False):
    """Spans of 18, 27 and 21 m on four bearings. If it is `lumped`, its rotations have no mass."""
    h, size = 66 / elements, 2 * elements + 2
    lever = np.outer(*2 * [[1, h, 1, h]])
    k = 2e10 / h**3 * lever * [[12, 6, -12, 6], [6, 4, -6, 2], [-12, -6, 12, -6], [6, 2, -6, 4]]
    m = 8e3 * h / 420 * lever * [[156, 22, 54, -13], [22, 4, 13, -3], [54, 13, 156, -22], [-13, -3, -22, 4]]
    m = np.diag([4e3 * h, 0, 4e3 * h, 0]) if lumped else m

    def assembled(matrix, chosen):
        dofs = 2 * chosen[:, None] + np.arange(4)
        places = np.repeat(dofs, 4, axis=1).ravel(), np.tile(dofs, 4).ravel()
        return sparse.csr_array((np.tile(matrix.ravel(), len(chosen)), places), (size, size))

    groups = np.array_split(np.arange(elements), parts)
    shares = {f"p{n}": assembled(k, group) for n, group in enumerate(groups, 1)}
    bearings = [2 * round(x / h) for x in (0, 18, 45, 66)]
    stiffness = sum(shares.values()) + sparse.csr_array(([BEARING] * 4, (bearings, bearings)), (size, size))
    places = [2 * round(x / h) for x in (np.arange(sensors) + 0.6) * 66 / sensors]
    return Model(
        assembled(m, np.arange(elements)), stiffness, shares, places, 1 - np.arange(size) % 2, bearings
    )


def lattice(side=19, height=56, parts=30, sensors=40):
    """A tower of masses that each move one way, on springs to their neighbours, in parts over its height."""
    index = np.arange(side * side * height).reshape(height, side, side)
    size, zone = index.size, index // (side * side) * parts // height
    pairs = [
        (index[1:], index[:-1], 1.0),
        (index[:, 1:], index[:, :-1], 0.6),
        (index[..., 1:], index[..., :-1], 0.9),
    ]
    first, second = (np.concatenate([pair[end].ravel() for pair in pairs]) for end in (0, 1))
    springs = 1e7 * np.concatenate([np.full(pair[0].size, pair[2]) for pair in pairs])
    rows = np.arange(len(first))
    stretch = sparse.csr_array((np.repeat([1.0, -1.0], len(rows)), (np.tile(rows, 2), np.r_[first, second])))
    shares = {
        f"p{n + 1}": stretch.T @ sparse.diags_array(springs * (zone.ravel()[first] == n)) @ stretch
        for n in range(parts)
    }
    stiffness = sum(shares.values()) + sparse.diags_array(1e7 * (np.arange(size) < side * side))
    places = np.sort(np.random.default_rng(0).choice(size, sensors, replace=False)).tolist()
    return Model(
        sparse.diags_array(np.full(size, 100.0)).tocsr(), stiffness, shares, places, np.ones(size), []
    )


FRAME_VALUES = {f"{member}{zone}": 2e8 for member in ("columns", "beams") for zone in (1, 2, 3)}


def frame_sensors(stories=10):
    floors = np.linspace(stories / 4, stories, 4).round().astype(int).tolist()
    places = [
        (100 * floor + node, direction) for floor in floors for node, direction in ((0, 1), (0, 2), (22, 1))
    ]
    return {f"s{n}": place for n, place in enumerate(places)}


def space_frame(stories=10, footing=1.0, depth=0.5, **moduli):
    """Two bays each way, in kN and m. One edge's footings keep a share `footing` of their stiffness."""
    import openseespy.opensees as ops

    moduli, grid = FRAME_VALUES | moduli, [(i, j) for i in range(3) for j in range(3)]
    ops.model("basic", "-ndm", 3, "-ndf", 6)
    ops.geomTransf("Linear", 1, 1, 0, 0)
    ops.geomTransf("Linear", 2, 0, 0, 1)
    for tag, stiffness in enumerate([2e7, 2e6, 2e7 * footing, 2e6 * footing], 1):
        ops.uniaxialMaterial("Elastic", tag, stiffness)
    tags = iter(range(1, 10**6))

    def member(start, end, modulus, weak, strong, axes):
        ops.element("elasticBeamColumn", next(tags), start, end, 0.02, modulus, 8e7, 2e-5, strong, weak, axes)

    for floor in range(stories + 1):
        zone = 1 + 3 * (floor - 1) // stories
        for i, j in grid:
            node, mass = 100 * floor + 10 * i + j, 12.0 + 2 * i + j
            ops.node(node, 6.0 * i, 5.0 * j, 3.5 * floor, "-mass", *[mass * (floor > 0)] * 3, 0, 0, 0)
            if not floor:
                ops.node(90_000 + node, 6.0 * i, 5.0 * j, 0.0)
                ops.fix(90_000 + node, *[1] * 6)
                soil = [1 + 2 * (i == 0)] * 3 + [2 + 2 * (i == 0)] * 3
                ops.element(
                    "zeroLength", next(tags), 90_000 + node, node, "-mat", *soil, "-dir", *range(1, 7)
                )
                continue
            member(node - 100, node, moduli[f"columns{zone}"], 4e-4, 7e-4, 1)
            for other in [node - 10] * (i > 0) + [node - 1] * (j > 0):
                member(other, node, moduli[f"beams{zone}"], 2e-3, 4e-3 * depth**3, 2)


def frame_modes(count=6, stories=10, **values):
    import openseespy.opensees as ops

    ops.wipe()
    space_frame(stories, **values)
    hertz = np.sqrt(ops.eigen(count)) / (2 * np.pi)
    places = frame_sensors(stories).values()
    shapes = [[ops.nodeEigenvector(node, n + 1, way) for node, way in places] for n in range(count)]
    ops.wipe()
    return hertz, np.array(shapes)


def measured(hertz, shapes, random, noise=1.0, stated=False):
    """A table with noise, and each shape at a scale and sign of its own."""
    hertz = hertz * (1 + noise * FREQUENCY_NOISE * random.normal(size=len(hertz)))
    sizes = np.sqrt(np.mean(shapes**2, axis=1, keepdims=True))
    shapes = shapes / sizes + noise * SHAPE_NOISE * random.normal(size=shapes.shape)
    shapes *= random.choice([-1, 1], sizes.shape) * 10 ** random.uniform(-2, 2, sizes.shape)
    reach = 1.96 * noise * FREQUENCY_NOISE * hertz
    ends = {"low (Hz)": hertz - reach, "high (Hz)": hertz + reach} if stated else {}
    return {"frequency (Hz)": hertz, **ends, **{f"s{n}": column for n, column in enumerate(shapes.T)}}


def cramer_rao(modes, factors):
    """The least standard deviation of each factor, under the noise of `measured`. Each scale is unknown."""
    reference = modes(factors)[1]

    def data(at):
        hertz, shapes = modes(at)
        shapes = shapes * np.sign(np.sum(shapes * reference, axis=1, keepdims=True))
        shapes /= np.sqrt(np.mean(shapes**2, axis=1, keepdims=True))
        return np.r_[np.log(hertz) / FREQUENCY_NOISE, shapes.ravel() / SHAPE_NOISE]

    slopes = np.array(
        [(data(factors + step) - data(factors - step)) / 2e-3 for step in 1e-3 * np.eye(len(factors))]
    )
    return np.sqrt(np.linalg.inv(slopes @ slopes.T).diagonal())
