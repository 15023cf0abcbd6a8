"""Named arrays, as MAT, NPZ and HDF5 files hold them, made into a record."""

from collections.abc import Iterator, Mapping

import numpy as np

from swaylab.records import limits
from swaylab.records.clock import Clock
from swaylab.records.formats.source import quantity_named
from swaylab.records.formats.variable_clocks import StatedClock, leading_time, timing_of
from swaylab.records.record import Array, Record, Signal

# Wider arrays are reached by `column` and `event_axis` alone.
_LISTED_COLUMNS = 256


def record_of(variables: Mapping[str, np.ndarray]) -> Record:
    """A struct's fields are named `struct.field`, and use the time of the nearest struct that has one."""
    real = {name: value for name, value in variables.items() if value.dtype.kind in "iuf" and value.size}
    limits.check_samples(sum(value.size for value in real.values()))
    units = _units(variables)
    timings = _timings(real, units)
    signals, arrays = {}, {}
    for name, value in real.items():
        clock, times = next(filter(None, map(timings.get, (name, *_groups(name)))), StatedClock(Clock()))
        if value.size < 2 or any(value is timing.times for timing in timings.values()):
            continue
        unit = units.get(name)
        # Spectra and lists of indices lie beside the signals, and are not on their clock.
        on_clock = times is None or times.size in value.shape
        samples = None if times is None else times.size
        table = Array(value, samples=samples).columns()
        own = leading_time(table, clock.dt) if table is not None and times is None else None
        arrays[name] = Array(value, own or clock, samples, unit) if on_clock else Array(value, unit=unit)
        if own and table is not None:
            # Should a study name this column, it is not time: see `lookup.with_first_columns`.
            arrays[f"{name}[0]"] = Array(table[:, 0], clock, unit=unit)
        if on_clock and table is not None and table.shape[1] <= _LISTED_COLUMNS:
            for index in range(bool(own), table.shape[1]):
                label = name if table.shape[1] == 1 else f"{name}[{index}]"
                signals[label] = Signal.stored(table[:, index], unit, own or clock, quantity_named(name))
    return Record(signals, arrays=arrays)


def _groups(name: str) -> Iterator[str]:
    """The groups that hold a variable, from its own to the root."""
    while name:
        name = name.rpartition(".")[0]
        yield name


def _units(variables: Mapping[str, np.ndarray]) -> dict[str, str]:
    """Units by variable, from texts such as `time_unit`, `time.units` or `units.time`."""
    texts = {
        name.lower(): str(value.item()).strip()
        for name, value in variables.items()
        if value.dtype.kind == "U" and value.size == 1
    }
    units = {}
    for name in variables:
        group, dot, word = name.lower().rpartition(".")
        keys = [f"{name.lower()}{joint}unit{s}" for joint in (".", "_", "") for s in ("s", "")]
        keys += [f"{group}{dot}units.{word}"]
        if word in ("t", "tout", "times", "dt"):
            keys += [f"{group}{dot}time{joint}unit{s}" for joint in ("_", "") for s in ("s", "")]
        if unit := next(filter(None, map(texts.get, keys)), None):
            units[name] = unit
    return units


def _timings(real: Mapping[str, np.ndarray], units: Mapping[str, str]) -> dict[str, StatedClock]:
    groups: dict[str, dict[str, np.ndarray]] = {}
    for name, value in real.items():
        groups.setdefault(next(_groups(name), ""), {})[name] = value
    timings = {group: timing for group, members in groups.items() if (timing := timing_of(members, units))}
    # A group of settings alone, as in run.info.fs, speaks for the group that holds it.
    holding = {group for name, value in real.items() if value.size > 1 for group in (name, *_groups(name))}
    lent: dict[str, list[StatedClock]] = {}
    for group in timings.keys() - holding - {""}:
        lent.setdefault(next(_groups(group)), []).append(timings[group])
    agreed = {group: found[0] for group, found in lent.items() if len({t.clock.dt for t in found}) == 1}
    return agreed | timings
