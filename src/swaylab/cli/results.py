"""A fit or an assessment on the terminal."""

from pathlib import Path
from statistics import median
from typing import TYPE_CHECKING

from swaylab.cli.printing import print_json, print_table, print_warnings

if TYPE_CHECKING:
    from swaylab.methods.reconstruction.assessment import Assessment
    from swaylab.models.base import Fit


def print_fit(fit: "Fit", folder: Path, as_json: bool) -> None:
    from swaylab.jobs.fit import to_json

    print_warnings(fit.warnings)
    if as_json:
        print_json(to_json(fit))
        return
    if fit.parameters:
        rows = [[name, e.value, e.low, e.high, e.unit] for name, e in fit.parameters.items()]
        print_table("Parameters, with 95% intervals", ["name", "value", "low", "high", "unit"], rows)
    if fit.modes:
        seen = [(n, mode) for n, mode in enumerate(fit.modes, 1) if mode.observed]
        modes = [[n, m.frequency_hz.value, 100 * m.damping_ratio.value] for n, m in seen]
        title = "Modes" if len(seen) == len(fit.modes) else f"Modes: {len(seen)} observed of {len(fit.modes)}"
        print_table(title, ["mode", "frequency (Hz)", "damping (%)"], modes)
    groups: dict[tuple[str, str], list[float]] = {}
    for score in fit.scores:
        if score.r2 is not None:
            groups.setdefault((score.split, score.channel), []).append(score.r2)
    if groups:
        scores = [[*group, len(r2), median(r2), min(r2)] for group, r2 in groups.items()]
        print_table(
            "Free-running prediction", ["split", "channel", "records", "median R2", "worst R2"], scores
        )
    print(f"Report: {(folder / 'report.html').resolve()}")


def print_assessment(found: "Assessment", folder: Path, as_json: bool) -> None:
    from swaylab.report.assess_page import drift_table
    from swaylab.report.assess_words import answers

    print_warnings(found.warnings)
    if as_json:
        print_json(found.to_json())
        return
    for table in (drift_table(found, direction) for direction in found.directions):
        print_table(table.title, table.columns, table.rows)
    print(*answers(found), f"Report: {(folder / 'report.html').resolve()}", sep="\n")
