"""The plots of a tracked structure. A browser draws long lines quickly, but only so many points."""

from typing import Any

import numpy as np

from swaylab.models.display import Curve, Plot, Shade, Style
from swaylab.runner.tracking.history import SHAKING
from swaylab.runner.tracking.result import Tracking
from swaylab.runner.tracking.summaries import along, runs_of

# A few events, years or minutes apart, are easier to see in a row than by date.
FEW = 50
MAX_POINTS, MAX_SHADES = 600, 40


def chart_plot(result: Tracking) -> Plot:
    assert result.chart
    chart, x = result.chart, _abscissa(result)
    judged = np.isfinite(chart.sizes)
    curves = [
        Curve("lasting change", x[judged], chart.sizes[judged], _style(result), "measured"),
        Curve("limit", x[[0, -1]], np.full(2, chart.limit), "dashed", "predicted"),
    ]
    outside = _some(np.any([judged & False, *chart.outside.values()], axis=0))
    for label, rows in (("outside the baseline's conditions", outside), ("alarm", _some(chart.alarms))):
        if len(rows):
            sizes = np.nan_to_num(chart.sizes[rows])
            curves.append(Curve(label, x[rows], sizes, "points", "predicted" if label == "alarm" else None))
    return _over_time(result, "Control chart", "Standard deviations", curves)


def departure_plot(result: Tracking) -> Plot:
    """Which modes have moved, and which way. A long history is shown by the medians of short stretches."""
    assert result.chart
    x, width, curves = _abscissa(result), len(result.records) // MAX_POINTS + 1, []
    for mode, residuals in zip(result.chart.watched, result.chart.residuals.T, strict=True):
        rows = np.flatnonzero(np.isfinite(residuals))
        stretches = rows[len(rows) % width :].reshape(-1, width)
        percent = 100 * np.expm1(np.median(residuals[stretches], axis=1))
        curves.append(Curve(f"mode {mode + 1}", x[stretches[:, -1]], percent, _style(result)))
    title = "Departure from the expected frequency" + f", as the median of {width} records" * (width > 1)
    return _over_time(result, title, "Change (%)", curves)


def frequency_plots(result: Tracking) -> list[Plot]:
    """All modes together, which shows crossings, and then each beside what the baseline predicts."""
    x, hertz, chart = _abscissa(result), result.history.hertz, result.chart
    found, style = np.isfinite(hertz).T, _style(result)
    each = [Curve(f"mode {n + 1}", x[rows], hertz[rows, n], style) for n, rows in enumerate(found)]
    plots = [_over_time(result, "All modes", "Frequency (Hz)", each)] * (len(each) > 1)
    for mode, measured in enumerate(each):
        curves = [Curve("found", measured.x, measured.y, style, "measured")]
        if chart and mode in chart.watched:
            expected = hertz[:, mode] / np.exp(chart.residuals[:, chart.watched.tolist().index(mode)])
            rows = np.isfinite(expected)
            curves.append(Curve("expected", x[rows], expected[rows], style, "predicted"))
        plots.append(_over_time(result, f"Mode {mode + 1}", "Frequency (Hz)", curves))
    return plots


def condition_history(result: Tracking) -> list[Plot]:
    plots = []
    for name, values in result.history.conditions.items():
        title, shaking = result.title_of(name), name == SHAKING
        curve = Curve(
            "", _abscissa(result), np.exp(values) if shaking else values, _style(result), "measured"
        )
        plots.append(_over_time(result, title[:1].upper() + title[1:], title, [curve], log_y=shaking))
    return plots


def condition_plots(result: Tracking, name: str) -> list[Plot]:
    history, chart, plots = result.history, result.chart, []
    conditions = {**history.conditions, **(chart.conditions if chart else {})}
    values, shown = conditions[name], np.exp if name == SHAKING else np.asarray
    early = np.arange(len(values)) < result.baseline
    alarms = chart.alarms if chart else early & False
    for mode, hertz in enumerate(history.hertz.T):
        fitted = []
        if chart and mode in chart.watched and name in chart.dependence.ranges:
            coefficients = chart.dependence.coefficients[:, chart.watched.tolist().index(mode)]
            others = chart.dependence.terms(conditions, len(values)) - along(chart, name, values)
            hertz = hertz / np.exp(others @ coefficients)
            grid = np.linspace(*chart.dependence.ranges[name], 200)
            fitted = [
                Curve(
                    "fitted",
                    shown(grid),
                    np.exp(along(chart, name, grid) @ coefficients),
                    tone="measured",
                )
            ]
        curves = []
        for label, flags, tone in (
            ("baseline", early, "faint"),
            ("later", ~early & ~alarms, None),
            ("alarm", alarms, "predicted"),
        ):
            if len(rows := _some(flags & np.isfinite(hertz + values))):
                curves.append(Curve(label, shown(values[rows]), hertz[rows], "points", tone))  # type: ignore[arg-type]
        if curves:
            plots.append(
                Plot(
                    f"Mode {mode + 1}",
                    result.title_of(name),
                    "Frequency (Hz)",
                    [*curves, *fitted],
                    log_x=name == SHAKING,
                )
            )
    return plots


def _is_dated(result: Tracking) -> bool:
    return len(result.records) > FEW and bool(np.isfinite(result.history.times).all())


def _abscissa(result: Tracking) -> np.ndarray:
    return 1000 * result.history.times if _is_dated(result) else np.arange(1.0, len(result.records) + 1)


def _style(result: Tracking) -> Style:
    return "line" if len(result.records) > FEW else "line-points"


def _over_time(result: Tracking, title: str, y_label: str, curves: list[Curve], **more: Any) -> Plot:
    x, dated = _abscissa(result), _is_dated(result)
    spells = runs_of(result.chart.alarms)[-MAX_SHADES:].tolist() if result.chart else []
    shades = [Shade("baseline", x[0], x[result.baseline - 1])]
    shades += [Shade("alarm" * int(end - first > len(x) / 20), x[first], x[end - 1]) for first, end in spells]
    return Plot(title, "Date" if dated else "Record", y_label, curves, shades, wide=True, dated=dated, **more)


def _some(flags: np.ndarray) -> np.ndarray:
    """The flagged rows, or a seeded sample of them: every so many would keep to one hour of the day."""
    return np.sort(np.random.default_rng(0).permutation(np.flatnonzero(flags))[:MAX_POINTS])
