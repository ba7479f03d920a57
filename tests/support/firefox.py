"""Drives an ordinary Firefox through WebDriver BiDi. Playwright needs a build of its own, and Debian has no
geckodriver for Selenium. Every call gives up after a while."""

import json
import subprocess
import time
from contextlib import closing, contextmanager
from itertools import count

from . import needs

PATIENCE = 45  # seconds
QUIET = {
    "app.update.disabledForTesting": True,
    "datareporting.policy.dataSubmissionEnabled": False,
    "network.captive-portal-service.enabled": False,
    "network.connectivity-service.enabled": False,
    "network.dns.disabled": True,
    "services.settings.server": "data:,#remote-settings-dummy/v1",
    "toolkit.telemetry.enabled": False,
}


def eventually(look, wanted=bool):
    deadline = time.monotonic() + PATIENCE
    while not wanted(found := look()):
        assert time.monotonic() < deadline, f"gave up, having last seen {found!r}"
        time.sleep(0.05)
    return found


@contextmanager
def firefox(profile):
    needs.package("websocket")
    import websocket

    preferences = (f"user_pref({json.dumps(name)}, {json.dumps(value)});" for name, value in QUIET.items())
    (profile / "user.js").write_text("\n".join(preferences), encoding="utf-8")
    program = needs.program("firefox-esr", "firefox")
    command = [program, "--headless", "--no-remote", "--profile", profile, "--remote-debugging-port=0"]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
        try:
            notice = profile / "WebDriverBiDiServer.json"
            server = json.loads(eventually(lambda: notice.exists() and notice.read_bytes()))
            address = f"ws://{server['ws_host']}:{server['ws_port']}/session"
            options = {"suppress_origin": True, "http_no_proxy": ["*"]}
            with closing(websocket.create_connection(address, PATIENCE, **options)) as connection:
                yield Tab(connection)
        finally:
            process.kill()


class Tab:
    def __init__(self, connection):
        self.errors = []
        self._connection = connection
        self._ids = count()
        self._call("session.new", capabilities={})
        self._call("session.subscribe", events=["log.entryAdded"])
        self._tab = self._call("browsingContext.create", type="tab")["context"]
        self._call("browsingContext.setViewport", context=self._tab, viewport={"width": 1300, "height": 800})

    def open(self, address):
        for url in ("about:blank", address):
            self._call("browsingContext.navigate", context=self._tab, url=url, wait="complete")

    def reload(self):
        self._call("browsingContext.reload", context=self._tab, wait="complete")

    def value(self, expression):
        return json.loads(self._evaluate(f"JSON.stringify(({expression}) ?? null)")["value"])

    def shows(self, selector, *texts):
        """Waits until the first elements that match hold these texts."""
        look = f"[...document.querySelectorAll({json.dumps(selector)})].map(each => each.textContent)"
        eventually(
            lambda: self.value(look)[: len(texts)],
            lambda found: len(found) == len(texts) and all(map(str.__contains__, found, texts)),
        )

    def click(self, selector):
        find = f"document.querySelector({json.dumps(selector)})"
        eventually(lambda: self.value(f"Boolean({find})"))
        for _ in range(3):  # For two frames after Back, the page may still scroll to the reader's place.
            self._evaluate("new Promise(requestAnimationFrame)")
        element = self._evaluate(f"{find}.scrollIntoView({{block: 'center'}}), {find}")
        move = {"type": "pointerMove", "x": 0, "y": 0, "origin": {"type": "element", "element": element}}
        self._act("pointer", [move, {"type": "pointerDown", "button": 0}, {"type": "pointerUp", "button": 0}])

    def type(self, keys):
        self._act("key", [{"type": way, "value": key} for key in keys for way in ("keyDown", "keyUp")])

    def _act(self, device, actions):
        source = {"type": device, "id": device, "actions": actions}
        self._call("input.performActions", context=self._tab, actions=[source])

    def _evaluate(self, expression):
        target = {"context": self._tab}
        answer = self._call("script.evaluate", expression=expression, target=target, awaitPromise=True)
        assert answer["type"] == "success", answer
        return answer["result"]

    def _call(self, method, **params):
        number = next(self._ids)
        self._connection.send(json.dumps({"id": number, "method": method, "params": params}))
        while (message := json.loads(self._connection.recv())).get("id") != number:
            if message["params"]["level"] == "error":
                self.errors.append(message["params"]["text"])
        assert message["type"] == "success", message
        return message["result"]
