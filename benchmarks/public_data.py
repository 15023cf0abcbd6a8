"""Public data sets, each with the split and the metric of its source. Name rows to run only those."""

import sys
import time

import numpy as np
from hotel import hotel
from scipy import io, signal
from support import markdown
from support.references import DATA

import swaylab
from swaylab import Channel, Record
from swaylab.scoring.scores import r2, rmse

FORCED = {"u": Channel(unit="N"), "y": Channel(unit="m")}


def held_out(fit):
    return [score for score in fit.scores if score.split == "test"]


def duffing():
    data = io.loadmat(DATA / "phycnn-duffing" / "data_num.mat")
    ground = np.vstack([data["input_tf"], data["input_pred_tf"]])
    motion = np.vstack([data["target_X_tf"], data["target_pred_X_tf"]])
    records = [Record.from_arrays({"ag": ag, "x": x}, 0.05) for ag, x in zip(ground, motion, strict=True)]
    channels = {"ag": Channel(unit="m/s2", at="ground"), "x": Channel(unit="m", frame="relative")}
    fit = swaylab.fit(swaylab.Oscillator(spring="neural"), records[:10], channels, test=records[10:])
    scores = [score.r2 for score in held_out(fit)]
    return f"median R2 {np.median(scores):.6f}, worst {min(scores):.6f}"


def silverbox(spring):
    """Volts stand for newtons and metres. The first 50 outputs of each test set its initial state."""
    data = io.loadmat(DATA / "silverbox" / "SNLS80mV.mat")
    spans = [(40650, 105712), (105712, 127400), (100, 40575), (100, 32100)]
    dt = 2**14 / 1e7
    train, *test = (
        Record.from_arrays({"u": data["V1"][0, a:b], "y": data["V2"][0, a:b]}, dt) for a, b in spans
    )
    oscillator = swaylab.Oscillator(spring=spring)
    fit = swaylab.fit(oscillator, train, FORCED, test=test, initial="fitted", warm_up=50 * dt)
    return " / ".join(f"{1e3 * score.rmse:.3f}" for score in held_out(fit)) + " mV"


def bouc_wen(spring):
    """The test is one steady period, so the same period of force runs before it, unscored."""
    train, test = (
        np.load(DATA / "bouc-wen-benchmark" / f"{name}_multisine.npz") for name in ("train", "test")
    )
    record = Record.from_arrays({"u": train["force_N"], "y": train["displacement_m"]}, 1 / 750)
    model = swaylab.fit(swaylab.Oscillator(spring=spring), record, FORCED).model
    force, measured = test["force_N"].ravel(), test["displacement_m"].ravel()
    predicted = model.simulate(Record.from_arrays({"u": np.tile(force, 3)}, 1 / 750))["y"].values
    return f"{rmse(measured, predicted[len(force) : 2 * len(force)]):.2e} m"


DAMPER_WINDOWS = {"Duzce": (4608, 12288), "ImperialValley": (3072, 7680), "Kocaeli": (6144, 14336)}
# The load cell is taken as zeroed: no test record may supply an offset, so none is fitted in training.
COMPONENT = {"d": Channel(unit="m"), "f": Channel(unit="N", offset=False)}


def damper_test(path, thinning=1):
    data = np.load(path)
    signals = {"d": data["displacement_m"], "f": data["force_N"]}
    thinned = {
        name: signal.resample_poly(x.astype(float), 1, thinning, padtype="line")
        for name, x in signals.items()
    }
    return Record.from_arrays(thinned, thinning / 1024, name=path.stem)


def damper_model(quakes):
    """Fitted to the sines, each thinned to 128 samples a period, and to these earthquakes at 128 Hz."""
    folder = DATA / "friction-damper"
    hertz = {
        path: float(path.stem.split("_")[-1].removesuffix("Hz")) for path in sorted(folder.glob("sine*"))
    }
    train = [damper_test(path, round(8 / frequency)) for path, frequency in hertz.items()]
    train += [damper_test(path, 8) for quake in quakes for path in sorted(folder.glob(f"quake_{quake}*"))]
    return swaylab.fit(swaylab.Component(spring="neural-hysteretic"), train, COMPONENT).model


