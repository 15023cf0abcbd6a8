"""The constant on which a raw accelerometer's record rides.

The ground ends an earthquake at rest, so its acceleration has no lasting mean. One that is left in acts on a
structure as a sudden, steady push.
"""

from dataclasses import replace

import numpy as np

from swaylab.base.errors import Notice
from swaylab.records.channels import Channels, RecordOptions, inputs
from swaylab.records.record import Record

# Shaking swings through its zero at least so often. A step, a ramp or a pulse does not.
MIN_CROSSINGS = 10
# An offset is plain once the velocity that it builds up is so many times that of the shaking.
VELOCITY_RATIO = 4
# Or once it stands so far above the slowest shaking in the spectrum.
PROMINENCE = 8
# Shares of the record that may be quiet before the shaking.
LEAD_INS = (0.05, 0.01)
BLOCKS = 8


def without_offsets(record: Record, channels: Channels, options: RecordOptions) -> Record:
    """A prepared record less the offset of each accelerometer on the ground or on a shaker."""
    if options.band and options.band[0] > 0:
        return record
    signals, notices = dict(record.signals), list(record.warnings)
    for name in inputs(channels):
        channel, signal = channels[name], record[name]
        on_ground = channel.at == "ground" and signal.quantity == "acceleration"
        if not (on_ground or channel.moving_mass) or channel.baseline or channel.offset is False:
            continue
        if offset := offset_of(signal.values):
            signals[name] = replace(signal, values=signal.values - offset)
            message = (
                f"{record.name}: {name!r} rides on a constant {offset:.4g} {signal.unit}, which was taken "
                f"for the sensor's zero and removed; if it is a load, give channels.{name} "
                "offset = false in the study"
            )
            notices.append(Notice("offset", message))
    return replace(record, signals=signals, warnings=tuple(notices))


def offset_of(values: np.ndarray) -> float:
    """The level about which an acceleration swings from its start to its end, or 0 if none is plain."""
    if len(values) < 8 * BLOCKS:
        return 0.0
    least = 1e-4 * np.abs(values).max()
    # Neither level can pass these means. A corrected record, as most in a suite are, is spared the search.
    if max(abs(_smooth_mean(values)), 2 * abs(values.mean())) <= least:
        return 0.0
    level = _standing_level(values) or _resting_level(values)
    size, swing = abs(level), values - level
    # A load that is applied starts from zero, where a sensor starts from its offset.
    applied = abs(values[0]) < 0.01 * size or np.abs(values[:5]).max() < 0.25 * size
    if size <= least or applied or len(np.unique(values)) <= 3:
        return 0.0
    signs = np.sign(swing[np.abs(swing) > 1e-3 * np.abs(swing).max()])
    return level if np.count_nonzero(np.diff(signs)) >= MIN_CROSSINGS else 0.0


def _smooth_mean(values: np.ndarray) -> float:
    """Tapered, so that a cycle that is cut short at either end adds nothing."""
    return float(np.average(values, weights=np.hanning(len(values))))


def _standing_level(values: np.ndarray) -> float:
    level = _smooth_mean(values)
    runs_away = abs(level) * len(values) > VELOCITY_RATIO * np.ptp(np.cumsum(values - level))
    # The taper spreads a constant over lines 0 and 1.
    lines = np.abs(np.fft.rfft(values * np.hanning(len(values)))[:12])
    return level if runs_away or lines[0] > PROMINENCE * np.sqrt(np.mean(lines[2:] ** 2)) else 0.0


def _resting_level(values: np.ndarray) -> float:
    """A smaller offset shows in the quiet before the shaking, if the end and the whole bear it out."""
    others = np.array([_smooth_mean(values[-len(values) // 4 :]), values.mean()])
    for share in LEAD_INS:
        lead_in = values[: max(int(share * len(values)), BLOCKS)]
        means = np.array([block.mean() for block in np.array_split(lead_in, BLOCKS)])
        level = float(means.mean())
        if abs(level) > 3 * means.std() and np.all(np.abs(others - level) < 0.5 * abs(level)):
            return level
    return 0.0
