"""The virtual laboratory behind a socket, for one client: ours, or an OpenSees `genericClient` element."""

import math
import os
import socket
import struct
from contextlib import closing
from dataclasses import dataclass
from typing import Self

from swaylab.base.errors import InputError, RunError
from swaylab.hybrid.laboratory import VirtualLaboratory
from swaylab.hybrid.openfresco.messages import SIZE_VECTOR, Code, Sizes, backward_rates
from swaylab.hybrid.openfresco.wire import GREETING, WELCOME, Address, Wire, reason
from swaylab.hybrid.settings import Setup

# Seconds. Over UDP nothing else tells that a client has gone.
MAX_SILENCE = 600.0


@dataclass
class Served:
    """What the client did to the specimen, in SI."""

    steps: int = 0
    peak_displacement: float = 0.0
    peak_force: float = 0.0
    saturated: bool = False


class Server:
    """Compiles the laboratory, and only then listens."""

    def __init__(self, setup: Setup, address: Address) -> None:
        self._setup = setup
        self._laboratory = VirtualLaboratory(setup.specimen, setup.actuator, setup.loop.dt)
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
    """With one degree of freedom the client moves the specimen's end; with two, both its ends."""

    def __init__(self, setup: Setup, laboratory: VirtualLaboratory, sizes: Sizes) -> None:
        problem = sizes.problem(matrix=True)
        if not problem and sizes.dofs > 2:
            problem = "the specimen has one or two degrees of freedom"
        if problem:
            raise RunError(f"the client's sizes {sizes} are refused: {problem}")
        self._laboratory, self._sizes, self._dt = laboratory, sizes, setup.loop.dt
        self._metres, self._newtons = setup.link.metres, setup.link.newtons
        self._signs = (1.0,) if sizes.dofs == 1 else (-1.0, 1.0)
        self._stiffness = float(setup.specimen.spring.initial_stiffness) * self._metres / self._newtons
        self._displacement = self._force = 0.0
        self._earlier = (0.0, 0.0)
        self._rates = (0.0, 0.0)
        self._target: float | None = None
        self._base = self._time = 0.0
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
                return [self._stiffness * row * column for column in self._signs for row in self._signs]
            case Code.GET_DAMPING | Code.GET_MASS:
                # The measured force holds the specimen's damping and inertia already.
                return [0.0]
            case Code.OPEN | Code.SETUP | Code.EXECUTE:
                pass
            case code:
                raise RunError(f"the client sent the unknown request {code:g}; check its data size")
        return None

    def _try(self, ctrl: tuple[float, ...]) -> None:
        target = sum(sign * u for sign, u in zip(self._signs, ctrl, strict=False)) * self._metres
        if not all(map(math.isfinite, (target, *ctrl))):
            raise RunError(f"the client's command for step {self.served.steps + 1} is not a finite number")
        self._base = ctrl[0] if self._sizes.dofs == 2 else 0.0
        self._time = ctrl[-1] if self._sizes.ctrl_time else (self.served.steps + 1) * self._dt
        if target != self._target:
            x, self._force, _ = self._laboratory.trial(target)
            assert x is not None
            self._target, self._displacement = target, x
            self._rates = backward_rates(x, self._earlier, self._dt)

    def _commit(self) -> None:
        if self._target is None:
            return
        self._laboratory.commit()
        self._target, self._earlier = None, (self._displacement, self._earlier[0])
        served = self.served
        served.steps += 1
        served.peak_displacement = max(served.peak_displacement, abs(self._displacement))
        served.peak_force = max(served.peak_force, abs(self._force))
        served.saturated = self._laboratory.saturated

    def _response(self) -> list[float]:
        x, v, a = (value / self._metres for value in (self._displacement, *self._rates))
        forces = [sign * self._force / self._newtons for sign in self._signs]
        blocks = [[self._base, self._base + x], [0.0, v], [0.0, a], forces, [self._time]]
        return [
            value
            for block, size in zip(blocks, self._sizes.daq, strict=True)
            if size
            for value in block[-size:]
        ]
