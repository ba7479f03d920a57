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


def describe_environment(root: Path, for_history: bool) -> Environment:
    """Only a history needs to know of uncommitted changes, which take a while to find in a large checkout."""
    ci = _ci()
    git = ci.get("git") or _checkout(root)
    if ci.get("git") and not (git.get("branch") or git.get("tag")):
        git["branch"] = _ci_branch() or _checkout(root)["branch"]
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
        modified=for_history and not ci.get("git") and bool(git["revision"]) and _is_modified(root),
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


def _ci_branch() -> str:
    """ci-environment has none for a push to GitHub, a merge request on GitLab, or most Jenkins jobs."""
    environment = os.environ
    if (ref := environment.get("GITHUB_REF", "")).startswith("refs/heads/"):
        return ref.removeprefix("refs/heads/")
    names = (
        "CI_MERGE_REQUEST_SOURCE_BRANCH_NAME",
        "SYSTEM_PULLREQUEST_SOURCEBRANCH",
        "BRANCH_NAME",
        "GIT_BRANCH",
    )
    branch = next(filter(None, map(environment.get, names)), "")
    return branch.removeprefix("refs/heads/").removeprefix("origin/")


def _is_modified(root: Path) -> bool:
    """Files that git does not track count only if they are code. Reports are among the others."""
    changed = _git(root, "--no-optional-locks", "status", "--porcelain", "--untracked-files=no")
    return bool(changed or _git(root, "ls-files", "-o", "--exclude-standard", "*.py", "*.feature"))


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
