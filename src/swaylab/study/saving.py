"""Saving a model of any method, and opening it again."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from swaylab.base import atomic, overwriting
from swaylab.base.errors import InputError
from swaylab.estimation.results import Estimates
from swaylab.methods import model_class
from swaylab.models import container
from swaylab.models.base import Fit, Model
from swaylab.models.container import Manifest, SavedEstimate, SavedMode
from swaylab.records.channels import Channel, RecordOptions


def save(model: Model | Fit, path: str | os.PathLike[str]) -> None:
    """Write `model` to a .sway file, whole or not at all.

    >>> model = swaylab.load("results/model.sway")
    >>> swaylab.save(model, "copy.sway")
    """
    path = Path(path)
    overwriting.refuse_unless(overwriting.is_saved_model, [path], "swaylab.save")
    with atomic.staged(path.parent) as stage:
        write(model.model if isinstance(model, Fit) else model, stage / path.name)


def write(model: Model, path: Path, method: Mapping[str, Any] | None = None) -> None:
    """`method` is the study's table of that name, kept as a record of how the model was made."""
    own, arrays = model.pack()
    manifest = Manifest(
        kind=model.kind,
        model=own,
        channels={name: channel.to_table() for name, channel in model.channels.items()},
        records=model.options.to_table(),
        method=None if method is None else dict(method),
        ranges=dict(model.ranges),
        parameters={name: SavedEstimate.of(estimate) for name, estimate in model.estimates.items()},
        modes=[SavedMode.of(mode) for mode in model.modes],
    )
    container.write(path, manifest, {**arrays, "covariance": model.estimates.covariance})


def load(path: str | os.PathLike[str]) -> Model:
    """Open a model that `swaylab fit` or `save` wrote.

    >>> model = swaylab.load("results/model.sway")
    >>> sorted(model.parameters)
    ['damping', 'stiffness']
    """
    try:
        manifest, arrays = container.read(path)
        estimates = {name: saved.estimate() for name, saved in manifest.parameters.items()}
        return model_class(manifest.kind).unpack(
            manifest.model,
            arrays,
            channels={name: Channel.from_table(table, name) for name, table in manifest.channels.items()},
            options=RecordOptions.from_table(manifest.records, "records"),
            ranges=manifest.ranges,
            estimates=Estimates(estimates, arrays.pop("covariance")),
            modes=[saved.mode() for saved in manifest.modes],
        )
    except InputError as error:
        raise InputError(f"{path} cannot be opened: {error}") from None
    except OSError as error:
        raise InputError(f"{path} cannot be read: {error.strerror}; give the path of a model.sway") from None
    except (KeyError, ValueError) as error:
        detail = str(error).partition("\n")[0]
        raise InputError(
            f"{path} is damaged, cut short or not a swaylab model ({detail}); copy or fit it again"
        ) from None
