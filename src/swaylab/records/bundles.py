"""The files of one record: a file alone, or those in a zip or a folder."""

import functools
import io
import itertools
import re
import zipfile
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

from swaylab.base.errors import InputError
from swaylab.records import limits


@dataclass(frozen=True)
class Member:
    """A file, not yet read. Its name is its path inside the zip or folder."""

    name: str
    size: int
    load: Callable[[], bytes]

    @property
    def suffix(self) -> str:
        return PurePosixPath(self.name).suffix.lower()


def natural_order(name: object) -> list[tuple[str, int]]:
    """A sort key that puts CHAN2 before CHAN10."""
    return [(text, int(digits or -1)) for text, digits in re.findall(r"(\D*)(\d{0,18})", str(name).lower())]


def is_clutter(name: str) -> bool:
    """Hidden files, what archivers and spreadsheets leave behind, and phone apps' notes on the device."""
    parts = PurePosixPath(name).parts
    notes = re.match(r"readme|licen[cs]e", parts[-1], re.IGNORECASE) if parts else True
    return bool(notes) or any(part.startswith((".", "~$")) or part in ("__MACOSX", "meta") for part in parts)


def member_of(path: Path, name: str) -> Member:
    return Member(name, path.stat().st_size, path.read_bytes)


def _in_folder(folder: Path) -> Iterator[Member]:
    paths = list(itertools.islice(folder.rglob("*"), limits.FILES + 1))
    limits.check_files(len(paths))
    return (member_of(path, path.relative_to(folder).as_posix()) for path in paths if path.is_file())


def _in_zip(member: Member, prefix: str) -> Iterator[Member]:
    archive = zipfile.ZipFile(io.BytesIO(member.load()))
    for entry in archive.infolist():
        if entry.flag_bits & 1:
            raise InputError("is protected by a password; unpack it and give the folder")
        if not entry.is_dir():
            name = prefix + entry.filename.replace("\\", "/").removeprefix("./")
            yield Member(name, entry.file_size, functools.partial(archive.read, entry))


def members(path: Path) -> list[Member]:
    """Every file of a zip or folder, with zips inside it opened. Sizes are checked before unpacking."""
    if path.is_dir():
        level = list(_in_folder(path))
    else:
        limits.check_bytes(path.stat().st_size)
        level = list(_in_zip(member_of(path, path.name), ""))
    found: list[Member] = []
    size = count = 0
    for depth in itertools.count(0 if path.is_dir() else 1):
        level = [member for member in level if not is_clutter(member.name)]
        found += [member for member in level if member.suffix != ".zip"]
        size, count = size + sum(member.size for member in level), count + len(level)
        limits.check_bytes(size)
        limits.check_files(count)
        zips = [member for member in level if member.suffix == ".zip"]
        if not zips:
            break
        if depth >= limits.NESTING:
            raise InputError(f"nests zips past the limit of {limits.NESTING} deep; unpack it first")
        inner = (entry for member in zips for entry in _in_zip(member, f"{member.name[:-4]}/"))
        level = list(itertools.islice(inner, limits.FILES + 1))
    return sorted(found, key=lambda member: natural_order(member.name))
