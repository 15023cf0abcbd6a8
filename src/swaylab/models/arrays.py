"""A model's weights as named arrays. Each class spells its names out, so a rename cannot break a file."""

from collections.abc import Callable, Mapping
from typing import Any, TypeVar

import jax
import numpy as np

from swaylab.base.errors import InputError

# Arrays by their saved names, in nested dictionaries and lists.
Arrays = dict[str, Any]
Tree = TypeVar("Tree")


def flattened(arrays: Arrays) -> dict[str, np.ndarray]:
    """With dotted names, as in "layers.0.weight"."""
    leaves = jax.tree.leaves_with_path(arrays)
    return {jax.tree_util.keystr(path, simple=True, separator="."): leaf for path, leaf in leaves}


def restored(blank: Tree, named: Callable[[Tree], Arrays], saved: Mapping[str, np.ndarray]) -> Tree:
    """`blank` with each of its arrays replaced by the saved one of the name that `named` gives it."""
    names = {id(leaf): name for name, leaf in flattened(named(blank)).items()}
    return jax.tree.map(lambda leaf: stored(saved, names[id(leaf)], leaf.shape), blank)


def stored(saved: Mapping[str, np.ndarray], name: str, shape: tuple[int, ...]) -> np.ndarray:
    if name not in saved or saved[name].shape != shape:
        raise InputError(f"the model's array {name!r} is missing or misshapen; fit the study again")
    return saved[name]
