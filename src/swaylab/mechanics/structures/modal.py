"""A structure known only by its modes.

    z_r' = g_r lambda_r z_r + omega_r sum_i L_ri u_i        y_o = Re sum_r Phi_ro z_r + sum_j D_oj u_j

Each mode r has one complex coordinate z, with lambda = omega (-zeta + i sqrt(1 - zeta^2)). An input that
is a motion acts through its acceleration, whatever quantity its sensor gives. g is 1 in a linear mode,
and in one that softens it is 1 - drop |z| / (|z| + knee).
"""

from collections.abc import Sequence
from typing import Annotated, Any, Self

import jax.numpy as jnp
import numpy as np
from jax import Array
from jaxtyping import Complex, Float
from pydantic import Field

from swaylab.errors import InputError
from swaylab.mechanics.parameters import UNKNOWN, Parameter, Part, Value
from swaylab.mechanics.structures.base import Initial, Modes, Structure, by_lane
from swaylab.mechanics.systems import RUNAWAY, During, Inputs, Lanes, System
from swaylab.records.calculus import convert_motion
from swaylab.records.channels import MOTIONS, Channels, inputs, outputs
from swaylab.records.record import Record

MAX_MODES = 30
LEAST_DAMPING, MOST_DAMPING = 1e-5, 0.9
# A knee is no larger than its reach, so the drop is at most twice this and g stays positive.
MOST_SOFTENING = 0.45

Gains = Annotated[Value, Parameter(many=True, hidden=True)]


class ModalSystem(System):
    """The state is z. Its free motion is exact, and Simpson's rule integrates the forcing."""

    z0: Complex[Array, "mode lane"]
    poles: Complex[Array, "mode lane"]
    participation: Complex[Array, "mode input lane"]
    shapes: Complex[Array, "mode output lane"]
    feedthrough: Float[Array, "output column lane"]
    # The drop and the knee, unless every mode is linear.
    softening: Float[Array, "2 mode lane"] | None

    def start(self, inputs: Inputs, t: Lanes) -> Array:
        return self.z0

    def step(self, state: Array, during: During, after: Inputs, t: Lanes, h: Lanes) -> Array:
        def forcing(fraction: float) -> Array:
            return (self.participation * during(fraction)[: self.participation.shape[1]]).sum(axis=1)

        poles = self.poles
        if self.softening is not None:
            drop, knee = self.softening
            midway = jnp.abs(state * (1 + h / 2 * poles.real) + h / 2 * forcing(0))
            poles = poles * (1 - drop * midway / (midway + knee))
        half = jnp.exp(poles * h / 2)
        return half * (half * (state + h / 6 * forcing(0)) + 2 * h / 3 * forcing(0.5)) + h / 6 * forcing(1)

    def observe(self, state: Array, inputs: Inputs) -> Float[Array, "output lane"]:
        return (self.shapes * state[:, None]).real.sum(axis=0) + (self.feedthrough * inputs).sum(axis=1)

    def sound(self, state: Array) -> Array:
        return jnp.all(jnp.abs(state.real) < RUNAWAY, axis=0)


class FittedMode(Part):
    """`participation` has a real and an imaginary part for each input, and `shape` for each output.

    A `residual` term corrects the response but is no resonance, and is not listed among the modes.
    `softening` is the share of its frequency that the mode has lost when |z| is `reach`.
    """

    residual: bool = False
    frequency: Annotated[Value, Parameter("Hz", positive=True, hidden=True)] = UNKNOWN
    damping_ratio: Annotated[Value, Parameter(low=LEAST_DAMPING, high=MOST_DAMPING, hidden=True)] = UNKNOWN
    participation: Gains = ()
    shape: Gains = ()
    softening: Annotated[Value, Parameter(low=0, high=MOST_SOFTENING)] = None
    reach: Annotated[Value, Parameter(positive=True, hidden=True)] = None
    knee: Annotated[Value, Parameter(positive=True, hidden=True)] = None

    def drop_and_knee(self) -> tuple[Value, Value]:
        if self.softening is None:
            return 0.0, 1.0
        return self.softening * (1 + self.knee / self.reach), self.knee

    def model_post_init(self, context: object) -> None:
        if len({self.softening is None, self.reach is None, self.knee is None}) > 1:
            raise ValueError("softening, reach and knee go together")


class ModalStart(Initial):
    """The real and the imaginary part of each z at the first sample."""

    displacement: Annotated[Value, Parameter(many=True, per_record=True, hidden=True)] = None
    velocity: Annotated[Value, Parameter(many=True, per_record=True, hidden=True)] = None


class Modal(Structure):
    """A study may give `modes`, and `linear` to forbid softening. A fit fills in `mode` and `feedthrough`."""

    kind = "modal"

    modes: int | None = Field(None, ge=1, le=MAX_MODES, strict=True)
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

    def excitation(self, record: Record, channels: Channels) -> np.ndarray:
        columns = []
        for name, quantity in _columns(channels):
            columns.append(
                convert_motion(record[name].values, record.dt, str(record[name].quantity), quantity)
            )
        return np.stack(columns, axis=1) if columns else np.zeros((record.samples, 1))

    def system(self, channels: Channels, lanes: int) -> ModalSystem:
        omega, ratio = self._frequencies(lanes)
        participation = np.stack([_complex(mode.participation, lanes) for mode in self.mode])
        shapes = np.stack([_complex(mode.shape, lanes) for mode in self.mode])
        paths = direct_paths(channels)
        feedthrough = np.zeros((*paths.shape, lanes))
        feedthrough[paths] = by_lane(self.feedthrough, lanes)
        real, imaginary = self.initial_state(lanes)
        arrays: list[Any] = [
            real + 1j * imaginary,
            pole(omega, ratio),
            omega[:, None] * participation,
            shapes,
            feedthrough,
        ]
        softening = np.stack([by_lane(mode.drop_and_knee(), lanes) for mode in self.mode], axis=1)
        arrays.append(None if all(mode.softening is None for mode in self.mode) else softening)
        return ModalSystem(*arrays)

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

    def rates(self, channels: Channels) -> tuple[float, float]:
        omega, _ = self._frequencies(1)
        return omega.min(), omega.max()

    def _frequencies(self, lanes: int) -> tuple[np.ndarray, np.ndarray]:
        hertz = by_lane([mode.frequency for mode in self.mode], lanes)
        return 2 * np.pi * hertz, by_lane([mode.damping_ratio for mode in self.mode], lanes)


def pole(omega: np.ndarray, ratio: np.ndarray) -> np.ndarray:
    return omega * (-ratio + 1j * np.sqrt(1 - ratio**2))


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


def _complex(parts: Sequence[Value], lanes: int) -> Complex[np.ndarray, "value lane"]:
    values = by_lane(parts, lanes)
    return values[::2] + 1j * values[1::2]
