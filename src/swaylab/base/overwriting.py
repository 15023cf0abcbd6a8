"""A command may replace only its own earlier results, as it left them. Each check comes before any work.

A file's contents show which command wrote it, and a checksum, where one was kept, that it is unchanged.
"""

import itertools
import json
import os
import zipfile
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path

from swaylab.base import seals
from swaylab.base.errors import InputError

# Keys of result.json that tell the commands apart.
_KEYS = {
    "fit": {"parameters", "modes", "scores"},
    "modes": {"modes", "tones_hz", "band_hz"},
    "compare": {"changes", "groups", "held"},
    "suite": {"runs", "motions", "fragility"},
    "assess": {"drifts", "accelerations", "checks"},
    "track": {"alarms", "baseline", "modes"},
    "hybrid": {"computed", "laboratory", "criteria"},
}
_HISTORY_HEADINGS = ([""], ["time (s)", "command (m)"], ["time (s)", "actuator.1.command (m)"])


def refuse_inputs(outputs: Iterable[Path], inputs: Iterable[Path]) -> None:
    """No output may be one of the inputs, or a table in a folder that is one."""
    sources = {path.resolve() for path in inputs}
    for output in outputs:
        target = output.resolve()
        read_with_folder = target.suffix == ".csv" and not sources.isdisjoint(target.parents)
        if target in sources or (read_with_folder and target.exists()):
            raise InputError(f"{output} is an input and would be overwritten; choose another output")


def refuse_unless(own: Callable[[Path], bool], paths: Iterable[Path], command: str) -> None:
    """Each of `paths` must be free, or hold what `own` knows for a result of this command."""
    for path in paths:
        if os.path.lexists(path) and not _holds(own, path):
            raise InputError(
                f"{path} would be overwritten, and is not as {command} wrote it: it is another file, or "
                "has been changed; move it away, or choose another output"
            )


def set_aside(paths: Sequence[Path]) -> None:
    """Rename those that exist, as history.1.csv, with the first number that is free for all of them."""
    for number in itertools.count(1):
        numbered = {path: path.with_stem(f"{path.stem}.{number}") for path in paths}
        if not any(map(os.path.lexists, numbered.values())):
            break
    for path in filter(Path.exists, paths):
        path.rename(numbered[path])


def _holds(test: Callable[[Path], bool], path: Path) -> bool:
    """A file that cannot be read as what it should be is something else."""
    try:
        return path.is_file() and test(path)
    except (OSError, ValueError, LookupError, TypeError, EOFError, RecursionError, zipfile.BadZipFile):
        return False


def refuse_other_results(command: str, folder: Path, names: Iterable[str], *, edits: bool = False) -> None:
    """For a command that writes result.json and report.html. With `edits`, its own may have been changed."""
    sums = seals.sealed(folder / "report.html")

    def is_result(path: Path) -> bool:
        return _KEYS[command] <= set(json.loads(path.read_bytes()))

    def is_report(path: Path) -> bool:
        # With no result.json to name the command, the files that the report vouches for do.
        if (folder / "result.json").exists():
            ours = _holds(is_result, folder / "result.json")
        else:
            ours = set(sums) == set(names)
        return ours and b"<footer>Made with swaylab " in path.read_bytes()

    tests: dict[str, Callable[[Path], bool]] = {
        "result.json": is_result,
        "report.html": is_report,
        "model.sway": lambda path: _method(path) is not None,
        "learned.sway": is_saved_model,
        "peaks.csv": lambda path: {"record", "scale", "collapsed", "converged"} <= set(_heading(path)),
        "floors.csv": lambda path: _heading(path)[1].startswith("floor."),
        "modes.csv": lambda path: _heading(path)[:3] == ["record", "time", "mode"],
        "chart.csv": lambda path: _heading(path)[-3:] == ["shift", "outside", "alarm"],
        "history.csv": lambda path: _heading(path)[:2] in _HISTORY_HEADINGS,
    }

    def own(path: Path) -> bool:
        unchanged = edits or path.name not in sums or sums[path.name] == seals.checksum(path)
        return unchanged and tests[path.name](path)

    refuse_unless(own, [folder / name for name in names], f"swaylab {command}")


def _heading(path: Path) -> list[str]:
    with path.open(encoding="utf-8") as file:
        return file.readline(1_000_000).rstrip("\n").split(",")


def _method(model: Path) -> object:
    """A fit records its method in the model's file, and `save` does not."""
    with zipfile.ZipFile(model) as archive:
        return json.loads(archive.read("manifest.json"))["method"]


def is_saved_model(path: Path) -> bool:
    return _method(path) is None


def is_checkpoint(path: Path) -> bool:
    with zipfile.ZipFile(path) as archive:
        return "fingerprint.npy" in archive.namelist()
