"""The tests use the installed package, and the crierd that $CRIERD names."""

import socket
import sys
from pathlib import Path

import pytest

import crier

sys.path.append(str(Path(__file__).parents[3] / "tests/conformance"))
from wire import Broker, Client


@pytest.fixture
def broker():
    with Broker() as broker:
        yield broker


@pytest.fixture
def address(broker):
    return f"127.0.0.1:{broker.port}"


@pytest.fixture
def away():
    """The address of a port that refuses connections."""
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        yield f"127.0.0.1:{unused.getsockname()[1]}"


@pytest.fixture
def peer(broker):
    """A bare client of the protocol."""
    with Client(broker.port) as peer:
        peer.hello(name="bob")
        yield peer


@pytest.fixture
def bus(address):
    with crier.Client(address, name="ann", timeout=30) as bus:
        bus.sync().result(30)
        yield bus
