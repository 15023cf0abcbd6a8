"""From a fitted point and its covariance to named estimates, and to modes with intervals."""

from collections.abc import Collection, Sequence

import numpy as np

from swaylab.base.errors import Notice
from swaylab.estimation.covariance import Covariance
from swaylab.estimation.results import Z95, Estimate, Estimates, Mode
from swaylab.estimation.unknowns import FreeParameter, Unknowns
from swaylab.mechanics.modes import Modes
from swaylab.mechanics.structures.base import Structure
from swaylab.records.channels import Channels

# A positive quantity is not fixed if its interval reaches past half or twice its value.
WIDEST_LOG_INTERVAL = np.log(2)


def estimates(
    unknowns: Unknowns,
    point: np.ndarray,
    covariance: Covariance,
    doubted: Collection[str] = (),
    per_unit_mass: bool = False,
) -> Estimates:
    """Each parameter that is shown. Those that are `doubted`, or barely fixed, get no interval."""
    entries, rows, slopes = {}, [], []
    for index, (free, x, deviation) in enumerate(zip(unknowns, point, covariance.deviations(), strict=True)):
        if not free.parameter.spec.shown:
            continue
        half_width = Z95 * deviation
        ends: Sequence[float | None] = (None, None)
        if _fixed(free, x, half_width) and not any(key in doubted for key in free.keys):
            ends = free.physical(np.clip([x - half_width, x + half_width], *free.bounds)).tolist()
        per_mass = per_unit_mass and bool(free.parameter.mass_power)
        unit = free.parameter.unit_per_mass if per_mass else free.parameter.unit
        for name in free.keys if unknowns.records > 1 else free.names:
            entries[name] = Estimate(float(free.physical(x)), ends[0], ends[1], unit, per_mass)
            rows.append(index)
            slopes.append(free.slope(x))
    return Estimates(entries, covariance.between(rows) * np.outer(slopes, slopes))


def _fixed(free: FreeParameter, x: float, half_width: float) -> bool:
    return bool(half_width < (WIDEST_LOG_INTERVAL if free.parameter.spec.positive else max(abs(x), 1)))


def unfixed_notice(found: Estimates, explained: Collection[str] = ()) -> list[Notice]:
    """One warning that names the estimates with no interval, unless another has `explained` them."""
    names = [name for name, estimate in found.items() if estimate.low is None and name not in explained]
    message = f"the records do not fix {', '.join(names)}; add sensors or stronger records, or give values"
    return [Notice("not-identifiable", message)] if names else []


def modes(
    structure: Structure, channels: Channels, unknowns: Unknowns, point: np.ndarray, covariance: Covariance
) -> list[Mode]:
    """The small-amplitude modes, with the covariance carried through to first order."""

    def at(entries: np.ndarray) -> Modes:
        return structure.with_values(unknowns.named(entries, 0)).natural_modes(channels)

    point = point[unknowns.acting_on(0)]
    centre, step = at(point), 1e-6
    values = np.array([centre.omega, centre.damping_ratio])
    slopes = np.zeros((*values.shape, unknowns.shared))
    for index in range(unknowns.shared):
        moved = at(point + step * (np.arange(len(point)) == index))
        if len(moved.omega) == len(centre.omega):
            slopes[..., index] = (np.array([moved.omega, moved.damping_ratio]) - values) / step
    half_widths = Z95 * np.sqrt(
        np.maximum(np.sum(slopes @ covariance.between(range(unknowns.shared)) * slopes, axis=-1), 0)
    )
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
