"""A known structure with its channels."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np

from swaylab.errors import InputError
from swaylab.fitting.simulation_error import SimulationError, has_offset
from swaylab.fitting.unknowns import Values
from swaylab.mechanics.parameters import UNKNOWN
from swaylab.mechanics.response import as_signals, respond, shifted
from swaylab.mechanics.structures import structure_from_table
from swaylab.mechanics.structures.base import Structure
from swaylab.methods.structural.peaks import peak_finder
from swaylab.methods.structural.story_figures import story_sections
from swaylab.model.base import Model, Problem
from swaylab.model.display import Section
from swaylab.model.peaks import PeakFinder
from swaylab.records.channels import Channels, inputs, outputs
from swaylab.records.record import Record


@dataclass(frozen=True, eq=False, kw_only=True)
class StructuralModel(Model):
    """`structure` has no unknowns. If `relative`, it is scaled to a unit mass, and its forces mean nothing.

    `events` holds, for each training record by name, the per-record parameters that were fitted to it.
    `input_offsets` is the mean correction of each input sensor in training; only a warm-up uses it.
    """

    kind = "structure"
    structure: Structure
    relative: bool = False
    events: Mapping[str, Values] = field(default_factory=dict)
    input_offsets: Values = field(default_factory=dict)

    def predict(self, inputs: Record) -> Record:
        return self.respond(inputs, self.channels)

    def respond(self, record: Record, channels: Channels, event: Values | None = None) -> Record:
        """Any outputs of the structure, under the per-record parameters of one `event`."""
        if self.relative and any(channels[name].measures == "force" for name in inputs(channels)):
            self.require_absolute("a force")
        structure = self.structure.with_values(event or {})
        return respond(structure, channels, record, self.options.interpolation or "linear")

    def require_absolute(self, purpose: str) -> None:
        if self.relative:
            raise InputError(f"{purpose} needs a model with its true mass; give one mass and fit again")

    def predict_after(self, lead_in: Record, inputs: Record) -> Record:
        def corrected(record: Record) -> Record:
            return shifted(record, self.input_offsets)

        event = dict(next(iter(self.events.values()), {}))
        structure = self.structure
        if event:
            if self.options.initial == "fitted":
                structure = structure.with_free_start()
            sizes = {name: max(abs(values[name]) for values in self.events.values()) for name in event}
            options = self.options.model_copy(update={"warm_up": 0.0})
            problem = Problem(
                structure=None, channels=self.channels, train=[corrected(lead_in)], options=options
            )
            error = SimulationError.of(structure.with_values(dict.fromkeys(event, UNKNOWN)), problem, sizes)
            error = replace(error, offsets=(), substeps=4 * error.stepped_for(event).substeps)
            structure = error.structure_at(error.minimise(event, steps=50, tolerance=1e-8).values)
        free_run = respond(
            structure, self.channels, corrected(inputs), self.options.interpolation or "linear"
        )

        # From rest, the early half of the lead-in may still hold the transient of a wrong start.
        names, settled = outputs(self.channels), slice(0 if event else lead_in.samples // 2, lead_in.samples)
        predicted = free_run.stack(names)
        zero_error = (lead_in.stack(names)[settled] - predicted[settled]).mean(axis=0)
        predicted += zero_error * [has_offset(self.channels[name], self.options) for name in names]
        return replace(free_run, signals=as_signals(predicted, self.channels, inputs))

    def natural_step(self) -> float:
        fastest = self.structure.rates(self.channels)[1]
        if self.options.dt is not None or not fastest:
            return super().natural_step()
        # A round step, with at least 20 samples to the shortest period.
        longest = 2 * np.pi / fastest / 20
        decade = 10 ** np.floor(np.log10(longest))
        return float(max(digit * decade for digit in (1, 2, 5) if digit * decade <= longest * (1 + 1e-9)))

    def story_response(self, record: Record) -> Record | None:
        """Each spring's drift and force, unless they depend on a start or a load that was not fitted."""
        if not self.structure.springs() or (self.events and record.name not in self.events):
            return None
        driving = {name: self.channels[name] for name in inputs(self.channels)}
        return self.respond(
            record, {**driving, **self.structure.spring_outputs()}, self.events.get(record.name)
        )

    def ratios(self, response: Record) -> dict[str, float]:
        return {
            f"{prefix}drift_ratio": float(np.abs(response[f"{prefix}drift"].values).max() / height)
            for prefix, height in zip(self.structure.springs(), self.structure.heights, strict=True)
            if height and f"{prefix}drift" in response
        }

    def peak_finder(self) -> PeakFinder:
        return peak_finder(self)

    def explain(self, inputs: Mapping[str, Record]) -> Sequence[Section]:
        responses = {label: self.story_response(record) for label, record in inputs.items()}
        known = {label: response for label, response in responses.items() if response}
        return story_sections(self.structure, known, self.ranges, self.relative)

    def pack(self) -> tuple[dict[str, Any], dict[str, np.ndarray]]:
        return {
            "structure": self.structure.to_table(),
            "relative": self.relative,
            "events": {name: dict(values) for name, values in self.events.items()},
            "input_offsets": dict(self.input_offsets),
            # The keys of a channel's table cannot tell a story's drift from its floor's displacement.
            "spring_outputs": [
                name
                for name, channel in self.structure.spring_outputs().items()
                if self.channels.get(name) == channel
            ],
        }, {}

    @classmethod
    def unpack(cls, data: dict[str, Any], arrays: Mapping[str, np.ndarray], **shared: Any) -> Self:
        structure = structure_from_table(data["structure"])
        structure.require_known("a saved model")
        structure.check(shared["channels"])
        for name in data.pop("spring_outputs", ()):
            shared["channels"][name] = structure.spring_outputs()[name]
        return cls(**{**data, "structure": structure}, **shared)
