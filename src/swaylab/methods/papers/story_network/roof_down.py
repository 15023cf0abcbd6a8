"""Story by story from the roof: m_i x_i'' + c_i d_i' + s_i(d_i) = sum_(j >= i) f_j - sum_(j > i) m_j x_j''.

Only masses pass from one story to the next, and their errors with them.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
from jaxtyping import Float

from swaylab.methods.papers.networks.sigmoid import Samples
from swaylab.methods.papers.story_network.signals import Signals

# Errors are taken to be independent between this many stretches of the samples.
BLOCKS = 30


class StoryEquation(NamedTuple):
    """`direct` @ constants + s(`drift`) = `target`. The columns are x'' and d', unless m or c is known."""

    direct: Float[np.ndarray, "sample constant"]
    drift: Samples
    target: Samples


class Law(NamedTuple):
    """A solved equation. The spring's force is `basis` @ `coefficients`, of which the first is k."""

    constants: Float[np.ndarray, " constant"]
    basis: Float[np.ndarray, "sample coefficient"]
    coefficients: Float[np.ndarray, " coefficient"]
    shape: Any = None


@dataclass(frozen=True, eq=False)
class StoryFit:
    """`values` holds m, c and the law's coefficients. `errors` is each block's share in their error.

    `scale` turns the law's own forces into newtons. `residual` is the equation's, over the story's shear.
    """

    values: Float[np.ndarray, " value"]
    errors: Float[np.ndarray, "block value"]
    residual: float
    law: Law
    scale: float = 1.0


Known = Sequence[float | None]


def roof_down(
    signals: Signals, masses: Known, dashpots: Known, solve: Callable[[StoryEquation], Law]
) -> list[StoryFit]:
    """Each story's fit, lowest first.

    With no force on the roof and its mass unknown, the stories are solved per unit of that mass, and are
    scaled to newtons at the first story whose mass is known.
    """
    count = len(masses)
    in_newtons = masses[-1] is not None or bool(signals.force[:, -1].any())
    above: list[StoryFit] = []
    for story in reversed(range(count)):
        known = (masses[story], dashpots[story]) if in_newtons else (None if above else 1.0, None)
        above.insert(0, _story(signals, story, known, above, solve))
        if not in_newtons and (mass := masses[story]) is not None:
            above, in_newtons = [_rescaled(fit, above[0], mass) for fit in above], True
    return above


def least_squares(equation: StoryEquation, powers: Sequence[int]) -> Law:
    """The baseline: a spring that is a sum of these powers of the drift."""
    basis = equation.drift[:, None] ** np.array(powers)
    weights = _inverse(np.hstack([equation.direct, basis])) @ equation.target
    return Law(weights[: -len(powers)], basis, weights[-len(powers) :])


def condition(signals: Signals, story: int) -> float:
    """Of x'', d' and d, each scaled to one. It is huge when one of them follows from the other two."""
    columns = np.stack([signals.acceleration[:, story], signals.rate[:, story], signals.drift[:, story]], 1)
    return float(np.linalg.cond(_standardised(columns)[0]))


def _story(
    signals: Signals,
    story: int,
    known: Known,
    above: Sequence[StoryFit],
    solve: Callable[[StoryEquation], Law],
) -> StoryFit:
    upper = signals.acceleration[:, story + 1 :]
    load = signals.force[:, story:].sum(axis=1) - upper @ [fit.values[0] for fit in above]
    columns = np.stack([signals.acceleration[:, story], signals.rate[:, story]], axis=1)
    free, constants = (
        np.array([value is None for value in known]),
        np.array([value or 0.0 for value in known]),
    )
    law = solve(StoryEquation(columns[:, free], signals.drift[:, story], load - columns @ constants))
    constants[free] = law.constants

    shear = load - columns[:, 0] * constants[0]
    residual = shear - columns[:, 1] * constants[1] - law.basis @ law.coefficients
    residual -= residual.mean()
    inverse = _inverse(np.hstack([columns[:, free], law.basis]))
    own = np.array([block.sum(axis=1) for block in np.array_split(inverse * residual, BLOCKS, axis=1)])
    inherited = np.reshape([fit.errors[:, 0] for fit in above], (-1, BLOCKS)).T @ (inverse @ upper).T
    values = np.concatenate([constants, law.coefficients])
    errors = np.zeros((BLOCKS, len(values)))
    errors[:, [*free, *[True] * len(law.coefficients)]] = own - inherited
    return StoryFit(values, errors, float(residual.std() / shear.std()), law)


def _rescaled(fit: StoryFit, anchor: StoryFit, mass: float) -> StoryFit:
    scale = mass / anchor.values[0]
    errors = fit.errors - np.outer(anchor.errors[:, 0], fit.values / anchor.values[0])
    return replace(fit, values=scale * fit.values, errors=scale * errors, scale=scale)


def _standardised(columns: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    spread = columns.std(axis=0)
    spread[spread == 0] = 1
    return (columns - columns.mean(axis=0)) / spread, spread


def _inverse(columns: np.ndarray) -> Float[np.ndarray, "column sample"]:
    """The matrix that solves a regression on these columns and a constant."""
    standard, spread = _standardised(columns)
    return np.linalg.pinv(standard, 1e-12) / spread[:, None]
