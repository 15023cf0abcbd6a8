"""One story's network: trained on its equation, read off, and turned into a `curve` spring's table.

lumped:  y = m x'' + c d' + N(d)            split:  y = m x'' + c d' + k d + N(d)
"""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np

from swaylab.estimation.least_squares import Normal, levenberg_marquardt
from swaylab.mechanics.springs.curve import bend
from swaylab.methods.papers.networks.sigmoid import Samples, SigmoidNetwork
from swaylab.methods.papers.story_network.roof_down import Law, StoryEquation, least_squares

NETWORK = SigmoidNetwork((8, 4, 3, 2, 2))
# Each start is trained briefly, and the best of them at length.
STARTS, BRIEF_STEPS, STEPS = 3, 50, 300
MAX_SAMPLES, HELD_OUT = 2000, 0.2
PIECES = (1, 2, 4, 8, 16, 32)
# A table need not follow the spring's force more closely than this share of it.
CLOSE_ENOUGH = 1e-4


class LearnedCurve(NamedTuple):
    """A network's force-drift curve. `force` gives it, less its value at rest, inside `span`.

    `slope` is that curve's at zero drift, and `secant` the mean of force over drift on either side of zero.
    `weight` is the split form's bare k, which shares the straight line with N.
    """

    span: tuple[float, float]
    force: Callable[[Samples], Samples]
    slope: float
    secant: float
    weight: float | None


def learn(equation: StoryEquation, split: bool, independent: float, random: np.random.Generator) -> Law:
    """Train a network, and tabulate its curve. `independent` is the share of samples that are independent."""
    constants, shape = _trained(equation, split, random)
    drift, measured = equation.drift, equation.target - equation.direct @ constants
    learned, (low, high) = shape.force(drift), shape.span
    samples, reach = independent * len(drift), high - low

    def table(pieces: int) -> Law:
        """The nearest table to the network's curve, where the samples are."""
        basis = np.column_stack(
            [drift, *(bend(drift, low, high, hat[:, None]) for hat in np.eye(pieces + 1))]
        )
        sizes = np.array([reach, *[reach**2] * (pieces + 1)])
        coefficients = np.linalg.lstsq((basis - basis.mean(axis=0)) / sizes, learned, rcond=1e-7)[0] / sizes
        return Law(constants, basis, coefficients, shape)

    def information(law: Law) -> float:
        """Schwarz's criterion."""
        misfit = np.var(measured - law.basis @ law.coefficients) + CLOSE_ENOUGH**2 * np.var(measured)
        return samples * np.log(misfit) + len(law.coefficients) * np.log(samples)

    return min(map(table, PIECES), key=information)


def _trained(
    equation: StoryEquation, split: bool, random: np.random.Generator
) -> tuple[np.ndarray, LearnedCurve]:
    """The best of a few starts, judged on held-out samples. Each signal is divided by its peak."""
    linear, drift = least_squares(equation, (1,)), equation.drift
    direct = np.column_stack([equation.direct, drift]) if split else equation.direct
    weights = np.append(linear.constants, linear.coefficients) if split else linear.constants
    peaks, reach = np.abs(direct).max(axis=0), np.abs(drift).max()
    force = np.abs(equation.target - equation.direct @ linear.constants).max()
    columns, x, y = direct / peaks, drift / reach, equation.target / force
    count = len(peaks)

    order = random.permutation(len(x))[:MAX_SAMPLES]
    held, rest = np.split(order, [round(HELD_OUT * len(order))])
    # Large drifts are rare, and they alone shape the ends of the curve.
    ends = np.argsort(x)[np.r_[: len(order) // 50 + 1, -(len(order) // 50) - 1 : 0]]
    held, fitted = np.setdiff1d(held, ends), np.union1d(rest, ends)

    def errors(point: np.ndarray, rows: np.ndarray) -> Samples:
        return columns[rows] @ point[:count] + NETWORK(point[count:], x[rows]) - y[rows]

    def linearise(point: np.ndarray) -> Normal:
        output, _, jacobian = NETWORK.derivatives(point[count:], x[fitted])
        residual = columns[fitted] @ point[:count] + output - y[fitted]
        return Normal.of(residual, np.hstack([columns[fitted], jacobian]))

    def costs(points: np.ndarray) -> np.ndarray:
        return np.array([np.sum(errors(point, fitted) ** 2) for point in points])

    def train(start: np.ndarray, steps: int) -> np.ndarray:
        return levenberg_marquardt(linearise, costs, start, steps=steps, tolerance=1e-4).point

    def held_out_error(point: np.ndarray) -> float:
        return float(np.sum(errors(point, held) ** 2))

    starts = [np.append(weights * peaks / force, NETWORK.random(random)) for _ in range(STARTS)]
    best = min((train(start, BRIEF_STEPS) for start in starts), key=held_out_error)
    best = min(best, train(best, STEPS), key=held_out_error)

    weights, inner = best[:count] * force / peaks, best[count:]
    straight = float(weights[-1]) if split else 0.0
    _, slope, _ = NETWORK.derivatives(inner, np.zeros(1))
    curve = partial(_curve, inner, straight, force, reach)
    beside = reach * np.array([-0.01, 0.01])
    shape = LearnedCurve(
        span=(min(float(drift.min()), 0.0), max(float(drift.max()), 0.0)),
        force=curve,
        slope=straight + float(slope[0] * force / reach),
        secant=float(np.mean(curve(beside) / beside)),
        weight=straight if split else None,
    )
    return weights[: equation.direct.shape[1]], shape


def _curve(weights: np.ndarray, straight: float, force: float, reach: float, drift: Samples) -> Samples:
    """The spring's force in SI, from a network of the drift over `reach` to the force over `force`."""
    return straight * drift + force * (NETWORK(weights, drift / reach) - NETWORK(weights, np.zeros(1)))
