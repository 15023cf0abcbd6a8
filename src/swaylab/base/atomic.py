"""Writing results so that a failed or killed run leaves the earlier ones whole."""

import hashlib
import os
import secrets
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from swaylab.base.errors import InputError, RunError

TEMPORARY = "the system's temporary folder (TMPDIR)"


def make_folder(folder: Path) -> None:
    """Call before any work, so that a folder that cannot be written to is refused at once."""
    try:
        folder.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=folder).close()
    except OSError as error:
        raise InputError(f"cannot write to {folder}: {error.strerror}; choose another folder") from error


@contextmanager
def writing_to(folder: Path | str) -> Iterator[None]:
    """Turn a failure to write, as on a full disk, into one line that names the folder and the cause."""
    try:
        yield
    except OSError as error:
        raise RunError(f"cannot write to {folder}: {error.strerror}") from error


@contextmanager
def claimed(output: Path) -> Iterator[None]:
    """Keep other processes from claiming `output` meanwhile. The system ends the claim of a killed one."""
    from filelock import FileLock, Timeout

    # The lock lies in the temporary folder, where each user must have a file of their own.
    name = hashlib.sha256(os.fsencode(f"{os.path.expanduser('~')} {output.resolve()}")).hexdigest()[:32]  # noqa: PTH111
    with writing_to(TEMPORARY):
        lock = FileLock(Path(tempfile.gettempdir()) / f"swaylab-{name}.lock", timeout=0, is_singleton=True)
        try:
            lock.acquire()
        except Timeout:
            message = f"another swaylab command is writing to {output}; wait, or choose another"
            raise InputError(message) from None
    try:
        yield
    finally:
        lock.release()


@contextmanager
def staged(folder: Path) -> Iterator[Path]:
    """Yield an empty folder. Its files move into `folder` only once all of them are written."""
    make_folder(folder)
    # Not tempfile's folder: on Windows that is the owner's alone, and files keep its rights when moved.
    stage = folder / f".swaylab-{secrets.token_hex(8)}"
    try:
        with writing_to(folder):
            stage.mkdir()
            yield stage
            files = sorted(stage.iterdir())
            for file in files:
                with file.open("rb+") as written:
                    os.fsync(written.fileno())
            for file in files:
                file.replace(folder / file.name)
    finally:
        shutil.rmtree(stage, ignore_errors=True)
