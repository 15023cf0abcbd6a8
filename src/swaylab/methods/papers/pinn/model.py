"""What `pinn` returns: the identified structure with its networks, or plain networks alone."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from swaylab.base.errors import InputError, Notice, suggestion
from swaylab.mechanics.structures import structure_from_table
from swaylab.mechanics.structures.assembled import Assembled
from swaylab.methods.papers.networks.sine import SineLayer, SineNetwork
from swaylab.methods.papers.pinn.coordinate import Coordinate
from swaylab.methods.papers.pinn.equations import misplaced
from swaylab.models.base import Model
from swaylab.models.structural import StructuralModel
from swaylab.records.channels import Channels, outputs
from swaylab.records.record import Record, Signal
from swaylab.solvers.response import as_signals


@dataclass(frozen=True, eq=False)
class Networks:
    """One training record's networks, one for each mode, and the record's time step."""

    coordinates: Sequence[Coordinate]
    dt: float

    @property
    def clock(self) -> Record:
        """Over the record and the forecast."""
        start, end = self.coordinates[0].start, self.coordinates[0].end
        return Record({"time": Signal(np.zeros(int((end - start) / self.dt + 1e-6) + 1), self.dt, start)})

    def read(self, structure: Assembled, channels: Channels, clock: Record) -> Record:
        motions = np.array([coordinate(clock.time) for coordinate in self.coordinates])
        readings = np.einsum("odm,mdt->to", structure.output_map(channels), motions)
        return Record(as_signals(readings, channels, clock), clock.name)


@dataclass(frozen=True, eq=False, kw_only=True)
class WithNetworks(Model):
    structure: Assembled
    networks: Mapping[str, Networks]

    def network_motion(self, channels: Channels | None = None, record: str | None = None) -> Record:
        """What the networks themselves give over a training record, by default the first, and its forecast.

        `channels` may stand anywhere, and may measure other quantities than the sensors did.
        """
        record = next(iter(self.networks)) if record is None else record
        if record not in self.networks:
            raise InputError(f"{record!r} is not a training record; {suggestion(record, self.networks)}")
        asked = {name: c.model_copy(update={"role": "output"}) for name, c in (channels or {}).items()}
        for name, channel in asked.items():
            if problem := misplaced(channel):
                raise InputError(f"channels.{name}: {problem}")
        self.structure.check(asked)
        return self.networks[record].read(self.structure, asked or self.channels, self.networks[record].clock)

    def _pack_networks(self) -> tuple[dict[str, Any], dict[str, np.ndarray]]:
        data, arrays = {}, {}
        for record, (name, networks) in enumerate(self.networks.items()):
            modes = [[c.start, c.end, c.scale, len(c.hidden.layers)] for c in networks.coordinates]
            data[name] = {"dt": networks.dt, "modes": modes}
            for mode, coordinate in enumerate(networks.coordinates):
                arrays[f"network.{record}.{mode}.readout"] = coordinate.readout
                for depth, layer in enumerate(coordinate.hidden.layers):
                    arrays[f"network.{record}.{mode}.{depth}"] = np.vstack([layer.weight, layer.bias])
        return data, arrays


def _unpack_networks(data: Mapping[str, Any], arrays: Mapping[str, np.ndarray]) -> dict[str, Networks]:
    def coordinate(key: str, start: float, end: float, scale: float, depth: int) -> Coordinate:
        layers = [arrays[f"{key}.{index}"] for index in range(depth)]
        hidden = SineNetwork(tuple(SineLayer(layer[:-1], layer[-1]) for layer in layers))
        return Coordinate(hidden, arrays[f"{key}.readout"], start, end, scale)

    return {
        name: Networks(
            [coordinate(f"network.{r}.{m}", *mode) for m, mode in enumerate(own["modes"])], own["dt"]
        )
        for r, (name, own) in enumerate(data.items())
    }


@dataclass(frozen=True, eq=False, kw_only=True)
class PinnModel(StructuralModel, WithNetworks):
    """`simulate` integrates the identified equation; `network_motion` evaluates the networks."""

    kind = "pinn"

    def pack(self) -> tuple[dict[str, Any], dict[str, np.ndarray]]:
        networks, arrays = self._pack_networks()
        data, own = super().pack()
        return {**data, "networks": networks}, own | arrays

    @classmethod
    def unpack(cls, data: dict[str, Any], arrays: Mapping[str, np.ndarray], **shared: Any) -> Self:
        return super().unpack(data, arrays, networks=_unpack_networks(data["networks"], arrays), **shared)


@dataclass(frozen=True, eq=False, kw_only=True)
class PlainNetworkModel(WithNetworks):
    """Networks of time with no equation. They repeat the first training record, whatever the input."""

    kind = "plain-network"

    def predict(self, inputs: Record) -> Record:
        name, networks = next(iter(self.networks.items()))
        start = networks.coordinates[0].start
        clock = Record({"time": Signal(np.zeros(inputs.samples), inputs.dt, start)})
        readings = networks.read(self.structure, self.channels, clock).stack(outputs(self.channels))
        message = f"a plain network knows no equation: this is its motion in {name}, whatever the input"
        return Record(
            as_signals(readings, self.channels, inputs), inputs.name, (Notice("extrapolation", message),)
        )

    def pack(self) -> tuple[dict[str, Any], dict[str, np.ndarray]]:
        networks, arrays = self._pack_networks()
        return {"structure": self.structure.to_table(), "networks": networks}, arrays

    @classmethod
    def unpack(cls, data: dict[str, Any], arrays: Mapping[str, np.ndarray], **shared: Any) -> Self:
        networks = _unpack_networks(data["networks"], arrays)
        structure: Any = structure_from_table(data["structure"])
        return cls(structure=structure, networks=networks, **shared)
