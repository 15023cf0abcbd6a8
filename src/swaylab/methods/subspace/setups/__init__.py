"""Records that were made one after another, with some sensors moved between them and some left in place."""

from swaylab.methods.subspace.setups.campaign import Campaign
from swaylab.methods.subspace.setups.merging import merge_setups
from swaylab.methods.subspace.setups.setup import Setup

__all__ = ["Campaign", "Setup", "merge_setups"]
