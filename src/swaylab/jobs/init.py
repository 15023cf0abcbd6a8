"""Draft a study from a record."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from swaylab.base import atomic, overwriting, seals
from swaylab.base.errors import InputError
from swaylab.base.result import Columns, Result, counted
from swaylab.base.settings import in_si
from swaylab.records.reading import read
from swaylab.study.drafting import drafted


@dataclass(frozen=True)
class Draft(Result):
    """The `text` of a study, the `gaps` left in it, and why each channel in `set_aside` was.

    >>> swaylab.init("event.csv", stories=1).gaps[0].partition(":")[0]
    'structure.height'
    """

    text: str
    gaps: Sequence[str]
    set_aside: Mapping[str, str]
    path: Path | None = None

    def to_json(self) -> dict[str, Any]:
        return {
            "study": self.path and str(self.path.resolve()),
            "gaps": self.gaps,
            "set_aside": self.set_aside,
        }

    def _summary(self) -> str:
        return f"{counted(len(self.gaps), 'gap')}, {counted(len(self.set_aside), 'channel')} set aside"

    def _columns(self) -> Columns:
        parts = [gap.partition(": ") for gap in self.gaps]
        return {"key": [part[0] for part in parts], "needs": [part[2] for part in parts]}

    def _plots(self) -> Sequence[Any]:
        raise InputError("a draft has nothing to plot; print its text")


def init(
    record: str | os.PathLike[str],
    output: str | os.PathLike[str] | None = None,
    *,
    stories: int | None = None,
    height: str | Sequence[str] | None = None,
) -> Draft:
    """A commented study of a building, with the levels and directions that a record's headers give.

    `height` is that of every story, or of each from the lowest up. With `output`, the study is written there.

    >>> draft = swaylab.init("event.csv", "drafted.toml", stories=1, height="3.5 m")
    >>> draft.gaps
    []
    """
    source, path = Path(record), None if output is None else Path(output)
    if stories is not None and (not isinstance(stories, int) or stories < 1):
        raise InputError(f"stories must be a whole number from 1, not {stories!r}")
    heights = _heights(height, stories)
    if path:
        overwriting.refuse_inputs([path], [source])
        overwriting.refuse_unless(
            lambda own: seals.sealed(own)[own.name] == seals.checksum(own), [path], "swaylab init"
        )
    found = replace(read(source), name=source.resolve().name)
    if not found.signals:
        raise InputError(
            f"{source} holds arrays and no channels; write the study by hand, from `swaylab inspect`"
        )
    stories = stories or (len(heights) if isinstance(heights, list) else None)
    draft = Draft(
        *drafted(found, _path_from(path.parent if path else Path(), source), stories, heights), path
    )
    if path:
        with atomic.staged(path.parent) as stage:
            (stage / path.name).write_text(draft.text, "utf-8", errors="replace")
            seals.seal(stage / path.name)
    return draft


def _heights(given: str | Sequence[str] | None, stories: int | None) -> str | list[str] | None:
    if given is None:
        return None
    heights = [str(each) for each in given] if isinstance(given, list | tuple) else [str(given)]
    for each in heights:
        try:
            valid = each.strip()[-1:].isalpha() and in_si(each, "m") > 0
        except ValueError:
            valid = False
        if not valid:
            raise InputError(f'height {each!r} is not a length; give it with its unit, as in "3.5 m"')
    if stories and len(heights) not in (1, stories):
        raise InputError(
            f"{len(heights)} heights do not fit {stories} stories; give one for each, or one for all"
        )
    return heights if heights[1:] else heights[0]


def _path_from(folder: Path, record: Path) -> str:
    try:
        return Path(os.path.relpath(record.resolve(), folder.resolve())).as_posix()
    except ValueError:  # they are on different drives
        return record.resolve().as_posix()
