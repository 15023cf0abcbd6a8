"""The five experiments of Moradi et al. (2023) and their follow-up studies, with pinn and grey-box.

python benchmarks/pinn.py [TABLE ...] [--draws N] [--resume]
python benchmarks/pinn.py --timing

Errors are in percent, over the noise draws. Each fit is kept in out/pinn/, and --resume reuses those.
The forecast table also draws out/pinn/forecast.html.
"""

import argparse
import json
import resource
import time
import zlib
from pathlib import Path

import numpy as np
from pinn_rows import TABLES, forecasts
from support.pinn_cases import beam_b, cubic, linear, moving_load, truck

import swaylab
from swaylab.methods.papers.pinn import Pinn
from swaylab.models.display import Curve, Page, Plot, Section, Shade
from swaylab.report import render

OUT = Path(__file__).parents[1] / "out" / "pinn"


def motions(row, fit):
    """The time, and the probe's readings: true, by any networks, and by integrating any equation."""
    probe, dt = row.probe, row.case.time[1]
    t = dt * np.arange(int((row.case.time[-1] + row.method.get("forecast", 0)) / dt + 1e-6) + 1)
    found = {"true": probe.signal(probe.truth, t)}
    if hasattr(fit.model, "network_motion"):
        found["network"] = fit.model.network_motion(probe.channels).stack(probe.channels)
    if fit.parameters:
        integrated = swaylab.simulate(fit.model.structure, channels=probe.channels, duration=t[-1], dt=dt)
        found["integrated"] = integrated.stack(probe.channels)
    return t, found


def motion_errors(row, fit):
    """The RMS error over the forecast if there is one, and else over the record."""
    _, found = motions(row, fit)
    scored = slice(len(row.case.time) if "forecast" in row.method else 0, None)
    true = found.pop("true")[scored]
    return {
        f"{name}, {source}": 100 * np.linalg.norm(error) / np.linalg.norm(whole)
        for source, readings in found.items()
        for name, error, whole in zip(row.probe.channels, (readings[scored] - true).T, true.T, strict=True)
    }


def measure(table, row, name, draw, resume):
    key = f"{table}/{row.label}"
    kept = OUT / f"{table}-{zlib.crc32(key.encode()):08x}-{name}-{draw}.json"
    if resume and kept.exists():
        return json.loads(kept.read_text())
    # Rows that differ only in the method share their noise. No others do.
    case = row.case
    signal = [f"{value:.4g}" for value in (*case.truth.values(), case.noise, case.time[1], case.time[-1])]
    seed = [zlib.crc32(repr((signal, [c.quantity for c in case.channels.values()])).encode()), draw]
    start = time.process_time()
    fit = case.fit(Pinn(**row.method) if name == "pinn" else swaylab.GreyBox(), seed)
    result = {
        "seconds": time.process_time() - start,
        "errors": (row.case.errors(fit) if fit.parameters else {})
        | (motion_errors(row, fit) if row.probe else {}),
        "warned": any(warning.code in ("not-converged", "poor-fit") for warning in fit.warnings),
    }
    kept.with_suffix(".part").write_text(json.dumps(result))
    kept.with_suffix(".part").replace(kept)
    return result


def rms(values):
    return float(np.sqrt(np.mean(np.square(values)))) if len(values) else np.nan


