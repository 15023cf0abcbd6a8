"""When a `degrading` spring is OpenSees's Hysteretic material."""

import numpy as np

from swaylab.base.errors import InputError
from swaylab.base.precision import float64
from swaylab.mechanics.springs.degrading import Degrading

# Hysteretic wears by other rules, and pinches and unloads alike on both sides.
REQUIRED = {
    "strength_loss": 0,
    "reloading_loss": 0,
    "compression_stiffness_loss": 1,
    "compression_pinch_drift": 1,
    "compression_pinch_force": 1,
}
KEYS = [key for key in Degrading.model_fields if key not in REQUIRED]
LARGEST_DUCTILITY = 30


@float64
def require_match(spring: Degrading, prefix: str) -> None:
    refusal = f"{prefix}spring: OpenSees's Hysteretic matches a degrading spring only"
    if other := [f"{key} = {value}" for key, value in REQUIRED.items() if getattr(spring, key) != value]:
        raise InputError(f"{refusal} with {', '.join(other)}; state that in the study, and fit again")
    if spring.residual == 0 or spring.cap_ductility == 1:
        raise InputError(f"{refusal} if residual is above 0 and cap_ductility above 1; raise them a little")
    ductility = np.geomspace(1, LARGEST_DUCTILITY, 500)
    for side in map(spring.side, (False, True)):
        drift = float(side.strength) * ductility
        permanent = drift - np.asarray(spring.backbone(side, drift)) * ductility**spring.stiffness_loss
        if np.any(np.diff(permanent) < 0):
            raise InputError(
                f"{refusal} while more drift leaves more permanent set, and with stiffness_loss = "
                f"{spring.stiffness_loss:.3g} it does not; give stiffness_loss a lower max, and fit again"
            )
