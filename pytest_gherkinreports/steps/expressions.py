"""Cucumber Expressions as a pytest-bdd step parser, and their parameter types."""

from __future__ import annotations

import inspect
import re
from collections.abc import Callable, Sequence
from functools import cache, cached_property
from typing import TYPE_CHECKING, Any, NamedTuple, TypeVar

from pytest_bdd.parsers import StepParser

from ..model.results import Argument
from .parse_formats import FRAME

if TYPE_CHECKING:
    from cucumber_expressions.parameter_type_registry import ParameterTypeRegistry

    from .matchers import Matched, Matcher

Transformer = TypeVar("Transformer", bound=Callable[..., object])
Regex = str | re.Pattern[str]

SPECIAL = re.compile(r"[\\(){}/]")  # in a Cucumber Expression
_TYPE_NAME = re.compile(r"\\.|\{([^}]*)\}")
_PLAIN = re.compile(r"(?:[^\\(){}/]|\{\w*\})*")


class CustomType(NamedTuple):
    definition: Any  # cucumber-expressions' ParameterType
    file: str
    line: int


custom_types: dict[str, CustomType] = {}
_of_earlier_runs: set[str] = set()


def end_run() -> None:
    """A later run in this process may define the same names anew."""
    _of_earlier_runs.update(custom_types)


def types_of_this_run() -> set[str]:
    return custom_types.keys() - _of_earlier_runs


@cache
def registry() -> ParameterTypeRegistry:
    from cucumber_expressions.parameter_type_registry import ParameterTypeRegistry

    types = ParameterTypeRegistry()  # type: ignore[no-untyped-call]
    for custom in custom_types.values():
        types.define_parameter_type(custom.definition)
    return types


def parameter_type(
    name: str,
    regexp: Regex | Sequence[Regex],
    transformer: Callable[..., object] | None = None,
    *,
    use_for_snippets: bool = True,
    prefer_for_regexp_match: bool = False,
) -> Callable[[Transformer], Transformer]:
    """Defines {name} for expressions. The transformer gets the regexp's groups, or else the whole match.

    The result can decorate the transformer. Without one, the argument is the text.
    """
    from cucumber_expressions.parameter_type import ParameterType

    __tracebackhide__ = True
    caller = inspect.stack(0)[1]
    place = (caller.filename, caller.lineno)
    if name in custom_types:
        earlier = custom_types[name]
        if name not in _of_earlier_runs and earlier[1:] != place:
            raise ValueError(
                f"The parameter type {{{name}}} is already defined at {earlier.file}:{earlier.line}"
            )
    elif registry().lookup_by_type_name(name):
        raise ValueError(f"The parameter type {{{name}}} is built in")
    regexps = [regexp] if isinstance(regexp, str | re.Pattern) else list(regexp)
    for each in regexps:
        re.compile(each)  # A mistake shows here, and not in some step.
    definition = ParameterType(  # type: ignore[no-untyped-call,unused-ignore]
        name, regexps, object, transformer or _text, use_for_snippets, prefer_for_regexp_match
    )
    custom_types[name] = CustomType(definition, *place)
    _of_earlier_runs.discard(name)
    registry.cache_clear()

    def use_as_transformer(function: Transformer) -> Transformer:
        definition.transformer = function
        return function

    return use_as_transformer


def _text(*groups: str) -> object:
    return groups[0] if len(groups) == 1 else groups


def escaped(text: str) -> str:
    """The expression that matches just this text."""
    return re.sub(r"[\\(){/]", r"\\\g<0>", text)


def expression(source: Regex) -> Expression:
    """A step pattern whose arguments fill the function's leading parameters in order.

    It is a Cucumber Expression such as "I have {int} cukes", or a compiled regular expression.
    """
    __tracebackhide__ = True
    return Expression(source)


class Expression(StepParser):
    def __init__(self, source: Regex) -> None:
        __tracebackhide__ = True
        self.regex = source if isinstance(source, re.Pattern) else None
        super().__init__(source if isinstance(source, str) else source.pattern)
        self._is_plain = not self.regex and _PLAIN.fullmatch(self.name) is not None
        self._frame: tuple[str, Matcher, str] | None = None
        # Compiling waits until the expression is needed, as it is slow and its types may come later.
        # A syntax error should show at the definition, though.
        if not (self.regex or self._is_plain):
            _check_syntax(self.name)

    def type_names(self) -> list[str]:
        return [] if self.regex else [name for name in _TYPE_NAME.findall(self.name) if name]

    def argument_count(self) -> int:
        if self.regex:
            from .matchers import of_regex

            return len(of_regex(self.regex, registry()).groups)
        return sum(found[1] is not None for found in _TYPE_NAME.finditer(self.name))

    def unknown_types(self) -> list[str]:
        return [name for name in self.type_names() if not registry().lookup_by_type_name(name)]

    def match(self, text: str) -> Matched | None:
        found = self._find(text)
        return found and found[0].read(*found[1:])

    def _find(self, text: str) -> tuple[Matcher, re.Match[str], int] | None:
        """With the match come its matcher, and where in the text it was sought."""
        if self._frame is None:
            if self.unknown_types():
                return None
            self._frame = self._framed()
        # The core's $ would match before a line break.
        before, core, after = ("", self._whole, "") if "\n" in text else self._frame
        if not (text.startswith(before) and text.endswith(after, len(before))):
            return None
        # A Cucumber Expression has anchors of its own.
        match = core.regex.fullmatch if self.regex else core.regex.match
        found = match(text[len(before) : len(text) - len(after)])
        return found and (core, found, len(before))

    def _framed(self) -> tuple[str, Matcher, str]:
        """The text around the parameters is only compared. Compiling is slow, and many have the same core."""
        from .matchers import of_plain_expression

        # A type of the user's may look at the text around it.
        if not self._is_plain or not custom_types.keys().isdisjoint(self.type_names()):
            return "", self._whole, ""
        found = FRAME.fullmatch(self.name)
        before, core, after = found.groups() if found else (self.name, "", "")
        return before, of_plain_expression(core, registry()), after

    @cached_property
    def _whole(self) -> Matcher:
        from . import matchers

        if self.regex:
            return matchers.of_regex(self.regex, registry())
        make = matchers.of_plain_expression if self._is_plain else matchers.of_expression
        return make(self.name, registry())

    def is_matching(self, name: str) -> bool:
        return self._find(name) is not None

    def parse_arguments(self, name: str) -> dict[str, Any] | None:
        """Its arguments have no names."""
        return {} if self.is_matching(name) else None


def _check_syntax(source: str) -> None:
    from cucumber_expressions.errors import CucumberExpressionError
    from cucumber_expressions.expression import CucumberExpression

    __tracebackhide__ = True
    compiler: Any = CucumberExpression
    try:
        compiler(source, _AnyType())
    except CucumberExpressionError as error:
        advice = r'To match a "/", "(" or "{" itself, put a backslash before it: r"GET \/books"'
        raise ValueError(f"{error}\n{advice}") from None


class _AnyType:
    def lookup_by_type_name(self, name: str) -> object:
        return registry().lookup_by_type_name("")


def transformed(arguments: Sequence[Argument], types: Sequence[Any]) -> list[object]:
    """A type's transformer gets the groups within its argument, or else the whole of it."""
    __tracebackhide__ = True
    values = []
    for argument, kind in zip(arguments, types, strict=True):
        values.append(kind.transform([each.value for each in argument.children or (argument,)]))
    return values
