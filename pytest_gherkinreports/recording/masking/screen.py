"""Tells quickly that a record needs no masking, as most do not.

It has no rules of its own: it runs the searches of the full pass, on the texts that it has not seen before.
"""

from __future__ import annotations

import re
from typing import Any

from msgspec import Struct, json
from msgspec.structs import astuple

from ...model.evidence import Attachment, Error
from ...model.gherkin import Feature
from ...model.results import Step
from .escapes import layers
from .needles import Needles
from .places import Places

LONE_SURROGATE = "[\ud800-\udfff]"
_REMEMBERED = 1_000_000  # characters
_LONG = 100_000  # To search so much twice costs more than the full pass.
_JSON_VALUE = re.compile(rb'":(?<!"id":)(?<!"keyword":)(?<!"keywordType":)("(?:[^"\\]++|\\.)*+")')


class Screen:
    def __init__(self, places: Places, known: Needles) -> None:
        self._places = places
        self._known = known
        self._clean: set[str] = set()
        self._clean_of = 0  # how many values were known when those were looked at
        self._size = 0

    def may_change(self, part: object, errors: list[Error]) -> bool:
        """Its errors are not judged, but put into `errors`: a failure is searched for more than cues."""
        names: list[str] = []
        texts = _texts_of(part, names, errors)
        if texts is None or any(map(self._places.names.marks, names)):
            return True
        if self._size > _REMEMBERED or self._clean_of != len(self._known):
            self._clean, self._clean_of, self._size = set(), len(self._known), 0
        texts -= self._clean
        together = "\0".join(texts)
        if not together.isascii() and re.search(LONE_SURROGATE, together):
            return True
        if len(together) > _LONG:
            return True
        has_cue = False
        for layer, _ in layers(together):
            if self._known.may_be_in(layer):
                return True
            has_cue = has_cue or self._places.has_cue(layer)
        if has_cue and any(any(self._places.find(layer)) for text in texts for layer, _ in layers(text)):
            return True
        self._clean |= texts
        self._size += len(together)
        return False


def _texts_of(part: object, names: list[str], errors: list[Error]) -> set[str] | None:
    """Every string in it, or None if it needs the full pass anyway. `names` gets the first of each pair."""
    texts = []
    groups: list[Any] = [(part,)]
    for group in groups:
        for value in group:
            if not value or (kind := type(value)) is int:
                continue
            if kind is str:
                texts.append(value)
            elif kind is tuple:
                groups.append(value)
                if len(value) == 2 and isinstance(value[0], str):
                    names.append(value[0])
            elif kind is Step and value.is_bare:
                # Most of a green run. All else in such a step is a key.
                if gherkin := value.gherkin:
                    texts.append(gherkin.text)
                    groups.append((gherkin.template, gherkin.background, gherkin.table, gherkin.doc_string))
                    groups.append((gherkin.table_template, gherkin.doc_string_template))
                for match in value.matches:
                    for argument in match.arguments:
                        groups.append(argument.children)
                        texts.append(argument.value or "")
            elif kind is Error:
                errors.append(value)
            elif kind is Attachment:  # A file is read only once it has to be.
                return None
            elif isinstance(value, Struct):
                groups.append(astuple(value))
                if isinstance(value, Feature):
                    texts += json.decode(b"[%s]" % b",".join(set(_JSON_VALUE.findall(value.document))))
            elif isinstance(value, list | tuple | set | frozenset | dict):
                groups.append(value.items() if isinstance(value, dict) else value)
            elif isinstance(value, str):
                texts.append(value)
    return set(texts)
