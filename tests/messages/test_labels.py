"""--gherkin-label names the environment of a run."""

import json

from pytest_gherkinreports.cli import main

from .streams import load, verdicts

FEATURE = """
    Feature: F
      Scenario: A
        Given ok
      Scenario: B
        Given ok
"""


def test_a_label_is_reported_and_keeps_environments_apart_in_a_merge(project):
    project.feature(FEATURE)
    project.steps()
    project.ini(gherkin_label="staging")
    project.run("features/a.feature::A", "--gherkin-messages=1.ndjson", "--gherkin-json=1.json")
    project.run("features/a.feature::B", "--gherkin-messages=2.ndjson")
    project.run("features/a.feature::A", "--gherkin-messages=3.ndjson", "--gherkin-label=live")
    assert json.loads(project.read("1.json"))["environment"]["label"] == "staging"

    main(["1.ndjson", "2.ndjson", "-o", "shards.ndjson"])
    assert load("shards.ndjson").settings.label == "staging"
    assert verdicts(load("shards.ndjson")) == [("A", "", "passed"), ("B", "", "passed")]

    main(["1.ndjson", "2.ndjson", "3.ndjson", "--reruns", "-o", "all.ndjson"])
    assert load("all.ndjson").settings.label == ""
    assert verdicts(load("all.ndjson")) == [
        ("A", "staging", "passed"),
        ("A", "live", "passed"),
        ("B", "staging", "passed"),
    ]
