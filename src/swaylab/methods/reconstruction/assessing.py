"""From a screened record to an assessment: reconstruct each direction, and list what it shows."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

import numpy as np

from swaylab.base import progress
from swaylab.base.errors import InputError, Notice
from swaylab.base.units import SI_UNITS
from swaylab.estimation.faults import Fault
from swaylab.estimation.sensor_errors import delayed
from swaylab.estimation.starts.view import stated
from swaylab.mechanics.priors import Z95
from swaylab.mechanics.structures.building import Building
from swaylab.mechanics.structures.building.equations import ARM
from swaylab.methods.reconstruction import results
from swaylab.methods.reconstruction.assessment import Assessment
from swaylab.methods.reconstruction.bands import Banded, chance_above
from swaylab.methods.reconstruction.clocks import late_levels
from swaylab.methods.reconstruction.direction import STEPS, Reconstruction, reconstruct, slab_motion, twists
from swaylab.methods.reconstruction.doubts import doubts
from swaylab.methods.reconstruction.floor_spectra import floor_spectra
from swaylab.methods.reconstruction.frequency import Span
from swaylab.methods.reconstruction.levels import Measured, measured
from swaylab.methods.reconstruction.planar import KEYS, Planar
from swaylab.records.channels import Channels
from swaylab.records.record import Record, Signal

SHORTEST_S, FEWEST_SAMPLES, LONGEST_STEP = 4.0, 200, 0.1


def assessed(
    building: Building,
    record: Record,
    channels: Channels,
    thresholds: Mapping[str, np.ndarray],
    earlier: Building | None,
    faults: Sequence[Fault],
    warnings: Sequence[Notice],
) -> Assessment:
    """`thresholds` gives each limit as a drift of each story.

    An `earlier` fit gives the stories' proportions.
    """
    if record.samples < max(FEWEST_SAMPLES, SHORTEST_S / record.dt) or record.dt > LONGEST_STEP:
        raise InputError(
            f"is too short or too coarse; give the whole earthquake, with at least {SHORTEST_S:g} s, "
            f"{FEWEST_SAMPLES} samples and {1 / LONGEST_STEP:g} samples a second"
        )
    record, late = _on_time(record, channels, building, earlier)
    seen, heights, start = measured(record, channels, building), np.array(building.heights), record.time[0]
    sways = {name: sway for name, sway in seen.sways.items() if name != "twist"}
    with progress.task("Assessing", sum(STEPS + len(sway.floors) for sway in sways.values())) as advance:
        found = {d: reconstruct(_planar(building, earlier, d), sway, advance) for d, sway in sways.items()}
    stiffer = max((own.dynamics for own in found.values()), key=lambda dynamics: dynamics.omega[0])
    twist = twists(seen.sways["twist"], stiffer) if "twist" in seen.sways else None
    slabs = {direction: slab_motion(slab) for direction, slab in seen.slabs.items()}
    floors = {d: own.motion.displacements for d, own in found.items()}
    floors |= {d: floors[d].carried_by(slab) for d, slab in slabs.items()}

    drifts = [drift for d, own in found.items() for drift in _drifts(d, own, twist, building)]
    return Assessment(
        drifts=drifts,
        limits=[_chance(label, limit, drift) for label, limit in thresholds.items() for drift in drifts],
        displacements=[x for d, own in found.items() for x in _peaks(d, floors[d], own.sway.floors)],
        accelerations=[
            x for d, own in found.items() for x in _peaks(d, own.motion.accelerations, own.sway.floors)
        ],
        twists=[
            results.Twist(floor, float(np.abs(angle).max()), floor in seen.sways["twist"].floors)
            for floor, angle in enumerate([] if twist is None else twist.T, 1)
        ],
        isolators=[
            x for d, slab in slabs.items() for x in _peaks(d, slab, np.zeros(1), 0) if building.isolator
        ],
        frequencies=[_frequency(d, span, start) for d, own in found.items() for span in own.sliding],
        softening=[
            results.Softening(
                d, **{key: span and _frequency(d, span, start) for key, span in own.phases.items()}
            )
            for d, own in found.items()
        ],
        spectra=[spectrum for d, own in found.items() for spectrum in _spectra(d, own)],
        checks=[check for d, own in found.items() for check in _checks(d, own, seen)],
        next_sensors=[
            results.NextSensor(d, int(own.motion.narrowing.argmax()) + 1, float(own.motion.narrowing.max()))
            for d, own in found.items()
            if own.motion.narrowing.any()
        ],
        sensors=[*faults, *late],
        warnings=[
            *warnings,
            *(fault.notice() for fault in late),
            *seen.warnings,
            *doubts(found, building, twist is not None),
        ],
        floors=_histories(record, found, floors, slabs, twist),
        heights=heights,
        thresholds=thresholds,
        directions=found,
    )


def _on_time(
    record: Record, channels: Channels, building: Building, earlier: Building | None
) -> tuple[Record, list[Fault]]:
    """Only accelerometers can be late against the ground's, and a base slab's are taken as they are."""
    seen, signals, faults = measured(record, channels, building), dict(record.signals), dict[str, Fault]()
    with progress.task("Checking the clocks", len(seen.sways)) as advance:
        for direction, sway in seen.sways.items():
            on = seen.channels[direction]
            absolute = all(channels[name].frame == "absolute" for names in on.values() for name in names)
            if direction != "twist" and absolute and not seen.slabs:
                for floor, late in late_levels(_planar(building, earlier, direction), sway).items():
                    faults |= {name: Fault(name, record.name, "clock", late) for name in on[floor]}
            advance(1)
    for name, fault in faults.items():
        values = delayed(record[name].values[:, None], -np.array([fault.value]), record.dt)
        signals[name] = replace(record[name], values=values[:, 0])
    return replace(record, signals=signals), list(faults.values())


def _planar(building: Building, earlier: Building | None, direction: str) -> Planar:
    given = [stated(level.mass) for level in (earlier or building).story]
    masses = np.array([mass or np.mean([x for x in given if x] or [1.0]) for mass in given], float)
    on_soil = building.soil is not None
    planar = Planar.of(np.array(building.heights), masses, on_soil)
    if earlier is None or direction not in earlier.directions:
        return planar
    parts = earlier.parts(direction)
    flexure = [[getattr(part, key) or np.nan for part in parts] for key in KEYS[1:]]
    return planar.resembling(np.array([[part.spring.initial_stiffness for part in parts], *flexure], float))


def _drifts(
    direction: str, own: Reconstruction, twist: np.ndarray | None, building: Building
) -> Iterator[results.Drift]:
    drifts, levels, across = (
        own.motion.drifts,
        {0, *own.sway.floors.tolist()},
        "y" if direction == "x" else "x",
    )
    edges: list[tuple[float | None, str | None]] = [(None, None)] * len(building.heights)
    if twist is not None and building.plan:
        turned = ARM[direction] * building.plan[direction == "x"] / 2 * np.diff(twist, prepend=0)
        both = np.abs([drifts.values + turned, drifts.values - turned]).max(axis=1).T
        edges = [(float(pair.max()), "+-"[pair.argmax()] + across) for pair in both]
    rows = np.column_stack([drifts.peaks, drifts.low, drifts.high]).tolist()
    for story, ((value, low, high), (edge, side)) in enumerate(zip(rows, edges, strict=True), 1):
        ratio, sensed = value / building.heights[story - 1], {story - 1, story} <= levels
        yield results.Drift(story, direction, value, low, high, ratio, edge, sensed, side)


def _chance(label: str, limits: np.ndarray, drift: results.Drift) -> results.Exceedance:
    """The edge's range is the centre's, in proportion."""
    factor = drift.edge / drift.value if drift.edge and drift.value else 1.0
    chance = chance_above(limits[drift.story - 1], factor * drift.low, factor * drift.high)
    return results.Exceedance(label, drift.story, drift.direction, chance)


def _peaks(direction: str, banded: Banded, floors: np.ndarray, first: int = 1) -> Iterator[results.FloorPeak]:
    for floor, (value, low, high) in enumerate(
        np.column_stack([banded.peaks, banded.low, banded.high]).tolist(), first
    ):
        yield results.FloorPeak(floor, direction, value, low, high, floor in floors)


def _frequency(direction: str, span: Span, start: float) -> results.Frequency:
    middle = float(start + (span.start + span.end) / 2)
    return results.Frequency(direction, middle, span.end - span.start, span.value, span.low, span.high)


def _spectra(direction: str, own: Reconstruction) -> Iterator[results.Spectrum]:
    periods, values = floor_spectra(
        np.column_stack([own.sway.ground, own.motion.accelerations.values]), own.sway.dt
    )
    for floor, spectrum in enumerate(values.T.tolist()):
        yield results.Spectrum(
            floor, direction, periods.tolist(), spectrum, not floor or floor in own.sway.floors
        )


def _checks(direction: str, own: Reconstruction, seen: Measured) -> Iterator[results.Check]:
    for floor, check in own.checks.items():
        for name in seen.channels[direction][floor]:
            yield results.Check(
                name, floor, direction, check.r2(check.predicted), check.r2(check.interpolated)
            )


def _histories(
    record: Record,
    found: Mapping[str, Reconstruction],
    floors: Mapping[str, Banded],
    slabs: Mapping[str, Banded],
    twist: np.ndarray | None,
) -> Record:
    signals, clock = {}, next(iter(record.signals.values())).clock

    def add(name: str, quantity: str, banded: Banded, first: int = 1) -> None:
        for number, (values, deviations) in enumerate(
            zip(banded.values.T, banded.deviations.T, strict=True), first
        ):
            for end, side in (("", 0), (".low", -Z95), (".high", Z95)):
                own = Signal(values + side * deviations, quantity=quantity, unit=SI_UNITS[quantity])
                signals[name.format(number) + end] = own.on(clock)

    for direction, own in found.items():
        if direction in slabs:
            add(f"floor.{{}}.{direction}.displacement", "displacement", slabs[direction], 0)
        add(f"floor.{{}}.{direction}.displacement", "displacement", floors[direction])
        add(f"story.{{}}.{direction}.drift", "displacement", own.motion.drifts)
        add(f"floor.{{}}.{direction}.acceleration", "acceleration", own.motion.accelerations)
    for floor, angle in enumerate([] if twist is None else twist.T, 1):
        signals[f"floor.{floor}.twist"] = Signal(angle, unit="rad").on(clock)
    return Record(signals, record.name, simulated=True)
