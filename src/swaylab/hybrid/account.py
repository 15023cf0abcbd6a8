"""A hybrid test in words: how it ended, and what became of each actuator's delay."""

from swaylab.hybrid.actuator import Actuator
from swaylab.hybrid.outcome import VIRTUAL, Outcome

UNMEASURED = "The laboratory gave no measured displacement, so the lag and the tracking error are unknown."
_COMPENSATORS = {
    "none": "no compensator",
    "ats": "the adaptive time series compensator (ATS)",
    "coupled-ats": "the adaptive time series compensator for coupled actuators",
}


def ending(outcome: Outcome) -> str:
    if stop := outcome.stop:
        return f"{stop[0].upper()}{stop[1:]}."
    return f"The test ran to its end, {outcome.history.time[-1]:.6g} s, with no trip."


def account(outcome: Outcome) -> list[str]:
    """A line for each actuator: its delay, its compensator, and the lag that was left."""
    actuators, lines = outcome.setup.actuators, []
    for number, (actuator, found) in enumerate(zip(actuators, outcome.actuator_criteria, strict=True), 1):
        name = "The actuator" if len(actuators) == 1 else f"Actuator {number}"
        rig = f"{_delay(actuator)} and {_COMPENSATORS[actuator.compensator]}"
        if outcome.laboratory == VIRTUAL:
            line = f"{name} has {rig}."
        else:
            line = f"{name}'s delay and compensator are the laboratory's own; it was rehearsed with {rig}."
        if (lag := found["J1"]) is not None:
            line += f" The lag that was left is {lag:z.2f} ms" + (", a lead." if round(lag, 2) < 0 else ".")
        lines.append(line)
    return lines + [UNMEASURED] * (not outcome.history.displacement_measured)


def _delay(actuator: Actuator) -> str:
    if not actuator.lag:
        return "no delay"
    return f"a delay of {1e3 * actuator.lag:.3g} ms" + " at low frequency" * bool(actuator.transfer)
