"""What buildings are usually like. It keeps the stories that no sensor parts from taking wild values."""

from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING

import numpy as np

from swaylab.mechanics.parameters import Parameter, Unknown
from swaylab.mechanics.priors import Expectation, ratios_by_mode
from swaylab.mechanics.structures.building.parts import Direction

if TYPE_CHECKING:
    from swaylab.mechanics.structures.building.structure import Building

# In the logarithm: the usual loss of stiffness from the first story to the last, and a story's own scatter.
TAPER, SCATTER = 0.6, 0.2
# A lower building keeps its sections for a few stories, and tapers less.
UNIFORM, TAPERED = 2, 10
# The first story often differs, and takes up what the foundation gives.
FIRST_SCATTER, FOUNDATION_SCATTER = 0.35, 1.0
MASS_SCATTER = 0.05
# So wide that only the records set a level.
ANY = 100.0


def expectations(building: "Building") -> Iterator[Expectation]:
    yield from _masses(building)
    stated = building.nominal().parameters()
    for direction in building.directions:
        yield from (_about(stated, usual) for usual in _stories(building, direction))
    ratios = building.parameters("damping").items()
    for direction in building.directions:
        if names := [name for name, ratio in ratios if ratio.family[:2] == ("modal_damping", direction)]:
            yield ratios_by_mode(names)


def _about(stated: Mapping[str, Parameter], usual: Expectation) -> Expectation:
    """Where every story has a value, as in a refit, the stories scatter about those and not a usual taper."""
    terms = {name: stated[name] for own in usual.sums for name in own}
    if any(parameter.unknown for parameter in terms.values()):
        return usual
    values = {name: np.log(p.value) if p.spec.positive else p.value for name, p in terms.items()}
    return usual._replace(mean=np.array([sum(w * values[n] for n, w in own.items()) for own in usual.sums]))


def _masses(building: "Building") -> Iterator[Expectation]:
    masses = building.parameters("mass")
    stated = {name: m.value.value for name, m in masses.items() if m.unknown and m.value.value is not None}
    if len(stated) > 1:
        # Ground shaking fixes only stiffness over mass, so the total is taken as stated.
        shares = {name: value / sum(stated.values()) for name, value in stated.items()}
        yield Expectation.of(shares, sum(shares[name] * np.log(stated[name]) for name in stated), 1e-3)
    if any(mass.value == Unknown() for mass in masses.values()):
        scatter = [MASS_SCATTER * (1 if mass.family[0] == "story" else 6) for mass in masses.values()]
        yield Expectation.profile([{name: 1.0} for name in masses], 0.0, ANY, 0.0, scatter)


def _stories(building: "Building", direction: Direction) -> Iterator[Expectation]:
    heights, parts = np.array(building.heights), building.parts(direction)
    prefixes = [f"story.{number}.{direction}." for number in range(1, len(heights) + 1)]
    level, tall = np.linspace(-0.5, 0.5, len(heights)), np.log(heights / heights.mean())
    first, taper = np.arange(len(heights)) == 0, np.interp(len(heights), [UNIFORM, TAPERED], [0, TAPER])

    springs = [{f"{prefix}stiffness": 1.0} for prefix in prefixes]
    if all(type(part.spring).declared()["stiffness"].positive for part in parts):
        yield Expectation.profile(
            springs, -taper * level - 1.5 * tall, ANY, 0.5, np.where(first, FIRST_SCATTER, SCATTER)
        )
        typical = {name: -1 / len(parts) for spring in springs for name in spring}
    else:
        return
    # Against the springs: k h H^2 is the EI that makes a cantilever about as flexible as they do.
    scale = np.log(heights.mean() * heights.sum() ** 2)
    for key, usual, foot in (
        ("bending_stiffness", 0.01, FIRST_SCATTER),
        ("overturning_stiffness", 2.0, FOUNDATION_SCATTER),
    ):
        if getattr(parts[0], key, None) is not None:
            sums = [{prefix + key: 1.0, **typical} for prefix in prefixes]
            yield Expectation.profile(
                sums, scale + np.log(usual) - taper * level, 2.0, 0.6, np.where(first, foot, 0.25)
            )
    if direction != "twist" and parts[0].eccentricity is not None and building.plan:
        width = building.plan[direction == "x"]
        yield Expectation.profile(
            [{f"{prefix}eccentricity": 1.0} for prefix in prefixes],
            0.0,
            0.12 * width,
            0.03 * width,
            0.015 * width,
        )
