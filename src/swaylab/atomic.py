"""Writing results so that a failed or killed run leaves the earlier ones whole."""

import hashlib
import os
import shutil
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from swaylab.errors import InputError, RunError


def refuse_overwriting(outputs: Iterable[Path], inputs: Iterable[Path]) -> None:
    """Call before any work: no output may be one of the inputs."""
    sources = {path.resolve() for path in inputs}
    for output in outputs:
        if output.resolve() in sources:
            raise InputError(f"{output} is an input and would be overwritten; choose another output folder")


def make_folder(folder: Path) -> None:
    """Call before any work, so that a folder that cannot be written to is refused at once."""
    try:
        folder.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=folder).close()
    except OSError as error:
        raise InputError(f"cannot write to {folder}: {error.strerror}; choose another folder") from error


@contextmanager
def claimed(output: Path) -> Iterator[None]:
    """Keep other processes from claiming `output` meanwhile. The system ends the claim of a killed one."""
    from filelock import FileLock, Timeout

    # The lock lies in the temporary folder, where each user must have a file of their own.
    name = hashlib.sha256(os.fsencode(f"{os.path.expanduser('~')} {output.resolve()}")).hexdigest()  # noqa: PTH111
    lock = FileLock(Path(tempfile.gettempdir()) / f"swaylab-{name[:32]}.lock", timeout=0, is_singleton=True)
    try:
        lock.acquire()
    except Timeout:
        raise InputError(f"another swaylab command is writing to {output}; wait, or choose another") from None
    except OSError as error:
        raise RunError(f"cannot write to {tempfile.gettempdir()}: {error.strerror}") from error
    try:
        yield
    finally:
        lock.release()


@contextmanager
def staged(folder: Path) -> Iterator[Path]:
    """Yield an empty folder. Its files move into `folder` only once all of them are written."""
    make_folder(folder)
    stage = None
    try:
        stage = Path(tempfile.mkdtemp(prefix=".swaylab-", dir=folder))
        yield stage
        files = sorted(stage.iterdir())
        for file in files:
            with file.open("rb+") as written:
                os.fsync(written.fileno())
        for file in files:
            file.replace(folder / file.name)
    except OSError as error:
        raise RunError(f"cannot write to {folder}: {error.strerror}") from error
    finally:
        if stage:
            shutil.rmtree(stage, ignore_errors=True)
