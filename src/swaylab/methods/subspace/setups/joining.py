"""One shape from the parts that several setups measure."""

from collections.abc import Sequence

import numpy as np
from scipy.linalg import block_diag

from swaylab.methods.subspace.setups.setup import SEEN, Part

FLOOR = 0.1


def join(parts: Sequence[Part]) -> Part:
    """The shape at the places of all the parts that the references tie together.

    Each part is its setup's scale times the whole shape at its places. Both follow by generalised least
    squares, and the parts' covariances are carried through to first order.
    """
    parts, start, scales = max((_tied(part, parts) for part in parts), key=lambda found: len(found[1]))
    places, count = tuple(start), len(start)
    entries = np.array([places.index(place) for part in parts for place in part.places])
    owners = np.repeat(np.arange(len(parts)), [len(part.places) for part in parts])
    measured = np.concatenate([part.shape for part in parts])
    weights = block_diag(*map(_weights, parts))

    shape, scale, rows = np.array(list(start.values())), np.array(scales), np.arange(len(measured))
    for _ in range(6):
        jacobian = np.zeros((len(rows), count + len(parts)))
        jacobian[rows, entries], jacobian[rows, count + owners] = scale[owners], shape[entries]
        # The first part keeps its scale, since the whole has none of its own.
        gain = np.linalg.pinv(weights @ np.delete(jacobian, count, axis=1)) @ weights
        step = gain @ (measured - scale[owners] * shape[entries])
        shape, scale = shape + step[:count], scale + np.r_[0, step[count:]]
    errors = block_diag(*(part.covariance for part in parts))
    return Part(places, shape, gain[:count] @ errors @ gain[:count].T)


def _weights(part: Part) -> np.ndarray:
    """The covariance is itself estimated, so no mix of entries is trusted far beyond the others."""
    floor = FLOOR * np.mean(part.covariance.diagonal()) + 1e-8
    return np.linalg.inv(np.linalg.cholesky(part.covariance + floor * np.eye(len(part.places))))


def _tied(first: Part, parts: Sequence[Part]) -> tuple[list[Part], dict[str, float], list[float]]:
    """The parts that moving references lead to from `first`, a rough shape, and each part's scale in it."""
    tied, scales = [first], [1.0]
    shape = dict(zip(first.places, first.shape, strict=True))
    left = [part for part in parts if part is not first]
    for anchor in tied:
        for part in [part for part in left if _moves(part.at(anchor.places), anchor.at(part.places))]:
            shared = part.at(anchor.places)
            known = np.array([shape[place] for place in shared.places])
            scale = np.copysign(np.linalg.norm(shared.shape) / np.linalg.norm(known), shared.shape @ known)
            shape = dict(zip(part.places, part.shape / scale, strict=True)) | shape
            tied.append(part)
            scales.append(float(scale))
            left = [other for other in left if other is not part]
    return tied, shape, scales


def _moves(*references: Part) -> bool:
    return all(part.blur < SEEN**-2 for part in references)
