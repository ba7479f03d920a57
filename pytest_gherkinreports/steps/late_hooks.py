"""Tells of hooks in a module that a fixture or a step was the first to import."""

from __future__ import annotations

import pytest

from ..recording.recorder import Recorder
from ..recording.transport import Remark
from .hooks import defined_hooks


class LateHooks:
    """They are no error: the module may have been imported for a helper, and its hooks be for others."""

    def __init__(self, config: pytest.Config, recorder: Recorder) -> None:
        self._root = config.rootpath
        self._recorder = recorder
        self._in_time = {hook.place for hook in defined_hooks}

    @pytest.hookimpl(tryfirst=True)
    def pytest_sessionfinish(self) -> None:
        for hook in defined_hooks:
            if hook.place not in self._in_time:
                place = f"{hook.record(self._root).uri}:{hook.place.line}"
                text = (
                    f"{place}: the hook {hook.function.name} never ran, "
                    "as its module was imported after collection; `import *` it in conftest.py or steps/"
                )
                self._recorder.send(Remark(text))
