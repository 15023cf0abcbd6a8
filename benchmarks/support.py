"""What the benchmarks share: a printed table, and the modules of tests/support as `support.<module>`."""

import sys
from pathlib import Path

__path__ = [str(Path(__file__).resolve().parents[1] / "tests" / "support")]
# Those modules import each other by their plain names, as the tests do.
sys.path += __path__


def markdown(columns, rows):
    print("| " + " | ".join(columns) + " |\n" + "|---" * len(columns) + "|")
    for row in rows:
        print("| " + " | ".join(map(str, row)) + " |", flush=True)
