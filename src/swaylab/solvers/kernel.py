"""Compiling a small loop for speed. Every use of XLA's private attributes is in this file.

On a CPU, XLA dispatches each operation of a loop's body by itself, which costs more than small arrays do.
Two undocumented attributes make it compile the whole function as one kernel. Such a kernel can call no
library (no large matrix product, factorisation, sort or FFT), and a later XLA may drop the attributes.
So a plain `jit` twin takes over on other devices, under differentiation, and wherever the kernel fails.
"""

import os
from collections.abc import Callable
from typing import Any

import equinox as eqx
import jax
from jax.flatten_util import ravel_pytree

# By default XLA keeps to 256-bit vectors.
_OPTIONS: dict[str, Any] = {"compiler_options": {"xla_cpu_prefer_vector_width": 512}}


class Kernel:
    """`function`, compiled for each form of its arguments. Those that are no arrays are compiled in.

    With `arrays_only` every argument is an array, which makes a call quicker.
    """

    def __init__(self, function: Callable[..., Any], arrays_only: bool = False) -> None:
        jit: Any = jax.jit if arrays_only else eqx.filter_jit
        self.plain = jit(function)
        self.fused = jit(lambda *arguments: _as_one_kernel(function, arguments), **_OPTIONS)
        self._failed: set[Any] = set()

    def __call__(self, *arguments: Any) -> Any:
        if not available() or (self._failed and _form(arguments) in self._failed):
            return self.plain(*arguments)
        try:
            return jax.block_until_ready(self.fused(*arguments))
        except Exception:  # XLA has no one error for this; a fault of our own is raised again by the twin
            self._failed.add(_form(arguments))
            return self.plain(*arguments)

    def for_arguments(self, fusible: bool, *arguments: Any) -> Callable[..., Any]:
        """The one of the two that serves arguments of this form, for a caller that counts microseconds."""
        if fusible:
            self(*arguments)
        return self.fused if fusible and available() and _form(arguments) not in self._failed else self.plain


def available() -> bool:
    return jax.default_backend() == "cpu" and not os.environ.get("SWAYLAB_PLAIN_JIT")


def is_traced(tree: Any) -> bool:
    """Whether it is being differentiated or compiled by a caller, and so has no values yet."""
    return any(isinstance(leaf, jax.core.Tracer) for leaf in jax.tree.leaves(tree))


def _as_one_kernel(function: Callable[..., Any], arguments: tuple[Any, ...]) -> Any:
    from jax.experimental.xla_metadata import set_xla_metadata

    # XLA aborts on an operand that it finds unused, so all go in as one vector.
    arrays, static = eqx.partition(arguments, eqx.is_array)
    vector, unravel = ravel_pytree(arrays)
    outputs = jax.jit(lambda vector: function(*eqx.combine(unravel(vector), static)))(vector)
    return set_xla_metadata(outputs, xla_cpu_small_call="true", inlineable="false")


def _form(arguments: tuple[Any, ...]) -> Any:
    leaves, structure = jax.tree.flatten(arguments)
    return structure, tuple(leaf.shape if eqx.is_array(leaf) else leaf for leaf in leaves)
