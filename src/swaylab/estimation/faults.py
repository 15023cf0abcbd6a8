"""What was found wrong with a sensor, and the records and channels once it is put right."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal

import numpy as np

from swaylab.base.errors import Notice
from swaylab.estimation.polish import Polished
from swaylab.estimation.problem import Problem
from swaylab.estimation.sensor_errors import delayed
from swaylab.records.channels import Channel, inputs
from swaylab.records.record import Record, Signal

# A fitted error is a fault once it is so many deviations, and this share of a reading or of a time step.
SURE, LEAST_GAIN, LEAST_CLOCK = 4.0, 0.03, 0.2
# Records share a clock error if theirs spread by less than this share of it.
SHARED_CLOCK = 0.5

CORRECTED, SET_ASIDE, KEPT, UNRESOLVED = "corrected", "set aside", "left as it is", "unresolved"

_WORDS = {
    "reversed": "is reversed",
    "swapped": "is swapped with {value!r}",
    "gain": "reads {value:.3g} times the true value",
    "unit": "reads {value:.4g} times the true value, as in another unit",
    "clock": "is {value:.3g} s late",
    "spike": "has spikes ({value})",
    "misplaced": "does not move as its place would",
    "dead": "shows no motion",
    "clipped": "is clipped",
}


@dataclass(frozen=True)
class Fault:
    """`record` is None where it holds in every record. `action` says what the fit did about it.

    `value` is a factor on the readings, a delay in seconds, a number of spikes, or the other channel of a
    swap. `others` are channels that may be at fault in its place.
    """

    channel: str
    record: str | None
    fault: Literal["reversed", "swapped", "gain", "unit", "clock", "spike", "misplaced", "dead", "clipped"]
    value: float | str | None = None
    action: str = CORRECTED
    others: tuple[str, ...] = ()

    @property
    def factor(self) -> float:
        """What puts its readings right."""
        return 1 / float(self.value or 1) if self.fault in ("reversed", "unit", "gain") else 1.0

    def finding(self) -> str:
        return f"channel {self.channel!r} {_WORDS[self.fault].format(value=self.value)}"

    def notice(self) -> Notice:
        where = f"{self.record}: " if self.record else ""
        against = f" against {', '.join(map(repr, self.others))}" * bool(self.others)
        return Notice("sensor-fault", f"{where}{self.finding()}{against}; it was {self.action}")

    def to_json(self) -> dict[str, Any]:
        return {key: getattr(self, key) for key in ("channel", "record", "fault", "value", "action")}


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


def put_right(problem: Problem, faults: Sequence[Fault]) -> Problem:
    """With its records corrected, and its channels too for a fault that every record has."""
    channels = dict(problem.channels)
    for fault in _once_a_swap(faults):
        name, channel = fault.channel, channels[fault.channel]
        if fault.action == SET_ASIDE:
            channels[name] = channel.model_copy(update={"role": "reference"})
        elif fault.record is None and fault.fault == "swapped":
            other = str(fault.value)
            channels[name], channels[other] = (
                channel.model_copy(update=_wiring(other, channels[other])),
                channels[other].model_copy(update=_wiring(name, channel)),
            )
        elif fault.record is None:
            channels[name] = channel.model_copy(update={"scale": channel.scale * fault.factor})
    return replace(problem, channels=channels, train=corrected(problem.train, faults))


def corrected(records: Sequence[Record], faults: Sequence[Fault]) -> list[Record]:
    """Each record without the faults that hold in it. A channel that is set aside leaves them all."""
    found = []
    for record in records:
        signals = dict(record.signals)
        for fault in _once_a_swap(faults):
            name, other = fault.channel, str(fault.value)
            if fault.action == SET_ASIDE:
                del signals[name]
            elif fault.record in (None, record.name) and fault.fault == "swapped":
                signals[name], signals[other] = signals[other], signals[name]
            elif fault.record == record.name and fault.fault == "clock":
                signals[name] = _earlier(signals[name], float(fault.value or 0), record.dt)
            elif fault.record in (None, record.name):
                signals[name] = replace(signals[name], values=fault.factor * signals[name].values)
        found.append(replace(record, signals=signals))
    return found


def on_time(records: Sequence[Record], faults: Sequence[Fault], train: Sequence[Record]) -> list[Record]:
    """The records less each output's clock error, where every record of `train` has much the same."""
    delays: dict[str, list[float]] = {}
    for fault in (fault for fault in faults if fault.fault == "clock"):
        delays.setdefault(fault.channel, []).append(float(fault.value or 0))
    late = {
        name: float(np.median(own))
        for name, own in delays.items()
        if len(own) == len(train) and np.ptp(own) < SHARED_CLOCK * abs(np.median(own))
    }
    return [
        replace(r, signals={**r.signals, **{name: _earlier(r[name], late[name], r.dt) for name in late}})
        for r in records
    ]


def joined(before: Sequence[Fault], fitted: Sequence[Fault]) -> list[Fault]:
    """What a fit found of a clock or a gain comes on top of what was corrected before it."""
    faults = list(before)
    for fault in fitted:
        same = [i for i, other in enumerate(before) if replace(other, value=fault.value) == fault]
        if same:
            one, other = float(faults[same[0]].value or 0), float(fault.value or 0)
            faults[same[0]] = replace(fault, value=one + other if fault.fault == "clock" else one * other)
        else:
            faults.append(fault)
    return faults


def _earlier(signal: Signal, seconds: float, dt: float) -> Signal:
    return replace(signal, values=delayed(signal.values[:, None], np.array([-seconds]), dt)[:, 0])


def _once_a_swap(faults: Sequence[Fault]) -> list[Fault]:
    """A swap may be listed for both of its channels."""
    return [
        fault
        for index, fault in enumerate(faults)
        if replace(fault, channel=str(fault.value), value=fault.channel) not in faults[:index]
    ]


def _wiring(name: str, channel: Channel) -> dict[str, Any]:
    """What says where a channel's samples are in a file, and what they mean."""
    keys = "unit", "column", "scale", "baseline", "offset"
    return {"source": channel.source or name, **{key: getattr(channel, key) for key in keys}}
