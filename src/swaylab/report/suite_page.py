"""The page of a suite: incremental dynamic analysis, and fragility."""

from typing import NamedTuple

import numpy as np

from swaylab.base.errors import Notice
from swaylab.base.units import GRAVITY
from swaylab.models.display import Cell, Curve, Page, Plot, Section, Table
from swaylab.models.readable import readable
from swaylab.records.formats.layout import heading
from swaylab.report.numbers import significant
from swaylab.runner.suites import intensity, table
from swaylab.runner.suites.ida import NEAR, Curves, ida_curves, stripes
from swaylab.runner.suites.result import SuiteResult

MAX_CURVES = 100
MAX_SCALES = 30
SHARES = (16, 50, 84)

_TITLES = {
    intensity.PGA: "Peak ground acceleration",
    table.DRIFT: "Peak drift",
    table.DRIFT_RATIO: "Peak drift",
    table.RESIDUAL: "Residual drift",
    table.RESIDUAL_RATIO: "Residual drift",
    table.ACCELERATION: "Peak floor acceleration",
}


class _Axis(NamedTuple):
    """A column in a unit that suits it, which is `size` in SI."""

    title: str
    unit: str
    size: float
    values: np.ndarray

    @property
    def label(self) -> str:
        return f"{self.title} ({self.unit})"


def suite_page(result: SuiteResult) -> Page:
    sections = [_analysis(result), _fragility(result), Section("Peaks by scale", [by_scale(result)])]
    if result.unreadable:
        rows = [list(entry) for entry in result.unreadable.items()]
        sections.append(Section("Motions left out", [Table("", ["Motion", "Reason"], rows)]))
    scales = len(np.unique(result.columns["scale"]))
    counts = [(result.motions, "motion"), (scales, "scale"), (result.draws, "draw")]
    summary = " \N{MULTIPLICATION SIGN} ".join(f"{n:,} {noun}{'s' * (n > 1)}" for n, noun in counts if n)
    summary += f". Each of the {result.runs:,} runs has a row in peaks.csv." if result.runs > 1 else "."
    warnings = [warning for warning in result.warnings if warning.code != "unreadable"]
    if result.unreadable:
        message = f"motions left out: {len(result.unreadable)}; they are listed at the end of this page"
        warnings.insert(0, Notice("unreadable", message))
    return Page("Suite", summary, warnings, sections)


def by_scale(result: SuiteResult) -> Table:
    axes, scale = _demands(result), result.columns["scale"]
    rows: list[list[Cell]] = []
    for factor in _at_most(np.unique(scale), MAX_SCALES):
        runs = scale == factor
        medians = [_percentile(axis.values[runs], 50) for axis in axes]
        figures = [
            medians[0],
            _percentile(axes[0].values[runs], 84),
            axes[0].values[runs].max(),
            *medians[1:],
        ]
        cells = [significant(float(figure), 3) if np.isfinite(figure) else "collapse" for figure in figures]
        rows.append([f"{factor:g}", *cells, int(result.columns["collapsed"][runs].sum())])
    labels = [axis.label for axis in axes]
    columns = ["Scale", labels[0], "84%", "Largest", *labels[1:], "Collapses"]
    return Table("Medians over the runs at each scale", columns, rows)


def fragility_table(result: SuiteResult, measure: str) -> Table:
    axis = _axis(result, measure)
    rows: list[list[Cell]] = []
    for curve in result.fragility:
        if curve.intensity == measure:
            fitted = [curve.median / axis.size, curve.dispersion] if curve.median and curve.dispersion else []
            cells: list[Cell] = [significant(value, 3) for value in fitted] or [None, None]
            rows.append([curve.limit, curve.reached, *cells, curve.note])
    columns = ["Limit", "Runs that reach it", f"Median ({axis.unit})", "Dispersion", "Note"]
    return Table(f"Lognormal fragility: {axis.title}", columns, rows)


