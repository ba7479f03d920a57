"""Tests that do awkward things to their process. test_awkward.py runs them, plain and as steps.

Each passes, unless its name says that it fails.
"""

import asyncio
import atexit
import io
import logging
import multiprocessing
import os
import pickle
import signal
import sqlite3
import subprocess
import sys
import threading
import time
import urllib.request
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from contextlib import closing, redirect_stdout
from unittest import mock

import pytest

from pytest_gherkinreports import attach, substep

FORK = multiprocessing.get_context("fork")


class Unprintable(Exception):
    def __str__(self):
        raise RuntimeError("no text")


def record_things(number=0):
    with substep(f"part {number}"), closing(sqlite3.connect(":memory:")) as database:
        print("line", number)
        attach(f"note {number}")
        return database.execute("select ?", [number]).fetchone()[0]


# Children


def test_a_child_is_terminated_as_it_starts():
    for _ in range(10):
        child = FORK.Process(target=time.sleep, args=[60])
        child.start()
        child.terminate()
        child.join(20)
        child.kill()
        assert child.exitcode == -signal.SIGTERM


def test_a_thread_forks_a_child_and_terminates_it():
    with ThreadPoolExecutor() as pool:
        pool.submit(lambda: FORK.Pool(1).terminate()).result()
    assert signal.SIGTERM not in signal.pthread_sigmask(signal.SIG_BLOCK, [])


def test_a_child_puts_back_its_parents_handler():
    saved = signal.getsignal(signal.SIGTERM)
    child = FORK.Process(target=lambda: (signal.signal(signal.SIGTERM, saved), signal.raise_signal(15)))
    child.start()
    child.join()
    assert child.exitcode == -signal.SIGTERM


def test_pools_record_things():
    with FORK.Pool(2) as pool:
        assert pool.map(record_things, range(4)) == [0, 1, 2, 3]
    with ProcessPoolExecutor(1, FORK) as executor:
        assert executor.submit(record_things, 7).result() == 7


def test_a_child_leaves_through_pytest_and_its_exit_handlers():
    if "PYTEST_XDIST_WORKER" in os.environ:
        pytest.skip("xdist itself would speak for the child")
    if (child := os.fork()) == 0:
        atexit.register(print, "the child ends")
        pytest.exit("the child is done", returncode=3)
    assert os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]) == 3
    assert not os.path.exists("out") or os.path.getsize("out/gherkin-report.xml") == 0


def test_a_program_is_terminated_as_it_starts():
    with subprocess.Popen(["sleep", "60"], preexec_fn=os.setsid) as program:
        program.terminate()
    assert program.returncode == -signal.SIGTERM


# Threads and signals


def test_threads_record_things():
    with ThreadPoolExecutor(4) as pool:
        assert sum(pool.map(record_things, range(50))) == 1225


def test_a_thread_outlasts_its_test():
    def work():
        for _ in range(200):
            attach("late")
            time.sleep(0.001)

    threading.Thread(target=work, daemon=True).start()


def test_a_handler_of_its_own_takes_sigterm():
    taken = []
    before = signal.signal(signal.SIGTERM, lambda *_: taken.append(callable(before) and before(15, None)))
    signal.raise_signal(signal.SIGTERM)
    signal.signal(signal.SIGTERM, before)
    assert len(taken) == 1


def test_an_event_loop_takes_sigterm():
    async def serve():
        stopped = asyncio.Event()
        asyncio.get_running_loop().add_signal_handler(signal.SIGTERM, stopped.set)
        os.kill(os.getpid(), signal.SIGTERM)
        return await stopped.wait()

    assert asyncio.run(serve())


# Time limits


@pytest.mark.timeout(0.2)
def test_fails_by_its_time_limit():
    attach({"before": "the limit"})
    time.sleep(60)


def test_an_alarm_of_its_own_still_rings():
    def ring(*_):
        raise TimeoutError

    def wait():
        signal.setitimer(signal.ITIMER_REAL, 0.3)
        attach({"before": "the alarm"})
        time.sleep(30)

    signal.signal(signal.SIGALRM, ring)
    with pytest.raises(TimeoutError):
        wait()


def test_a_large_log_is_attached():
    attach("GET /orders?page=2 200\n" * 20_000)


# Replaced streams, environments and functions


@pytest.fixture
def mocked_stdout():
    with mock.patch("sys.stdout") as stdout:
        yield stdout


def test_stdout_is_a_mock(mocked_stdout):
    mocked_stdout.write("text")
    mocked_stdout.write.assert_called_once_with("text")


@pytest.fixture
def mocked_write():
    with mock.patch.object(sys.stderr, "write"):
        yield


def test_the_write_method_is_a_mock(mocked_write):
    sys.stderr.write("text")
    sys.stderr.write.assert_called_once_with("text")


def test_streams_are_closed_or_missing(monkeypatch):
    with redirect_stdout(io.StringIO()) as stream, substep("closed"):
        stream.close()
    with monkeypatch.context() as patch, substep("missing"):
        patch.setattr(sys, "stderr", None)


def test_output_is_captured_by_the_test(capfd, caplog):
    with substep("speak"):
        os.write(1, b"said\n")
        logging.getLogger().warning("logged")
    assert (capfd.readouterr().out, caplog.messages) == ("said\n", ["logged"])


def test_the_environment_is_a_dict_of_anything(monkeypatch):
    monkeypatch.setattr(os, "environ", {"PORT": 8080, "HOSTS": ["a"], 1: None})
    record_things()


def test_the_environment_is_empty():
    with mock.patch.dict(os.environ, clear=True):
        record_things()


def test_the_system_is_mocked(tmp_path):
    (tmp_path / "file").write_text("text")
    with (
        mock.patch("builtins.open", side_effect=AssertionError),
        mock.patch("io.open", side_effect=AssertionError),
        mock.patch("os.getpid", return_value=1),
        mock.patch("os.pread", side_effect=AssertionError),
        mock.patch("time.time", side_effect=AssertionError),
    ):
        attach(tmp_path / "file")
        record_things()


# Awkward things to record


def test_what_cannot_be_attached(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    circle = []
    circle.append(circle)
    for body in (tmp_path, tmp_path / "pipe", tmp_path / "absent", circle, {(1, 2): 3}, Unprintable()):
        attach(body)


def test_a_property_has_no_text(record_property):
    if "PYTEST_XDIST_WORKER" in os.environ:
        pytest.skip("xdist itself could not send it")
    record_property("value", Unprintable())


def test_fails_with_an_error_that_has_no_text():
    raise Unprintable


def test_fails_by_endless_recursion():
    def again():
        with substep("again"):
            again()

    again()


def test_connect_is_still_like_a_builtin():
    class Database:
        connect = sqlite3.connect

    Database().connect(":memory:").close()
    assert pickle.loads(pickle.dumps(sqlite3.connect)) is sqlite3.connect


def test_a_connection_class_allows_no_subclass():
    class Final(sqlite3.Connection):
        def __init_subclass__(cls):
            raise TypeError("final")

    sqlite3.connect(":memory:", factory=Final).close()


def test_a_client_gets_stand_ins_for_the_network():
    request = urllib.request.Request("http://shop.invalid/")
    request.timeout = 1
    connection = mock.Mock()
    response = connection.return_value.getresponse.return_value
    response.status = "teapot"
    response.headers = {}
    assert urllib.request.HTTPHandler().do_open(connection, request) is response
    assert connection.return_value.request.call_count == 1
    connection.return_value.getresponse.side_effect = Unprintable
    with pytest.raises(Unprintable):
        urllib.request.HTTPHandler().do_open(connection, request)
