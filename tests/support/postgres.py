"""The `postgres` fixture: a real server of the test's own, which it may stop and start again.

Use it with `from tests.support.postgres import postgres`.
"""

import os
import shutil
import socket
import subprocess
import tempfile
from pathlib import Path

import pytest

from tests.support.needs import need, package


def free_port():
    """A loopback port on which nothing listens."""
    with socket.socket() as listener:
        listener.bind(("127.0.0.1", 0))
        return listener.getsockname()[1]


class Postgres:
    password = "pg-Planted-7391"

    def __init__(self, programs, folder):
        self.port = free_port()
        self.url = f"postgresql://tester:{self.password}@127.0.0.1:{self.port}/postgres"
        self._programs = programs
        self._folder = folder
        self._data = folder / "data"
        # PostgreSQL refuses to run as root.
        self.user = "nobody" if hasattr(os, "geteuid") and os.geteuid() == 0 else None
        # For a step to stop the server: subprocess.run(stop_command, user=user, cwd="/").
        self.stop_command = self._command("pg_ctl", "stop", "--wait", "--mode=fast")

    def create(self):
        password_file = self._folder / "password"
        password_file.write_text(self.password, encoding="utf-8")
        if self.user:
            shutil.chown(self._folder, self.user)
            shutil.chown(password_file, self.user)
        options = ["--username=tester", f"--pwfile={password_file}", "--auth=scram-sha-256", "--no-sync"]
        self._run(self._command("initdb", *options, "--no-locale", "--encoding=UTF8"))
        with (self._data / "postgresql.conf").open("a", encoding="utf-8") as settings:
            settings.write(f"port = {self.port}\nlisten_addresses = '127.0.0.1'\n")
            settings.write("unix_socket_directories = ''\nfsync = off\n")

    def start(self):
        self._run(self._command("pg_ctl", "start", "--wait", f"--log={self._folder / 'log'}"))

    def stop(self):
        if (self._data / "postmaster.pid").exists():
            self._run(self.stop_command)

    def _command(self, program, *arguments):
        return [str(self._programs / program), *arguments, f"--pgdata={self._data}"]

    def _run(self, command):
        subprocess.run(command, user=self.user, cwd=self._folder, check=True, timeout=120)


@pytest.fixture
def postgres():
    package("psycopg")
    candidates = [shutil.which("initdb"), *sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb"))]
    initdb = need(next(filter(None, candidates), None), "PostgreSQL's initdb")
    # Not tmp_path, which another user may not enter.
    with tempfile.TemporaryDirectory(prefix="postgres-") as folder:
        server = Postgres(Path(initdb).resolve().parent, Path(folder))
        server.create()
        try:
            server.start()
            yield server
        finally:
            server.stop()
