"""The hybrid tables of a study, and its ground motions."""

import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from swaylab.base.errors import InputError
from swaylab.estimation.problem import Problem
from swaylab.hybrid.actuator import Actuator
from swaylab.hybrid.mounting import Mounting
from swaylab.hybrid.partition import Partition
from swaylab.hybrid.problem import HybridProblem
from swaylab.hybrid.settings import Link, Loop, Setup
from swaylab.hybrid.specimen import Coupling, Specimen
from swaylab.hybrid.twins import Updating
from swaylab.mechanics.structures.assembled import Assembled
from swaylab.mechanics.structures.component import Component
from swaylab.models.structural import StructuralModel
from swaylab.records import entries, lookup
from swaylab.records.channels import Channel, Channels
from swaylab.records.record import Record
from swaylab.study.saving import load
from swaylab.study.study import Study

# What a fitted component leaves to the [specimen] table.
_MOUNTING = (*Mounting.model_fields, "angle", "length_scale", "mass")


def read_hybrid(study: Study) -> Setup:
    tables, structure = study.hybrid_tables, study.structure
    for name, example in (("specimen", 'stiffness = "46.76 kN/mm"'), ("loop", 'dt = "0.02 s"')):
        if name not in tables:
            raise InputError(f"a hybrid test needs a [{name}] table, with a key such as {example}")
    if structure is not None and not (isinstance(structure, Assembled) and structure.default_inputs()):
        raise InputError(
            f"a {structure.kind} cannot hold a specimen; use an oscillator, a building or matrices"
        )
    if study.earlier and study.per_unit_mass:
        raise InputError(f"structure.from: {study.earlier} was fitted with no known mass; give one and refit")
    specimens = [_specimen(table, place, study.folder) for place, table in _each(study, "specimen")]
    actuators = [Actuator.from_table(table, place) for place, table in _each(study, "actuator")]
    paired = isinstance(tables.get("actuator"), list) and len(specimens) + len(actuators) > 2
    return Setup(
        structure=structure,
        specimen=specimens if len(specimens) > 1 else specimens[0],
        loop=Loop.from_table(tables["loop"], "loop"),
        actuator=actuators if paired else next(iter(actuators), Actuator()),
        link=Link.from_table(tables.get("link", {}), "link"),
        coupling=tuple(Coupling.from_table(table, place) for place, table in _each(study, "coupling")),
        updating=Updating.from_table(tables["updating"], "updating") if "updating" in tables else None,
    )


def _each(study: Study, name: str) -> list[tuple[str, dict[str, Any]]]:
    """The tables of this name, each with what an error calls it."""
    given = study.hybrid_tables.get(name, [])
    return (
        [(name, given)] if isinstance(given, dict) else [(f"{name}.{n}", x) for n, x in enumerate(given, 1)]
    )


def _specimen(table: dict[str, Any], place: str, folder: Path) -> Specimen:
    if "model" not in table:
        return Specimen.from_table(table, place)
    mounting = {key: value for key, value in table.items() if key != "model"}
    for key in mounting.keys() - set(_MOUNTING):
        raise InputError(f"{place}.{key}: beside model, give only {', '.join(_MOUNTING)}")
    path = folder / str(table["model"])
    model = load(path)
    if not isinstance(model, StructuralModel) or not isinstance(model.structure, Component):
        raise InputError(f'{place}.model: {path} holds no component; fit one with kind = "component"')
    law = {key: value for key, value in model.structure.to_table().items() if key not in ("kind", "initial")}
    return Specimen.from_table({**law, **mounting}, place)


def specimen_files(study: Study) -> list[Path]:
    return [study.folder / str(table["model"]) for _, table in _each(study, "specimen") if table.get("model")]


def ground_channels(channels: Channels) -> dict[str, Channel]:
    """Those at the ground, or else one that takes the only channel of a file."""
    named = {name: c for name, c in channels.items() if c.at == "ground"} or {"ground": Channel(at="ground")}
    for name, channel in named.items():
        quantity = channel.quantity or getattr(lookup.study_unit(name, channel), "quantity", "acceleration")
        named[name] = channel.model_copy(update={"role": "input", "quantity": quantity})
    return named


def ground_channel(study: Study | None) -> dict[str, Channel]:
    """The first of a study's `ground_channels`."""
    return dict([next(iter(ground_channels(study.channels if study else {}).items()))])


def holds_only_motions(study: Study) -> bool:
    return all(channel.at == "ground" for channel in study.channels.values())


def simulated_problem(study: Study, setup: Setup, scratch: Path | None) -> tuple[Problem, list[Record]]:
    """A study whose records are ground motions. Each gains the floors' motion with the nominal specimen."""
    if setup.structure is None:
        raise InputError(
            "give a [structure] to simulate, or [channels] of force and displacement to learn from"
        )
    partition, ground = Partition.of(setup), ground_channel(study)

    def responses(split: tuple[entries.RecordEntry, ...]) -> list[Record]:
        motions = [record for entry in split for record in _motions(entry, study, ground)]
        return partition.with_responses(motions, setup.loop.dt, study.options.interpolation)

    problem = HybridProblem(
        structure=partition.structure,
        channels={**ground, **partition.floor_channels},
        train=responses(study.train),
        options=study.options,
        scratch=scratch,
        setup=setup,
    )
    return problem, responses(study.test)


def _motions(entry: entries.RecordEntry, study: Study, channels: dict[str, Channel]) -> Iterator[Record]:
    """The entry's records. In a file with one channel, that is the ground, whatever its name."""
    (name,) = channels
    for path in entries.files(entry, study.folder):
        one = entry.model_copy(update={"file": os.fspath(path.absolute())})
        folder = study.folder.absolute()
        signals = list(entries.first_record(one, folder, channels).signals)
        if len(signals) == 1 and not entry.sources and channels[name].column is None:
            one = one.model_copy(update={"sources": {name: signals[0]}})
        yield from entries.load(one, folder, channels, study.options)
