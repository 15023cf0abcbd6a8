"""Simulation-error least squares: the default method."""

from swaylab.methods.grey_box.method import GreyBox

__all__ = ["GreyBox"]
