"""From an equivalent linear structure to starts for the real springs."""

from collections.abc import Mapping, Sequence

from swaylab.estimation.multistart import Start, best_of
from swaylab.estimation.output_misfit import OutputMisfit
from swaylab.estimation.unknowns import Values
from swaylab.mechanics.parameters import UNKNOWN, Unknown
from swaylab.mechanics.springs import Linear
from swaylab.mechanics.structures.base import Structure

CANDIDATES = 4


def linear_twin(structure: Structure) -> Structure:
    """The structure with a secant stiffness in place of each other law, and damping for any hysteresis."""
    springs = structure.springs().values()
    secants = [
        spring
        if isinstance(spring, Linear)
        else Linear(stiffness=Unknown(tied=isinstance(spring.stiffness, Unknown) and spring.stiffness.tied))
        for spring in springs
    ]
    twin = structure.with_springs(secants)
    if not any(spring.has_memory for spring in springs):
        return twin
    return twin.with_values(dict.fromkeys(twin.parameters("damping"), UNKNOWN))


def nonlinear_start(misfit: OutputMisfit, linear: Sequence[Values], drifts: Mapping[str, float]) -> Start:
    """Each of `linear` holds every spring's secant `stiffness`; `drifts` holds their peaks, by prefix."""
    springs = {
        prefix: spring.with_drift_range(drifts[prefix])
        for prefix, spring in misfit.structure.springs().items()
    }
    scales = {
        prefix + key: size
        for prefix, spring in springs.items()
        for key, size in spring.scales(linear[0][f"{prefix}stiffness"], drifts[prefix]).items()
    }
    misfit = misfit.with_structure(misfit.structure.with_springs(list(springs.values())), scales)

    candidates: list[Values] = []
    for values in linear:
        guesses = {p: spring.guesses(values[f"{p}stiffness"], drifts[p]) for p, spring in springs.items()}
        for rank in range(max(map(len, guesses.values()))):
            chosen = {
                p + key: value for p, own in guesses.items() for key, value in own[rank % len(own)].items()
            }
            # Hysteresis takes over from the damping that stood in for it.
            relief = 0.4 if any(spring.has_memory for spring in springs.values()) else 1.0
            damping = {name: relief * values[name] for name in misfit.structure.parameters("damping")}
            candidates.append({**values, **damping, **chosen})
    candidates = best_of(misfit, candidates, CANDIDATES)
    if hints := misfit.unknowns.hints():
        candidates = [{**values, **hints} for values in candidates[:2]] + candidates[:2]
    return Start(misfit, candidates)
