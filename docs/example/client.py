"""How the steps talk to the bookshop. requests or httpx would leave the same evidence."""

import json
from typing import Any, NamedTuple
from urllib.error import HTTPError
from urllib.request import ProxyHandler, Request, build_opener


class Response(NamedTuple):
    status: int
    body: Any


class Client:
    def __init__(self, url):
        self.url = url
        self.headers = {"Content-Type": "application/json"}
        self.opener = build_opener(ProxyHandler({}))  # The shop is local, whatever proxy is set.

    def send(self, path, body=None):
        data = None if body is None else json.dumps(body).encode()
        try:
            response = self.opener.open(Request(self.url + path, data, self.headers), timeout=10)
        except HTTPError as refusal:
            response = refusal
        with response:
            return Response(response.status, json.load(response))
