"""What happens in a test, recorded in the process that runs it."""
