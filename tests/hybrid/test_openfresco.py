import json
import math
import socket
import struct
import subprocess
import sys
import time
from dataclasses import replace
from threading import Thread

import hybrid_opensees as peer
import numpy as np
import pytest
from hybrid_rigs import SETUP, STIFFNESS, STUDY, quake, read_history, start_lab

from swaylab import InputError, Link, Loop, RunError, Setup, Specimen, hybrid_test, serve_lab
from swaylab.hybrid.laboratory import VirtualLaboratory
from swaylab.hybrid.openfresco.wire import Address

SHORT = quake(duration=0.4)
UNITS = {"length_unit": "mm", "force_unit": "kN"}
STEEL = Setup(
    specimen=Specimen(
        spring="menegotto-pinto",
        stiffness=1e6 * peer.STIFFNESS,
        yield_force=1e3 * peer.YIELD_FORCE,
        hardening=peer.HARDENING,
    ),
    loop=Loop(dt=peer.DT),
    link=Link(**UNITS),
)


def message(*numbers, size=64):
    return struct.pack(f"<{size}d", *numbers, *[0] * (size - len(numbers)))


def raw_client(address, *sizes):
    connection = socket.create_connection(Address.parse(address)[1:], timeout=30)
    connection.sendall(struct.pack("<11i", *sizes))
    return connection


@pytest.mark.parametrize(
    ("scheme", "link"),
    [
        ("tcp", {}),
        ("udp", {}),
        ("udp", {"handshake": True, "sizes": "1 1 1 0 1 1 1 1 1 1 2000"}),
        ("tcp", {"sizes": "2 2 2 0 1 0 0 0 2 0 256"}),
        ("tcp", {"sizes": "1 0 0 0 0 0 0 0 1 0 2"}),
    ],
)
def test_a_test_over_the_wire_is_the_virtual_one(scheme, link):
    address, served = start_lab(scheme=scheme)
    remote = hybrid_test(
        replace(SETUP, link=Link(**UNITS, **link, timeout=60)), SHORT, connect=address
    ).history
    np.testing.assert_allclose(remote.force, hybrid_test(SETUP, SHORT).history.force, atol=1e-8)
    assert served.result(30).steps == remote.steps == 80


def mock_site(listener, answered, then):
    """A site server written from the protocol alone. It notes each request and when it came."""
    heard = []

    def serve():
        with listener.accept()[0] as connection:
            heard.append((struct.unpack("<11i", connection.recv(44, socket.MSG_WAITALL)), time.monotonic()))
            while data := connection.recv(512, socket.MSG_WAITALL):
                heard.append((struct.unpack("<64d", data)[:2], time.monotonic()))
                if heard[-1][0][0] == 6:
                    x = heard[-2][0][1]
                    if len(heard) <= 3 * answered:
                        connection.sendall(message(x, STIFFNESS / 1e6 * x))
                    elif then == "close":
                        return

    thread = Thread(target=serve, daemon=True)
    thread.start()
    return f"tcp://127.0.0.1:{listener.getsockname()[1]}", heard, thread


def test_the_client_keeps_to_the_protocol_and_to_the_clock():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        address, heard, thread = mock_site(listener, 1000, None)
        began = time.monotonic()
        history = hybrid_test(SETUP, SHORT, connect=address).history
        thread.join(30)
    sizes, *requests = (request for request, _ in heard)
    assert sizes == (1, 0, 0, 0, 0, 1, 0, 0, 1, 0, 64)
    assert [code for code, _ in requests] == [3, 6, 5] * 80 + [99]
    np.testing.assert_allclose([x for _, x in requests[:-1:3]], 1e3 * history.command[1:])
    assert heard[-1][1] - began >= 79 * 0.005


@pytest.mark.slow
@pytest.mark.parametrize(
    ("then", "words"), [("close", "closed the connection"), ("hang", "no answer in time")]
)
def test_a_lost_link_trips_and_nothing_is_sent_twice(tmp_path, then, words):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        address, heard, thread = mock_site(listener, 20, then)
        setup = replace(SETUP, link=Link(**UNITS, timeout=2))
        trip = hybrid_test(setup, SHORT, connect=address, output=tmp_path).history.trip
        thread.join(30)
    assert trip.cause == "link"
    assert words in str(trip)
    assert len(read_history(tmp_path)) == 21 == sum(request[0] == 3 for request, _ in heard[1:])


def test_a_refused_connection_leaves_earlier_results(tmp_path):
    hybrid_test(SETUP, SHORT, output=tmp_path)
    earlier = {path: path.read_bytes() for path in tmp_path.iterdir()}
    with socket.socket() as deaf, pytest.raises(RunError, match="start its server first"):
        deaf.bind(("127.0.0.1", 0))
        hybrid_test(SETUP, SHORT, connect=f"tcp://127.0.0.1:{deaf.getsockname()[1]}", output=tmp_path)
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == earlier


