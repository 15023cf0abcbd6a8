"""A building whose truth is known, what its sensors record in an earthquake, and how they go wrong."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace

import numpy as np
from real_motions import DT, between_samples
from references import with_noise
from scipy.interpolate import make_interp_spline

import swaylab

MILD_FAULTS = "logger-clock", "clocks", "gains", "spikes", "mid-shaking"
GROSS_FAULTS = "reversed", "swapped", "unit"


def accelerometer(at, **keys):
    return {"unit": "m/s2", "at": at, **({} if at == "ground" else {"frame": "absolute"}), **keys}


@dataclass(frozen=True, eq=False)
class Event:
    """`signals` are as recorded. The true `displacements` (relative to the ground) and `accelerations`
    (absolute) are (time, floor, axis) at the plan's centre; the axes are x, or x, y and twist.
    """

    name: str
    signals: dict
    channels: dict
    displacements: np.ndarray
    accelerations: np.ndarray
    # As a fit lists them. A late clock is positive.
    faults: tuple = ()

    @property
    def record(self):
        return swaylab.Record.from_arrays(self.signals, DT, name=self.name)

    def peak_drifts(self, direction="x"):
        """Story 1's is floor 1's motion from the ground channel, so on soil it has the slab's sway in it."""
        drifts = np.diff(self.displacements[..., "xy".index(direction)], axis=1, prepend=0)
        return np.abs(between_samples(drifts, 4)).max(axis=0)


@dataclass(frozen=True, eq=False)
class Case:
    """A fit may be told `heights`, `masses`, `plan` and `channels`. All the rest is truth."""

    label: str
    heights: np.ndarray
    masses: np.ndarray
    true_masses: np.ndarray
    frequencies: np.ndarray
    damping_ratios: np.ndarray
    respond: Callable = field(repr=False)
    # By their names in a fit's results, for a building that has such values.
    values: dict = field(default_factory=dict)
    plan: tuple | None = None
    # In place of one sensor on the ground and one on each floor.
    layout: dict | None = None
    damaged_story: int | None = None
    weak_story: int | None = None
    # A yielding frame as it would be if it stayed elastic.
    elastic: "Case | None" = field(default=None, repr=False)

    @property
    def stories(self):
        return len(self.heights)

    def channels(self, floors=None):
        floors = range(1, self.stories + 1) if floors is None else floors
        every = {"ground": accelerometer("ground")} | {f"floor{f}": accelerometer(int(f)) for f in floors}
        return self.layout or every

    def shake(self, ground, seed=0, floors=None, noise=0.05):
        """Noise is a share of each channel's RMS, the ground's too."""
        u, a = (x.reshape(len(ground), self.stories, -1) for x in self.respond(ground))
        channels, clean = self.channels(floors), []
        for channel in channels.values():
            axis, (x, y) = "xy".index(channel.get("direction", "x")), channel.get("plan", (0, 0))
            if channel["at"] == "ground":
                clean.append(ground.reshape(len(ground), -1)[:, axis])
            else:
                clean.append(a[:, channel["at"] - 1] @ [[1, 0, -y], [0, 1, x]][axis][: a.shape[2]])
        seed = np.atleast_1d(seed)
        noisy = with_noise(np.transpose(clean), noise, np.random.default_rng([3, *seed]))
        name = "-".join(["quake", *map(str, seed)])
        return Event(name, dict(zip(channels, noisy.T, strict=True)), channels, u, a)


def with_faults(event, kinds, seed=0):
    """`kinds` are among MILD_FAULTS, GROSS_FAULTS and "misplaced". Any but a pair may hit the ground too."""
    random = np.random.default_rng([4, *np.atleast_1d(seed)])
    signals, faults, first = dict(event.signals), list(event.faults), 0
    names = list(signals)
    floors = [name for name in names if event.channels[name]["at"] != "ground"]
    time = DT * np.arange(len(event.displacements))

    def spoil(name, fault, values, value=None):
        signals[name] = values
        faults.append({"channel": str(name), "fault": fault, "value": value})

    def delay(name, late):
        curve = make_interp_spline(time, signals[name], k=7)
        spoil(name, "clock", curve(np.clip(time - late, 0, time[-1])), late)

    for kind in [kinds] if isinstance(kinds, str) else kinds:
        one = names[random.integers(len(names))]
        lower = random.integers(len(floors) - 1)
        if kind == "logger-clock":
            late = random.choice([-1, 1]) * random.uniform(0.005, 0.05)
            for name in floors:
                delay(name, late)
        elif kind == "clocks":
            for name in floors:
                delay(name, random.uniform(-0.05, 0.05))
        elif kind == "gains":
            for name, gain in zip(names, random.uniform(0.9, 1.1, len(names)), strict=True):
                spoil(name, "gain", gain * signals[name], gain)
        elif kind == "spikes":
            for name in random.choice(names, 2, replace=False):
                spikes, count = np.zeros(len(time)), random.integers(1, 6)
                sizes = random.choice([-1, 1], count) * random.uniform(1, 10, count)
                spikes[random.integers(len(time), size=count)] = sizes * np.abs(signals[name]).max()
                spoil(name, "spike", signals[name] + spikes)
        elif kind == "mid-shaking":
            energy = np.cumsum(event.accelerations[:, -1, 0] ** 2)
            first = np.searchsorted(energy, random.uniform(0.15, 0.5) * energy[-1])
        elif kind == "reversed":
            spoil(one, "reversed", -signals[one])
        elif kind == "unit":
            factor = random.choice([1 / 9.80665, 9.80665, 100, 1 / 0.3048, 1 / 0.0254])
            spoil(one, "unit", factor * signals[one], factor)
        elif kind == "swapped":
            pair = floors[lower], floors[random.integers(lower + 1, min(lower + 3, len(floors)))]
            for name, values in zip(pair, [signals[name] for name in pair[::-1]], strict=True):
                spoil(name, "swapped", values)
        elif kind == "misplaced":
            # It is on the roof, whatever its label says.
            spoil(floors[lower], "misplaced", with_noise(event.accelerations[:, -1, 0], 0.05, random))
        else:
            raise ValueError(f"no fault is called {kind}")
    signals = {name: values[first:] for name, values in signals.items()}
    truth = {name: getattr(event, name)[first:] for name in ("displacements", "accelerations")}
    return replace(event, signals=signals, faults=tuple(faults), **truth)
