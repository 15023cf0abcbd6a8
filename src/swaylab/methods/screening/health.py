"""Dead and clipped sensors."""

import numpy as np
from scipy import fft

from swaylab.estimation.faults import SET_ASIDE, Fault
from swaylab.estimation.problem import Problem
from swaylab.estimation.residuals import is_white
from swaylab.records.channels import MOTIONS, inputs, outputs
from swaylab.records.record import Record

# A sensor that the fit cannot do without is refused once this share of its samples sits at its limits.
BADLY_CLIPPED = 0.01
# White noise correlates with another signal by fewer standard errors than this, at any lag.
CHANCE = 6.0


def failed(problem: Problem) -> list[Fault]:
    """Those that are dead in every record, or clipped in any. A value is the share that is clipped."""
    faults = []
    for name in (*inputs(problem.channels), *outputs(problem.channels)):
        clipped = [record for record in problem.train if _is_clipped(record, name, problem)]
        if all(_is_dead(record, name, problem) for record in problem.train):
            faults.append(Fault(name, None, "dead", None, SET_ASIDE))
        elif clipped and problem.channels[name].measures in MOTIONS:
            worst = max(clipped, key=lambda record: _share_at_limits(record, name))
            faults.append(Fault(name, worst.name, "clipped", _share_at_limits(worst, name), SET_ASIDE))
    return faults


def _is_clipped(record: Record, name: str, problem: Problem) -> bool:
    """Reading found that, before any resampling rounded the flat tops."""
    place = f"channel {problem.channels[name].source or name!r} "
    return any(w.code == "clipped-channel" and place in w.message for w in record.warnings)


def _share_at_limits(record: Record, name: str) -> float:
    values = (record.unfiltered or record)[name].values
    return float(np.mean(np.minimum(values.max() - values, values - values.min()) < 1e-9 * np.ptp(values)))


def _is_dead(record: Record, name: str, problem: Problem) -> bool:
    """Constant, or white noise that has nothing to do with channels that show shaking."""
    raw = record.unfiltered or record
    if not np.ptp(raw[name].values):
        return True
    own = _standard(raw[name].values)
    if len(own) < 500 or not is_white(own[:, None]):
        return False
    names = [n for n in (*inputs(problem.channels), *outputs(problem.channels)) if np.ptp(raw[n].values)]
    others = [_standard(raw[other].values) for other in names if other != name]
    if all(is_white(other[:, None]) for other in others):
        return False
    # Differences are nearly white too, so that a white input shows in the response that it drives.
    others += [_standard(np.diff(other, 2, prepend=other[[0, 0]])) for other in others]
    products = fft.irfft(fft.rfft(others) * fft.rfft(own).conj()) / np.sqrt(len(own))
    lone_input = inputs(problem.channels) == [name]
    return not lone_input and bool(np.abs(products).max() < CHANCE)


def _standard(values: np.ndarray) -> np.ndarray:
    return (values - values.mean()) / (values.std() or 1.0)
