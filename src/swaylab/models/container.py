"""The .sway file: a zip of manifest.json and plain arrays. Reading one runs no code.

The classes here are the format. Their keys change only with a new version and a migration, whatever the
classes that are saved in it come to call their fields.
"""

import io
import json
import math
import os
import zipfile
import zlib
from collections.abc import Callable, Mapping
from typing import Any, Self

import numpy as np
from pydantic import BaseModel, ConfigDict

from swaylab.base.errors import InputError
from swaylab.estimation.results import Estimate, Mode

FORMAT_VERSION = 2
MAX_UNPACKED_BYTES = 500_000_000

Table = dict[str, Any]
Arrays = dict[str, np.ndarray]


class Schema(BaseModel):
    model_config = ConfigDict(defer_build=True)


class SavedEstimate(Schema):
    value: float
    low: float | None
    high: float | None
    unit: str
    relative: bool

    @classmethod
    def of(cls, e: Estimate) -> Self:
        return cls(value=e.value, low=e.low, high=e.high, unit=e.unit, relative=e.relative)

    def estimate(self) -> Estimate:
        return Estimate(self.value, self.low, self.high, self.unit, self.relative)


class SavedMode(Schema):
    frequency_hz: SavedEstimate
    damping_ratio: SavedEstimate
    shape: tuple[float, ...]
    places: tuple[str, ...]
    observed: bool = True

    @classmethod
    def of(cls, mode: Mode) -> Self:
        frequency, damping = SavedEstimate.of(mode.frequency_hz), SavedEstimate.of(mode.damping_ratio)
        return cls(
            frequency_hz=frequency,
            damping_ratio=damping,
            shape=mode.shape,
            places=mode.places,
            observed=mode.observed,
        )

    def mode(self) -> Mode:
        return Mode(
            self.frequency_hz.estimate(),
            self.damping_ratio.estimate(),
            self.shape,
            self.places,
            observed=self.observed,
        )


class Manifest(Schema):
    """`channels`, `records` and `method` have a study's keys. `model` is what its `kind` packs."""

    format_version: int = FORMAT_VERSION
    kind: str
    model: Table
    channels: dict[str, Table]
    records: Table
    method: Table | None
    ranges: dict[str, float]
    parameters: dict[str, SavedEstimate]
    modes: list[SavedMode]


def _from_version_1(manifest: Manifest, arrays: Arrays) -> None:
    """A list named the outputs that read a story or a spring. Now each such channel says so."""
    component = manifest.model.get("structure", {}).get("kind") == "component"
    for name in manifest.model.pop("spring_outputs", ()):
        if component or manifest.channels[name]["quantity"] == "displacement":
            manifest.channels[name]["of"] = "spring" if component else "story"


# Each brings a file of its version to the next, in place.
MIGRATIONS: dict[int, Callable[[Manifest, Arrays], None]] = {1: _from_version_1}


def write(path: str | os.PathLike[str], manifest: Manifest, arrays: Mapping[str, np.ndarray]) -> None:
    with zipfile.ZipFile(path, "w") as archive:
        # A fixed date, so that equal models are equal files.
        def add(name: str, content: str | bytes) -> None:
            archive.writestr(zipfile.ZipInfo(name), content, zipfile.ZIP_DEFLATED)

        add("manifest.json", json.dumps(manifest.model_dump(), indent=1, allow_nan=False))
        for name, array in arrays.items():
            np.save(buffer := io.BytesIO(), array, allow_pickle=False)
            add(f"{name}.npy", buffer.getvalue())


def read(path: str | os.PathLike[str]) -> tuple[Manifest, Arrays]:
    """In the present version. A damaged file raises `ValueError` or `KeyError`."""
    try:
        with zipfile.ZipFile(path) as archive:
            if sum(member.file_size for member in archive.infolist()) > MAX_UNPACKED_BYTES:
                raise InputError(f"it unpacks to over {MAX_UNPACKED_BYTES // 10**6} MB, more than any model")
            table = json.loads(archive.read("manifest.json"))
            version = table.get("format_version") if isinstance(table, dict) else None
            if not isinstance(version, int):
                raise ValueError("it states no format version")
            if version > FORMAT_VERSION:
                raise InputError(
                    f"it has format version {version}, and this swaylab reads up to {FORMAT_VERSION}; "
                    "upgrade swaylab"
                )
            names = [name for name in archive.namelist() if name.endswith(".npy")]
            arrays = {name.removesuffix(".npy"): _array(archive, name) for name in names}
    except (FileNotFoundError, PermissionError, IsADirectoryError):
        raise
    except (zipfile.BadZipFile, zlib.error, OSError, EOFError, RuntimeError) as error:
        raise ValueError(error) from None
    manifest = Manifest.model_validate(table)
    for older in range(version, FORMAT_VERSION):
        MIGRATIONS[older](manifest, arrays)
    return manifest, arrays


def _array(archive: zipfile.ZipFile, name: str) -> np.ndarray:
    content = io.BytesIO(archive.read(name))
    np.lib.format.read_magic(content)
    shape, _, dtype = np.lib.format.read_array_header_1_0(content)
    if dtype.kind not in "fiub":
        raise InputError(f"{name} holds {dtype} values, and a model holds only numbers; fit it again")
    if math.prod(shape) * dtype.itemsize > content.getbuffer().nbytes:
        raise InputError(f"{name} announces the shape {shape}, larger than its contents; fit it again")
    content.seek(0)
    return np.load(content, allow_pickle=False)
