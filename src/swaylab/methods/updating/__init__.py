"""Model updating: the default method, where there are measured modes or a model has parts."""

from swaylab.methods.updating.method import check_modes, is_updating, update

__all__ = ["check_modes", "is_updating", "update"]
