"""A modal fit's start: the poles and gains that the search found, as a structure with unknowns."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from swaylab.base import progress
from swaylab.base.errors import InputError
from swaylab.estimation.multistart import Start
from swaylab.estimation.output_misfit import OutputMisfit
from swaylab.estimation.problem import Problem
from swaylab.estimation.unknowns import of_record
from swaylab.estimation.weighted import WeightedRecord
from swaylab.mechanics.parameters import UNKNOWN
from swaylab.mechanics.structures.modal import MAX_MODES, FittedMode, Modal, direct_paths
from swaylab.methods.modal.regression import ModalRegression, Poles
from swaylab.methods.modal.search import least_gain, search
from swaylab.methods.modal.softening import with_softening
from swaylab.records.channels import Interpolation, inputs
from swaylab.solvers.excitation import Excitation

# The search sees so many samples, and so many records that each have a start of their own.
MAX_SAMPLES, MAX_FREE_STARTS = 100_000, 6
# Past this many entries in the Jacobian of all records, the gains keep the search's values.
LARGEST_JACOBIAN = 3e7


class SignalSizes(NamedTuple):
    """The typical size of each column of the excitation, and of each output."""

    columns: np.ndarray
    outputs: np.ndarray


def start(misfit: OutputMisfit, problem: Problem, random: np.random.Generator) -> Start:
    given = misfit.structure
    assert isinstance(given, Modal)
    if given.mode:
        raise InputError('structure: a modal model is always fitted anew; give only kind = "modal" and modes')
    free_start, count = problem.options.initial == "fitted", len(inputs(misfit.channels))
    targets, paths = _searched(misfit.targets, free_start), direct_paths(misfit.channels)
    samples = [target.excitation.samples for target in targets]
    scales = SignalSizes(_typical(samples), _typical([target.measured for target in targets]))

    def regression(interpolation: Interpolation) -> ModalRegression:
        excitations = [
            Excitation.of(x / scales.columns, t.record.dt, interpolation)
            for t, x in zip(targets, samples, strict=True)
        ]
        measured = [target.measured / scales.outputs for target in targets]
        return ModalRegression(
            excitations, measured, count, paths, free_start, [target.skip for target in targets]
        )

    choices = {kind: regression(kind) for kind in problem.interpolations}
    with progress.task("Finding modes", given.modes or MAX_MODES) as advance:
        chosen, poles, residual = search(list(choices.values()), given.modes, advance)
    interpolation = next(kind for kind, candidate in choices.items() if candidate is chosen)

    order = np.lexsort((poles.omega, residual))
    poles = Poles(*(values[order] for values in poles))
    structure, values, sizes = _structure(chosen, poles, scales, residual[order], targets)
    unknown = [name for name in values if name in sizes]
    if misfit.size * len(unknown) > LARGEST_JACOBIAN:
        unknown = [name for name in structure.parameters("stiffness", "damping") if name in sizes]
    structure = structure.with_values(values | dict.fromkeys(unknown, UNKNOWN))
    structure = structure.with_free_start() if free_start else structure
    # An offset would also reach a support's integrated motion, which the excitation holds fixed.
    offsets = misfit.sensors if paths.shape[1] == count else {}
    searched = [target.interpolated(interpolation) for target in misfit.targets]
    misfit = replace(misfit.with_structure(structure, sizes), sensors=offsets, targets=searched)
    if given.linear:
        return Start(misfit, [values])
    motions = [
        np.concatenate(chosen.motions(w, zeta, mix[:, None])) for w, zeta, mix in zip(*poles, strict=True)
    ]
    return with_softening(
        misfit, values, [float(np.abs(z).max()) for z in motions], least_gain(chosen, poles, 2)
    )


def _searched(targets: Sequence[WeightedRecord], free_start: bool) -> list[WeightedRecord]:
    """All the records, or an even spread of them."""
    cut = [target.first(MAX_SAMPLES) for target in targets if target.weights.any()]
    excess = max(sum(len(t.measured) for t in cut) / MAX_SAMPLES, free_start * len(cut) / MAX_FREE_STARTS)
    return cut[:: max(1, int(np.ceil(excess)))]


def _typical(signals: Sequence[np.ndarray]) -> np.ndarray:
    size = np.mean([signal.std(axis=0) for signal in signals], axis=0)
    return np.where(size > 0, size, 1.0)


def _structure(
    regression: ModalRegression,
    poles: Poles,
    scales: SignalSizes,
    residual: np.ndarray,
    targets: Sequence[WeightedRecord],
) -> tuple[Modal, dict[str, float], dict[str, float]]:
    """A structure of the right size, its values in SI, and a size for each value that is worth fitting."""
    shapes, feedthrough = regression.gains(poles)
    values: dict[str, float] = {}
    sizes: dict[str, float] = {}

    def put(name: str, entries: np.ndarray, size: np.ndarray) -> None:
        """A complex entry becomes two real ones. A size of zero holds an entry at its value."""
        if np.iscomplexobj(entries):
            entries, size = np.ascontiguousarray(entries).view(float), np.repeat(size, 2)
        for number, (entry, own) in enumerate(zip(entries, size, strict=True), 1):
            key = f"{name}.{number}" if len(entries) > 1 else name
            values[key] = float(entry)
            sizes.update({key: float(own)} if own else {})

    columns = scales.columns[: regression.inputs]
    for index, (omega, ratio, mix) in enumerate(zip(*poles, strict=True)):
        prefix, free = f"mode.{index + 1}.", np.array([not residual[index]])
        put(f"{prefix}frequency", np.array([omega / (2 * np.pi)]), free)
        put(f"{prefix}damping_ratio", np.array([ratio]), free * max(ratio, 0.02))
        # Only the product of shape and participation counts, so the largest participation is held.
        driving = mix[: regression.inputs]
        largest = np.abs(driving).max(initial=0)
        put(f"{prefix}participation", driving / columns, (np.abs(driving) < largest) * largest / columns)
        put(f"{prefix}shape", shapes[index] * scales.outputs, np.abs(shapes[index]).max() * scales.outputs)
    direct = scales.outputs[:, None] / scales.columns
    put("feedthrough", (feedthrough * direct)[regression.paths], direct[regression.paths])

    if regression.free_start:
        starts = poles.participation[:, regression.inputs :]
        for key, parts in (("displacement", starts.real), ("velocity", starts.imag)):
            put(f"initial.{key}", np.zeros(len(starts)), np.abs(starts).max(axis=1))
            for target, own in zip(targets, parts.T, strict=True):
                put(of_record(target.index, f"initial.{key}"), own, np.zeros(len(own)))

    blank = {"participation": [0] * 2 * regression.inputs, "shape": [0] * 2 * len(scales.outputs)}
    modes = [FittedMode(residual=bool(flag), **blank) for flag in residual]
    return Modal(mode=modes, feedthrough=[0] * regression.paths.sum()), values, sizes
