"""Which story lost stiffness? Fit a five-story building before and after the damage, and compare."""

import numpy as np

import swaylab

MASS = ["120 t", "120 t", "110 t", "110 t", "80 t"]
STIFFNESS = np.array([190e6, 170e6, 150e6, 120e6, 80e6])
CHANNELS = {"ground": swaylab.Channel(at="ground")}
CHANNELS |= {f"floor.{n}.acceleration": swaylab.Channel(at=n, frame="absolute") for n in range(1, 6)}


def record_of(stiffness, seed):
    """Stands in for swaylab.read("event.zip"): 20 s of shaking, with 5% noise on each floor."""
    random = np.random.default_rng(seed)
    ground = np.hanning(2001) * random.normal(size=2001)
    building = swaylab.ShearBuilding(stories=5, mass=MASS, stiffness=stiffness, damping="600 kN s/m")
    response = swaylab.simulate(
        building, swaylab.Record.from_arrays({"ground": ground}, 0.01, {"ground": "m/s2"})
    )
    signals = {"ground": ground}
    for name in list(CHANNELS)[1:]:
        clean = response[name].values
        signals[name] = clean + 0.05 * clean.std() * random.normal(size=len(clean))
    return swaylab.Record.from_arrays(signals, 0.01, dict.fromkeys(signals, "m/s2"))


unknown = swaylab.ShearBuilding(stories=5, mass=MASS)
before = swaylab.fit(unknown, record_of(STIFFNESS, seed=1), CHANNELS)
after = swaylab.fit(unknown, record_of(STIFFNESS * [1, 1, 0.9, 1, 1], seed=2), CHANNELS)
changes = swaylab.compare(before, after).changes

for story in range(1, 6):
    change = changes[f"story.{story}.stiffness"]
    print(f"story {story}: {change.value:+.1%} ({change.low:+.1%} to {change.high:+.1%})")
