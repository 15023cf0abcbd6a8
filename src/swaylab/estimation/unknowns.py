"""A structure's unknowns as one vector of numbers of order one."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any, SupportsIndex

import numpy as np

from swaylab.mechanics.parameters import Parameter
from swaylab.mechanics.priors import Expectation

Values = Mapping[str, float]

# A parameter that may be zero stops this far short of it, in units of its scale.
MARGIN = 1e-6


def of_record(record: int, name: str) -> str:
    """The name of a per-record parameter's value in the 0-based `record`."""
    return f"record.{record + 1}.{name}"


@dataclass(frozen=True)
class FreeParameter:
    """One entry of the vector: the logarithm of a positive parameter, or another over its `scale`.

    Tied parameters share an entry. `record` is None unless it belongs to one record.
    """

    names: tuple[str, ...]
    parameter: Parameter
    scale: float
    record: int | None

    @property
    def keys(self) -> list[str]:
        return [name if self.record is None else of_record(self.record, name) for name in self.names]

    def scaled(self, value: float) -> float:
        return np.log(max(value, 1e-300)) if self.parameter.spec.positive else value / self.scale

    def physical(self, x: np.ndarray) -> np.ndarray:
        return np.exp(np.clip(x, -600, 600)) if self.parameter.spec.positive else x * self.scale

    def slope(self, x: np.ndarray) -> float:
        return float(self.physical(x)) if self.parameter.spec.positive else self.scale

    def entry(self, values: Values) -> float:
        """The nearest to `values`. A record with no value of its own takes the plain name's, or 0."""
        found = [values.get(k, values.get(name, 0.0)) for k, name in zip(self.keys, self.names, strict=True)]
        return sum(map(self.scaled, found)) / len(found)

    @property
    def bounds(self) -> tuple[float, float]:
        spec, hints = self.parameter.spec, self.parameter.value
        low = max(spec.low, -np.inf if hints.min is None else hints.min)
        high = min(spec.high, np.inf if hints.max is None else hints.max)
        top = self.scaled(high)
        return min(MARGIN, top / 2) if low == 0 and not spec.positive else self.scaled(low), top


class Unknowns:
    """The unknown ones among `parameters`: first the `shared` ones, then so many `own` for each record."""

    def __init__(self, parameters: Mapping[str, Parameter], scales: Values, records: int) -> None:
        groups: dict[Any, list[str]] = {}
        for name, parameter in parameters.items():
            if parameter.unknown:
                groups.setdefault(parameter.tie or name, []).append(name)
        self._free = [
            FreeParameter(tuple(names), parameters[names[0]], scales.get(names[0]) or 1.0, record)
            for record in (None, *range(records))
            for names in groups.values()
            if parameters[names[0]].spec.per_record == (record is not None)
        ]
        self.records, self.shared = records, sum(free.record is None for free in self)
        self.own = len(groups) - self.shared
        low, high = np.array([free.bounds for free in self]).reshape(-1, 2).T
        self.bounds = low, high

    def __getitem__(self, index: SupportsIndex) -> FreeParameter:
        return self._free[index]

    def __iter__(self) -> Iterator[FreeParameter]:
        return iter(self._free)

    def __len__(self) -> int:
        return len(self._free)

    def point(self, values: Values) -> np.ndarray:
        """The vector nearest to `values`."""
        return np.clip([free.entry(values) for free in self], *self.bounds)

    def values(self, point: np.ndarray) -> dict[str, float]:
        return {
            key: float(free.physical(x)) for free, x in zip(self, point, strict=True) for key in free.keys
        }

    def acting_on(self, record: int) -> np.ndarray:
        """The entries that bear on a record: the shared ones and its own."""
        return np.r_[np.arange(self.shared), self.shared + record * self.own + np.arange(self.own)]

    def named(self, entries: np.ndarray, record: int) -> dict[str, Any]:
        """Those entries' parameters by their plain names. Several rows of `entries` give one value a lane."""
        pairs = zip(self.acting_on(record), entries.T, strict=True)
        return {name: self[i].physical(x) for i, x in pairs for name in self[i].names}

    def in_record(self, values: Values, record: int) -> dict[str, float]:
        """The parameters that bear on a record, by their plain names and within their bounds."""
        entries = [
            np.clip(self[i].entry(values), self.bounds[0][i], self.bounds[1][i])
            for i in self.acting_on(record)
        ]
        return {name: float(value) for name, value in self.named(np.array(entries), record).items()}

    def information(
        self, expectations: Iterable[Expectation], parameters: Mapping[str, Parameter]
    ) -> tuple[np.ndarray, np.ndarray]:
        """Their precision, and that times their mean, over the shared entries and one record's own."""
        columns = {name: index for index in self.acting_on(0) for name in self[index].names}
        matrix, vector = np.zeros((self.shared + self.own,) * 2), np.zeros(self.shared + self.own)
        for sums, mean, covariance in expectations:
            rows, mean = np.zeros((len(sums), len(vector))), mean.astype(float)
            for number, terms in enumerate(sums):
                for name, weight in terms.items():
                    value, positive = parameters[name].value, parameters[name].spec.positive
                    if name in columns:
                        rows[number, columns[name]] += weight * (
                            1.0 if positive else self[columns[name]].scale
                        )
                    else:
                        mean[number] -= weight * (np.log(value) if positive else value)
            weighted = np.linalg.solve(covariance, rows).T
            matrix, vector = matrix + weighted @ rows, vector + weighted @ mean
        return matrix, vector

    def hints(self) -> dict[str, float]:
        """The starts that the user gave."""
        starts = ((free, free.parameter.value.start) for free in self)
        return {key: start for free, start in starts if start is not None for key in free.keys}
