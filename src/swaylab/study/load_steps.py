"""Quasi-static tests: records whose rows are load steps, with no time."""

from collections.abc import Callable

from swaylab.mechanics.structures.base import Structure
from swaylab.records.channels import RecordOptions
from swaylab.records.record import Record


def for_load_steps(
    structure: Structure | None, options: RecordOptions, first: Callable[[], Record]
) -> Structure | None:
    """The structure with no dependence on speed, if it may have none and the `first` record has no time."""
    static = None if structure is None or options.dt else structure.quasi_static()
    if static is None:
        return structure
    record = first()
    clocks = [s.clock for s in record.signals.values()] + [array.clock for array in record.arrays.values()]
    return static if all(clock.dt is None and clock.times is None for clock in clocks) else structure
