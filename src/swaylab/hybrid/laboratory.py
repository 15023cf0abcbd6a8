"""The specimen side of a test. Everything here is in SI, at laboratory scale."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from swaylab.base.errors import RunError
from swaylab.hybrid.rig import Rig
from swaylab.hybrid.settings import Actuator, Specimen
from swaylab.solvers.online import Online

# From a target and its time to the force, or to the measured displacement and the force.
Callback = Callable[[float, float], float | tuple[float, float]]


class Trip(RunError):
    """The test must stop. `cause` is one word for programs, and the message says why."""

    def __init__(self, cause: str, message: str) -> None:
        super().__init__(message)
        self.cause = cause


class Reading(NamedTuple):
    """`displacement` is None if none was measured. Only a virtual laboratory knows the `actual` one."""

    displacement: float | None
    force: float
    actual: float = math.nan


class Laboratory(ABC):
    measures_displacement = True

    @abstractmethod
    def impose(self, target: float, time: float) -> Reading:
        """Move to `target`, which is due at `time`, and measure there."""

    def close(self) -> None:  # noqa: B027
        """End the test, leaving the actuator at its last target."""


class VirtualLaboratory(Laboratory):
    """A `trial` starts from the last `commit`, however many trials came between."""

    def __init__(self, specimen: Specimen, actuator: Actuator, dt: float) -> None:
        self._noise_sizes = np.array(
            [actuator.force_noise, *[actuator.displacement_noise] * actuator.ticks(dt)]
        )
        self._step = Online(Rig.of(specimen, actuator, dt), 1 + len(self._noise_sizes), dt)
        self._random = np.random.default_rng(actuator.seed)
        self._trial = self._step.rest
        self.saturated = False
        self.commit()

    def trial(self, target: float) -> Reading:
        self._trial, outputs = self._step(self._committed, (target,), self._noise)
        measured, force, actual, saturated = outputs.tolist()
        self.saturated = bool(saturated)
        return Reading(measured, force, actual)

    def commit(self) -> None:
        self._committed = self._trial
        self._noise = self._noise_sizes * self._random.standard_normal(len(self._noise_sizes))

    def impose(self, target: float, time: float) -> Reading:
        reading = self.trial(target)
        self.commit()
        return reading


class CallbackLaboratory(Laboratory):
    def __init__(self, callback: Callback) -> None:
        self._callback = callback
        self._answered = False

    def impose(self, target: float, time: float) -> Reading:
        try:
            answer = self._callback(target, time)
            # The first answer fixes the form of the rest.
            if not self._answered:
                self._answered, self.measures_displacement = True, np.size(answer) == 2
            if not self.measures_displacement:
                return Reading(None, float(answer))  # type: ignore[arg-type]
            measured, force = answer  # type: ignore[misc]
            return Reading(float(measured), float(force))
        except Exception as error:
            raise Trip("callback", f"the specimen's callback failed: {error!r}") from error
