"""The rows of each table of benchmarks/pinn.py, with the paper's errors in percent."""

import itertools
from dataclasses import dataclass, field

from support.pinn_cases import Case, beam_a, beam_b, cubic, linear, moving_load, truck


@dataclass(frozen=True)
class Row:
    """`method` holds options of `pinn`. With a `probe`, the motion at its channels is scored as well."""

    label: str
    case: Case
    paper: dict = field(default_factory=dict)
    method: dict = field(default_factory=dict)
    probe: Case | None = None


KINDS = ("displacement", "acceleration")
LAYOUTS = ("parallel", "sequential")
STARTS = {"from 1, 0": (1, 0), "from 0, 1": (0, 1), "from 1, 1": (1, 1)}
# A star marks a printed error that disagrees with the estimate printed beside it.
TABLE_1 = [
    (0.70710, 0.005, "0.002", "1.050"),
    (1, 0.005, "0.003", "0.281"),
    (1.414213, 0.005, "0.001", "0.248"),
    (2.236067, 0.005, "0.001", "0.050"),
    (3.162278, 0.005, "0.002", "1.400"),
    (1.414213, 0.01, "0.008*", "0.156"),
    (1.414213, 0.02, "0.019*", "0.121"),
    (1.414213, 0.05, "0.123*", "0.060"),
    (1.414213, 0.10, "0.009*", "0.038*"),
]
TABLE_2 = [(2, 1, 0.0253), (3, 1, 0.0693), (4, 1, 0.1072), (2, 0.5, 0.0343), (2, 1.5, 0.0882)]
TABLE_3 = {
    "one layer": ([200], (0.01, 50.53, 22.29)),
    "two layers": ([200, 200], (0.004, 0.007, 17.32)),
    "modified": ([[200], [200] * 3, [200] * 5], (0.04, 0.007, 0.002)),
}
# From the printed estimates.
TABLE_4 = {
    ("displacement", "parallel"): (0.94, 10.5, 60),
    ("displacement", "sequential"): (0.0, 9.6, 0),
    ("acceleration", "parallel"): (0.29, 0.13, 20),
    ("acceleration", "sequential"): (6.4, 0.09, 20),
}


def table_1(samples):
    for omega, zeta, *paper in TABLE_1:
        case = linear(omega, zeta, samples=samples)
        yield Row(f"w {omega:g}, zeta {zeta:g}", case, dict(zip(("w1", "zeta"), paper, strict=True)))


def real_units():
    for periods, (start, (x0, v0)) in itertools.product((3, 30), STARTS.items()):
        omega = 31.41592653589793
        yield Row(
            f"{periods} periods {start}", linear(omega, periods=periods, x0=1e-3 * x0, v0=1e-3 * omega * v0)
        )


def table_2():
    return (Row(f"kbar {kbar}, x0 {x0}", cubic(kbar, x0), {"kbar": paper}) for kbar, x0, paper in TABLE_2)


def table_3():
    yield Row("3 modes of 6", beam_a())
    yield Row("3 modes of 3", beam_a(simulated=3))
    for name, (layers, paper) in TABLE_3.items():
        yield Row(
            f"3 of 6, {name}", beam_a(), dict(zip(("w1", "w2", "w3"), paper, strict=True)), {"layers": layers}
        )


def table_4():
    for (kind, layout), errors in TABLE_4.items():
        paper, method = dict(zip(("w1", "w2", "zeta"), errors, strict=True)), {"layout": layout}
        yield Row(f"{kind}, {layout}, 2 modes of 6", beam_b(kind), paper, method)
        yield Row(f"{kind}, {layout}, 6 modes of 6", beam_b(kind, fitted=6), paper, method)
        yield Row(f"{kind}, {layout}, 2 modes of 2", beam_b(kind, simulated=2), paper, method)
    yield Row("acceleration, parallel, 2 of 6, low-pass", beam_b("acceleration", low_pass=1.7))


def loads(kind, fitted, simulated=6):
    paper = dict.fromkeys(("mass", "speed"), "< 0.1" if kind == "displacement" else "")
    for mass, speed in itertools.product((0.025, 0.05, 0.1), (0.0625, 0.125, 0.25)):
        if simulated == 6 or mass == 0.05:
            yield Row(f"{mass} kg, {speed} m/s", moving_load(mass, speed, kind, fitted, simulated), paper)


def trucks():
    return (Row(f"entry at {entry} s", truck(entry=entry)) for entry in (0.213, 0.73, 1.402))


def forecasts():
    for name, case, probe, weights in (
        ("linear", linear(), linear(), (0, 1e-4, 1e-2, 0.5, 1, 10)),
        ("cubic", cubic(samples=1000), cubic(samples=1000), (0, 1)),
        ("beam A at 0.15 and 0.6 L", beam_a(simulated=3), beam_a(simulated=3, places=(0.15, 0.6)), (0, 1)),
    ):
        for weight in weights:
            method = {"physics_weight": float(weight), "forecast": 3 * float(case.time[-1])}
            yield Row(f"{name}, weight {weight:g}", case, method=method, probe=probe)


def lengths():
    for periods, (start, (x0, v0)) in itertools.product((0.5, 1, 2, 3), STARTS.items()):
        yield Row(
            f"{periods} periods {start}",
            linear(periods=periods, samples=round(periods * 1000 / 3), x0=x0, v0=v0),
        )


def noises():
    for percent, (start, (x0, v0)) in itertools.product((1, 2, 5, 10), STARTS.items()):
        yield Row(f"{percent}% noise {start}", linear(noise=percent / 100, x0=x0, v0=v0))


def sensor_kinds():
    for kinds in (KINDS[:1], KINDS[1:], KINDS):
        yield Row(" and ".join(kinds), linear(kinds=kinds), probe=linear(kinds=KINDS))


def layouts():
    for layout, layers in itertools.product(LAYOUTS, (None, [50] * 3, [200] * 3)):
        yield Row(
            f"{layout}, layers {layers or 'default'}", beam_b(), method={"layout": layout, "layers": layers}
        )


TABLES = {
    "oscillator": lambda: table_1(1000),
    "oscillator-10000": lambda: table_1(10_000),
    "real-units": real_units,
    "cubic": table_2,
    "beam-a": table_3,
    "beam-b": table_4,
    "truck": trucks,
    "forecast": forecasts,
    "load-displacement-2-modes": lambda: loads("displacement", 2),
    "load-acceleration-6-modes": lambda: loads("acceleration", 6),
    "load-displacement-6-modes": lambda: loads("displacement", 6),
    "load-acceleration-2-modes": lambda: loads("acceleration", 2),
    "load-acceleration-matched": lambda: loads("acceleration", 2, simulated=2),
    "load-displacement-matched": lambda: loads("displacement", 2, simulated=2),
    "length": lengths,
    "noise": noises,
    "sensors": sensor_kinds,
    "layouts": layouts,
}
