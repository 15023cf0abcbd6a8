"""A laboratory at the far end of a link: an OpenFresco site or element server, or an OpenSees adapter."""

import struct
from collections.abc import Sequence
from contextlib import suppress

from swaylab.base.errors import RunError
from swaylab.hybrid.laboratory import Laboratory, Reading, Trip
from swaylab.hybrid.openfresco.messages import SIZE_VECTOR, Code, backward_rates
from swaylab.hybrid.openfresco.wire import GREETING, WELCOME, Address, Wire, reason
from swaylab.hybrid.settings import Link

_CODE = struct.Struct("<d")


class RemoteLaboratory(Laboratory):
    """Connects when it is built. A command is never sent twice: after any failure the test is over."""

    def __init__(self, address: Address, link: Link, dt: float, actuators: int = 1) -> None:
        self._address, self._dt = address, dt
        self._metres, self._newtons = link.metres, link.newtons
        sizes, self._dofs = link.layout(actuators)
        self._sizes, self._forces = sizes, sum(sizes.daq[:3])
        self._format = struct.Struct(f"<{sizes.data_size}d")
        self._earlier = [(0.0, 0.0)] * actuators
        self._numbers = bytes(self._format.size - _CODE.size)
        # An element server fills the displacement's block with zeros, whatever the specimen does.
        self._may_measure = bool(sizes.daq_displacement) and link.peer != "element"
        # With dofs to spare it may be either server, until a displacement other than zero shows which.
        self.measures_displacement = self._may_measure and (
            link.peer != "openfresco" or sizes.dofs == actuators
        )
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

    def impose(self, targets: Sequence[float], time: float) -> list[Reading]:
        self._numbers = self._trial(targets, time)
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
        return [
            Reading(
                reply[dof] * self._metres if self.measures_displacement else None,
                reply[self._forces + dof] * self._newtons,
            )
            for dof in self._dofs
        ]

    def close(self) -> None:
        with suppress(OSError):
            self._wire.send(self._request(Code.END))
        self._wire.close()

    def _trial(self, targets: Sequence[float], time: float) -> bytes:
        numbers = [0.0] * self._sizes.data_size
        for index, dof in enumerate(self._dofs):
            target, earlier, at = targets[index] / self._metres, self._earlier[index], 1 + dof
            self._earlier[index] = target, earlier[0]
            for size, value in zip(
                self._sizes.ctrl, (target, *backward_rates(target, earlier, self._dt)), strict=False
            ):
                if size:
                    numbers[at] = value
                at += size
        if self._sizes.ctrl_time:
            numbers[sum(self._sizes.ctrl)] = time
        return self._format.pack(*numbers)[_CODE.size :]

    def _request(self, code: Code) -> bytes:
        """Every request repeats the last trial's numbers: a site server reads a commit's time from them."""
        return _CODE.pack(code) + self._numbers
