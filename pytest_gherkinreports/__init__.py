"""Run Gherkin scenarios in pytest and write reports that always agree with it."""
