"""Outputs as rows of a sparse matrix: y = H (q, q', q'', f) + D p."""

from abc import abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import field
from enum import IntEnum
from typing import Any

import numpy as np
from jaxtyping import Float, Int

from swaylab.mechanics.lanes import by_lane, namespace
from swaylab.mechanics.maps import UNROLLED
from swaylab.mechanics.parameters import Value
from swaylab.mechanics.pytree import STATIC, Pytree


class Of(IntEnum):
    """The vectors that a sensor may weigh: the motion, the springs' forces and the inputs."""

    DISPLACEMENT, VELOCITY, ACCELERATION, FORCE, INPUT = range(5)


# The weight of each degree of freedom in the displacement at some place.
Row = Mapping[int, Value]
# The weight of each entry of those vectors in one output.
Reading = Mapping[tuple[Of, int], Value]


def reading_of(vector: Of, row: Row, factor: Value = 1.0) -> dict[tuple[Of, int], Value]:
    return {(vector, index): factor * weight for index, weight in row.items()}


def difference(first: Mapping[Any, Value], second: Mapping[Any, Value]) -> dict[Any, Value]:
    """Of two rows, or of two readings."""
    return {key: first.get(key, 0.0) - second.get(key, 0.0) for key in {**first, **second}}


class Sensors(Pytree):
    @abstractmethod
    def __call__(self, vectors: Sequence[Any]) -> Float[Any, "output lane"]:
        """`vectors` are in the order of `Of`."""


class Gathered(Sensors):
    """Places and weights are data, so one compiled program serves any layout of so many sensors."""

    index: Int[Any, "term output"]
    weights: Float[Any, "term output lane"]

    @classmethod
    def of(cls, readings: Sequence[Reading], sizes: Sequence[int], lanes: int) -> "Gathered":
        """`sizes` are the lengths of the vectors."""
        starts, terms = np.cumsum([0, *sizes]), max(map(len, readings), default=1)
        index, weights = np.zeros((terms, len(readings)), np.int32), [0.0] * (terms * len(readings))
        for output, reading in enumerate(readings):
            for term, ((vector, entry), weight) in enumerate(reading.items()):
                index[term, output], weights[term * len(readings) + output] = starts[vector] + entry, weight
        return cls(index, by_lane(weights, lanes).reshape(terms, len(readings), lanes))

    def matrix(self, columns: int) -> Float[np.ndarray, "lane output column"]:
        """H and D side by side, written out in full."""
        matrix = np.zeros((self.index.shape[1], columns, self.weights.shape[-1]))
        for index, weights in zip(self.index, self.weights, strict=True):
            matrix[np.arange(len(index)), index] += weights
        return np.moveaxis(matrix, -1, 0)

    def __call__(self, vectors: Sequence[Any]) -> Float[Any, "output lane"]:
        xp = namespace(*vectors)
        terms = self.weights * xp.take(xp.concatenate(vectors), self.index, axis=0, mode="clip")
        return terms.sum(axis=0) if len(terms) > UNROLLED else sum(terms[1:], terms[0])


class Sliced(Sensors):
    """Fixed readings that are compiled in. Like ones on neighbouring floors become one slice.

    Each block is a count of outputs, and its terms as (vector, first entry, stride, weight).
    """

    blocks: tuple[tuple[int, tuple[tuple[int, int, int, float], ...]], ...] = field(metadata=STATIC)

    @classmethod
    def of(cls, readings: Sequence[Reading]) -> "Sliced":
        blocks: list[Any] = []
        for reading in readings:
            terms = tuple((int(v), at, int(v != Of.INPUT), float(w)) for (v, at), w in reading.items())
            count, first = blocks[-1] if blocks else (0, ())
            if terms == tuple((v, at + count * stride, stride, w) for v, at, stride, w in first):
                blocks[-1] = count + 1, first
            else:
                blocks.append((1, terms))
        return cls(tuple(blocks))

    def __call__(self, vectors: Sequence[Any]) -> Float[Any, "output lane"]:
        outputs = []
        for count, terms in self.blocks:
            parts = [w * vectors[v][at : at + (count if stride else 1)] for v, at, stride, w in terms]
            outputs.append(sum(parts[1:], parts[0]))
        return namespace(*outputs).concatenate(outputs)
