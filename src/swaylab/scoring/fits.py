"""Judging a fit, whatever its method: scores beside baselines, and the warnings that follow."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from swaylab.base import progress
from swaylab.base.errors import Notice
from swaylab.base.notices import merged
from swaylab.estimation.problem import Problem
from swaylab.estimation.results import Score
from swaylab.models.base import Fit
from swaylab.records.record import Record
from swaylab.records.series import in_series
from swaylab.scoring.baselines import FILTER, Baselines
from swaylab.scoring.predicting import scored_prediction

POOR_R2 = 0.8
# The linear filter must lead by this much R2, in the median, before a warning says so.
CLEAR_LEAD = 0.05
# Of each kind of warning, those of so many records are given in full.
MAX_ALIKE = 3


def scored(fit: Fit, problem: Problem, test: Sequence[Record] = ()) -> Fit:
    """The fit with a score for each record and output, and the warnings that follow."""
    model = fit.model
    accounts: Sequence[Record | None] = fit.fitted or [None] * len(problem.train)
    records, count = in_series([*problem.train, *test], problem.options), len(problem.train)
    cases = [(record, "train", fitted) for record, fitted in zip(records[:count], accounts, strict=True)]
    cases += [(record, "test", None) for record in records[count:]]
    predictions = []
    with progress.task("Scoring", len(cases)) as advance:
        baselines = Baselines(model.channels, problem.train, model.options.warm_up)
        for case in cases:
            predictions.append(scored_prediction(model, baselines, *case))
            advance(1)
    scores = [score for each in predictions for score in each.scores]
    names = {w: each.record.name for each in predictions for w in each.warnings if w not in fit.warnings}
    warnings = [*fit.warnings, *_poor_fit(scores), *_beaten(scores), *merged(names, MAX_ALIKE, names)]
    return replace(fit, predictions=predictions, warnings=warnings)


def _poor_fit(scores: Sequence[Score]) -> Iterator[Notice]:
    for split, word in (("train", "training"), ("test", "test")):
        own = [score for score in scores if score.split == split]
        poor = [(s.r2, s.record, s.channel) for s in own if s.r2 is not None and s.r2 < POOR_R2]
        if poor:
            r2, record, channel = min(poor)
            failed, total = len({entry[1] for entry in poor}), len({score.record for score in own})
            yield Notice(
                "poor-fit",
                f"R2 is below {POOR_R2} in {failed} of {total} {word} record{'s' * (total > 1)}, and lowest "
                f"({r2:.3g}) for {channel!r} in {record}; check the channels' units, signs and noise, "
                "and whether the model suits the structure",
            )


def _beaten(scores: Sequence[Score]) -> Iterator[Notice]:
    pairs = defaultdict(list)
    for score in scores:
        if score.split == "test" and score.r2 is not None and score.baselines.get(FILTER) is not None:
            pairs[score.channel].append((score.r2, score.baselines[FILTER]))
    medians = {channel: np.median(np.array(rows), axis=0) for channel, rows in pairs.items()}
    leads = [(baseline - ours, channel) for channel, (ours, baseline) in medians.items()]
    lead, channel = max(leads, default=(0.0, ""))
    if lead > CLEAR_LEAD:
        ours, baseline = medians[channel]
        yield Notice(
            "poor-fit",
            f"a linear filter predicts {channel!r} better than the model on the test records "
            f"(median R2 {baseline:.3g} against {ours:.3g})",
        )
