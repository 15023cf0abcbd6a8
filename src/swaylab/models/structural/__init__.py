"""A structure as a model: what every method that finds physical parameters returns."""

from swaylab.models.structural.model import StructuralModel

__all__ = ["StructuralModel"]
