"""A building that shears, bends, overturns and twists, on a fixed, flexible or isolated base."""

from swaylab.mechanics.structures.building.structure import Building

__all__ = ["Building"]
