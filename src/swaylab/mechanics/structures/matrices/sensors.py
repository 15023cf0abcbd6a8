"""A channel on matrices: one degree of freedom, or a weighted sum of them."""

from collections import defaultdict
from collections.abc import Collection

from swaylab.mechanics.structures.floors import misused
from swaylab.mechanics.structures.matrices.influence import AXES
from swaylab.mechanics.structures.matrices.matrix import Matrix
from swaylab.records.channels import Channel


def weights_of(channel: Channel) -> dict[int, float]:
    """By the degree of freedom, from 0."""
    if channel.dofs is None:
        dof = (channel.floor or 1) - 1
        return {dof: 1.0, dof - 1: -1.0} if channel.of == "story" and dof else {dof: 1.0}
    row = defaultdict[int, float](float)
    for dof, weight in zip(channel.dofs, channel.weights or (1.0,), strict=False):
        row[dof - 1] += weight
    return dict(row)


def misplaced(
    channel: Channel, mass: Matrix, axes: Collection[str], has_floors: bool, ground_moves: bool
) -> str | None:
    """Why a channel has no place on this model, whose influence has these `axes`, if it has none."""
    size, dofs = len(mass), channel.dofs or [1 if channel.at is None else channel.floor]
    if any(channel.plan or ()):
        return 'matrices have no plan; give dofs and weights, or use kind = "building"'
    if channel.at == "ground":
        lacking = [axis for axis, share in zip(AXES, channel.axis, strict=True) if share and axis not in axes]
        if lacking:
            return f"the ground moves along {lacking[0]}; give structure.influence.{lacking[0]}"
        return misused(channel, "matrices", range(1, 2), ground_moves)
    if channel.axis != (1, 0, 0):
        return (
            "a degree of freedom has its own direction; remove direction, and turn it with dofs and weights"
        )
    if channel.at is not None and channel.dofs:
        return "give at or dofs, not both"
    if channel.at is None and not channel.dofs and size > 1:
        return f'it is on no degree of freedom; give at, from 1 to {size}, or dofs and weights, or "ground"'
    for dof in dofs:
        if dof not in range(1, size + 1):
            given = channel.at if dof is None else dof
            return f"there is no degree of freedom {given}: {mass.named('mass_matrix')} has rows 1 to {size}"
    if len(channel.weights or [1]) != len(dofs) or not any(weights_of(channel).values()):
        return "give weights, one for each of the dofs, and not all zero"
    if channel.role == "output" and channel.measures == "strain" and channel.dofs:
        return None
    shear = channel.role == "output" and channel.measures == "force"
    if (shear or channel.of) and (channel.dofs or not has_floors):
        return "these matrices have no stories; read motions, and give a drift as dofs and weights"
    plain = channel.model_copy(update={"at": 1, "dofs": None, "weights": None})
    return misused(plain, "degree of freedom", range(1, 2), ground_moves)
