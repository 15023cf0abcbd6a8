"""What a surrogate learns from: responses of the whole structure, simulated here or recorded elsewhere."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from jaxtyping import Float

from swaylab.base.errors import InputError, Notice
from swaylab.estimation.problem import Problem
from swaylab.hybrid.laboratory import CallbackLaboratory
from swaylab.hybrid.partition import Partition
from swaylab.hybrid.problem import HybridProblem
from swaylab.hybrid.settings import Setup
from swaylab.hybrid.shaking import Shaking, at_steps, on_clock
from swaylab.mechanics.springs import Bilinear
from swaylab.methods.surrogates.base import Surrogate, direction, sole_specimen
from swaylab.records.channels import ground, inputs, outputs
from swaylab.records.record import Record
from swaylab.solvers.response import as_signals

FEWEST_RUNS = 24
AMPLITUDES = (0.5, 1.5)
# A motion is cut this many seconds after 98% of its energy has arrived.
TAIL = 2.0


@dataclass(frozen=True, eq=False)
class Run:
    """At each step of the test, at full scale. `elongation` is the specimen's."""

    shaking: Shaking
    motion: Float[np.ndarray, "time place"]
    elongation: np.ndarray
    force: np.ndarray

    @property
    def stiffness(self) -> float:
        """The specimen's mean tangent stiffness in this run."""
        moves = np.diff(self.elongation)
        return float(moves @ np.diff(self.force) / (moves @ moves))


def setup_of(problem: Problem) -> Setup:
    if not isinstance(problem, HybridProblem):
        raise InputError("a surrogate is trained on a hybrid study; add [specimen] and [loop] tables")
    sole_specimen(problem.setup)
    return problem.setup


def check(problem: Problem) -> None:
    setup, channels, name = setup_of(problem), problem.channels, ground(problem.channels)
    others = [channels[other].measures for other in inputs(channels) if other != name]
    if name is None or others not in ([], ["force"]) or not (others or problem.structure):
        raise InputError("channels: a surrogate's inputs are the ground's motion and the specimen's force")
    found = [channels[other] for other in outputs(channels)]
    places = [channel.at for channel in found]
    in_order = bool(found) and places in ([None], list(range(1, len(places) + 1)))
    if not in_order or any(c.measures != "displacement" or c.frame == "absolute" for c in found):
        raise InputError(
            "channels: a surrogate's outputs are each floor's displacement relative to the ground, from "
            "at = 1 upwards, or the specimen's elongation alone, with no at"
        )
    if not others and setup.structure and len(found) != setup.structure.dofs:
        raise InputError("channels: give the specimen's force too, or give only the ground")
    direction(channels, sole_specimen(setup))
    if problem.options.initial == "fitted":
        raise InputError("records.initial: a surrogate learns from records that start at rest")
    for record in problem.train:
        Shaking.of(record[name], setup.loop.dt)
        if not np.ptp(record.stack([name, *outputs(channels)]), axis=0).all():
            raise InputError(
                f"{record.name}: a channel never moves; remove the record, or check the channels"
            )


def is_recorded(problem: Problem) -> bool:
    return len(inputs(problem.channels)) == 2


def motions(problem: Problem) -> list[Shaking]:
    name, dt = str(ground(problem.channels)), setup_of(problem).loop.dt
    return [Shaking.of(record[name], dt, problem.options.interpolation) for record in problem.train]


def recorded(problem: Problem) -> list[Run]:
    """The training records themselves, which are at full scale."""
    setup = setup_of(problem)
    (force,) = set(inputs(problem.channels)) - {ground(problem.channels)}
    along, runs = direction(problem.channels, sole_specimen(setup)), []
    for record, shaking in zip(problem.train, motions(problem), strict=True):
        if record.dt > setup.loop.dt * (1 + 1e-6):
            raise InputError(f"{record.name} has a step of {record.dt:g} s; record it at loop.dt or finer")
        values = at_steps(record.stack([force, *outputs(problem.channels)]), record.dt, shaking)
        runs.append(Run(shaking, values[:, 1:], values[:, 1:] @ along, values[:, 0]))
        if not runs[-1].stiffness > 0:
            raise InputError(
                f"{record.name}: the specimen's force does not rise as it stretches; tension is positive, "
                f"so check specimen.story, or give channels.{force} scale = -1"
            )
    return runs


