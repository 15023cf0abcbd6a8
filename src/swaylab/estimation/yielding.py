"""Stories that may not have yielded: the search restarts them, and the results say so."""

from collections.abc import Iterator

import numpy as np

from swaylab.estimation.output_misfit import OutputMisfit
from swaylab.estimation.unknowns import Values
from swaylab.mechanics.springs.yielding import Yielding
from swaylab.records.channels import inputs
from swaylab.solvers.exact import diagonalised
from swaylab.solvers.loop import BOTH
from swaylab.solvers.solve import solve

# The gain in chi-squared that yielding must bring over staying linear. It is high because the yield
# force is searched for, and noise always favours some value of it.
SIGNIFICANT = 20.0


def peak_drifts(misfit: OutputMisfit, values: Values) -> dict[str, float]:
    """Each spring's largest drift in any record, by its prefix."""
    structure, misfit = misfit.structure, misfit.stepped_for(values)
    if not structure.springs():
        return {}
    channels = {name: misfit.channels[name] for name in inputs(misfit.channels)} | structure.spring_outputs()
    peaks = np.zeros(len(structure.spring_outputs()))
    for target in misfit.targets:
        system = misfit.structure_at(values, target.index).system(channels)
        if target.excitation.follows is None and (modes := diagonalised(system)):
            peaks = np.maximum(peaks, np.abs(modes.outputs(target.excitation)).max(axis=0))
        else:
            peaks = np.maximum(
                peaks, solve(system, target.excitation, keep=BOTH, substeps=misfit.substeps).peaks[:, 0]
            )
    by_name = dict(zip(structure.spring_outputs(), peaks.tolist(), strict=True))
    return {prefix: by_name[f"{prefix}drift"] for prefix in structure.springs()}


def _barely_yielding(misfit: OutputMisfit, values: Values) -> Iterator[tuple[str, float, float]]:
    """The prefix, elastic peak force and ductility of each spring that yields little, if at all."""
    untied = {c.names[0] for c in misfit.unknowns if len(c.names) == 1}
    springs = misfit.structure_at(values).springs()
    doubtful = {p: s for p, s in springs.items() if isinstance(s, Yielding) and f"{p}yield_force" in untied}
    drifts = peak_drifts(misfit, values) if doubtful else {}
    for prefix, spring in doubtful.items():
        demand = spring.stiffness * drifts[prefix]
        if demand > 0 and (demand < 1.5 * spring.yield_force or spring.hardening > 0.7):
            yield prefix, demand, demand / spring.yield_force


def restarts_below_yield(misfit: OutputMisfit, values: Values) -> Iterator[Values]:
    """A spring that does not yield has no gradient towards yielding, so start it below its peak force."""
    suspects = list(_barely_yielding(misfit, values))
    for share in (0.8, 0.5) if suspects else ():
        lowered = {f"{prefix}yield_force": share * demand for prefix, demand, _ in suspects}
        yield {**values, **lowered, **{f"{prefix}hardening": 0.3 for prefix, _, _ in suspects}}


def never_yielded(misfit: OutputMisfit, values: Values, inflation: float) -> list[str]:
    """The prefixes of the springs that stay below yield, or that a linear one would replace as well."""
    prefixes = []
    for prefix, demand, ductility in _barely_yielding(misfit, values):
        elastic = {**values, f"{prefix}yield_force": 1e6 * demand}
        if ductility < 1 or (
            misfit.cost_after_one_step(elastic) - misfit.cost_after_one_step(values) < SIGNIFICANT * inflation
        ):
            prefixes.append(prefix)
    return prefixes
