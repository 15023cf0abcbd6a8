"""Shortening a long list of warnings."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import replace

from swaylab.base.errors import Notice, listed


def merged(warnings: Iterable[Notice], most: int, records: Mapping[Notice, str] = {}) -> list[Notice]:
    """Of each code, the warnings of `most` records and a count of the rest.

    `records` names the record that a warning is about; any other counts as a record by itself. Where more
    than `most` differ only in that name, the first stands for all.
    """
    wordings = defaultdict(list)
    for warning in warnings:
        wordings[warning.code, warning.message.replace(records.get(warning, ""), "", 1)].append(warning)

    by_code: dict[str, dict[object, list[Notice]]] = defaultdict(lambda: defaultdict(list))
    for first, *others in wordings.values():
        names = [records[other] for other in others if other in records]
        if len(names) >= most:
            common = _noted(first, f"likewise in {len(names)} more records: {listed(names, 5)}")
            by_code[first.code][first].append(common)
        else:
            for warning in (first, *others):
                by_code[first.code][records.get(warning, warning)].append(warning)

    kept: list[Notice] = []
    for groups in (list(by_record.values()) for by_record in by_code.values()):
        kept += [warning for group in groups[:most] for warning in group]
        if rest := [warning for group in groups[most:] for warning in group]:
            names = list(dict.fromkeys(records[warning] for warning in rest if warning in records))
            where = f", in {listed(names, 5)}" if names else ""
            kept[-1] = _noted(kept[-1], f"and {len(rest)} more of this kind{where}")
    return kept


def _noted(warning: Notice, note: str) -> Notice:
    return replace(warning, message=f"{warning.message} ({note})")
