"""A structure known only by its modes. `ModalSystem` has the equations.

An input that is a motion acts through its acceleration, whatever quantity its sensor gives.
"""

from collections.abc import Sequence
from typing import Annotated, Any, Self

import numpy as np
from jaxtyping import Complex
from pydantic import Field

from swaylab.base.errors import InputError
from swaylab.mechanics.lanes import by_lane, namespace
from swaylab.mechanics.modal_system import ModalSystem, pole
from swaylab.mechanics.modes import Modes, Rates
from swaylab.mechanics.parameters import UNKNOWN, Parameterised, Spec, Value
from swaylab.mechanics.structures.base import Initial, Structure
from swaylab.records.channels import MOTIONS, Channels, inputs, outputs
from swaylab.records.record import Record
from swaylab.records.signal import convert_motion

MAX_MODES = 30
LEAST_DAMPING, MAX_DAMPING = 1e-5, 0.9
# A knee is no larger than its reach, so the drop is at most twice this and g stays positive.
MAX_SOFTENING = 0.45

Gains = Annotated[Value, Spec(many=True, shown=False)]


class FittedMode(Parameterised):
    """`participation` has a real and an imaginary part for each input, and `shape` for each output.

    A `residual` term corrects the response but is no resonance, and is not listed among the modes.
    `softening` is the share of its frequency that the mode has lost when |z| is `reach`.
    """

    residual: bool = False
    frequency: Annotated[Value, Spec("Hz", "stiffness", positive=True, shown=False)] = UNKNOWN
    damping_ratio: Annotated[Value, Spec("", "damping", low=LEAST_DAMPING, high=MAX_DAMPING, shown=False)] = (
        UNKNOWN
    )
    participation: Gains = ()
    shape: Gains = ()
    softening: Annotated[Value, Spec(low=0, high=MAX_SOFTENING)] = None
    reach: Annotated[Value, Spec(positive=True, shown=False)] = None
    knee: Annotated[Value, Spec(positive=True, shown=False)] = None

    def drop_and_knee(self) -> tuple[Value, Value]:
        if self.softening is None:
            return 0.0, 1.0
        return self.softening * (1 + self.knee / self.reach), self.knee

    def model_post_init(self, context: object) -> None:
        if len({self.softening is None, self.reach is None, self.knee is None}) > 1:
            raise ValueError("softening, reach and knee go together")


class ModalStart(Initial):
    """The real and the imaginary part of each z at the first sample."""

    displacement: Annotated[Value, Spec("", "initial", many=True, per_record=True, shown=False)] = None
    velocity: Annotated[Value, Spec("", "initial", many=True, per_record=True, shown=False)] = None


