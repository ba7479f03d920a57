"""Writes each report that was asked for. One that fails says so, and the others are still written."""

from __future__ import annotations

import os
import sys
import traceback
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING

import pytest

from ..formats import FORMATS
from ..formats.files import publish, replacing
from ..model.paths import relative
from ..model.run import Run
from .targets import Targets

if TYPE_CHECKING:
    from ..formats.messages.writer import MessagesWriter


class LiveMessages:
    """A Messages file that grows as tests end."""

    def __init__(self, path: Path, run: Run) -> None:
        from ..formats.messages.writer import MessagesWriter

        self._path = path
        self._writer: MessagesWriter | None = None
        with suppress(OSError):
            self._file = path.open("wb")
            self._writer = MessagesWriter(self._file, run)

    def write(self, action: Callable[[MessagesWriter], None]) -> None:
        if self._writer:
            try:
                action(self._writer)
            except Exception:
                # The disk may have room again by the end. If not, the error is reported then.
                self._writer = None
                with suppress(OSError):
                    self._file.close()

    def close(self) -> bool:
        """False if the file is not complete, and must be written again."""
        self.write(lambda writer: writer.end())
        if self._writer is None:
            return False
        with self._file:
            # A fixture may have emptied the folder of reports.
            return self._path.exists() and os.path.samestat(os.fstat(self._file.fileno()), self._path.stat())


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
        for name, path in targets.files:
            title = f"{FORMATS[name].description} report" if name in FORMATS else "step usage"
            with self._loud_failure(f"the {title} {path}", path):
                self._write_file(name, path)
                if path.parent != targets.folder:
                    self._name(title, path)
        if targets.folder:
            self._name("reports", targets.folder)
        if targets.rerun:
            with self._loud_failure(f"the rerun file {targets.rerun}"):
                with replacing(targets.rerun) as out:
                    out.write("".join(f"{each}\n" for each in rerun_arguments()).encode())
                self._name("rerun file", targets.rerun)
        if targets.github:
            with self._loud_failure("the GitHub summary"):
                from ..formats.github import publish as publish_to_github

                for line in publish_to_github(self._run):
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
            publish(self._run, name, path)

    @contextmanager
    def _loud_failure(self, what: str, leave_empty: Path | None = None) -> Iterator[None]:
        try:
            yield
        except Exception as error:
            if leave_empty:
                with suppress(OSError):
                    os.truncate(leave_empty, 0)
            if not isinstance(error, OSError | ImportError):
                traceback.print_exc()
            print(
                f"ERROR: pytest-gherkinreports could not write {what}: {error!r}", file=sys.stderr, flush=True
            )

    def _name(self, title: str, path: Path) -> None:
        start = self._config.invocation_params.dir
        self._say(
            f"{title[0].upper()}{title[1:]}: {relative(path, start) if start in path.parents else path}"
        )

    def _say(self, line: str, **colour: bool) -> None:
        if terminal := self._config.pluginmanager.get_plugin("terminalreporter"):
            with suppress(OSError, ValueError):  # The console may be gone, as after `pytest | head`.
                terminal.write_line(line, **colour)
                terminal.flush()
