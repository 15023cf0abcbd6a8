"""Following modes and raising alarms: on generated years, on three measured structures, and at scale.

python benchmarks/tracking.py [PART ...] [--draws N] [--records N] [--pyoma PYTHON]

Z24 is KU Leuven's, from the SIMCES project. Painter Street is the California Strong Motion Instrumentation
Program's. The hotel is CESMD's, as processed by Zhang, Liu and Sun, Engineering Structures 215 (2020) 110704.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import numpy as np
import psutil
from scipy.io import loadmat
from support import markdown, monitored
from support.ambient import ambient, shear_modes
from support.references import DATA

import swaylab
from swaylab.records.writing import write_table

# The defaults were settled on other seeds.
FIRST_SEED = 1000
# Half a year of baseline, a whole healthy year in which a sensor dies, and then the loss.
BASELINE, DIES, LOSS, DAYS = 180, 400, 545, 560
# A row has the right mode if its frequency is this close to that mode's.
RIGHT = 0.01

PAINTER = """
[channels]
bent_foot = { from = "chan3", at = "ground" }
east_ground = { from = "chan17", at = "ground" }
west_ground = { from = "chan20", at = "ground" }
deck_west = { from = "chan4" }
deck_bent = { from = "chan7" }
deck_east = { from = "chan9" }
"""
HOTEL = """
[channels]
ground = { unit = "cm", at = "ground" }
third = { unit = "cm/s2", column = 0 }
roof = { unit = "cm/s2", column = 1 }

[records]
dt = "0.02 s"

[[records.train]]
file = "FILE"
event_axis = 0
from = { ground = "input_tf", third = "target_Xdd_tf", roof = "target_Xdd_tf" }

[[records.train]]
file = "FILE"
event_axis = 0
from = { ground = "input_pred_tf", third = "target_pred_Xdd_tf", roof = "target_pred_Xdd_tf" }
"""
PYOMA = """
import sys, time, numpy
from pyoma2.algorithms import SSI
from pyoma2.setup import SingleSetup
values = numpy.load(sys.argv[1])
for uncertainty in (False, True):
    began = time.perf_counter()
    setup = SingleSetup(values, fs=100)
    setup.add_algorithms(SSI(name="ssi", method="cov", br=30, ordmax=50, step=2, calc_unc=uncertainty))
    setup.run_by_name("ssi")
    print("seconds", time.perf_counter() - began)