class Modal(Structure):
    """A structure known only by its modes, for records whose masses and stories are unknown.

    Give the number of `modes`, or let the fit choose it. `linear` forbids them to soften with amplitude. A
    fit fills in `mode` and `feedthrough`.

    >>> structure = swaylab.Modal(modes=3, linear=True)
    """

    kind = "modal"

    modes: int | None = Field(default=None, ge=1, le=MAX_MODES, strict=True)
    linear: bool = False
    mode: tuple[FittedMode, ...] = ()
    # One gain for each pair that `direct_paths` allows.
    feedthrough: Gains = ()
    initial: ModalStart | None = None

    @property
    def dofs(self) -> int:
        return len(self.mode)

    def unknowns(self) -> list[str]:
        return super().unknowns() if self.mode else ["its modes"]

    def with_free_start(self) -> Self:
        free = (UNKNOWN,) * self.dofs or None
        return self.model_copy(
            update={"initial": ModalStart.model_construct(displacement=free, velocity=free)}
        )

    def check(self, channels: Channels) -> None:
        supports = _supports(channels)
        for name in outputs(channels):
            channel = channels[name]
            if supports and channel.measures in MOTIONS[:2] and not (channel.frame or channel.relative_to):
                raise InputError(
                    f'channels.{name}: the ground moves, so give frame = "absolute" or "relative"'
                )
        sizes = 2 * len(inputs(channels)), 2 * len(outputs(channels)), direct_paths(channels).sum()
        if any((len(m.participation), len(m.shape), len(self.feedthrough)) != sizes for m in self.mode):
            raise InputError(
                "channels: a modal model holds only for the channels it was fitted to; fit it anew"
            )

    def input_samples(self, record: Record, channels: Channels) -> np.ndarray:
        columns = []
        for name, quantity in _columns(channels):
            columns.append(
                convert_motion(record[name].values, record.dt, str(record[name].quantity), quantity)
            )
        return np.stack(columns, axis=1) if columns else np.zeros((record.samples, 1))

    def system(self, channels: Channels, lanes: int = 1) -> ModalSystem:
        def each_mode(parts: Sequence[Any]) -> Any:
            return namespace(*parts).stack(parts)

        (omega, ratio), (real, imaginary) = self._frequencies(lanes), self.initial_state(lanes)
        paths, gains = direct_paths(channels), iter(self.feedthrough)
        feedthrough = by_lane([next(gains) if path else 0.0 for path in paths.flat], lanes)
        softening = each_mode([by_lane(mode.drop_and_knee(), lanes) for mode in self.mode]).swapaxes(0, 1)
        return ModalSystem(
            z0=real + 1j * imaginary,
            poles=pole(omega, ratio),
            participation=omega[:, None] * each_mode([_complex(m.participation, lanes) for m in self.mode]),
            shapes=each_mode([_complex(mode.shape, lanes) for mode in self.mode]),
            feedthrough=feedthrough.reshape(*paths.shape, lanes),
            softening=None if all(mode.softening is None for mode in self.mode) else softening,
        )

    def natural_modes(self, channels: Channels) -> Modes:
        omega, ratio = (values[:, 0] for values in self._frequencies(1))
        measured = [channels[name].measures for name in outputs(channels)]
        derivative = np.array(
            [MOTIONS.index(quantity) if quantity in MOTIONS else 0 for quantity in measured]
        )
        shapes = np.array([_complex(mode.shape, 1)[:, 0] for mode in self.mode]).reshape(-1, len(measured))
        shapes = shapes / pole(omega, ratio)[:, None] ** derivative
        # The real shape that lies nearest to the complex one.
        shapes = (shapes * np.exp(-0.5j * np.angle((shapes**2).sum(axis=1, keepdims=True)))).real
        order = [index for index in np.argsort(omega) if not self.mode[index].residual]
        return Modes(omega[order], ratio[order], shapes[order], outputs(channels))

    def rates(self) -> Rates:
        omega, _ = self._frequencies(1)
        return Rates(omega.min(), omega.max())

    def _frequencies(self, lanes: int) -> tuple[np.ndarray, np.ndarray]:
        hertz = by_lane([mode.frequency for mode in self.mode], lanes)
        return 2 * np.pi * hertz, by_lane([mode.damping_ratio for mode in self.mode], lanes)


def direct_paths(channels: Channels) -> np.ndarray:
    """Which columns of the excitation reach which outputs without passing through a mode."""
    count, columns = len(inputs(channels)), _columns(channels)
    paths = np.zeros((len(outputs(channels)), max(len(columns), 1)), bool)
    paths[:, :count] = True
    for row, name in zip(paths, outputs(channels), strict=True):
        row[count : len(columns)] = [quantity == _carried(channels, name) for _, quantity in columns[count:]]
    return paths


def _supports(channels: Channels) -> list[str]:
    return [name for name in inputs(channels) if channels[name].measures in MOTIONS]


def _carried(channels: Channels, output: str) -> str | None:
    """The supports' displacement or velocity, if this output follows it even when they move slowly."""
    channel = channels[output]
    follows = channel.frame == "absolute" or len(_supports(channels)) > 1
    return channel.measures if follows and channel.measures in MOTIONS[:2] else None


def _columns(channels: Channels) -> list[tuple[str, str]]:
    """The input and the quantity in each column of the excitation."""
    supports, carried = _supports(channels), {_carried(channels, name) for name in outputs(channels)}
    driving = [(n, "acceleration" if n in supports else str(channels[n].measures)) for n in inputs(channels)]
    return driving + [(name, quantity) for quantity in MOTIONS if quantity in carried for name in supports]


def _complex(parts: Sequence[Value], lanes: int) -> Complex[Any, "value lane"]:
    values = by_lane(parts, lanes)
    return values[::2] + 1j * values[1::2]
