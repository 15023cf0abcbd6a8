"""A frozen dataclass that JAX can look inside."""

import dataclasses
from abc import ABC
from typing import dataclass_transform

import jax


@dataclass_transform(frozen_default=True, eq_default=False, field_specifiers=(dataclasses.field,))
class Pytree(ABC):  # noqa: B024
    """Its arrays may change without compiling again, and all else is compiled in.

    An Equinox module would do, but costs a tenth of a millisecond at each call of a method.
    """

    def __init_subclass__(cls) -> None:
        jax.tree_util.register_dataclass(dataclasses.dataclass(frozen=True, eq=False)(cls))


# Marks a field that JAX must not look inside: `field(metadata=STATIC)`.
STATIC = {"static": True}
