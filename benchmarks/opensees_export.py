"""Exported scripts, run by OpenSeesPy in a process of their own, against `simulate` under El Centro."""

import tempfile
from pathlib import Path

from support import markdown
from support.exported_scripts import DAMPING, building, drift_error, laws
from support.references import DATA

import swaylab

if __name__ == "__main__":
    el_centro = swaylab.read(DATA / "el-centro-1940" / "elcentro_chopra.csv")
    cases = {f"3 stories, {name}": (3, keys) for name, keys in DAMPING.items()}
    cases["3 stories, modal, P-delta"] = (3, {**DAMPING["modal"], "p_delta": True})
    cases["10 stories, rayleigh, P-delta"] = (10, {**DAMPING["rayleigh"], "p_delta": True})
    with tempfile.TemporaryDirectory() as scratch:

        def row(law):
            errors = [
                drift_error(building(law, n, **keys), el_centro, Path(scratch)) for n, keys in cases.values()
            ]
            return [law, *(f"{error:.2%}" for error in errors)]

        markdown(["Spring", *cases], map(row, laws(1, 1)))
