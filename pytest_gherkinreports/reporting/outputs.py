"""Writes each report that was asked for. One that fails says so, and the others are still written."""

from __future__ import annotations

import errno
import io
import sys
import traceback
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from io import BufferedWriter
from pathlib import Path
from typing import TYPE_CHECKING, cast

import pytest

from ..forks import disown_in_children
from ..formats import FORMATS
from ..formats.files import empty, is_per_feature, publish, replacing
from ..formats.locks import is_still_at
from ..formats.streams import is_stream, open_stream
from ..model.paths import relative
from ..model.run import Run
from .rerun import write_arguments
from .targets import Targets, complain

if TYPE_CHECKING:
    from ..formats.messages.writer import MessagesWriter


class LiveMessages:
    """A Messages file that grows as tests end."""

    def __init__(self, path: Path, run: Run) -> None:
        from ..formats.messages.writer import MessagesWriter

        self._path = path
        self._is_stream = is_stream(path)
        self._writer: MessagesWriter | None = None
        self._fault: Exception = OSError(errno.EINTR, "it was interrupted")
        try:
            self._file = open_stream(path) if self._is_stream else path.open("wb")
        except OSError as fault:
            self._fault = fault
        else:
            self._writer = MessagesWriter(self._file, run)
            disown_in_children(self)

    def write(self, action: Callable[[MessagesWriter], None]) -> None:
        if self._writer:
            try:
                action(self._writer)
            except BaseException as fault:
                # Half a line may stand in the file now. By the end, the disk may have room again.
                self.disown()
                if not isinstance(fault, Exception):
                    raise
                self._fault = fault

    def disown(self) -> None:
        """Closes the file, and drops what waits in its buffer."""
        self._writer = None
        with suppress(OSError):
            cast(BufferedWriter, self._file).raw.close()

    def close(self) -> bool:
        """False if the file is not complete, and must be written again. A stream cannot be, so it raises."""
        self.write(lambda writer: writer.end())
        if self._writer is None:
            if self._is_stream:
                raise self._fault
            return False
        with self._file:
            # A fixture may have emptied the folder of reports.
            return self._is_stream or is_still_at(self._path, self._file.fileno())


class Outputs:
    def __init__(self, config: pytest.Config, targets: Targets, run: Run) -> None:
        self._config = config
        self._targets = targets
        self._run = run
        self._live = {path: LiveMessages(path, run) for name, path in targets.files if name == "messages"}

    def stream(self, action: Callable[[MessagesWriter], None]) -> None:
        for live in self._live.values():
            live.write(action)

    def finish(self, rerun_arguments: Callable[[], list[str]]) -> None:
        targets = self._targets
        self._flush_console()
        if targets.history:
            with self._loud_failure(f"the history file {targets.history}"):
                from .history import add_to_history

                for line in add_to_history(self._config, self._run, targets.history):
                    self._say(line)
        # A stream's reader may be slow, or gone, so files come first.
        for name, path in sorted(targets.files, key=lambda each: is_stream(each[1])):
            title = f"{FORMATS[name].description} report" if name in FORMATS else "step usage"
            with self._loud_failure(f"the {title} {path}", None if is_per_feature(name, path) else path):
                self._write_file(name, path)
                if path.parent != targets.folder:
                    self._name(title, path)
        if targets.folder:
            self._name("reports", targets.folder)
        if targets.rerun:
            with self._loud_failure(f"the rerun file {targets.rerun}"):
                write_arguments(targets.rerun, rerun_arguments())
                self._name("rerun file", targets.rerun)
        if targets.github:
            with self._loud_failure("the GitHub summary"):
                from ..formats.github import publish as publish_to_github

                annotations = publish_to_github(self._run)
                with _stdout_in_utf8():  # GitHub's runner reads that, whatever the locale.
                    for line in annotations:
                        self._say(line)
        if targets.otel is not None:
            with self._loud_failure("the trace"):
                from ..formats.otel import send

                if warning := send(self._run, targets.otel):
                    self._say(f"WARNING: {warning}", yellow=True)

    def _write_file(self, name: str, path: Path) -> None:
        if name == "usage":
            from ..formats.usage import write

            with replacing(path) as out:
                write(self._run, out, path)
        elif not (path in self._live and self._live[path].close()):
            for warning in publish(self._run, name, path, self._config.invocation_params.dir):
                self._say(f"WARNING: {warning}", yellow=True)

    @contextmanager
    def _loud_failure(self, what: str, leave_empty: Path | None = None) -> Iterator[None]:
        try:
            yield
        except Exception as error:
            if leave_empty:
                with suppress(OSError):
                    empty(leave_empty)
            if not isinstance(error, OSError | ImportError):
                traceback.print_exc()
            complain(what, error)

    def _name(self, title: str, path: Path) -> None:
        start = self._config.invocation_params.dir
        self._say(
            f"{title[0].upper()}{title[1:]}: {relative(path, start) if start in path.parents else path}"
        )

    def _say(self, line: str, **colour: bool) -> None:
        if terminal := self._config.pluginmanager.get_plugin("terminalreporter"):
            with suppress(OSError, ValueError):  # The console may be gone, as after `pytest | head`.
                terminal.write_line(line, **colour)
        self._flush_console()

    def _flush_console(self) -> None:
        if terminal := self._config.pluginmanager.get_plugin("terminalreporter"):
            with suppress(OSError, ValueError):
                terminal.flush()


@contextmanager
def _stdout_in_utf8() -> Iterator[None]:
    def switch(encoding: str) -> None:
        if isinstance(sys.stdout, io.TextIOWrapper):
            with suppress(OSError, ValueError):  # The console may be gone.
                sys.stdout.reconfigure(encoding=encoding, errors=sys.stdout.errors)

    before = getattr(sys.stdout, "encoding", "utf-8")
    switch("utf-8")
    try:
        yield
    finally:
        switch(before)
