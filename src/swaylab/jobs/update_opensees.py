"""Update the values from which a function builds an OpenSeesPy model."""

import math
import os
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from swaylab.base import units
from swaylab.base.errors import InputError, Notice, RunError
from swaylab.estimation.results import Estimate, Estimates
from swaylab.jobs.fit import check_folder, fit, write_fit
from swaylab.mechanics.parameters import Unknown
from swaylab.mechanics.structures.matrices import Matrices
from swaylab.mechanics.structures.matrices.matrix import factorised
from swaylab.mechanics.structures.matrices.parts import TOLERANCE
from swaylab.methods.grey_box import GreyBox
from swaylab.methods.updating.findings import with_start_of
from swaylab.models.base import Fit
from swaylab.records.channels import Channel, Channels
from swaylab.records.record import Record
from swaylab.study.opensees import Build, Snapshot, slopes, snapshot

RENEWALS = 10
# The matrices are renewed until those of the fit have the model's own energies to this share.
LINEAR = 2e-4
# In one renewal a value moves by at most this factor, since its slope holds only near by.
LONGEST_STEP = 1.6


def update_opensees(
    build: Build,
    values: Mapping[str, float | Unknown],
    sensors: Mapping[str, Sequence[int]],
    *,
    force_unit: str,
    length_unit: str,
    modes: Any = (),
    train: Record | Sequence[Record] = (),
    channels: Channels | None = None,
    output: str | os.PathLike[str] | None = None,
    damping_model: Any = None,
    **options: Any,
) -> Fit:
    """Fit the `values` with which `build(**values)` makes an OpenSeesPy model, to `modes`, records or both.

    Each value is positive, in the model's own units with time in seconds. It is expected between half and
    twice itself, unless it is an `Unknown` with a `value` and a `tolerance`. Each sensor is a node and a
    direction from 1. `channels` says more of those, or adds the ground. The fit's `parameters` hold the
    updated values under their own names.

    >>> def build(k: float) -> None:
    ...     import openseespy.opensees as ops
    ...     ops.model("basic", "-ndm", 1)
    ...     ops.node(0, 0.0), ops.fix(0, 1), ops.node(1, 0.0, "-mass", 2.0)
    ...     ops.uniaxialMaterial("Elastic", 1, k), ops.element("zeroLength", 1, 0, 1, "-mat", 1, "-dir", 1)
    >>> fit = swaylab.update_opensees(  # doctest: +SKIP
    ...     build, {"k": 250.0}, {"roof": (1, 1)}, force_unit="kN", length_unit="m",
    ...     modes={"frequency (Hz)": [1.95], "roof": [1.0]},
    ... )
    """
    if output is not None:
        check_folder(Path(output))
    try:
        size = units.factor(force_unit, "N") / units.factor(length_unit, "m")
    except ValueError as error:
        raise InputError(f"force_unit and length_unit: {error}") from None
    stated = {name: _stated(name, given) for name, given in values.items()}
    if not stated:
        raise InputError("values: name at least one value to update")
    nominal, at = {name: value for name, (value, _) in stated.items()}, dict.fromkeys(stated, 1.0)
    here, first = snapshot(build, nominal), None
    placed = {name: c if isinstance(c, Channel) else Channel(**c) for name, c in (channels or {}).items()}
    for name, place in sensors.items():
        placed[name] = placed.get(name, Channel()).model_copy(update={"at": here.dof(place, name)})

    for _ in range(RENEWALS):
        parts, now = [], {name: at[name] * nominal[name] for name in at}
        for name, factor in at.items():
            mass, stiffness = (m if m is None else m * size / factor for m in slopes(build, now, name, here))
            own = {"mass_matrix": mass, "stiffness_matrix": stiffness, "slope_at": factor}
            parts.append({"name": name, "factor": {**stated[name][1], "start": factor}, **own})
        structure = Matrices(
            mass_matrix=size * here.mass,
            stiffness_matrix=size * here.stiffness,
            influence=here.influence(),
            part=parts,
            damping_model=damping_model,
        )
        found = fit(structure, train, placed, modes=modes, **options)
        first, fitted = first or found, {name: found.parameters[f"part.{name}.factor"].value for name in at}
        here = snapshot(build, {name: fitted[name] * nominal[name] for name in at})
        if linear := _departure(found.model.structure, here, size) < LINEAR:  # type: ignore[attr-defined]
            break
        at = {
            name: float(np.clip(fitted[name], f / LONGEST_STEP, f * LONGEST_STEP)) for name, f in at.items()
        }
        here = here if at == fitted else snapshot(build, {name: at[name] * nominal[name] for name in at})
    message = f"the values still moved after {RENEWALS} renewals of the matrices; start from these"
    found = replace(found, warnings=[*found.warnings, *[Notice("not-converged", message)] * (not linear)])
    found = _with_values(with_start_of(found, first or found), nominal)
    if output is not None:
        write_fit(found, GreyBox(), Path(output), "OpenSees model")
    return found


def _stated(name: str, given: float | Unknown) -> tuple[float, dict[str, Any]]:
    """A value as it is modelled, and what is expected of the factor on it."""
    hints = vars(given) if isinstance(given, Unknown) else {"value": given}
    value = hints["value"] or hints.get("start")
    if isinstance(value, str | None) or not 0 < value < math.inf:
        raise InputError(f"values.{name} must be a positive number in the model's units, not {value!r}")
    factor = {"value": 1.0, "tolerance": TOLERANCE}
    for key in ("min", "max", "tolerance"):
        if (hint := hints.get(key)) is not None:
            factor[key] = hint if isinstance(hint, str) and key == "tolerance" else float(hint) / value
    return float(value), factor


def _departure(fitted: Matrices, exact: Snapshot, size: float) -> float:
    """The largest share by which the fitted matrices miss the model's own energy, in some smooth shapes."""
    if (factors := factorised(exact.stiffness)) is None:
        raise RunError("the model is unstable at the fitted values; give them a min and a max")
    shapes = np.random.default_rng(0).normal(size=(fitted.freedoms, 12))
    shapes = factors.solve(exact.mass @ shapes)
    shapes = np.hstack([shapes, np.linalg.qr(factors.solve(exact.mass @ shapes))[0]])
    misses = []
    for key, matrix in (("mass_matrix", exact.mass), ("stiffness_matrix", exact.stiffness)):
        own, true = (np.sum(shapes * (m @ shapes), axis=0) for m in (fitted.whole(key) / size, matrix))
        misses.append(np.max(np.abs(own - true) / np.maximum(true, 1e-12 * true.max())))
    return float(max(misses))


def _with_values(found: Fit, nominal: Mapping[str, float]) -> Fit:
    """Each value leads the parameters, beside the factor on it."""
    estimates, values = found.parameters, {}
    rows = [list(estimates).index(f"part.{name}.factor") for name in nominal] + list(range(len(estimates)))
    for name, size in nominal.items():
        factor = estimates[f"part.{name}.factor"]
        low, high = (end and size * end for end in (factor.low, factor.high))
        values[name] = Estimate(size * factor.value, low, high)
    sizes = np.r_[list(nominal.values()), np.ones(len(estimates))]
    covariance = estimates.covariance[np.ix_(rows, rows)] * np.outer(sizes, sizes)
    return replace(
        found, model=replace(found.model, estimates=Estimates({**values, **estimates}, covariance))
    )
