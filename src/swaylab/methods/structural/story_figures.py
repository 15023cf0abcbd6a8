"""The report's account of each story: drifts, loops, and any law that was learned."""

from collections.abc import Mapping

import numpy as np

from swaylab.mechanics.response import respond
from swaylab.mechanics.springs.base import Spring
from swaylab.mechanics.structures.base import Structure
from swaylab.mechanics.structures.component import Component
from swaylab.model.display import Cell, Curve, Plot, Section, Shade, Table
from swaylab.model.readable import readable
from swaylab.records.record import Record, Signal

MOST_LOOPS = 12
# A learned law is drawn this far past the drifts that it was learned on.
BEYOND = 1.3


def residual_drift(drift: np.ndarray) -> float:
    """The mean over the last tenth of the record, tapered so that ringing averages out."""
    tail = drift[-max(1, len(drift) // 10) :]
    return float(np.average(tail, weights=np.hanning(len(tail) + 2)[1:-1]))


def story_sections(
    structure: Structure, responses: Mapping[str, Record], ranges: Mapping[str, float], relative: bool
) -> list[Section]:
    """`responses` hold the structure's `spring_outputs`, by the label of each record."""
    springs, sections = structure.springs(), []
    force_unit = "N/kg" if relative else "N"
    laws = [
        _law(spring, _title(prefix), ranges[f"{prefix}drift"], force_unit)
        for prefix, spring in springs.items()
        if ranges.get(f"{prefix}drift") and any(kind.hidden for kind in spring.declared().values())
    ]
    if laws:
        text = "Each spring alone, driven slowly. The training records never reached the shaded drifts."
        sections.append(Section("Learned force laws", laws, text))
    if responses:
        loops = [Section(label, _loops(list(springs), r, force_unit)) for label, r in responses.items()]
        text = "From the model, so also for stories with no sensor."
        sections.append(Section("Drifts and loops", [*_drifts(structure, responses), *loops], text))
    return sections


def _title(prefix: str) -> str:
    return prefix.replace(".", " ").strip().capitalize() or "Spring"


def _drifts(structure: Structure, responses: Mapping[str, Record]) -> list[Table | Plot]:
    stories = list(zip(structure.springs(), structure.heights, strict=True))
    peaks = {
        label: np.array([np.abs(response[f"{prefix}drift"].values).max() for prefix, _ in stories])
        for label, response in responses.items()
    }
    size, unit = readable(max(peak.max() for peak in peaks.values()), "m")
    columns = ["Record", "Where", f"Peak drift ({unit})", f"Residual drift ({unit})"]
    ratios = any(height for _, height in stories)
    rows: list[list[Cell]] = []
    for label, response in responses.items():
        for (prefix, height), peak in zip(stories, peaks[label], strict=True):
            drifts = [float(peak), residual_drift(response[f"{prefix}drift"].values)]
            shares = [100 * drift / height if height else None for drift in drifts] if ratios else []
            rows.append([label, _title(prefix), *(drift / size for drift in drifts), *shares])
    columns += ["Peak (% of height)", "Residual (% of height)"] * ratios
    table = Table(
        "Peak and residual drift", columns, rows, "Residual: the mean over the record's last tenth."
    )
    if len(stories) == 1:
        return [table]
    levels = np.arange(1, len(stories) + 1)
    curves = [Curve(label, peak / size, levels, "line-points") for label, peak in peaks.items()]
    return [table, Plot("Peak drift by story", f"Drift ({unit})", "Story", curves)]


def _loops(prefixes: list[str], response: Record, force_unit: str) -> list[Plot]:
    shown = prefixes[:: -(-len(prefixes) // MOST_LOOPS)]
    return [
        _force_plot(_title(p), response[f"{p}drift"].values, response[f"{p}force"].values, force_unit)
        for p in shown
    ]


def _law(spring: Spring, title: str, reached: float, force_unit: str) -> Plot:
    phase = np.linspace(0, 1, 241)
    if spring.has_memory:
        cycles = [share * np.sin(2 * np.pi * phase) for share in (0.25, 0.5, 0.75, 1, BEYOND)]
        drift = reached * np.concatenate(cycles)
    else:
        drift = reached * BEYOND * (2 * phase - 1)
    rig = Component(spring=spring, damping=0)
    channels = {**rig.default_inputs(), **rig.default_outputs()}
    path = Record({"displacement": Signal(drift, 1.0, quantity="displacement")})
    force = respond(rig, channels, path, "linear")["force"].values
    return _force_plot(title, drift, force, force_unit, reached)


def _force_plot(
    title: str, drift: np.ndarray, force: np.ndarray, force_unit: str, reached: float = 0
) -> Plot:
    length, length_unit = readable(np.abs(drift).max(), "m")
    size, unit = readable(np.abs(force).max(), force_unit)
    edge = reached / length
    spans = [(-BEYOND * edge, -edge), (edge, BEYOND * edge)] if reached else []
    curve = Curve("model", drift / length, force / size, tone="predicted")
    shades = [Shade("no data", *span) for span in spans]
    return Plot(title, f"Drift ({length_unit})", f"Spring force ({unit})", [curve], shades)
