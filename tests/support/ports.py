"""Loopback ports that a test holds for as long as it runs, so that nobody else can answer on them."""

import socket

import pytest


@pytest.fixture
def closed_port():
    """It refuses every connection."""
    with socket.socket() as holder:
        holder.bind(("127.0.0.1", 0))
        yield holder.getsockname()[1]


@pytest.fixture
def silent_port():
    """It takes connections, and never answers."""
    with socket.create_server(("127.0.0.1", 0)) as listener:
        yield listener.getsockname()[1]
