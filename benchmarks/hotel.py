"""A `modal` model of the San Bernardino six-story hotel: fitted to 15 earthquakes, scored on 6 others.

The records are CESMD's, as processed by Zhang, Liu and Sun, Engineering Structures 215 (2020) 110704.
The one input is the ground's displacement. Each quantity has a model of its own.
"""

import argparse
import time

import numpy as np
from scipy.io import loadmat
from support import markdown
from support.references import DATA

import swaylab
from swaylab.mechanics.structures.modal import Modal

FLOORS = ("third", "roof")
# The variable in the file, and how its channels are described.
QUANTITIES = {
    "acceleration": ("Xdd", {"unit": "cm/s2", "frame": "absolute"}),
    "relative displacement": ("X", {"unit": "cm", "relative_to": "ground"}),
}


def fit_hotel(quantity, linear=False, validation=False):
    """With `validation` the source's 11 / 4 split of the 15 is used, and the 6 are left alone."""
    file = loadmat(DATA / "san-bernardino-hotel" / "data_exp.mat")
    variable, floor = QUANTITIES[quantity]

    def events(group, numbers):
        columns = file[f"input{group}_tf"], file[f"target{group}_{variable}_tf"], file[numbers].ravel()
        return [
            swaylab.Record.from_arrays(
                {"ground": u, "third": y[:, 0], "roof": y[:, 1]}, 0.02, name=f"event {n}"
            )
            for u, y, n in zip(*columns, strict=True)
        ]

    train, test = events("", "Ind_TV"), events("_pred", "Ind_P")
    if validation:
        train, test = ([train[n - 1] for n in file[key].ravel()] for key in ("trainInd", "valInd"))
    channels = {"ground": {"unit": "cm", "at": "ground"}, **dict.fromkeys(FLOORS, floor)}
    return swaylab.fit(Modal(linear=linear), train, channels, test=test)


def held_out(fit):
    return [score for score in fit.scores if score.split == "test"]


def hotel():
    """The entry in the table of public data sets: R2 as a mean over the held-out events and both floors."""
    means = {quantity: np.mean([s.r2 for s in held_out(fit_hotel(quantity))]) for quantity in QUANTITIES}
    return "mean R2 " + ", ".join(f"{r2:.3f} ({quantity})" for quantity, r2 in means.items())


def row(quantity, options):
    began = time.perf_counter()
    fit = fit_hotel(quantity, options.linear, options.validation)
    scores = held_out(fit)
    return [
        quantity,
        f"{np.mean([s.r2 for s in scores]):.4f}",
        *(" ".join(f"{s.r2:.2f}" for s in scores if s.channel == floor) for floor in FLOORS),
        ", ".join(
            f"{name} {np.mean([s.baselines[name] for s in scores]):.3f}" for name in scores[0].baselines
        ),
        ", ".join(f"{mode.frequency_hz.value:.2f} Hz ({mode.damping_ratio.value:.1%})" for mode in fit.modes),
        ", ".join(f"{name} {estimate.value:.1%}" for name, estimate in fit.parameters.items()),
        f"{time.perf_counter() - began:.0f}",
    ]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--linear", action="store_true", help="let no mode soften")
    parser.add_argument(
        "--validation", action="store_true", help="fit 11 of the 15 events, and score the other 4"
    )
    options = parser.parse_args()
    markdown(
        [
            "Output",
            "Mean R2",
            "Third floor, by event",
            "Roof, by event",
            "Baselines",
            "Modes",
            "Softening",
            "Seconds",
        ],
        (row(quantity, options) for quantity in QUANTITIES),
    )
