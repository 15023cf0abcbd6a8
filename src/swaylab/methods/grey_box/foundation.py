"""A building whose base is left out stands on soil, if the records show its foundation moving."""

from dataclasses import replace

from swaylab.base.errors import Notice, RunError
from swaylab.estimation.freedoms import with_freedoms
from swaylab.estimation.polish import Polished
from swaylab.estimation.problem import Problem
from swaylab.estimation.residuals import coloured_share
from swaylab.mechanics.parameters import UNKNOWN
from swaylab.mechanics.structures.building import Building
from swaylab.mechanics.structures.building.parts import Soil
from swaylab.methods.grey_box.search import search
from swaylab.records.channels import ground, outputs

# Soil is tried past this share of coloured residuals, and kept if it divides the squares by this.
SUSPECT, BETTER = 0.03, 1.15
ON_SOIL = Notice(
    "model-form",
    'the foundation moves against the ground sensor, so base = "flexible" was fitted, '
    "and the first story's drift is measured from the foundation",
)


def on_soil(fixed: Polished, problem: Problem, seed: int) -> tuple[Polished, Problem] | None:
    """Only a sensor on the first floor can tell a moving foundation from a soft first story."""
    building, channels = problem.structure, problem.channels
    if not isinstance(building, Building) or "base" in building.model_fields_set or problem.refits:
        return None
    if not (
        ground(channels) and building.is_linear and 1 in {channels[name].floor for name in outputs(channels)}
    ):
        return None
    if building.parameters("stiffness").keys() - building.unknowns() or building.damping_model:
        return None
    if coloured_share(fixed.misfit, fixed.best.values) < SUSPECT:
        return None
    update = {"base": "flexible", "soil": Soil(damping=UNKNOWN), "initial": None}
    flexible = building.model_copy(update=update).seen_by(channels)
    other = replace(problem, structure=flexible.with_free_start() if building.initial else flexible)
    try:
        found = with_freedoms(search(other, seed), other)
    except RunError:
        return None
    return (found, other) if BETTER * found.squares() < fixed.squares() else None
