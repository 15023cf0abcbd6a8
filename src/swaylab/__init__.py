"""Identify a structure from its vibration records, and predict its response to other shaking."""

import importlib
from typing import Any

# Each name is imported when first used, because JAX takes seconds to load.
_HOMES = {
    "base.errors": ["InputError", "RunError"],
    "records.record": ["Record"],
    "records.reading": ["read"],
    "records.channels": ["Channel"],
    "mechanics.parameters": ["Unknown"],
    "mechanics.springs": [
        *["Linear", "Cubic", "Bilinear", "BoucWen", "BoucWenClassic", "MenegottoPinto"],
        *["Neural", "NeuralHysteretic"],
    ],
    "mechanics.structures.shear_building": ["Oscillator", "ShearBuilding", "Story"],
    "mechanics.structures.component": ["Component"],
    "mechanics.structures.matrices": ["Matrices"],
    "mechanics.structures.beam": ["Beam"],
    "mechanics.structures.modal": ["Modal"],
    "models.base": ["Fit", "Model"],
    "hybrid.settings": ["Setup", "Specimen", "Actuator", "Loop", "Link"],
    "methods.grey_box": ["GreyBox"],
    "methods.papers.story_network": ["StoryNetwork"],
    "methods.papers.pinn": ["Pinn"],
    "methods.papers.sequence": ["SequenceNetwork"],
    "methods.surrogates.hybrid_surrogate": ["HybridSurrogate"],
    "methods.papers.deep_lstm": ["DeepLstm"],
    "study.saving": ["load", "save"],
    "jobs.inspect": ["inspect"],
    "jobs.modes": ["modes"],
    "jobs.fit": ["fit"],
    "jobs.simulate": ["simulate"],
    "jobs.compare": ["compare"],
    "jobs.suite": ["suite"],
    "jobs.export": ["export"],
    "jobs.hybrid": ["hybrid_test"],
    "jobs.lab": ["serve_lab"],
}
_HOME_OF = {name: home for home, names in _HOMES.items() for name in names}

__all__ = list(_HOME_OF)


def __getattr__(name: str) -> Any:
    if name not in _HOME_OF:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(importlib.import_module(f"{__name__}.{_HOME_OF[name]}"), name)


def __dir__() -> list[str]:
    return __all__
