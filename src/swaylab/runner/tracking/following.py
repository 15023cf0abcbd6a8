"""Following each mode from record to record, by its shape first and its frequency second.

The modes are learnt from the baseline, and each later record is matched with only its past in view. So
a mode keeps its number, and its history, as records are added.
"""

from collections import Counter, deque
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import median

import numpy as np
from jaxtyping import Bool, Float

from swaylab.runner.tracking import matching
from swaylab.runner.tracking.history import SHAKING, History, Identification
from swaylab.runner.tracking.matching import CLEAR_MAC, FAR, NEAR, mac

# A mode is followed if this share of the baseline's records show it. Rarer ones are still known, lest they
# be taken for a followed mode that is missing.
LEAST_SHARE = 0.3
# The records after which a shape's entry is settled, and after which a mode seen once or twice is forgotten.
SETTLED, FORGOTTEN = 20, 40


class _Track:
    """A mode's mean shape, and the logarithms of its frequency by record."""

    def __init__(self, channels: int) -> None:
        self.shape, self.counts = np.full(channels, np.nan), np.zeros(channels)
        self.seen: dict[int, float] = {}
        self.recent: deque[float] = deque(maxlen=5)
        self.usual = 0.0

    def add(self, record: int, log_hertz: float) -> None:
        self.seen[record] = log_hertz
        self.recent.append(log_hertz)
        self.usual += (log_hertz - self.usual) / len(self.seen)

    def learn(self, shape: np.ndarray, channels: np.ndarray | bool = True) -> None:
        both = np.isfinite(shape * self.shape)
        scale = shape[both] @ self.shape[both] / np.sum(shape[both] ** 2) if np.any(shape[both]) else 1.0
        new = np.isfinite(shape) & channels
        self.counts += new
        old = np.nan_to_num(self.shape[new])
        self.shape[new] = old + (scale * shape[new] - old) / self.counts[new]


@dataclass(frozen=True, eq=False)
class Followed:
    """Shapes are in units of each channel's `usual` level. `trusted` are the channels that were matched."""

    history: History
    channels: Sequence[str]
    usual: Float[np.ndarray, " channel"]
    known: Float[np.ndarray, "mode channel"]
    shapes: Float[np.ndarray, "record mode channel"]
    trusted: Bool[np.ndarray, "record channel"]


def follow(found: Sequence[Identification], baseline: int) -> Followed:
    """The modes that the first `baseline` records show, in all records."""
    channels = list(dict.fromkeys(name for entry in found for name in entry.channels))
    places = {name: index for index, name in enumerate(channels)}
    columns = [[places[name] for name in entry.channels] for entry in found]
    levels = np.full((len(found), len(channels)), np.nan)
    for row, entry, own in zip(levels, found, columns, strict=True):
        row[own] = np.log(entry.levels)
    usual, shaking = _usual_levels(levels, baseline)

    def shapes_of(number: int) -> np.ndarray:
        shapes = np.full((len(found[number].hertz), len(channels)), np.nan)
        shapes[:, columns[number]] = found[number].shapes / usual[columns[number]]
        return shapes / np.sqrt(np.nansum(shapes**2, axis=1, keepdims=True))

    learnt = [(entry, shapes_of(number)) for number, entry in enumerate(found[:baseline])]
    tracks, count = _distinct(_clustered(learnt), sum(len(entry.hertz) > 0 for entry, _ in learnt))
    hertz, deviation, damping = np.full((3, len(found), count), np.nan)
    matched = np.full((len(found), count, len(channels)), np.nan, np.float32)
    trusted = np.isfinite(levels)
    for number, entry in enumerate(found):
        if not (count and len(entry.hertz)):
            continue
        shapes = shapes_of(number)
        pairs, macs, trusted[number] = _match(entry, shapes, tracks, settled=True)
        for at, mode in pairs:
            track = tracks[mode]
            track.recent.append(np.log(entry.hertz[at]))
            if macs[at, mode] > CLEAR_MAC and track.counts.min() < SETTLED:
                track.learn(np.where(trusted[number], shapes[at], np.nan), track.counts < SETTLED)
            if mode < count:
                hertz[number, mode], deviation[number, mode] = entry.hertz[at], entry.deviation[at]
                damping[number, mode], matched[number, mode] = entry.damping[at], shapes[at]

    inputs = Counter(frozenset(entry.inputs) for entry in found[:baseline] if entry.inputs).most_common(1)
    history = History(
        records=[entry.record for entry in found],
        times=np.array([entry.time for entry in found]),
        hertz=hertz,
        deviation=deviation,
        damping=damping,
        comparable=np.array([not (e.inputs and inputs) or set(e.inputs) == inputs[0][0] for e in found]),
        conditions={SHAKING: shaking},
        shaking_unit=found[0].unit,
    )
    known = np.reshape([track.shape for track in tracks[:count]], (count, len(channels)))
    return Followed(history, channels, usual, known, matched, trusted)


