"""Checksums that tell a result as it was written from one that has been edited or replaced since."""

import hashlib
import json
import re
from collections.abc import Iterable
from pathlib import Path

_SEAL = re.compile(rb"^(?:<!--|#) swaylab checksums: (\{.*\})(?: -->)?\r?\n?", re.MULTILINE)


def checksum(path: Path) -> str:
    """Of the file's contents, less any seal."""
    digest = hashlib.sha256()
    with path.open("rb") as file:
        for line in file:
            if not _SEAL.fullmatch(line):
                # Version control may change the line ends, which is no edit.
                digest.update(line.rstrip(b"\r\n") + b"\n")
    return digest.hexdigest()[:16]


def seal(path: Path, others: Iterable[Path] = ()) -> None:
    """End a page or a script with a comment that holds its checksum, and those of the files beside it."""
    sums = {"": checksum(path)} | {other.name: checksum(other) for other in others}
    text = f"swaylab checksums: {json.dumps(sums)}"
    content = path.read_bytes()
    comment = f"<!-- {text} -->" if content.rstrip().endswith(b"</html>") else f"# {text}"
    with path.open("a", encoding="utf-8") as file:
        file.write("\n" * (not content.endswith(b"\n")) + comment + "\n")


def sealed(path: Path) -> dict[str, str]:
    """The checksums in a file's seal by the files' names, its own among them. Empty if it has none."""
    try:
        found = _SEAL.search(path.read_bytes())
        sums = json.loads(found[1]) if found else {}
    except (OSError, ValueError):
        return {}
    return {name or path.name: value for name, value in sums.items()}
