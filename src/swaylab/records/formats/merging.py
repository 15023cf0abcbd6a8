"""One record from the files of a folder or the sheets of a workbook."""

from collections import Counter
from collections.abc import Mapping

from swaylab.records.formats.source import by_name
from swaylab.records.record import Array, Record


def merged(parts: Mapping[str, Record]) -> Record:
    """Channels keep their names. Where these clash, each part's label tells them apart."""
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
    return Record(by_name(signals), warnings=notices, arrays=arrays)
