"""A study's measured modes, and the channels of one that has no records."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from swaylab.base.errors import InputError
from swaylab.estimation.problem import Problem
from swaylab.mechanics.structures.base import Structure
from swaylab.mechanics.structures.building import Building
from swaylab.records.channels import MOTIONS, Channel, Channels, inputs, outputs
from swaylab.records.lookup import study_unit
from swaylab.records.mode_tables import read_modes
from swaylab.study.roles import with_roles


def with_modes(problem: Problem, sources: Sequence[Any], folder: Path) -> Problem:
    if not sources:
        return problem
    sensors = {name: problem.channels[name] for name in outputs(problem.channels)}
    return replace(problem, measured=read_modes(sources, sensors, folder))


def for_modes(channels: Channels, structure: Structure | None) -> dict[str, Channel]:
    """A shape needs no unit, so a channel that states none is simulated as a displacement."""
    if structure is None:
        raise InputError("records.modes needs a [structure] to update; add one")
    stated = {}
    for name, channel in channels.items():
        unit, usual = study_unit(name, channel), "acceleration" if channel.at == "ground" else "displacement"
        quantity = channel.quantity or (unit and unit.quantity) or usual
        stated[name] = channel.model_copy(update={"quantity": quantity})
    resolved = with_roles(stated, structure)
    for name in outputs(resolved):
        if resolved[name].measures in MOTIONS and not resolved[name].frame:
            frame = "absolute" if resolved[name].measures == "acceleration" else "relative"
            resolved[name] = resolved[name].model_copy(update={"frame": frame})
    if not outputs(resolved):
        raise InputError("channels: add a [channels.NAME] table for each sensor, with its place as `at`")
    return resolved if inputs(resolved) else {**_ground(resolved, structure), **resolved}


def _ground(channels: Channels, structure: Structure) -> Channels:
    sensed = [axis for i, axis in enumerate("xy") if any(abs(c.axis[i]) > 0.1 for c in channels.values())]
    if not isinstance(structure, Building) or sensed in ([], ["x"]):
        return structure.default_inputs()
    ground = structure.default_inputs()["ground"]
    return {f"ground_{axis}": ground.model_copy(update={"direction": axis}) for axis in sensed}
