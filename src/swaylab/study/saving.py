"""The .sway file: a zip of manifest.json and plain arrays. Loading one runs no code."""

import io
import json
import math
import os
import pkgutil
import zipfile
import zlib
from collections.abc import Mapping
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np

from swaylab import atomic, overwriting
from swaylab.errors import InputError
from swaylab.methods import MODELS
from swaylab.model.base import Fit, Model
from swaylab.model.results import Estimate, Estimates, Mode
from swaylab.records.channels import Channel, RecordOptions

FORMAT_VERSION = 1
MAX_UNPACKED_BYTES = 500_000_000


def save(model: Model | Fit, path: str | os.PathLike[str]) -> None:
    """Write `model` to a .sway file, whole or not at all."""
    path = Path(path)
    overwriting.refuse_unless(overwriting.is_saved_model, [path], "swaylab.save")
    with atomic.staged(path.parent) as stage:
        write(model.model if isinstance(model, Fit) else model, stage / path.name)


def write(model: Model, path: Path, method: Mapping[str, Any] | None = None) -> None:
    """`method` is the study's table of that name, kept as a record of how the model was made."""
    own, arrays = model.pack()
    manifest = {
        "format_version": FORMAT_VERSION,
        "kind": model.kind,
        "model": own,
        "channels": {name: channel.to_table() for name, channel in model.channels.items()},
        "records": model.options.to_table(),
        "method": method,
        "ranges": dict(model.ranges),
        "parameters": {name: asdict(estimate) for name, estimate in model.estimates.items()},
        "modes": [asdict(mode) for mode in model.modes],
    }
    with zipfile.ZipFile(path, "w") as archive:
        # A fixed date, so that equal models are equal files.
        def add(name: str, content: str | bytes) -> None:
            archive.writestr(zipfile.ZipInfo(name), content, zipfile.ZIP_DEFLATED)

        add("manifest.json", json.dumps(manifest, indent=1, allow_nan=False))
        for name, array in {**arrays, "covariance": model.estimates.covariance}.items():
            np.save(buffer := io.BytesIO(), array, allow_pickle=False)
            add(f"{name}.npy", buffer.getvalue())


def load(path: str | os.PathLike[str]) -> Model:
    """Open a model that `swaylab fit` or `save` wrote."""
    try:
        with zipfile.ZipFile(path) as archive:
            if sum(member.file_size for member in archive.infolist()) > MAX_UNPACKED_BYTES:
                raise InputError(f"it unpacks to over {MAX_UNPACKED_BYTES // 10**6} MB, more than any model")
            manifest = json.loads(archive.read("manifest.json"))
            if manifest["format_version"] > FORMAT_VERSION:
                raise InputError(
                    f"it has format version {manifest['format_version']}, and this swaylab reads up to "
                    f"{FORMAT_VERSION}; upgrade swaylab"
                )
            names = [name for name in archive.namelist() if name.endswith(".npy")]
            return _model(manifest, {name.removesuffix(".npy"): _array(archive, name) for name in names})
    except InputError as error:
        raise InputError(f"{path} cannot be opened: {error}") from None
    except (FileNotFoundError, PermissionError, IsADirectoryError) as error:
        raise InputError(f"{path} cannot be read: {error.strerror}; give the path of a model.sway") from None
    except (
        zipfile.BadZipFile,
        zlib.error,
        OSError,
        EOFError,
        RuntimeError,
        LookupError,
        ValueError,
        TypeError,
        AttributeError,
    ) as error:
        raise InputError(
            f"{path} is damaged, cut short or not a swaylab model ({error}); copy or fit it again"
        ) from None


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


def _model(manifest: dict[str, Any], arrays: dict[str, np.ndarray]) -> Model:
    if manifest["kind"] not in MODELS:
        raise InputError(f"this swaylab knows no model of kind {manifest['kind']!r}; upgrade swaylab")
    estimates = {name: Estimate(**entry) for name, entry in manifest["parameters"].items()}
    covariance = arrays.pop("covariance")
    modes = [
        Mode(
            Estimate(**m["frequency_hz"]),
            Estimate(**m["damping_ratio"]),
            tuple(m["shape"]),
            tuple(m["places"]),
        )
        for m in manifest["modes"]
    ]
    return pkgutil.resolve_name(MODELS[manifest["kind"]]).unpack(
        manifest["model"],
        arrays,
        channels={name: Channel.from_table(table, name) for name, table in manifest["channels"].items()},
        options=RecordOptions.from_table(manifest["records"], "records"),
        ranges={name: float(peak) for name, peak in manifest["ranges"].items()},
        estimates=Estimates(estimates, covariance),
        modes=modes,
    )
