"""The part of the page that needs no script: its summary, and the failures as plain text."""

from __future__ import annotations

import re
from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from ...model.passed_over import by_reason, label, passed_over, tally
from ...model.problems import count, why_incomplete
from ...model.run import Run
from ...model.wording import duration_text
from ..history import news_counts
from ..json_report.shapes import EnvironmentData, ReportData, SummaryData
from .linking import linked
from .load import load_totals
from .unscripted import unscripted
from .vocabulary import FOR_SCRIPTS, change_word, status_word

_HERE = Path(__file__).parent
_CONTROLS = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f]")
_MOST_PASSED_OVER = 1000  # for one reason
_NO_TESTS_COLLECTED = 5  # pytest's exit status


def markup(run: Run, report: ReportData) -> str:
    """Compiling a template costs more than filling it, so the wording is worked out here."""
    templates = Environment(
        loader=FileSystemLoader(_HERE / "templates"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
        optimized=False,
    )
    summary, where = report.summary, report.environment
    page = templates.get_template("page.html").render(
        summary=summary,
        project=where.project,
        verdict=_verdict(summary),
        totals=_totals(report),
        facts=_facts(summary, where)
        + ([("Part", f"{run.part.number} of {run.part.of}", "")] if run.part else []),
        statuses=[
            (name, number, f"{number:,}", status_word(name))
            for name, number in summary.counts.items()
            if number or name != "interrupted"
        ],
        classes=[(name, f"{number:,}") for name, number in summary.failure_classes.items()],
        changes=[(name, f"{number:,}", change_word(name)) for name, number in news_counts(run).items()],
        passed_over=_passed_over(run),
        banners=_banners(run),
        cards=unscripted(run, report.causes),
        footer=" · ".join(filter(None, (where.runner, where.runtime, where.os, where.cpu, where.hostname))),
        styles=_styles(),
        vocabulary=FOR_SCRIPTS,
        icons=(_HERE / "templates" / "icons.svg").read_text(encoding="utf-8"),
    )
    # HTML has no place for control characters, so each becomes its picture: ␀, ␛.
    return _CONTROLS.sub(lambda found: chr(0x2400 + ord(found[0])), page)


def script() -> str:
    return linked(_HERE / "scripts" / "main.js")


def _styles() -> str:
    """The stylesheets, in the order of their names."""
    return "\n".join(file.read_text(encoding="utf-8") for file in sorted(_HERE.glob("styles/*.css")))


def _verdict(summary: SummaryData) -> str:
    if not summary.total and (summary.verdict == "passed" or summary.exit_status == _NO_TESTS_COLLECTED):
        return "No tests ran"
    return f"Dry run {summary.verdict}" if summary.dry_run else summary.verdict.capitalize()


def _totals(report: ReportData) -> str:
    failed, tests = report.summary.counts["failed"], count(report.summary.total, "test")
    if (load := report.load) and not failed:
        return load_totals(load)
    if not failed:
        return tests if report.tests else ""
    causes = sum(bool(cause.failure_class) for cause in report.causes)
    return f"{failed:,} of {tests} failed" + (f", from {count(causes, 'cause')}" if causes < failed else "")


def _facts(summary: SummaryData, where: EnvironmentData) -> list[tuple[str, str, str]]:
    """Each is a name, a value and perhaps an address."""
    address = where.ci_url if where.ci_url.startswith(("https://", "http://")) else ""
    build = f"{where.ci_name} #{where.build_number}".removesuffix("#").strip() or (address and "CI")
    facts = [
        ("Duration", duration_text(round(summary.duration_ms * 1e6)), ""),
        ("Started", f"{summary.start[:16].replace('T', ' ')} UTC", ""),
        ("Branch", where.branch, ""),
        ("Tag", where.tag, ""),
        ("Commit", where.revision[:12], ""),
        ("Build", build, address),
    ]
    return [fact for fact in facts if fact[1]]


def _passed_over(run: Run) -> tuple[str, list[tuple[str, list[str]]]]:
    """How much there is, and its names under each reason."""
    entries = passed_over(run)
    groups = []
    for heading, members in by_reason(entries).items():
        names = [label(each) for each in members[:_MOST_PASSED_OVER]]
        if more := len(members) - len(names):
            names.append(f"and {more:,} more, which the JSON and Markdown reports name")
        groups.append((heading, names))
    return tally(entries), groups


def _banners(run: Run) -> list[tuple[str, str]]:
    banners = [
        (bool(run.ending.stopped), "Incomplete run.", why_incomplete(run)),
        (not run.settings.masked, "Masking is off.", "This report may hold passwords and other secrets."),
        (run.settings.dry_run, "Dry run.", "Steps were matched to their definitions, and none was run."),
    ]
    return [(title, text) for applies, title, text in banners if applies]
