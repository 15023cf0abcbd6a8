"""First values for a beam: in free vibration, under measured forces, or under crossing axles."""

from collections.abc import Sequence

import numpy as np

from swaylab.base.errors import InputError
from swaylab.base.units import GRAVITY
from swaylab.estimation.multistart import Start
from swaylab.estimation.output_misfit import OutputMisfit
from swaylab.estimation.problem import Problem
from swaylab.estimation.starts import decays
from swaylab.estimation.starts.crossing import Bank, Match
from swaylab.estimation.starts.forced import forced_match
from swaylab.estimation.starts.view import LIGHT_DAMPING, Guesses, View, search_span, stated
from swaylab.estimation.unknowns import of_record
from swaylab.estimation.weighted import WeightedRecord
from swaylab.mechanics.parameters import Parameter, Unknown
from swaylab.mechanics.structures.beam import Beam, Load
from swaylab.records.channels import Channels, inputs, outputs

# A free vibration is searched for this many modes, fitted or not, since any of them may be the strongest.
COMB = 8
# Distances between axles to try, in spans, where they are unknown.
SPACINGS = (0.05, 0.1, 0.2, 0.4)


def start(misfit: OutputMisfit, problem: Problem, random: np.random.Generator) -> Start:
    """From the peaks of its spectrum and, for its load, a bank of matched filters."""
    beam = misfit.structure
    assert isinstance(beam, Beam)
    guesses = beam_guesses(beam, misfit.channels, misfit.targets, problem.per_unit_mass)
    return Start(misfit.with_structure(beam, guesses.scales), guesses.candidates)


def beam_guesses(
    beam: Beam, channels: Channels, targets: Sequence[WeightedRecord], per_unit_mass: bool
) -> Guesses:
    if per_unit_mass and beam.load:
        raise InputError("structure: weighing a load needs the beam's true mass; give mass_per_length")
    if len(beam.unseen_modes(channels)) == beam.modes:
        raise InputError("channels: every sensor stands at a support, where no mode moves; check each `at`")
    views = [_view(beam, channels, target) for target in targets]
    liveliest = int(np.argmax([np.count_nonzero(view.signal) for view in views]))
    view, parameters = views[liveliest], beam.parameters()
    stiffness, mass = stated(beam.bending_stiffness), stated(beam.mass_per_length)
    # w_1 = per_root sqrt(EI / rhoA)
    per_root = (np.pi / beam.length) ** 2 * _factors(beam)[0]
    known = not parameters["bending_stiffness"].unknown and not parameters["mass_per_length"].unknown
    span = search_span(per_root * np.sqrt(stiffness / mass) if stiffness and mass else None, known)
    ratio, modal_mass, crossings = stated(beam.damping_ratio), None, None

    if inputs(channels):
        shapes = beam.shapes([channels[name].at for name in inputs(channels)])
        forces = targets[liveliest].record.stack(inputs(channels)) @ shapes
        first, seen_ratio, modal_mass, _ = forced_match(view.coarser(1, beam.modes), forces, *span)
        omega = first * view.ratios[: beam.modes]
    elif beam.load:
        seen_ratio = LIGHT_DAMPING
        omega = _first_under_load(beam, view, span, ratio or seen_ratio) * view.ratios[: beam.modes]
    else:
        omega, seen_ratio = _free_frequencies(view, span)
        omega = omega[: beam.modes]
    ratio = seen_ratio if ratio is None else ratio
    if beam.load:
        crossings = [_crossings(beam, each, omega[0], ratio) for each in views]
        _refuse_upward(beam, views[liveliest], omega[0], ratio, crossings[liveliest][0][1])
        modal_mass = modal_mass or _mass_from_known_axles(beam.load, *crossings[liveliest][0])

    squared = (omega[0] / per_root) ** 2
    if parameters["mass_per_length"].unknown:
        by_scale = 2 * modal_mass / beam.length if modal_mass else mass or 1.0
        mass = by_scale if parameters["bending_stiffness"].unknown else beam.bending_stiffness / squared
    values = {"mass_per_length": mass, "bending_stiffness": mass * squared, "damping_ratio": ratio}
    scales = {"damping_ratio": LIGHT_DAMPING}
    for mode, w in enumerate(omega):
        number = f".{mode + 1}" * (beam.modes > 1)
        scales[f"initial.displacement{number}"] = view.reach(mode, w)
        scales[f"initial.velocity{number}"] = w * view.reach(mode, w)
        values[f"frequency_factors{number}"] = _factors(beam)[mode]
    if crossings is None:
        return Guesses([values], scales, omega)

    scales |= {name: beam.length / 4 for name, found in parameters.items() if found.key == "offset"}
    scales["load.entry_time"] = min(crossings[liveliest][0][1].duration / 4, 2 / omega[0])
    candidates = [dict(values) for _ in range(max(map(len, crossings)))]
    for record, found in enumerate(crossings):
        for rank, candidate in enumerate(candidates):
            load = _load_values(beam.length, mass, *found[rank if rank < len(found) else 0])
            candidate |= {of_record(record, name): value for name, value in load.items()}
    return Guesses(candidates, scales, omega)


def _factors(beam: Beam) -> list[float]:
    return [stated(factor) or 1.0 for factor in beam.frequency_factors or (1.0,) * beam.modes]