"""


def year_draw(seed, folder):
    """For each case: the share of records with the right mode (the worst mode's), false spells, and delay."""
    for loss, temperatures in ((0.01, True), (0.02, False)):
        truth = monitored.year(seed, DAYS, loss, LOSS, "local" if seed % 2 else "uniform")
        records = []
        for day, (hertz, shaking) in enumerate(zip(truth.hertz, truth.shaking, strict=True)):
            values = monitored.record([seed, day], hertz, shaking, dead=2 if day >= DIES else None)
            arrays = dict(zip(monitored.CHANNELS, values.T, strict=True))
            records.append(
                swaylab.Record.from_arrays(arrays, 0.05, dict.fromkeys(arrays, "m/s2"), f"day {day}")
            )
        table = folder / "weather.csv"
        write_table(
            table,
            ["record", "temperature (degC)"],
            zip([r.name for r in records], truth.temperature, strict=True),
        )
        found = swaylab.track(
            records, folder / "out", conditions=table if temperatures else None, baseline=BASELINE
        )
        hertz, alarms = found.history.hertz, found.chart.alarms
        errors = np.abs(hertz[:, :, None] / truth.hertz[:, None] - 1)
        # Each true mode is scored on the one track that follows it best.
        right = np.mean(errors < RIGHT, axis=0).max(axis=0).min()
        spells = int(np.sum(alarms[1:LOSS] & ~alarms[: LOSS - 1]))
        delay = int(np.argmax(alarms[LOSS:])) + 1 if alarms[LOSS:].any() else np.inf
        faults = [(fault.channel, fault.fault, fault.record) for fault in found.sensors]
        yield hertz.shape[1] == 4, right, spells, delay, faults == [("a3", "dead", f"day {DIES}")]


def year(folder, options):
    seeds = range(FIRST_SEED + options.skip, FIRST_SEED + options.skip + options.draws)
    draws = np.array([list(year_draw(seed, folder)) for seed in seeds])
    cases = ("1% loss, with temperatures", "2% loss, with none")
    markdown(
        [
            "Case",
            "Four modes",
            "Right mode: least, mean",
            "False spells in the healthy year",
            "Records to the alarm",
            "Only the dead sensor listed",
        ],
        (
            [
                case,
                f"{four.sum():.0f} of {len(four)}",
                f"{right.min():.1%}, {right.mean():.1%}",
                " ".join(f"{x:.0f}" for x in spells),
                " ".join(f"{x:.0f}" for x in delay),
                f"{sensor.sum():.0f} of {len(four)}",
            ]
            for case, (four, right, spells, delay, sensor) in zip(
                cases, draws.transpose(1, 2, 0), strict=True
            )
        ),
    )


def rate(folder, options):
    """Spells in 10,000 healthy records, where 5 are allowed, for several kinds of scatter."""

    def spells(baseline, kind, seed):
        random, size = np.random.default_rng(seed), (baseline + 10_000, 4)
        rows = np.arange(size[0])
        temperature = 10 + 8 * np.sin(2 * np.pi * rows / baseline) + 3 * monitored.alike(random, 0.9, size[0])
        scatter = monitored.alike(random, 0.9 if kind == "Alike (0.9)" else 0, size)
        if kind == "Slow drift":
            scatter = 0.8 * scatter + 0.6 * monitored.alike(random, 0.995, size)
        hertz = monitored.HERTZ * np.exp(np.outer(temperature, monitored.PER_DEGREE) + 0.003 * scatter)
        table = folder / "table.csv"
        write_table(
            table,
            ["record", "temperature (degC)", *(f"f{n} (Hz)" for n in range(4))],
            zip(rows, temperature, *hertz.T, strict=True),
        )
        return len(
            swaylab.track(
                frequencies=table, conditions=table, baseline=baseline, false_alarm_every=2000
            ).spells
        )

    seeds, baselines = range(FIRST_SEED, FIRST_SEED + options.draws), (100, 500, 2000)
    markdown(
        ["Scatter", *(f"Baseline of {count}" for count in baselines)],
        (
            [kind, *(f"{np.mean([spells(count, kind, seed) for seed in seeds]):.1f}" for count in baselines)]
            for kind in ("Independent", "Alike (0.9)", "Slow drift")
        ),
    )


def z24(folder, options):
    file = loadmat(DATA / "z24-frequencies" / "Z24Full2.mat")
    rows = np.arange(1, len(file["data"]) + 1)
    write_table(
        folder / "f.csv",
        ["record", *(f"f{n} (Hz)" for n in range(1, 5))],
        zip(rows, *file["data"].T, strict=True),
    )
    every = ["Z24_Tair", "Z24_TP", "Z24_TDT", "Z24_TDS", "Z24_TS", "Z24_TWN", "Z24_TWC"]

    def row(case, names):
        write_table(
            folder / "t.csv",
            ["record", *(f"{name} (degC)" for name in names)],
            zip(rows, *(file[name].ravel() for name in names), strict=True),
        )
        found = swaylab.track(
            frequencies=folder / "f.csv",
            conditions=folder / "t.csv" if names else None,
            baseline=3116,
            output=folder / "z24",
        )
        alarms = found.chart.alarms
        return [case, int(alarms[3116:3462].sum()), f"{alarms[3474:].mean():.1%}", found.alarms[0]]

    cases = {
        "Pavement temperature": ["Z24_TP"],
        "Air temperature": ["Z24_Tair"],
        "All seven": every,
        "None": [],
    }
    markdown(
        ["Conditions", "Alarms in rows 3117-3462", "Rows 3475-3932 in alarm", "First alarm"],
        (row(*case) for case in cases.items()),
    )


def events(found):
    shaking, hertz = np.exp(found.history.conditions["shaking"]), found.history.hertz
    markdown(
        ["Record", "Date", "Shaking (m/s2)", *(f"Mode {mode.mode} (Hz)" for mode in found.modes), "Alarm"],
        (
            [name, (date or "")[:10], f"{level:.3f}", *(f"{x:.2f}" for x in own), name in found.alarms]
            for name, date, level, own in zip(found.records, found.times, shaking, hertz, strict=True)
        ),
    )
    for mode in found.modes:
        print(mode)
    print(*found.warnings, sep="\n")


def painter(folder, options):
    (folder / "painter.toml").write_text(PAINTER)
    for baseline in (None, 9):
        print("Baseline:", baseline or "the default")
        events(
            swaylab.track(
                DATA / "painter-street-bridge",
                folder / "painter",
                study=folder / "painter.toml",
                baseline=baseline,
            )
        )


def hotel(folder, options):
    (folder / "hotel.toml").write_text(
        HOTEL.replace("FILE", (DATA / "san-bernardino-hotel" / "data_exp.mat").as_posix())
    )
    events(swaylab.track(output=folder / "hotel", study=folder / "hotel.toml", baseline=21))


def thousand(folder, options):
    """Twenty different CSV files, each linked under many names. Nothing is shared between their runs."""
    hertz, shapes = shear_modes(8, 1.2)
    (folder / "records").mkdir()
    for number in range(options.records):
        path = folder / "records" / f"{number:05}.csv"
        if number >= 20:
            os.link(path.with_stem(f"{number % 20:05}"), path)
            continue
        values = 1e-3 * ambient(FIRST_SEED + number, hertz, shapes)
        header = ",".join(["time (s)", *(f"floor{n} (m/s2)" for n in range(1, 9))])
        np.savetxt(
            path,
            np.c_[0.01 * np.arange(len(values)), values],
            ["%.2f", *["%.5e"] * 8],
            ",",
            header=header,
            comments="",
        )

    def run(case):
        began = time.perf_counter()
        command = [
            sys.executable,
            "-m",
            "swaylab",
            "track",
            folder / "records",
            "-o",
            folder / "many",
            "--json",
        ]
        with (folder / "result.json").open("w") as printed:
            child, peak = psutil.Popen(command, stdout=printed, stderr=subprocess.DEVNULL), 0
        while child.poll() is None:
            with suppress(psutil.Error):
                peak = max(peak, sum(each.memory_info().rss for each in [child, *child.children()]))
            time.sleep(0.1)
        found = " ".join(
            str(mode["found"]) for mode in json.loads((folder / "result.json").read_text())["modes"]
        )
        return [case, f"{time.perf_counter() - began:.1f}", peak // 2**20, found]

    markdown(
        [
            f"{options.records} records",
            "Seconds",
            "Peak memory of all processes (MB)",
            "Records that show each mode",
        ],
        map(run, ["First run", "Again"]),
    )


def one_record(folder, options):
    """From an array in memory. pyOMA2 stops at its poles: its modes are picked by hand."""
    values = ambient(FIRST_SEED, *shear_modes(8, 1.2))
    record, seconds = swaylab.Record.from_arrays({f"floor{n}": x for n, x in enumerate(values.T)}, 0.01), []
    for _ in range(6):
        began = time.perf_counter()
        swaylab.track(record)
        seconds.append(time.perf_counter() - began)
    rows = [["swaylab", f"{np.median(seconds[1:]):.2f}"]]
    if options.pyoma:
        np.save(folder / "values.npy", values)
        lines = subprocess.check_output(
            [options.pyoma, "-c", PYOMA, folder / "values.npy"], text=True, stderr=subprocess.DEVNULL
        ).splitlines()
        times = [f"{float(line.split()[1]):.2f}" for line in lines if line.startswith("seconds")]
        rows += zip(["pyOMA2", "pyOMA2 with intervals"], times, strict=True)
    markdown(["One record", "Seconds"], rows)


PARTS = {
    part.__name__.replace("_", "-"): part for part in (year, rate, z24, painter, hotel, thousand, one_record)
}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="PART", help=", ".join(PARTS))
    parser.add_argument("--draws", type=int, default=10)
    parser.add_argument("--skip", type=int, default=0, help="leave out so many of the first draws")
    parser.add_argument("--records", type=int, default=1000)
    parser.add_argument(
        "--pyoma", metavar="PYTHON", help="an interpreter that has pyOMA2 (pip install pyoma-2)"
    )
    arguments = parser.parse_args()
    for name in arguments.parts or PARTS:
        with tempfile.TemporaryDirectory() as scratch:
            PARTS[name](Path(scratch), arguments)
