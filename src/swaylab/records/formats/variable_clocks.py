"""The clock that named variables state: by a step, a rate, a vector of times or a matrix's first row."""

import re
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from swaylab.base.errors import InputError, blamed_on
from swaylab.base.units import seconds_in
from swaylab.records.clock import Clock, clock_of_stamps, simplest_step, steady

_UNIT = r"(?:_?(s|secs?|seconds|ms|msec|millis|milliseconds|us|usec|microseconds|ns))?"
_STEP = re.compile(rf"(?:dt|delta_?t|time_?step){_UNIT}")
_RATE = re.compile(r"(?:fs|(?:time_)?sampl(?:e|ing)_?(?:rate|freq|frequency))(?:_?(k?hz))?")
_TIME = re.compile(rf"t|tout|(?:t(?=_)|times?|time_?stamps?|time_(?:domain|vector)){_UNIT}")


class StatedClock(NamedTuple):
    clock: Clock
    times: np.ndarray | None = None


def _seconds(unit: str) -> float | None:
    return seconds_in(unit.lower().partition(" since ")[0])


def timing_of(variables: Mapping[str, np.ndarray], units: Mapping[str, str]) -> StatedClock | None:
    """What the fields of one struct or group state. A time in a unit that is not known states no step."""
    steps: dict[str, float] = {}
    clock, times = Clock(), None
    for name, value in variables.items():
        word = name.rpartition(".")[2].lower()
        rounding = 1e-7 if value.dtype == np.float32 else 1e-14
        with blamed_on(f"variable {name!r}"):
            if value.size == 1 and (step := _STEP.fullmatch(word)):
                if size := _seconds(units.get(name) or step[1] or "s"):
                    steps[name] = simplest_step(value.item() * size, rounding)
            elif value.size == 1 and (rate := _RATE.fullmatch(word)):
                hertz = value.item() * (1000 if (units.get(name) or rate[1] or "").lower() == "khz" else 1)
                steps[name] = simplest_step(1 / hertz if hertz else np.inf, rounding)
            elif times is None and 1 < value.size == max(value.shape) and (time := _TIME.fullmatch(word)):
                stamps = value.ravel() if value.dtype.kind == "f" else value.ravel().astype(float)
                unit, times = units.get(name) or time[1], value
                if not unit or _seconds(unit):
                    clock = clock_of_stamps(stamps, _seconds(unit) if unit else None)
                steps |= {name: clock.dt} if clock.dt else {}
    if steps and max(steps.values()) > 1.01 * min(steps.values()):
        stated = ", ".join(f"{name} gives {step:g} s" for name, step in steps.items())
        raise InputError(f"states different time steps ({stated}); correct or delete one")
    clock = clock.otherwise(next(iter(steps.values()), None))
    return StatedClock(clock, times) if steps or times is not None else None


def leading_time(table: np.ndarray, stated: float | None) -> Clock | None:
    """The clock in the first column of a (time, column) table, if that is what the column holds.

    It must rise evenly, or from 0 as a variable-step solver's does, and agree with any `stated` step.
    """
    if table.shape[1] < 2 or len(table) < 8:
        return None
    first = table[:, 0] if table.dtype.kind == "f" else table[:, 0].astype(float)
    steps = np.diff(first)
    if not (np.isfinite(first).all() and steps.min() >= 0 and np.mean(steps > 0) > 0.9):
        return None
    # In a test under a rising load, the other columns rise too.
    alone = first[0] == 0 and not np.all(np.diff(table[:, 1:], axis=0) >= 0, axis=0).all()
    clock = clock_of_stamps(first, None) if steady(first) or alone else Clock()
    if stated:
        return clock if clock.dt and abs(clock.dt / stated - 1) < 0.01 else None
    return clock if clock.dt or clock.times is not None else None
