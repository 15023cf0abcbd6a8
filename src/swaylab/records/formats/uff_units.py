"""Dataset 164 of a universal file: the units of the datasets after it."""

import math
import re
from typing import NamedTuple, Self

import numpy as np

from swaylab.base.errors import InputError
from swaylab.base.units import SI_UNITS, channel_unit
from swaylab.records.formats.fields import FETCH_AGAIN

_LENGTHS = ("m", "cm", "mm", "in", "ft")
_UNITS = {
    "displacement": _LENGTHS,
    "velocity": tuple(f"{length}/s" for length in _LENGTHS),
    "acceleration": tuple(f"{length}/s2" for length in _LENGTHS),
    "force": ("N", "mN", "kN", "daN", "lbf", "kgf", "kip"),
}


def _measures(unit: str, size: float) -> bool:
    meaning = channel_unit(unit)
    return meaning is not None and math.isclose(meaning.factor, size, rel_tol=1e-4)


class UnitSystem(NamedTuple):
    """How many of the file's units make a metre, and a newton."""

    length: float
    force: float

    @classmethod
    def of(cls, dataset: bytes) -> Self:
        fields = re.findall(rb"[-+]?\d*\.\d*(?:[de][-+]?\d+)?", dataset.partition(b"\n")[2].lower())
        factors = [float(field.replace(b"d", b"e")) for field in fields[:2]]
        if len(factors) < 2 or not all(0 < factor < math.inf for factor in factors):
            raise InputError(f"its dataset 164 gives no factors of length and force; {FETCH_AGAIN}")
        return cls(*factors)

    def applied(
        self, values: np.ndarray, label: str | None, quantity: str | None
    ) -> tuple[np.ndarray, str | None]:
        """A record's values and their unit, given the label on its own axis."""
        meaning = channel_unit(label)
        quantity = meaning.quantity if meaning else quantity
        if quantity is None or quantity not in _UNITS:
            return values, label
        size = 1 / (self.force if quantity == "force" else self.length)
        unit = next((unit for unit in _UNITS[quantity] if _measures(unit, size)), None)
        if label is None:
            return (values, unit) if unit else (size * values.astype(float), SI_UNITS[quantity])
        # Exporters write an SI dataset by default, and no system of units has g or volts.
        if size == 1 or _measures(label, size) or not meaning or re.fullmatch(r"(?i)m?g.?", label):
            return values, label
        # Either may be right, so the study must say.
        return values, f"{label} by its label, {unit or 'another'} by dataset 164"
