"""The rows of the sequence benchmarks, and how each table scores them."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
from sequence_cases import DRIFT, MASS, Case

from swaylab.mechanics.structures.modal import Modal
from swaylab.mechanics.structures.shear_building import ShearBuilding
from swaylab.records.channels import MOTIONS, outputs
from swaylab.scoring.scores import peak_error, r2

STEPS, HOTEL_STEPS, FEWER_STEPS = 1200, 600, 300
# Fitted by grey-box. The buildings are told their masses, and nothing else.
STRUCTURES = {
    "modal": Modal(),
    **{
        spring: ShearBuilding(stories=3, mass=f"{MASS} kg", spring=spring)
        for spring in ("neural-hysteretic", "bilinear")
    },
}
Pairs = list[tuple[np.ndarray, np.ndarray]]


class Row:
    def __init__(self, case: str, method: str, label: str = "", **settings: object) -> None:
        self.case, self.method, self.label, self.settings = case, method, label or method, settings
        words = [f"{k}={'+'.join(v) if isinstance(v, tuple) else v}" for k, v in sorted(settings.items())]
        self.key = "_".join([case, method, *words])


class Result(NamedTuple):
    case: Case
    predicted: list[np.ndarray]
    validation: float
    seconds: float

    def pairs(self, channel: str, plus: str | None = None) -> Pairs:
        """Measured and predicted, for each test record. Adding the ground's motion makes them absolute."""
        column = outputs(self.case.channels).index(channel)
        return [
            tuple(x + (record[plus].values if plus else 0) for x in (record[channel].values, ours[:, column]))
            for record, ours in zip(self.case.test, self.predicted, strict=True)
        ]


class Table(NamedTuple):
    title: str
    columns: Sequence[str]
    cells: Callable[[Result], list[str]]
    rows: Sequence[Row]


def each(pairs: Pairs) -> list[float]:
    return [r2(*pair) for pair in pairs]


def pooled(pairs: Pairs) -> float:
    return r2(*np.hstack(pairs))


def shown(value: float) -> str:
    return f"{value:.5f}" if value > 0.9995 else f"{value:z.3f}"


def quartiles(pairs: Pairs) -> str:
    return "{} ({} to {})".format(*map(shown, np.quantile(each(pairs), [0.5, 0.25, 0.75])))


def frame_cells(result: Result) -> list[str]:
    roof = [result.pairs(f"{quantity}.3") for quantity in MOTIONS]
    return [
        " / ".join(shown(np.median(each(pairs))) for pairs in roof),
        " / ".join(shown(pooled(pairs)) for pairs in roof),
        " to ".join(map(shown, np.quantile([each(pairs) for pairs in roof], [0.25, 0.75]))),
    ]


def yielding_cells(result: Result) -> list[str]:
    floors = np.array([result.pairs(f"displacement.{floor}") for floor in (1, 2, 3)])
    drifts = np.einsum("sf,frkt->rkst", DRIFT, floors)
    errors = np.abs([peak_error(measured, ours) for measured, ours in drifts])
    peaks = np.abs(drifts).max(axis=-1)
    absolute = result.pairs("acceleration.3", plus="ground")
    return [
        quartiles(absolute),
        shown(pooled(absolute)),
        shown(np.median(each(result.pairs("acceleration.3")))),
        shown(np.median(each(result.pairs("displacement.3")))),
        f"{np.median(errors):.1%}",
        f"{np.quantile(errors, 0.9):.1%}",
        " / ".join(f"{error:.0%}" for error in np.median(np.abs(peaks[:, 1] / peaks[:, 0] - 1), axis=0)),
    ]


def hotel_cells(result: Result) -> list[str]:
    def floors(quantity: str, plus: str | None, score: Callable[[Pairs], float]) -> str:
        return " / ".join(shown(score(result.pairs(f"{quantity}.{floor}", plus))) for floor in (3, 6))

    return [
        floors("acceleration", "ground", pooled),
        floors("acceleration", "ground", lambda pairs: np.mean(each(pairs))),
        floors("displacement", None, pooled),
        floors("displacement", "ground displacement", pooled),
    ]


def presets(case: str, names: Sequence[str], steps: int) -> list[Row]:
    return [Row(case, name, epochs=steps) for name in names]


def baselines(case: str, *structures: str) -> list[Row]:
    fits = [Row(case, name, f"grey-box, {name}") for name in structures]
    return [*fits, Row(case, "linear-filter"), Row(case, "copy")]


