"""One recording that a logger split over several files, end to end."""

import itertools
import re
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from swaylab.records.formats.blocks import end_to_end
from swaylab.records.record import Record, Signal

# A file may start this many steps after the last sample of the one before, as its stamps jitter.
_SEAM = 2.5


def _end(signal: Signal) -> float:
    if signal.times is not None:
        return float(signal.times[-1])
    return signal.start + (signal.dt or 0) * (len(signal.values) - 1)


def _repeated(before: Signal, after: Signal) -> int:
    """How many of a file's first samples the one before it holds too."""
    return max(0, round((_end(before) - after.start) / (after.dt or np.inf)) + 1)


def _continues(name: str, before: Signal, after: Signal) -> bool:
    if not (before.dt and after.dt and abs(after.dt / before.dt - 1) < 0.01):
        return False
    if (before.unit, before.epoch, before.description) != (after.unit, after.epoch, after.description):
        return False
    if not (before.start < after.start <= _end(before) + _SEAM * before.dt and _end(before) < _end(after)):
        return False
    count = _repeated(before, after)
    # Files that mostly overlap are those of two sensors, unless a network and station name the channel.
    if 4 * (count - 1) > len(after.values) and name.count(".") < 2:
        return False
    return not count or np.array_equal(before.values[-count:], after.values[:count], equal_nan=True)


def _differing_words(one: str, other: str) -> int:
    words = (re.findall(r"\d+|[^\W\d_]+", label) for label in (one, other))
    return sum(a != b for a, b in itertools.zip_longest(*words))


def _successors(parts: Mapping[str, Record]) -> dict[str, str]:
    """The file that continues each. Where several loggers use one name, the most similar file name wins."""
    holders = defaultdict(list)
    for label, part in parts.items():
        for name, signal in part.signals.items():
            holders[name].append((signal.start, _end(signal) + _SEAM * (signal.dt or 0), label))
    near = set()
    for spans in holders.values():
        starts, _, labels = zip(*sorted(spans), strict=True)
        times = np.array(starts)
        for start, end, label in spans:
            first, last = np.searchsorted(times, [start, end], "right")
            near |= {(label, other) for other in labels[first:last]}
    costs = {
        (a, b): _differing_words(a, b)
        for a, b in near
        if all(
            _continues(name, parts[a][name], s) for name, s in parts[b].signals.items() if name in parts[a]
        )
    }
    onward, backward = defaultdict(list), defaultdict(list)
    for (a, b), cost in costs.items():
        onward[a].append(cost)
        backward[b].append(cost)
    return {
        a: b
        for (a, b), cost in costs.items()
        if all(
            sum(other <= cost for other in costs_of_file) == 1 for costs_of_file in (onward[a], backward[b])
        )
    }


def _whole(pieces: list[Signal]) -> Signal:
    if len(pieces) == 1:
        return pieces[0]
    clocks, values = [pieces[0].clock], [pieces[0].values]
    for before, after in itertools.pairwise(pieces):
        count, clock = _repeated(before, after), after.clock
        if count < len(after.values):
            times = None if clock.times is None else clock.times[count:]
            start = clock.start + count * (clock.dt or 0) if times is None else float(times[0])
            clocks.append(clock._replace(start=start, times=times))
            values.append(after.values[count:])
    whole = replace(pieces[0], values=np.concatenate(values), lines=None)
    return whole.on(end_to_end(clocks, [len(run) for run in values]))


def joined(parts: Mapping[str, Record]) -> dict[str, Record]:
    """Each run of files as one record, under the label of its first. Their times must share an origin."""
    successors = _successors(parts)
    later = set(successors.values())
    records = {}
    for first in (label for label in parts if label not in later):
        labels = [first]
        while labels[-1] in successors:
            labels.append(successors[labels[-1]])
        run = [parts[label] for label in labels]
        names = dict.fromkeys(name for part in run for name in part.signals)
        signals = {name: _whole([part[name] for part in run if name in part]) for name in names}
        notices = tuple(notice for part in run for notice in part.warnings)
        records[first] = Record(signals, warnings=notices) if len(run) > 1 else run[0]
    return records
