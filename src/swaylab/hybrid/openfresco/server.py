"""The virtual laboratory behind a socket, for one client: ours, or an OpenSees `genericClient` element."""

import math
import os
import socket
import struct
from contextlib import closing
from dataclasses import dataclass
from typing import Self

import numpy as np

from swaylab.base.errors import InputError, RunError
from swaylab.hybrid.laboratory import Reading, VirtualLaboratory
from swaylab.hybrid.openfresco.messages import SIZE_VECTOR, Code, Sizes, backward_rates
from swaylab.hybrid.openfresco.wire import GREETING, WELCOME, Address, Wire, reason
from swaylab.hybrid.settings import Setup
from swaylab.hybrid.specimen import coupling_matrices, own_matrices

# Seconds. Over UDP nothing else tells that a client has gone.
MAX_SILENCE = 600.0


@dataclass
class Served:
    """What the client did to the specimens, in SI. A peak is the largest of any."""

    steps: int = 0
    peak_displacement: float = 0.0
    peak_force: float = 0.0
    saturated: bool = False


class Server:
    """Compiles the laboratory, and only then listens."""

    def __init__(self, setup: Setup, address: Address) -> None:
        self._setup = setup
        self._laboratory = VirtualLaboratory(setup)
        self._listener = address.socket()
        try:
            # On Windows this option would let another program take the port.
            if address.scheme == "tcp" and os.name == "posix":
                self._listener.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
            self._listener.bind((address.host, address.port))
            if address.scheme == "tcp":
                self._listener.listen(1)
        except OSError as error:
            self._listener.close()
            raise InputError(f"cannot listen on {address}: {reason(error)}; choose another") from None
        self.address = Address(address.scheme, *self._listener.getsockname())

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._listener.close()

    def serve(self) -> Served:
        """Wait for a client, and answer it until it ends the test."""
        session = None
        try:
            wire, opening = self._accept()
            with closing(wire):
                sizes = Sizes.unpack(opening or wire.receive(SIZE_VECTOR.size))
                session = _Session(self._setup, self._laboratory, sizes)
                message = struct.Struct(f"<{sizes.data_size}d")
                while (request := message.unpack(wire.receive(message.size)))[0] != Code.END:
                    if reply := session.answer(request):
                        wire.send(message.pack(*reply, *[0.0] * (sizes.data_size - len(reply))))
                return session.served
        except OSError as error:
            steps = session.served.steps if session else 0
            raise RunError(f"the client was lost after {steps} steps: {reason(error)}") from None

    def _accept(self) -> tuple[Wire, bytes]:
        """The wire, and the size vector if it has come already."""
        # A wait with no timeout cannot be interrupted on Windows.
        self._listener.settimeout(0.5)
        while True:
            try:
                if self.address.scheme == "udp":
                    return self._greet(*self._listener.recvfrom(65536))
                connection, _ = self._listener.accept()
            except TimeoutError:
                continue
            self._listener.close()
            connection.settimeout(MAX_SILENCE)
            return Wire(connection, acknowledge_at_once=True), b""

    def _greet(self, first: bytes, client: tuple[str, int]) -> tuple[Wire, bytes]:
        if len(first) not in (len(GREETING), SIZE_VECTOR.size):
            raise RunError(
                f"the client opened with {len(first)} bytes: neither a handshake nor a size vector"
            )
        # From here on, datagrams from anyone else are dropped.
        self._listener.connect(client)
        self._listener.settimeout(MAX_SILENCE)
        wire = Wire(self._listener)
        if len(first) == SIZE_VECTOR.size:
            return wire, first
        wire.send(WELCOME)
        return wire, b""


class _Session:
    """With one degree of freedom a specimen, the client moves each one's end; with two, both ends in turn."""

    def __init__(self, setup: Setup, laboratory: VirtualLaboratory, sizes: Sizes) -> None:
        problem, count = sizes.problem(matrix=True), len(setup.specimens)
        if not problem and sizes.dofs not in (count, 2 * count):
            problem = f"give one or two degrees of freedom for each specimen: {count} or {2 * count} in all"
        if problem:
            raise RunError(f"the client's sizes {sizes} are refused: {problem}")
        self._laboratory, self._sizes, self._dt = laboratory, sizes, setup.loop.dt
        self._metres, self._newtons = setup.link.metres, setup.link.newtons
        self._both_ends = sizes.dofs > count
        stiffness = (own_matrices(setup.specimens) + coupling_matrices(setup.coupling, count))[2]
        ends = [[1, -1], [-1, 1]] if self._both_ends else [[1]]
        self._stiffness = (np.kron(stiffness, ends) * self._metres / self._newtons).ravel().tolist()
        self._readings = [Reading(0.0, 0.0)] * count
        self._earlier = [(0.0, 0.0)] * count
        self._motions = [(0.0, 0.0, 0.0)] * count
        self._targets: list[float] | None = None
        self._bases, self._time = (0.0,) * count, 0.0
        self.served = Served()

    def answer(self, request: tuple[float, ...]) -> list[float] | None:
        match request[0]:
            case Code.TRIAL:
                self._try(request[1 : 1 + sum(self._sizes.ctrl)])
            case Code.COMMIT:
                self._commit()
            case code if code in range(Code.GET_ALL, Code.GET_TIME + 1):
                return self._response()
            case Code.GET_INITIAL_STIFFNESS | Code.GET_TANGENT:
                return self._stiffness
            case Code.GET_DAMPING | Code.GET_MASS:
                # The measured force holds the specimen's damping and inertia already.
                return [0.0]
            case Code.OPEN | Code.SETUP | Code.EXECUTE:
                pass
            case code:
                raise RunError(f"the client sent the unknown request {code:g}; check its data size")
        return None

    def _try(self, ctrl: tuple[float, ...]) -> None:
        ends = ctrl[: self._sizes.dofs]
        if self._both_ends:
            self._bases, ends = ends[::2], ends[1::2]
        targets = [(end - base) * self._metres for end, base in zip(ends, self._bases, strict=True)]
        if not all(map(math.isfinite, (*targets, *ctrl))):
            raise RunError(f"the client's command for step {self.served.steps + 1} is not a finite number")
        self._time = ctrl[-1] if self._sizes.ctrl_time else (self.served.steps + 1) * self._dt
        if targets != self._targets:
            self._targets, self._readings = targets, self._laboratory.trial(targets)
            pairs = zip(
                (reading.displacement or 0.0 for reading in self._readings), self._earlier, strict=True
            )
            self._motions = [(x, *backward_rates(x, earlier, self._dt)) for x, earlier in pairs]

    def _commit(self) -> None:
        if self._targets is None:
            return
        self._laboratory.commit()
        self._targets, served = None, self.served
        for index, (x, _, _) in enumerate(self._motions):
            self._earlier[index] = x, self._earlier[index][0]
            served.peak_displacement = max(served.peak_displacement, abs(x))
            served.peak_force = max(served.peak_force, abs(self._readings[index].force))
        served.steps += 1
        served.saturated = self._laboratory.saturated

    def _response(self) -> list[float]:
        ends = []
        for base, motion, reading in zip(self._bases, self._motions, self._readings, strict=True):
            (x, v, a), force = (value / self._metres for value in motion), reading.force / self._newtons
            ends += [(base, 0.0, 0.0, -force)] * self._both_ends + [(base + x, v, a, force)]
        blocks = zip([*zip(*ends, strict=True), [self._time]], self._sizes.daq, strict=True)
        return [value for block, size in blocks if size for value in block]
