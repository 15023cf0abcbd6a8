"""Identify a structure from its vibration records, and predict its response to other shaking.

Start from `read`, `fit` and `simulate`. The `help` of each name has an example.
"""

import lazy_loader

# The names are in __init__.pyi. Each is imported when first used, because JAX takes seconds to load.
_public, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)


def __getattr__(name: str) -> object:
    if name == "__version__":
        from importlib import metadata

        return metadata.version(__name__)
    return _public(name)
