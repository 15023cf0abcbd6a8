"""The warnings of a history: what the chart could not judge, and why."""

from collections.abc import Iterator

import numpy as np

from swaylab.base.errors import Notice, listed
from swaylab.base.result import counted
from swaylab.runner.tracking.chart import LEAST_BASELINE, Chart
from swaylab.runner.tracking.history import SHAKING, History

# A mode is lost once it is missing for so many records, and for longer than chance would allow.
LEAST_MISSING, CHANCE = 5, 1e-4


def doubts(history: History, chart: Chart | None, baseline: int) -> Iterator[Notice]:
    def some(flags: np.ndarray) -> str:
        names = [history.records[row] for row in np.flatnonzero(flags).tolist()]
        return f"{counted(len(names), 'record')} ({listed(names, 3)})"

    if not history.hertz.shape[1]:
        yield Notice(
            "not-identifiable", "no mode recurs in the baseline's records; look at one with `swaylab modes`"
        )
        return
    if not history.comparable.all():
        message = f"{some(~history.comparable)} had other inputs than most, and so other modes"
        yield Notice("not-judged", f"{message}; they are followed, but raise no alarm")
    for mode, found in enumerate(np.isfinite(history.hertz).T, 1):
        missing, share = int(np.argmax(found[::-1])), np.mean(found[:baseline])
        if missing >= LEAST_MISSING and (1 - share) ** missing < CHANCE:
            last = history.records[-missing - 1]
            message = f"mode {mode} has not been found in the {missing} records since {last}"
            yield Notice("mode-lost", f"{message}; its shape or the sensors have changed, so check both")
    if chart is None:
        message = f"no alarm can be raised until the baseline holds {LEAST_BASELINE} records that show a mode"
        yield Notice("not-judged", message)
        return
    if unwatched := [str(n + 1) for n in range(history.hertz.shape[1]) if n not in chart.watched]:
        yield Notice(
            "not-judged", f"the baseline is too short to watch mode {listed(unwatched, 10)} for alarms"
        )
    for name, values in history.conditions.items():
        if name not in chart.dependence.ranges:
            reason = "the baseline mostly lacks it, it does not vary there, or the records are too few"
            yield from [Notice("not-judged", f"{name} is not used: {reason}")] * (name != SHAKING)
        elif np.isnan(values).any():
            yield Notice(
                "not-judged", f"{name} is lacking for {some(np.isnan(values))}, judged without conditions"
            )
    for name, flags in chart.outside.items():
        if flags.any():
            values = chart.conditions[name][chart.learnt]
            low, high = (
                np.exp([values.min(), values.max()]) if name == SHAKING else (values.min(), values.max())
            )
            rule = (
                "far stronger shaking raises no alarm"
                if name == SHAKING
                else "there only a fall raises an alarm"
            )
            yield Notice(
                "extrapolation",
                f"{name} lies outside the baseline's {low:.3g} to {high:.3g} in {some(flags)}; {rule}",
            )
    if chart.excused.any():
        message = f"the frequencies rose past the limit in {some(chart.excused)}, as frost would make them"
        yield Notice(
            "extrapolation", f"{message}; to tell, give --conditions and a baseline with such weather"
        )
