"""The base of the report's data."""

from msgspec import Struct


class Shape(Struct, omit_defaults=True, rename="camel", gc=False):
    pass
