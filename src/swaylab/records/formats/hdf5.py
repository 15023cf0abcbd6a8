"""MATLAB v7.3 and other HDF5 files."""

import io
from typing import Any

from swaylab.records import limits
from swaylab.records.formats.source import Source, extra
from swaylab.records.formats.variables import record_of
from swaylab.records.record import Record

_SIGNATURE = b"\x89HDF\r\n\x1a\n"


def matches(source: Source) -> bool:
    return source.suffix in (".h5", ".hdf5") or _SIGNATURE in (source.data[:8], source.data[512:520])


def read(source: Source) -> Record:
    h5py = extra("h5py", "hdf5")
    datasets = {}

    def collect(path: str, item: Any) -> None:
        if not isinstance(item, h5py.Dataset) or path.startswith("#") or item.dtype.kind not in "iuf":
            return
        text = item.attrs.get("MATLAB_class") == b"char" or "MATLAB_empty" in item.attrs
        # A dataset may point into other files, which are no part of the record.
        if item.size and not (
            text or item.external or item.is_virtual or "MATLAB_object_decode" in item.attrs
        ):
            datasets[path.replace("/", ".")] = item

    with h5py.File(io.BytesIO(source.data), "r") as file:
        file.visititems(collect)
        limits.check_samples(sum(item.size for item in datasets.values()))
        # MATLAB stores its axes in reverse.
        matlab = source.head.startswith(b"matlab")
        return record_of({name: item[...].T if matlab else item[...] for name, item in datasets.items()})