def show(table, draws, resume):
    print(f"\n{table}\n{'paper':>80}      rms    worst    bound grey-box  CPU s warned")
    pooled, ratios, rival_ratios = {}, [], []
    for row in TABLES[table]():
        ours, rival = (
            [measure(table, row, name, d, resume) for d in range(draws)] for name in ("pinn", "grey-box")
        )
        bounds, label = row.case.bounds(), row.label
        cost = f"{np.median([r['seconds'] for r in ours]):7.1f}{sum(r['warned'] for r in ours):7}"
        for quantity in ours[0]["errors"]:
            errors, others = (
                np.array([r["errors"][quantity] for r in side if quantity in r["errors"]])
                for side in (ours, rival)
            )
            numbers = rms(errors), np.abs(errors).max(), bounds.get(quantity, np.nan), rms(others)
            cells = "".join(f"{number:9.3g}" if np.isfinite(number) else " " * 9 for number in numbers)
            print(f"{label:46}{quantity:26}{row.paper.get(quantity, ''):>8}{cells}{cost}", flush=True)
            label = cost = ""
            if quantity in bounds:
                pooled.setdefault(quantity, []).append([errors, others])
                ratios += list(errors / bounds[quantity])
                rival_ratios += list(others / bounds[quantity])
    for quantity, rows in pooled.items():
        errors, others = np.hstack(rows)
        cells = f"{rms(errors):9.3g}{np.abs(errors).max():9.3g}{rms(others):18.3g}"
        print(f"{'all rows':46}{quantity:34}{cells}")
    print(f"{'all rows':46}{'error over the bound':34}{rms(ratios):9.3g}{'':18}{rms(rival_ratios):9.3g}")


def draw_forecasts():
    plots = []
    rows = {row.label: row for row in forecasts()}
    for name in [label.removesuffix(", weight 1") for label in rows if label.endswith(", weight 1")]:
        informed, plain = rows[f"{name}, weight 1"], rows[f"{name}, weight 0"]
        t, found = motions(informed, informed.case.fit(Pinn(**informed.method), 0))
        _, baseline = motions(plain, plain.case.fit(Pinn(**plain.method), 0))
        curves = [
            Curve("true", t, found["true"][:, 0], tone="measured"),
            Curve("pinn: the network's own forecast", t, found["network"][:, 0], tone="predicted"),
            Curve("pinn: the identified equation, integrated", t, found["integrated"][:, 0], "dashed"),
            Curve("plain network", t, baseline["network"][:, 0]),
        ]
        shade = Shade("forecast", informed.case.time[-1], t[-1])
        plots.append(Plot(name, "Time (s)", "Displacement (m)", curves, [shade], wide=True))
    page = Page(
        "Forecasts", "Over three times the training span.", [], [Section("With and without physics", plots)]
    )
    (OUT / "forecast.html").write_text(render(page), "utf-8")


def timing():
    linear().fit(Pinn(), 0)
    cases = {
        "oscillator, 1000 samples": (linear(), {}),
        "cubic oscillator, 10,000 samples": (cubic(), {}),
        "beam B, parallel": (beam_b(), {}),
        "beam B, sequential": (beam_b(), {"layout": "sequential"}),
        "beam B, parallel, 3 x 200": (beam_b(), {"layers": [200] * 3}),
        "beam B, sequential, 3 x 200": (beam_b(), {"layout": "sequential", "layers": [200] * 3}),
        "slowest moving load, six modes": (moving_load(speed=0.0625, kind="acceleration", fitted=6), {}),
        "truck, three modes": (truck(), {}),
        "truck, six modes": (truck(fitted=6), {}),
    }
    for label, (case, options) in cases.items():
        start = time.perf_counter()
        case.fit(Pinn(**options), 0)
        print(f"{label:36}{time.perf_counter() - start:7.2f} s", flush=True)
    print(f"{'peak memory':36}{resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20:7.2f} GB")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("tables", nargs="*", metavar="TABLE", help=", ".join(TABLES))
    parser.add_argument("--draws", type=int, default=5)
    parser.add_argument("--resume", action="store_true")
    parser.add_argument(
        "--timing", action="store_true", help="print the wall time of single fits, and no table"
    )
    arguments = parser.parse_args()
    if unknown := set(arguments.tables) - set(TABLES):
        parser.error(f"there is no table {unknown.pop()!r}")
    OUT.mkdir(parents=True, exist_ok=True)
    if arguments.timing:
        timing()
    else:
        for table in arguments.tables or TABLES:
            show(table, arguments.draws, arguments.resume)
            if table == "forecast":
                draw_forecasts()
