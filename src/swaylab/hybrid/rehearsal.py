"""What can be known of a test before anything moves."""

from collections.abc import Iterator

import numpy as np

from swaylab.base.errors import Notice
from swaylab.hybrid.interlocks import Interlocks
from swaylab.hybrid.learner import Learner
from swaylab.hybrid.loop import History, run_unattended
from swaylab.hybrid.partition import Reference, by_specimen
from swaylab.hybrid.settings import Setup
from swaylab.hybrid.substructure import NumericalSubstructure
from swaylab.scoring.scores import nrmse

# The numerical substructure's own error, as NRMSE, that earns a warning.
TOLERATED = 0.01
# A specimen that moves by under this share of the largest displacement does so by rounding alone.
IDLE = 1e-9


def expected_travel(setup: Setup, steps: int, ideal: History, reference: Reference | None) -> np.ndarray:
    """A row for each nominal specimen: its displacement at each step, at laboratory scale."""
    elongation = by_specimen((reference or ideal).elongation[1:])
    return np.pad(elongation, [(0, 0), (0, steps - elongation.shape[1])]) / setup.length_scales[:, None]


def idle_specimens(setup: Setup, ideal: History) -> Iterator[Notice]:
    if not ideal.motion.any():
        return
    for index, command in enumerate(by_specimen(ideal.command * setup.length_scales)):
        if np.abs(command).max() <= IDLE * np.abs(ideal.motion).max():
            message = "does not move in the rehearsal; check its direction, and that of the ground's channel"
            yield Notice("idle-specimen", f"{setup.named('specimen', index)} {message}")


def own_error(setup: Setup, ideal: History, reference: Reference, integrated: bool) -> Iterator[Notice]:
    """`ideal` is the test with perfect actuators, so what error it has is the numerical substructure's."""
    errors = map(nrmse, by_specimen(reference.elongation[: ideal.steps + 1]), by_specimen(ideal.elongation))
    if not (error := max((error for error in errors if error > TOLERATED), default=0)):
        return
    found = f"even with a perfect actuator, is {100 * error:.3g}% (NRMSE) off the whole structure"
    if integrated:
        remedy = "shorten loop.dt, or train a surrogate for this step"
        yield Notice("coarse-step", f"KR-alpha at a step of {setup.loop.dt:g} s, {found}; {remedy}")
    else:
        yield Notice(
            "poor-fit", f"the surrogate, {found}; train it on this study, with motions like this one"
        )


def limits_passed(setup: Setup, ideal: History) -> Iterator[Notice]:
    if ideal.trip:
        yield Notice("limit", f"the rehearsal stops at {ideal.time[-1]:.4g} s: {ideal.trip}")
        return
    each = zip(setup.actuators, by_specimen(ideal.command), by_specimen(ideal.force), strict=True)
    for index, (actuator, command, force) in enumerate(each):
        for key, values, size, unit in [
            ("stroke", command, 1e-3, "mm"),
            ("max_velocity", np.diff(command, prepend=0) / setup.loop.dt, 1e-3, "mm/s"),
            ("max_force", force, 1e3, "kN"),
        ]:
            limit, peak = getattr(actuator, key), np.abs(values).max()
            if limit and peak > limit:
                when = ideal.time[np.argmax(np.abs(values) > limit)]
                yield Notice(
                    "limit",
                    f"the rehearsal passes {setup.named('actuator', index)}.{key} "
                    f"({limit / size:.4g} {unit}) at {when:.4g} s and peaks at {peak / size:.4g} {unit}, "
                    "so the test would trip; scale the motion down",
                )


def virtual_trip(setup: Setup, substructure: NumericalSubstructure, expected: np.ndarray) -> Iterator[Notice]:
    """Before a real test: the same one in the study's virtual laboratory, with its delay and noise."""
    history = run_unattended(
        setup, substructure, None, Interlocks(setup, expected), Learner.of(setup, expected)
    )
    if history.trip:
        yield Notice(
            "limit", f"in the virtual laboratory it trips at {history.time[-1]:.4g} s: {history.trip}"
        )
