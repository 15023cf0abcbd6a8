"""Failed sensors, told from a changed structure: a fault alters one entry of every shape by one factor."""

import statistics
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from swaylab.base.errors import Notice
from swaylab.base.units import GRAVITY
from swaylab.runner.tracking.following import Followed
from swaylab.runner.tracking.history import Identification
from swaylab.runner.tracking.matching import CLEAR_MAC, mac

Fault = Literal["dead", "reversed", "swapped", "gain", "unit"]

# The least change of gain that is reported, and that for a single mode, where nothing confirms it.
LEAST_GAIN, LEAST_GAIN_ALONE = 1.25, 4.0
UNIT_FACTORS = (GRAVITY, 100, 1000, 100 * GRAVITY, 1000 * GRAVITY)
# A fault must explain this share of the shapes' mismatch, in so many records, with no longer break.
EXPLAINED, LEAST_RECORDS, LONGEST_BREAK = 0.75, 3, 10


@dataclass(frozen=True)
class SensorFault:
    """A fault seen in so many `records`, from `record` to `until`.

    `value` is the factor on the channel's readings, or for `swapped` the other channel.
    """

    channel: str
    record: str
    fault: Fault
    value: float | str | None
    until: str
    records: int

    def notice(self) -> Notice:
        what = {
            "dead": "shows no motion",
            "reversed": "is reversed",
            "swapped": f"is swapped with {self.value!r}",
        }
        factor = f"reads {self.value:.3g} times what it did" if isinstance(self.value, float) else ""
        when = f"in {self.record}" if self.records == 1 else f"from {self.record} to {self.until}"
        return Notice(
            "sensor-fault",
            f"channel {self.channel!r} {what.get(self.fault, factor)} {when}; this is no change in the "
            "structure, so check the sensor",
        )


def sensor_faults(found: Sequence[Identification], followed: Followed) -> list[SensorFault]:
    # By channel, and by whether the record itself showed the fault or only its shapes did.
    seen: dict[tuple[str, bool], dict[int, tuple[Fault, float | str | None]]] = defaultdict(dict)
    for number, entry in enumerate(found):
        for name in entry.dead:
            seen[name, True][number] = "dead", None
        shapes, trusted = followed.shapes[number].astype(float), followed.trusted[number]
        modes = np.isfinite(shapes).any(axis=1)
        for channel, fault, value in _diagnosed(shapes[modes], followed.known[modes], trusted):
            other = followed.channels[int(value)] if fault == "swapped" else value
            seen[followed.channels[channel], False][number] = fault, None if fault == "dead" else other

    faults = []
    for (name, plain), signs in seen.items():
        numbers = np.array(list(signs))
        for run in np.split(numbers, np.flatnonzero(np.diff(numbers) > LONGEST_BREAK) + 1):
            # Noisy shapes point to a channel now and then, but not in most of a run's records.
            if plain or len(run) >= max(LEAST_RECORDS, (run[-1] - run[0] + 1) / 2):
                fault = statistics.mode(signs[number][0] for number in run)
                values = [signs[number][1] for number in run if signs[number][0] == fault]
                typical = float(np.median(np.array(values))) if isinstance(values[0], float) else values[0]
                first, last = found[run[0]].record, found[run[-1]].record
                faults.append((run[0], SensorFault(name, first, fault, typical, last, len(run))))
    return [fault for _, fault in sorted(faults, key=lambda entry: entry[0])]


def _diagnosed(
    shapes: np.ndarray, known: np.ndarray, trusted: np.ndarray
) -> Iterator[tuple[int, Fault, float]]:
    """The faults that would explain how one record's shapes differ from the known ones."""
    live = np.flatnonzero(np.isfinite(shapes * known).all(axis=0))
    if not len(shapes) or len(live) < 3:
        return
    shapes, known, suspects = shapes[:, live], known[:, live], np.flatnonzero(~trusted[live])

    def mismatch(expected: np.ndarray, used: np.ndarray | bool = True) -> np.ndarray:
        return 1 - np.diagonal(mac(shapes, expected, used), axis1=-2, axis2=-1).mean(axis=-1)

    left = (1 - EXPLAINED) * mismatch(known)
    if len(suspects) == 2:
        swapped = known.copy()
        swapped[:, suspects] = known[:, suspects[::-1]]
        if mismatch(swapped) < left:
            yield from ((live[one], "swapped", live[other]) for one, other in (suspects, suspects[::-1]))
            return
    if not len(suspects):
        suspects = mismatch(known, ~np.eye(len(live), dtype=bool)).argmin(axis=0, keepdims=True)

    sound = np.isin(np.arange(len(live)), suspects, invert=True)
    # Each shape is scaled to the known one on the sound channels, and weighted by how well they fix that.
    overlap = np.sum(shapes * known * sound, axis=1, keepdims=True)
    power = np.sum(known**2 * sound, axis=1, keepdims=True)
    scaled = shapes * power**2 / np.where(overlap == 0, np.inf, overlap)
    gains = np.where(sound, 1, np.sum(scaled * known, axis=0) / (np.sum(power * known**2, axis=0) + 1e-300))
    if mismatch(known * gains) < left:
        for channel in suspects:
            if fault := _named(gains[channel], LEAST_GAIN if len(shapes) > 1 else LEAST_GAIN_ALONE):
                # What little a dead sensor reads bears no relation to the shapes.
                unrelated = mac(scaled.T, (power * known).T)[channel, channel] < CLEAR_MAC
                dead = unrelated and abs(gains[channel]) < 1 / LEAST_GAIN_ALONE
                yield live[channel], "dead" if dead else fault, float(gains[channel])


def _named(gain: float, least: float) -> Fault | None:
    size = abs(np.log(abs(gain) + 1e-300))
    if gain < 0 and size < np.log(2):
        return "reversed"
    if np.any(np.abs(size - np.log(UNIT_FACTORS)) < 0.1):
        return "unit"
    return "gain" if size > np.log(least) else None
