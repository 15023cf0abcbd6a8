"""Where a fit to modes begins: the values that are stated or usual, scaled to the lowest measured mode."""

import numpy as np

from swaylab.estimation.modes.misfit import ModeMisfit
from swaylab.estimation.unknowns import Values
from swaylab.mechanics.structures.building import Building

DRAWS = 3
# No draw moves a value by more than this standard deviation.
WIDEST = 1.0


def usual(misfit: ModeMisfit) -> dict[str, float]:
    structure, hints = misfit.structure, misfit.unknowns.hints()
    masses = [hints.get(name) if p.unknown else p.value for name, p in structure.parameters("mass").items()]
    mass, values = float(np.mean([m for m in masses if m] or [1.0])), dict[str, float]()
    for free in misfit.unknowns:
        parameter = free.parameter
        value = mass**parameter.mass_power if parameter.spec.positive else 0.0
        if isinstance(structure, Building) and "twist" in parameter.family:
            value *= (1.3 * structure.radius) ** 2
        elif isinstance(structure, Building) and parameter.key == "rocking_stiffness":
            value *= sum(structure.heights) ** 2
        values |= dict.fromkeys(free.names, value)
    values |= hints
    for _ in range(4):
        values = _scaled(misfit, misfit.unknowns.values(misfit.prior(values).mean))
    return values


def candidates(misfit: ModeMisfit, start: Values, random: np.random.Generator) -> list[Values]:
    """The `start`, then that with its factors scaled alike, and draws from the prior."""
    unknowns, prior = misfit.unknowns, misfit.prior(start)
    precisions, axes = np.linalg.eigh(prior.precision.shared)
    moves = axes * np.minimum(precisions**-0.5, WIDEST) @ random.normal(size=(len(unknowns), DRAWS))
    drawn = [unknowns.values(np.clip(unknowns.point(start) + move, *unknowns.bounds)) for move in moves.T]
    stable = np.isfinite(misfit.costs(np.array([unknowns.point(values) for values in drawn])))
    drawn = [_scaled(misfit, values) for values, stands in zip(drawn, stable, strict=True) if stands]
    return [start, _scaled(misfit, start, "factor"), *drawn]


def _scaled(misfit: ModeMisfit, values: Values, *roles: str) -> dict[str, float]:
    """With the stiffnesses that have no start, or else such masses, or else those of `roles`, scaled."""
    free = [(name, f.parameter) for f in misfit.unknowns for name in f.names]
    unstated = [(name, p) for name, p in free if p.value.start is None]
    powers = {name: 2 for name, p in unstated if p.role in ("stiffness", "flexure")}
    powers = powers or {name: -2 for name, p in unstated if p.role == "mass"}
    powers = powers or {name: 2 for name, p in free if p.role in roles}
    lowest = misfit.compared(misfit.unknowns.point(values)).spectrum.hertz[0]
    ratio = min(mode.hertz for mode in misfit.measured) / lowest
    return {name: value * ratio ** powers.get(name, 0) for name, value in values.items()}
