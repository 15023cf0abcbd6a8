"""From an equivalent linear structure to starts for the real springs."""

from collections.abc import Mapping, Sequence

from swaylab.fitting.simulation_error import SimulationError
from swaylab.fitting.unknowns import Values
from swaylab.methods.grey_box.search import Start, best_of

ENTRANTS = 4


def nonlinear_start(error: SimulationError, linear: Sequence[Values], drifts: Mapping[str, float]) -> Start:
    """Each of `linear` holds every spring's secant `stiffness`; `drifts` holds their peaks, by prefix."""
    springs = {
        prefix: spring.spanning(drifts[prefix]) for prefix, spring in error.structure.springs().items()
    }
    sizes = {
        prefix + key: size
        for prefix, spring in springs.items()
        for key, size in spring.sizes(linear[0][f"{prefix}stiffness"], drifts[prefix]).items()
    }
    error = error.with_structure(error.structure.with_springs(list(springs.values())), sizes)

    candidates: list[Values] = []
    for values in linear:
        guesses = {p: spring.guesses(values[f"{p}stiffness"], drifts[p]) for p, spring in springs.items()}
        for rank in range(max(map(len, guesses.values()))):
            chosen = {
                p + key: value for p, own in guesses.items() for key, value in own[rank % len(own)].items()
            }
            # Hysteresis takes over from the damping that stood in for it.
            relief = 0.4 if any(spring.has_memory for spring in springs.values()) else 1.0
            damping = {name: relief * value for name, value in values.items() if "damping" in name}
            candidates.append({**values, **damping, **chosen})
    candidates = best_of(error, candidates, ENTRANTS)
    if hints := error.unknowns.hints():
        candidates = [{**values, **hints} for values in candidates[:2]] + candidates[:2]
    return Start(error, candidates)
