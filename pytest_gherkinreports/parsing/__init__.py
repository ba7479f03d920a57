"""Feature files, tag expressions, and the names and positions that select a scenario."""