def damper():
    """Three fits, each without both levels of one earthquake."""
    measured, predicted = [], []
    for quake, (first, last) in DAMPER_WINDOWS.items():
        model = damper_model(other for other in DAMPER_WINDOWS if other != quake)
        for record in map(damper_test, sorted((DATA / "friction-damper").glob(f"quake_{quake}*"))):
            measured.append(record["f"].values[first:last])
            predicted.append(model.simulate(record)["f"].values[first:last])
    each = ", ".join(f"{r2(*pair):.2f}" for pair in zip(measured, predicted, strict=True))
    return f"pooled R2 {r2(np.concatenate(measured), np.concatenate(predicted)):.3f} ({each})"


def brace(name, fracture, spring="neural-hysteretic"):
    """Rows are load steps, so the step is nominal and there is no dashpot."""
    table = np.loadtxt(DATA / "steel-braces" / f"{name}.csv", delimiter=",", skiprows=1)[:fracture]
    deformation, force = table.T * [[0.0254], [4448.2216]]
    troughs, _ = signal.find_peaks(-deformation, prominence=0.02 * np.ptp(deformation))
    # A cycle ends at the tension peak before the next trough.
    last = round(0.8 * len(troughs))
    cut = troughs[last - 1] + np.argmax(deformation[troughs[last - 1] : troughs[last]])

    def prediction(rows):
        train = Record.from_arrays({"d": deformation[:rows], "f": force[:rows]}, 1.0)
        model = swaylab.fit(swaylab.Component(spring=spring, damping=0), train, COMPONENT).model
        return model.simulate(Record.from_arrays({"d": deformation}, 1.0))["f"].values

    whole, late, measured = prediction(fracture), prediction(cut)[cut:], force[cut:]
    return (
        f"R2 {r2(force, whole):.3f} fitted; last {len(troughs) - last} of {len(troughs)} cycles held out: "
        f"R2 {r2(measured, late):.3f}, RMSE {rmse(measured, late) / 1e3:.0f} kN"
    )


SILVERBOX = "0.359 / 1.406 / 0.316 mV"
# Data, model, whether that is the true form of the law, the published score, and how to run it.
ROWS = {
    "duffing": ("PhyCNN Duffing", "neural", "no", "pooled R2 0.693", duffing),
    "silverbox-cubic": ("Silverbox", "cubic", "nearly", SILVERBOX, lambda: silverbox("cubic")),
    "silverbox-neural": ("Silverbox", "neural", "no", SILVERBOX, lambda: silverbox("neural")),
    "bouc-wen-classic": (
        "Bouc-Wen",
        "bouc-wen-classic",
        "yes",
        "7.16e-6 m",
        lambda: bouc_wen("bouc-wen-classic"),
    ),
    "bouc-wen-neural": (
        "Bouc-Wen",
        "neural-hysteretic",
        "no",
        "7.16e-6 m",
        lambda: bouc_wen("neural-hysteretic"),
    ),
    "hotel": ("San Bernardino hotel, 2 fits", "modal", "no", "mdof 0.82-0.88; ridge filter 0.91", hotel),
    "damper": ("Friction damper, 3 fits", "neural-hysteretic", "no", "pooled R2 0.654", damper),
    "brace-w8": (
        "W8x28 brace, 2 fits",
        "neural-hysteretic",
        "no",
        "none",
        lambda: brace("TCBF3_W8X28", 21350),
    ),
    "brace-hss": (
        "HSS6x6 brace, 2 fits",
        "neural-hysteretic",
        "no",
        "none",
        lambda: brace("NCBF1_HSS6x6", 17850),
    ),
}


def row(name):
    *description, run = ROWS[name]
    began = time.perf_counter()
    return [*description, run(), f"{time.perf_counter() - began:.0f}"]


if __name__ == "__main__":
    markdown(
        ["Data", "Model", "True form given", "Published", "Ours", "Seconds"], map(row, sys.argv[1:] or ROWS)
    )
