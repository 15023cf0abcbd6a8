"""A structure's unknowns as one vector of numbers of order one."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import SupportsIndex

import numpy as np

from swaylab.mechanics.parameters import Slot

Values = Mapping[str, float]

# A parameter that may be zero stops this far short of it, in units of its size.
MARGIN = 1e-6


def of_record(record: int, name: str) -> str:
    """The name of a per-record parameter's value in the 0-based `record`."""
    return f"record.{record + 1}.{name}"


def for_record(values: Values, record: int) -> dict[str, float]:
    """`values` with one record's own under their plain names."""
    prefix = of_record(record, "")
    own = {name.removeprefix(prefix): value for name, value in values.items() if name.startswith(prefix)}
    return {**values, **own}


@dataclass(frozen=True)
class Coordinate:
    """One entry of the vector: the logarithm of a positive parameter, or another over its `size`.

    Tied parameters share a coordinate. `record` is None unless it belongs to one record.
    """

    names: tuple[str, ...]
    slot: Slot
    size: float
    record: int | None

    @property
    def keys(self) -> list[str]:
        return [name if self.record is None else of_record(self.record, name) for name in self.names]

    def scaled(self, value: float) -> float:
        return np.log(max(value, 1e-300)) if self.slot.kind.positive else value / self.size

    def physical(self, x: np.ndarray) -> np.ndarray:
        return np.exp(np.clip(x, -600, 600)) if self.slot.kind.positive else x * self.size

    def slope(self, x: np.ndarray) -> float:
        return float(self.physical(x)) if self.slot.kind.positive else self.size

    @property
    def bounds(self) -> tuple[float, float]:
        kind, hints = self.slot.kind, self.slot.value
        low = max(kind.low, -np.inf if hints.min is None else hints.min)
        high = min(kind.high, np.inf if hints.max is None else hints.max)
        top = self.scaled(high)
        return min(MARGIN, top / 2) if low == 0 and not kind.positive else self.scaled(low), top


class Unknowns:
    """The unknown ones among `slots`: first the shared ones, then each record's own."""

    def __init__(self, slots: Mapping[str, Slot], sizes: Values, records: int) -> None:
        groups: dict[str, list[str]] = {}
        for name, slot in slots.items():
            if slot.unknown:
                key = re.sub(r"\.\d+(?=\.)", ".*", name, count=1) if slot.value.tied else name
                groups.setdefault(key, []).append(name)
        self._coordinates = [
            Coordinate(tuple(names), slots[names[0]], sizes.get(names[0]) or 1.0, record)
            for record in (None, *range(records))
            for names in groups.values()
            if slots[names[0]].kind.per_record == (record is not None)
        ]
        low, high = np.array([coordinate.bounds for coordinate in self]).reshape(-1, 2).T
        self.bounds = low, high

    def __getitem__(self, index: SupportsIndex) -> Coordinate:
        return self._coordinates[index]

    def __iter__(self) -> Iterator[Coordinate]:
        return iter(self._coordinates)

    def __len__(self) -> int:
        return len(self._coordinates)

    def point(self, values: Values) -> np.ndarray:
        """The vector nearest to `values`. A record with no value of its own takes the plain name's, or 0."""

        def entry(coordinate: Coordinate) -> float:
            pairs = zip(coordinate.keys, coordinate.names, strict=True)
            found = [values.get(key, values.get(name, 0.0)) for key, name in pairs]
            return float(np.mean([coordinate.scaled(value) for value in found]))

        return np.clip([entry(coordinate) for coordinate in self], *self.bounds)

    def values(self, point: np.ndarray) -> dict[str, float]:
        return {key: float(c.physical(x)) for c, x in zip(self, point, strict=True) for key in c.keys}

    def acting_on(self, record: int) -> np.ndarray:
        return np.array([i for i, c in enumerate(self) if c.record in (None, record)], int)

    def lanes(self, points: np.ndarray, record: int) -> dict[str, np.ndarray]:
        """One record's parameters by their plain names, with a value for each of the `points`."""
        return {
            name: self[i].physical(points[:, i]) for i in self.acting_on(record) for name in self[i].names
        }

    def hints(self) -> dict[str, float]:
        """The starts that the user gave."""
        return {key: c.slot.value.start for c in self if c.slot.value.start is not None for key in c.keys}
