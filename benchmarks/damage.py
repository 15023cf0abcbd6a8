"""A 10% loss of stiffness in one of five stories, from one earthquake before it and another after.

python benchmarks/damage.py [CASE ...] [--draws N]
"""

import argparse
import tempfile
from pathlib import Path

import numpy as np
from support import markdown
from support.damaged_building import (
    CASES,
    by_story,
    trials,
)


def measure(case, draws):
    with tempfile.TemporaryDirectory() as scratch:
        results = [trial for draw in range(draws) for trial in trials(Path(scratch), case, draw)]
    truth = np.array([true for _, true in results])
    value, low, high = (
        np.array([by_story(found, key) for found, _ in results], float) for key in ("value", "low", "high")
    )
    error, damaged = 100 * np.abs(value - truth), truth != 0
    stars = np.array([by_story(found, "significant") for found, _ in results])
    return [
        case,
        f"{np.sum(error.max(axis=1) < 2)} of {len(results)}",
        f"{error[damaged].max():.2g}",
        f"{error[~damaged].max():.2g}",
        f"±{50 * np.nanmedian(high - low):.2f}",
        f"{np.mean((low < truth) & (truth < high)):.0%}",
        f"{np.sum(stars & damaged)} of {len(results)}",
        f"{np.sum((stars & ~damaged).any(axis=1))} of {len(results)}",
    ]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--draws", type=int, default=4)
    parser.add_argument("cases", nargs="*", help="; ".join(map(repr, CASES)))
    given = parser.parse_args()
    columns = ["Case", "All stories within 2 points", "Worst error, damaged story", "Worst, other stories"]
    columns += ["Median interval", "Intervals cover", "Damaged story starred", "Another starred"]
    markdown(columns, (measure(case, given.draws) for case in given.cases or CASES))
