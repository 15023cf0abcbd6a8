"""What each network found, beside the two least-squares baselines: for result.json and for the report."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from swaylab.methods.papers.story_network.roof_down import StoryFit, condition
from swaylab.methods.papers.story_network.signals import Signals
from swaylab.models.display import Curve, Plot, Section, Table
from swaylab.models.readable import readable
from swaylab.records.channels import MOTIONS
from swaylab.records.record import Record

CONSTANTS = {"mass": "kg", "damping": "N s/m", "stiffness": "N/m"}
SOLVERS = {"network": "Network", "linear": "Linear least squares", "cubic": "Cubic least squares"}


def details(
    stories: Sequence[StoryFit],
    baselines: Mapping[str, Sequence[StoryFit]],
    signals: Signals,
    records: Sequence[Record],
) -> dict[str, Any]:
    entries = []
    for index, story in enumerate(stories):
        shape = story.law.shape
        readings = {"slope": shape.slope, "secant": shape.secant, "weight": shape.weight}
        own = {key: float(story.scale * value) for key, value in readings.items() if value is not None}
        entries.append(
            {
                "network": _constants(story) | own,
                **{name: _constants(fits[index]) for name, fits in baselines.items()},
                "condition": min(condition(signals, index), 1e16),
                "span": list(shape.span),
                "signals": signals.origins[index],
            }
        )
    bands = {record.name: list(band) for record, band in zip(records, signals.bands, strict=True)}
    return {"stories": entries, "bands_hz": bands}


def section(stories: Sequence[StoryFit], details: Mapping[str, Any]) -> Section:
    numbered = list(enumerate(details["stories"], 1))
    solved = Table(
        "Each story's equation, solved three ways",
        ["Story", "By", *(f"{key.capitalize()} ({unit})" for key, unit in CONSTANTS.items()), "Residual (%)"],
        [
            [number, label, *(entry[name][key] for key in CONSTANTS), 100 * entry[name]["residual"]]
            for number, entry in numbered
            for name, label in SOLVERS.items()
        ],
        "The residual is a share of the story's shear. Only the baselines are given a formula.",
    )
    sources = Table(
        "Signals",
        ["Floor", *(quantity.capitalize() for quantity in MOTIONS), "Condition number"],
        [[number, *(entry["signals"][q] for q in MOTIONS), entry["condition"]] for number, entry in numbered],
        "A large condition number means that the mass is hard to tell from the stiffness.",
    )
    curves = [Section(f"Story {number}", _plots(story)) for number, story in enumerate(stories, 1)]
    text = f"One {details['architecture']} network a story, trained from the roof down."
    if details["refined"]:
        text += " These values were the start of a simulation-error fit, which gave the parameters above."
    return Section("Story networks", [solved, sources, *curves], text)


def _constants(story: StoryFit) -> dict[str, float]:
    return {**dict(zip(CONSTANTS, story.values[:3].tolist(), strict=True)), "residual": story.residual}


def _plots(story: StoryFit) -> list[Plot]:
    shape = story.law.shape
    low, high = shape.span
    drift = np.linspace(low, high, 251)
    # Force over drift is 0 / 0 at rest.
    drift = drift[np.abs(drift) > 1e-3 * np.ptp(drift)]
    force = story.scale * shape.force(drift)
    length, length_unit = readable(np.abs(drift).max(), "m")

    def plot(title: str, values: np.ndarray, unit: str) -> Plot:
        size, shown = readable(np.abs(values).max(), unit)
        curve = Curve("network", drift / length, values / size, tone="predicted")
        return Plot(title, f"Drift ({length_unit})", f"{title} ({shown})", [curve])

    return [
        plot("Spring force", force, "N"),
        plot("Secant stiffness", force / drift, "N/m"),
        plot("Nonlinear part", force - story.scale * shape.slope * drift, "N"),
    ]
