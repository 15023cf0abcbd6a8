"""The segments of a TDMS file. Each may restate a channel's timing, and npTDMS keeps only the last."""

import io
import struct
from collections import defaultdict
from collections.abc import Iterator
from typing import Any, NamedTuple

from swaylab.base.errors import InputError
from swaylab.records.formats.fields import FETCH_AGAIN

_LEAD_IN = 28
_METADATA, _NEW_LIST, _RAW_DATA, _BIG_ENDIAN = 1 << 1, 1 << 2, 1 << 3, 1 << 6
_NO_DATA, _AS_BEFORE, _DAQMX, _DAQMX_DIGITAL = 0xFFFFFFFF, 0, 0x1269, 0x126A
_STRING, _TIMESTAMP = 0x20, 0x44
_TYPES = dict(zip(range(1, 11), "bhiqBHIQfd", strict=True))
_TYPES |= {0x19: "f", 0x1A: "d", 0x21: "?", _TIMESTAMP: "16s", 0x08000C: "8s", 0x10000D: "16s"}
_TIMING = ("wf_start_time", "wf_start_offset", "wf_increment")
_FROM_1904_TO_1970 = 2_082_844_800


class SegmentTiming(NamedTuple):
    """What holds from the sample `first` on. `wf_start_time` is in seconds since 1970."""

    first: int
    properties: dict[str, float]


class _Chunk(NamedTuple):
    """An object's share of each chunk of data. DAQmx channels share their bytes."""

    samples: int = 0
    size: int = 0
    shared: bool = False


class _Metadata(io.BytesIO):
    order = "<"

    def take(self, form: str) -> tuple[Any, ...]:
        return struct.unpack(self.order + form, self.read(struct.calcsize(self.order + form)))

    def text(self) -> str:
        return self.read(self.take("I")[0]).decode("utf-8", "replace")

    def chunk(self, index: int) -> _Chunk:
        kind, _, count = self.take("IIQ")
        if index in (_DAQMX, _DAQMX_DIGITAL):
            self.read(self.take("I")[0] * (20 if index == _DAQMX else 17))
            return _Chunk(count, count * sum(self.take(f"{self.take('I')[0]}I")), True)
        return _Chunk(count, self.take("Q")[0] if kind == _STRING else count * struct.calcsize(_TYPES[kind]))

    def properties(self) -> Iterator[tuple[str, Any]]:
        for _ in range(self.take("I")[0]):
            name, (kind,) = self.text(), self.take("I")
            if kind == _TIMESTAMP:
                fraction, seconds = self.take("Qq") if self.order == "<" else self.take("qQ")[::-1]
                yield name, seconds - _FROM_1904_TO_1970 + fraction / 2**64
            else:
                yield name, self.text() if kind == _STRING else self.take(_TYPES[kind])[0]


def _segments(data: bytes) -> Iterator[tuple[int, _Metadata, int]]:
    """Each segment's flags, metadata and size of data. The library would read a file that is cut short."""
    at = 0
    while at + _LEAD_IN <= len(data) and data[at : at + 4] == b"TDSm":
        order = ">" if data[at + 4] & _BIG_ENDIAN else "<"
        size, described = struct.unpack_from(f"{order}QQ", data, at + 12)
        metadata = _Metadata(data[at + _LEAD_IN : at + _LEAD_IN + described])
        metadata.order, flags, at = order, data[at + 4], at + _LEAD_IN + size
        if at <= len(data):
            yield flags, metadata, size - described
    if at != len(data):
        raise InputError(f"its last segment is incomplete; {FETCH_AGAIN}")


def timings(data: bytes) -> dict[str, list[SegmentTiming]]:
    """Every statement of timing for each channel, by its path."""
    found: dict[str, list[SegmentTiming]] = defaultdict(list)
    chunks: dict[str, _Chunk] = defaultdict(_Chunk)
    samples: dict[str, int] = defaultdict(int)
    active: set[str] = set()
    for flags, metadata, size in _segments(data):
        if flags & _METADATA:
            active = set() if flags & _NEW_LIST else active
            for _ in range(metadata.take("I")[0]):
                path, (index,) = metadata.text(), metadata.take("I")
                (active.discard if index == _NO_DATA else active.add)(path)
                if index not in (_NO_DATA, _AS_BEFORE):
                    chunks[path] = metadata.chunk(index)
                if stated := {name: value for name, value in metadata.properties() if name in _TIMING}:
                    found[path].append(SegmentTiming(samples[path], stated))
        shared = max((chunks[path].size for path in active if chunks[path].shared), default=0)
        whole = shared or sum(chunks[path].size for path in active)
        if flags & _RAW_DATA and whole:
            for path in active:
                samples[path] += chunks[path].samples * size // whole
    return found
