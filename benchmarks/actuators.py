"""Hybrid tests with several actuators, and with twins. Name tables to print only those.

`timing` runs only when named.
"""

import itertools
import sys
import time

import multi_axial
import numpy as np
import openseespy.opensees as ops
from support import hybrid_braces as braces
from support import hybrid_cases, hybrid_opensees, markdown
from support.hybrid_rigs import start_lab

import swaylab
from swaylab import Actuator, Updating
from swaylab.base.precision import float64
from swaylab.hybrid.integrated import integrated
from swaylab.hybrid.interlocks import Interlocks
from swaylab.hybrid.laboratory import VirtualLaboratory
from swaylab.hybrid.learner import Learner
from swaylab.hybrid.loop import run_loop
from swaylab.hybrid.pacing import Timer
from swaylab.hybrid.partition import Partition
from swaylab.hybrid.shaking import Shaking

SPRINGS = ("bilinear", "bouc-wen", "menegotto-pinto")
DT = 0.002


def el_centro(seconds=15):
    ground = hybrid_cases.el_centro()["ground"]
    return hybrid_cases.motion(ground.values[: round(seconds / ground.dt) + 1], ground.dt, "El Centro")


def ductility(floors, laws):
    drifts = np.abs(np.diff(floors, axis=1, prepend=0)).max(axis=0)
    return ", ".join(f"{drifts[n - 1] * x['stiffness'] / x['yield_force']:.1f}" for n, x in laws.items())


def specimens():
    def row(spring):
        laws = {1: braces.law(spring), 2: braces.law(spring, 0.8, 0.7, 1)}
        whole = braces.whole_in_opensees(ops, laws, el_centro(), DT, 4)
        found = swaylab.hybrid_test(braces.braced(laws, DT), el_centro()).history
        assert not found.trip
        return [spring, ductility(whole, laws), f"{braces.worst_nrmse(whole, found.motion):.2f}"]

    markdown(["Specimens", "Ductilities", "NRMSE (%)"], map(row, SPRINGS))


def updating():
    def row(spring, factors):
        true = braces.law(spring, *factors)
        laws = dict.fromkeys((1, 2, 3), true)
        whole = braces.whole_in_opensees(ops, laws, el_centro(), DT, 4)
        noise = {"force_noise": 0.01 * true["yield_force"], "displacement_noise": 3e-5}

        def error(**options):
            setup = braces.with_twins(spring, DT, **options)
            laboratory = braces.laboratory_with(true, setup, **noise)
            found = swaylab.hybrid_test(setup, el_centro(), connect=laboratory).history
            assert not found.trip
            return f"{braces.worst_nrmse(whole, found.motion):.2f}"

        return [spring, ", ".join(map(str, factors)), ductility(whole, laws), error(), error(parameters=[])]

    cases = itertools.product(SPRINGS, [(0.75, 1.25, 1.3), (1.3, 0.7, 0.8)])
    columns = ["Specimen", "True over nominal", "Ductilities", "NRMSE (%)", "Without updating"]
    markdown(columns, itertools.starmap(row, cases))


def multi_axial_benchmark():
    record = multi_axial.el_centro()
    true = multi_axial.reference(record)
    runs = [multi_axial.compiled(multi_axial.setup(seed), record) for seed in range(21)]
    nominal, *perturbed = (multi_axial.criteria(*run, true) for run in runs)

    def row(name):
        values = np.array([run[name] for run in perturbed])
        columns = nominal[name], values.mean(axis=0), np.abs(values).max(axis=0)
        return [name, multi_axial.CRITERIA[name], *(", ".join(f"{x:.1f}" for x in xs) for xs in columns)]

    markdown(["", "Criterion", "Nominal", "Mean of 20", "Worst"], map(row, multi_axial.CRITERIA))
    strokes = 1e3 * np.abs([measured for _, measured, _ in runs])
    last = strokes[:, -round(1 / multi_axial.DT) :]
    print(f"\nLargest stroke of any plant: {strokes.max():.2f} mm; in the last second, {last.max():.2f} mm.")


def multi_axial_check():
    """The compiled loop against `hybrid_test`, with its interlocks, on the nominal plant."""
    setup, record = multi_axial.setup(0), multi_axial.el_centro()
    ours, quick = (run(setup, record)[1] for run in (multi_axial.tested, multi_axial.compiled))
    print(f"The compiled loop's strokes are within {1e3 * np.abs(ours - quick).max():.1e} mm of the test's.")


def opensees():
    peer, rows = hybrid_opensees, []
    own = np.array(peer.start("shake_two_stories"))
    for scheme in ("tcp", "udp"):
        remote = peer.start("shake_two_stories", start_lab(peer.two_steel_specimens(), scheme)[0])
        rows.append(["OpenSees drives `swaylab lab`", scheme, np.abs(remote - own).max(), np.abs(own).max()])
    found = peer.start("hybrid_tests_with_adapters", confined=True, timeout=600)
    own = 1e3 * np.array(found.pop("own"))
    for scheme, remote in found.items():
        difference = np.abs(1e3 * np.array(remote) - own).max()
        rows.append(["`swaylab hybrid` drives an OpenSees `adapter`", scheme, difference, np.abs(own).max()])
    columns = ["Two actuators", "Link", "Largest difference (mm)", "Peak (mm)"]
    markdown(columns, ([name, link, f"{most:.1e}", f"{peak:.1f}"] for name, link, most, peak in rows))


@float64
def timing():
    """Two actuators of 8 ms with the coupled compensator, and two twins, at 1024 Hz.

    The processor's clock leaves out any time that the machine gave to other programs.
    """

    def row(spring):
        actuator = Actuator(**braces.LIMITS, delay=0.008, expected_delay=0.008, compensator="coupled-ats")
        laws = {1: braces.law(spring), 2: braces.law(spring)}
        setup = braces.braced(laws, 1 / 1024, actuator=actuator, updating=Updating(twins=[2, 3]))
        partition, shaking = Partition.of(setup), Shaking.of(el_centro(10)["ground"], setup.loop.dt)
        computed, expected = (
            integrated(partition, shaking, 1.0),
            partition.reference(shaking).elongation[1:].T,
        )
        figures = []
        for clock in (Timer(), Timer(time.process_time)):
            guards, learner = Interlocks(setup, expected), Learner(setup, expected)
            history = run_loop(
                setup, computed, lambda: VirtualLaboratory(setup), guards, learner=learner, clock=clock
            )
            assert not history.trip and history.learning.updates
            figures += np.percentile(1e3 * history.step_times, [50, 99]).tolist()
        return [spring, *(f"{x:.2f}" for x in figures)]

    columns = ["One step (ms)", "Median", "99th percentile", "Processor's median", "Its 99th percentile"]
    markdown(columns, map(row, [*SPRINGS, "degrading"]))


TABLES = {
    "specimens": specimens,
    "updating": updating,
    "multi-axial": multi_axial_benchmark,
    "multi-axial-check": multi_axial_check,
    "opensees": opensees,
}

if __name__ == "__main__":
    for table in [{**TABLES, "timing": timing}[name] for name in sys.argv[1:]] or TABLES.values():
        table()
        print()
