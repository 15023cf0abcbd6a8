"""One channel from blocks of samples that each have their own start."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from swaylab.base.errors import InputError
from swaylab.records.clock import Clock, simplest_step

# No working crystal is further than this from its stated rate.
_DRIFT = 1e-3
# A computer's clock ticks this coarsely, in seconds.
_TICK = 0.02


class DataBlock(NamedTuple):
    start: float
    dt: float
    values: np.ndarray


def end_to_end(clocks: Sequence[Clock], counts: Sequence[int]) -> Clock:
    """The clock of runs of samples, one after another. Pauses and changes of step stay in its times."""
    first = clocks[0]
    if len(clocks) == 1:
        return first
    times = np.concatenate([clock.sample_times(count) for clock, count in zip(clocks, counts, strict=True)])
    steps = [clock.dt for clock in clocks if clock.dt]
    if not steps:
        return first._replace(times=times)
    longest = clocks[int(np.argmax(counts))].dt or min(steps)
    dt = longest if longest < 1.01 * min(steps) else min(steps)
    even = np.abs(times - first.start - dt * np.arange(len(times))).max() <= 0.01 * dt
    return first._replace(dt=dt, times=None if even else times)


def by_block_times(blocks: Sequence[DataBlock], resolution: float) -> tuple[np.ndarray, Clock]:
    """The samples of a logger that stamps each block by a true clock, to within `resolution` seconds."""
    blocks = sorted(blocks, key=lambda block: block.start)
    ratios = np.diff([block.start for block in blocks]) / [b.dt * len(b.values) for b in blocks[:-1]]
    usual = ratios[np.abs(ratios - 1) < _DRIFT]
    stretch = float(np.median(usual)) if len(usual) > 2 else 1.0
    runs = [[blocks[0]]]
    for block in blocks[1:]:
        last = runs[-1][-1]
        late = (block.start - last.start) / (stretch * last.dt) - len(last.values)
        slack = max(0.5, resolution / last.dt)
        if late < -slack:
            repeated = round(-late)
            _refuse_conflict(runs[-1], block, repeated)
            if repeated >= len(block.values):
                continue
            block = DataBlock(block.start + repeated * stretch * block.dt, block.dt, block.values[repeated:])
        if late > slack or abs(block.dt / last.dt - 1) > _DRIFT:
            runs.append([])
        runs[-1].append(block)
    counts = [sum(len(block.values) for block in run) for run in runs]
    values = np.concatenate([block.values for run in runs for block in run], dtype=float)
    return values, end_to_end([_true_clock(run, resolution) for run in runs], counts)


def _refuse_conflict(run: list[DataBlock], block: DataBlock, repeated: int) -> None:
    """A block that was sent twice does no harm. Two accounts of one time cannot both be right."""
    earlier: list[np.ndarray] = []
    for before in reversed(run):
        earlier.insert(0, before.values)
        if sum(map(len, earlier)) >= repeated:
            break
    count = min(repeated, len(block.values))
    if not np.array_equal(np.concatenate(earlier)[-repeated:][:count], block.values[:count], equal_nan=True):
        raise InputError(
            f"has overlapping blocks with different samples from {block.start:.10g} to "
            f"{block.start + block.dt * (count - 1):.10g} s; fetch it again in one version, "
            "or without that span"
        )


def _true_clock(run: list[DataBlock], resolution: float) -> Clock:
    """The stated step, unless the blocks' times show that the logger ran fast or slow."""
    dt, starts = run[0].dt, np.array([block.start for block in run])
    *firsts, count = np.cumsum([0, *(len(block.values) for block in run)])
    ahead = starts - starts[0] - dt * np.array(firsts)
    if np.abs(ahead).max() <= max(resolution, 0.01 * dt):
        return Clock(dt, float(starts[0]))
    slope, offset = np.polyfit(firsts, ahead, 1)
    scatter = ahead - offset - slope * np.array(firsts)
    # Stamps that jitter scatter about a line. A rate that wanders leaves it smoothly.
    if np.abs(scatter).max() <= max(resolution, 0.01 * dt) or np.diff(scatter).std() > scatter.std():
        if abs(slope) * count <= 3 * scatter.std():
            return Clock(dt, float(starts[0]))
        return Clock(simplest_step(float(dt + slope), 1e-3 / count), round(float(starts[0] + offset), 6))
    ends = np.append(starts, starts[-1] + (dt + slope) * len(run[-1].values))
    return Clock(float(dt + slope), float(starts[0]), np.interp(np.arange(count), [*firsts, count], ends))


def pauses(stamps: Sequence[float], durations: Sequence[float], dt: float) -> np.ndarray:
    """The pause before each block that a computer stamped: none, where its clock's jitter explains it."""
    begun = np.cumsum([0, *durations[:-1]])
    ahead = np.array(stamps) - begun
    if all(stamp % 1 == 0 for stamp in stamps) and np.ptp(ahead) < 1:
        return np.zeros(len(stamps))
    # A stamp that is repeated says nothing of its block, so the next one answers for both.
    stated = np.flatnonzero(np.append(True, np.diff(stamps) != 0))
    excess = np.diff(ahead[stated])
    if excess.min(initial=0) < -max(1.0, dt) - _DRIFT * begun[-1]:
        raise InputError("its blocks' times overlap or run backwards; save each run to a file of its own")
    jitter = max(_TICK, 0.5 * dt, -2 * excess.min(initial=0))
    found = np.zeros(len(stamps))
    found[stated[1:]] = np.where(excess >= jitter + 1e-4 * np.diff(begun[stated]), excess, 0)
    return found


def with_pauses(clocks: Sequence[Clock], counts: Sequence[int], paused: np.ndarray) -> Clock:
    """The clock of even blocks that follow one another, each after its pause."""
    runs, sizes = [clocks[0]], [counts[0]]
    for clock, count, pause in zip(clocks[1:], counts[1:], paused[1:].tolist(), strict=True):
        if pause or clock.dt != runs[-1].dt:
            runs.append(clock._replace(start=runs[-1].start + sizes[-1] * (runs[-1].dt or 0) + pause))
            sizes.append(0)
        sizes[-1] += count
    return end_to_end(runs, sizes)
