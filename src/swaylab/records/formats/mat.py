"""MATLAB files up to v7."""

import io
import math
from collections.abc import Iterator
from typing import Any

import numpy as np

from swaylab.records import limits
from swaylab.records.formats.source import Source
from swaylab.records.formats.variables import record_of
from swaylab.records.record import Record


def matches(source: Source) -> bool:
    return source.suffix == ".mat" or source.head.startswith(b"matlab 5.0 mat-file")


def _flattened(name: str, value: Any) -> Iterator[tuple[str, np.ndarray]]:
    if not isinstance(value, np.ndarray):
        return
    if value.dtype.names and value.size == 1:
        for field in value.dtype.names:
            yield from _flattened(f"{name}.{field}", value[field].item())
    else:
        yield name, value


def read(source: Source) -> Record:
    from scipy.io import loadmat, whosmat

    limits.check_samples(sum(math.prod(shape) for _, shape, _ in whosmat(io.BytesIO(source.data))))
    variables = {name: value for name, value in loadmat(io.BytesIO(source.data)).items() if name[:2] != "__"}
    return record_of(dict(pair for name, value in variables.items() for pair in _flattened(name, value)))
