"""From a fitted point and its covariance to named estimates, and to modes with intervals."""

from collections.abc import Collection, Sequence

import numpy as np

from swaylab.errors import Notice
from swaylab.fitting.unknowns import Coordinate, Unknowns, for_record
from swaylab.mechanics.structures.base import Modes, Structure
from swaylab.model.results import Z95, Estimate, Estimates, Mode
from swaylab.records.channels import Channels

# A positive quantity is not fixed if its interval reaches past half or twice its value.
WIDEST_LOG_INTERVAL = np.log(2)


def estimates(
    unknowns: Unknowns,
    point: np.ndarray,
    covariance: np.ndarray,
    doubted: Collection[str] = (),
    relative: bool = False,
) -> Estimates:
    """Each parameter that is not hidden. Those that are `doubted`, or barely fixed, get no interval."""
    several = any(coordinate.record for coordinate in unknowns)
    entries, rows, slopes = {}, [], []
    for index, coordinate in enumerate(unknowns):
        if coordinate.slot.kind.hidden:
            continue
        x, half_width = point[index], Z95 * np.sqrt(covariance[index, index])
        ends: Sequence[float | None] = (None, None)
        if _fixed(coordinate, x, half_width) and not any(key in doubted for key in coordinate.keys):
            ends = coordinate.physical(np.clip([x - half_width, x + half_width], *coordinate.bounds)).tolist()
        per_mass = relative and coordinate.slot.carries_mass
        unit = coordinate.slot.unit + "/kg" * per_mass
        for name in coordinate.keys if several else coordinate.names:
            entries[name] = Estimate(float(coordinate.physical(x)), ends[0], ends[1], unit, per_mass)
            rows.append(index)
            slopes.append(coordinate.slope(x))
    return Estimates(entries, covariance[np.ix_(rows, rows)] * np.outer(slopes, slopes))


def _fixed(coordinate: Coordinate, x: float, half_width: float) -> bool:
    return bool(half_width < (WIDEST_LOG_INTERVAL if coordinate.slot.kind.positive else max(abs(x), 1)))


def unfixed_notice(found: Estimates, explained: Collection[str] = ()) -> list[Notice]:
    """One warning that names the estimates with no interval, unless another has `explained` them."""
    names = [name for name, estimate in found.items() if estimate.low is None and name not in explained]
    message = f"the records do not fix {', '.join(names)}; add sensors or stronger records, or give values"
    return [Notice("not-identifiable", message)] if names else []


def modes(
    structure: Structure, channels: Channels, unknowns: Unknowns, point: np.ndarray, covariance: np.ndarray
) -> list[Mode]:
    """The small-amplitude modes, with the covariance carried through to first order."""

    def at(point: np.ndarray) -> Modes:
        return structure.with_values(for_record(unknowns.values(point), 0)).natural_modes(channels)

    centre, step = at(point), 1e-6
    values = np.array([centre.omega, centre.damping_ratio])
    slopes = np.zeros((*values.shape, len(point)))
    for index in unknowns.acting_on(-1):
        moved = at(point + step * (np.arange(len(point)) == index))
        if len(moved.omega) == len(centre.omega):
            slopes[..., index] = (np.array([moved.omega, moved.damping_ratio]) - values) / step
    half_widths = Z95 * np.sqrt(np.maximum(np.sum(slopes @ covariance * slopes, axis=-1), 0))
    return [
        Mode(
            _estimate(omega / (2 * np.pi), omega_width / (2 * np.pi), omega / (4 * np.pi), "Hz"),
            _estimate(ratio, ratio_width, max(ratio, 0.03), ""),
            tuple((shape / (shape[np.abs(shape).argmax()] or 1)).tolist()),
            tuple(centre.places),
        )
        for (omega, ratio), (omega_width, ratio_width), shape in zip(
            values.T, half_widths.T, centre.shapes, strict=True
        )
    ]


def _estimate(value: float, half_width: float, widest: float, unit: str) -> Estimate:
    if half_width > widest:
        return Estimate(float(value), unit=unit)
    return Estimate(float(value), float(max(value - half_width, 0)), float(value + half_width), unit)
