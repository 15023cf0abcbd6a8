"""Peaks of a known structure: with parameters drawn from its fit, and side by side if it is a building."""

from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from swaylab.base.errors import InputError, Notice
from swaylab.mechanics.structures.assembled import Assembled
from swaylab.models.peaks import Draws, PeakFinder, Peaks
from swaylab.records.channels import inputs
from swaylab.records.record import Record
from swaylab.solvers.envelopes import envelopes
from swaylab.solvers.runs import Runs
from swaylab.solvers.solve import fewest_substeps

if TYPE_CHECKING:
    from swaylab.models.structural.model import StructuralModel


def peak_finder(model: "StructuralModel") -> PeakFinder:
    if any(model.channels[name].measures == "force" for name in inputs(model.channels)):
        model.require_absolute("a force")
    return BuildingPeaks(model) if model.structure.demands() else StructurePeaks(model)


class StructurePeaks(PeakFinder):
    model: "StructuralModel"

    def __init__(self, model: "StructuralModel") -> None:
        super().__init__(model)
        omega = model.structure.natural_modes(model.channels).omega
        self.period = float(2 * np.pi / omega[0]) if len(omega) else None
        self._rates = model.structure.rates()

    def check(self, record: Record) -> None:
        self.model.structure.input_samples(record, self.model.channels)
        try:
            fewest_substeps(self._rates, record.dt)
        except InputError as error:
            raise InputError(f"{record.name}: {error}") from None

    def draws(self, count: int) -> Draws:
        """Normal in the terms of the fit: the logarithm of a positive parameter, and any other itself."""
        estimates, parameters = self.model.estimates, self.model.structure.parameters()
        fitted = {
            n: i for i, n in enumerate(estimates) if n in parameters and not parameters[n].spec.per_record
        }
        variance = np.diag(estimates.covariance)
        uncertain = [name for name, index in fitted.items() if variance[index] != 0]
        names = [name for name in uncertain if estimates[name].low is not None]
        if not names:
            raise InputError(
                "draws need a fitted parameter with an interval, and this model has none; "
                "leave draws out, or give the model.sway of a fit"
            )
        rows = [fitted[name] for name in names]
        spread = np.sqrt(variance[rows])
        correlation = estimates.covariance[np.ix_(rows, rows)] / np.outer(spread, spread)
        # The symmetric root is unique, and exists for tied parameters too.
        squares, axes = np.linalg.eigh(correlation)
        root = axes * np.sqrt(np.where(squares > 1e-12, squares, 0)) @ axes.T
        changes = np.random.default_rng(0).normal(size=(count, len(names))) @ root * spread

        values = {}
        for name, change in zip(names, changes.T, strict=True):
            value, spec = parameters[name].value, parameters[name].spec
            moved = value * np.exp(change / value) if spec.positive else value + change
            values[name] = np.clip(moved, spec.low, spec.high)
        held = [name for name in uncertain if name not in values]
        message = f"the fit gives no interval for {', '.join(held)}; every draw keeps the fitted value"
        return Draws(values, [Notice("not-identifiable", message)] if held else [])

    def drawn(self, values: dict[str, float]) -> "StructuralModel":
        return replace(self.model, structure=self.model.structure.with_values(values))


class BuildingPeaks(StructurePeaks):
    """Every story's drift and every floor's acceleration, whichever channels the model was fitted to."""

    def __init__(self, model: "StructuralModel") -> None:
        super().__init__(model)
        self.demands = model.structure.demands()
        self.runs_at_once = 512 if model.structure.dofs <= 50 else 128

    def peaks(self, runs: Runs) -> Peaks:
        structure, interpolation = self.model.structure, self.model.options.rule
        assert isinstance(structure, Assembled)
        found = envelopes(structure, self.model.channels, interpolation, runs)
        return Peaks(found.peaks.T, found.residuals.T, ~found.standing, found.settled)
