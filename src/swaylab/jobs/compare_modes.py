"""What changed between two results of `modes`."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from pydantic import TypeAdapter, ValidationError

from swaylab.base.errors import InputError, Notice
from swaylab.estimation.results import Mode
from swaylab.jobs.modes import FoundModes
from swaylab.scoring.changes import ModeChange, mode_changes

# With no shapes to go by, a mode that one result lacks must not be paired with its neighbour.
NEAR = 0.1


@dataclass(frozen=True)
class _Written(Mode):
    confidence: Literal["sure", "doubtful"] = "sure"


@dataclass(frozen=True)
class _Result:
    modes: Sequence[_Written]
    band_hz: tuple[float, float]


def holds_modes(source: object) -> bool:
    """Whether it is a result of `modes`, or may be its result.json or the folder of one."""
    if isinstance(source, str | os.PathLike):
        path = Path(source)
        in_folder = (path / "result.json").is_file() and not (path / "model.sway").exists()
        return in_folder or path.suffix.lower() == ".json"
    return isinstance(source, FoundModes)


def compare_modes(before: object, after: object) -> tuple[list[ModeChange], list[Notice]]:
    """The modes that both results have, paired by shape and frequency, and what is in doubt."""
    results = {"before": _result(before, "before"), "after": _result(after, "after")}
    pairs = mode_changes(results["before"].modes, results["after"].modes, in_order=False)
    if len(results["before"].modes) != len(results["after"].modes):
        pairs = [pair for pair in pairs if pair.mac is not None or abs(pair.frequency_hz.value) < NEAR]
    alone, doubtful = [], []
    for when, result in results.items():
        for number, mode in enumerate(result.modes, 1):
            name = f"{mode.frequency_hz.value:.4g} Hz {when}"
            if number not in {getattr(pair, when) for pair in pairs}:
                alone.append(name)
            elif getattr(mode, "confidence", None) == "doubtful":
                doubtful.append(name)
    blind = [f"mode {pair.before}" for pair in pairs if pair.mac is None]
    doubts = {
        "no like mode is in the other result for {}": alone,
        "a change rests on a doubtful mode at {}": doubtful,
        "the results share fewer than two channels by name, so frequency alone pairs {}": blind,
    }
    messages = [text.format(", ".join(names)) for text, names in doubts.items() if names]
    return pairs, [Notice("not-identifiable", message) for message in messages]


def _result(source: object, when: str) -> FoundModes | _Result:
    if isinstance(source, FoundModes):
        return source
    remedy = "compare two results of `swaylab modes`, or two fits by their model.sway"
    if not isinstance(source, str | os.PathLike):
        raise InputError(f"the one {when} is a model, and the other holds modes alone; {remedy}")
    path = Path(source) / "result.json" if Path(source).is_dir() else Path(source)
    try:
        result = TypeAdapter(_Result).validate_json(path.read_bytes())
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}; check the path") from None
    except ValidationError:
        raise InputError(f"{path} is not a result of `swaylab modes`; {remedy}") from None
    if not all(0 < mode.frequency_hz.value < float("inf") for mode in result.modes):
        raise InputError(f"{path} has a frequency that is not a positive number; run `swaylab modes` again")
    return result
