"""Describes a failure: its class, its trace and its diff."""
