"""A loopback HTTP service of known behaviour, which keeps what it observed."""

import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple


class Request(NamedTuple):
    path: str
    arrived: float
    answered: float
    status: int


class Service(ThreadingHTTPServer):
    """`behaviour(path, number)` may wait, and may return a status. Requests are numbered from 0."""

    request_queue_size = 256

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.behaviour = lambda path, number: None
        self.requests = []
        self.arrivals = []
        self.closing = threading.Event()
        self.lock = threading.Lock()
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()

    def hang(self):
        self.closing.wait(120)

    def close(self):
        self.closing.set()
        self.shutdown()
        self.server_close()

    def wait_for(self, count):
        deadline = time.monotonic() + 120
        while len(self.arrivals) < count:
            assert time.monotonic() < deadline
            time.sleep(0.02)

    def handle_error(self, request, client_address):
        """A client that was stopped has closed its connection."""


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_GET(self):
        server, arrived = self.server, time.monotonic()
        with server.lock:
            number = len(server.arrivals)
            server.arrivals.append(arrived)
        status = server.behaviour(self.path, number) or 200
        server.requests.append(Request(self.path, arrived, time.monotonic(), status))
        self.send_response(status)
        self.send_header("Content-Length", "2")
        self.end_headers()
        self.wfile.write(b"ok")

    do_POST = do_GET

    def log_message(self, *arguments):
        pass
