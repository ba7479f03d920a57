"""Real Redis and MariaDB servers of a test's own. Each fixture is the server's port."""

import getpass
import socket
import subprocess
import time
from contextlib import contextmanager, suppress

import pytest

from tests.support.needs import package, program
from tests.support.postgres import free_port


@contextmanager
def serving(command, port, folder):
    with subprocess.Popen(command, cwd=folder) as server:
        try:
            _wait_for(server, port)
            yield port
        finally:
            server.kill()


def _wait_for(server, port):
    deadline = time.monotonic() + 120
    while server.poll() is None and time.monotonic() < deadline:
        with suppress(ConnectionRefusedError), socket.create_connection(("127.0.0.1", port)):
            return
        time.sleep(0.02)
    pytest.fail(f"{server.args[0]} did not start")


@pytest.fixture
def redis_port(tmp_path):
    package("redis")
    port = free_port()
    command = [program("redis-server"), "--bind", "127.0.0.1", "--port", str(port), "--save", ""]
    with serving(command, port, tmp_path):
        yield port


@pytest.fixture(scope="module")
def mariadb(tmp_path_factory):
    """Its user is root, without a password."""
    folder, port = tmp_path_factory.mktemp("mariadb"), free_port()
    server = program("mariadbd", "/usr/sbin/mariadbd")
    options = ["--no-defaults", f"--datadir={folder}", "--innodb-log-file-size=4M"]
    install = [program("mariadb-install-db"), *options, "--auth-root-authentication-method=normal"]
    subprocess.run(install, check=True, timeout=120)
    options += [
        "--bind-address=127.0.0.1",
        f"--port={port}",
        "--socket=socket",
        f"--user={getpass.getuser()}",
    ]
    with serving([server, *options], port, folder):
        yield port
