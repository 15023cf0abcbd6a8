"""Networks that suit the motion: the frequencies that they span, their widths and their scales."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from swaylab.base.errors import InputError
from swaylab.estimation.starts.view import View
from swaylab.methods.papers.networks.sine import SineNetwork
from swaylab.methods.papers.pinn.coordinate import Bands, Coordinate, first_frequencies
from swaylab.methods.papers.pinn.equations import ModalEquation
from swaylab.methods.papers.pinn.loss import ReadoutSolver, RecordLoss
from swaylab.methods.papers.pinn.mode_network import LoadFilter, ModeNetwork, residual_points
from swaylab.methods.papers.pinn.stage import TrainingState

# Limits that keep a fit within about two minutes and 2 GB: a record's units, and numbers held in all.
MAX_UNITS = 3500
MAX_CUBIC_UNITS = 800
MAX_NUMBERS = 140_000_000
# A decay spreads over this many times its rate on each side of its frequency.
DECAY_REACH = 6.0
# A cubic spring's harmonics. The last two are left out where they would make more than so many cycles.
HARMONICS, MAX_CYCLES = np.array([1, 3, 5, 7, 9]), 200
# Under a load a network spans all frequencies, up to this many times w_1 above its own.
LOADED_REACH = 3.0


@dataclass(frozen=True)
class Design:
    """Builds the networks. `widths` has a list for each mode, or is None to suit the motion.

    `secant` is the frequency of a cubic spring's motion.
    """

    widths: Sequence[Sequence[int]] | None
    forecast: float
    secant: float | None
    seed: int

    def fitted_to(self, state: TrainingState) -> TrainingState:
        """`state` with a new network for each mode that has none, or whose motion has left its bands."""
        plans = []
        for record, loss in enumerate(state.losses):
            equations, old = state.equations(record), state.nets[record]
            span = np.ptp(loss.target.record.time) + self.forecast
            bands = [self._bands(equations, mode, span) for mode in range(len(equations))]
            widths: Sequence[Sequence[int] | None] = self.widths or [None] * len(bands)
            frequencies = [first_frequencies(b, span, w) for b, w in zip(bands, widths, strict=True)]
            plans.append((loss, equations, old, span, bands, frequencies))
        self._refuse_if_large([(loss, frequencies) for loss, *_, frequencies in plans])

        nets = [
            [
                old[mode]
                if old and np.abs(old[mode].bands - bands[mode]).max() * span < 4
                else self._network(loss, equations[mode], bands[mode], frequencies[mode])
                for mode in range(len(bands))
            ]
            for loss, equations, old, span, bands, frequencies in plans
        ]
        for new, old in zip(nets, state.nets, strict=True):
            new[: len(old)] = [replace(n, readings=o.readings) for n, o in zip(new, old, strict=False)]
        return replace(state, nets=nets)

    def is_narrow(self, net: ModeNetwork) -> bool:
        """Whether its first frequencies cannot span its motion, so that they have to be trained."""
        needed = first_frequencies(net.bands, net.coordinate.end - net.coordinate.start, None)
        return self.widths is not None and min(self.widths[net.mode]) < 2 * len(needed)

    def _bands(self, equations: Sequence[ModalEquation], mode: int, span: float) -> Bands:
        equation = equations[mode]
        if self.secant:
            kept = HARMONICS[
                : max(3, np.count_nonzero(HARMONICS * self.secant * span < 2 * np.pi * MAX_CYCLES))
            ]
            return self.secant * np.column_stack([kept, np.ones(len(kept))])
        omega = np.sqrt(equation.stiffness)
        if not equation.driven:
            return np.array([[omega, min(DECAY_REACH * equation.damping / 2, 1000 / span)]])
        passage = 0.0 if equation.crossing is None else equation.order * np.pi / equation.crossing.duration[0]
        return np.array(
            [[omega, LOADED_REACH * np.sqrt(equations[0].stiffness)], [0, max(omega, 4 * passage)]]
        )

    def _widths(self, mode: int, frequencies: np.ndarray) -> Sequence[int]:
        return self.widths[mode] if self.widths else [2 * len(frequencies)]

    def _network(
        self, loss: RecordLoss, equation: ModalEquation, bands: Bands, frequencies: np.ndarray
    ) -> ModeNetwork:
        mode, time = equation.order - 1, loss.target.record.time
        omega, widths = self.secant or float(np.sqrt(equation.stiffness)), self._widths(mode, frequencies)
        hidden = SineNetwork.at(frequencies, widths, np.random.default_rng([self.seed, mode]))
        scale = View.of(loss.target, loss.output_map, np.ones(0)).reach(mode, omega)
        coordinate = Coordinate(hidden, np.zeros(widths[-1]), time[0], time[-1] + self.forecast, scale)
        points = residual_points(frequencies, coordinate.start, coordinate.end)
        driven = equation.driven and loss.physics_weight > 0
        load_filter = (
            LoadFilter.of(coordinate, omega, points, time, len(equation.gains) > 0) if driven else None
        )
        # With a cubic spring the equation is enforced over the record first, and over the forecast later.
        enforced = np.count_nonzero(points <= time[-1]) if self.secant else len(points)
        rest = np.zeros(enforced), np.zeros_like(loss.target.measured)
        net = ModeNetwork(mode, omega, bands, coordinate, points, load_filter, *rest)
        if not self.secant:
            return net
        linear = equation._replace(stiffness=omega**2, cubic=0.0)
        return ReadoutSolver(loss, [net]).solve([linear], [net.q]).nets[0]

    def _refuse_if_large(self, records: Sequence[tuple[RecordLoss, Sequence[np.ndarray]]]) -> None:
        numbers, most = 0.0, MAX_CUBIC_UNITS if self.secant else MAX_UNITS
        remedy = "shorten the records with records.window, or the forecast; fit fewer modes; or use grey-box"
        for loss, frequencies in records:
            record, units = loss.target.record, [max(self._widths(*pair)) for pair in enumerate(frequencies)]
            if sum(units) > most:
                raise InputError(
                    f"{record.name} needs {sum(units)} units, and pinn trains up to {most}; {remedy}"
                )
            points = [len(residual_points(each, 0, 1)) for each in frequencies]
            rows = 2 * loss.target.measured.size + 2 * sum(units)
            if loss.driven:
                rows += record.samples * (3 + 2 * self.forecast / np.ptp(record.time))
            numbers += rows * sum(units) + (10 if loss.driven else 5) * np.dot(points, units)
        if numbers > MAX_NUMBERS:
            raise InputError(
                f"records.train: too many samples and cycles for pinn to hold in memory; {remedy}"
            )
