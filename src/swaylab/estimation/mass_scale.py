"""Motion alone fixes only ratios: scaling every mass, stiffness and strength together changes nothing."""

import numpy as np

from swaylab.base.errors import Notice
from swaylab.estimation.results import Estimate, Estimates
from swaylab.mechanics.parameters import HINTS, Parameter, Unknown
from swaylab.mechanics.structures.base import Structure
from swaylab.records.channels import Channels


def per_unit_mass(structure: Structure, channels: Channels) -> tuple[Structure, str | None]:
    """If nothing sets the scale, the structure with its lowest mass set to 1, and that mass's name."""
    parameters = {name: found for name, found in structure.parameters().items() if found.mass_power}
    masses = list(structure.parameters("mass"))
    forced = any(channel.measures == "force" for channel in channels.values() if channel.role != "reference")
    if forced or not masses or any(_stated(parameter) for parameter in parameters.values()):
        return structure, None

    # Hints are absolute, so they carry over only beside a start for that mass.
    lowest = parameters[masses[0]].value
    values: dict[str, object] = {}
    for name, parameter in parameters.items():
        if parameter.unknown:
            hints = {key: getattr(parameter.value, key) for key in HINTS if lowest.start}
            scaled = {
                key: hint / lowest.start**parameter.mass_power
                for key, hint in hints.items()
                if hint is not None
            }
            values[name] = Unknown(**scaled, tied=parameter.value.tied)
    tied = [
        name for name in masses if lowest.tied and parameters[name].unknown and parameters[name].value.tied
    ]
    return structure.with_values(values | dict.fromkeys([masses[0], *tied], 1.0)), masses[0]


def _stated(parameter: Parameter) -> bool:
    return bool(parameter.value.value if parameter.unknown else parameter.value)


def with_unit_mass(found: Estimates, structure: Structure, lowest_mass: str | None) -> Estimates:
    """`found`, led by the mass that `per_unit_mass` set to 1, if it set one."""
    if lowest_mass is None:
        return found
    unit_mass = Estimate(1.0, unit=structure.parameters()[lowest_mass].unit_per_mass, relative=True)
    return Estimates({lowest_mass: unit_mass, **found}, np.pad(found.covariance, (1, 0)))


def no_mass_notice(lowest_mass: str | None) -> Notice:
    return Notice(
        "not-identifiable",
        "no mass is known and no force is measured, so the records fix only ratios: parameters marked "
        f"relative are per unit of {lowest_mass or 'the lowest mass'}; give one mass for absolute values",
    )
