"""Where a specimen or a twin is attached to the structure: one row of B."""

from collections.abc import Collection
from typing import Annotated, Any, Self

import numpy as np
from jaxtyping import Float
from pydantic import BeforeValidator, Field, NonNegativeInt, PlainValidator, model_validator

from swaylab.base.errors import InputError
from swaylab.base.settings import Measured, Settings, in_si
from swaylab.mechanics.structures.assembled import Assembled
from swaylab.mechanics.structures.base import output
from swaylab.mechanics.structures.matrices import Matrices
from swaylab.records.channels import Channel

# Metres.
OFF_CENTRE = 1e-6

Metres = Annotated[float, Measured("m")]
Dof = Annotated[NonNegativeInt, BeforeValidator(lambda dof: 0 if dof == "ground" else dof)]
# A plain number for a translation, and the length of the lever for a rotation.
Weight = Annotated[float, PlainValidator(lambda weight: in_si(weight, "m"))]


class Mounting(Settings):
    """Across a `story`, which on a building is along `direction` at `plan`; or on `dofs`.

    Those count from 1, and 0 is the ground. The elongation is the motion of one, the second's less the
    first's, or their sum with `weights`.
    """

    story: NonNegativeInt | None = None
    direction: str | None = None
    plan: tuple[Metres, Metres] | None = None
    dofs: tuple[Dof, ...] | None = Field(None, min_length=1)
    weights: tuple[Weight, ...] | None = None

    @classmethod
    def expand(cls, table: dict[str, Any]) -> dict[str, Any]:
        if isinstance(table.get("dofs"), int):
            table["dofs"] = [table["dofs"]]
        return table

    @model_validator(mode="after")
    def _is_one_place(self) -> Self:
        if self.dofs is None:
            if self.weights is not None:
                raise ValueError("weights needs dofs, one for each weight")
            if self.story is None:
                raise ValueError("give story or dofs")
        elif any(key is not None for key in (self.story, self.direction, self.plan)):
            raise ValueError("dofs replaces story, direction and plan; give one or the other")
        elif len(self._weights()) != len(self.dofs):
            raise ValueError(f"give weights, one for each of the {len(self.dofs)} dofs")
        return self

    def channels(self, structure: Assembled, name: str) -> dict[str, Channel]:
        """What the structure must be able to show of it: its story's drift, or the response to its forces."""
        if drift := self._drift(name):
            return {name: drift}
        loaded = filter(None, self.dofs or ()) if isinstance(structure, Matrices) else ()
        return {f"{name}.{dof}": Channel(quantity="force", at=dof, role="input") for dof in loaded}

    def _drift(self, name: str) -> Channel | None:
        """The sensor that would read its story's drift."""
        if self.story is None:
            return None
        drift = output("displacement", self.story, "relative", "story").to_table()
        try:
            return Channel(**drift, direction=self.direction, plan=self.plan)
        except InputError as error:
            raise InputError(str(error).replace("Channel", name, 1)) from None

    def row(self, structure: Assembled, name: str) -> np.ndarray:
        """Its elongation for a unit displacement of each of the assembly's degrees of freedom."""
        if drift := self._drift(name):
            row = _placed(structure, drift, f"{name}.story is {self.story}")
            (x, y), (along_x, along_y, _) = self.plan or (0, 0), drift.axis
            centred = probed(structure, [drift.model_copy(update={"plan": None})])[0]
            if abs(x * along_y - y * along_x) > OFF_CENTRE and np.array_equal(row, centred):
                raise InputError(
                    f"{name} stands off the centre, and would twist the building; give structure.plan and "
                    "the stiffness of structure.twist, or remove its plan"
                )
        else:
            pairs = zip(self.dofs or (), self._weights(), strict=True)
            row = np.asarray(sum(weight * _freedom(structure, dof, name) for dof, weight in pairs))
        if not np.any(row):
            raise InputError(f"{name} is never stretched where it stands; check its place")
        return row

    def _weights(self) -> tuple[float, ...]:
        return self.weights or (-1.0, 1.0)[-len(self.dofs or ()) :]


def probed(structure: Assembled, channels: Collection[Channel]) -> Float[np.ndarray, "channel dof"]:
    """The sensors' rows, written out in full."""
    rows = np.zeros((len(channels), len(structure.matrices().mass)))
    for row, channel in zip(rows, channels, strict=True):
        for dof, weight in structure.probe(channel).items():
            row[dof] = np.squeeze(weight)
    return rows


def _placed(structure: Assembled, channel: Channel, given: str) -> np.ndarray:
    """One sensor's row, if it has a place. `given` says in an error what put it there."""
    try:
        structure.check({"it": channel})
    except InputError as error:
        problem = str(error).partition(": ")[2].replace(', or "ground"', "").replace("at must", "it must")
        problem = problem.replace("read motions, and give a drift as dofs and weights", "give its dofs")
        raise InputError(f"{given}, but {problem.replace('remove the channel', 'move it')}") from None
    return probed(structure, [channel])[0]


def _freedom(structure: Assembled, dof: int, name: str) -> np.ndarray:
    if not dof:
        return np.zeros(())
    if isinstance(structure, Matrices):
        return _placed(structure, output("displacement", dof, "relative"), f"{name}.dofs has {dof}")
    if dof > structure.dofs:
        raise InputError(f"{name}.dofs has {dof}, but the structure has only {structure.dofs}")
    return np.arange(1, structure.dofs + 1) == dof
