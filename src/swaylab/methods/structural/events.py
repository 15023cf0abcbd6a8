"""What a model keeps of the records that it was fitted to."""

from collections.abc import Sequence

import numpy as np

from swaylab.fitting.unknowns import Unknowns, Values, of_record
from swaylab.model.base import Problem
from swaylab.records.channels import Interpolation, RecordOptions, inputs
from swaylab.records.record import Record

_OFFSET = "offset."


def event_parameters(unknowns: Unknowns) -> list[str]:
    """The parameters that each record has a value of its own for, such as its start or its load."""
    return [name for c in unknowns if c.record == 0 for name in c.names if not name.startswith(_OFFSET)]


def fitted_events(unknowns: Unknowns, values: Values, records: Sequence[Record]) -> dict[str, Values]:
    """Each record's values of the `event_parameters`, by its name. Empty if there are none."""
    names = event_parameters(unknowns)
    return {
        record.name: {name: values[of_record(index, name)] for name in names}
        for index, record in enumerate(records)
        if names
    }


def mean_input_offsets(unknowns: Unknowns, values: Values) -> dict[str, float]:
    """For each input whose offset was fitted, its mean over the records."""
    offsets: dict[str, list[float]] = {}
    for coordinate in unknowns:
        if coordinate.names[0].startswith(_OFFSET):
            channel = coordinate.names[0].removeprefix(_OFFSET)
            offsets.setdefault(channel, []).append(values[coordinate.keys[0]])
    return {channel: float(np.mean(own)) for channel, own in offsets.items()}


def model_options(problem: Problem, interpolation: Interpolation | None) -> RecordOptions:
    """The study's, with the interpolation that was chosen and, for free vibration, the records' step."""
    free_step = None if inputs(problem.channels) else problem.train[0].dt
    return problem.options.model_copy(
        update={"interpolation": interpolation, "dt": problem.options.dt or free_step}
    )
