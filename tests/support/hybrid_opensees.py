"""OpenSeesPy's part in the hybrid benchmarks and tests. It can hang, so each job has its own process."""

import fcntl
import json
import shutil
import socket
import struct
import subprocess
import sys
import time
from contextlib import closing
from pathlib import Path

import numpy as np

# In mm, kN and s. The specimen is a Steel02 spring beside the frame's.
MASS, FRAME, STIFFNESS, YIELD_FORCE, HARDENING, DT = 0.002, 0.5, 1.5, 4.0, 0.05, 0.01
INCH = 0.0254
# Depth, flange width, flange thickness and web thickness, in inches.
W14X311, W36X150 = (17.12, 16.23, 2.26, 1.41), (35.85, 11.975, 0.94, 0.625)
HEIGHT, BAY = 3.66, 9.14


def start(job, *arguments, confined=False, timeout=120):
    """The job's result. A `confined` one has a network of its own, with nothing in it but loopback."""
    words = [sys.executable, __file__, job, json.dumps(arguments)]
    done = subprocess.run(
        ["unshare", "-rn"] * confined + words, capture_output=True, text=True, timeout=timeout
    )
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout.splitlines()[-1])


def _begin(ops, dimensions=1, freedoms=1):
    ops.wipe()
    ops.model("basic", "-ndm", dimensions, "-ndf", freedoms)
    ops.constraints("Transformation")
    ops.numberer("Plain")
    ops.system("FullGeneral")
    ops.test("NormDispIncr", 1e-11, 50)


def _specimen_between_two_nodes(ops):
    _begin(ops)
    ops.node(1, 0.0)
    ops.node(2, 0.0, "-mass", MASS)
    ops.fix(1, 1)
    ops.uniaxialMaterial("Steel02", 1, YIELD_FORCE, STIFFNESS, HARDENING, 15.0, 0.925, 0.15)


def shake(integrator, address=None, ends=1):
    """An oscillator's motion, with the specimen in OpenSees or behind a `genericClient` element."""
    import openseespy.opensees as ops

    _specimen_between_two_nodes(ops)
    ops.uniaxialMaterial("Elastic", 2, FRAME)
    ops.element("zeroLength", 2, 1, 2, "-mat", 2, "-dir", 1)
    if address:
        nodes = ["-node", *(1, 2)[-ends:], *["-dof", 1] * ends]
        udp = ["-udp", "-dataSize", 64] * address.startswith("udp")
        ops.element("genericClient", 1, *nodes, "-server", int(address.rpartition(":")[2]), "127.0.0.1", *udp)
    else:
        ops.element("zeroLength", 1, 1, 2, "-mat", 1, "-dir", 1)
    ops.timeSeries("Trig", 1, 0.0, 100.0, 0.25, "-factor", 2000.0)
    ops.pattern("UniformExcitation", 1, 1, "-accel", 1)
    ops.algorithm("Linear")
    ops.integrator(*integrator)
    ops.analysis("Transient")
    motion = []
    for _ in range(300):
        assert ops.analyze(1, DT) == 0
        motion.append(ops.nodeDisp(2, 1))
    ops.wipe()
    return motion


def _stories(ops, count):
    """Nodes 0 to `count`, of which the first is fixed, and the specimen's material."""
    _begin(ops)
    ops.node(0, 0.0)
    ops.fix(0, 1)
    for floor in range(1, count + 1):
        ops.node(floor, 0.0, "-mass", MASS)
    ops.uniaxialMaterial("Steel02", 1, YIELD_FORCE, STIFFNESS, HARDENING, 15.0, 0.925, 0.15)


def shake_two_stories(address=None):
    """Both floors' motion, with a specimen in each story: in OpenSees, or behind one `genericClient`."""
    import openseespy.opensees as ops

    _stories(ops, 2)
    ops.uniaxialMaterial("Elastic", 2, FRAME)
    for story in (1, 2):
        ops.element("zeroLength", 10 + story, story - 1, story, "-mat", 2, "-dir", 1)
        if not address:
            ops.element("zeroLength", story, story - 1, story, "-mat", 1, "-dir", 1)
    if address:
        server = "-server", int(address.rpartition(":")[2]), "127.0.0.1"
        udp = ["-udp", "-dataSize", 64] * address.startswith("udp")
        ops.element("genericClient", 1, "-node", 0, 1, 1, 2, *["-dof", 1] * 4, *server, *udp)
    ops.timeSeries("Trig", 1, 0.0, 100.0, 0.4, "-factor", 2000.0)
    ops.pattern("UniformExcitation", 1, 1, "-accel", 1)
    ops.algorithm("Linear")
    ops.integrator("NewmarkExplicit", 0.5)
    ops.analysis("Transient")
    motion = []
    for _ in range(300):
        assert ops.analyze(1, DT) == 0
        motion.append([ops.nodeDisp(floor, 1) for floor in (1, 2)])
    ops.wipe()
    return motion


def adapter(port, udp, count):
    """So many specimens behind an `adapter` element, which listens on every interface."""
    import openseespy.opensees as ops

    assert _only_loopback(), "start this job confined"
    _stories(ops, count)
    nodes = range(1, count + 1)
    for node in nodes:
        ops.element("zeroLength", node, 0, node, "-mat", 1, "-dir", 1)
    penalty = (1e10 * np.eye(count)).ravel().tolist()
    ops.element(
        "adapter", 99, "-node", *nodes, *["-dof", 1] * count, "-stif", *penalty, port, *["-udp"] * udp
    )
    ops.algorithm("Newton")
    ops.integrator("LoadControl", 1.0)
    ops.analysis("Static")
    ops.analyze(10**6)


