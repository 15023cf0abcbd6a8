"""NumPy's NPZ and NPY. Pickled objects are never loaded."""

import io
import math
import zipfile
from typing import IO

from numpy.lib import format as npy

from swaylab.records import limits
from swaylab.records.formats.source import Source
from swaylab.records.formats.variables import record_of
from swaylab.records.record import Record


def matches(source: Source) -> bool:
    return source.suffix in (".npz", ".npy")


def _count(stream: IO[bytes]) -> int:
    """How many real numbers, or short texts such as a unit, an array's header announces."""
    header = npy.read_array_header_1_0 if npy.read_magic(stream) == (1, 0) else npy.read_array_header_2_0
    shape, _, dtype = header(stream)
    return math.prod(shape) if dtype.kind in "iuf" or (dtype.kind == "U" and dtype.itemsize < 400) else 0


def read(source: Source) -> Record:
    if source.suffix == ".npy":
        limits.check_samples(_count(io.BytesIO(source.data)))
        return record_of({"array": npy.read_array(io.BytesIO(source.data))})
    source.check_unpacked_size()
    with zipfile.ZipFile(io.BytesIO(source.data)) as archive:
        counts = {name: _count(archive.open(name)) for name in archive.namelist()}
        limits.check_samples(sum(counts.values()))
        real = [name for name, count in counts.items() if count]
        # Reading a member whole checks its checksum.
        return record_of({name[:-4]: npy.read_array(io.BytesIO(archive.read(name))) for name in real})
