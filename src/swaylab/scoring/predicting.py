"""Predict one record from its inputs, and score each output beside the baselines."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from swaylab.base.errors import InputError, Notice
from swaylab.estimation.results import Score
from swaylab.models.base import Model
from swaylab.models.prediction import Prediction
from swaylab.models.ranges import extrapolation
from swaylab.records import channels
from swaylab.records.record import Record, Signal
from swaylab.records.series import rezeroed
from swaylab.scoring import scores
from swaylab.scoring.baselines import Baselines

# A prediction that has run away is scored as this multiple of the measured peak, so that scores stay numbers.
MAX_OVERSHOOT = 1e6


def scored_prediction(
    model: Model, baselines: Baselines, record: Record, split: str, fitted: Record | None = None
) -> Prediction:
    """Score `fitted`, a method's own account of a training record, or else a free run of the model."""
    inputs = _inputs_only(record, channels.inputs(model.channels))
    lead_in = _lead_in_samples(record, model.options.warm_up)
    if fitted is not None:
        response = fitted
    elif lead_in:
        early = {name: replace(s, values=s.values[:lead_in]) for name, s in record.signals.items()}
        response = model.predict_after(Record(early, record.name), inputs)
    else:
        response = model.predict(inputs)
    if fitted is None:
        response = rezeroed(response, model.channels, model.options)

    warnings = [*record.warnings, *response.warnings]
    if split == "test":
        warnings += extrapolation(model, inputs, response)
    predicted, found = {}, []
    for name, baseline in baselines.predict(inputs).items():
        values = response[name].values[: record.samples]
        if not np.isfinite(values).all():
            warnings.append(Notice("poor-fit", f"{record.name}: the prediction does not stay finite"))
        bound = MAX_OVERSHOOT * (np.abs(record[name].values).max() or 1.0)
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
                baselines={k: _if_defined(scores.r2(measured, v[lead_in:])) for k, v in baseline.items()},
            )
        )
    return Prediction(split, record, inputs, predicted, lead_in, found, warnings)


def _inputs_only(record: Record, names: Sequence[str]) -> Record:
    # With no input, a silent signal carries the clock.
    clock = {"time": Signal(np.zeros(record.samples), record.dt, float(record.time[0]))}
    return Record({name: record[name] for name in names} or clock, record.name, follows=record.follows)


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
