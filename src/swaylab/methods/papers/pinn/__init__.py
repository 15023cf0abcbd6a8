"""Physics-informed networks for oscillators and beams (Moradi et al., Buildings 13(3), 650, 2023)."""

from swaylab.methods.papers.pinn.method import Pinn
from swaylab.methods.papers.pinn.model import PinnModel, PlainNetworkModel

__all__ = ["Pinn", "PinnModel", "PlainNetworkModel"]
