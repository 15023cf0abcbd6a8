"""One record put to a model: what was measured, what was predicted, and the scores."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from swaylab.base.errors import InputError, Notice
from swaylab.estimation.results import Score
from swaylab.models.base import Model
from swaylab.models.ranges import extrapolation
from swaylab.records import channels
from swaylab.records.record import Record, Signal
from swaylab.scoring import scores
from swaylab.scoring.baselines import Baselines

# A prediction that has run away is scored as this multiple of the measured peak, so that scores stay numbers.
RUNAWAY = 1e6


@dataclass(frozen=True, eq=False)
class Trial:
    """`inputs` is all that the model was given. The first `lead_in` samples are not scored."""

    split: str
    record: Record
    inputs: Record
    predicted: Mapping[str, np.ndarray]
    lead_in: int
    scores: Sequence[Score]
    warnings: Sequence[Notice]

    @property
    def label(self) -> str:
        return f"{self.record.name} ({'test' if self.split == 'test' else 'training'})"

    @property
    def mean_r2(self) -> float:
        known = [score.r2 for score in self.scores if score.r2 is not None]
        return float(np.mean(known)) if known else -math.inf

    def scored(self, channel: str) -> tuple[np.ndarray, np.ndarray]:
        """The measured and the predicted samples that count."""
        return self.record[channel].values[self.lead_in :], self.predicted[channel][self.lead_in :]


def run_trial(
    model: Model, baselines: Baselines, record: Record, split: str, fitted: Record | None = None
) -> Trial:
    """Score `fitted`, a method's own account of a training record, or else a free run of the model."""
    inputs = _inputs_only(record, channels.inputs(model.channels))
    lead_in = _lead_in_samples(record, model.options.warm_up)
    if fitted is not None:
        prediction = fitted
    elif lead_in:
        early = {name: replace(s, values=s.values[:lead_in]) for name, s in record.signals.items()}
        prediction = model.predict_after(Record(early, record.name), inputs)
    else:
        prediction = model.predict(inputs)

    warnings = [*record.warnings, *prediction.warnings]
    if split == "test":
        warnings += extrapolation(model, inputs, prediction)
    predicted, found = {}, []
    for name, rivals in baselines.predict(inputs).items():
        values = prediction[name].values[: record.samples]
        if not np.isfinite(values).all():
            warnings.append(Notice("poor-fit", f"{record.name}: the prediction does not stay finite"))
        bound = RUNAWAY * (np.abs(record[name].values).max() or 1.0)
        predicted[name] = np.clip(np.nan_to_num(values, nan=bound), -bound, bound)
        measured, ours = record[name].values[lead_in:], predicted[name][lead_in:]
        found.append(
            Score(
                record=record.name,
                split=split,
                channel=name,
                r2=_if_defined(scores.r2(measured, ours)),
                rmse=scores.rmse(measured, ours),
                peak_error=_if_defined(scores.peak_error(measured, ours)),
                baselines={k: _if_defined(scores.r2(measured, v[lead_in:])) for k, v in rivals.items()},
            )
        )
    return Trial(split, record, inputs, predicted, lead_in, found, warnings)


def _inputs_only(record: Record, names: Sequence[str]) -> Record:
    # With no input, a silent signal carries the clock.
    clock = {"time": Signal(np.zeros(record.samples), record.dt, float(record.time[0]))}
    return Record({name: record[name] for name in names} or clock, record.name)


def _lead_in_samples(record: Record, warm_up: float) -> int:
    samples = math.ceil(warm_up / record.dt - 1e-6)
    if samples and samples > record.samples - 2:
        raise InputError(
            f"{record.name} lasts {record.samples * record.dt:g} s, so a warm_up of {warm_up:g} s "
            "leaves nothing to score; shorten records.warm_up"
        )
    return samples


def _if_defined(score: float) -> float | None:
    return score if math.isfinite(score) else None
