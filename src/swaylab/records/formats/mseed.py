"""miniSEED. It holds counts, which a StationXML in the same folder or zip turns into motion."""

import math
import re
from typing import Any

import numpy as np

from swaylab.errors import InputError
from swaylab.records import limits
from swaylab.records.clock import Clock, simplest_step
from swaylab.records.formats.fields import FETCH_AGAIN
from swaylab.records.formats.source import Source, by_name, extra
from swaylab.records.formats.stationxml import Sensitivity, sensitivities
from swaylab.records.record import Record, Signal
from swaylab.records.units import channel_unit


def matches(source: Source) -> bool:
    opens = re.match(rb"\d{6}[DRQM][ \x00][\w ]{12}[\x00-\xff]{2}[\x00\x01]|MS\x03", source.data[:30])
    return source.suffix in (".mseed", ".miniseed", ".mseed3", ".msd") or bool(opens)


def read(source: Source) -> Record:
    pymseed = extra("pymseed", "mseed")
    sizes = [(record.reclen, record.samplecnt) for record in pymseed.MS3Record.from_buffer(source.data)]
    limits.check_samples(sum(samples for _, samples in sizes))
    if sum(length for length, _ in sizes) != len(source.data):
        raise InputError(f"ends in the middle of a block; {FETCH_AGAIN}")
    pymseed.clear_error_messages()
    traces = pymseed.MS3TraceList.from_buffer(source.data, unpack_data=True)
    if any("integrity" in message for message in pymseed.get_error_messages()):
        raise InputError(f"its compressed samples fail their check; {FETCH_AGAIN}")
    known = list(sensitivities(source.beside(".xml")))
    pairs = []
    for trace in traces:
        codes = tuple(pymseed.sourceid2nslc(trace.sourceid))
        segments = [segment for segment in trace if segment.samprate > 0 and segment.sampletype != "t"]
        if segments:
            name = ".".join(filter(None, codes))
            pairs.append((name, _signal(name, codes, segments, known)))
    return Record(by_name(pairs))


def _signal(name: str, codes: tuple[str, ...], segments: list[Any], known: list[Sensitivity]) -> Signal:
    dt, origin = simplest_step(1 / segments[0].samprate, 1e-7), segments[0].starttime
    values = np.concatenate([np.array(segment.np_datasamples, float) for segment in segments])
    times = None
    if len(segments) > 1:
        # A gap splits a channel. Its times are kept, so that a window on one side of it can be used.
        times = np.concatenate(
            [
                (part.starttime - origin) / 1e9 + np.arange(part.numsamples) / part.samprate
                for part in segments
            ]
        )
        times, first = np.unique(np.round(times, 7), return_index=True)
        values = values[first]
    clock = Clock(dt, 0.0, times, origin / 1e9)
    scales = {
        (entry.counts_per_unit, entry.unit)
        for entry in known
        if entry.codes == codes and entry.since <= origin / 1e9 < entry.until
    }
    if not scales:
        return Signal.stored(values, "counts", clock, "acceleration" if codes[3][1:2] == "N" else None)
    in_si = [scale / meaning.factor if (meaning := channel_unit(unit)) else scale for scale, unit in scales]
    if not all(math.isclose(scale, in_si[0], rel_tol=1e-6) and 0 < abs(scale) < math.inf for scale in in_si):
        raise InputError(
            f"the StationXML gives {name} no one usable sensitivity; keep one file, and check it"
        )
    scale, unit = min(scales)
    return Signal.stored(values / scale, unit, clock)
