"""Fit a real steel frame on four shake-table runs, and predict five others from the table's acceleration."""

import sys
import time

from support import markdown
from support.references import DATA

import swaylab
from swaylab import Channel

TRAIN = ["fbgm162s1", "fbgm162s2", "fbgm162s3", "fbgm162s4"]
TEST = ["fbgm152s1", "fbgm152s2", "fbgm152s3", "fbgm152s4", "fbgm162s5"]
QUIET = ("0 s", "0.5 s")


def level(column, **keys):
    return Channel(source="displacement_in", column=column, unit="in", baseline=QUIET, **keys)


CHANNELS = {
    "table": Channel(source="table_acceleration_g", unit="g", at="ground", baseline=QUIET),
    "base": level(0, role="reference"),
    **{
        name: level(floor, at=floor, relative_to="base", frame="relative")
        for floor, name in enumerate(["level 1", "level 2", "roof"], 1)
    },
}

# Of the forms tried, this one best predicted each training run from the other three.
TIED = swaylab.Unknown(tied=True)
FRAME = swaylab.ShearBuilding(
    stories=3,
    mass=TIED,
    spring="bouc-wen",
    sharpness=TIED,
    unloading=TIED,
    damping_model={"kind": "rayleigh"},
)


def runs(names):
    return [swaylab.read(DATA / "shake-table-steel-frame" / f"{name}.npz") for name in names]


if __name__ == "__main__":
    began = time.perf_counter()
    fit = swaylab.fit(FRAME, runs(TRAIN), CHANNELS, test=runs(TEST), output=(*sys.argv[1:], None)[0])
    roof = [score for score in fit.scores if (score.split, score.channel) == ("test", "roof")]
    markdown(
        ["Run", "Roof R2", "Peak error", "Linear filter's R2"],
        (
            [name, f"{score.r2:.2f}", f"{score.peak_error:+.1%}", f"{score.baselines['linear-filter']:.2f}"]
            for name, score in zip(TEST, roof, strict=True)
        ),
    )
    print(f"\n{time.perf_counter() - began:.0f} s")
