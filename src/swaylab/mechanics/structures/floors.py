"""Structures with one sway degree of freedom a floor, shaken by the ground or by forces on the floors."""

from abc import abstractmethod
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from swaylab.errors import InputError
from swaylab.mechanics.structures.base import Modes, Structure
from swaylab.mechanics.structures.damping import undamped_modes
from swaylab.records.calculus import convert_motion
from swaylab.records.channels import MOTIONS, Channel, Channels, ground, inputs, outputs
from swaylab.records.record import Record

# What a system of floors can observe, in the order in which it stacks them.
FIELDS = ("displacement", "velocity", "acceleration", "absolute acceleration", "drift", "force")


class Drift(Channel):
    """An output that is a floor's displacement relative to the floor below."""


class Wiring(NamedTuple):
    """The column of the ground's acceleration, the (column, floor) of each force, and the observed rows."""

    ground: int | None
    forces: tuple[tuple[int, int], ...]
    taps: np.ndarray


class Floors(Structure):
    # In a hybrid test: the nominal specimen is part of these values, and is subtracted from them.
    includes_specimen: bool = False

    @abstractmethod
    def matrices(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """M, C and K at small amplitude."""

    def floor(self, channel: Channel) -> int:
        """The 0-based floor of a channel."""
        return channel.at - 1 if isinstance(channel.at, int) else 0

    def check(self, channels: Channels) -> None:
        grounds = [name for name in inputs(channels) if channels[name].at == "ground"]
        if len(grounds) > 1:
            raise InputError(f"channels {grounds[0]} and {grounds[1]} are both the ground; keep one")
        for name in [*inputs(channels), *outputs(channels)]:
            if problem := self._misplaced(channels[name], ground_moves=bool(grounds)):
                raise InputError(f"channels.{name}: {problem}")

    def _misplaced(self, channel: Channel, ground_moves: bool) -> str | None:
        floors = "floor 1" if self.dofs == 1 else f"a floor from 1 to {self.dofs}"
        if channel.measures == "strain":
            return f"strain has no place on a {self.kind}"
        if channel.at == "ground":
            is_motion = channel.role == "input" and channel.measures in MOTIONS
            return None if is_motion else "a channel at the ground must be an input motion"
        if channel.at is None and self.dofs > 1:
            return f'give at: {floors}, or "ground"'
        if channel.at is not None and (not isinstance(channel.at, int) or not 1 <= channel.at <= self.dofs):
            return f'there is no floor {channel.at}; at must be {floors}, or "ground"'
        if channel.role == "input" and channel.measures != "force":
            return 'an input must be a force, or a motion with at = "ground"'
        if channel.role == "output" and channel.measures in MOTIONS and ground_moves and not channel.frame:
            return 'the ground moves, so give frame = "absolute" (as an accelerometer reads) or "relative"'
        return None

    def excitation(self, record: Record, channels: Channels) -> np.ndarray:
        columns = record.stack(inputs(channels))
        if name := ground(channels):
            columns[:, inputs(channels).index(name)] = _ground_motion(record, name, "acceleration")
        return columns if columns.size else np.zeros((record.samples, 1))

    def carried(self, record: Record, channels: Channels) -> np.ndarray:
        shares = np.zeros((record.samples, len(outputs(channels))))
        for column, name in enumerate(outputs(channels)):
            base, quantity = ground(channels), channels[name].measures
            if base and channels[name].frame == "absolute" and quantity in ("displacement", "velocity"):
                shares[:, column] = _ground_motion(record, base, quantity)
        return shares

    def wiring(self, channels: Channels) -> Wiring:
        names, base = inputs(channels), ground(channels)
        forces = tuple(
            (column, self.floor(channels[name])) for column, name in enumerate(names) if name != base
        )
        observed = [channels[name] for name in outputs(channels)]
        taps = [FIELDS.index(_field(channel)) * self.dofs + self.floor(channel) for channel in observed]
        return Wiring(names.index(base) if base else None, forces, np.array(taps, np.int32))

    def natural_modes(self, channels: Channels) -> Modes:
        mass, damping, stiffness = self.matrices()
        omega, shapes = undamped_modes(mass, stiffness)
        # A pure cubic spring, or a story that gravity overturns, has no small-amplitude mode.
        exists = omega > 1e-6 * omega[-1]
        omega, shapes = omega[exists], shapes[:, exists]
        ratio = np.einsum("im,ij,jm->m", shapes, damping, shapes) / (2 * omega)
        return Modes(omega, ratio, shapes.T, self.places)

    def rates(self, channels: Channels) -> tuple[float, float]:
        mass, damping, stiffness = self.matrices()
        omega, _ = undamped_modes(mass, stiffness)
        return omega[0], max(omega[-1], np.abs(np.linalg.eigvals(np.linalg.solve(mass, damping))).max())

    @property
    def places(self) -> Sequence[str]:
        return [f"floor {floor}" for floor in range(1, self.dofs + 1)]

    def default_inputs(self) -> dict[str, Channel]:
        return {"ground": Channel(quantity="acceleration", at="ground", role="input")}

    def default_outputs(self) -> dict[str, Channel]:
        channels = {}
        for at in range(1, self.dofs + 1):
            channels[f"floor.{at}.displacement"] = reading("displacement", at, "relative")
            channels[f"floor.{at}.acceleration"] = reading("acceleration", at, "absolute")
        return {**channels, **self.spring_outputs()}

    def spring_outputs(self) -> dict[str, Channel]:
        channels: dict[str, Channel] = {}
        for at, prefix in enumerate(self.springs(), 1):
            channels[f"{prefix}drift"] = Drift(
                quantity="displacement", at=at, frame="relative", role="output"
            )
            channels[f"{prefix}force"] = reading("force", at)
        return channels


def reading(quantity: str, at: int | None = None, frame: str | None = None) -> Channel:
    return Channel.model_validate({"quantity": quantity, "at": at, "frame": frame, "role": "output"})


def _field(channel: Channel) -> str:
    if isinstance(channel, Drift):
        return "drift"
    absolute = channel.measures == "acceleration" and channel.frame == "absolute"
    return "absolute acceleration" if absolute else str(channel.measures)


def _ground_motion(record: Record, name: str, quantity: str) -> np.ndarray:
    return convert_motion(record[name].values, record.dt, str(record[name].quantity), quantity)
