"""A syntax tree from pytest's cache stands only for the very file that it was made of."""

import json
import os

import pytest

FEATURE = """
    @shop
    Feature: Café
      Prose.

      Scenario Outline: Pay <sum>
        Given ok
          | a \\| b | <sum> |
        Examples:
          | sum |
          | 1   |
"""


@pytest.fixture
def cached(project):
    project.steps()
    project.feature(FEATURE)
    project.run().assert_outcomes(passed=1)
    (tree,) = project.path.glob(".pytest_cache/d/gherkinreports-trees/*")
    return tree


def documents(project, *options):
    project.run("--gherkin-messages=run.ndjson", *options).assert_outcomes(passed=1)
    messages = map(json.loads, project.read("run.ndjson").splitlines())
    return [each for each in messages if each.keys() & {"source", "gherkinDocument", "pickle"}]


def test_a_later_run_reads_the_tree_and_reports_the_same(project, cached):
    written = cached.stat().st_mtime_ns
    from_cache = documents(project)
    assert cached.stat().st_mtime_ns == written
    assert len(from_cache) == 3
    assert documents(project, "-p", "no:cacheprovider") == from_cache


def test_an_edit_is_seen_whatever_the_files_size_and_time(project, cached):
    path = project.path / "features" / "a.feature"
    before = path.stat()
    project.feature(FEATURE.replace("Given ok", "Given no"))
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))
    project.run().assert_outcomes(failed=1)
    assert list(cached.parent.iterdir()) == [cached]


@pytest.mark.parametrize("lost", [slice(None), slice(-9, None), slice(40, 41)], ids=["all", "end", "middle"])
def test_a_damaged_tree_is_made_anew(project, cached, lost):
    sound = cached.read_bytes()
    damaged = bytearray(sound)
    del damaged[lost]
    cached.write_bytes(damaged)
    project.run().assert_outcomes(passed=1)
    assert cached.read_bytes() == sound


def test_the_tree_of_a_file_with_the_same_text_is_not_taken(project, cached):
    project.feature(FEATURE, "features/b.feature")
    project.run().assert_outcomes(passed=2)
    (other,) = set(cached.parent.iterdir()) - {cached}
    sound = other.read_bytes()
    other.write_bytes(cached.read_bytes())
    project.run().assert_outcomes(passed=2)
    assert other.read_bytes() == sound


def test_a_cache_that_cannot_be_written_costs_nothing(project, cached):
    cached.unlink()
    cached.parent.rmdir()
    cached.parent.write_text("in the way")
    project.run("-W", "error").assert_outcomes(passed=1)