def hotel(case: str, split: str) -> Table:
    columns = ["Acceleration, pooled", "Acceleration, mean of events", "Relative displacement, pooled"]
    rows = [
        *(Row(case, name, epochs=HOTEL_STEPS, rescale=2) for name in ("sa-phy-gru", "phy-gru", "gru")),
        Row(case, "state-space", epochs=HOTEL_STEPS),
        *baselines(case, "modal"),
        Row(case, "sa-phy-gru", f"sa-phy-gru, defaults ({STEPS} steps)", epochs=STEPS),
    ]
    title = f"Hotel, {split}, {HOTEL_STEPS} steps: R² at the third floor / roof"
    return Table(title, [*columns, "Absolute displacement, pooled"], hotel_cells, rows)


FOUR = ["sa-phy-gru", "state-space", "gru", "phy-gru"]
FRAME_COLUMNS = ["Median R², y / v / a", "Pooled R², y / v / a", "Quartiles of R²"]
TABLES = {
    "frame": Table(
        f"Linear frame, 10 training and 90 test records, {STEPS} steps",
        FRAME_COLUMNS,
        frame_cells,
        [
            *presets("frame", [*FOUR, "lstm", "phy-lstm"], STEPS),
            Row("frame", "sa-phy-gru", "sa-phy-gru, offline", epochs=STEPS, causal=False),
            *baselines("frame", "modal"),
        ],
    ),
    "hotel": hotel("hotel", "15 training and 6 test events"),
    "hotel-1": hotel("hotel.1", "fold 1 (11 training and 10 test events)"),
    "hotel-2": hotel("hotel.2", "fold 2 (10 training and 11 test events)"),
    "yielding": Table(
        f"Yielding frame, 10 training and 90 test records, {STEPS} steps",
        [
            "Roof acceleration: median R² (quartiles)",
            "Pooled",
            "Relative acceleration: median R²",
            "Roof displacement: median R²",
            "Peak drift: median error",
            "90th percentile",
            "Median for story 1 / 2 / 3",
        ],
        yielding_cells,
        [*presets("yielding", FOUR, STEPS), *baselines("yielding", "neural-hysteretic", "bilinear")],
    ),
    "starts": Table(
        f"Linear frame, three random starts and splits, {FEWER_STEPS} steps",
        FRAME_COLUMNS,
        frame_cells,
        [
            Row(f"frame.10.{start}", name, f"{name}, start {start}", epochs=FEWER_STEPS, seed=start)
            for start in range(3)
            for name in ("gru", "sa-phy-gru")
        ],
    ),
    "records": Table(
        f"Linear frame, more training records, {FEWER_STEPS} steps",
        FRAME_COLUMNS,
        frame_cells,
        [Row(f"frame.{n}.0", "gru", f"gru, {n}%", epochs=FEWER_STEPS, seed=0) for n in (10, 30, 60)],
    ),
    "physics": Table(
        f"Linear frame, one physics term at a time, {FEWER_STEPS} steps",
        FRAME_COLUMNS,
        frame_cells,
        [
            Row("frame.10.0", "gru", "none", epochs=FEWER_STEPS, seed=0),
            *(
                Row("frame", "phy-gru", term, epochs=FEWER_STEPS, physics=(term,))
                for term in ("velocity", "acceleration", "motion", "motion-literal")
            ),
            Row("frame", "phy-gru", "velocity, acceleration and motion", epochs=FEWER_STEPS),
        ],
    ),
    "options": Table(
        f"Linear frame, options of phy-gru, {FEWER_STEPS} steps",
        ["Validation loss", *FRAME_COLUMNS],
        lambda result: [f"{result.validation:.3f}", *frame_cells(result)],
        [
            Row("frame", "phy-gru", "defaults", epochs=FEWER_STEPS),
            Row("frame", "phy-gru", "sign_flips = false", epochs=FEWER_STEPS, sign_flips=False),
            Row("frame", "phy-gru", "extra_motions = 2", epochs=FEWER_STEPS, extra_motions=2),
            Row("frame", "phy-gru", "rescale = 2", epochs=FEWER_STEPS, rescale=2),
            Row("frame", "phy-gru", "learning_rate = 0.001", epochs=FEWER_STEPS, learning_rate=0.001),
        ],
    ),
}
