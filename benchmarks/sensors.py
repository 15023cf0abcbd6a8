"""The checks that run before a fit: what they find in faulty records, and what they claim of sound ones.

python benchmarks/sensors.py [sound] [faulty] [measured] [--draws N] [--first SEED]
"""

import argparse
import time
from collections import Counter
from functools import partial

import numpy as np
from hotel import FLOORS, QUANTITIES
from scipy.io import loadmat
from steel_frame import CHANNELS, TEST, TRAIN, runs
from support.berkeley_fit import DIRECTIONS, ZIP
from support.real_buildings import DAMPING_FORMS, eccentric_building, frame_building, shear_building
from support.real_events import with_faults
from support.real_motions import generated_motion, peer_motion
from support.references import DATA
from support.screened import faults_in, structure_of

import swaylab
from swaylab import Record
from swaylab.mechanics.structures.modal import Modal

GROUND = {"at": "ground"}


def shear(seed):
    return shear_building(seed, DAMPING_FORMS[seed % 4])


BUILDINGS = {
    "shear": shear,
    "frames": frame_building,
    "eccentric": eccentric_building,
    "yielding": partial(shear_building, ductility=3),
}
SOUND = [], ["clocks", "gains", "mid-shaking"]
FAULTY = ["spikes"], ["reversed"], ["unit"], ["swapped"], ["misplaced"]


def verdict(case, event):
    true = {(f["channel"], f["fault"]) for f in event.faults if f["fault"] not in ("clock", "gain")}
    try:
        found = faults_in(structure_of(case), event.record, event.channels)
    except swaylab.InputError as error:
        return "refused by name" if any(repr(name) in str(error) for name, _ in true) else "FALSELY REFUSED"
    return "right" if found == true else "missed" if found < true else "WRONG"