def _with_adapters(count, use):
    """What `use(address)` returns with an adapter over TCP, and with one over UDP."""
    from swaylab.base.errors import RunError

    assert _only_loopback(), "start this job confined"
    with socket.socket() as control:
        set_flags, up = 0x8914, 1
        fcntl.ioctl(control, set_flags, struct.pack("16sH22x", b"lo", up))
    found = {}
    for port, scheme in enumerate(["tcp", "udp"], 8090):
        words = [sys.executable, __file__, "adapter", json.dumps([port, scheme == "udp", count])]
        server = subprocess.Popen(words, stdout=subprocess.DEVNULL)
        try:
            for _ in range(600):
                try:
                    found[scheme] = use(f"{scheme}://127.0.0.1:{port}")
                    break
                except RunError:
                    time.sleep(0.1)
            server.wait(30)
        finally:
            server.kill()
    return found


def drive_adapters(targets):
    """The forces in SI that our client reads from an adapter."""
    from swaylab.hybrid.openfresco.client import RemoteLaboratory
    from swaylab.hybrid.openfresco.wire import Address
    from swaylab.hybrid.settings import Link

    def forces(address):
        link = Link(length_unit="mm", force_unit="kN", peer="adapter")
        with closing(RemoteLaboratory(Address.parse(address), link, DT)) as laboratory:
            return [laboratory.impose([target], 0.0)[0].force for target in targets]

    return _with_adapters(1, forces)


def two_steel_specimens(peer="openfresco"):
    """A hybrid test of a frame whose first two stories each hold the Steel02 specimen."""
    from hybrid_braces import braced

    from swaylab import Link

    steel = {"stiffness": 1e6 * STIFFNESS, "yield_force": 1e3 * YIELD_FORCE, "hardening": HARDENING}
    link = Link(length_unit="mm", force_unit="kN", peer=peer, timeout=60)
    return braced({story: {"spring": "menegotto-pinto", **steel} for story in (1, 2)}, DT, link=link)


def hybrid_tests_with_adapters():
    """The floors' motion in that test: with the specimens behind an adapter, and in this process."""
    from hybrid_rigs import quake

    import swaylab

    def motion(address=None):
        outcome = swaylab.hybrid_test(two_steel_specimens("adapter"), quake(duration=3), connect=address)
        assert not outcome.stop, outcome.stop
        return outcome.history.motion.tolist()

    return {"own": motion(), **_with_adapters(2, motion)}


def can_be_confined():
    return (
        shutil.which("unshare")
        and not subprocess.run(["unshare", "-rn", "true"], capture_output=True).returncode
    )


def _only_loopback():
    return [name for _, name in socket.if_nameindex()] == ["lo"]


def fiber_frame(folder, dt, mass, brace_stiffness):
    """The frame of Bas and Moustafa (2020) in SI, under `folder`/ground.npy. Its recorders write there."""
    import openseespy.opensees as ops

    _begin(ops, 2, 3)
    for node, place in enumerate([(0.0, 0.0), (BAY, 0.0), (0.0, HEIGHT), (BAY, HEIGHT)], 1):
        ops.node(node, *place)
    ops.fixY(0.0, 1, 1, 1)
    ops.equalDOF(3, 4, 1)
    ops.mass(3, mass, 0.0, 0.0)
    ops.uniaxialMaterial("Steel02", 1, 250e6, 200e9, 0.01, 18.0, 0.925, 0.15, 0.01, 1.0, 0.01, 1.0)
    for tag, shape in enumerate([W14X311, W36X150], 1):
        depth, width, flange, web = INCH * np.array(shape)
        ops.section("WFSection2d", tag, 1, depth, web, width, flange, 6, 2)
        ops.beamIntegration("Lobatto", tag, tag, 4)
    ops.geomTransf("Linear", 1)
    for tag, (first, second, section) in enumerate([(1, 3, 1), (2, 4, 1), (3, 4, 2)], 1):
        ops.element("forceBeamColumn", tag, first, second, 1, section)
    ops.uniaxialMaterial("Elastic", 2, brace_stiffness * float(np.hypot(BAY, HEIGHT)))
    ops.element("truss", 4, 1, 4, 1.0, 2)
    ops.rayleigh(0.04 * (1120e6 / mass) ** 0.5, 0.0, 0.0, 0.0)

    ground = np.load(Path(folder) / "ground.npy")
    (Path(folder) / "ground.npy").unlink()
    ops.timeSeries("Path", 1, "-dt", dt, "-values", *ground.tolist())
    ops.pattern("UniformExcitation", 1, 1, "-accel", 1)
    options = "-time", "-precision", 8
    ops.recorder(
        "Node", "-file", f"{folder}/ground.out", *options, "-timeSeries", 1, "-node", 1, "-dof", 1, "accel"
    )
    ops.recorder("Element", "-file", f"{folder}/force.out", *options, "-ele", 4, "axialForce")
    ops.recorder("Element", "-file", f"{folder}/elongation.out", *options, "-ele", 4, "deformation")
    ops.algorithm("Newton")
    ops.integrator("Newmark", 0.5, 0.25)
    ops.analysis("Transient")
    ops.record()
    assert ops.analyze(int((len(ground) - 1) * dt / 0.001), 0.001) == 0
    ops.wipe()


if __name__ == "__main__":
    print("\n" + json.dumps(globals()[sys.argv[1]](*json.loads(sys.argv[2]))), flush=True)
