"""What gives when a building sways: each flexibility's share of the strain energy in its lowest modes."""

from collections.abc import Mapping

import numpy as np
from jaxtyping import Float

from swaylab.mechanics.modes import undamped_modes
from swaylab.mechanics.parameters import Parameter, Value
from swaylab.mechanics.structures.building import Building
from swaylab.models.display import Cell, Section, Table
from swaylab.models.structural.uncertainty import Uncertainty

DRAWS, NUDGE = 200, 1e-6
# A tall building gets fewer draws, so that their matrices hold at most so many numbers.
MAX_ENTRIES = 2_000_000


def flexibilities_section(building: Building, uncertainty: Uncertainty) -> Section:
    count = int(np.clip(MAX_ENTRIES // building.dofs**2, 20, DRAWS))
    own = {name: parameter.value for name, parameter in building.parameters().items()}
    draws = uncertainty.draws(building, count) if uncertainty.names else {}
    # Lane 0 is the building as it was fitted.
    found = shares(building, {name: np.r_[own[name], draws[name]] for name in draws}, count + 1)
    rows: list[list[Cell]] = [
        [mode + 1, *(_cell(share[:, mode]) for share in found.values())]
        for mode in range(len(building.directions))
    ]
    text = (
        "The share of each lowest mode's strain energy, in percent, with its 95% range. Few sensors tell "
        "these apart only roughly, and fix the frequencies and drifts far better."
    )
    return Section("Flexibilities", [Table("", ["Mode", *found], rows)], text)


def shares(
    building: Building, values: Mapping[str, Value], lanes: int
) -> dict[str, Float[np.ndarray, "lane mode"]]:
    """By Rayleigh's quotient, a part's share is the growth of omega^2 with its stiffness, both relative."""
    plain = {"p_delta": False, "modal_damping": None, "damping_model": None}
    building = building.with_values(values).model_copy(update=plain)
    mass, _, stiffness = building.assemble(lanes).linearised(slice(None))
    omega, shapes = undamped_modes(mass, stiffness)
    parts: dict[str, dict[str, Value]] = {}
    for name, parameter in building.parameters("stiffness", "strength", "flexure").items():
        parts.setdefault(_part(parameter), {})[name] = parameter.value * (1 + NUDGE)
    found = {}
    for part, stiffer in parts.items():
        growth = building.with_values(stiffer).assemble(lanes).linearised(slice(None)).stiffness - stiffness
        found[part] = np.sum(shapes * (growth @ shapes), axis=1) / omega**2 / NUDGE
    return found


def _part(parameter: Parameter) -> str:
    if parameter.family[0] != "story":
        return "Isolators" if parameter.family[0] == "isolator" else "Soil"
    names = {"bending_stiffness": "Bending column", "overturning_stiffness": "Overturning"}
    return names.get(parameter.key, "Shear springs")


def _cell(share: np.ndarray) -> str:
    low, high = 100 * np.percentile(share, [2.5, 97.5])
    return f"{100 * share[0]:z.0f} ({low:z.0f} to {high:z.0f})"