def generated(seeds, cases):
    """Every other draw has a recorded ground motion."""
    for name, building in BUILDINGS.items():
        counts, seconds = {}, []
        for seed in seeds:
            case, motion = building(seed), (generated_motion, peer_motion)[seed // 4 % 2]
            sound = case.shake(motion(seed, components=2 if case.plan else 1), seed)
            for kinds in cases[: 3 if case.plan else None]:
                began = time.process_time()
                found = verdict(case, with_faults(sound, kinds, seed))
                seconds.append(time.process_time() - began)
                counts.setdefault(", ".join(kinds) or "sound", Counter())[found] += 1
                if found.isupper():
                    print(f"{seed}: {case.label}, {kinds}: {found}")
        for kinds, count in counts.items():
            print(f"= {name}, {kinds}: {dict(count)}")
        print(f"= {name}: {np.median(seconds):.2f} s of CPU a record, at most {max(seconds):.2f}", flush=True)


def berkeley():
    channels = {f"chan{number}": {"at": 4, "frame": "absolute", "direction": "-y"} for number in (8, 10)}
    for side, axis in ("North", "y"), ("East", "x"):
        for numbers, place in zip(DIRECTIONS[side], (GROUND, {"at": 13, "frame": "absolute"}), strict=True):
            channels |= {f"chan{abs(n)}": {**place, "direction": "-" * (n < 0) + axis} for n in numbers}
    return swaylab.Building(stories=13, height="3.5 m"), swaylab.read(ZIP), channels


def imperial_county():
    places = {1: (6, -20), 2: (6, 0), 3: (6, 20), 7: (1, -20), 8: (1, 0), 9: (1, 20)}
    places |= {10: ("ground", -20), 11: ("ground", 20), 4: (6, None), 5: (3, None), 6: (1, None)}
    signals, channels = {}, {}
    for number, (at, east) in (places | {13: ("ground", None)}).items():
        name = f"chan_{number:02}"
        (path,) = (DATA / "imperial-county-services" / "acceleration").glob(f"{name}*")
        signals[name], frame = np.loadtxt(path)[:5800], {} if at == "ground" else {"frame": "absolute"}
        channels[name] = {"unit": "g", "at": at, "direction": "xy"[east is not None], **frame}
        channels[name]["plan"] = (east or 0, 0)
    return swaylab.Building(stories=6, height=4, plan=(42, 23)), Record.from_arrays(signals, 0.01), channels


def painter_street():
    records = [swaylab.read(path) for path in sorted((DATA / "painter-street-bridge").glob("*.zip"))]
    channels = {f"chan{n}": GROUND for n in (3, 17, 20)} | {f"chan{n}": {} for n in (4, 7, 9)}
    return Modal(), [record for record in records if all(name in record for name in channels)], channels


def hotel(quantity, structure):
    file, (variable, floor) = loadmat(DATA / "san-bernardino-hotel" / "data_exp.mat"), QUANTITIES[quantity]
    records = [
        Record.from_arrays({"ground": u, "third": y[:, 0], "roof": y[:, 1]}, 0.02, name=f"event{group} {n}")
        for group in ("", "_pred")
        for n, (u, y) in enumerate(
            zip(file[f"input{group}_tf"], file[f"target{group}_{variable}_tf"], strict=True)
        )
    ]
    floors = {name: {**floor, "at": at} for name, at in zip(FLOORS, (2, 6), strict=True)}
    return structure, records, {"ground": {"unit": "cm", **GROUND}, **floors}


def duffing():
    data = loadmat(DATA / "phycnn-duffing" / "data_num.mat")
    pairs = [
        pair
        for g in ("", "_pred")
        for pair in zip(data[f"input{g}_tf"], data[f"target{g}_X_tf"], strict=True)
    ]
    records = [Record.from_arrays({"ag": ag, "x": x}, 0.05, name=str(n)) for n, (ag, x) in enumerate(pairs)]
    channels = {"ag": {"unit": "m/s2", **GROUND}, "x": {"unit": "m", "frame": "relative"}}
    return swaylab.Oscillator(), records, channels


def silverbox():
    data = loadmat(DATA / "silverbox" / "SNLS80mV.mat")
    record = Record.from_arrays({"u": data["V1"][0], "y": data["V2"][0]}, 2**14 / 1e7)
    return swaylab.Oscillator(), record, {"u": {"unit": "N"}, "y": {"unit": "m"}}


def friction_damper():
    files = {path.stem: np.load(path) for path in sorted((DATA / "friction-damper").glob("*.npz"))}
    records = [
        Record.from_arrays({"d": file["displacement_m"], "f": file["force_N"]}, 1 / 1024, name=name)
        for name, file in files.items()
    ]
    return swaylab.Component(), records, {"d": {"unit": "m"}, "f": {"unit": "N"}}


def steel_frame(names):
    return swaylab.ShearBuilding(stories=3, mass="1 t"), runs(names), CHANNELS


MEASURED = {
    "Berkeley": berkeley,
    "Imperial County": imperial_county,
    "Painter Street": painter_street,
    "hotel, modal": lambda: hotel("acceleration", Modal()),
    "hotel, building": lambda: hotel("acceleration", swaylab.Building(stories=6, height=3)),
    "hotel, displacements": lambda: hotel("relative displacement", swaylab.Building(stories=6, height=3)),
    "steel frame": lambda: steel_frame(TRAIN + TEST),
    "steel frame, isolated": lambda: steel_frame(
        [path.stem for path in sorted((DATA / "shake-table-steel-frame").glob("fpgm*.npz"))]
    ),
    "Duffing": duffing,
    "Silverbox": silverbox,
    "friction damper": friction_damper,
}


def measured():
    for name, load in MEASURED.items():
        structure, records, channels = load()
        began = time.process_time()
        try:
            found = sorted(faults_in(structure, records, channels)) or "nothing"
        except swaylab.InputError as error:
            found = f"REFUSED: {error}"
        count = len(records) if isinstance(records, list) else 1
        print(f"= {name}, {count} records: {found}; {time.process_time() - began:.2f} s", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("parts", nargs="*", default=["sound", "faulty", "measured"])
    parser.add_argument("--draws", type=int, default=20)
    parser.add_argument("--first", type=int, default=0, help="the first seed")
    given = parser.parse_args()
    for part, cases in ("sound", SOUND), ("faulty", FAULTY):
        if part in given.parts:
            generated(range(given.first, given.first + given.draws), cases)
    if "measured" in given.parts:
        measured()
