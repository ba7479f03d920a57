"""Edits the strings of model parts, and keeps what refers to them true."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, Literal, Protocol, TypeVar

import msgspec
from msgspec.structs import replace

from ...model.bodies import Spool
from ...model.evidence import Attachment, Change, Diff, Error, Frame
from ...model.gherkin import Data, Feature, Pickle, pack
from ...model.results import Argument, Step, Test

P = TypeVar("P", bound=Data)

Edit = tuple[int, int, str]  # start, end, and what stands there instead
# A "key" joins records or is a word of ours, so it must stay what it is.
Style = Literal["prose", "failure", "code", "key"]

_KEYS = frozenset({
    "id", "definition_id", "hook_id", "uri", "kind", "status", "outcome", "keyword", "language",
    "media_type", "failure_class", "type_name", "worker",
    "GherkinStep.type", "Test.path", "ParameterType.name",
})  # fmt: skip
_DOCUMENT_KEYS = frozenset({"id", "uri", "keyword", "keywordType", "language", "delimiter", "mediaType"})
_NAMED_VALUES = frozenset({"request_headers", "response_headers", "properties"})
_STYLE_OF: dict[type[Data], Style] = {Error: "failure", Diff: "failure", Change: "failure", Frame: "code"}


class Editor(Protocol):
    def edits(self, text: str, style: Style, name: str = "") -> list[Edit]:
        """The edits that the text needs, in order. `name` is the header or field that it is the value of."""

    def edited_body(self, attachment: Attachment) -> bytes | None:
        """None where it stays as it is."""


def edited(text: str, edits: Sequence[Edit]) -> str:
    if not edits:
        return text
    pieces = []
    done = 0
    for start, end, replacement in edits:
        if start >= done:
            pieces += [text[done:start], replacement]
            done = end
    return "".join([*pieces, text[done:]])


class Rewriter:
    """Returns the very object wherever nothing changes, and a copy elsewhere."""

    def __init__(self, editor: Editor) -> None:
        self._editor = editor
        self._spool = Spool(memory=1 << 20)

    def part(self, part: P) -> P:
        kind = type(part)
        style = _STYLE_OF.get(kind, "prose")
        changes = {}
        for field in part.__struct_fields__:
            old = getattr(part, field)
            if not old or isinstance(old, int):
                continue
            if field in _NAMED_VALUES:
                new: Any = tuple(
                    (self._text(name, style), self._text(value, style, name)) for name, value in old
                )
                new = old if new == old else new
            elif isinstance(part, Change) and field != "path":
                new = self._text(old, style, part.path.rpartition(".")[2])
            elif isinstance(part, Attachment) and field == "body":
                data = self._editor.edited_body(part)
                new = old if data is None else self._spool.add(data)
            elif isinstance(part, Feature) and field == "packed_document":
                new = self._document(part)
            else:
                is_key = field in _KEYS or f"{kind.__name__}.{field}" in _KEYS
                new = self._value(old, "key" if is_key else style)
            if new is not old:
                changes[field] = new
        if not changes:
            return part
        if isinstance(part, Step) and "gherkin" in changes:
            changes["matches"] = self._moved_matches(part)
        if isinstance(part, Test | Pickle) and part.scenario:
            scenario = changes.get("scenario", part.scenario)
            if "scenario" in changes or _gherkin_of(part) != _gherkin_of(replace(part, **changes)):
                changes["scenario"] = replace(scenario, as_written=False)
        return replace(part, **changes)

    def _value(self, value: Any, style: Style) -> Any:
        if isinstance(value, str):
            return self._text(value, style)
        if isinstance(value, Data):
            return self.part(value)
        if isinstance(value, tuple | list):
            items = [self._value(item, style) for item in value]
            if any(new is not old for new, old in zip(items, value, strict=True)):
                return type(value)(items)
        return value

    def _text(self, text: str, style: Style, name: str = "") -> str:
        return edited(text, self._editor.edits(text, style, name))

    def _document(self, feature: Feature) -> bytes:
        old = msgspec.json.decode(feature.document)
        new = self._node(old)
        return feature.packed_document if new == old else pack(new)

    def _node(self, node: Any) -> Any:
        if isinstance(node, dict):
            return {key: value if key in _DOCUMENT_KEYS else self._node(value) for key, value in node.items()}
        if isinstance(node, list):
            return [self._node(each) for each in node]
        return self._text(node, "prose") if isinstance(node, str) else node

    def _moved_matches(self, step: Step) -> object:
        text = step.gherkin.text if step.gherkin else ""
        edits = self._editor.edits(text, "prose")
        new_text = edited(text, edits)

        def moved(argument: Argument) -> Argument:
            start, value = argument.start, argument.value
            children = tuple(map(moved, argument.children))
            if start is None or value is None or not text.startswith(value, start):
                return replace(self.part(argument), children=children)
            # A secret may reach over the argument's edge, so its value is read from the new text.
            new_start, new_end = (
                _moved(start, edits, is_end=False),
                _moved(start + len(value), edits, is_end=True),
            )
            return replace(argument, start=new_start, value=new_text[new_start:new_end], children=children)

        return tuple(replace(match, arguments=tuple(map(moved, match.arguments))) for match in step.matches)


def _moved(position: int, edits: Sequence[Edit], *, is_end: bool) -> int:
    """Where a position lies after the edits. One within an edit goes to its edge."""
    shift = done = 0
    for start, end, replacement in edits:
        if position <= start:
            break
        if position < end:
            return start + shift + (len(replacement) if is_end else 0)
        if start >= done:
            shift += len(replacement) - (end - start)
            done = end
    return position + shift


def _gherkin_of(part: Test | Pickle) -> Sequence[object]:
    if isinstance(part, Pickle):
        return part.steps
    return [step.gherkin for attempt in part.attempts for step in attempt.steps]
