"""The multi-axial benchmark of Condori Uribe et al. (2023): its frame, its plant and its ten criteria."""

import functools

import jax
import jax.numpy as jnp
import numpy as np
from scipy import io, signal
from support.references import DATA

import swaylab
from swaylab import Actuator, Coupling, Loop, Matrices, Setup, Specimen
from swaylab.base.precision import float64
from swaylab.hybrid.integrated import integrated
from swaylab.hybrid.laboratory import VirtualLaboratory
from swaylab.hybrid.partition import Partition
from swaylab.hybrid.rig import Rig
from swaylab.hybrid.shaking import Shaking
from swaylab.hybrid.specimen import coupling_matrices, own_matrices
from swaylab.solvers.kernel import Kernel

FOLDER = DATA / "multi-axial-hybrid-benchmark"
DT, NOISE = 1 / 1024, 1.24e-5
# Degrees of freedom, from 0: the two that are imposed, and those of J8 and J10.
SWAY, ROTATION, UPPER = 26, 20, [25, 21, 12, 2]
# The coupler, linearised: the strokes for that sway and rotation.
STROKES = np.array([[1, -0.127], [1, 0.127]])
# An explicit integrator needs mass on the imposed rotation, in kg m2. It moves the first mode by 0.004%.
INERTIA = 5.0
KEYS = ("mass", "damping", "stiffness")
CRITERIA = {
    "J1": "Delay of each stroke (ms)",
    "J2": "Tracking of each stroke, RMS",
    "J3": "Tracking of each stroke, peak",
    "J4": "Delay of each estimated stroke (ms)",
    "J5": "Measured sway and rotation against their targets, RMS",
    "J6": "The same, peak",
    "J7": "Measured sway and rotation against the reference, RMS",
    "J8": "Upper floors against the reference, RMS",
    "J9": "Measured sway and rotation against the reference, peak",
    "J10": "Upper floors against the reference, peak",
}


def el_centro():
    (table,) = (x for name, x in io.loadmat(FOLDER / "ElCentroAccelNoScaling.mat").items() if name[0] != "_")
    return swaylab.Record.from_arrays({"ground": 0.4 * table[1]}, 0.02, {"ground": "m/s2"}, "El Centro")


@functools.cache
def condensed(part, also=()):
    """M, C, K and the influence without the massless rotations; what is kept; all freedoms from it."""
    given = np.load(FOLDER / "matrices.npz")
    mass, damping, stiffness = (given[f"{name}_{part}"] for name in "MCK")
    kept = sorted({*np.flatnonzero(mass.diagonal()).tolist(), *also})
    dropped = np.setdiff1d(range(len(mass)), kept)
    every = np.eye(len(mass))[:, kept]
    every[dropped] = -np.linalg.solve(stiffness[np.ix_(dropped, dropped)], stiffness[np.ix_(dropped, kept)])
    return *(every.T @ x @ every for x in (mass, damping, stiffness)), given["influence"][kept], kept, every


def reference(record):
    """The whole frame's 29 freedoms at each step, exactly."""
    mass, damping, stiffness, influence, _, every = condensed("reference")
    zero, one, ground = 0 * mass, np.eye(len(mass)), record["ground"].values
    a = np.block([[zero, one], [-np.linalg.solve(mass, stiffness), -np.linalg.solve(mass, damping)]])
    system = a, np.r_[0 * influence, -influence][:, None], np.hstack([every, 0 * every]), np.zeros((29, 1))
    time = np.arange(0, (len(ground) - 1) * record.dt + DT / 2, DT)
    return signal.lsim(system, np.interp(time, record.dt * np.arange(len(ground)), ground), time)[1]


def plant(seed):
    """The four transfer functions. A seed other than 0 draws the benchmark's nine factors."""
    spread = [0.055, 0.055, 0.06, 0.06, 0.03, 0.03, 0.03, 0.03, 0.05]
    factors = 1 + bool(seed) * np.random.default_rng(seed).normal(0, spread)
    roots = 2 * np.pi * np.array([-120, -90, -2.65, -40, -3, -5, -3.5, -18.5, -50 + 63j])

    def entry(gain, zeros, poles):
        nominal, drawn = (
            [np.poly(x[zeros]).real, np.poly([*x[poles], x[8], x[8].conj()]).real]
            for x in (roots, roots * factors)
        )
        static = gain * nominal[0][-1] / nominal[1][-1]
        return {"numerator": static * drawn[1][-1] / drawn[0][-1] * drawn[0], "denominator": drawn[1]}

    return [
        [entry(2165.2, [0, 1], [2, 3]), entry(4.5394e6, [4], [6, 7])],
        [entry(349.95, [0, 1], [2, 3]), entry(1.9238e7, [5], [6, 7])],
    ]


