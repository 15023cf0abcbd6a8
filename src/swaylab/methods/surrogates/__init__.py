"""Learned stand-ins for the computed side of a hybrid test."""

from swaylab.methods.surrogates.deep_lstm import DeepLstm, DeepLstmModel
from swaylab.methods.surrogates.hybrid_surrogate import HybridSurrogate, HybridSurrogateModel

__all__ = ["DeepLstm", "DeepLstmModel", "HybridSurrogate", "HybridSurrogateModel"]
