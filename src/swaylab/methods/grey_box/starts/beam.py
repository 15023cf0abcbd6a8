"""A beam starts from the peaks of its spectrum, and its load from a bank of matched filters."""

import numpy as np

from swaylab.fitting.guesses.beam import beam_guesses
from swaylab.fitting.simulation_error import SimulationError
from swaylab.mechanics.structures.beam import Beam
from swaylab.methods.grey_box.search import Start
from swaylab.model.base import Problem


def start(error: SimulationError, problem: Problem, random: np.random.Generator) -> Start:
    beam = error.structure
    assert isinstance(beam, Beam)
    guesses = beam_guesses(beam, error.channels, error.targets, problem.relative)
    return Start(error.with_structure(beam, guesses.sizes), guesses.candidates)
