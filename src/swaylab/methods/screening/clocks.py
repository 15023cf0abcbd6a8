"""Clock errors, for a fit that does not find them itself. Slow motion reaches all floors at once."""

import numpy as np

from swaylab.estimation.faults import Fault
from swaylab.estimation.problem import Problem
from swaylab.methods.screening.lines import GROUND, Line
from swaylab.methods.screening.trials import best_remedy

# The least error that is sought, as a phase of the first mode in radians.
LEAST_PHASE = 0.1
SURE, CLOSE_FIT = 4.0, 0.08


def clock_faults(line: Line, problem: Problem) -> list[Fault]:
    """Yielding delays motion too, so a fit must bear them out. `problem` holds the line's record alone."""
    ratios, source = line.ratios, line.ratios[line.source]
    if line.kind != "absolute" or any(r.unexplained > CLOSE_FIT for r in ratios.values()):
        return []
    if any(problem.channels[name].relative_to for name in ratios):
        return []
    late = {name: r.late - source.late for name, r in ratios.items() if line.levels[name] != GROUND}
    doubt = SURE * np.median([r.late_error for name, r in ratios.items() if name != line.top])
    if np.ptp([0.0, *late.values()]) < max(LEAST_PHASE / line.first, doubt, 2 * problem.train[0].dt):
        return []
    faults = [Fault(name, line.record, "clock", float(delay)) for name, delay in late.items()]
    return best_remedy(problem, [[], faults], [], freedoms=False) or []
