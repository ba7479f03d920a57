"""Load runs: the schedule, the users, and what they measure. docs/load.md has the rules."""
