"""Starts for a building's isolators or soil, and for springs that are not linear."""

from dataclasses import replace

import numpy as np

from swaylab.estimation.multistart import Start
from swaylab.estimation.output_misfit import OutputMisfit
from swaylab.estimation.starts.springs import nonlinear_start
from swaylab.estimation.unknowns import Values
from swaylab.estimation.yielding import peak_drifts
from swaylab.mechanics.structures.building import Building

# The frequency that the stories would have on a fixed base, over the building's first.
ON_ISOLATORS, ON_SOIL = (3.5, 2.0, 6.0), (1.15, 1.5)
# That of the building as a rigid body that sways on its soil, likewise.
SOIL_SWAY = 3.0
SUPPORT_DAMPING = 0.1


def fixed_base_ratios(building: Building) -> tuple[float, ...]:
    """Those that are worth a trial, the likeliest first."""
    return ON_ISOLATORS if building.isolator else ON_SOIL if building.soil else (1.0,)


def support_values(building: Building, floors: np.ndarray, omega: float, fixed: float) -> dict[str, float]:
    """Under floors of these masses, for a first frequency `omega` that would be `fixed` on a fixed base."""
    if building.support is None:
        return {}
    prefix, carried = list(building.springs())[-1], floors.sum() + floors.mean()
    # By Dunkerley's rule, the support gives what the stories do not.
    flexibility = 1 / omega**2 - 1 / fixed**2
    spring = carried * ((SOIL_SWAY * omega) ** 2 if building.soil else 1 / flexibility)
    inertia = floors @ np.cumsum(building.heights) ** 2
    rocking = [name for name, found in building.parameters().items() if found.key == "rocking_stiffness"]
    return {
        f"{prefix}stiffness": spring,
        f"{prefix}damping": 2 * SUPPORT_DAMPING * np.sqrt(spring * carried),
        **dict.fromkeys(rocking, inertia / flexibility),
    }


def from_twin(misfit: OutputMisfit, twin: OutputMisfit, found: list[Values]) -> Start:
    """`found` fits the `twin`, in which linear springs stand in for those of the `misfit`."""
    if twin.structure == misfit.structure:
        return Start(twin, found)
    drifts = peak_drifts(replace(twin, targets=misfit.targets), found[0])
    drifts = {prefix: drift or max(drifts.values()) or 1.0 for prefix, drift in drifts.items()}
    return nonlinear_start(replace(twin, structure=misfit.structure), found, drifts)
