"""First values for an oscillator with a linear or cubic spring, free or under measured forces."""

from collections.abc import Sequence

import numpy as np

from swaylab.estimation.starts import decays
from swaylab.estimation.starts.forced import forced_match
from swaylab.estimation.starts.view import LIGHT_DAMPING, Guesses, View, search_span, stated
from swaylab.estimation.weighted import WeightedRecord
from swaylab.mechanics.structures.shear_building import Oscillator
from swaylab.records.channels import Channels, inputs


def oscillator_guesses(
    oscillator: Oscillator, channels: Channels, targets: Sequence[WeightedRecord], output_map: np.ndarray
) -> Guesses:
    """Its `omega` is that of the motion, which for a cubic spring depends on the amplitude."""
    target = max(targets, key=lambda target: (np.count_nonzero(target.weights), len(target.measured)))
    view, parameters = View.of(target, output_map, np.ones(1)), oscillator.parameters()
    cubic = "cubic_stiffness" in parameters
    mass, stiffness = stated(oscillator.mass), stated(oscillator.spring.stiffness)
    expected = np.sqrt(stiffness / mass) if stiffness and mass and not cubic else None
    span = search_span(expected, not parameters["mass"].unknown and not parameters["stiffness"].unknown)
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
        abs(parameter.value) / per_mass[name]
        for name, parameter in parameters.items()
        if name in per_mass and not parameter.unknown and parameter.value
    ]
    scale = mass if not parameters["mass"].unknown else seen_mass or next(iter(known), mass or 1.0)
    scales = {
        **oscillator.spring.scales(scale * omega**2, amplitude),
        "damping": scale * 2 * LIGHT_DAMPING * omega,
        "initial.displacement": amplitude,
        "initial.velocity": amplitude * omega,
    }
    return Guesses([{name: scale * value for name, value in per_mass.items()}], scales, np.array([omega]))