def specimen_warnings(runs: Sequence[Run], setup: Setup) -> Iterator[Notice]:
    """Whether the specimens of recorded runs vary enough, and are near the nominal one."""
    ratios = np.array([run.stiffness for run in runs]) / sole_specimen(setup).spring.initial_stiffness
    ratios /= sole_specimen(setup).length_scale
    if np.ptp(ratios) < 0.05 * ratios.max():
        yield Notice(
            "not-identifiable",
            "the specimen is equally stiff in every record, so its effect cannot be told from the "
            "structure's; add records with specimens some 25% softer and stiffer",
        )
    if not ratios.min() / 3 < 1 < 3 * ratios.max():
        yield Notice(
            "extrapolation",
            f"the records' specimens are about {np.median(ratios):.3g} times as stiff as [specimen] is at "
            "full scale; check the units and length_scale",
        )


def simulated(setup: Setup, shakings: Sequence[Shaking], factors: Sequence[float]) -> list[Run]:
    """With the nominal specimen's force times each factor."""
    references = Partition.of(setup).references(shakings, factors)
    return [Run(shaking, *reference) for shaking, reference in zip(shakings, references, strict=True)]


def varied(setup: Setup, shakings: Sequence[Shaking], spread: float, seed: int) -> list[Run]:
    """Each motion at one amplitude or more, each time with another specimen."""
    random = np.random.default_rng(seed)
    count = len(shakings) * math.ceil(FEWEST_RUNS / len(shakings))
    amplitudes = random.permutation(np.linspace(*AMPLITUDES, count))
    factors = random.permutation(np.linspace(1 - spread, 1 + spread, count))
    strong = [_strong_part(shaking) for shaking in shakings]
    scaled = [strong[run % len(strong)].scaled(amplitude) for run, amplitude in enumerate(amplitudes)]
    nominal = simulated(setup, scaled, factors.tolist())
    # With elastic specimens alone, the structure would never be seen at rest away from zero.
    typical = np.median([np.abs(run.elongation).max() for run in nominal]) / sole_specimen(setup).length_scale
    stiffness = sole_specimen(setup).spring.initial_stiffness
    spring = Bilinear(stiffness=stiffness, yield_force=stiffness * typical / 2, hardening=0.2)
    yielding = replace(setup, specimen=sole_specimen(setup).model_copy(update={"spring": spring}))
    return nominal + simulated(yielding, scaled[::3], factors[::3].tolist())


def model_fields(runs: Sequence[Run], problem: Problem) -> dict[str, Any]:
    """What every `Surrogate` keeps of its study and its training runs, but for the actuator."""
    setup, largest = setup_of(problem), np.max([np.abs(run.motion).max(axis=0) for run in runs], axis=0)
    return {
        # In a test the specimen supplies the force, so the model's one input is the ground.
        "channels": {name: c for name, c in problem.channels.items() if c.measures != "force"},
        "options": problem.options,
        "ranges": dict(zip(outputs(problem.channels), largest.tolist(), strict=True)),
        "specimen": sole_specimen(setup),
        "dt": setup.loop.dt,
    }


def replay(model: Surrogate, run: Run) -> Float[np.ndarray, "time place"]:
    """The model in closed loop with the run's own specimen, as far as the run shows it."""
    scale, stiffness = model.specimen.length_scale, run.stiffness
    actuator = model.laboratory()

    def specimen(target: float, time: float) -> float:
        step, elongation = round(time / model.dt), scale * actuator.impose([target], time)[0].actual
        return (run.force[step] + stiffness * (elongation - run.elongation[step])) / scale**2

    return model.run(run.shaking, CallbackLaboratory(specimen))[0]


def replayed(model: Surrogate, runs: Sequence[Run], problem: Problem) -> list[Record]:
    """Each training record as `replay` gives it."""
    return [
        Record(
            as_signals(on_clock(replay(model, run), model.dt, record), model.channels, record), record.name
        )
        for run, record in zip(runs, problem.train, strict=True)
    ]


def _strong_part(shaking: Shaking) -> Shaking:
    energy = np.cumsum(shaking.sampled() ** 2)
    return shaking.first(int(np.searchsorted(energy, 0.98 * energy[-1])) + round(TAIL / shaking.dt))
