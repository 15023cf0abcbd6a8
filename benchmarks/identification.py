"""Accuracy and interval coverage of grey-box on generated records: yielding, sparse or decay."""

import sys
import time

import numpy as np
from support import markdown
from support.references import (
    DATA,
    covers,
    cramer_rao,
    free_decay,
    linear_building,
    opensees_building,
    with_noise,
)

import swaylab
from swaylab import Channel, Record

MOTIONS = [
    "el-centro-1940/RSN6_IMPVALL.I_I-ELC180.AT2",
    "el-centro-1940/RSN6_IMPVALL.I_I-ELC270.AT2",
    "peer-ground-motions/RSN1158_KOCAELI_DZC180.AT2",
    "peer-ground-motions/RSN1031_NORTHR_LV5000.AT2",
    "peer-ground-motions/RSN1063_NORTHR_RRS228.AT2",
]


def motions(peaks):
    for name, peak in zip(MOTIONS, peaks, strict=False):
        (signal,) = swaylab.read(DATA / name).signals.values()
        yield signal.values * peak / np.abs(signal.values).max(), signal.dt


def accelerometers(floors):
    channels = {f"a{floor}": Channel(unit="m/s2", at=floor, frame="absolute") for floor in floors}
    return {"ground": Channel(unit="m/s2", at="ground"), **channels}


def event(ground, dt, accelerations):
    return Record.from_arrays(
        {"ground": ground, **{f"a{n}": a for n, a in enumerate(accelerations.T, 1)}}, dt
    )


def yielding():
    mass, k, fy, c = [3e3, 3e3, 2e3], [1.2e6, 8e5, 6e5], [22e3, 16e3, 8e3], [5e3, 3.5e3, 2.5e3]
    for spring in ("bilinear", "bouc-wen", "menegotto-pinto"):
        random = np.random.default_rng(0)
        records = [
            event(ag, dt, with_noise(opensees_building(spring, mass, k, fy, c, ag, dt)[1], 0.05, random))
            for ag, dt in motions([1.5, 3.0, 4.5, 2.5, 4.0])
        ]
        began = time.perf_counter()
        building = swaylab.ShearBuilding(stories=3, mass=mass, spring=spring)
        fit = swaylab.fit(building, records[:3], accelerometers([1, 2, 3]), test=records[3:])
        seconds = time.perf_counter() - began
        errors = [
            max(abs(fit.parameters[f"story.{n}.{key}"].value / true - 1) for n, true in enumerate(truth, 1))
            for key, truth in (("stiffness", k), ("yield_force", fy))
        ]
        roof = min(score.r2 for score in fit.scores if (score.split, score.channel) == ("test", "a3"))
        yield [spring, *(f"{error:.2%}" for error in errors), f"{roof:.4f}", f"{seconds:.0f}"]


def sparse(draws=20):
    mass, k, c = [2e4] * 4 + [1.5e4], [3e7, 2.8e7, 2.4e7, 2e7, 1.4e7], [1e5, 9e4, 8e4, 7e4, 5e4]
    clean = [(ag, dt, linear_building(mass, k, c, dt, ag)[1]) for ag, dt in motions([1.0, 2.0])]
    truth = {f"story.{n + 1}.{key}": v[n] for key, v in (("stiffness", k), ("damping", c)) for n in range(5)}
    for case, ground_noise in (("on the floors", 0.0), ("on the floors and the ground", 0.05)):
        given = []
        for draw in range(draws):
            random = np.random.default_rng(draw)
            records = [
                event(with_noise(ag, ground_noise, random), dt, with_noise(a, 0.05, random))
                for ag, dt, a in clean
            ]
            fit = swaylab.fit(swaylab.ShearBuilding(stories=5, mass=mass), records, accelerometers([2, 5]))
            given += [covers(e, truth[name]) for name, e in fit.parameters.items() if e.low is not None]
        yield [case, len(given), f"{np.mean(given):.1%}", draws * len(truth) - len(given)]


def decay(draws=200):
    truth = np.array([2 * np.pi * 5, 0.005, 1e-3, 0.0])
    for periods, samples in ((3, 1000), (30, 1000), (300, 6000)):
        dt = periods / 5 / samples
        clean = free_decay(dt * np.arange(samples), *truth)
        bound = cramer_rao(dt * np.arange(samples), truth, 0.01 * np.sqrt(np.mean(clean**2))) / [2 * np.pi, 1]
        errors, covered = [], []
        for draw in range(draws):
            record = Record.from_arrays({"x": with_noise(clean, 0.01, np.random.default_rng(draw))}, dt)
            (mode,) = swaylab.fit(swaylab.Oscillator(), record, {"x": Channel(unit="m")}).modes
            errors.append([mode.frequency_hz.value - 5, mode.damping_ratio.value - truth[1]])
            covered.append([covers(mode.frequency_hz, 5), covers(mode.damping_ratio, truth[1])])
        ratios = np.sqrt(np.mean(np.square(errors), axis=0)) / bound
        yield [
            periods,
            *(f"{r:.2f}" for r in ratios),
            *(f"{share:.1%}" for share in np.mean(covered, axis=0)),
        ]


TABLES = {
    yielding: ["Spring", "Stiffness error", "Yield force error", "Worst roof R2, unseen", "Seconds"],
    sparse: ["5% noise", "Intervals given", "Covering the truth", "Flagged"],
    decay: [
        "Periods",
        "Frequency error / bound",
        "Damping error / bound",
        "Frequency covered",
        "Damping covered",
    ],
}

if __name__ == "__main__":
    for rows, columns in TABLES.items():
        if rows.__name__ in sys.argv[1:] or not sys.argv[1:]:
            markdown(columns, rows())
            print()
