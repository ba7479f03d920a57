"""The entry point. It only wires: a run without scenarios or reports loads almost nothing else."""

from __future__ import annotations

import sys
from collections.abc import Generator
from importlib import import_module
from pathlib import Path
from typing import Any

import pytest

from .features.arguments import is_feature_file, split_selector
from .internals.stand_ins import speed_up_step_decorators, stand_in_for_pytest_bdd
from .options import add_options, read_options
from .parts import PARTS, Parts
from .reporting.targets import TARGETS, Targets, claim_targets


def pytest_addhooks(pluginmanager: pytest.PytestPluginManager) -> None:
    pluginmanager.add_hookspecs(import_module(".hookspecs", __package__))


def pytest_addoption(parser: pytest.Parser) -> None:
    add_options(parser)


@pytest.hookimpl(wrapper=True)
def pytest_load_initial_conftests(early_config: pytest.Config) -> Generator[None]:
    known = early_config.known_args_namespace
    # pytest finds the first conftest files by these paths, and "cart.feature:12" is none.
    known.file_or_dir = [split_selector(argument).collect for argument in known.file_or_dir]
    early_config.stash[TARGETS] = claim_targets(early_config, known)
    speed_up_step_decorators(early_config)
    if known.gherkin_evidence or early_config.getini("gherkin_evidence"):
        # This early, since a conftest file may open a database connection as it loads.
        early_config.add_cleanup(import_module(".recording.evidence", __package__).install())
    return (yield)


def pytest_configure(config: pytest.Config) -> None:
    if TARGETS not in config.stash:  # A conftest file loaded this plugin.
        config.stash[TARGETS] = (
            Targets() if hasattr(config, "workerinput") else claim_targets(config, config.option)
        )
    parts = config.stash[PARTS] = Parts(config, read_options(config), config.stash[TARGETS])
    stand_in_for_pytest_bdd(config, lambda: parts.suite)
    parts.register_requested()


@pytest.hookimpl(tryfirst=True)
def pytest_sessionstart(session: pytest.Session) -> None:
    session.config.stash[PARTS].start(session)


@pytest.hookimpl(optionalhook=True)
def pytest_configure_node(node: Any) -> None:
    parts = node.config.stash[PARTS]
    parts.gatherer.workers.connect(node, parts.keeps_evidence)


def pytest_collect_file(file_path: Path, parent: pytest.Collector) -> pytest.Collector | None:
    if is_feature_file(file_path.name):
        return parent.config.stash[PARTS].suite.collect_file(file_path, parent)
    return None


@pytest.hookimpl(tryfirst=True)
def pytest_collection_finish(session: pytest.Session) -> None:
    session.config.stash[PARTS].collected(session)


def pytest_unconfigure() -> None:
    # A conftest file can define parameter types in a run that collects no scenario.
    if expressions := sys.modules.get(f"{__package__}.steps.expressions"):
        expressions.end_run()
