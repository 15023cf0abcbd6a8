"""Sequence networks on a linear frame, a yielding frame and the San Bernardino hotel.

    python benchmarks/sequence.py [TABLE...] [--only LABEL...] [--cached]
    python benchmarks/sequence.py --timing

Each finished row is kept in out/sequence, and an interrupted row resumes from its checkpoint.
Delete a row's file to run it again. `--cached` prints what is there and runs nothing.
"""

import argparse
import resource
import sys
import time
from contextlib import nullcontext
from pathlib import Path

import numpy as np
from sequence_cases import CACHE, Case, case
from sequence_tables import STEPS, STRUCTURES, TABLES, Result, Row

import swaylab
from swaylab.base import progress
from swaylab.estimation.problem import Problem
from swaylab.methods.papers.sequence import SequenceNetwork
from swaylab.records.channels import outputs
from swaylab.records.record import Record
from swaylab.scoring.linear_filter import fit_linear_filter


def predictions(row: Row, records: Case, scratch: Path) -> tuple[list[np.ndarray], float]:
    """The outputs of each test record, from its ground motion alone, and the validation loss."""
    names = outputs(records.channels)
    motions = [Record({"ground": record["ground"]}, record.name) for record in records.test]
    if row.method == "copy":
        return [np.zeros((motion.samples, len(names))) for motion in motions], np.nan
    if row.method == "linear-filter":
        return list(map(fit_linear_filter(records.train, ["ground"], names).predict, motions)), np.nan
    if row.method in STRUCTURES:
        model = swaylab.fit(STRUCTURES[row.method], records.train, records.channels).model
        return [model.simulate(motion).stack(names) for motion in motions], np.nan
    problem = Problem(structure=None, channels=records.channels, train=records.train, scratch=scratch)
    fit = SequenceNetwork(preset=row.method, **row.settings).fit(problem)
    validation = fit.details["training"]["validation_loss"]
    return [fit.model.predict(motion).stack(names) for motion in motions], validation


def result(row: Row, run: bool) -> Result | None:
    path = CACHE / f"{row.key}.npz"
    if not path.exists():
        if not run:
            return None
        print(f"running {row.key}", file=sys.stderr, flush=True)
        records, start = case(row.case), time.process_time()
        predicted, validation = predictions(row, records, CACHE / "checkpoints" / row.key)
        CACHE.mkdir(parents=True, exist_ok=True)
        np.savez(path, *predicted, validation=validation, seconds=time.process_time() - start)
    records = case(row.case)
    with np.load(path) as saved:
        predicted = [saved[f"arr_{index}"] for index in range(len(records.test))]
        return Result(records, predicted, float(saved["validation"]), float(saved["seconds"]))


def timing() -> None:
    """On the linear frame. A fit that is cut short is scaled up at the pace of its last 100 steps."""
    records, clock = case("frame"), []

    def display(label: str, total: int) -> nullcontext:
        return nullcontext(lambda steps: clock.append(time.perf_counter()))

    def peak_memory() -> str:
        return f"{resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6:.2f} GB at most so far"

    for preset, steps in (("state-space", STEPS), ("sa-phy-gru", 150)):
        method, start = SequenceNetwork(preset=preset, epochs=steps), time.perf_counter()
        with progress.shown_by(display):
            model = method.fit(Problem(structure=None, channels=records.channels, train=records.train)).model
        pace = (clock[-1] - clock[-101]) / 100
        seconds = time.perf_counter() - start + (STEPS - steps) * pace
        print(f"{preset}: {seconds:.0f} s for {STEPS} steps, from {steps} timed; {peak_memory()}", flush=True)
    ground = np.concatenate([record["ground"].values for record in records.test[:36]])
    start = time.perf_counter()
    model.simulate(Record.from_arrays({"ground": ground}, model.dt, {"ground": "m/s2"}))
    print(
        f"sa-phy-gru predicts {len(ground)} samples in {time.perf_counter() - start:.1f} s; {peak_memory()}"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("tables", nargs="*", metavar="TABLE", help=", ".join(TABLES))
    parser.add_argument("--only", nargs="+", metavar="LABEL", help="the rows with these labels")
    parser.add_argument("--cached", action="store_true")
    parser.add_argument("--timing", action="store_true", help="print times and memory, and no table")
    arguments = parser.parse_args()
    if arguments.timing:
        return timing()
    if unknown := set(arguments.tables) - set(TABLES):
        parser.error(f"no table {unknown.pop()!r}; choose from {', '.join(TABLES)}")
    for name in arguments.tables or TABLES:
        table = TABLES[name]
        lines = [["Model", *table.columns, "CPU s"], ["---"] * (len(table.columns) + 2)]
        for row in table.rows:
            if row.label in (arguments.only or [row.label]) and (found := result(row, not arguments.cached)):
                lines.append([row.label, *table.cells(found), f"{found.seconds:.0f}"])
        print(
            f"### {table.title}\n", *(f"| {' | '.join(line)} |" for line in lines), "", sep="\n", flush=True
        )


if __name__ == "__main__":
    main()
