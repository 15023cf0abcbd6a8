"""What ten times the work costs, warm and without start-up. `speed.py scaling` runs this."""

import resource

import numpy as np
from speed_cases import SCALES, Building, cpu_seconds, ground_record, one_core, shaking
from support import markdown
from support.references import with_noise

import swaylab
from swaylab.jobs.examples.three_story import BUILDING

FLOORS = {f"floor.{floor}.acceleration": floor for floor in (1, 2, 3)}


def scaling(files, scratch):
    records = [swaylab.read(file) for file in files]
    grounds = [(next(iter(record.signals.values())).values, record.dt) for record in records]

    def suite(stories=10, scales=SCALES.size, repeats=1):
        structure, factors = Building(stories).structure(), np.linspace(SCALES[0], SCALES[-1], scales)
        motions = [ground_record(np.tile(values, repeats), dt) for values, dt in grounds]
        return lambda: swaylab.suite(
            structure, motions, scratch / "scaling", scales=factors, drift_limits=[0.01]
        )

    def simulate(stories=10, count=1, repeats=1):
        structure = Building(stories).structure()
        motions = [shaking(seed, 0.4, repeats) for seed in range(3)] * count
        return lambda: [swaylab.simulate(structure, motion) for motion in motions]

    pairs = {
        "`suite`, 1,000 and 10,000 runs": (suite(), suite(scales=10 * SCALES.size)),
        "`suite`, 5 and 50 stories": (suite(5), suite(50)),
        "`suite`, each motion once and ten times over": (suite(), suite(repeats=10)),
        "`simulate`, 3 and 30 records": (simulate(), simulate(count=10)),
        "`simulate`, 5 and 50 stories": (simulate(5), simulate(50)),
        "`simulate`, 20 s and 200 s": (simulate(), simulate(repeats=10)),
    }
    with one_core():
        # The first of the repeats compiles.
        seconds = {
            label: (cpu_seconds(small, 3), cpu_seconds(large, 2)) for label, (small, large) in pairs.items()
        }
        base = cpu_seconds(fit(), 2)
        seconds["`fit`, 1 and 10 records"] = base, cpu_seconds(fit(count=10))
        seconds["`fit`, 20 s and 200 s"] = base, cpu_seconds(fit(repeats=10))
    print("\nTen times the work, on one core\n")
    markdown(
        ["Work", "Once (s)", "Ten times (s)", "Ratio"],
        [
            [label, f"{small:.3g}", f"{large:.3g}", f"{large / small:.1f}"]
            for label, (small, large) in seconds.items()
        ],
    )
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1000
    print(f"\nPeak memory of this process, the largest fits included: {peak:.0f} MB")


def fit(count=1, repeats=1):
    """The building of the three-story example, from floor accelerations with 5% noise."""
    train = []
    for seed in range(count):
        motion = shaking(seed, 0.5, repeats)
        floors = with_noise(
            swaylab.simulate(BUILDING, motion).stack(FLOORS), 0.05, np.random.default_rng(seed)
        )
        arrays = {"ground": motion["ground"].values, **dict(zip(FLOORS, floors.T, strict=True))}
        train.append(swaylab.Record.from_arrays(arrays, motion.dt, dict.fromkeys(arrays, "m/s2")))
    unknown = swaylab.ShearBuilding(
        stories=3, mass=[story.mass for story in BUILDING.story], spring="bouc-wen"
    )
    channels = {name: swaylab.Channel(at=floor, frame="absolute") for name, floor in FLOORS.items()}
    return lambda: swaylab.fit(unknown, train, {"ground": swaylab.Channel(at="ground"), **channels})
