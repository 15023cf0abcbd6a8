"""The `pinn` method: its settings, what it refuses, and a fit from first guesses to results."""

from collections.abc import Collection, Sequence
from typing import TYPE_CHECKING, Annotated, Any, Literal

import numpy as np
from pydantic import Field, field_validator

from swaylab.base.errors import InputError
from swaylab.base.settings import Amount, Seconds
from swaylab.estimation.problem import Problem, with_start_and_scale_settled
from swaylab.estimation.sensor_errors import input_offsets
from swaylab.estimation.starts.beam import beam_guesses
from swaylab.estimation.starts.oscillator import oscillator_guesses
from swaylab.estimation.starts.view import Guesses
from swaylab.estimation.unknowns import Unknowns
from swaylab.estimation.weighted import weighted_records
from swaylab.mechanics.parameters import Unknown
from swaylab.mechanics.springs import Cubic, Linear
from swaylab.mechanics.structures.assembled import Assembled
from swaylab.mechanics.structures.base import Structure
from swaylab.mechanics.structures.beam import Beam
from swaylab.mechanics.structures.shear_building import Oscillator
from swaylab.methods.papers.pinn.design import Design
from swaylab.methods.papers.pinn.equations import cubic_springs, misplaced
from swaylab.methods.papers.pinn.loss import RecordLoss
from swaylab.methods.papers.pinn.results import Trained, pinn_fit, plain_fit
from swaylab.methods.papers.pinn.stage import TrainingState
from swaylab.methods.papers.pinn.training import train, train_plain
from swaylab.methods.papers.pinn.uncertainty import faint_modes
from swaylab.models.base import Fit, Method
from swaylab.records.channels import MOTIONS, inputs, outputs

MAX_LAYERS, WIDEST, NARROWEST = 8, 1000, 2
# How many times the length of a record its forecast may be.
LONGEST_FORECAST = 20
# A mode's frequency, as a multiple of j^2 w_1.
FREQUENCY_FACTOR = Unknown(min=0.5, max=2.0)