@pytest.mark.parametrize(
    ("sizes", "sent", "words"),
    [
        ((1, 0, 0, 0, 0, 1, 0, 0, 1, 0, 2**31 - 1), b"", "data size"),
        ((1, 1, 1, 0, 1, 0, 0, 0, 1, 0, 2), b"", "data size"),
        ((-1, 0, 0, 0, 0, 1, 0, 0, 1, 0, 64), b"", "refused"),
        ((3, 0, 0, 0, 0, 0, 0, 0, 3, 0, 64), b"", "one or two degrees"),
        ((1, 0, 0, 0, 0, 1, 0, 0, 1, 0, 64), message(3, math.nan), "not a finite number"),
        ((1, 0, 0, 0, 0, 1, 0, 0, 1, 0, 64), message(7.5), "unknown request"),
        ((1, 0, 0, 0, 0, 1, 0, 0, 1, 0, 64), message(3, 1)[:100], "lost after 0 steps"),
    ],
)
def test_the_server_checks_what_it_is_sent(sizes, sent, words):
    address, served = start_lab()
    with raw_client(address, *sizes) as client:
        client.sendall(sent)
    with pytest.raises(RunError, match=words):
        served.result(30)


def test_the_server_keeps_only_committed_trials_and_needs_no_linux_option(monkeypatch):
    monkeypatch.delattr(socket, "TCP_QUICKACK", raising=False)
    address, served = start_lab(STEEL)
    with raw_client(address, 1, 0, 0, 0, 0, 0, 0, 0, 1, 0, 64) as client:

        def force(*requests):
            client.sendall(b"".join(message(*request) for request in (*requests, [10])))
            return struct.unpack("<64d", client.recv(512, socket.MSG_WAITALL))[0]

        assert force([3, 20], [3, 0]) == 0
        assert force([3, 20], [5], [3, 0]) < -2
        client.sendall(message(99))
        assert served.result(30).steps == 1


@pytest.mark.parametrize(
    "text", ["127.0.0.1:80", "http://127.0.0.1:80", "tcp://127.0.0.1", "tcp://:80", "tcp://a:1e9"]
)
def test_a_bad_address_is_refused(text):
    with pytest.raises(InputError, match="write tcp://HOST:PORT"):
        Address.parse(text)


def test_a_port_in_use_is_refused():
    with socket.create_server(("127.0.0.1", 0)) as taken, pytest.raises(InputError, match="cannot listen"):
        serve_lab(SETUP, f"tcp://127.0.0.1:{taken.getsockname()[1]}")


@pytest.mark.slow
def test_the_lab_command_listens_on_loopback(tmp_path):
    (tmp_path / "study.toml").write_text(STUDY)
    words = [
        sys.executable,
        "-m",
        "swaylab",
        "lab",
        tmp_path / "study.toml",
        "--listen",
        "tcp://:0",
        "--json",
    ]
    with subprocess.Popen(words, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as lab:
        try:
            address = lab.stderr.readline().split()[-1]
            assert address.startswith("tcp://127.0.0.1:")
            hybrid_test(SETUP, SHORT, connect=address)
            assert json.loads(lab.communicate(timeout=60)[0])["steps"] == 80
        finally:
            lab.kill()


@pytest.mark.slow
@pytest.mark.parametrize(
    ("scheme", "ends", "integrator"),
    [("tcp", 1, ["NewmarkExplicit", 0.5]), ("udp", 2, ["KRAlphaExplicit", 0.5])],
)
def test_opensees_drives_the_laboratory_as_its_own_element(opensees, scheme, ends, integrator):
    address, served = start_lab(STEEL, scheme)
    remote, own = peer.start("shake", integrator, address, ends), peer.start("shake", integrator)
    assert np.abs(own).max() > 2 * peer.YIELD_FORCE / peer.STIFFNESS
    np.testing.assert_allclose(remote, own, rtol=0, atol=1e-9)
    assert served.result(30).steps == 300


@pytest.mark.slow
def test_the_client_drives_an_opensees_adapter(opensees):
    if not peer.can_be_confined():
        pytest.skip("an adapter listens on every interface, and no network namespace can confine it here")
    targets = (0.01 * np.sin(np.arange(1, 100) / 7)).tolist()
    laboratory = VirtualLaboratory(STEEL)
    expected = [laboratory.impose([target], 0)[0].force for target in targets]
    forces = peer.start("drive_adapters", targets, confined=True, timeout=300)
    np.testing.assert_allclose([forces["tcp"], forces["udp"]], [expected] * 2, atol=0.01)


@pytest.mark.slow
def test_opensees_drives_two_actuators_as_its_own_elements(opensees):
    address, served = start_lab(peer.two_steel_specimens())
    remote, own = peer.start("shake_two_stories", address), peer.start("shake_two_stories")
    assert np.abs(np.diff(own, prepend=0)).max(axis=0).min() > peer.YIELD_FORCE / peer.STIFFNESS
    np.testing.assert_allclose(remote, own, rtol=0, atol=1e-9)
    assert served.result(30).steps == 300


@pytest.mark.slow
def test_two_actuators_against_an_opensees_adapter_move_as_in_process(opensees):
    if not peer.can_be_confined():
        pytest.skip("an adapter listens on every interface, and no network namespace can confine it here")
    motion = peer.start("hybrid_tests_with_adapters", confined=True, timeout=600)
    assert np.abs(motion["own"]).max() > 0.01
    np.testing.assert_allclose([motion["tcp"], motion["udp"]], [motion["own"]] * 2, rtol=0, atol=1e-8)
