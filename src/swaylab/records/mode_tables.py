"""Measured modes as data: from a table, or from the result of `swaylab modes`."""

import csv
import json
import math
import os
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from swaylab.base.errors import InputError, Notice, blamed_on, listed, suggestion
from swaylab.records.channels import Channels
from swaylab.records.formats.cells import decimal_mark, number
from swaylab.records.lookup import spelt

FREQUENCY, LOW, HIGH, DAMPING = "frequency (Hz)", "low (Hz)", "high (Hz)", "damping_ratio"
OTHER_COLUMNS = (FREQUENCY, LOW, HIGH, DAMPING, "mode", "damping_low", "damping_high", "confidence")
# A 95% interval is this many standard deviations wide.
WIDTH = 2 * 1.959964

Columns = Mapping[str, Sequence[Any]]


class TargetMode(NamedTuple):
    """One measured mode. `shape` has unit length over the `sensors` that read it, or is empty.

    Each deviation is the stated standard one: a share of the frequency, or in the scale of the shape. Modes
    of one `table` are different modes, while another table may hold the same again.
    """

    name: str
    table: int
    hertz: float
    deviation: float | None
    sensors: tuple[str, ...]
    shape: np.ndarray
    shape_deviation: np.ndarray
    damping_ratio: float | None


class TargetModes(NamedTuple):
    modes: Sequence[TargetMode] = ()
    warnings: Sequence[Notice] = ()


def read_modes(sources: Any, sensors: Channels, folder: Path = Path()) -> TargetModes:
    """Each source is a file, the result of `modes`, or the columns of a table by their headings."""
    sources = sources if isinstance(sources, list | tuple) else [sources]
    modes, warnings = list[TargetMode](), list[Notice]()
    for index, source in enumerate(sources):
        is_file = isinstance(source, str | os.PathLike)
        name = str(source) if is_file else f"modes {index + 1}"
        with blamed_on(folder / name if is_file else name):
            columns, is_result = _columns(folder / source if is_file else source)
            label = f" of {name}" * (len(sources) > 1)
            found = list(_modes(columns, sensors, index, label, is_result))
            doubts = [word == "doubtful" for word in columns.get("confidence", [""] * len(found))]
            if all(doubts):
                raise InputError("holds no sure mode; give a table of the modes that you trust")
        modes += [mode for mode, doubtful in zip(found, doubts, strict=True) if not doubtful]
        if left := [f"{mode.hertz:.4g}" for mode, doubtful in zip(found, doubts, strict=True) if doubtful]:
            message = f"{name}: left out the doubtful modes at {listed(left, 8)} Hz; a table can give them"
            warnings.append(Notice("rows-left-out", message))
    read = {sensor for mode in modes for sensor in mode.sensors}
    if unread := [name for name in sensors if name not in read]:
        message = f"no measured shape has an entry for {listed(unread, 8)}; check the columns' names"
        warnings.append(Notice("dead-channel", message))
    return TargetModes(modes, warnings)


def _columns(source: Any) -> tuple[Columns, bool]:
    """And whether they are a result of `modes`."""
    if hasattr(source, "keys"):
        return {str(key): np.atleast_1d(source[key]).tolist() for key in source}, False
    if hasattr(source, "tones_hz"):
        return _of_result(source.to_json()), True
    if not isinstance(source, Path):
        raise InputError("give a file, the result of swaylab.modes, or a dictionary of columns")
    try:
        text = source.read_text("utf-8-sig")
        if source.suffix.lower() == ".json":
            return _of_result(json.loads(text)), True
        lines = [line for line in text.splitlines() if line.strip(",; \t") and not line.startswith("#")]
        separator = max(",;\t", key=lines[0].count)
        headings, *rows = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    except OSError as error:
        raise InputError(f"cannot be read: {error.strerror}; check the path") from None
    except (ValueError, LookupError, TypeError, csv.Error, RecursionError):
        raise InputError("is neither a CSV table of modes nor the result.json of `swaylab modes`") from None
    if len(set(headings)) < len(headings) or any(len(row) != len(headings) for row in rows):
        raise InputError("needs different headings, and in each row one cell for each; a cell may be empty")
    mark = decimal_mark((cell for row in rows for cell in row), separator)
    cells = [[cell if (x := number(cell.strip(), mark)) is None else x for cell in row] for row in rows]
    return {heading.strip(): [row[i] for row in cells] for i, heading in enumerate(headings)}, False


