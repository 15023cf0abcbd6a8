"""Judging a fit, whatever its method: scores beside baselines, warnings, and figures for the report."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from swaylab.base import progress
from swaylab.base.errors import Notice, listed
from swaylab.estimation.problem import Problem
from swaylab.estimation.results import Score
from swaylab.models.base import Fit
from swaylab.records.record import Record
from swaylab.scoring.baselines import FILTER, Baselines
from swaylab.scoring.record_figures import choose_trials, histories_section, typical_section
from swaylab.scoring.score_tables import scores_section
from swaylab.scoring.trials import Trial, run_trial

POOR_R2 = 0.8
# The linear filter must lead by this much R2, in the median, before a warning says so.
CLEAR_LEAD = 0.05
_NUMBER = re.compile(r"(?<![\w.])[-+]?\d[\d.,]*(e[-+]?\d+)?")


def assess(fit: Fit, problem: Problem, test: Sequence[Record] = ()) -> Fit:
    """The fit with a score for each record and output, and the warnings and sections that follow."""
    model = fit.model
    accounts: Sequence[Record | None] = fit.fitted or [None] * len(problem.train)
    cases = [(record, "train", fitted) for record, fitted in zip(problem.train, accounts, strict=True)]
    cases += [(record, "test", None) for record in test]
    trials = []
    with progress.task("Scoring", len(cases)) as advance:
        baselines = Baselines(model.channels, problem.train, model.options.warm_up)
        for case in cases:
            trials.append(run_trial(model, baselines, *case))
            advance(1)
    scores = [score for trial in trials for score in trial.scores]
    if not scores:
        return fit

    shown = choose_trials(trials)
    others = {trial.label: trial for trial in trials if trial not in shown.values()}
    warnings = [*fit.warnings, *_poor_fit(scores), *_beaten(scores), *_merged(trials, fit.warnings)]
    sections = [
        typical_section(trials, model.channels),
        *model.explain({label: trial.inputs for label, trial in (shown | others).items()}),
        scores_section(trials, model.channels, own_account=bool(fit.fitted)),
        histories_section(shown, len(trials), model.channels),
        *fit.sections,
    ]
    return replace(fit, scores=scores, warnings=warnings, sections=sections)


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
    leads = [(rival - ours, channel) for channel, (ours, rival) in medians.items()]
    lead, channel = max(leads, default=(0.0, ""))
    if lead > CLEAR_LEAD:
        ours, rival = medians[channel]
        yield Notice(
            "poor-fit",
            f"a linear filter predicts {channel!r} better than the model on the test records "
            f"(median R2 {rival:.3g} against {ours:.3g})",
        )


def _merged(trials: Sequence[Trial], known: Sequence[Notice]) -> Iterator[Notice]:
    """Each record's warnings. Where many differ only in the record and the numbers, one stands for all."""
    seen = set(known)
    kinds = defaultdict(list)
    for trial in trials:
        for notice in trial.warnings:
            if notice not in seen:
                seen.add(notice)
                wording = _NUMBER.sub("", notice.message.replace(trial.record.name, "", 1))
                kinds[notice.code, wording].append((notice, trial.record.name))
    for alike in kinds.values():
        first, first_name = alike[0]
        others = list(dict.fromkeys(name for _, name in alike if name != first_name))
        if len(others) < 3:
            yield from (notice for notice, _ in alike)
        else:
            names = listed(others, 5)
            yield replace(first, message=f"{first.message} (likewise in {len(others)} more records: {names})")
