"""Which channels drive the structure, and which are its response."""

from swaylab.base.errors import InputError
from swaylab.mechanics.structures.base import Structure, with_default_role
from swaylab.records.channels import Channel, Channels, inputs, outputs
from swaylab.records.lookup import study_unit


def with_roles(channels: Channels, structure: Structure | None) -> dict[str, Channel]:
    """The channels, whose quantities are known, with every role stated."""
    resolve = structure.resolved if structure else with_default_role
    resolved = {name: resolve(channel) for name, channel in channels.items()}
    for name, channel in resolved.items():
        other = resolved.get(channel.relative_to or "")
        if other and other.at == "ground" and channel.frame is None:
            resolved[name] = channel.model_copy(update={"frame": "relative"})
    return resolved


def for_simulation(channels: Channels, structure: Structure) -> dict[str, Channel]:
    """The channels of a study that has no records, with the structure's own where it names none."""
    stated = {}
    for name, channel in channels.items():
        unit = study_unit(name, channel)
        quantity = channel.quantity or (unit and unit.quantity) or (channel.at == "ground" and "acceleration")
        if not quantity:
            raise InputError(f"channels.{name}: give its quantity or its unit")
        stated[name] = channel.model_copy(update={"quantity": quantity})
    resolved = with_roles(stated, structure)
    if not inputs(resolved) and not (outputs(resolved) and structure.initial):
        resolved = {**structure.default_inputs(), **resolved}
    if not outputs(resolved):
        defaults = structure.default_outputs()
        # A force that drives an oscillator may have the name that its spring's force has by default.
        resolved |= {f"spring.{name}" if name in resolved else name: c for name, c in defaults.items()}
    if not outputs(resolved):
        raise InputError(f"a {structure.kind} has no default outputs; add a [channels.NAME] table for each")
    structure.check(resolved)
    return resolved
