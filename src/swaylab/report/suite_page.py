"""The page of a suite: incremental dynamic analysis, and fragility."""

import itertools
from typing import NamedTuple

import numpy as np

from swaylab.errors import Notice
from swaylab.model.display import Cell, Curve, Page, Plot, Section, Table
from swaylab.model.readable import readable
from swaylab.records.units import GRAVITY
from swaylab.report.numbers import significant
from swaylab.suites import intensity, table
from swaylab.suites.result import SuiteResult

MOST_CURVES = 100
MOST_SCALES = 30
# Runs are pooled by intensity into at most so many bands, of at least so many runs.
MOST_BANDS, LEAST_IN_BAND = 12, 10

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
    for factor in _at_most(np.unique(scale), MOST_SCALES):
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
    strength, columns = _axis(result, result.intensities[0]), result.columns
    # The rows run by motion, then scale, then draw.
    shape = result.motions, -1, max(result.draws, 1)
    order = np.argsort(np.abs(columns["scale"].reshape(shape)[0, :, 0]))
    shown = _at_most(np.arange(result.motions), MOST_CURVES)
    ladders = strength.values.reshape(shape)[shown][:, order, 0]
    bands = _bands(strength.values)
    middles = np.array([np.median(strength.values[band]) for band in bands])

    plots = []
    for demand in _demands(result):
        responses = _percentile(demand.values.reshape(shape)[shown][:, order], 50)
        curves = [
            Curve("", np.r_[0, x], np.r_[0, y], "line", "faint")
            if len(order) > 1
            else Curve("", x, y, "points", "faint")
            for x, y in zip(responses, ladders, strict=True)
        ]
        for share in (16, 50, 84) if len(bands) > 1 else ():
            x = np.array([_percentile(demand.values[band], share) for band in bands])
            curves.append(Curve(f"{share}%", x, middles, "line-points" if share == 50 else "dashed"))
        plots.append(Plot(demand.title, demand.label, strength.label, curves))
    text = "A grey curve is one motion, scaled up" + ", at its median over the draws" * bool(result.draws)
    text += "; it ends where the model collapses. Percentiles are those of all runs of like intensity."
    if len(shown) < result.motions:
        text += f" {len(shown)} of the {result.motions:,} motions are drawn."
    return Section("Incremental dynamic analysis", plots, text)


def _fragility(result: SuiteResult) -> Section:
    if not result.limits:
        return Section("Fragility", [], "For fragility curves give drift limits, as in --drift-limits 1%,2%.")
    plots = [_fragility_plot(result, measure) for measure in result.intensities]
    text = (
        "Curves are fitted to all runs by maximum likelihood; points are the share of runs of like intensity "
        "that reach the limit. The dispersion is that of the motions and the draws alone."
    )
    return Section("Fragility", [*plots, *(fragility_table(result, x) for x in result.intensities)], text)


def _fragility_plot(result: SuiteResult, measure: str) -> Plot:
    axis = _axis(result, measure)
    fits = [fit for fit in result.fragility if fit.intensity == measure]
    # The plot ends with the runs, or where the last curve has risen.
    risen = [f.median * np.exp(3 * f.dispersion) / axis.size for f in fits if f.median and f.dispersion]
    grid = np.linspace(0, min(axis.values.max(), max(risen, default=np.inf)), 401)[1:]
    curves = [Curve(fit.limit, grid, fit.probability(grid * axis.size)) for fit in fits if fit.median]
    bands = [band for band in _bands(axis.values) if np.median(axis.values[band]) <= grid[-1]]
    middles = np.array([np.median(axis.values[band]) for band in bands])
    for limit in result.limits:
        shares = [np.mean(result.columns[limit.column][band] >= limit.value) for band in bands]
        curves.append(Curve("", middles, np.array(shares), "points", "measured"))
    return Plot(axis.title, axis.label, "Probability of reaching the limit", curves)


def _demands(result: SuiteResult) -> list[_Axis]:
    """Drifts as ratios where the heights are known, and else as lengths."""
    lengths = (table.DRIFT, table.RESIDUAL) if table.DRIFT_RATIO in result.demands else ()
    return [_axis(result, column) for column in result.demands if column not in lengths]


def _axis(result: SuiteResult, column: str) -> _Axis:
    values = result.columns[column]
    name, _, unit = column.removesuffix(")").rpartition(" (")
    if column in (table.DRIFT_RATIO, table.RESIDUAL_RATIO):
        size, unit = 0.01, "%"
    elif column in (intensity.SA, intensity.PGA, table.ACCELERATION):
        size, unit = GRAVITY, "g"
    else:
        size, unit = readable(min(np.max(values, where=np.isfinite(values), initial=0), 1e30), unit)
    if column == intensity.SA:
        return _Axis(
            f"Sa({result.period:.3g} s, {intensity.SPECTRAL_DAMPING:.0%})", unit, size, values / size
        )
    return _Axis(_TITLES.get(column, f"Peak {name.removeprefix('peak_')}"), unit, size, values / size)


def _percentile(values: np.ndarray, share: float) -> np.ndarray:
    """Along the last axis. It is always one of the values, so a collapse (inf) counts as the largest."""
    return np.percentile(values, share, axis=-1, method="inverted_cdf")


def _bands(strength: np.ndarray) -> list[np.ndarray]:
    """Runs of like intensity. The bands grow narrower towards the top, where the runs are few and matter."""
    order, count = np.argsort(strength), min(MOST_BANDS, len(strength) // LEAST_IN_BAND)
    spare = len(order) - count * LEAST_IN_BAND
    above = [round(spare * (n / max(count, 1)) ** 2) + n * LEAST_IN_BAND for n in range(count + 1)]
    return [order[len(order) - more : len(order) - fewer] for fewer, more in itertools.pairwise(above)][::-1]


def _at_most(values: np.ndarray, count: int) -> np.ndarray:
    return values[np.linspace(0, len(values) - 1, min(count, len(values))).round().astype(int)]
