"""Where a run took place: the machine, the CI job and the commit."""

from __future__ import annotations

import os
import platform
import re
import subprocess
import sys
import warnings
from importlib.metadata import version
from pathlib import Path
from typing import Any

from ci_environment import detect_ci_environment

from ..model.run import Environment, Product

_NAME = "pytest-gherkinreports"


def describe_environment(root: Path) -> Environment:
    ci = _ci()
    git = ci.get("git") or _checkout(root)
    return Environment(
        Product(_NAME, version(_NAME)),
        Product(platform.python_implementation(), platform.python_version()),
        Product(sys.platform, platform.release()),
        Product(platform.machine()),
        hostname=platform.node(),
        ci_name=ci.get("name") or "",
        ci_url=ci.get("url") or "",
        build_number=ci.get("buildNumber") or "",
        remote=re.sub(r"(?<=://)[^/]*@", "", git.get("remote", "")),
        revision=git.get("revision", ""),
        branch=git.get("branch", ""),
        tag=git.get("tag", ""),
    )


def _ci() -> dict[str, Any]:
    environment = dict(os.environ)
    if not os.path.isfile(environment.get("GITHUB_EVENT_PATH", "")):
        environment.pop("GITHUB_EVENT_NAME", None)  # In a container, the event's file is out of reach.
    try:
        with warnings.catch_warnings(action="ignore"):  # With -W error, its own would end the run.
            return detect_ci_environment(environment) or {}
    except (ValueError, OSError):
        return {}


def _checkout(root: Path) -> dict[str, str]:
    revision, _, branch = _git(root, "rev-parse", "HEAD", "--abbrev-ref", "HEAD").partition("\n")
    remote = revision and _git(root, "config", "--get", "remote.origin.url")
    return {"revision": revision, "branch": "" if branch == "HEAD" else branch, "remote": remote}


def _git(root: Path, *arguments: str) -> str:
    try:
        return subprocess.check_output(
            ["git", *arguments],
            cwd=root,
            stdin=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            encoding="utf-8",
            errors="replace",
            timeout=5,
        ).strip()
    except (OSError, subprocess.SubprocessError):
        return ""
