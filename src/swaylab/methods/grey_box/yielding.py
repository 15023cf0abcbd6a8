"""Stories that may not have yielded: the search gives them another chance, and the results say so."""

from collections.abc import Iterator

import numpy as np

from swaylab.fitting.simulation_error import SimulationError
from swaylab.fitting.unknowns import Values, for_record
from swaylab.mechanics import simulator
from swaylab.mechanics.springs.yielding import Yielding
from swaylab.records.channels import inputs

# The gain in chi-squared that yielding must bring over staying linear. It is high because the yield
# force is searched for, and noise always favours some value of it.
SIGNIFICANT = 20.0


def peak_drifts(error: SimulationError, values: Values) -> dict[str, float]:
    """Each spring's largest drift in any record, by its prefix."""
    structure, error = error.structure, error.stepped_for(values)
    if not structure.springs():
        return {}
    channels = {name: error.channels[name] for name in inputs(error.channels)} | structure.spring_outputs()
    peaks = np.zeros(len(structure.spring_outputs()))
    for target in error.targets:
        system = error.structure_at(for_record(values, target.index), target.index).system(channels, 1)
        peaks = np.maximum(
            peaks, np.abs(simulator.run(system, target.drive, 1, error.substeps).outputs).max(axis=(0, 2))
        )
    by_name = dict(zip(structure.spring_outputs(), peaks.tolist(), strict=True))
    return {prefix: by_name[f"{prefix}drift"] for prefix in structure.springs()}


def _suspects(error: SimulationError, values: Values) -> Iterator[tuple[str, float, float]]:
    """The prefix, elastic peak force and ductility of each spring that yields little, if at all."""
    untied = {c.names[0] for c in error.unknowns if len(c.names) == 1}
    springs = error.structure_at(values).springs()
    doubtful = {p: s for p, s in springs.items() if isinstance(s, Yielding) and f"{p}yield_force" in untied}
    drifts = peak_drifts(error, values) if doubtful else {}
    for prefix, spring in doubtful.items():
        demand = spring.stiffness * drifts[prefix]
        if demand > 0 and (demand < 1.5 * spring.yield_force or spring.hardening > 0.7):
            yield prefix, demand, demand / spring.yield_force


def second_chances(error: SimulationError, values: Values) -> Iterator[Values]:
    """A spring that does not yield has no gradient towards yielding, so start it below its peak force."""
    suspects = list(_suspects(error, values))
    for share in (0.8, 0.5) if suspects else ():
        lowered = {f"{prefix}yield_force": share * demand for prefix, demand, _ in suspects}
        yield {**values, **lowered, **{f"{prefix}hardening": 0.3 for prefix, _, _ in suspects}}


def never_yielded(error: SimulationError, values: Values, inflation: float) -> list[str]:
    """The prefixes of the springs that stay below yield, or that a linear one would replace as well."""
    prefixes = []
    for prefix, demand, ductility in _suspects(error, values):
        elastic = {**values, f"{prefix}yield_force": 1e6 * demand}
        if ductility < 1 or (
            error.cost_after_one_step(elastic) - error.cost_after_one_step(values) < SIGNIFICANT * inflation
        ):
            prefixes.append(prefix)
    return prefixes
