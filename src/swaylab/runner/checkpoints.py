"""The results of finished tasks on disk, so that a killed or extended job does only what is new."""

import hashlib
import json
import shutil
import zipfile
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np

from swaylab.base import atomic
from swaylab.runner.fingerprint import FINGERPRINT

# What a task returns: NumPy arrays and JSON values, by name. No pickle is kept, as loading one can run code.
Result = Mapping[str, Any]
_NAMES = "[0-9a-f]" * 32 + ".*"


def digest(*parts: Any) -> str:
    """A hash of NumPy arrays and JSON values."""
    hashed = hashlib.sha256()
    for part in parts:
        if isinstance(part, np.ndarray):
            hashed.update(f"{part.dtype.str}{part.shape}".encode() + part.tobytes())
        else:
            hashed.update(json.dumps(part, sort_keys=True).encode() + b"\0")
    return hashed.hexdigest()[:32]


class Checkpoints:
    """One file a task, named by a hash of swaylab's source, the `job` and the task's key.

    `job` is a `digest` of all that the tasks have in common. So whatever has changed is done again, and
    nothing of another job can find its way into this one.
    """

    def __init__(self, folder: Path, job: str) -> None:
        self._folder, self._job = folder, job
        self._used: set[Path] = set()
        # What a kill left half written. A job that is still at work is done with its own within moments.
        self._litter = list(folder.glob(".swaylab-*"))

    def find(self, key: str) -> Result | None:
        """None if there is no such file, or the zip format's checksum shows that it is damaged."""
        try:
            with self._path(key).open("rb") as file:
                return _unpacked(np.lib.npyio.NpzFile(file))
        except (OSError, ValueError, KeyError, EOFError, zipfile.BadZipFile):
            return None

    def keep(self, key: str, result: Result) -> Result:
        """Returns the result as `find` will, with lists for tuples."""
        arrays: dict[str, Any] = {name: x for name, x in result.items() if isinstance(x, np.ndarray)}
        values = json.dumps({name: x for name, x in result.items() if name not in arrays})
        arrays[".json"] = np.array(values.encode())
        with atomic.staged(self._folder) as stage:
            np.savez(stage / self._path(key).name, **arrays)
        return _unpacked(arrays)

    def forget(self, key: str) -> None:
        """Have `prune` remove this result, so that the next run tries its task again."""
        self._used.remove(self._path(key))

    def prune(self) -> None:
        """After a finished run: keep its checkpoints for the next, and remove all others."""
        for stage in self._litter:
            shutil.rmtree(stage, ignore_errors=True)
        with suppress(OSError):
            for path in set(self._folder.glob(_NAMES)) - self._used:
                path.unlink()
            self._folder.rmdir()

    def clear(self) -> None:
        """After a finished run: remove every checkpoint, and the folder if it holds nothing else."""
        self._used.clear()
        self.prune()

    def _path(self, key: str) -> Path:
        path = self._folder / f"{digest(FINGERPRINT, self._job, key)}.npz"
        self._used.add(path)
        return path


def _unpacked(stored: Mapping[str, np.ndarray]) -> Result:
    arrays = dict(stored)
    return json.loads(arrays.pop(".json").item()) | arrays
