"""Plays ten nights of the bookshop, to show a report with a history: python docs/example/nights.py

Each night is a real pytest run, with this file as a plugin that plants that night's faults.
"""

import hashlib
import os
import subprocess
import sys
import time
from pathlib import Path

import bookshop
import pytest

NIGHTS = 10
HISTORY = Path("reports/history.db")


@pytest.fixture(autouse=True)
def faults(request, monkeypatch):
    night, name = int(os.environ["BUILD_NUMBER"]), request.node.name
    if night == 4:  # an outage
        request.getfixturevalue("shop").stop()
    if night >= 7:  # still failing
        monkeypatch.setattr(bookshop, "FREE_SHIPPING_FROM", 3500)
    if night in (8, 9) and name.startswith("A book is listed"):  # fixed
        monkeypatch.setattr(bookshop.Handler, "do_GET", lambda handler: handler.answer(200, "[]"))
    if night in (2, 6, 8) and name == "The right password":  # flaky
        monkeypatch.setattr(bookshop.Handler, "sign_in", refuse)
    if night == 10 and name == "A wrong password":  # broken
        monkeypatch.setattr(bookshop.Handler, "sign_in", lambda *_: {"token": "for-anyone"})
    if night == 10 and name.startswith("An order that cannot be filled"):  # slower
        time.sleep(1)


def refuse(*_):
    raise bookshop.Refusal(503, "try again later")


def main():
    HISTORY.unlink(missing_ok=True)
    command = [sys.executable, "-m", "pytest", str(Path(__file__).parent), "-p", "nights"]
    for night in range(1, NIGHTS + 1):
        # What Jenkins would tell the run.
        server = {
            "BUILD_NUMBER": str(night),
            "BUILD_URL": f"https://ci.example/job/bookshop/{night}/",
            "GIT_URL": "https://git.example/bookshop.git",
            "GIT_BRANCH": "main",
            "GIT_COMMIT": hashlib.sha1(bytes(night)).hexdigest(),
        }
        reports = ["--gherkin-reports=reports"] if night == NIGHTS else []
        done = subprocess.run(
            [*command, f"--gherkin-history={HISTORY}", *reports],
            env=os.environ | server,
            capture_output=True,
            text=True,
        )
        _, found, news = done.stdout.rpartition("History: ")
        if not found:
            sys.exit(done.stdout + done.stderr)
        print(f"Night {night}: {news if reports else news.splitlines()[0]}", flush=True)


if __name__ == "__main__":
    main()
