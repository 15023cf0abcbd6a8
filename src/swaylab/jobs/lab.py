"""Serve a study's virtual actuators and specimens to one OpenFresco client."""

import os
from collections.abc import Callable
from pathlib import Path

from swaylab.base.errors import blamed_on
from swaylab.hybrid.openfresco.server import Served, Server
from swaylab.hybrid.openfresco.wire import Address
from swaylab.hybrid.settings import Setup
from swaylab.study.hybrid import read_hybrid
from swaylab.study.study import read_study


def serve_lab(
    study: str | os.PathLike[str] | Setup,
    listen: str,
    ready: Callable[[str], None] = lambda address: None,
) -> Served:
    """Serve a study's virtual actuators and specimens to one OpenFresco client, until it ends its test.

    `ready` is given the address once a client may connect.

    >>> served = swaylab.serve_lab("hybrid.toml", "127.0.0.1:8090", ready=print)  # doctest: +SKIP
    """
    address = Address.parse(listen, listening=True)
    if not isinstance(study, Setup):
        with blamed_on(Path(study)):
            study = read_hybrid(read_study(Path(study)))
    with Server(study, address) as server:
        ready(str(server.address))
        return server.serve()
