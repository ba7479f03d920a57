"""The controlling process: gathers what was recorded, and writes the reports and the console."""