class Pinn(Method):
    """Sine networks of time, one for each mode, trained on the readings and on the equation of motion.

    `layers` lists the hidden layers' widths, or has such a list for each mode. By default each network has
    one layer, as wide as its motion needs. `forecast` extends the equation past the record's end.

    >>> method = swaylab.Pinn(layers=[32, 32], forecast="2 s")
    """

    name = "pinn"
    layout: Literal["parallel", "sequential"] = "parallel"
    physics_weight: float = Field(1.0, ge=0, le=100, strict=True)
    layers: tuple[tuple[int, ...], ...] | None = None
    forecast: Annotated[Seconds, Field(ge=0)] = 0.0

    if TYPE_CHECKING:

        def __init__(
            self,
            *,
            layout: str = ...,
            physics_weight: float = ...,
            layers: Sequence[int | Sequence[int]] | None = ...,
            forecast: Amount = ...,
            seed: int = ...,
        ) -> None: ...

    @field_validator("layers", mode="before")
    @classmethod
    def _a_list_for_each_mode(cls, layers: Any) -> Any:
        if layers is None:
            return None
        nested = isinstance(layers, list | tuple) and any(isinstance(entry, list | tuple) for entry in layers)
        for widths in layers if nested else [layers]:
            listed = isinstance(widths, list | tuple) and 1 <= len(widths) <= MAX_LAYERS
            if not listed or not all(type(width) is int and NARROWEST <= width <= WIDEST for width in widths):
                raise ValueError(
                    f"list up to {MAX_LAYERS} widths from {NARROWEST} to {WIDEST}, as in [50, 50], or give "
                    f"such a list for each mode; not {layers!r:.60}"
                )
        return layers if nested else [layers]

    def check(self, problem: Problem) -> None:
        structure = _supported(problem.structure)
        for name in [*inputs(problem.channels), *outputs(problem.channels)]:
            if reason := misplaced(problem.channels[name]):
                raise InputError(f"channels.{name}: {reason}")
        problem.require_fittable(structure)
        if self.layers and len(self.layers) not in (1, structure.dofs):
            raise InputError(f"method.layers has {len(self.layers)} lists for {structure.dofs} modes")
        for record in problem.train:
            if not np.ptp(record.stack(outputs(problem.channels)), axis=0).any():
                raise InputError(f"{record.name}: every response is dead; leave the record out")
            if self.forecast > LONGEST_FORECAST * np.ptp(record.time):
                raise InputError(
                    f"method.forecast is over {LONGEST_FORECAST} times as long as {record.name}; shorten it, "
                    "and integrate the fitted model with `swaylab simulate --duration`"
                )

    def fit(self, problem: Problem) -> Fit:
        _, problem = with_start_and_scale_settled(problem)
        structure = _supported(problem.structure)
        guesses = _guesses(structure, problem)
        widths = self.layers and self.layers * (structure.dofs // len(self.layers))
        secant = guesses.omega[0] if cubic_springs(structure) else None
        design = Design(widths, self.forecast, secant, self.seed)

        def plain() -> TrainingState:
            return train_plain(self._start(structure, problem, guesses), design, self._groups(structure, ()))

        if not self.physics_weight:
            return plain_fit(plain(), problem)
        trained = self._identify(structure, problem, guesses, design)
        return pinn_fit(trained, problem, plain() if self.forecast else None)

    def _identify(self, structure: Assembled, problem: Problem, guesses: Guesses, design: Design) -> Trained:
        """A beam's modes each get a frequency of their own, but for those that the records do not show."""

        def attempt(freed: Assembled, start: Guesses, unmeasured: list[int]) -> Trained:
            groups, first = self._groups(structure, unmeasured), self._start(freed, problem, start)
            return Trained(*train(first, design, groups, problem.interpolations), groups)

        if (
            not isinstance(structure, Beam)
            or not structure.frequencies_unknown
            or structure.frequency_factors
        ):
            return attempt(structure, guesses, [])
        unseen = structure.unseen_modes(problem.channels)
        trained = attempt(*_with_own_frequencies(structure, guesses, unseen), unseen)
        faint = [mode for mode in faint_modes(trained.state) if mode not in unseen]
        if 0 < len(faint) < structure.dofs - len(unseen):
            trained = attempt(*_with_own_frequencies(structure, guesses, unseen + faint), unseen + faint)
            return trained._replace(unseen=unseen, faint=faint)
        return trained._replace(unseen=unseen)

    def _groups(self, structure: Assembled, hidden: Collection[int]) -> Sequence[Sequence[int]]:
        modes = range(structure.dofs)
        return [modes] if self.layout == "parallel" else [[m] for m in sorted(modes, key=hidden.__contains__)]

    def _start(self, structure: Assembled, problem: Problem, guesses: Guesses) -> TrainingState:
        offsets, scales = input_offsets(problem)
        unknowns = Unknowns(structure.parameters() | offsets, scales | guesses.scales, len(problem.train))
        held = np.ones((structure.dofs, 2), bool)
        for start in structure.parameters("initial").values():
            held[start.index, MOTIONS.index(start.key)] = not start.unknown
        driven = structure.loaded or bool(inputs(problem.channels))
        sensing = structure.output_map(problem.channels)
        losses = [
            RecordLoss(target, sensing, held, driven, bool(cubic_springs(structure)), self.physics_weight)
            for target in weighted_records(structure, problem)
        ]
        point = unknowns.point(guesses.candidates[0])
        return TrainingState(
            structure, problem.channels, offsets, unknowns, point, losses, [[] for _ in losses]
        )


def _supported(structure: Structure | None) -> Beam | Oscillator:
    """The structures whose modes stay uncoupled."""
    if isinstance(structure, Beam):
        return structure
    if not isinstance(structure, Oscillator):
        raise InputError('pinn needs a [structure] of kind "oscillator" or "beam"; grey-box fits the others')
    if not isinstance(structure.spring, Linear | Cubic):
        raise InputError('structure.spring: pinn fits "linear" and "cubic"; grey-box fits the others')
    if structure.damping_model or structure.p_delta:
        raise InputError("structure: pinn takes no damping_model or p_delta; remove it, or use grey-box")
    return structure


def _guesses(structure: Beam | Oscillator, problem: Problem) -> Guesses:
    targets = weighted_records(structure, problem)
    if isinstance(structure, Beam):
        return beam_guesses(structure, problem.channels, targets, problem.per_unit_mass)
    return oscillator_guesses(structure, problem.channels, targets, structure.output_map(problem.channels))


def _with_own_frequencies(beam: Beam, guesses: Guesses, tied: Collection[int]) -> tuple[Beam, Guesses]:
    """The lowest mode that is not `tied` sets the stiffness, and each other such mode gets a factor."""
    anchor, *others = (mode for mode in range(beam.modes) if mode not in tied)
    factors = tuple(FREQUENCY_FACTOR if mode in others else 1.0 for mode in range(beam.modes))
    firsts = guesses.omega / np.arange(1, beam.modes + 1) ** 2
    values = {
        **guesses.candidates[0],
        **{f"frequency_factors.{m + 1}": firsts[m] / firsts[anchor] for m in others},
    }
    values["bending_stiffness"] *= (firsts[anchor] / firsts[0]) ** 2
    if "bending_stiffness" not in beam.unknowns():
        values["mass_per_length"] /= (firsts[anchor] / firsts[0]) ** 2
    return beam.model_copy(update={"frequency_factors": factors}), guesses._replace(candidates=[values])
