"""What was found wrong with a sensor, and the records and channels once it is put right."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from swaylab.base.errors import Notice
from swaylab.estimation.polish import Polished
from swaylab.estimation.problem import Problem
from swaylab.records.channels import inputs
from swaylab.records.record import Record

# A fitted error is a fault once it is so many deviations, and this share of a reading or of a time step.
SURE, LEAST_GAIN, LEAST_CLOCK = 4.0, 0.03, 0.2

_WORDS = {
    "reversed": "is reversed",
    "swapped": "is swapped with another",
    "gain": "reads {value:.3g} times the true value",
    "unit": "is in another unit, {value:.4g} times too large",
    "clock": "is {value:.3g} s late",
    "spike": "has spikes",
    "misplaced": "does not move as its place would",
}


@dataclass(frozen=True)
class Fault:
    """`record` is None where it holds in every record. `action` says what the fit did about it."""

    channel: str
    record: str | None
    fault: Literal["reversed", "swapped", "gain", "unit", "clock", "spike", "misplaced"]
    value: float | None = None
    action: str = "corrected"

    def notice(self) -> Notice:
        where = f"{self.record}: " if self.record else ""
        message = (
            f"channel {self.channel!r} {_WORDS[self.fault].format(value=self.value)}; it was {self.action}"
        )
        return Notice("sensor-fault", where + message)


def fitted_faults(polished: Polished, problem: Problem) -> Iterator[Fault]:
    """The gains and clocks that stand out. Only ratios of gain show, so most sensors are taken as true."""
    best, unknowns = polished.best, polished.misfit.unknowns
    point, deviations = best.point, best.covariance.deviations()
    for free, x, deviation in zip(unknowns, point, deviations, strict=True):
        if free.parameter.role == "clock" and free.record is not None:
            record, late = problem.train[free.record], float(free.physical(x))
            if abs(x) > SURE * deviation and abs(late) > LEAST_CLOCK * record.dt:
                yield Fault(free.parameter.key, record.name, "clock", late)
    entries = [index for index, free in enumerate(unknowns) if free.parameter.role == "gain"]
    if not entries:
        return
    # The inputs come first, with a gain of 1 by definition.
    logs, covariance = np.r_[0.0, point[entries]], np.pad(best.covariance.between(entries), (1, 0))
    middle = min(np.argsort(logs)[[(len(logs) - 1) // 2, len(logs) // 2]], key=lambda index: abs(logs[index]))
    spread = np.sqrt(
        np.maximum(covariance.diagonal() + covariance[middle, middle] - 2 * covariance[middle], 0)
    )
    names = [inputs(problem.channels), *([unknowns[index].parameter.key] for index in entries)]
    for own, error, deviation in zip(names, logs - logs[middle], spread, strict=True):
        if abs(error) > max(SURE * deviation, LEAST_GAIN):
            yield from (Fault(name, None, "gain", float(np.exp(error))) for name in own)


def recalibrated(problem: Problem, factors: Mapping[str, float]) -> Problem:
    """With channels multiplied by `factors`, in the training records and in all that are read from now on."""
    channels = {
        name: channel.model_copy(update={"scale": channel.scale * factors[name]})
        if name in factors
        else channel
        for name, channel in problem.channels.items()
    }
    return replace(problem, channels=channels, train=multiplied(problem.train, factors))


def multiplied(records: Sequence[Record], factors: Mapping[str, float]) -> list[Record]:
    return [
        replace(
            r, signals={n: replace(s, values=s.values * factors.get(n, 1.0)) for n, s in r.signals.items()}
        )
        for r in records
    ]
