"""The likelihood of measured modes. They are paired with the model's anew at every trial.

A mode gives the error of its log frequency, and that of its shape: the model's at unit length, in the
directions square to the measured one. So neither scale nor sign counts, and the squares sum to 1 - MAC.
"""

import functools
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple, Self

import numpy as np
from jaxtyping import Float, Int
from scipy import linalg

from swaylab.base.errors import RunError
from swaylab.estimation.estimate import Belief, estimate
from swaylab.estimation.least_squares import Point, Points
from swaylab.estimation.likelihood import Likelihood, Linearised
from swaylab.estimation.modes.pairing import paired
from swaylab.estimation.modes.spectrum import Pencil, Pencils, Spectrum
from swaylab.estimation.prior import Prior
from swaylab.estimation.unknowns import Unknowns, Values
from swaylab.mechanics.structures.assembled import Assembled
from swaylab.mechanics.structures.matrices import Matrices
from swaylab.records.channels import Channels, outputs
from swaylab.records.mode_tables import TargetMode

# `estimate` infers the size of the noise, which these few numbers would let sink to nothing. Their size is
# settled apart, and a constant residual that is worth so many of unit size holds it there.
KNOWN_NOISE = 1e5


@dataclass(frozen=True)
class Whole:
    """All the modes are one target."""

    index: int = 0
    size: int = int(KNOWN_NOISE)


class Comparison(NamedTuple):
    """Each measured mode beside the model's mode `pairs`. The `residual` is not weighted.

    `turns` take a small change of each sensed shape to that of its residuals.
    """

    spectrum: Spectrum
    pairs: Int[np.ndarray, " measured"]
    mac: Float[np.ndarray, " measured"]
    residual: Float[np.ndarray, " residual"]
    turns: Sequence[Float[np.ndarray, "residual output"]]

    @property
    def hertz(self) -> np.ndarray:
        return self.spectrum.hertz[self.pairs]


@dataclass(frozen=True, eq=False)
class ModeMisfit(Likelihood):
    """Every unknown of `structure` bears on its undamped modes. `noise` is the residuals' covariance."""

    structure: Assembled
    channels: Channels
    measured: Sequence[TargetMode]
    scales: Values = field(default_factory=dict)
    noise: np.ndarray = field(default_factory=lambda: np.zeros((0, 0)))
    targets: Sequence[Whole] = (Whole(),)
    trials: int = 1

    @functools.cached_property
    def unknowns(self) -> Unknowns:
        return Unknowns(self.structure.parameters(), self.scales, 1)

    @functools.cached_property
    def places(self) -> list[np.ndarray]:
        names = outputs(self.channels)
        return [np.array([names.index(name) for name in mode.sensors], int) for mode in self.measured]

    @functools.cached_property
    def across(self) -> list[Float[np.ndarray, "direction sensor"]]:
        """For each mode, the directions square to its shape."""
        return [linalg.null_space(m.shape[None]).T if m.sensors else np.zeros((0, 0)) for m in self.measured]

    @functools.cached_property
    def owners(self) -> Int[np.ndarray, " residual"]:
        """The mode of each residual. The frequencies come first."""
        modes = np.arange(len(self.measured))
        return np.r_[modes, np.repeat(modes, [len(own) for own in self.across])]

    @functools.cached_property
    def candidates(self) -> int:
        structure = self.structure
        return structure.projected.modes if isinstance(structure, Matrices) else structure.dofs

    @functools.cached_property
    def _whiten(self) -> np.ndarray:
        return linalg.solve_triangular(np.linalg.cholesky(self.noise), np.eye(len(self.noise)), lower=True)

    def without(self, mode: int) -> Self:
        kept, measured = self.owners != mode, [m for i, m in enumerate(self.measured) if i != mode]
        return replace(self, measured=measured, noise=self.noise[np.ix_(kept, kept)])

    @functools.cached_property
    def _assembled(self) -> Pencils:
        return Pencils(self.structure, self.channels)

    def _pencils(self, entries: Points) -> Iterator[Pencil]:
        return self._assembled(self.unknowns.named(entries, 0), len(entries))

    def _compare(self, pencil: Pencil) -> Comparison | None:
        if (spectrum := Spectrum.of(pencil)) is None:
            return None
        pairs, macs = paired(spectrum, self.measured, self.places, self.candidates)
        residuals = [np.log(spectrum.hertz[pairs] / [mode.hertz for mode in self.measured])]
        turns = []
        for mode, pair, own, across in zip(self.measured, pairs, self.places, self.across, strict=True):
            shape = spectrum.sensed[own, pair]
            size = np.copysign(np.linalg.norm(shape) or 1.0, shape @ mode.shape)
            residuals.append(across @ shape / size)
            turns.append(np.zeros((len(across), len(spectrum.sensed))))
            turns[-1][:, own] = (across - np.outer(residuals[-1], shape / size)) / size
        return Comparison(spectrum, pairs, macs, np.concatenate(residuals), turns)

    def compared(self, point: Point) -> Comparison:
        return _stable(self._compare(next(self._pencils(point[None]))))

    def slopes(self, point: Point) -> tuple[Comparison, Float[np.ndarray, "residual unknown"]]:
        """The comparison, and the derivatives of its residuals with the pairs held."""
        rows, steps = self.nudged(point, self.targets[0])
        first, *others = self._pencils(rows)
        found = _stable(self._compare(first))
        jacobian = np.zeros((len(found.residual), len(steps)))
        for column, near in zip(jacobian.T, others, strict=True):
            frequencies, shapes = found.spectrum.changes(near, found.pairs)
            column[:] = np.concatenate([frequencies, *map(np.dot, found.turns, shapes.T)])
        return found, jacobian / steps

    def residuals(self, entries: Points, target: Any) -> np.ndarray:
        weighted = np.full((len(self.owners) + 1, 1, len(entries)), np.sqrt(KNOWN_NOISE))
        for trial, found in enumerate(map(self._compare, self._pencils(entries))):
            weighted[:-1, 0, trial] = self._whiten @ found.residual if found else np.nan
        return weighted

    def linearised(self, point: Point, target: Any) -> Linearised:
        found, jacobian = self.slopes(point)
        residual = np.r_[self._whiten @ found.residual, np.sqrt(KNOWN_NOISE)]
        return Linearised(residual[:, None], np.pad(self._whiten @ jacobian, ((0, 1), (0, 0)))[:, None], 0)

    @functools.cached_property
    def expected(self) -> tuple[np.ndarray, np.ndarray]:
        return self.unknowns.information(self.structure.expectations(), self.structure.parameters())

    def prior(self, start: Values, values: Values | None = None) -> Prior:
        """What is expected of the structure. That of which nothing is expected stays near the `start`."""
        centre = {**start, **(values or {})}
        for free, informed in zip(self.unknowns, self.expected[0].diagonal() > 0, strict=True):
            centre |= {} if informed else {name: start[name] for name in free.names}
        return Prior.vague(self.unknowns, centre).times(*self.expected)

    def minimise(self, prior: Prior, values: Values, steps: int = 40, gain: float = 0.005) -> Belief:
        """Until the steps lower chi-squared by less than `gain`."""
        return estimate(self, prior, values, steps=steps, tolerance=gain / KNOWN_NOISE)


def _stable(found: Comparison | None) -> Comparison:
    if found is None:
        raise RunError("the model is free to drift or unstable, so it has no modes; check its supports")
    return found
