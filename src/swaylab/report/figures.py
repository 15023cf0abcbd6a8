"""Plots as the plain data that Plotly's script draws."""

import base64
import html
from itertools import cycle
from typing import Any

import numpy as np

from swaylab.model.display import Curve, Heatmap, Plot
from swaylab.report.thinning import keep_extremes

TONES = {"measured": "#39434e", "predicted": "#e2571e", "faint": "#b4bcc6"}
COLOURS = ["#1f6fb2", "#e2571e", "#1b9273", "#9656a8", "#c99700", "#46aed6", "#c2386b", "#6b7580"]
_MODES = {"line": "lines", "dashed": "lines", "points": "markers", "line-points": "lines+markers"}
MOST_CELLS = 400


def plot_figure(plot: Plot, most_points: int) -> dict[str, Any]:
    colours = cycle(COLOURS)
    traces = [
        _trace(curve, TONES[curve.tone] if curve.tone else next(colours), most_points)
        for curve in plot.curves
    ]
    layout = {
        "xaxis": _axis(plot.x_label, plot.log_x),
        "yaxis": _axis(plot.y_label, plot.log_y),
        "showlegend": len(traces) > 1,
        "shapes": [
            {
                "type": "rect",
                "x0": float(shade.low),
                "x1": float(shade.high),
                "yref": "paper",
                "y0": 0,
                "y1": 1,
                "layer": "below",
                "fillcolor": "rgba(120,135,150,0.13)",
                "line": {"width": 0},
                "label": {"text": _literal(shade.label), "textposition": "top center", "font": {"size": 11}},
            }
            for shade in plot.shades
            if np.isfinite([shade.low, shade.high]).all()
        ],
    }
    return {"data": traces, "layout": layout}


def heatmap_figure(heatmap: Heatmap) -> dict[str, Any]:
    rows, columns = (slice(None, None, len(axis) // MOST_CELLS + 1) for axis in (heatmap.y, heatmap.x))
    trace = {
        "type": "heatmap",
        "x": _packed(heatmap.x[columns]),
        "y": _packed(heatmap.y[rows]),
        "z": [_packed(row) for row in heatmap.z[rows, columns]],
        "colorscale": "Viridis",
        "colorbar": {"title": {"text": _literal(heatmap.z_label), "side": "right"}, "thickness": 12},
    }
    return {"data": [trace], "layout": {"xaxis": _axis(heatmap.x_label), "yaxis": _axis(heatmap.y_label)}}


def _trace(curve: Curve, colour: str, most_points: int) -> dict[str, Any]:
    x, y = keep_extremes(np.asarray(curve.x, dtype=float), np.asarray(curve.y, dtype=float), most_points)
    return {
        "type": "scatter",
        "name": _literal(curve.label),
        "showlegend": bool(curve.label),
        "mode": _MODES[curve.style],
        "x": _packed(x),
        "y": _packed(y),
        "line": {
            "color": colour,
            "width": 1.1 if len(x) > 100 else 1.8,
            "dash": "dash" if curve.style == "dashed" else "solid",
        },
        "marker": {"color": colour, "size": 4 if len(x) > 100 else 7},
    }


def _axis(label: str, logarithmic: bool = False) -> dict[str, Any]:
    return {"title": {"text": _literal(label)}, "type": "log" if logarithmic else "linear"}


def _literal(text: str) -> str:
    """Plotly reads tags in its labels, and entities too."""
    return html.escape(text, quote=False)


def _packed(values: np.ndarray) -> dict[str, Any]:
    """Evenly spaced values as a start and a step; others as bytes. What is not finite becomes a gap."""
    values = np.where(np.abs(values) < 1e38, values, np.nan)
    known = values[np.isfinite(values)]
    if len(known) == len(values) > 2:
        step = (values[-1] - values[0]) / (len(values) - 1)
        if np.allclose(np.diff(values), step, rtol=1e-6, atol=0):
            return {"start": float(values[0]), "step": float(step), "count": len(values)}
    # Single precision would lose small changes on top of a large value, such as a clock time.
    start = float(known[0]) if len(known) and abs(known[0]) > 10 * np.ptp(known) else 0.0
    return {"start": start, "bytes": base64.b64encode((values - start).astype("<f4").tobytes()).decode()}