def setup(seed):
    mass, damping, stiffness, influence, kept, _ = condensed("numerical", (ROTATION,))
    dofs = [kept.index(SWAY) + 1, kept.index(ROTATION) + 1]
    mass = mass + INERTIA * np.diag(np.equal(kept, ROTATION))
    given = np.load(FOLDER / "matrices.npz")
    # The specimen's rotation has the other sign.
    moved = given["T_specimen"] @ np.diag([1, -1]) @ np.linalg.inv(STROKES)
    own = {key: moved.T @ given[f"{x}_specimen"] @ moved for key, x in zip(KEYS, "MCK", strict=True)}
    paths = plant(seed)
    return Setup(
        structure=Matrices(
            mass_matrix=mass, damping_matrix=damping, stiffness_matrix=stiffness, influence=influence
        ),
        specimen=[
            Specimen(dofs=dofs, weights=STROKES[i].tolist(), **{key: x[i, i] for key, x in own.items()})
            for i in (0, 1)
        ],
        coupling=[Coupling(between=[1, 2], **{key: x[0, 1] for key, x in own.items()})],
        actuator=[
            Actuator(
                transfer=paths[i][i],
                cross=[{"from": 2 - i, **paths[i][1 - i]}],
                compensator="coupled-ats",
                # The nominal plant's lag at the first mode. No perturbed plant is known to the controller.
                expected_delay=(0.053, 0.021)[i],
                rate=1 / DT,
                displacement_noise=NOISE,
                stroke=0.03,
                seed=seed,
            )
            for i in (0, 1)
        ],
        loop=Loop(dt=DT),
    )


def force_weights(setup):
    """The force is not measured: it is that of the specimen's model under the last three measured strokes."""
    mass, damping, stiffness = own_matrices(setup.specimens) + coupling_matrices(setup.coupling, 2)
    return np.hstack(
        [stiffness + damping / DT + mass / DT**2, -damping / DT - 2 * mass / DT**2, mass / DT**2]
    )


def tested(setup, record):
    """The targets, the measured strokes and the frame's motion, from `hybrid_test`."""
    laboratory, weights, strokes = VirtualLaboratory(setup), force_weights(setup), np.zeros(6)

    def connect(targets, time):
        strokes[:] = *(reading.displacement for reading in laboratory.impose(targets, time)), *strokes[:4]
        return strokes[:2], weights @ strokes

    outcome = swaylab.hybrid_test(setup.idealised(), record, connect=connect)
    assert not outcome.stop, outcome.stop
    return outcome.history.command[1:], outcome.history.measured[1:], outcome.history.motion[1:]


@float64
def compiled(setup, record):
    """The same, with the loop compiled whole, which is many times quicker."""
    computed = integrated(Partition.of(setup), Shaking.of(record["ground"], DT), 1.0)
    random = np.random.default_rng([actuator.seed for actuator in setup.actuators])
    noise = [0, NOISE, 0, NOISE] * random.standard_normal((len(computed.drive), 4))
    frame, rig, zero = computed.part, Rig.of(setup), np.zeros(1)
    rest = frame.start(None, zero), rig.start(None, zero), np.zeros(6)
    return tuple(map(np.asarray, _loop(frame, rig, force_weights(setup), rest, (computed.drive, noise))))


@Kernel
def _loop(frame, rig, weights, rest, inputs):
    def step(state, given):
        (ours, theirs, strokes), (ground, noise), h = state, given, jnp.full(1, DT)
        ours = frame.advance(ours, jnp.concatenate([(weights * strokes).sum(axis=1), ground]), h)
        targets, motion = jnp.split(frame.observe(ours, None), [2])
        sent = jnp.concatenate([targets, noise])
        theirs = rig.advance(theirs, sent, h)
        measured = rig.observe(theirs, sent)[::4]
        return (ours, theirs, jnp.concatenate([measured, strokes[:4]])), (targets, measured, motion)

    return jax.lax.scan(step, rest, inputs)[1]


def criteria(target, measured, motion, true):
    """Each of `CRITERIA`. With no estimator, the estimated strokes are the measured ones."""

    def rms(found, wanted):
        return 100 * np.std(found - wanted, axis=0) / np.std(wanted, axis=0)

    def peak(found, wanted):
        return 100 * np.abs(found - wanted).max(axis=0) / np.abs(wanted).max(axis=0)

    true = true[1 : len(target) + 1]
    lags = signal.correlation_lags(len(target), len(target))
    delay = [1e3 * DT * lags[signal.correlate(measured[:, i], target[:, i]).argmax()] for i in (0, 1)]
    joint, wanted = (x @ np.linalg.inv(STROKES).T for x in (measured, target))
    upper = motion @ condensed("numerical", (ROTATION,))[-1][UPPER].T
    at_joint, above = true[:, [SWAY, ROTATION]], true[:, UPPER]
    return {
        "J1": delay,
        "J2": rms(measured, target),
        "J3": peak(measured, target),
        "J4": delay,
        "J5": rms(joint, wanted),
        "J6": peak(joint, wanted),
        "J7": rms(joint, at_joint),
        "J8": rms(upper, above),
        "J9": peak(joint, at_joint),
        "J10": peak(upper, above),
    }
