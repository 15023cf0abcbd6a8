"""The linear half of a modal fit: with poles and participations fixed, the other gains are a regression."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from jaxtyping import Bool, Complex, Float

from swaylab.mechanics.modal_system import pole
from swaylab.solvers.excitation import Excitation

MAX_ROWS = 24_000
FOLDS = 5
BLOCK = 64
RIDGE = 1e-10
_NODES, _WEIGHTS = np.polynomial.legendre.leggauss(8)


class Poles(NamedTuple):
    """`participation` has a column for each source: each input, then each record's free start."""

    omega: Float[np.ndarray, " mode"]
    ratio: Float[np.ndarray, " mode"]
    participation: Complex[np.ndarray, "mode source"]


@dataclass(frozen=True, eq=False)
class ModalRegression:
    """Records whose signals are scaled to order one. The first `inputs` columns of an excitation
    excite modes, and `paths` says which columns reach each output directly. `skips` are unscored samples.
    """

    excitations: Sequence[Excitation]
    measured: Sequence[Float[np.ndarray, "time output"]]
    inputs: int
    paths: Bool[np.ndarray, "output column"]
    free_start: bool
    skips: Sequence[int]

    @cached_property
    def rows(self) -> list[np.ndarray]:
        """The samples that are compared: a random share, where there are very many."""
        random, rows = np.random.default_rng(0), []
        for excitation, skip in zip(self.excitations, self.skips, strict=True):
            scored = np.arange(skip, len(excitation))
            rows.append(np.sort(random.permutation(scored)[: max(MAX_ROWS // len(self.excitations), 100)]))
        return rows

    @cached_property
    def folds(self) -> np.ndarray:
        """Whole events are held out where there are enough, and stretches of each otherwise."""
        if len(self.rows) >= FOLDS and not self.free_start:
            return np.concatenate([np.full(len(rows), n % FOLDS) for n, rows in enumerate(self.rows)])
        return np.concatenate([np.arange(len(rows)) * 8 * FOLDS // len(rows) % FOLDS for rows in self.rows])

    @cached_property
    def target(self) -> np.ndarray:
        return self.compared(self.measured)

    @cached_property
    def direct(self) -> np.ndarray:
        return self.compared([excitation.samples for excitation in self.excitations])

    @cached_property
    def weights(self) -> list[float]:
        """Each event weighs the same, and the target's squares sum to one."""
        variances = [
            y[rows].var(axis=0).sum() * len(rows) for y, rows in zip(self.measured, self.rows, strict=True)
        ]
        return [1 / np.sqrt(len(variances) * variance) if variance else 0.0 for variance in variances]

    @property
    def sources(self) -> int:
        return self.inputs + self.free_start * len(self.excitations)

    def compared(self, signals: Sequence[np.ndarray]) -> np.ndarray:
        """One signal a record, as weighted rows. The mean goes, and any sensor's offset with it."""
        blocks = [signal[rows] for signal, rows in zip(signals, self.rows, strict=True)]
        return np.concatenate([w * (b - b.mean(axis=0)) for w, b in zip(self.weights, blocks, strict=True)])

    def coordinates(self, omega: float, ratio: float, mix: np.ndarray) -> Complex[np.ndarray, "row mix"]:
        return self.compared(self.motions(omega, ratio, mix))

    def motions(self, omega: float, ratio: float, mix: np.ndarray) -> list[Complex[np.ndarray, "time mix"]]:
        """A mode's z in each record, for each column of participations in `mix`. The recursion is exact."""
        from scipy.signal import lfilter

        rate, signals = pole(np.array(omega), np.array(ratio)), []
        for number, excitation in enumerate(self.excitations):
            dt, s = excitation.dt, (_NODES + 1) / 2
            powers = s ** np.arange(excitation.coefficients.shape[1])[:, None]
            moments = omega * dt / 2 * powers @ (_WEIGHTS * np.exp(rate * dt * (1 - s)))
            gains = np.kron(moments[:, None], mix[: self.inputs]).view(float)
            kicks = np.zeros((len(excitation), mix.shape[1]), complex)
            kicks[1:] = (
                excitation.coefficients[:-1, :, : self.inputs].reshape(len(excitation) - 1, len(gains))
                @ gains
            ).view(complex)
            if self.free_start:
                kicks[0] = mix[self.inputs + number]
            signals.append(lfilter([1], [1, -np.exp(rate * dt)], kicks, axis=0))
        return signals

    def basis(self, poles: Poles) -> np.ndarray:
        """The real and the imaginary part of each z, then the columns of the excitation."""
        modes = [
            self.coordinates(w, zeta, mix[:, None]).view(float) for w, zeta, mix in zip(*poles, strict=True)
        ]
        return np.hstack([*modes, self.direct])

    def groups(self, modes: int) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """Outputs that have the same columns of the basis, and those columns."""
        for paths in np.unique(self.paths, axis=0):
            yield (
                np.flatnonzero((self.paths == paths).all(axis=1)),
                np.flatnonzero([*[True] * 2 * modes, *paths]),
            )

    def solve(self, gram: np.ndarray, cross: np.ndarray) -> Float[np.ndarray, "column output"]:
        weights = np.zeros_like(cross)
        for outputs, columns in self.groups((len(gram) - self.paths.shape[1]) // 2):
            block = np.ix_(columns, outputs)
            weights[block] = regress(gram[np.ix_(columns, columns)], cross[block])
        return weights

    def residual(self, basis: np.ndarray) -> np.ndarray:
        return basis @ self.solve(basis.T @ basis, basis.T @ self.target) - self.target

    def gains(
        self, poles: Poles
    ) -> tuple[Complex[np.ndarray, "mode output"], Float[np.ndarray, "output column"]]:
        """The shapes and the feedthrough."""
        basis, count = self.basis(poles), 2 * len(poles.omega)
        weights = self.solve(basis.T @ basis, basis.T @ self.target)
        return weights[:count:2] - 1j * weights[1:count:2], weights[count:].T

    def held_out_error(self, poles: Poles) -> float:
        """The squared error in each fold, of gains fitted to the other folds."""
        basis, error = self.basis(poles), 0.0
        gram, cross = basis.T @ basis, basis.T @ self.target
        for fold in range(FOLDS):
            held, wanted = basis[self.folds == fold], self.target[self.folds == fold]
            weights = self.solve(gram - held.T @ held, cross - held.T @ wanted)
            error += np.sum((held @ weights - wanted) ** 2)
        return error

    def independent_samples(self, poles: Poles) -> float:
        """The residual's effective sample count: all, if its energy is even over time and frequency."""
        residual = self.residual(self.basis(poles))
        blocks = np.pad(residual, [(0, -len(residual) % BLOCK), (0, 0)]).reshape(-1, BLOCK, residual.shape[1])
        energy = np.sum(np.abs(np.fft.rfft(blocks, axis=1)) ** 2, axis=-1) + 1e-100
        return float(4 * energy.sum() ** 2 / np.sum(energy**2))

    @property
    def band(self) -> tuple[float, float]:
        """From one cycle in the longest record to the Nyquist frequency, in rad/s."""
        longest = max(len(excitation) * excitation.dt for excitation in self.excitations)
        return 2 * np.pi / longest, np.pi / min(excitation.dt for excitation in self.excitations)


def regress(gram: np.ndarray, cross: np.ndarray) -> np.ndarray:
    """Solve normal equations whose columns may be dependent, or empty."""
    return np.linalg.solve(gram + np.diag(RIDGE * gram.diagonal() + 1e-30), cross)
