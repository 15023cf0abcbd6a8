"""A record as columns headed `<name> (<unit>)`, and back from a pandas DataFrame."""

import math
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from swaylab.base.errors import InputError
from swaylab.base.result import import_pandas
from swaylab.base.units import channel_unit, is_unit, seconds_in
from swaylab.records.clock import Clock, checked_step, clock_of
from swaylab.records.formats.layout import TIME_NAME, heading
from swaylab.records.record import Record, Signal
from swaylab.records.writing import column_heading


def sample_times(signal: Signal) -> np.ndarray:
    """In seconds, or the samples' numbers if the signal states no step."""
    if signal.times is not None:
        return signal.times
    numbers = np.arange(len(signal.values))
    return numbers if signal.dt is None else signal.start + signal.dt * numbers


def record_columns(record: Record) -> dict[str, np.ndarray]:
    """Signals on different clocks are NaN at the times that are not their own. Nothing is resampled."""
    timed = {signal.dt is not None or signal.times is not None for signal in record.signals.values()}
    if len(timed) > 1:
        raise InputError(f"{record.name}: only some channels state a time step; read it with dt")
    times = [sample_times(signal) for signal in record.signals.values()]
    columns = {column_heading(name, signal): signal.values for name, signal in record.signals.items()}
    if any(not np.array_equal(own, times[0]) for own in times):
        times = [own.round(9) for own in times]
        every = np.unique(np.concatenate(times))
        for own, (name, values) in zip(times, list(columns.items()), strict=True):
            if len(np.unique(own)) < len(own):
                raise InputError(f"{record.name}: {name} repeats a time; take its values and times instead")
            columns[name] = np.full(len(every), np.nan)
            columns[name][np.searchsorted(every, own)] = values
        times = [every]
    return {"time (s)" if True in timed else "sample": times[0] if times else np.zeros(0), **columns}


def record_from_frame(frame: Any, dt: float | str | None, units: Mapping[str, str], name: str) -> Record:
    if not isinstance(frame, import_pandas().DataFrame):
        raise InputError(f"from_frame takes a pandas DataFrame, not a {type(frame).__name__}")
    # An index and a column may both hold the times, and must then agree.
    stamps = [each for each in (frame.index, *(column for _, column in frame.items())) if _is_time(each)]
    clocks = [_clock(each, name) for each in stamps]
    clocks += [Clock(checked_step(dt, name))] if dt is not None else []
    if not clocks:
        raise InputError(f'{name} states no time step; give dt, or name its index or a column "time (s)"')
    if any(not math.isclose(other.dt or 0, clocks[0].dt or 0, rel_tol=1e-6) for other in clocks):
        raise InputError(f"{name}: its times and dt give different steps; keep only the right one")
    clock = clocks[0]._replace(epoch=frame.attrs.get("epoch")) if clocks[0].epoch is None else clocks[0]

    arrays, stated = {}, {}
    for label, column in frame.items():
        if _is_time(column):
            continue
        channel, unit = _name_and_unit(str(label))
        if channel in arrays:
            raise InputError(f"{name}: two columns are named {channel!r}; rename one")
        if unit and channel in units and units[channel] != unit:
            raise InputError(f"{name}: column {label!r} has its unit already; remove it from units")
        numeric = column.dtype.kind in "fiub"
        arrays[channel] = column.to_numpy(float, na_value=np.nan) if numeric else column.to_numpy()
        stated[channel] = units.get(channel, unit)
    known = {channel: unit for channel, unit in stated.items() if unit and channel_unit(unit)}
    record = Record.from_arrays(arrays, 1.0, {**known, **units}, name)
    signals = {key: replace(signal.on(clock), unit=stated[key]) for key, signal in record.signals.items()}
    return replace(record, signals=signals, simulated=frame.attrs.get("simulated", False))


def _name_and_unit(label: str) -> tuple[str, str | None]:
    name, unit = heading(label)
    return (name, unit) if name and (unit is None or is_unit(unit)) else (label, None)


def _is_time(column: Any) -> bool:
    return column.dtype.kind in "mM" or bool(TIME_NAME.fullmatch(heading(str(column.name)).name))


def _clock(column: Any, name: str) -> Clock:
    index = import_pandas().Index(column)
    try:
        if index.dtype.kind == "M" and len(index) and not index.hasnans:
            return clock_of(np.asarray((index - index[0]).total_seconds()))._replace(
                epoch=index[0].timestamp()
            )
        if index.dtype.kind == "m":
            return clock_of(np.asarray(index.total_seconds()))
        if index.dtype.kind not in "fiu":
            raise InputError("its times must all be numbers or dates; convert them with pandas.to_datetime")
        if not (size := seconds_in(heading(str(column.name)).unit)):
            raise InputError(f'{column.name!r} states no unit of time; rename it, as in "time (s)"')
        return clock_of(size * np.asarray(index))
    except InputError as error:
        raise InputError(f"{name}: {error}") from None
