"""Builds the Run from the records of this process or its xdist workers, and ends it."""

from __future__ import annotations

import sys
import traceback
from collections import deque
from collections.abc import Callable, Sequence
from typing import Any

import pytest

from ..clock import now
from ..internals.output import stop_capturing
from ..model.bodies import Body, Spool
from ..model.evidence import Error
from ..model.gherkin import Feature, Pickle
from ..model.results import Attempt, Outcome, Step, Test
from ..model.run import Environment, Glue, Product, Run, RunHook, Settings
from ..options import Options
from ..recording.failures.errors import ErrorDescriber
from ..recording.masking.masker import Masker
from ..recording.transport import Collected, Record, Remark, Started, channel_reader
from ..recording.verdict import close_gaps
from .ending import cause_of, ending_of
from .outputs import Outputs
from .rerun import rerun_arguments
from .targets import Targets
from .termination import Terminated, Termination


class Gatherer:
    remote = False

    def __init__(
        self, session: pytest.Session, options: Options, targets: Targets, masker: Masker, start: int
    ) -> None:
        self._session = session
        self._config = session.config
        self._targets = targets
        self._masker = masker
        self.run = Run.begin(self._environment(), self._settings(options), start)
        self.remarks: list[Remark] = []
        self.on_attempt: Callable[[Test], None] | None = None
        self.on_termination: Callable[[BaseException], None] | None = None
        self._spool = Spool()
        self._inbox: deque[Record] = deque()
        self._running: dict[str, Test] = {}  # by worker
        self._interrupted_workers: set[str] = set()
        self._node_ids: Sequence[str] = ()
        self._collections: set[str] = set()
        self._selectors: tuple[str, ...] = ()
        self._last_finished = ""
        self._cause = ""
        self._error: Error | None = None
        self._ended = False
        self._outputs = Outputs(self._config, targets, self.run)
        self._outputs.stream(lambda writer: writer.begin())
        self._termination = Termination(self._terminated)
        if targets.any:
            self._termination.install()

    def connect(self, worker: Any) -> None:
        channel = worker.gateway.newchannel()
        channel.setcallback(channel_reader(self._spool, self._inbox))
        worker.workerinput["gherkinreports"] = {"channel": channel, "keeps_evidence": self._targets.any}

    def store(self, data: bytes) -> Body:
        return self._spool.add(data)

    def send(self, record: Record) -> None:
        self._inbox.append(record)
        self.catch_up()

    def catch_up(self) -> None:
        """Takes in what has arrived. A worker's records come ahead of the pytest events that follow them."""
        with self._termination:
            while self._inbox and not self._ended:
                self._take(self._inbox.popleft())

    def _take(self, record: Record) -> None:
        run, stream = self.run, self._outputs.stream
        match record:
            case Test():
                self._take_attempt(record)
            case Started(test):
                self._running[test.last.worker] = test
            case Feature() if record.uri not in run.features:
                run.features[record.uri] = record
                stream(lambda writer: writer.feature(record))
            case Glue():
                new = run.add_glue(record)
                stream(lambda writer: writer.glue(new))
            case RunHook():
                run.run_hooks.append(record)
                stream(lambda writer: writer.run_hook(record))
            case Pickle():
                stream(lambda writer: writer.unrun(record))
            case Remark() if record not in self.remarks:
                self.remarks.append(record)
            case Collected(count, selectors):
                self._selectors = selectors
                if run.collected is None:
                    run.collected = count
                    stream(lambda writer: writer.collected())

    def _take_attempt(self, record: Test) -> None:
        if record.kind == "collection":
            # Every worker collects, and the controller hears of each error once more.
            if record.node_id in self._collections:
                return
            self._collections.add(record.node_id)
        else:
            self._running.pop(record.last.worker, None)
            self._last_finished = record.node_id
            if record.last.outcome == "interrupted":
                self._interrupted_workers.add(record.last.worker)
        self.run.add_attempt(record)
        self._outputs.stream(lambda writer: writer.attempt(record))
        if self.on_attempt:
            self.on_attempt(record)

    @pytest.hookimpl(optionalhook=True)
    def pytest_xdist_node_collection_finished(self, ids: Sequence[str]) -> None:
        self._node_ids = self._node_ids or ids

    def pytest_runtest_logfinish(self) -> None:
        if self._inbox:
            self.catch_up()

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        # xdist makes this report for a worker that died.
        if str(report.when) == "???" and not hasattr(report, "worker_id") and hasattr(report, "node"):
            self.catch_up()
            worker = report.node.gateway.id
            if worker in self._interrupted_workers:
                return  # It has told of its test itself.
            test = self._running.get(worker) or self._masker.record(self._unannounced(report, worker))
            error = Error("", f"The worker {worker} crashed while running this test.", "plugin")
            test.last.retried = not report.failed
            self._abandon(test, "failed", error)

    def _unannounced(self, report: pytest.TestReport, worker: str) -> Test:
        attempt = Attempt("failed", now(), 0, [Step("setup"), Step("call"), Step("teardown")], worker)
        return Test(
            "plain", report.nodeid, report.location[0], [attempt], self._node_ids.index(report.nodeid)
        )

    def _abandon(self, test: Test, outcome: Outcome, error: Error) -> None:
        """Ends a test of which nothing is known but that it began."""
        attempt = test.last
        attempt.outcome = outcome
        if not any(step.kind == "call" for step in attempt.steps):
            attempt.steps.insert(-1, Step("call"))
        call = attempt.steps[-2]
        call.status, call.error, call.duration = "failed", error, max(0, now() - attempt.start)
        attempt.duration = close_gaps(attempt.steps, attempt.start) - attempt.start
        self.send(test)

    def pytest_keyboard_interrupt(self, excinfo: pytest.ExceptionInfo[BaseException]) -> None:
        self._cause = cause_of(excinfo.value)

    @pytest.hookimpl(tryfirst=True)
    def pytest_internalerror(self, excinfo: pytest.ExceptionInfo[BaseException]) -> None:
        self._error = ErrorDescriber(self._config).describe(excinfo.value, default_class="plugin")
        self._cause = f"internal error: {self._error.headline}"

    @pytest.hookimpl(trylast=True)
    def pytest_sessionfinish(self, session: pytest.Session) -> None:
        self.catch_up()
        if session.exitstatus == pytest.ExitCode.OK and any(hook.step.failing for hook in self.run.run_hooks):
            session.exitstatus = pytest.ExitCode.TESTS_FAILED

    # Only now is the exit status final.
    @pytest.hookimpl(tryfirst=True)
    def pytest_unconfigure(self) -> None:
        status = int(self._session.exitstatus)
        escaping = sys.exception()
        if isinstance(escaping, pytest.UsageError) and status == pytest.ExitCode.USAGE_ERROR:
            self._cause = f"usage error: {' '.join(map(str, escaping.args))}"
        elif escaping and _rose_through(escaping, "pytest_sessionfinish"):
            self._error = ErrorDescriber(self._config).describe(escaping, default_class="plugin")
            self._cause, status = f"internal error: {self._error.headline}", status or 1
        try:
            self._end(status)
        finally:
            self._termination.uninstall()

    def _terminated(self, cause: Terminated) -> None:
        self._cause = str(cause)
        if self.on_termination:
            self.on_termination(cause)
        stop_capturing(self._config)
        self._end(None)

    def _end(self, status: int | None) -> None:
        if self._ended or not self._targets.any:
            return
        with self._termination:
            self.catch_up()
            cause = self._cause or str(self._session.shouldfail or self._session.shouldstop or "")
            for test in list(self._running.values()):
                self._abandon(test, "interrupted", Error("", "The run stopped while this test was running."))
            self._ended = True
            self.run.end(
                self._masker.record(ending_of(self.run, status, cause, self._error, self._last_finished))
            )
            self._outputs.finish(lambda: rerun_arguments(self.run, self._selectors, self._config))

    def _environment(self) -> Environment:
        if not self._targets.any:
            return Environment(Product(""), Product(""), Product(""), Product(""))
        from .environment import describe_environment

        return self._masker.record(describe_environment(self._config.rootpath))

    def _settings(self, options: Options) -> Settings:
        return Settings(
            options.junit_paths,
            options.html_embed,
            options.markdown_detail,
            root=str(self._config.rootpath),
            folder=str(self._targets.folder or ""),
            masked=not options.reveal,
            dry_run=options.dry_run,
        )


def _rose_through(exception: BaseException, function: str) -> bool:
    return any(frame.f_code.co_name == function for frame, _ in traceback.walk_tb(exception.__traceback__))
