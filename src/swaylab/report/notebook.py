"""The report's plots as one Plotly figure."""

from collections.abc import Sequence

import numpy as np
from plotly.graph_objects import Figure
from plotly.subplots import make_subplots

from swaylab.models.display import Plot
from swaylab.report.figures import literal, plot_figure
from swaylab.report.thinning import points_per_curve

# In pixels.
ROW, GAP, NAME = 260, 100, 22


def figure(plots: Sequence[Plot]) -> Figure:
    """One above the other, each with its own legend."""
    most_points = points_per_curve([len(curve.x) for plot in plots for curve in plot.curves])
    heights = [max(ROW, NAME * len(plot.y_names)) for plot in plots]
    total = sum(heights) + GAP * (len(plots) - 1)
    titles = [literal(plot.title) or " " for plot in plots]
    whole = make_subplots(
        len(plots), subplot_titles=titles, row_heights=heights, vertical_spacing=GAP / total
    )
    for row, plot in enumerate(plots, 1):
        drawn = plot_figure(plot, most_points, pack=lambda x: np.where(np.isfinite(x), x, np.nan))
        layout, legend = drawn["layout"], f"legend{row}" if row > 1 else "legend"
        for trace in drawn["data"]:
            listed = trace["showlegend"] and layout["showlegend"]
            whole.add_trace(trace | {"legend": legend, "showlegend": listed}, row, 1)
        for shape in layout["shapes"]:
            whole.add_vrect(**{k: v for k, v in shape.items() if k[0] != "y" and k != "type"}, row=row, col=1)
        whole.update_xaxes(layout["xaxis"], row=row).update_yaxes(layout["yaxis"], row=row)
        whole.update_layout({legend: {"y": whole.get_subplot(row, 1).yaxis.domain[1], "yanchor": "top"}})
    return whole.update_layout(template="plotly_white", height=total + 110, margin={"t": 50, "b": 60})
