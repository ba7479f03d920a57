"""Joins the page's JavaScript modules into one script, each in a scope of its own.

A browser loads no module from a file on disk, and a host that allows inline scripts seldom allows them from
data: URLs. The result behaves as the modules would, as long as they keep to the forms below and to no cycle.
"""

from __future__ import annotations

import re
from pathlib import Path

_IMPORT = re.compile(r'^import \{([\w\s,]+)\} from "\./(\w+)\.js";$', re.MULTILINE)
_EXPORT = re.compile(r"^export ((?:const|class|(?:async )?function) (\w+))", re.MULTILINE)


def linked(entry: Path) -> str:
    """The module and all that it imports, each after those it needs."""
    scopes: dict[str, str] = {}

    def add(name: str, importers: tuple[str, ...]) -> None:
        if name in importers:
            raise ValueError(f"the page's scripts import each other: {' → '.join((*importers, name))}")
        if name not in scopes:
            source = entry.with_stem(name).read_text(encoding="utf-8")
            for _, needed in _IMPORT.findall(source):
                add(needed, (*importers, name))
            exported = ", ".join(each for _, each in _EXPORT.findall(source))
            body = _EXPORT.sub(r"\1", _IMPORT.sub(r"const {\1} = modules.\2;", source))
            scopes[name] = f"modules.{name} = (() => {{\n{body}return {{ {exported} }};\n}})();\n"

    add(entry.stem, ())
    return f'"use strict";\n{{\nconst modules = {{}};\n{"".join(scopes.values())}}}\n'
