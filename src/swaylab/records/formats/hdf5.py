"""MATLAB v7.3 and other HDF5 files."""

import io
from typing import Any

import numpy as np

from swaylab.records import limits
from swaylab.records.formats.source import Source, extra
from swaylab.records.formats.variables import record_of
from swaylab.records.record import Record

_SIGNATURE = b"\x89HDF\r\n\x1a\n"
_MAX_CHARACTERS = 100


def matches(source: Source) -> bool:
    return source.suffix in (".h5", ".hdf5") or _SIGNATURE in (source.data[:8], source.data[512:520])


def read(source: Source) -> Record:
    h5py = extra("h5py", "hdf5")
    datasets = {}
    texts: dict[str, np.ndarray] = {}
    # An attribute reads as a field of what it is attached to: run.fs, time.units.
    attributes: dict[str, np.ndarray] = {}

    def collect(path: str, item: Any) -> None:
        name = path.replace("/", ".")
        if path.startswith("#"):
            return
        for key in item.attrs:
            if (value := _attribute(item, key)) is not None:
                attributes[f"{name}.{key}".removeprefix(".")] = value
        # A dataset may point into other files, which are no part of the record.
        if not isinstance(item, h5py.Dataset) or not item.size or item.external or item.is_virtual:
            return
        if item.attrs.get("MATLAB_class") == b"char":
            if item.size < _MAX_CHARACTERS and "MATLAB_empty" not in item.attrs:
                texts[name] = np.array("".join(map(chr, item[...].ravel())))
        elif item.dtype.kind in "iuf":
            if "MATLAB_empty" not in item.attrs and "MATLAB_object_decode" not in item.attrs:
                datasets[name] = item
        elif item.size == 1 and h5py.check_string_dtype(item.dtype):
            texts[name] = np.array(item.asstr(errors="replace")[...], str)

    with h5py.File(io.BytesIO(source.data), "r") as file:
        collect("", file)
        file.visititems(collect)
        limits.check_samples(sum(item.size for item in datasets.values()))
        # MATLAB stores its axes in reverse.
        matlab = source.head.startswith(b"matlab")
        arrays = {name: item[...].T if matlab else item[...] for name, item in datasets.items()}
        return record_of(attributes | texts | arrays)


def _attribute(item: Any, key: str) -> np.ndarray | None:
    """A single number or text, such as a rate or a unit."""
    try:
        value = np.asarray(item.attrs[key])
    except (OSError, TypeError):
        return None
    if value.size != 1:
        return None
    content = value.item()
    return np.array(content.decode(errors="replace") if isinstance(content, bytes) else content)
