"""MATLAB files up to v7: their real arrays and lines of text, alone or in structs.

SciPy's reader trusts the type codes in a file, and a damaged one can crash the interpreter.
"""

import io
import math
import struct
import zlib
from collections.abc import Iterator

import numpy as np

from swaylab.base.errors import InputError
from swaylab.records import limits
from swaylab.records.formats.fields import FETCH_AGAIN
from swaylab.records.formats.source import Source
from swaylab.records.formats.variables import record_of
from swaylab.records.record import Record

_TYPES = {1: "i1", 2: "u1", 3: "i2", 4: "u2", 5: "i4", 6: "u4", 7: "f4", 9: "f8", 12: "i8", 13: "u8"}
_MATRIX, _COMPRESSED = 14, 15
_STRUCT, _TEXT, _NUMERIC, _COMPLEX = 2, 4, range(6, 16), 0x800
_ENCODINGS = {1: "latin-1", 2: "latin-1", 4: "utf-16", 16: "utf-8", 17: "utf-16", 18: "utf-32"}


def matches(source: Source) -> bool:
    return source.suffix == ".mat" or source.head.startswith(b"matlab 5.0 mat-file")


def _elements(data: memoryview, order: str) -> Iterator[tuple[int, memoryview]]:
    """Each element's type and contents. One of up to four bytes shares its tag."""
    at = 0
    while at < len(data):
        kind, size = struct.unpack_from(f"{order}II", data, at)
        start, end = at + 8, at + 8 + size + (0 if kind == _COMPRESSED else -size % 8)
        if kind >> 16:
            kind, size, start, end = kind & 0xFFFF, kind >> 16, at + 4, at + 8
        if start + size > min(end, len(data)):
            raise InputError(f"a variable runs past its end; {FETCH_AGAIN}")
        yield kind, data[start : start + size]
        at = end


def _variables(matrix: memoryview, order: str, path: str = "") -> Iterator[tuple[str, np.ndarray]]:
    if not matrix:
        return
    parts = _elements(matrix, order)

    def numbers() -> np.ndarray:
        kind, contents = next(parts, (0, matrix))
        if kind not in _TYPES:
            raise InputError(f"a variable holds numbers of no known type; {FETCH_AGAIN}")
        return np.frombuffer(contents, order + _TYPES[kind])

    flags = int(numbers()[0])
    if flags & _COMPLEX or flags & 0xFF not in (_STRUCT, _TEXT, *_NUMERIC):
        return
    shape, label = numbers().tolist(), bytes(next(parts)[1]).decode("utf-8", "replace")
    name = path or label
    if flags & 0xFF == _TEXT:
        kind, text = next(parts, (0, matrix))
        if kind in _ENCODINGS and shape[0] == 1:
            ending = {"<": "-le", ">": "-be"}[order] if kind in (4, 17, 18) else ""
            yield name, np.array(bytes(text).decode(_ENCODINGS[kind] + ending, "replace"))
    elif flags & 0xFF != _STRUCT and name:
        values = numbers().reshape(shape, order="F")
        yield name, values.astype(values.dtype.newbyteorder("="), copy=False)
    elif name and math.prod(shape) == 1:
        width, labels = int(numbers()[0]), numbers().tobytes()
        fields = [labels[at : at + width].partition(b"\0")[0] for at in range(0, len(labels), width or 1)]
        for field, (_, contents) in zip(fields, parts, strict=True):
            yield from _variables(contents, order, f"{name}.{field.decode('utf-8', 'replace')}")


def read(source: Source) -> Record:
    if 0 in source.data[:4]:  # version 4, which has no header
        from scipy.io import loadmat

        return record_of({k: v for k, v in loadmat(io.BytesIO(source.data)).items() if type(v) is np.ndarray})
    order = {b"\0\1IM": "<", b"\1\0MI": ">"}.get(source.data[124:128])
    if not order:
        raise InputError(f"has no MAT-file header; {FETCH_AGAIN}")
    variables: dict[str, np.ndarray] = {}
    unpacked = 0
    for kind, contents in _elements(memoryview(source.data)[128:], order):
        if kind == _COMPRESSED:
            kind, size = struct.unpack(f"{order}II", zlib.decompressobj().decompress(contents[:1024], 8))
            unpacked += size
            limits.check_bytes(unpacked)
            stream = zlib.decompressobj()
            contents = memoryview(stream.decompress(contents, size + 16))[8 : 8 + size]
            kind = kind if stream.eof else 0
        if kind != _MATRIX:
            raise InputError(f"holds something other than a variable; {FETCH_AGAIN}")
        variables |= _variables(contents, order)
    return record_of(variables)
