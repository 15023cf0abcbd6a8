"""The two ways a job can fail, and the warning that lets it go on."""

import difflib
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Literal


class InputError(ValueError):
    """Bad input. The message is one line: the file, the place and the remedy. Exit status 2.

    >>> try:
    ...     swaylab.Oscillator(mass="2 m")
    ... except swaylab.InputError as error:
    ...     reason = str(error)
    """


class RunError(RuntimeError):
    """The input was good, but the run failed or tripped. Exit status 1.

    >>> try:
    ...     fit = swaylab.fit("study.toml")
    ... except swaylab.RunError as error:
    ...     print(error)
    """


NoticeCode = Literal[
    "not-identifiable",
    "poor-fit",
    "model-form",
    "sensor-fault",
    "not-converged",
    "extrapolation",
    "clipped-channel",
    "dead-channel",
    "resampled",
    "filled-in",
    "rows-left-out",
    "calibration",
    "offset",
    "one-direction",
    "ground-channel",
    "peak-mismatch",
    "flagged-channel",
    "unknown-start",
    "machine-tone",
    "separate-records",
    "coarse-step",
    "limit",
    "late-steps",
    "idle-specimen",
    "update-failed",
    "update-bound",
    "unreadable",
    "not-judged",
    "mode-lost",
    "baseline",
    "few-sensors",
    "not-assessed",
]


@dataclass(frozen=True)
class Notice:
    """A warning that travels with a result. A script can test its `code`; the `message` is for people.

    >>> [warning.code for warning in swaylab.read("event.csv").warnings]
    []
    """

    code: NoticeCode
    message: str


@contextmanager
def blamed_on(place: object) -> Iterator[None]:
    """Begin each `InputError` with the file, or the part of one, whose contents caused it."""
    try:
        yield
    except InputError as error:
        if str(error).startswith((f"{place}:", f"{place} ")):
            raise
        raise InputError(" ".join(f"{place}: {error}".splitlines())) from error.__cause__


def listed(names: Sequence[str], most: int) -> str:
    """The first few, for a message."""
    return ", ".join(names[:most]) + (", ..." if len(names) > most else "")


def suggestion(word: str, choices: Iterable[str]) -> str:
    """The remedy for a name that is not one of `choices`."""
    names = list(choices)
    close = difflib.get_close_matches(word.lower(), names, n=1)
    if close:
        return f"did you mean {close[0]!r}?"
    return f"choose from {listed(names, 20)}"
