"""Networks that map a whole input history to the response, with no model of the structure."""

from swaylab.methods.papers.sequence.method import SequenceNetwork
from swaylab.methods.papers.sequence.model import SequenceModel

__all__ = ["SequenceModel", "SequenceNetwork"]
