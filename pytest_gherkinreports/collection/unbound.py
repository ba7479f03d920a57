"""In a project that binds scenarios, tells the user what became of the others."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

import pytest

from ..model.gherkin import Pickle
from ..model.paths import relative
from ..model.problems import count
from ..parsing.errors import FeatureFileError
from ..recording.transport import Remark
from .direct import Scenario

if TYPE_CHECKING:
    from .suite import Suite


def remarks(suite: Suite, session: pytest.Session) -> Iterator[Remark]:
    root = session.config.rootpath
    if unbound := sum(_count_unbound(suite, path) for path in _files_asked_for(suite, session)):
        unread = suite.project.bound.unreadable - suite.binding_modules
        doubt = f" (unless {relative(min(unread), root)} binds them)" if unread else ""
        left = f"{count(unbound, 'scenario')} left unbound{doubt}, and not run"
        yield Remark(f"{left}; gherkin_collect = always runs them")
    for path in dict.fromkeys(item.path for item in session.items if isinstance(item, Scenario)):
        places = (path.resolve(), *path.resolve().parents)
        if module := next(filter(None, map(suite.project.bound.modules.get, places)), None):
            advice = f"{relative(module, root)} binds {relative(path, root)}; run it to use its steps"
            yield Remark(advice, only_if_undefined=True)


def _files_asked_for(suite: Suite, session: pytest.Session) -> Iterator[Path]:
    if session.config.args_source is pytest.Config.ArgsSource.ARGS:
        # pytest also offers the files that only lie beside a named one.
        files = [path for path in suite.passed_over if any(map(session.isinitpath, path.parents))]
    else:
        files = suite.project.feature_files
    distinct = {path.resolve(): path for path in (*files, *suite.bindings.files)}
    return (path for path in distinct.values() if not session.isinitpath(path))


def _count_unbound(suite: Suite, path: Path) -> int:
    with suppress(FeatureFileError, OSError):
        source = suite.library.parse(path)

        def unbound_now(pickles: list[Pickle]) -> int:
            return len({(source.real_path, each.scenario.line) for each in pickles} - suite.bindings.bound)

        # Only what no module of this run has bound is worth looking for in the others' source.
        return unbound_now(source.pickles) and unbound_now(suite.project.unbound(source))
    return 0