def _analysis(result: SuiteResult) -> Section:
    strength = _axis(result, result.intensities[0])
    shown = _at_most(np.arange(result.motions), MAX_CURVES)
    plots = []
    for demand in _demands(result):
        ida = ida_curves(result, strength.values, demand.values)
        curves = [curve for part in ida for curve in _each_motion(part, shown)]
        read = {level: [_percentile(values, share) for share in SHARES] for level, values in stripes(ida)}
        for share, x in zip(SHARES, np.transpose(list(read.values())), strict=False):
            curves.append(
                Curve(f"{share}%", x, np.array(list(read)), "line-points" if share == 50 else "dashed")
            )
        plots.append(Plot(demand.title, demand.label, strength.label, curves))
    text = "A grey curve is one motion, scaled up" + ", at its median over the draws" * bool(result.draws)
    text += "; it ends where the model collapses. "
    if not read:
        text += "Too few motions were run at any one intensity for percentiles; add motions or wider scales."
    elif all(part.intensity.shape[1] == 1 for part in ida):
        text += f"Percentiles are those of the runs within {NEAR - 1:.0%} of an intensity, scaled to it."
    else:
        text += "Percentiles read each curve at the stated intensity, if it has runs on both sides of it."
    if len(shown) < result.motions:
        text += f" {len(shown)} of the {result.motions:,} motions are drawn."
    return Section("Incremental dynamic analysis", plots, text)


def _each_motion(curves: Curves, shown: np.ndarray) -> list[Curve]:
    return [
        Curve("", np.r_[0, x], np.r_[0, y], "line", "faint")
        if len(y) > 1
        else Curve("", x, y, "points", "faint")
        for x, y in zip(_percentile(curves.demand[shown], 50), curves.intensity[shown], strict=True)
    ]


def _fragility(result: SuiteResult) -> Section:
    if not result.limits:
        return Section("Fragility", [], "For fragility curves give drift limits, as in --drift-limits 1%,2%.")
    plots = [_fragility_plot(result, measure) for measure in result.intensities]
    text = (
        "Curves are fitted to all runs by maximum likelihood. A point is the share of the motions that reach "
        "the limit at that intensity, each read as for the percentiles above. The dispersion is that of the "
        "motions and the draws alone."
    )
    return Section("Fragility", [*plots, *(fragility_table(result, x) for x in result.intensities)], text)


def _fragility_plot(result: SuiteResult, measure: str) -> Plot:
    axis = _axis(result, measure)
    fits = [fit for fit in result.fragility if fit.intensity == measure]
    # The plot ends with the runs, or where the last curve has risen.
    risen = [f.median * np.exp(3 * f.dispersion) / axis.size for f in fits if f.median and f.dispersion]
    grid = np.linspace(0, min(axis.values.max(), max(risen, default=np.inf)), 401)[1:]
    curves = []
    for limit, fit in zip(result.limits, fits, strict=True):
        if fit.median:
            curves.append(Curve(limit.label, grid, fit.probability(grid * axis.size)))
        ida = ida_curves(result, axis.values, result.columns[limit.column])
        shares = {level: np.mean(values >= limit.value) for level, values in stripes(ida, grid[-1])}
        if shares:
            curves.append(Curve(limit.label, np.array([*shares]), np.array([*shares.values()]), "points"))
    return Plot(axis.title, axis.label, "Probability of reaching the limit", curves)


def _demands(result: SuiteResult) -> list[_Axis]:
    """Drifts as ratios where the heights are known, and else as lengths."""
    lengths = (table.DRIFT, table.RESIDUAL) if table.DRIFT_RATIO in result.demands else ()
    return [_axis(result, column) for column in result.demands if column not in lengths]


def _axis(result: SuiteResult, column: str) -> _Axis:
    values = result.columns[column]
    name, stated = heading(column)
    if column in (table.DRIFT_RATIO, table.RESIDUAL_RATIO):
        size, unit = 0.01, "%"
    elif column in (intensity.SA, intensity.PGA, table.ACCELERATION):
        size, unit = GRAVITY, "g"
    else:
        size, unit = readable(min(np.max(values, where=np.isfinite(values), initial=0), 1e30), stated or "")
    if column == intensity.SA:
        return _Axis(
            f"Sa({result.period:.3g} s, {intensity.SPECTRAL_DAMPING:.0%})", unit, size, values / size
        )
    return _Axis(_TITLES.get(column, f"Peak {name.removeprefix('peak_')}"), unit, size, values / size)


def _percentile(values: np.ndarray, share: float) -> np.ndarray:
    """Along the last axis. It is always one of the values, so a collapse (inf) counts as the largest."""
    return np.percentile(values, share, axis=-1, method="inverted_cdf")


def _at_most(values: np.ndarray, count: int) -> np.ndarray:
    return values[np.linspace(0, len(values) - 1, min(count, len(values))).round().astype(int)]
