"""The structures, rigs and motions of the hybrid benchmarks."""

import csv
from dataclasses import replace

import numpy as np
from references import DATA

import swaylab
from swaylab import Actuator, Link, Loop, Record, Setup, Specimen
from swaylab.hybrid.partition import Partition
from swaylab.hybrid.shaking import Shaking
from swaylab.mechanics.structures.matrices import Matrices

YIELD_DRIFT = 0.008
MOUNTING = {"angle": "21.8 deg", "length_scale": 25}
BRACE = 46.76e6
MASSES = {1: 1.40e6, 2: 1.75e6}
# The paper's rig could not follow these motions, so its limits are wider here.
LIMITS = {"stroke": "25.4 mm", "max_velocity": "338.84 mm/s", "max_force": "200 kN"}


def braced_frame(model=2, factor=1.0, dt=0.02, **actuator):
    """The frame of Bas and Moustafa (2020), with its brace `factor` times as stiff as theirs."""
    mass = MASSES[model]
    frame = swaylab.Oscillator(
        mass=mass,
        damping=0.04 * np.sqrt(1120e6 * mass),
        spring="menegotto-pinto",
        stiffness=112e6,
        yield_force=112e6 * YIELD_DRIFT,
        hardening=0.01,
        r0=18,
    )
    return Setup(
        structure=frame,
        specimen=Specimen(stiffness=factor * BRACE, **MOUNTING),
        loop=Loop(dt=dt),
        actuator=Actuator(**LIMITS, **actuator),
        link=Link(length_unit="mm", force_unit="kN"),
    )


def with_yielding_brace(setup):
    """It yields at 10 mm of full-scale elongation."""
    stiffness = setup.specimen.spring.stiffness
    law = {"spring": "menegotto-pinto", "stiffness": stiffness, "yield_force": stiffness * 0.010 / 25}
    return replace(setup, specimen=Specimen(**law, hardening=0.1, **MOUNTING))


def three_story(case, **actuator):
    """The benchmark of Silva et al. (2020), with its nominal plant and its sensors' noise."""
    mass, ratio = {1: (1000, 0.05), 2: (1100, 0.04), 3: (1300, 0.03), 4: (1000, 0.03)}[case]
    stiffness = [
        [26054883.88, -23133938.88, 5937035.46],
        [-23133938.88, 32560774.19, -14419970.78],
        [5937035.46, -14419970.78, 9267275.51],
    ]
    frame = Matrices(
        mass_matrix=[mass] * 3,
        stiffness_matrix=stiffness,
        damping_model={"kind": "modal", "ratio": ratio},
        includes_specimen=True,
    )
    me, ce, ke, drive = 29.13, 114.2, 1.19e6, 2.1283e13
    loaded = np.polyadd(np.polymul([1, 3.3], [me, ce, ke]), [4.2297e6, 0])
    plant = np.polyadd(np.polymul([1, 425, 9.9976e4], loaded), [drive])
    rig = Actuator(
        rate=4096,
        transfer={"numerator": [1.0261 * drive], "denominator": plant.tolist()},
        displacement_noise=1.6e-5,
        force_noise=2.18,
        max_force=8900,
        stroke=0.007,
        **actuator,
    )
    specimen = Specimen(stiffness=ke, damping=ce, mass=me)
    return Setup(structure=frame, specimen=specimen, loop=Loop(dt=1 / 1024), actuator=rig)


def motion(values, dt, name):
    return Record.from_arrays({"ground": values}, dt, {"ground": "m/s2"}, name)


def el_centro():
    (signal,) = swaylab.read(DATA / "el-centro-1940" / "elcentro_chopra.csv").signals.values()
    return motion(np.pad(signal.values, (0, 1600 - len(signal.values))), signal.dt, "El Centro")


def peer_motions():
    """Twenty motions each to train, validate and test on, of at least 0.1 g and from different earthquakes.

    Each is scaled towards a ductility from 1 to 4 in the nominal frame; no scale depends on a surrogate.
    """
    folder = DATA / "peer-ground-motions"
    with (folder / "INDEX.csv").open() as index:
        rows = [row for row in csv.DictReader(index) if float(row["pga_g"]) >= 0.1]
    events = np.random.default_rng(0).permutation(sorted({row["event"] for row in rows}))
    splits, partition = {"test": [], "train": [], "validate": []}, Partition.of(braced_frame())
    for event in events:
        open_splits = [records for records in splits.values() if len(records) < 20]
        for row in (row for row in rows if row["event"] == event and open_splits):
            (signal,) = swaylab.read(folder / row["file"]).signals.values()
            open_splits[0].append(motion(signal.values, signal.dt, row["file"]))
    for name, records in splits.items():
        records, scales = records[:20], np.ones(len(records[:20]))
        shakings = [Shaking.of(record["ground"], 0.02) for record in records]
        for _ in range(2):
            scaled = [shaking.scaled(scale) for shaking, scale in zip(shakings, scales, strict=True)]
            peaks = [
                np.abs(found.motion).max() for found in partition.references(scaled, [1.0] * len(scaled))
            ]
            scales *= np.linspace(1, 4, len(records)) * YIELD_DRIFT / peaks
        splits[name] = [
            motion(x * r["ground"].values, r.dt, r.name) for r, x in zip(records, scales, strict=True)
        ]
    return splits
