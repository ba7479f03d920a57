"""Where reports go. The paths are checked and emptied before any conftest file loads."""

from __future__ import annotations

import itertools
import os
import re
import tempfile
import time
from argparse import Namespace
from pathlib import Path

import pytest

from ..formats import FORMATS, PER_FEATURE
from ..internals.startup import is_xdist_worker, moves_root
from ..options import DESTINATIONS, NOTHING_TO_RERUN, key_of, only_lists

# Tells a pytest run that a test starts, with the same options, which reports are not its own.
_CLAIMED = "GHERKINREPORTS_CLAIMED"
_FOLDER_STEM = "gherkin-report"
_SOURCE_FILE = re.compile(r"\.(pyi?|feature|feature\.md|toml|ini|cfg)(::.*|(:\d+)*)$", re.IGNORECASE)
_OTHER_REPORTS = {"xmlpath": "--junitxml", "cucumber_json_path": "--cucumberjson", "htmlpath": "--html"}


class Targets:
    def __init__(self) -> None:
        self.files: list[tuple[str, Path]] = []  # by format name, or "usage"
        self.folder: Path | None = None
        self.rerun: Path | None = None
        self.prints_usage = False
        self.otel: str | None = None
        self.github = False

    @property
    def any(self) -> bool:
        return bool(self.files or self.rerun or self.prints_usage or self.otel is not None or self.github)


TARGETS = pytest.StashKey[Targets]()


def claim_targets(config: pytest.Config, option: Namespace) -> Targets:
    targets = Targets()
    wishes = {name: value for name in DESTINATIONS if (value := _wish(config, option, name)) is not None}
    if getattr(option, "gherkin_github", False) or config.getini("gherkin_github"):
        wishes["github"] = os.environ.get("GITHUB_STEP_SUMMARY", "")
    if not wishes or only_lists(option) or is_xdist_worker():
        return targets
    wishes = _unclaimed(config, wishes)
    targets.github = wishes.pop("github", None) is not None
    targets.otel = wishes.pop("otel", None)
    if wishes.get("usage") == "-":
        targets.prints_usage = bool(wishes.pop("usage"))
    moment = time.time()
    stamp = time.strftime("%Y%m%dT%H%M%S", time.gmtime(moment)) + f"-{int(moment % 1 * 1000):03}"
    paths = {name: Path(value.replace("{timestamp}", stamp)) for name, value in wishes.items()}
    asked = [(name, name, path) for name, path in paths.items() if name != "reports"]
    if folder := paths.get("reports"):
        targets.folder = folder
        asked += [
            ("reports", name, folder / f"{_FOLDER_STEM}{each.suffix}") for name, each in FORMATS.items()
        ]
    _check(config, option, paths, asked)
    targets.rerun = paths.get("rerun")
    targets.files = [(name, path) for _, name, path in asked if name != "rerun"]
    _clear(targets.files)
    if targets.rerun and not option.gherkin_nothing_to_rerun:
        _withdraw_all_clear(targets.rerun)
    return targets


def _wish(config: pytest.Config, option: Namespace, name: str) -> str | None:
    """A path on the command line starts from the working directory, and one in the ini file from the root."""
    value: str | None = getattr(option, key_of(name), None)
    start = config.invocation_params.dir
    if value is None:
        value, start = config.getini(key_of(name)) or None, config.rootpath
    if value is None or name == "otel" or (name, value) == ("usage", "-"):
        return value
    if not value or value == "-":
        raise pytest.UsageError(f"--gherkin-{name} needs a path")
    return os.path.normpath(start / os.path.expanduser(os.path.expandvars(value)))


def _unclaimed(config: pytest.Config, wishes: dict[str, str]) -> dict[str, str]:
    claimed = os.environ.get(_CLAIMED, "").splitlines()
    keys = {name: value if os.path.isabs(value) else f"{name} {value}" for name, value in wishes.items()}
    environment = pytest.MonkeyPatch()
    environment.setenv(_CLAIMED, "\n".join(claimed + list(keys.values())))
    config.add_cleanup(environment.undo)
    return {name: value for name, value in wishes.items() if value == "-" or keys[name] not in claimed}


def _check(
    config: pytest.Config, option: Namespace, paths: dict[str, Path], asked: list[tuple[str, str, Path]]
) -> None:
    for name, path in paths.items():
        if _SOURCE_FILE.search(str(path)) or _SOURCE_FILE.search(os.path.realpath(path)):
            raise pytest.UsageError(
                f"--gherkin-{name}: {path} is a source or feature file, and no place for a report. "
                f"Was the value left out? Write --gherkin-{name}={DESTINATIONS[name][0]}."
            )
    for flag, word in itertools.pairwise(map(str, config.invocation_params.args)):
        given = paths.get(flag.removeprefix("--gherkin-")) if flag.startswith("--gherkin-") else None
        if given and given.exists() and (moves_root(config, word) or _holds_tests(given)):
            raise pytest.UsageError(f"{flag} {word}: this could be a path of tests. Write {flag}={word}.")
    owners = {
        _identity(config.invocation_params.dir / other): flag
        for key, flag in _OTHER_REPORTS.items()
        if (other := getattr(option, key, None))
    }
    for flag, _, path in asked:
        if (owner := owners.setdefault(_identity(path), f"--gherkin-{flag}")) != f"--gherkin-{flag}":
            raise pytest.UsageError(f"{owner} and --gherkin-{flag} would both write {path}")
    for flag, name, path in asked:
        try:
            _probe(Path(str(path).replace(PER_FEATURE, "feature")) if name == "cucumber-json" else path)
        except OSError as error:
            raise pytest.UsageError(f"--gherkin-{flag}: cannot write {path}: {error.strerror}") from None


def _holds_tests(path: Path) -> bool:
    return path.is_dir() and any(each.suffix in (".py", ".feature") for each in path.rglob("*"))


def _identity(path: Path) -> str:
    return os.path.normcase(os.path.realpath(path))


def _probe(path: Path) -> None:
    """Raises if the file cannot be written, and changes nothing."""
    if path.is_file() or path.is_dir():
        path.open("ab").close()
    elif path.exists():
        return  # a device or a pipe
    # A report is written beside its place, then moved there.
    folder = next(each for each in path.resolve().parents if each.exists())
    tempfile.TemporaryFile(dir=folder).close()


def _withdraw_all_clear(rerun: Path) -> None:
    """If this run is killed, yesterday's "nothing failed" must not stand. An empty file reruns everything."""
    if rerun.is_file() and rerun.read_bytes().strip() == NOTHING_TO_RERUN.encode():
        rerun.write_bytes(b"")


def _clear(files: list[tuple[str, Path]]) -> None:
    from ..formats.files import clear

    for name, path in files:
        try:
            clear(name, path)
        except OSError as error:
            raise pytest.UsageError(f"cannot write {path}: {error.strerror}") from None
