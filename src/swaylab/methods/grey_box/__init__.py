"""Output-error fits of a structure: the default method."""

from swaylab.methods.grey_box.method import GreyBox

__all__ = ["GreyBox"]
