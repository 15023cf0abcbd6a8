"""The task that the runner maps over the records: one record in, its modes out."""

from collections.abc import Sequence
from dataclasses import astuple, dataclass, replace
from typing import Any

import numpy as np

from swaylab.base.errors import InputError
from swaylab.base.units import SI_UNITS
from swaylab.estimation.results import Z95
from swaylab.methods.subspace import find_modes
from swaylab.methods.subspace.transients import short_burst
from swaylab.records import dates, entries
from swaylab.records.channels import Channels, RecordOptions, inputs, outputs
from swaylab.records.reading import with_step
from swaylab.records.record import Record
from swaylab.runner.checkpoints import Result, digest
from swaylab.runner.tracking.history import Identification
from swaylab.runner.tracking.sources import Source, date_in_name
from swaylab.runner.tracking.working import studied, unstudied

# An input is a transient if nine tenths of its energy lie within this share of the record.
TRANSIENT = 0.6
# Steady shaking of so many seconds is ambient. In less, the inputs are used if they explain this share of it.
AMBIENT_SECONDS, COHERENT = 200, 0.6
_ARRAYS = ("levels", "hertz", "deviation", "damping")


@dataclass(frozen=True)
class Identifier:
    """`channels` are a study's. With none, `wanted` may name those to use. `band` is in Hz."""

    channels: Channels
    options: RecordOptions
    wanted: Sequence[str] = ()
    band: tuple[float, float] | None = None

    def key(self) -> str:
        channels = [(name, channel.model_dump_json()) for name, channel in self.channels.items()]
        return digest(channels, self.options.model_dump_json(), self.wanted, self.band)

    def __call__(self, source: Source) -> Result:
        """The fields of an `Identification`, and `warnings`; or only why the record is `unreadable`."""
        try:
            return self._identify(source)
        except InputError as error:
            reason = str(error)
        # One odd record must not stop the rest.
        except (ArithmeticError, ValueError, MemoryError) as error:
            reason = f"its modes could not be computed ({type(error).__name__}: {error})"
        return {"unreadable": reason if source.label in reason else f"{source.label}: {reason}"}

    def _identify(self, source: Source) -> Result:
        read = with_step(replace(source.read(), name=source.label), self.options.dt)
        entry, options = source.entry, self.options
        if entry and entry.window:
            options = options.model_copy(update={"window": entry.window})
        channels: Channels = {}
        if self.channels:
            record, channels, dead = studied(
                read, entries.renamed(entry, self.channels) if entry else self.channels, options
            )
        else:
            record, dead = unstudied(read, self.wanted, options)
        names, driving = outputs(channels) or list(record.signals), inputs(channels)
        values = record.stack(names)
        if driving and _is_forced(record.stack(driving), values, record.dt):
            # It loads JAX, which a worker on ambient records is spared.
            from swaylab.runner.tracking.earthquakes import forced_modes

            found = forced_modes(record, channels, options.interpolation)
        else:
            found, driving = self._ambient_modes(values, record.dt), []
        low, high = self.band or options.band or (0, np.inf)
        hertz, deviation, damping, shapes = (
            x[(low <= found[0]) & (found[0] <= high)].tolist() for x in found
        )
        first = record[names[0]]
        return {
            "time": _time(record, source.label),
            "channels": names,
            "levels": _levels(values, record.dt).tolist(),
            "hertz": hertz,
            "deviation": deviation,
            "damping": damping,
            "shapes": shapes,
            "dead": dead,
            "inputs": driving,
            "unit": SI_UNITS.get(first.quantity or "", "") if first.unit else "",
            "warnings": [astuple(warning) for warning in record.warnings],
        }

    def _ambient_modes(self, values: np.ndarray, dt: float) -> tuple[np.ndarray, ...]:
        if short_burst(values, dt):
            raise InputError(
                "is a short forced transient, whose modes need its inputs; give a --study that puts the "
                'ground\'s channels at = "ground"'
            )
        modes = find_modes(values, dt, self.band).modes
        hertz = np.array([mode.frequency_hz.value for mode in modes])
        highs = np.array([mode.frequency_hz.high for mode in modes], float)
        damping = np.array([mode.damping_ratio.value for mode in modes])
        shapes = np.reshape([mode.shape for mode in modes], (len(modes), values.shape[1]))
        return hertz, (highs / hertz - 1) / Z95, damping, shapes


def identification(label: str, result: Result) -> Identification:
    fields: dict[str, Any] = {name: value for name, value in result.items() if name != "warnings"}
    fields |= {name: np.array(result[name], float) for name in _ARRAYS}
    fields["shapes"] = np.reshape(result["shapes"], (-1, len(result["channels"])))
    return Identification(label, **fields)


def _time(record: Record, label: str) -> float:
    signal = next(iter(record.signals.values()))
    stated = signal.event_epoch if signal.epoch is None else signal.epoch + signal.start
    return stated if stated is not None and dates.is_dated(stated) else date_in_name(label)


def _levels(values: np.ndarray, dt: float) -> np.ndarray:
    """Each channel's RMS, weighted towards its strong seconds: that of an earthquake's strong part."""
    width = int(np.clip(1 / dt, 2, len(values)))
    blocks = (values - values.mean(axis=0))[: len(values) // width * width]
    power = np.mean(blocks.reshape(-1, width, values.shape[1]) ** 2, axis=1)
    return np.sqrt(np.sum(power**2, axis=0) / power.sum(axis=0))


def _is_forced(driving: np.ndarray, values: np.ndarray, dt: float) -> bool:
    """Whether the inputs shake the structure, as against recording only their own noise or steady tremor."""
    from scipy.signal import spectrogram

    driving, values = ((x - x.mean(axis=0)) / x.std(axis=0) for x in (driving, values))
    energy = np.cumsum(np.sum(np.diff(driving, axis=0) ** 2, axis=1))
    if np.ptp(np.searchsorted(energy, np.array([0.05, 0.95]) * energy[-1])) < TRANSIENT * len(energy):
        return True
    if len(values) * dt >= AMBIENT_SECONDS:
        return False
    u, y = (
        spectrogram(x.T, window="hann", nperseg=len(x) // 5, noverlap=len(x) // 8, mode="complex")[
            2
        ].transpose(1, 2, 0)
        for x in (driving, values)
    )
    return bool(np.sum(np.abs(u @ np.linalg.pinv(u) @ y) ** 2) > COHERENT * np.sum(np.abs(y) ** 2))
