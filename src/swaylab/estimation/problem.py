"""What a method is given, and what any fit of a structure settles and refuses before it begins."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import get_args

import numpy as np

from swaylab.base.errors import InputError
from swaylab.estimation.mass_scale import per_unit_mass
from swaylab.mechanics.structures.base import Structure
from swaylab.records.channels import Channels, Interpolation, RecordOptions, inputs, outputs
from swaylab.records.mode_tables import TargetModes
from swaylab.records.offsets import without_offsets
from swaylab.records.record import Record

FEWEST_SAMPLES = 16
# The file in `scratch` from which an interrupted training resumes.
CHECKPOINT = "checkpoint.npz"


@dataclass(frozen=True, eq=False, kw_only=True)
class Problem:
    """All that a method may see. Test records are not here, so they can choose nothing.

    `train` is prepared: SI, on one clock a record, its signals named as in `channels`.
    `scratch` is a folder for checkpoints, if the caller has one.
    With `per_unit_mass` no mass is known, and the structure is scaled so that its `unit_mass` is 1.
    """

    structure: Structure | None
    channels: Channels
    train: Sequence[Record]
    options: RecordOptions = field(default_factory=RecordOptions)
    scratch: Path | None = None
    per_unit_mass: bool = False
    unit_mass: str | None = None
    # Whether the structure comes from an earlier fit, whose values it keeps unless they are freed.
    refits: bool = False
    # Whether the records are taken to start at rest only because the study does not say.
    start_is_assumed: bool = False
    # Modes to fit, beside the records or in their place.
    measured: TargetModes = field(default_factory=TargetModes)

    @property
    def interpolations(self) -> Sequence[Interpolation]:
        """The rules that a fit chooses from: all, unless one is stated or there is no input."""
        settled = self.options.interpolation or not inputs(self.channels)
        return [self.options.rule] if settled else get_args(Interpolation)

    @property
    def checks_sensors(self) -> bool:
        return self.options.check_sensors is not False and bool(self.train and inputs(self.channels))

    def zeroed(self, records: Sequence[Record]) -> Sequence[Record]:
        """The records without the offset of any raw ground motion."""
        return [without_offsets(record, self.channels, self.options) for record in records]

    def skipped(self, record: Record) -> int:
        """The samples at a record's start that a fit does not count."""
        return 0 if self.options.initial == "fitted" else round(self.options.warm_up / record.dt)

    def require_fittable(self, structure: Structure) -> None:
        """Refuse misplaced or dead channels, and records that are too short."""
        channels = self.channels
        structure = structure.seen_by(channels)
        structure.check(channels)
        if not outputs(channels):
            raise InputError("channels: there is no response to fit; add a channel that is not an input")
        for role, names in (("response", outputs(channels)), ("input", inputs(channels))):
            if names and not any(np.ptp(record[name].values) for record in self.train for name in names):
                raise InputError(f"every {role} is dead ({', '.join(names)}); check the channels' `from`")
        if self.options.initial == "rest" and not (inputs(channels) or structure.loaded or structure.initial):
            raise InputError(
                'records.initial: with no input the structure cannot start at rest; use "fitted"'
            )
        own = any(p.unknown and p.spec.per_record for p in structure.parameters().values())
        if self.options.initial == "carried" and (own or not inputs(channels)):
            raise InputError(
                "records.initial: a state is carried only under measured inputs, with no unknown start or "
                'load; use "fitted"'
            )
        for record in self.train:
            structure.input_samples(record, channels)
            if self.skipped(record) > record.samples - FEWEST_SAMPLES:
                raise InputError(
                    f"{record.name} is too short to fit: {FEWEST_SAMPLES} samples must follow any warm_up"
                )


def with_start_settled(problem: Problem) -> tuple[Structure, Problem]:
    """Resolve `initial`: fitted in free vibration, and otherwise at rest."""
    structure = problem.structure
    assert structure is not None
    structure = structure.seen_by(problem.channels)
    free = not inputs(problem.channels) and not structure.loaded
    initial = problem.options.initial or ("fitted" if free else "rest")
    structure = structure.with_free_start() if initial == "fitted" else structure
    assumed = not (problem.options.initial or free or problem.options.warm_up)
    options = problem.options.model_copy(update={"initial": initial})
    return structure, replace(problem, structure=structure, options=options, start_is_assumed=assumed)


def with_start_and_scale_settled(problem: Problem) -> tuple[Structure, Problem]:
    """If nothing sets the scale, the lowest mass is also set to 1."""
    structure, problem = with_start_settled(problem)
    if problem.per_unit_mass:
        return structure, problem
    structure, name = per_unit_mass(structure, problem.channels)
    return structure, replace(problem, structure=structure, per_unit_mass=bool(name), unit_mass=name)
