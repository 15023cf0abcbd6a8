"""A surrogate: a learned numerical substructure, for one time step, scale and place of the specimen."""

import math
from abc import abstractmethod
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from swaylab.base.errors import InputError, Notice
from swaylab.hybrid.actuator import Actuator
from swaylab.hybrid.interlocks import Interlocks
from swaylab.hybrid.laboratory import Laboratory, VirtualLaboratory
from swaylab.hybrid.loop import History, run_unattended
from swaylab.hybrid.settings import Loop, Setup
from swaylab.hybrid.shaking import Shaking, on_clock
from swaylab.hybrid.specimen import Specimen
from swaylab.hybrid.substructure import NumericalSubstructure
from swaylab.mechanics.maps import Chain
from swaylab.mechanics.structures.floors import Floors
from swaylab.models.base import Model
from swaylab.models.ranges import MARGIN, reach
from swaylab.records.channels import Channels, ground, outputs
from swaylab.records.record import Record
from swaylab.solvers.response import as_signals

# A loop has run away at this multiple of the largest displacement in training.
MAX_TRAVEL = 1e3


def sole_specimen(setup: Setup) -> Specimen:
    """The specimen of a test that a surrogate can serve."""
    specimen, *others = setup.specimens
    for beyond, what in [
        (others, f"{len(setup.specimens)} specimens"),
        (setup.updating, "twins that are updated"),
        (
            not specimen.story or specimen.direction or specimen.plan,
            "a specimen placed by more than its story",
        ),
        (setup.structure and not isinstance(setup.structure, Floors), "a building that may bend or twist"),
    ]:
        if beyond:
            raise InputError(
                f"a surrogate serves one specimen, across a story of a planar structure, but this study has "
                f"{what}; run `swaylab hybrid` with no surrogate"
            )
    return specimen


def direction(channels: Channels, specimen: Specimen) -> np.ndarray:
    """From the outputs (the floors in order, or the specimen's elongation alone) to that elongation."""
    names = outputs(channels)
    if channels[names[0]].at is None:
        return np.ones(1)
    floors, story = len(names), specimen.story or 1
    if story > floors:
        raise InputError(f"specimen.story is {story}, but the structure has only {floors}")
    return math.cos(specimen.angle) * Chain(floors)(np.eye(floors))[story - 1]


@dataclass(frozen=True, eq=False, kw_only=True)
class Surrogate(Model):
    """`specimen` is the nominal one of its study. `actuator` is the one that it was trained to drive."""

    specimen: Specimen
    dt: float
    actuator: Actuator

    @abstractmethod
    def substructure(self, shaking: Shaking) -> NumericalSubstructure: ...

    @property
    def direction(self) -> np.ndarray:
        return direction(self.channels, self.specimen)

    @property
    def places(self) -> list[str]:
        floors = [self.channels[name].at for name in outputs(self.channels)]
        return [f"floor.{at}.displacement" if at else "specimen.displacement" for at in floors]

    def predict(self, inputs: Record) -> Record:
        """In a closed loop with the nominal specimen."""
        shaking = Shaking.of(inputs[str(ground(self.channels))], self.dt, self.options.interpolation)
        motion, finished = self.run(shaking, self.laboratory())
        stopped = Notice(
            "extrapolation", f"{inputs.name}: the loop runs away; its state is held from then on"
        )
        signals = as_signals(on_clock(motion, self.dt, inputs), self.channels, inputs)
        return Record(signals, inputs.name, () if finished else (stopped,))

    def laboratory(self) -> VirtualLaboratory:
        """With the specimen and the actuator of its training."""
        return VirtualLaboratory(Setup(specimen=self.specimen, loop=Loop(dt=self.dt), actuator=self.actuator))

    def run(self, shaking: Shaking, laboratory: Laboratory) -> tuple[np.ndarray, bool]:
        """The outputs at each step, and whether the loop stayed stable. If not, the last are held."""
        runaway = MAX_TRAVEL * max(self.ranges.values()) / self.specimen.length_scale
        setup = Setup(specimen=self.specimen, loop=Loop(dt=self.dt), actuator=Actuator(stroke=runaway))
        history = run_unattended(setup, self.substructure(shaking), laboratory, Interlocks(setup))
        return np.pad(history.motion, [(0, shaking.steps - history.steps), (0, 0)], "edge"), not history.trip

    def training_setup(self, setup: Setup) -> Setup:
        """The test with the actuator that this surrogate was trained on, which has no limits or noise."""
        return replace(setup, actuator=self.actuator)

    def difference_from(self, setup: Setup) -> str | None:
        """The first setting in which this test differs from the training, in words, or None."""
        ours, theirs = self.specimen, sole_specimen(setup)
        for name, trained, asked, unit in [
            ("loop.dt", self.dt, setup.loop.dt, " s"),
            ("specimen.length_scale", ours.length_scale, theirs.length_scale, ""),
            ("specimen.angle", math.degrees(ours.angle), math.degrees(theirs.angle), " deg"),
            ("specimen.story", ours.story or 1, theirs.story or 1, ""),
        ]:
            if not math.isclose(trained, asked, rel_tol=1e-6, abs_tol=1e-12):
                return f"{name} = {trained:.7g}{unit}, not {asked:.7g}{unit}"
        if self.actuator.delay and setup.actuators[0].compensator != "none":
            return "a delay that it makes up for itself, and so for no actuator.compensator"
        return None

    def beyond_training(self, rehearsal: History) -> Iterator[Notice]:
        peaks = dict(zip(outputs(self.channels), np.abs(rehearsal.motion).max(axis=0), strict=True))
        ratio = max(reach(self, peaks).values(), default=0)
        if ratio > MARGIN:
            message = (
                f"the rehearsal reaches {ratio:.3g} times the surrogate's largest displacement in training"
            )
            yield Notice("extrapolation", f"{message}; train it on stronger motions")

    def _pack_setting(self) -> dict[str, Any]:
        return {"specimen": self.specimen.to_table(), "dt": self.dt, "actuator": self.actuator.to_table()}

    @staticmethod
    def _unpack_setting(data: Mapping[str, Any]) -> dict[str, Any]:
        return {
            "specimen": Specimen.from_table(data["specimen"], "specimen"),
            "dt": Loop(dt=data["dt"]).dt,
            "actuator": Actuator.from_table(data["actuator"], "actuator"),
        }
