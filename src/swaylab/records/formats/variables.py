"""Named arrays, as MAT, NPZ and HDF5 files hold them, made into a record."""

import re
from collections.abc import Mapping

import numpy as np

from swaylab.errors import InputError
from swaylab.records import limits
from swaylab.records.clock import Clock, clock_of_stamps, simplest_step
from swaylab.records.formats.source import quantity_named
from swaylab.records.record import Array, Record, Signal
from swaylab.records.units import seconds_in

_STEP = re.compile(r"(?:dt|delta_?t|time_?step)(?:_(s|sec|ms))?")
_RATE = re.compile(r"(?:fs|(?:time_)?sampl(?:e|ing)_?(?:rate|freq|frequency))(?:_hz)?")
_TIME = re.compile(r"(?:t|times?|time_(?:domain|vector))(?:_(s|sec|ms|us))?")
# Wider arrays are reached by `column` and `event_axis` alone.
_LISTED_COLUMNS = 256


def record_of(variables: Mapping[str, np.ndarray]) -> Record:
    """A struct's fields are named `struct.field`, and use the struct's own time if it has one."""
    real = {name: value for name, value in variables.items() if value.dtype.kind in "iuf" and value.size}
    limits.check_samples(sum(value.size for value in real.values()))
    groups: dict[str, dict[str, np.ndarray]] = {"": {}}
    for name, value in real.items():
        groups.setdefault(name.rpartition(".")[0], {})[name] = value
    timings = {group: _timing(members) for group, members in groups.items()}
    signals, arrays = {}, {}
    for name, value in real.items():
        clock, times = timings[name.rpartition(".")[0]] or timings[""] or (Clock(), None)
        if value.size < 2 or value is times:
            continue
        # Spectra and lists of indices lie beside the signals, and are not on their clock.
        on_clock = times is None or times.size in value.shape
        arrays[name] = (
            Array(value, clock, None if times is None else times.size) if on_clock else Array(value)
        )
        table = arrays[name].columns()
        if on_clock and table is not None and table.shape[1] <= _LISTED_COLUMNS:
            for index, column in enumerate(table.T):
                label = name if table.shape[1] == 1 else f"{name}[{index}]"
                signals[label] = Signal.stored(column, None, clock, quantity_named(name))
    return Record(signals, arrays=arrays)


def _timing(variables: Mapping[str, np.ndarray]) -> tuple[Clock, np.ndarray | None] | None:
    """The clock that these variables state, and their vector of times."""
    steps: dict[str, float] = {}
    clock, times = Clock(), None
    for name, value in variables.items():
        word = name.rpartition(".")[2].lower()
        rounding = 1e-7 if value.dtype == np.float32 else 1e-14
        try:
            if value.size == 1 and (step := _STEP.fullmatch(word)):
                steps[name] = simplest_step(value.item() * (seconds_in(step[1]) or 1), rounding)
            elif value.size == 1 and _RATE.fullmatch(word):
                steps[name] = simplest_step(1 / value.item() if value.item() else np.inf, rounding)
            elif times is None and 1 < value.size == max(value.shape) and (time := _TIME.fullmatch(word)):
                stamps = value.ravel() if value.dtype.kind == "f" else value.ravel().astype(float)
                clock, times = clock_of_stamps(stamps, seconds_in(time[1])), value
                steps |= {name: clock.dt} if clock.dt else {}
        except InputError as error:
            raise InputError(f"variable {name!r}: {error}") from None
    if steps and max(steps.values()) > 1.01 * min(steps.values()):
        stated = ", ".join(f"{name} gives {step:g} s" for name, step in steps.items())
        raise InputError(f"states different time steps ({stated}); correct or delete one")
    clock = clock.otherwise(next(iter(steps.values()), None))
    return (clock, times) if steps or times is not None else None
