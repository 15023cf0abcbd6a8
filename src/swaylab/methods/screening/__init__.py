"""Checks of the sensors before a fit, by what the records show with no model of the structure."""

from swaylab.methods.screening.screen import Screened, screen

__all__ = ["Screened", "screen"]
