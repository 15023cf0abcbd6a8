"""National Instruments TDMS."""

import io
import logging
from collections import Counter
from typing import Any

import numpy as np

from swaylab.base.errors import InputError
from swaylab.base.units import seconds_in
from swaylab.records import limits
from swaylab.records.clock import Clock, clock_of, clock_of_stamps, simplest_step
from swaylab.records.formats.blocks import pauses, with_pauses
from swaylab.records.formats.fields import FETCH_AGAIN
from swaylab.records.formats.layout import TIME_NAME, heading
from swaylab.records.formats.source import Source, by_name, extra, quantity_named
from swaylab.records.formats.tdms_segments import SegmentTiming, timings
from swaylab.records.record import Record, Signal


def matches(source: Source) -> bool:
    return source.suffix == ".tdms" or source.data.startswith(b"TDSm")


def read(source: Source) -> Record:
    nptdms = extra("nptdms", "tdms")
    nptdms.log.log_manager.set_level(logging.ERROR)
    stated = timings(source.data)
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
                clock = _column_clock(time) if timed else _waveform_clock(channel, stated[channel.path])
                quantity, place = quantity_named(channel.name), _description(channel)
                signal = Signal.stored(channel[:], _unit(channel), clock, quantity, description=place)
                found.append((group.name, channel.name, signal))
    uses = Counter(name for _, name, _ in found)
    return Record(by_name([(f"{group}/{name}" if uses[name] > 1 else name, s) for group, name, s in found]))


def _unit(channel: Any) -> str | None:
    return channel.properties.get("unit_string") or channel.properties.get("NI_UnitDescription")


def _description(channel: Any) -> str | None:
    words = {key.lower(): value for key, value in channel.properties.items() if isinstance(value, str)}
    return words.get("location") or words.get("description")


def _is_time(channel: Any) -> bool:
    named = TIME_NAME.fullmatch(heading(channel.name).name.rstrip("*"))
    unit = _unit(channel)
    return channel.dtype.kind == "M" or bool(named and (not unit or seconds_in(unit)))


def _column_clock(time: Any) -> Clock:
    if time.dtype.kind == "M":
        second = np.timedelta64(1, "s")
        epoch = float((time[0] - np.datetime64(0, "s")) / second)
        return clock_of((time[:] - time[0]) / second)._replace(epoch=epoch if epoch > 0 else None)
    return clock_of_stamps(np.asarray(time[:], float), seconds_in(_unit(time) or heading(time.name).unit))


def _waveform_clock(channel: Any, stated: list[SegmentTiming]) -> Clock:
    second = seconds_in(channel.properties.get("wf_xunit_string") or "s")
    blocks: dict[int, dict[str, float]] = {0: {}}
    for first, properties in stated:
        # What is stated after the last sample, or for the first time, describes the samples before it.
        latest = next(reversed(blocks))
        for key in properties.keys() - blocks[0].keys():
            for block in blocks.values():
                block[key] = properties[key]
        blocks[first if first < len(channel) else latest] = blocks[latest] | properties
    steps = [block.get("wf_increment", 1) for block in blocks.values()]
    # An increment of 1 is what LabVIEW writes when it is told none.
    if 1 in steps or not second:
        return Clock()
    simplest = {step: simplest_step(second * step, 1e-12) for step in set(steps)}
    counts = np.diff([*blocks, len(channel)]).tolist()
    epoch, start = blocks[0].get("wf_start_time", 0.0), second * blocks[0].get("wf_start_offset", 0.0)
    stamps = [
        block.get("wf_start_time", 0.0) - epoch + second * block.get("wf_start_offset", 0.0)
        for block in blocks.values()
    ]
    durations = [simplest[step] * count for step, count in zip(steps, counts, strict=True)]
    clocks = [Clock(simplest[step], start, epoch=epoch if epoch > 0 else None) for step in steps]
    return with_pauses(clocks, counts, pauses(stamps, durations, min(simplest.values())))
