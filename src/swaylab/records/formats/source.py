"""What every reader is given, and the few steps that several share."""

import importlib
import io
import re
import zipfile
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from pathlib import PurePosixPath
from types import ModuleType

import numpy as np

from swaylab.errors import InputError
from swaylab.records import limits
from swaylab.records.record import Signal

FETCH_AGAIN = "the file is cut short or damaged, so fetch or export it again"


@dataclass(frozen=True)
class Source:
    """One file's bytes. A reader's errors need not name it: `read` does."""

    name: str
    data: bytes
    # The contents of the files beside this one that have a given suffix.
    beside: Callable[[str], Iterable[bytes]] = lambda suffix: ()

    @property
    def suffix(self) -> str:
        return PurePosixPath(self.name).suffix.lower()

    @property
    def head(self) -> bytes:
        """The opening bytes in lower case, by which a format is recognised."""
        return self.data[:2000].removeprefix(b"\xef\xbb\xbf").lower()

    def text(self) -> io.TextIOWrapper:
        # Loggers pad their lines with NUL.
        return io.TextIOWrapper(io.BytesIO(self.data.replace(b"\0", b"")), "utf-8-sig", errors="replace")

    def lines(self) -> list[str]:
        return self.text().read().split("\n")

    def check_unpacked_size(self) -> None:
        """For formats that are zips inside."""
        with zipfile.ZipFile(io.BytesIO(self.data)) as archive:
            limits.check_bytes(sum(member.file_size for member in archive.infolist()))


def extra(module: str, name: str) -> ModuleType:
    """Import an optional reader, or say how to install it."""
    try:
        return importlib.import_module(module)
    except ImportError:
        raise InputError(f'reading this format needs {module}; run: pip install "swaylab[{name}]"') from None


def quantity_named(name: str) -> str | None:
    """The quantity that a name such as "Acc_X" suggests. It never implies a unit."""
    words = set(re.findall(r"[a-z]+", name.lower()))
    spellings = {
        "acceleration": {"acc", "accel", "acceleration", "accelerometer"},
        "velocity": {"vel", "veloc", "velocity"},
        "displacement": {"dis", "disp", "displ", "displacement"},
        "force": {"force"},
        "strain": {"strain"},
    }
    found = [quantity for quantity, known in spellings.items() if words & known]
    return found[0] if len(found) == 1 and not words & {"angular", "gyro"} else None


def by_name(pairs: Sequence[tuple[str, Signal]]) -> dict[str, Signal]:
    """Signals by name. A name that repeats is numbered at every use, so that none is picked by accident."""
    limits.check_channels(len(pairs))
    names = [name for name, _ in pairs]
    signals: dict[str, Signal] = {}
    for index, (name, signal) in enumerate(pairs):
        unique = name if names.count(name) == 1 else f"{name}#{names[: index + 1].count(name)}"
        while unique in signals:
            unique += "#"
        signals[unique] = signal
    return signals


def numbers(fields: Sequence[str], count: int, block: str) -> np.ndarray:
    """The `count` numbers that a header announced."""
    limits.check_samples(count)
    if len(fields) != count:
        raise InputError(f"{block} announces {count} values and holds {len(fields)}; {FETCH_AGAIN}")
    try:
        return np.array([field.replace("D", "E") for field in fields], dtype=float)
    except ValueError as error:
        raise InputError(f"{block}: {str(error)[:80]}; {FETCH_AGAIN}") from None


def fixed_fields(lines: Iterable[str], width: int) -> list[str]:
    """Fortran fields, which may touch. A field that is cut off is left out, so that the count shows it."""
    return [
        line[at : at + width]
        for line in map(str.rstrip, lines)
        for at in range(0, len(line) - width + 1, width)
    ]


def free_fields(lines: Sequence[str]) -> list[str]:
    """Numbers between spaces, or touching at a minus sign. A last one that is cut off is left out."""
    text = "\n".join(lines).rstrip("\x1a")
    fields = re.sub(r"(?<=[\d.])-(?=\d*\.)", " -", text).split()
    if len(fields) > 2 and not text[-1].isspace():
        *before, last = (len(field.partition(".")[2]) for field in fields[-20:])
        if last < min(before) == max(before):
            fields.pop()
    return fields


def check_peak(values: np.ndarray, stated: float, tolerance: float, block: str) -> None:
    """Compare with the peak in a header, which is rounded to within `tolerance`."""
    peak = float(np.abs(values).max())
    if not abs(peak - abs(stated)) <= tolerance + 0.01 * abs(stated):
        raise InputError(f"{block} states a peak of {abs(stated):g} and holds one of {peak:g}; {FETCH_AGAIN}")
