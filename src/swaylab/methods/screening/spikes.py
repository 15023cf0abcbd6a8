"""Spikes: a few samples that the signal around them does not lead to, and that the structure did not feel."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from swaylab.estimation.faults import Fault
from swaylab.methods.screening.arx import ORDER, Arx
from swaylab.records.channels import Channels, RecordOptions, inputs, outputs
from swaylab.records.record import Record
from swaylab.records.signal import band_pass

# A sample less the cubic through its four neighbours.
ROUGHNESS = np.array([1, -4, 6, -4, 1]) / 6
WIDEST, NEARBY, MOST = 3, 30, 200
# A spike is so many times as rough as the signal nearby, and as its roughest step elsewhere.
OVER_NEARBY, OVER_ROUGHEST = 8.0, 2.5
# It stands out from its neighbours by the channel's deviation, and by this share of the swing nearby.
OVER_SWING = 0.4
# The structure felt a pulse if predictions are so many times worse after it than before.
AFTERMATH = 2.5
# The samples on each side of a pulse, and the outputs, on which its effect is sought.
SPAN, WITNESSES = 2000, 3


class Pulse(NamedTuple):
    """`excess` is what the samples from `first` on hold beyond a smooth curve."""

    first: int
    excess: np.ndarray


def without_spikes(record: Record, channels: Channels, options: RecordOptions) -> tuple[Record, list[Fault]]:
    """They are sought before any `band` has smeared them. A fault's value is their number."""
    raw = record.unfiltered if record.unfiltered and record.unfiltered.samples == record.samples else record
    names = [*inputs(channels), *outputs(channels)]
    found = {name: pulses(raw[name].values) for name in names} if record.samples > 8 * ORDER else {}
    if not any(found.values()):
        return record, []
    smooth = {name: _without(found[name], raw[name].values) for name in names}
    real = [p for name in inputs(channels) for p in found[name] if _drives(p, name, smooth, channels)]
    signals, faults = dict(record.signals), []
    for name in names:
        # An acceleration or a force may follow a real pulse at once.
        spikes = [p for p in found[name] if all(abs(p.first - other.first) > WIDEST for other in real)]
        if name in outputs(channels):
            spikes = [pulse for pulse in spikes if not _rings(pulse, name, smooth, channels)]
        if spikes:
            excess = _summed(spikes, raw.samples)
            excess = excess if raw is record or not options.band else band_pass(excess, raw.dt, *options.band)
            signals[name] = replace(signals[name], values=signals[name].values - excess)
            faults.append(Fault(name, record.name, "spike", len(spikes)))
    return replace(record, signals=signals), faults


def pulses(values: np.ndarray) -> list[Pulse]:
    """The roughest places in turn, until one is an ordinary part of the signal, such as a step."""
    values, found, floor = values.copy(), list[Pulse](), 1e-4 * np.ptp(values)
    while True:
        roughness = np.convolve(values, ROUGHNESS, "valid")
        roughest = int(np.abs(roughness).argmax())
        if abs(roughness[roughest]) <= floor or not (pulse := _isolated(values, roughness, roughest + 2)):
            break
        if len(found) > min(MOST, len(values) / 50):
            return []
        found.append(pulse)
        values[pulse.first : pulse.first + len(pulse.excess)] -= pulse.excess
    least = OVER_ROUGHEST * abs(roughness[roughest])
    return [
        pulse
        for pulse in found
        if np.abs(np.convolve(pulse.excess, ROUGHNESS)).max() > least and _stands_out(pulse, values)
    ]


def _stands_out(pulse: Pulse, smooth: np.ndarray) -> bool:
    first, end = pulse.first, pulse.first + len(pulse.excess)
    chord = np.linspace(smooth[max(first - 1, 0)], smooth[min(end, len(smooth) - 1)], end - first + 2)[1:-1]
    height = min(np.abs(smooth[first:end] + pulse.excess - chord).max(), np.abs(pulse.excess).max())
    return bool(
        height > max(smooth.std(), OVER_SWING * np.ptp(smooth[max(first - NEARBY, 0) : end + NEARBY]))
    )


