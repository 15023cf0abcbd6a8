"""A laboratory at the far end of a link: an OpenFresco site or element server, or an OpenSees adapter."""

import struct
from contextlib import suppress

from swaylab.base.errors import RunError
from swaylab.hybrid.laboratory import Laboratory, Reading, Trip
from swaylab.hybrid.openfresco.messages import SIZE_VECTOR, Code, Sizes, backward_rates
from swaylab.hybrid.openfresco.wire import GREETING, WELCOME, Address, Wire, reason
from swaylab.hybrid.settings import Link

_CODE = struct.Struct("<d")


class RemoteLaboratory(Laboratory):
    """Connects when it is built. A command is never sent twice: after any failure the test is over."""

    def __init__(self, address: Address, link: Link, dt: float) -> None:
        self._address, self._dt = address, dt
        self._metres, self._newtons = link.metres, link.newtons
        self._sizes = sizes = Sizes(*link.sizes)
        self._dof = (link.dof or sizes.dofs) - 1
        self._format = struct.Struct(f"<{sizes.data_size}d")
        self._earlier = (0.0, 0.0)
        self._numbers = bytes(self._format.size - _CODE.size)
        # An element server fills the displacement's block with zeros, whatever the specimen does.
        self._may_measure = bool(sizes.daq_displacement) and link.peer != "element"
        # With several dofs it may be either server, until a displacement other than zero shows which.
        self.measures_displacement = self._may_measure and (link.peer != "openfresco" or sizes.dofs == 1)
        # An adapter dies of any request but these two. OpenFresco refreshes only the blocks it is asked for.
        adapter = link.peer == "adapter"
        self._ask = Code.GET_ALL if self._may_measure and not adapter else Code.GET_FORCE
        self._commits = not adapter

        connection = address.socket()
        try:
            connection.settimeout(link.timeout)
            connection.connect((address.host, address.port))
            self._wire = Wire(connection)
            if address.scheme == "udp" and (adapter if link.handshake is None else link.handshake):
                self._wire.send(GREETING)
                if self._wire.receive(1) != WELCOME:
                    raise ConnectionError("a wrong answer to the handshake")
            self._wire.send(SIZE_VECTOR.pack(*sizes))
        except OSError as error:
            connection.close()
            raise RunError(f"cannot connect to {address}: {reason(error)}; start its server first") from None

    def impose(self, target: float, time: float) -> Reading:
        self._numbers = self._trial(target / self._metres, time)
        try:
            self._wire.send(self._request(Code.TRIAL), self._request(self._ask))
            reply = self._format.unpack(self._wire.receive(self._format.size))
        except OSError as error:
            raise Trip("link", f"the link to {self._address} is lost: {reason(error)}") from None
        if self._commits:
            # The reading must be kept; if the link has just gone, the next step will find that out.
            with suppress(OSError):
                self._wire.send(self._request(Code.COMMIT))
        self.measures_displacement |= self._may_measure and any(reply[: self._sizes.dofs])
        measured = reply[self._dof] * self._metres if self.measures_displacement else None
        return Reading(measured, reply[sum(self._sizes.daq[:3]) + self._dof] * self._newtons)

    def close(self) -> None:
        with suppress(OSError):
            self._wire.send(self._request(Code.END))
        self._wire.close()

    def _trial(self, target: float, time: float) -> bytes:
        velocity, acceleration = backward_rates(target, self._earlier, self._dt)
        self._earlier = target, self._earlier[0]
        numbers, at = [0.0] * self._sizes.data_size, 1
        for size, value in zip(self._sizes.ctrl, (target, velocity, acceleration), strict=False):
            if size:
                numbers[at + self._dof] = value
            at += size
        if self._sizes.ctrl_time:
            numbers[at] = time
        return self._format.pack(*numbers)[_CODE.size :]

    def _request(self, code: Code) -> bytes:
        """Every request repeats the last trial's numbers: a site server reads a commit's time from them."""
        return _CODE.pack(code) + self._numbers
