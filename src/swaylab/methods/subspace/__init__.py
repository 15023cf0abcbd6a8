"""Modes from responses alone, by covariance-driven subspace identification."""

from swaylab.methods.subspace.results import MeasuredMode, Rejected, Survey
from swaylab.methods.subspace.survey import find_modes

__all__ = ["MeasuredMode", "Rejected", "Survey", "find_modes"]