def _of_result(result: Mapping[str, Any]) -> Columns:
    modes = result["modes"]
    ends = {FREQUENCY: "value", LOW: "low", HIGH: "high"}
    columns = {heading: [mode["frequency_hz"][key] for mode in modes] for heading, key in ends.items()}
    columns[DAMPING] = [mode["damping_ratio"]["value"] for mode in modes]
    columns["confidence"] = [mode.get("confidence", "sure") for mode in modes]
    for index, name in enumerate(result["channels"]):
        for suffix, key in (("", "shape"), (".low", "shape_low"), (".high", "shape_high")):
            columns[name + suffix] = [mode[key][index] if mode.get(key) else None for mode in modes]
    return columns


def _modes(
    columns: Columns, sensors: Channels, table: int, label: str, is_result: bool
) -> Iterator[TargetMode]:
    if not (hertz := _numbers(columns, FREQUENCY)).size or not np.all(hertz > 0):
        raise InputError(f'needs a column "{FREQUENCY}", with a positive number for each mode')
    if any(len(column) != len(hertz) for column in columns.values()):
        raise InputError("its columns differ in length; give each one value a mode")
    found = {name: spelt(name, columns) or spelt(c.source or name, columns) for name, c in sensors.items()}
    headings = {name: heading for name, heading in found.items() if heading}
    known = {heading + suffix for heading in headings.values() for suffix in ("", ".low", ".high")}
    for heading in columns:
        if (
            heading not in known
            and not spelt(heading, dict.fromkeys(OTHER_COLUMNS))
            and not (is_result and headings)
        ):
            if is_result:
                raise InputError(f"has none of the channels {listed([*sensors], 6)}; give each its `from`")
            raise InputError(
                f"column {heading!r} is no channel; {suggestion(heading, [*sensors, *OTHER_COLUMNS])}"
            )

    # Modes found through a study have its names, and its scales are in them already.
    scales = [1.0 if is_result and name == own else sensors[name].scale for name, own in headings.items()]
    shapes = np.reshape([_numbers(columns, own) for own in headings.values()], (-1, len(hertz))).T * scales
    spreads = [_deviations(columns, own, f"{own}.low", f"{own}.high") for own in headings.values()]
    scatter = np.nan_to_num(np.reshape(spreads, (-1, len(hertz))).T * np.abs(scales))
    deviations, ratios = _deviations(columns, FREQUENCY, LOW, HIGH) / hertz, _numbers(columns, DAMPING)
    if np.any(ratios >= 1):
        raise InputError(f"{DAMPING} is a share of critical; write 2% as 0.02")
    for row, shape in enumerate(shapes):
        read = np.isfinite(shape)
        size = np.linalg.norm(shape[read])
        read &= size > 0
        yield TargetMode(
            f"{row + 1}{label}",
            table,
            float(hertz[row]),
            None if np.isnan(deviations[row]) else float(deviations[row]),
            tuple(name for name, has in zip(headings, read, strict=True) if has),
            shape[read] / size,
            scatter[row, read] / size,
            float(ratios[row]) if ratios[row] > 0 else None,
        )


def _numbers(columns: Columns, heading: str) -> np.ndarray:
    """NaN for an empty cell, and for every cell of a column that is not there."""
    rows = max(map(len, columns.values()), default=0)
    cells = columns.get(spelt(heading, columns) or "", [None] * rows)
    for row, cell in enumerate(cells, 1):
        empty = cell is None or (isinstance(cell, str) and not cell.strip())
        if not empty and (not isinstance(cell, int | float) or math.isinf(cell)):
            raise InputError(f"mode {row} has {cell!r:.30} under {heading!r}; give a real number, or nothing")
    return np.array([cell if isinstance(cell, int | float) else np.nan for cell in cells], float)


def _deviations(columns: Columns, value: str, low: str, high: str) -> np.ndarray:
    lows, values, highs = (_numbers(columns, heading) for heading in (low, value, high))
    if np.any(wrong := (np.isnan(lows) != np.isnan(highs)) | (lows > values) | (highs < values)):
        raise InputError(
            f"mode {wrong.argmax() + 1}: give both {low!r} and {high!r}, either side of {value!r}"
        )
    return (highs - lows) / WIDTH
