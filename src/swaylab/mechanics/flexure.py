"""The three flexibilities of a building in one direction, in terms of its stories' drifts and shears.

A shear spring and a continuous bending column act side by side on each story's racking d. Overturning, in
which the columns stretch and the foundation rocks, is in series with them:

    V = f(d) + Kc d            drift = d + F V

With f(d) = k d - p, where p is the force that the spring has lost to yielding, that gives d = T drift + T F p
for T = (I + F (k + Kc))^-1. Arrays here have the lane first.
"""

from typing import Any, NamedTuple

import numpy as np
from jaxtyping import Float

from swaylab.mechanics.lanes import namespace

ByStory = Float[Any, "lane story"]
Square = Float[Any, "lane story story"]


class Condensed(NamedTuple):
    """`racking` is T, `relief` is T F, and `stiffness` gives the elastic shears from the drifts."""

    racking: Square
    relief: Square
    stiffness: Square


def condensed(springs: ByStory, column: Square | float, overturning: Square | None) -> Condensed:
    xp, identity = namespace(springs, column, overturning), np.eye(springs.shape[1])
    together = springs[..., None] * identity + column
    if overturning is None:
        return Condensed(identity + 0 * together, 0 * together, together)
    racking = xp.linalg.inv(identity + overturning @ together)
    return Condensed(racking, racking @ overturning, together @ racking)


def column_stiffness(heights: np.ndarray, bending: ByStory) -> Square:
    """Kc of a cantilever with each story's EI, whose joints turn freely: the inverse of its flexibility.

    By virtual work with the moments M at each story's foot and head, which are linear in the shears.
    """
    foot = _moments(heights)
    head, weight = foot - np.diag(heights), (heights / bending / 6)[..., None]
    flexibility = foot.T @ (weight * (2 * foot + head)) + head.T @ (weight * (foot + 2 * head))
    return namespace(bending).linalg.inv(flexibility)


def overturning_flexibility(heights: np.ndarray, rigidity: ByStory | None, rocking: Any) -> Square | None:
    """F, for each story's EI as a whole section, and the foundation's `rocking` stiffness."""
    if rigidity is None and rocking is None:
        return None
    return _moments(heights).T @ (_hinges(heights, rigidity, rocking)[..., None] * _moments(heights))


def tilts(heights: np.ndarray, rigidity: ByStory | None, rocking: Any) -> Square:
    """The overturning rotation of the base and of each floor, for a unit shear in each story."""
    count, foot = len(heights), _moments(heights)
    bent = np.zeros((1, count)) if rigidity is None else heights / rigidity
    turns = np.tri(count + 1, count, k=-1) @ (bent[..., None] * (foot - np.diag(heights) / 2))
    return turns if rocking is None else turns + foot[0] / rocking[..., None]


def _moments(heights: np.ndarray) -> np.ndarray:
    """The moment at each story's foot, for a unit shear in each story."""
    return np.tri(len(heights)).T * heights


def _hinges(heights: np.ndarray, rigidity: ByStory | None, rocking: Any) -> ByStory:
    """The rotational flexibility at each story's foot: that of the half stories on either side of it."""
    count = len(heights)
    halves = np.zeros((1, count)) if rigidity is None else heights / rigidity / 2
    return halves @ (np.eye(count) + np.eye(count, k=1)) + (
        0 if rocking is None else np.eye(count)[0] / rocking
    )
