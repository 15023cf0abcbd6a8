"""First values for an oscillator with a linear or cubic spring, free or under measured forces."""

from collections.abc import Sequence

import numpy as np

from swaylab.fitting.guesses import decays
from swaylab.fitting.guesses.forced import forced_match
from swaylab.fitting.guesses.view import TYPICAL_DAMPING, Guesses, View, search_span, stated
from swaylab.fitting.simulation_error import Target
from swaylab.mechanics.structures.shear_building import Oscillator
from swaylab.records.channels import Channels, inputs


def oscillator_guesses(
    oscillator: Oscillator, channels: Channels, targets: Sequence[Target], taps: np.ndarray
) -> Guesses:
    """Its `omega` is that of the motion, which for a cubic spring depends on the amplitude."""
    target = max(targets, key=lambda target: (np.count_nonzero(target.weights), len(target.measured)))
    view, slots = View.of(target, taps, np.ones(1)), oscillator.parameters()
    cubic = "cubic_stiffness" in slots
    mass, stiffness = stated(oscillator.mass), stated(oscillator.spring.stiffness)
    expected = np.sqrt(stiffness / mass) if stiffness and mass and not cubic else None
    span = search_span(expected, not slots["mass"].unknown and not slots["stiffness"].unknown)
    if inputs(channels):
        force = target.record.stack(inputs(channels)).sum(axis=1, keepdims=True)
        omega, ratio, seen_mass, _ = forced_match(view, force, *span)
    else:
        decay = decays.strongest(view.signal, view.dt, *span)
        omega, ratio, seen_mass = decay.omega, max(decay.damping_ratio, 0.002), None

    amplitude = view.reach(0, omega) * float(np.linalg.norm(view.signal, axis=1).max())
    # A cycle of amplitude A has the secant stiffness k + 3/4 k3 A^2.
    share = 0.0 if not cubic else 1.0 if stiffness == 0 else 0.2
    per_mass = {
        "mass": 1.0,
        "stiffness": (1 - share) * omega**2,
        "cubic_stiffness": share * omega**2 / (0.75 * amplitude**2),
        "damping": 2 * ratio * omega,
    }
    known = [
        abs(slot.value) / per_mass[name]
        for name, slot in slots.items()
        if name in per_mass and not slot.unknown and slot.value
    ]
    scale = mass if not slots["mass"].unknown else seen_mass or next(iter(known), mass or 1.0)
    sizes = {
        **oscillator.spring.sizes(scale * omega**2, amplitude),
        "damping": scale * 2 * TYPICAL_DAMPING * omega,
        "initial.displacement": amplitude,
        "initial.velocity": amplitude * omega,
    }
    return Guesses([{name: scale * value for name, value in per_mass.items()}], sizes, np.array([omega]))
