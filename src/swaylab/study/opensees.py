"""The matrices of an OpenSeesPy model, and their derivatives by the values that it is built from."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from swaylab.base.errors import InputError

# OpenSees hands over its matrices in full.
MAX_FREEDOMS = 5000
STEP = 1e-3

Build = Callable[..., object]
Values = Mapping[str, float]


class Snapshot(NamedTuple):
    """In the model's own units. `equations` holds, from 0, that of each free direction of each node."""

    mass: Any
    stiffness: Any
    equations: Mapping[tuple[int, int], int]
    dimensions: int

    def influence(self) -> dict[str, np.ndarray]:
        vectors = np.zeros((self.dimensions, self.mass.shape[0]))
        for (_, direction), equation in self.equations.items():
            if direction <= self.dimensions:
                vectors[direction - 1, equation] = 1
        return dict(zip("xyz", vectors, strict=False))

    def dof(self, place: Sequence[int], name: str) -> int:
        """From 1, as a channel counts."""
        if tuple(place) not in self.equations:
            raise InputError(
                f"sensors.{name}: (node, direction) = {place} is no free degree of freedom; directions count "
                "from 1, and one that is tied to another node is read there"
            )
        return self.equations[place[0], place[1]] + 1


def snapshot(build: Build, values: Values) -> Snapshot:
    """Wipes whatever model OpenSees holds. The stiffness is the tangent in the state that `build` leaves."""
    try:
        import openseespy.opensees as ops
    except (ImportError, RuntimeError) as error:
        raise InputError(f"OpenSeesPy cannot be loaded ({error}); pip install 'swaylab[opensees]'") from None
    ops.wipe()
    build(**values)
    if not (nodes := ops.getNodeTags()):
        raise InputError("build made no nodes; it must call openseespy.opensees, and not wipe at its end")
    if sum(len(ops.nodeDisp(node)) for node in nodes) > 2 * MAX_FREEDOMS:
        raise InputError(f"the model has far over {MAX_FREEDOMS} freedoms; write its matrices to files")

    def tangent(mass: float, stiffness: float) -> Any:
        ops.wipeAnalysis()
        ops.constraints("Transformation")
        ops.numberer("Plain")
        ops.system("FullGeneral")
        ops.algorithm("Linear")
        ops.integrator("GimmeMCK", mass, 0.0, stiffness)
        ops.analysis("Transient")
        ops.initialize()
        entries = np.array(ops.printA("-ret"))
        return sparse.csr_array(entries.reshape(2 * (round(entries.size**0.5),)))

    mass, stiffness, equations = tangent(1.0, 0.0), tangent(0.0, 1.0), dict[tuple[int, int], int]()
    tied_nodes = set(ops.getConstrainedNodes())
    for node in nodes:
        # A tied node lists its own directions first.
        tied = ops.getConstrainedDOFs(node) if node in tied_nodes else []
        own = [direction for direction in range(1, len(ops.nodeDisp(node)) + 1) if direction not in tied]
        equations |= {(node, d): n for d, n in zip(own, ops.nodeDOFs(node), strict=False) if n >= 0}
    found = Snapshot(mass, stiffness, equations, len(ops.nodeCoord(nodes[0])))
    ops.wipe()
    return found


def slopes(build: Build, values: Values, name: str, here: Snapshot) -> tuple[Any, Any]:
    """Of M and K, by the logarithm of one value. A matrix that does not depend on it gives None."""
    up, down = (snapshot(build, {**values, name: values[name] * (1 + side * STEP)}) for side in (1, -1))
    if not up.equations == down.equations == here.equations:
        raise InputError(f"values.{name} changes the model's nodes or supports; keep the mesh the same")
    changes = ((up.mass - down.mass, here.mass), (up.stiffness - down.stiffness, here.stiffness))
    mass, stiffness = (
        (change + change.T) / (4 * STEP) if abs(change).max() > 1e-14 * abs(whole).max() else None
        for change, whole in changes
    )
    if mass is None and stiffness is None:
        raise InputError(f"values.{name} changes neither mass nor stiffness; use it in build, or remove it")
    return mass, stiffness
