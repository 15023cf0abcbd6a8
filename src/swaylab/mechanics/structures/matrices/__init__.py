"""A linear structure given by its matrices: M (u'' + r ag) + C u' + K u = f."""

from swaylab.mechanics.structures.matrices.parts import Part
from swaylab.mechanics.structures.matrices.structure import Matrices

__all__ = ["Matrices", "Part"]
