"""Which fits are updates, and what measured modes need of a structure and its channels."""

from dataclasses import replace

from swaylab.base.errors import InputError, listed
from swaylab.estimation.problem import Problem
from swaylab.mechanics.structures.assembled import Assembled
from swaylab.mechanics.structures.matrices import Matrices
from swaylab.methods.updating.to_modes import fit_modes
from swaylab.methods.updating.to_records import Search, fit_records
from swaylab.models.base import Fit
from swaylab.records.channels import Channels


def is_updating(problem: Problem) -> bool:
    structure = problem.structure
    own_model = isinstance(structure, Matrices) and (structure.part or structure.is_reduced)
    return bool(problem.measured.modes or own_model)


def check_modes(problem: Problem) -> None:
    structure, modes = problem.structure, problem.measured.modes
    if not modes:
        return
    if not isinstance(structure, Assembled) or not structure.is_linear:
        raise InputError(
            "records.modes: measured modes fit a supported linear structure with masses, such as matrices or "
            "a building with linear springs; change the structure, or fit it to records"
        )
    structure.seen_by(problem.channels).check(problem.channels)
    for mode in modes:
        _check_sensors({name: problem.channels[name] for name in mode.sensors})
    roles = {parameter.role for parameter in structure.parameters().values() if parameter.unknown}
    idle = {"initial", "load", *["damping"] * (not any(mode.damping_ratio for mode in modes))}
    if not problem.train and not roles - idle:
        raise InputError(
            "structure: nothing that the modes could fix is unknown; add a [[structure.part]], leave a "
            "stiffness out, or give the modes a damping_ratio"
        )


def _check_sensors(sensors: Channels) -> None:
    quantities = sorted({str(channel.measures) for channel in sensors.values()})
    if "force" in quantities or len(quantities) > 1:
        raise InputError(
            f"records.modes: a shape's entries are motions or strains of one quantity, not "
            f"{listed(quantities, 5)}; give those channels one quantity, or leave some columns out"
        )


def update(problem: Problem, seed: int, search: Search) -> Fit:
    """`search` is the default method's, for records."""
    fit = fit_records(problem, seed, search) if problem.train else fit_modes(problem, seed)
    return replace(fit, warnings=[*problem.measured.warnings, *fit.warnings])
