"""The whole words that every text matching a pattern must hold.

Leaving a word out only makes the index try a definition more often. Naming one wrongly would hide the
definition, so whatever is in doubt counts as a gap.
"""

from __future__ import annotations

import re
from functools import lru_cache

GAP = "\0"  # stands for any text, the empty one too
_WORD = re.compile(r"\w+")
# Puts a letter in lower case, and a space for whatever is no part of a word.
_ASCII_WORDS = re.sub(rb"\W", b" ", bytes(range(256))).lower()
_WHOLE_WORD = re.compile(r"(?<![\w\0])\w+(?![\w\0])")
_SIMPLE_FIELD = re.compile(r"\{[^{}]*\}")
_REGEX_TOKEN = re.compile(
    r"""
    (?P<literal> [^\\\[(){}|*+?.^$]+ )
    | \\(?P<escaped> [^0-9A-Za-z] )
    | (?P<anchor> ^\^ | \$\Z )
    | (?P<repeat> [*+?] | \{\d*,?\d*\} )
    | \\(?: N\{[^}]*\} | [xuU][0-9A-Fa-f]+ | \d+ | . )
    | \[ \^?+ \]?+ (?: \\. | [^\]\\] )* \]
    | .
    """,
    re.VERBOSE | re.DOTALL,
)
_COMMENT_OR_VERBOSE = re.compile(r"\(\?(?:#|[a-zA-Z-]*x)")
# Optional text and alternatives: cucumber(s), belly/stomach. Either may reach into the words beside it.
_EXPRESSION_CHOICE = re.compile(r"\S*/\S*")
_EXPRESSION_ESCAPE = re.compile(r"\\.", re.DOTALL)
_EXPRESSION_HOLE = re.compile(r"\{[^}]*\}|\([^)]*\)")


@lru_cache(maxsize=1)  # Each set of definitions asks for the same step in turn.
def words_of(text: str) -> frozenset[str]:
    if text.isascii():  # This way is three times as quick.
        return frozenset(text.encode().translate(_ASCII_WORDS).decode().split())
    return frozenset(_WORD.findall(_fold(text)))


def of_parse_format(pattern: str) -> frozenset[str]:
    outline = _SIMPLE_FIELD.sub(GAP, pattern)
    # What remains is an escaped or nested brace, and then the fields may lie elsewhere.
    return _whole_words(re.split(r"[{}]", pattern)[0] + GAP if "{" in outline or "}" in outline else outline)


def of_expression(source: str) -> frozenset[str]:
    outline = _EXPRESSION_ESCAPE.sub("-", source)  # What can be escaped is no part of a word.
    return _whole_words(_EXPRESSION_CHOICE.sub(GAP, _EXPRESSION_HOLE.sub(GAP, outline)))


def of_regex(regex: re.Pattern[str]) -> frozenset[str]:
    """For a regular expression that must match the whole text."""
    if regex.flags & re.VERBOSE or _COMMENT_OR_VERBOSE.search(regex.pattern):
        return frozenset()
    outline = ""
    depth = 0
    for token in _REGEX_TOKEN.finditer(regex.pattern):
        text = token[0]
        if text in ("(", ")"):
            depth += 1 if text == "(" else -1
            outline += GAP
        elif depth or token.lastgroup == "anchor":
            continue
        elif text == "|":
            return frozenset()
        elif token.lastgroup == "repeat":
            outline = outline[:-1] + GAP
        else:
            outline += token["literal"] or token["escaped"] or GAP
    return _whole_words(outline)


def _whole_words(outline: str) -> frozenset[str]:
    return frozenset(_WHOLE_WORD.findall(_fold(outline)))


def _fold(text: str) -> str:
    """Makes equal any two characters that re.IGNORECASE takes as equal, such as i, İ and ı."""
    return text.lower() if text.isascii() else text.replace("İ", "i").upper().casefold()
