"""Each sample of the kit runs through pytest, and our stream says what the reference says."""

import shutil

import pytest

from .essence import essence
from .glue import GLUE, conftest
from .kit import FOLDER, SAMPLES, messages, reference_path


def test_every_sample_has_our_step_definitions():
    assert len(SAMPLES) == 49
    assert sorted(GLUE) == SAMPLES


@pytest.mark.parametrize("sample", SAMPLES)
def test_our_stream_equals_the_reference(project, sample):
    shutil.copytree(
        FOLDER / sample, project.path, dirs_exist_ok=True, ignore=shutil.ignore_patterns("*.ndjson")
    )
    project.write("conftest.py", conftest(sample))
    retry = ["--gherkin-retry=2"] if sample.startswith("retry") else []

    result = project.run("--gherkin-messages=run.ndjson", *retry)

    ours, reference = (
        essence(messages(project.path / "run.ndjson")),
        essence(messages(reference_path(sample))),
    )
    for part in reference | ours:
        assert ours.get(part) == reference.get(part), part
    assert (result.ret == 0) == messages(reference_path(sample))[-1][1]["success"]
