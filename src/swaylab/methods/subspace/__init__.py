"""Modes from responses alone, by covariance-driven subspace identification."""

from swaylab.methods.subspace.survey import Survey, find_modes

__all__ = ["Survey", "find_modes"]
