"""National Instruments TDMS."""

import io
import logging
import struct
from collections import Counter
from typing import Any

import numpy as np

from swaylab.errors import InputError
from swaylab.records import limits
from swaylab.records.clock import Clock, clock_of, clock_of_stamps, simplest_step
from swaylab.records.formats.fields import FETCH_AGAIN
from swaylab.records.formats.layout import TIME_NAME, heading
from swaylab.records.formats.source import Source, by_name, extra, quantity_named
from swaylab.records.record import Record, Signal
from swaylab.records.units import seconds_in

_LEAD_IN, _BIG_ENDIAN = 28, 1 << 6


def matches(source: Source) -> bool:
    return source.suffix == ".tdms" or source.data.startswith(b"TDSm")


def _check_whole(data: bytes) -> None:
    """The library reads what it can of a file that is cut short, so follow the segments to the end."""
    at = 0
    while at + _LEAD_IN <= len(data) and data[at : at + 4] == b"TDSm":
        at += _LEAD_IN + struct.unpack_from(">Q" if data[at + 4] & _BIG_ENDIAN else "<Q", data, at + 12)[0]
    if at != len(data):
        raise InputError(f"its last segment is incomplete; {FETCH_AGAIN}")


def read(source: Source) -> Record:
    nptdms = extra("nptdms", "tdms")
    nptdms.log.log_manager.set_level(logging.ERROR)
    _check_whole(source.data)
    listing = nptdms.TdmsFile.read_metadata(io.BytesIO(source.data))
    channels = [channel for group in listing.groups() for channel in group.channels()]
    limits.check_samples(sum(map(len, channels)))
    # The library would build as many scales as a damaged count asks for.
    if any(
        int(part.properties.get("NI_Number_Of_Scales", 0)) > 100
        for part in (listing, *listing.groups(), *channels)
    ):
        raise InputError(f"a channel announces over 100 scales; {FETCH_AGAIN}")
    found = []
    for group in nptdms.TdmsFile.read(io.BytesIO(source.data)).groups():
        filled = [channel for channel in group.channels() if len(channel) > 1]
        time = next((channel for channel in filled if _is_time(channel)), None)
        for channel in filled:
            if channel is not time and channel.dtype.kind in "iuf":
                timed = time is not None and len(time) == len(channel)
                clock = _column_clock(time) if timed else _waveform_clock(channel.properties)
                signal = Signal.stored(channel[:], _unit(channel), clock, quantity_named(channel.name))
                found.append((group.name, channel.name, signal))
    uses = Counter(name for _, name, _ in found)
    return Record(by_name([(f"{group}/{name}" if uses[name] > 1 else name, s) for group, name, s in found]))


def _unit(channel: Any) -> str | None:
    return channel.properties.get("unit_string") or channel.properties.get("NI_UnitDescription")


def _is_time(channel: Any) -> bool:
    named = TIME_NAME.fullmatch(heading(channel.name).name.rstrip("*"))
    unit = _unit(channel)
    return channel.dtype.kind == "M" or bool(named and (not unit or seconds_in(unit)))


def _column_clock(time: Any) -> Clock:
    if time.dtype.kind == "M":
        return clock_of((time[:] - time[0]) / np.timedelta64(1, "s"))
    return clock_of_stamps(np.asarray(time[:], float), seconds_in(_unit(time) or heading(time.name).unit))


def _waveform_clock(properties: dict[str, Any]) -> Clock:
    # An increment of 1 is what LabVIEW writes when it is told none.
    step = properties.get("wf_increment", 1)
    second = seconds_in(properties.get("wf_xunit_string") or "s")
    if step == 1 or not second:
        return Clock()
    began = properties.get("wf_start_time")
    epoch = float((began - np.datetime64(0, "s")) / np.timedelta64(1, "s")) if began else 0
    start = second * properties.get("wf_start_offset", 0.0)
    return Clock(simplest_step(second * step, 1e-12), start, epoch=epoch if epoch > 0 else None)