def _isolated(values: np.ndarray, roughness: np.ndarray, centre: int) -> Pulse | None:
    """The fewest samples about `centre` without which the signal is as smooth there as nearby."""
    peak, low = abs(roughness[centre - 2]), max(centre - 2 - NEARBY, 0)
    nearby = 1.48 * np.median(np.abs(roughness[low : centre - 1 + NEARBY]))
    low, high = max(centre - 7, 0), min(centre + 8, len(values))
    stencil = np.array([np.convolve(unit, ROUGHNESS, "valid") for unit in np.eye(high - low)]).T
    own, reach = roughness[low : high - 4], slice(max(centre - 6 - low, 0), centre + 3 - low)
    at_end = not 2 < centre < len(values) - 3
    if peak <= OVER_NEARBY * nearby / (2 if at_end else 1):
        return None
    for width in range(1, WIDEST + 1):
        trials = []
        for first in range(max(centre - width - 1, low), min(centre + 2, high - width) + 1):
            columns = stencil[:, first - low : first - low + width]
            excess = np.linalg.lstsq(columns, own)[0]
            trials.append(((own - columns @ excess)[reach], Pulse(first, excess)))
        rest, pulse = min(trials, key=lambda trial: trial[0] @ trial[0])
        left, size = np.abs(rest).max(), np.abs(pulse.excess).max()
        # At a record's ends, a step looks the same as a spike.
        outermost = pulse.first < 2 or pulse.first + width > len(values) - 2
        least = 1.5 * np.abs(values[WIDEST + 1 : -WIDEST - 1]).max() if outermost else 0.0
        if size > least and left < min(max(4 * nearby, 0.01 * peak), 0.3 * peak / width):
            return pulse
    return None


def _without(found: list[Pulse], values: np.ndarray) -> np.ndarray:
    """Rounding leaves a trace of each pulse, which in an exact record would serve as well as the pulse."""
    rest = values - _summed(found, len(values))
    return np.where(np.abs(rest) > 1e-9 * np.abs(values), rest, 0.0)


def _summed(found: list[Pulse], samples: int) -> np.ndarray:
    total = np.zeros(samples)
    for first, excess in found:
        total[first : first + len(excess)] += excess
    return total


def _around(pulse: Pulse, values: np.ndarray) -> np.ndarray:
    """The stretch about a pulse, after enough steady samples to predict the first from."""
    return np.pad(values[max(pulse.first - SPAN, 0) : pulse.first + SPAN], (2 * ORDER, 0), "edge")


def _drives(pulse: Pulse, name: str, smooth: dict[str, np.ndarray], channels: Channels) -> bool:
    """Whether the outputs are predicted clearly better with this pulse in the input than without."""
    without = np.transpose([_around(pulse, smooth[each]) for each in inputs(channels)])
    given, samples = without.copy(), len(smooth[name])
    column = _around(pulse, _summed([pulse], samples))
    given[2 * ORDER :, inputs(channels).index(name)] += column[2 * ORDER :]
    after = slice(onset := min(pulse.first, SPAN) + 2 * ORDER, onset + 2 * ORDER)
    gain = 0.0
    for output in outputs(channels)[-WITNESSES:]:
        if np.ptp(values := _around(pulse, smooth[output])):
            real, false = (Arx.of(values, driving).innovations ** 2 for driving in (given, without))
            gain += (false.sum() - real.sum()) / (max(real.mean(), real[after].mean()) + 1e-300)
    return gain > 0


def _rings(pulse: Pulse, name: str, smooth: dict[str, np.ndarray], channels: Channels) -> bool:
    """Whether a pulse in an output left it moving otherwise, as an impact does."""
    driving = np.transpose([_around(pulse, smooth[each]) for each in inputs(channels)])
    errors = Arx.of(_around(pulse, smooth[name]), driving).innovations ** 2
    onset = min(pulse.first, SPAN) + 2 * ORDER
    before, after = errors[onset - 2 * ORDER : onset], errors[onset + len(pulse.excess) + 2 :][:ORDER]
    # An impact changes the velocity by the pulse's area, which the neighbours' roughness cannot.
    least = max(AFTERMATH**2 * max(before.mean(), errors.mean()), np.sum((3e-3 * pulse.excess) ** 2))
    return len(after) > 0 and bool(after.mean() > least)
