"""miniSEED. It holds counts, which a StationXML in the same folder or zip turns into motion."""

import math
import re
from collections import defaultdict

import numpy as np

from swaylab.base.errors import InputError, blamed_on
from swaylab.base.units import channel_unit
from swaylab.records import limits
from swaylab.records.clock import Clock, simplest_step
from swaylab.records.formats.blocks import DataBlock, by_block_times
from swaylab.records.formats.directions import from_code
from swaylab.records.formats.fields import FETCH_AGAIN
from swaylab.records.formats.source import Source, by_name, extra
from swaylab.records.formats.stationxml import Sensor, sensors
from swaylab.records.record import Record, Signal

# Version 2 stamps its blocks to this many seconds.
_RESOLUTION = 1e-4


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
    # Block by block, since the library's own joining hides a clock's drift.
    channels: dict[str, list[tuple[int, float, np.ndarray]]] = defaultdict(list)
    for record in pymseed.MS3Record.from_buffer(source.data, unpack_data=True):
        if record.numsamples and record.samprate > 0 and record.sampletype != "t":
            samples = np.array(record.np_datasamples)
            channels[record.sourceid].append((record.starttime, record.samprate, samples))
    if any("integrity" in message for message in pymseed.get_error_messages()):
        raise InputError(f"its compressed samples fail their check; {FETCH_AGAIN}")
    known = list(sensors(source.beside(".xml")))
    pairs = []
    for identifier in sorted(channels):
        codes = tuple(pymseed.sourceid2nslc(identifier))
        name = ".".join(filter(None, codes))
        values, clock = _samples(name, channels[identifier])
        current = [s for s in known if s.codes == codes and s.since <= (clock.epoch or 0) < s.until]
        pairs.append((name, _signal(name, codes[3], values, clock, current)))
    return Record(by_name(pairs))


def _samples(name: str, stored: list[tuple[int, float, np.ndarray]]) -> tuple[np.ndarray, Clock]:
    origin = min(start for start, _, _ in stored)
    steps = {rate: simplest_step(1 / rate, 1e-7) for rate in {rate for _, rate, _ in stored}}
    blocks = [DataBlock((start - origin) / 1e9, steps[rate], samples) for start, rate, samples in stored]
    with blamed_on(f"channel {name!r}"):
        values, clock = by_block_times(blocks, _RESOLUTION)
    return values, clock._replace(epoch=origin / 1e9)


def _signal(name: str, code: str, values: np.ndarray, clock: Clock, known: list[Sensor]) -> Signal:
    place = next((sensor.description for sensor in known if sensor.description), None)
    direction = next((sensor.direction for sensor in known if sensor.direction), from_code(code))
    scales = {(sensor.counts_per_unit, sensor.unit) for sensor in known if sensor.counts_per_unit is not None}
    if not scales:
        quantity = "acceleration" if code[1:2] == "N" else None
        return Signal.stored(values, "counts", clock, quantity, description=place, **direction)
    in_si = [scale / meaning.factor if (meaning := channel_unit(unit)) else scale for scale, unit in scales]
    if not all(math.isclose(scale, in_si[0], rel_tol=1e-6) and 0 < abs(scale) < math.inf for scale in in_si):
        raise InputError(
            f"the StationXML gives {name} no one usable sensitivity; keep one file, and check it"
        )
    scale, unit = min(scales)
    return Signal.stored(values / scale, unit, clock, description=place, **direction)
