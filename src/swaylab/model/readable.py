"""SI values in the units that an engineer would write them in."""

# For each SI unit, rising: (the smallest magnitude shown in it, its size in SI, its name).
_UNITS = {
    "m": [(0, 1e-6, "µm"), (1e-4, 1e-3, "mm"), (1, 1, "m")],
    "m/s": [(0, 1e-3, "mm/s"), (0.1, 1, "m/s")],
    "m/s2": [(0, 1e-3, "mm/s²"), (0.01, 1, "m/s²")],
    "kg": [(0, 1, "kg"), (1e3, 1e3, "t")],
    "kg/m": [(0, 1, "kg/m"), (1e3, 1e3, "t/m")],
}
_PREFIXES = [(0, 1, ""), (1e3, 1e3, "k"), (1e7, 1e6, "M"), (1e10, 1e9, "G")]
_SQUARES = str.maketrans("23", "²³")


def readable(magnitude: float, unit: str) -> tuple[float, str]:
    """The size in SI, and the name, of a unit that suits values of this magnitude in the SI `unit`."""
    choices = _UNITS.get(unit, [(0, 1, unit)])
    if unit.startswith("N") and not unit[1:2].isalpha():
        name = unit if "^" in unit or "." in unit else unit.translate(_SQUARES)
        choices = [(least, size, prefix + name) for least, size, prefix in _PREFIXES]
    _, size, name = next((choice for choice in choices[::-1] if abs(magnitude) >= choice[0]), choices[0])
    return size, name
