"""Motion alone fixes only ratios: scaling every mass, stiffness and strength together changes nothing."""

import numpy as np

from swaylab.errors import Notice
from swaylab.mechanics.parameters import HINTS, Unknown
from swaylab.mechanics.structures.base import Structure
from swaylab.model.results import Estimate, Estimates
from swaylab.records.channels import Channels


def per_unit_mass(structure: Structure, channels: Channels) -> tuple[Structure, str | None]:
    """If nothing sets the scale, the structure with its lowest mass set to 1, and that mass's name."""
    slots = {name: slot for name, slot in structure.parameters().items() if slot.carries_mass}
    masses = [name for name, slot in slots.items() if slot.unit.startswith("kg") and not slot.kind.per_record]
    forced = any(channel.measures == "force" for channel in channels.values() if channel.role != "reference")
    if forced or not masses or any(not slot.unknown and slot.value != 0 for slot in slots.values()):
        return structure, None

    # Hints are absolute, so they carry over only beside a start for that mass.
    lowest = slots[masses[0]].value
    values: dict[str, object] = {}
    for name, slot in slots.items():
        if slot.unknown:
            hints = {key: getattr(slot.value, key) for key in HINTS if lowest.start}
            scaled = {key: hint / lowest.start for key, hint in hints.items() if hint is not None}
            values[name] = Unknown(**scaled, tied=slot.value.tied)
    tied = [name for name in masses if lowest.tied and slots[name].unknown and slots[name].value.tied]
    return structure.with_values(values | dict.fromkeys([masses[0], *tied], 1.0)), masses[0]


def with_unit_mass(found: Estimates, structure: Structure, lowest_mass: str | None) -> Estimates:
    """`found`, led by the mass that `per_unit_mass` set to 1, if it set one."""
    if lowest_mass is None:
        return found
    unit_mass = Estimate(1.0, unit=f"{structure.parameters()[lowest_mass].unit}/kg", relative=True)
    return Estimates({lowest_mass: unit_mass, **found}, np.pad(found.covariance, (1, 0)))


def no_mass_notice(lowest_mass: str | None) -> Notice:
    return Notice(
        "not-identifiable",
        "no mass is known and no force is measured, so the records fix only ratios: parameters marked "
        f"relative are per unit of {lowest_mass or 'the lowest mass'}; give one mass for absolute values",
    )
