"""How often each step definition was used, and how long it took."""

from __future__ import annotations

from .gherkin import Data
from .run import Definition, Run


class StepStatistics(Data):
    definition: Definition
    uses: int = 0  # steps that matched it, run or not
    calls: int = 0
    total: int = 0
    longest: int = 0
    slowest_test: int | None = None  # a position among the run's tests

    @property
    def mean(self) -> int:
        return self.total // max(1, self.calls)


def step_statistics(run: Run) -> list[StepStatistics]:
    """In the order of `run.definitions`. Every attempt counts, and so do nested steps."""
    by_id = {key: StepStatistics(definition) for key, definition in run.definitions.items()}
    for position, test in enumerate(run.tests):
        steps = [step for attempt in test.attempts for step in attempt.steps]
        for step in steps:
            if step.children:
                steps.extend(step.children)
            for match in step.matches:
                if (found := by_id.get(match.definition_id)) is None:
                    continue
                found.uses += 1
                if step.ran:
                    found.calls += 1
                    found.total += step.duration
                    if step.duration >= found.longest:
                        found.longest, found.slowest_test = step.duration, position
    return list(by_id.values())
