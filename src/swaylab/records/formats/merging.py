"""One record from the files of a folder or the sheets of a workbook."""

from collections import Counter
from collections.abc import Mapping

from swaylab.base.errors import Notice
from swaylab.records.formats.consecutive import joined
from swaylab.records.formats.origin import on_one_origin
from swaylab.records.formats.source import by_name
from swaylab.records.record import Array, Record, Signal


def merged(parts: Mapping[str, Record]) -> Record:
    """Channels keep their names. Where these clash, each part's label tells them apart."""
    parts = joined(on_one_origin(parts))
    uses = Counter(name for part in parts.values() for name in {*part.signals, *part.arrays})
    signals = []
    arrays: dict[str, Array] = {}
    for label, part in parts.items():
        clashes = any(uses[name] > 1 for name in {*part.signals, *part.arrays})
        prefix = f"{label}/" if clashes else ""
        alone = clashes and len(part.signals) == 1
        signals += [(label if alone else prefix + name, signal) for name, signal in part.signals.items()]
        arrays |= {prefix + name: array for name, array in part.arrays.items()}
    notices = tuple(notice for part in parts.values() for notice in part.warnings)
    named = by_name(signals)
    return Record(named, warnings=(*notices, *_unplaced(named)), arrays=arrays)


def _unplaced(signals: Mapping[str, Signal]) -> list[Notice]:
    """Warn of channels with no start time, if the others differ in theirs."""
    undated = [name for name, signal in signals.items() if signal.epoch is None]
    starts = [signal.start for signal in signals.values() if signal.epoch is not None]
    if not undated or not starts or max(starts) - min(starts) < 1e-3:
        return []
    which = repr(undated[0]) + (f" and {len(undated) - 1} more state" if len(undated) > 1 else " states")
    message = (
        f"{which} no start time, and the other channels start up to {max(starts) - min(starts):g} s apart; "
        "time 0 is taken to be the earliest of their starts"
    )
    return [Notice("unknown-start", message)]