def _view(beam: Beam, channels: Channels, target: WeightedRecord) -> View:
    modes = max(beam.modes, COMB)
    factors = np.pad(_factors(beam), (0, modes - beam.modes), "edge")
    output_map = beam.model_copy(update={"modes": modes}).output_map(channels)
    view = View.of(target, output_map, factors / factors[0] * np.arange(1, modes + 1) ** 2)
    if not view.signal.any():
        raise InputError(f"{target.record.name}: every response is dead ({', '.join(outputs(channels))})")
    return view


def _free_frequencies(view: View, span: tuple[float, float]) -> tuple[np.ndarray, float]:
    """Each mode's frequency, and the damping ratio of the strongest."""
    top = decays.strongest(view.signal, view.dt)
    lines, likeness = decays.spectrum(view.signal, view.dt, top.rate)

    def comb(first: float) -> np.ndarray:
        powers = np.zeros(len(view.ratios))
        for mode, omega in enumerate(first * view.ratios):
            near = np.abs(lines - omega) < 0.03 * omega + lines[1]
            powers[mode] = decays.power(likeness[near], view.pattern(mode, omega)).max(initial=0.0)
        return powers

    # Which mode is the strongest peak? Where two answers explain as much, the lower mode is the likelier.
    firsts = np.clip(top.omega / view.ratios, *span)
    firsts = firsts[(firsts > 1.5 * np.pi / view.duration) | (firsts == firsts[0])]
    first = max(firsts, key=lambda first: comb(first) @ view.ratios**-0.05)
    omega, found = first * view.ratios, []
    rest = view.signal
    for mode in np.argsort(-comb(first)):
        width = min(0.2, 0.8 / (mode + 1))
        low, high = omega[mode] * (1 - width), omega[mode] * (1 + width)
        if high < lines[-1]:
            found.append(decays.strongest(rest, view.dt, low, high, view.pattern(mode, omega[mode])))
            omega[mode], rest = found[-1].omega, decays.without(view.signal, view.dt, found)
    return (first * view.ratios if span[0] == span[1] else omega), max(top.damping_ratio, 0.002)


def _first_under_load(beam: Beam, view: View, span: tuple[float, float], ratio: float) -> float:
    if span[0] == span[1]:
        return span[0]
    peaks = decays.ringing(view.signal, view.dt, 3) or [2 * np.pi / view.duration]
    firsts = np.unique(np.clip([*peaks, *peaks[0] / view.ratios[1:3]], *span))
    return max(firsts, key=lambda first: _crossings(beam, view, first, ratio)[0][1])


def _between(parameter: Parameter, span: tuple[float, float]) -> tuple[float, float]:
    """`span`, within what the study says of a parameter."""
    if not parameter.unknown:
        return parameter.value, parameter.value
    low = span[0] if parameter.value.min is None else parameter.value.min
    high = span[1] if parameter.value.max is None else parameter.value.max
    return min(low, high), high


def _crossings(beam: Beam, view: View, omega: float, ratio: float) -> list[tuple[Bank, Match]]:
    """The best few, best first."""
    assert beam.load is not None
    parameters, axles = beam.parameters(), beam.load.axle
    slowest, fastest = _between(parameters["load.speed"], search_span(stated(beam.load.speed), False))
    entry = stated(beam.load.entry_time)
    entries = _between(parameters["load.entry_time"], (-np.inf, np.inf))
    if entry is not None:
        leeway = view.duration / 10
        entries = max(entries[0], entry - leeway), min(entries[1], entry + leeway)
    masses = np.array([stated(axle.mass) for axle in axles], float)
    masses = np.nan_to_num(masses, nan=1.0 if np.isnan(masses).all() else float(np.nanmean(masses)))
    given = np.array([stated(axle.offset) for axle in axles], float) / beam.length
    modes = int(np.clip(np.count_nonzero(omega * view.ratios < np.pi / view.dt), 1, beam.modes))

    found = []
    for spacing in SPACINGS if np.isnan(given).any() else SPACINGS[:1]:
        offsets = given.copy()
        for axle in np.flatnonzero(np.isnan(given)):
            offsets[axle] = offsets[axle - 1] + spacing if axle else 0.0
        bank = Bank(
            view.coarser(1, modes), omega, float(np.clip(ratio, 0.002, 0.9)), offsets, masses, entries
        )
        longest = beam.length / slowest if slowest else np.inf
        found += [(bank, match) for match in bank.scan(beam.length / fastest, longest)]
    return sorted(found, key=lambda pair: pair[1], reverse=True)[:4]


def _refuse_upward(beam: Beam, view: View, omega: float, ratio: float, best: Match) -> None:
    if best.share > 0.7:
        return
    turned = _crossings(beam, view._replace(signal=-view.signal), omega, ratio)[0][1]
    if turned.share > max(0.8, best.share + 0.2):
        raise InputError(
            "channels: the beam seems to rise under its load; up is positive, and so is tension below the "
            "neutral axis, so give scale = -1 to sensors that read the other way"
        )


def _mass_from_known_axles(load: Load, bank: Bank, match: Match) -> float | None:
    known = [not isinstance(axle.mass, Unknown) for axle in load.axle]
    return GRAVITY * bank.weights[known].sum() / bank.axle_weights(match)[known].sum() if any(known) else None


def _load_values(length: float, mass_per_length: float, bank: Bank, match: Match) -> dict[str, float]:
    values = {"load.speed": length / match.duration, "load.entry_time": match.entry}
    for number, (offset, weight) in enumerate(zip(bank.offsets, bank.axle_weights(match), strict=True), 1):
        values[f"load.axle.{number}.offset"] = offset * length
        values[f"load.axle.{number}.mass"] = weight * mass_per_length * length / 2 / GRAVITY
    return values