def _usual_levels(levels: np.ndarray, baseline: int) -> tuple[np.ndarray, np.ndarray]:
    """Log levels as a channel's part plus a record's. By medians, so that one sensor moves neither."""
    table = np.ma.masked_invalid(levels)
    # A channel that came later has its first records for a baseline.
    early = (np.arange(len(levels)) < baseline)[:, None] | (np.isfinite(levels).cumsum(axis=0) <= SETTLED)
    usual = np.zeros(levels.shape[1])
    for _ in range(3):
        shaking = np.ma.median(table - usual, axis=1)
        usual = np.ma.median(np.ma.masked_where(~early, table - shaking[:, None]), axis=0).filled(0)
    return np.exp(usual), np.ma.median(table - usual, axis=1).filled(np.nan)


def _match(
    entry: Identification, shapes: np.ndarray, tracks: Sequence[_Track], settled: bool
) -> tuple[list[tuple[int, int]], np.ndarray, np.ndarray]:
    known, log_hertz = np.array([track.shape for track in tracks]), np.log(entry.hertz)[:, None]
    distance = np.minimum(
        np.abs(log_hertz - [median(track.recent) for track in tracks]),
        np.abs(log_hertz - [track.usual for track in tracks]) + 0.02,
    )
    counts = np.array([len(track.seen) for track in tracks])
    common = counts >= LEAST_SHARE * counts.max()
    trusted = matching.trusted_channels(shapes, known[common], distance[:, common])
    macs = mac(shapes, known, trusted)
    clear = settled & (macs > CLEAR_MAC) & (np.sum(np.isfinite(known) & trusted, axis=1) > 2)
    # An earthquake can halve a frequency.
    reach = FAR if entry.inputs else NEAR
    # The main modes of an earthquake are seldom missing, but often blend with a rarer term.
    weights = np.sqrt(counts) * np.where(common | (not (settled and entry.inputs)), 1, 0.01)
    return matching.assign(macs, distance, reach, clear, weights), macs, trusted


def _clustered(records: Sequence[tuple[Identification, np.ndarray]]) -> list[_Track]:
    """Each mode that matches no track so far begins one."""
    tracks: list[_Track] = []
    for number, (entry, shapes) in enumerate(records):
        taken: dict[int, _Track] = {}
        if tracks and len(shapes):
            pairs, _, trusted = _match(entry, shapes, tracks, settled=False)
            taken, shapes = {at: tracks[mode] for at, mode in pairs}, np.where(trusted, shapes, np.nan)
        for at, shape in enumerate(shapes):
            if at not in taken:
                taken[at] = _Track(len(shape))
                tracks.append(taken[at])
            taken[at].add(number, np.log(entry.hertz[at]))
            taken[at].learn(shape)
        tracks = [t for t in tracks if len(t.seen) > 2 or number - max(t.seen) < FORGOTTEN]
    return tracks


def _distinct(tracks: Sequence[_Track], records: int) -> tuple[list[_Track], int]:
    """The tracks that are modes of their own, and how many of the first of them are followed."""
    least = max(LEAST_SHARE * records, min(records, 2))
    kept: list[_Track] = []
    for track in sorted(tracks, key=lambda track: -len(track.seen)):
        twin = next((other for other in kept if _repeats(track, other, len(track.seen) < least)), None)
        if twin:
            twin.seen = track.seen | twin.seen
        elif len(track.seen) >= min(records, 2):
            kept.append(track)
    for track in kept:
        track.usual = median(track.seen.values())
        track.recent = deque([track.usual], track.recent.maxlen)
    kept.sort(key=lambda track: (len(track.seen) < least, track.usual))
    return kept, sum(len(track.seen) >= least for track in kept)


def _repeats(track: _Track, other: _Track, rare: bool) -> bool:
    """Two modes are found side by side. One mode on two tracks is found on either."""
    alike, distance = mac(track.shape[None], other.shape[None]).item(), abs(track.usual - other.usual)
    together = len(track.seen.keys() & other.seen.keys()) / len(track.seen)
    if distance < NEAR / 2 and alike > 0.4:
        return rare or together < 0.25
    return distance < 2 * NEAR and alike > CLEAR_MAC and together == 0
