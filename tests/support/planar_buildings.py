"""Planar buildings from OpenSees's own elements, each with the keys that describe it to swaylab."""

import numpy as np
import openseespy.opensees as ops

import swaylab

MASS, HEIGHT = np.array([2.4e4, 2e4, 1.6e4]), np.array([4.0, 3.0, 3.2])
STIFFNESS, STRENGTH = np.array([3e7, 2.4e7, 1.5e7]), np.array([1.2e5, 9e4, 4e4])
DASHPOT = 0.002 * STIFFNESS
SLAB = 3e4
WEIGHT = 9.80665 * (MASS.sum() + SLAB)
PENDULUM = {
    "spring": "friction-pendulum",
    "stiffness": WEIGHT / 1.5,
    "friction_force": 0.08 * WEIGHT,
    "slow_share": 0.5,
    "transition_speed": 0.04,
}
RIGID = 1e16


def described(yielding=False, bending=None, overturning=None, **keys):
    springs = {"spring": "bilinear", "yield_force": STRENGTH, "hardening": 0.1} if yielding else {}
    for key, rigidity in ("bending", bending), ("overturning", overturning):
        keys |= {key: False} if rigidity is None else {f"{key}_stiffness": rigidity}
    return swaylab.Building(
        stories=3, mass=MASS, height=HEIGHT, stiffness=STIFFNESS, damping=DASHPOT, **springs, **keys
    )


def build(yielding=False, bending=None, overturning=None, soil=None, isolator=None, p_delta=False):
    """Node N is floor N. It has a bending column or overturning, as these elements cannot give both."""
    ops.wipe()
    ops.model("basic", "-ndm", 2, "-ndf", 3)
    ops.geomTransf("Linear", 1)
    ops.geomTransf("PDelta", 2)
    levels = np.cumsum([0, *HEIGHT]).tolist()
    for floor, mass in enumerate([SLAB, *MASS]):
        for line in 0, 10, 20:
            ops.node(line + floor, 0.0, levels[floor])
        ops.mass(floor, mass, 0.0, 0.0)
        ops.fix(floor, int(not (floor or soil or isolator)), 1, int(not floor))
        ops.fix(10 + floor, 0, 1, int(not floor or bending is None))
        ops.fix(20 + floor, 0, int(not floor), 0)
        for line in 10, 20:
            ops.equalDOF(floor, line + floor, 1)
    halves = np.zeros(3) if overturning is None else HEIGHT / np.array(overturning) / 2
    hinges = halves + np.r_[1 / soil["rocking_stiffness"] if soil else 0, halves[:-1]]
    for story in 1, 2, 3:
        k, ends = STIFFNESS[story - 1], (story - 1, story)
        law = ("Steel01", story, STRENGTH[story - 1], k, 0.1) if yielding else ("Elastic", story, k)
        ops.uniaxialMaterial(*law)
        ops.uniaxialMaterial("Elastic", 10 + story, 1 / (hinges[story - 1] + 1 / RIGID))
        ops.element("twoNodeLink", story, *ends, "-mat", story, 10 + story, "-dir", 2, 3, "-shearDist", 0.0)
        # The dashpot acts on the whole drift, and so stands between nodes that do not turn with the link.
        ops.uniaxialMaterial("Elastic", 20 + story, 0.0, DASHPOT[story - 1])
        for node, floor in enumerate(ends, 100 + 2 * story):
            ops.node(node, 0.0, 0.0)
            ops.fix(node, 0, 1, 1)
            ops.equalDOF(floor, node, 1)
        ops.element("zeroLength", 20 + story, node - 1, node, "-mat", 20 + story, "-dir", 1)
        if bending is not None:
            ops.element(
                "elasticBeamColumn", 10 + story, 9 + story, 10 + story, 1.0, 1.0, bending[story - 1], 1
            )
        ops.element("elasticBeamColumn", 30 + story, 19 + story, 20 + story, 1e13, 1.0, 1e-3, 1 + p_delta)
    if support := soil or isolator:
        _support(support)
    if p_delta:
        _gravity()


def _support(keys):
    ops.node(50, 0.0, 0.0)
    ops.fix(50, 1, 1, 1)
    ops.uniaxialMaterial("Elastic", 50, keys["stiffness"], keys["damping"])
    ops.element("zeroLength", 50, 50, 0, "-mat", 50, "-dir", 1)
    if fast := keys.get("friction_force", 0) / WEIGHT:
        ops.frictionModel("VelDependent", 1, keys["slow_share"] * fast, fast, 1 / keys["transition_speed"])
        ops.uniaxialMaterial("Elastic", 51, WEIGHT)
        ops.uniaxialMaterial("InitStrainMaterial", 52, 51, -1.0)
        upright = "-orient", 0.0, 1.0, 0.0, -1.0, 0.0, 0.0
        ops.element("flatSliderBearing", 51, 50, 0, 1, fast * WEIGHT / 0.001, "-P", 52, "-Mz", 51, *upright)


def _gravity():
    ops.timeSeries("Constant", 9)
    ops.pattern("Plain", 9, 9)
    for floor, mass in enumerate(MASS, 21):
        ops.load(floor, 0.0, -9.80665 * mass, 0.0)
    _analysis("Static", "LoadControl", 1.0)
    ops.analyze(1)
    ops.loadConst("-time", 0.0)


def _analysis(kind, *integrator):
    ops.wipeAnalysis()
    ops.constraints("Transformation")
    ops.numberer("Plain")
    ops.system("FullGeneral")
    ops.test("NormDispIncr", 1e-10, 100)
    ops.algorithm("KrylovNewton")
    ops.integrator(*integrator)
    ops.analysis(kind)


def shaken(ground, dt, substeps=8):
    """The relative displacements and absolute accelerations of levels 0 to 3, as (time, level)."""
    ops.timeSeries("Path", 1, "-dt", dt, "-values", *ground, 0.0)
    ops.pattern("UniformExcitation", 1, 1, "-accel", 1)
    _analysis("Transient", "Newmark", 0.5, 0.25)
    rows = []
    for sample in range(len(ground)):
        assert not sample or ops.analyze(substeps, dt / substeps) == 0
        rows.append([[read(floor, 1) for floor in range(4)] for read in (ops.nodeDisp, ops.nodeAccel)])
    displacements, accelerations = np.moveaxis(rows, 1, 0)
    return displacements, accelerations + np.asarray(ground)[:, None]
