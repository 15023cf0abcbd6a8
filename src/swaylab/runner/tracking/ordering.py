"""The order of the records, and how many of the first are the baseline."""

from collections.abc import Sequence
from datetime import date

import numpy as np

from swaylab.base.errors import InputError, Notice, listed
from swaylab.records import dates
from swaylab.runner.tracking.tables import moment


def read_baseline(baseline: int | str | date | None) -> int | float | None:
    """A count of records as an int, or the baseline's last moment, in seconds since 1970, as a float."""
    text = str(baseline).strip()
    if baseline is None or (text.isdecimal() and int(text)):
        return None if baseline is None else int(text)
    last = moment(text)
    if last is None:
        raise InputError(
            f"baseline {text!r} is no count of records and no date; give it as 200 or 2024-12-31"
        )
    # A date alone includes its whole day.
    return float(last if ":" in text else last + dates.DAY - 1e-3)


def arrange(
    labels: Sequence[str], times: np.ndarray, baseline: int | float | None
) -> tuple[np.ndarray, int, list[Notice]]:
    """The order, by date if every record has one and else as given; the baseline's length; and doubts."""
    undated = [label for label, time in zip(labels, times, strict=True) if np.isnan(time)]
    order = np.arange(len(labels)) if undated else np.argsort(times, kind="stable")
    remedy = "put the date in each file's name, or give --conditions with the columns record and time"
    notices = []
    if 0 < len(undated) < len(labels):
        message = f"no date is known for {listed(undated, 3)}, so the records keep the order given"
        notices.append(Notice("unknown-start", f"{message}; {remedy}"))
    if baseline is None:
        count = -(-len(labels) // 2)
        message = f"the first {count:,} of the {len(labels):,} records are taken as normal"
        return order, count, [*notices, Notice("baseline", f"{message}; give --baseline to hold that fixed")]
    if isinstance(baseline, int):
        count = min(baseline, len(labels))
    elif len(undated) == len(labels):
        raise InputError(f"the baseline is a date, but the records have none; give a count, or {remedy}")
    elif not (count := int(np.max(np.flatnonzero(times[order] <= baseline) + 1, initial=0))):
        first = dates.written(np.nanmin(times))
        raise InputError(f"the baseline ends before the first record, of {first}; give a later date")
    if count == len(labels):
        notices.append(
            Notice("baseline", "every record so far is in the baseline, so none can raise an alarm")
        )
    return order, count, notices
