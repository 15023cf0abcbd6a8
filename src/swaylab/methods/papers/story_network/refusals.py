"""What the method cannot do, each with its remedy."""

from collections.abc import Sequence

import numpy as np

from swaylab.base.errors import InputError
from swaylab.mechanics.structures.base import Structure
from swaylab.mechanics.structures.shear_building import Stories
from swaylab.methods.papers.story_network.roof_down import Known, StoryFit, condition
from swaylab.methods.papers.story_network.signals import Signals

WORST_CONDITION = 1e3
RICHER_RECORDS = (
    "keep the start-up transient, or shake with a sweep, several frequencies or a broadband force, "
    "or give the mass"
)


def learnable(structure: Structure | None) -> Stories:
    if not isinstance(structure, Stories):
        raise InputError('story-network needs a [structure] of kind "shear-building" or "oscillator"')
    for key in ("damping_model", "p_delta"):
        if getattr(structure, key):
            raise InputError(f'structure.{key}: story-network cannot use it; remove it, or use "grey-box"')
    for prefix, spring in structure.springs().items():
        if spring.name not in ("linear", "neural") or "stiffness" not in spring.unknowns():
            raise InputError(
                f"structure.{prefix}spring: story-network learns the whole curve; leave out spring and "
                'stiffness, or use "grey-box"'
            )
    return structure


def check_excitation(signals: Signals, masses: Known, steady: bool) -> None:
    """Refuse records that cannot fix the masses. If `steady` they are one sine, however noisy."""
    for still in np.flatnonzero(np.ptp(signals.drift, axis=0) == 0):
        raise InputError(f"story {still + 1} never drifts; check the channels of its floors")

    forced = np.flatnonzero(signals.force.any(axis=0))
    lowest = forced[-1] + 1 if len(forced) else 0
    if lowest < len(masses) and all(mass is None for mass in masses[lowest:]):
        floors = "the roof" if lowest == len(masses) - 1 else f"one of floors {lowest + 1} to {len(masses)}"
        raise InputError(
            f"no measured force acts on the roof, so its story fixes only ratios; give the mass of {floors}, "
            "or force the roof"
        )

    # With no force on the roof, its story is solved per unit of its mass.
    for story, mass in enumerate(masses if lowest == len(masses) else masses[:-1]):
        if mass is None and (steady or condition(signals, story) > WORST_CONDITION):
            raise InputError(
                f"the records cannot tell the mass of floor {story + 1} from its stiffness, as under one "
                f"steady sine; {RICHER_RECORDS}"
            )


def check_signs(stories: Sequence[StoryFit]) -> None:
    """The highest story at fault is named, because those below inherit its error."""
    for number, story in reversed(list(enumerate(stories, 1))):
        mass, _, stiffness = story.values[:3]
        if not (mass > 0 and stiffness > 0):
            raise InputError(
                f"story {number} comes out with a negative {'stiffness' if mass > 0 else 'mass'}; check each "
                f"channel's sign, floor and frame; if they are right, {RICHER_RECORDS}"
            )
