"""Recognises secrets by where they stand: in a URL, a header, a field, a command line or SQL."""

from __future__ import annotations

import binascii
import json
import re
from collections.abc import Iterator
from contextlib import suppress
from urllib.parse import unquote, unquote_plus

from .names import SecretNames
from .needles import NEXT_LINE, Span
from .statements import column_values

_LOWER_CASE = bytes(range(256)).lower()
_NAME_LIMIT = 64
_QUOTE = r"""(?P<prefix>[bfru]{0,2})(?P<quote>\\{0,3}["'])"""
_SEPARATOR = (
    r"""(?P<name>[\w-]{0,64}+)(?:"""
    r"""(?P<part>"\r?\n\r?\n)"""  # multipart/form-data
    r"""|(?P<keyed>\\{0,3}["']\]?[ \t]{0,8}(?::|=>?(?!=))\s{0,80})"""  # JSON, a dict
    r"""|(?P<paired>["'], ?)"""  # a list of pairs, or of a command's arguments
    r"""|(?P<attribute>"(?: [\w-]+="[^"]*"){0,4}? (?:value|content)=)"""  # an HTML input
    r"""|(?P<equals>(?:\]|%5D)?=(?!=))"""  # a query, a form, a keyword argument
    r"""|(?P<spaced> = )"""
    r"""|(?P<colon>:[ \t]{0,8})"""  # a header, YAML, prose
    r"""|(?P<blank> )"""  # a command line
    r"""|(?P<element>>))"""
)
_ANY_SEPARATOR = re.compile(r"[:=']|earer |</|--")
_SCHEME = r"(?i:bearer|basic|digest|token|negotiate|ntlm|oauth|api-?key|aws4-hmac-sha256) +"
_TOKEN = r"[\w.~+/=:|-]*[\w/=-]"
_URL_PASSWORD = (
    r"""://[^\s/:"<>?#\[]{0,256}+:(?!\d+[/?#,;'])"""  # host:8080?to=ann@example.org has none
    r"""([^\s/"<>]{1,1024}|[^\s"'<>@{}$]{1,256})@"""  # it may hold an unescaped @, or else a /
    r"|://((?=[\w-]{0,256}\d)[\w-]{20,256})@"  # a token in place of the user
)
# A long one is an API key or signs the URL; a short one names something.
_URL_KEY = r"[?&](?:amp;)?(?:key|sig|signature)=([\w%+/-]{20,})"
_SQL_PLACEHOLDER = r"(?::[a-z_]\w*|\$\d+)(?![^\s,;)])"
_NESTED_TOKEN = r"""[{\[]|[}\]]|(["'])(?P<inside>(?:\\.|(?!\1)[^\\\n])*+)\1?(?P<is_key>\s*:)?"""
_GENERATED = r"(?!\d{4}-\d\d-\d\d|\w+://)(?=.*\d)(?=.*[A-Za-z])\S{12,}"
# What a server answers under a field's name when it refuses the value.
_COMPLAINT = (
    r"(?i)\b(?:is (?:required|invalid|incorrect|missing)|too (?:short|long|common|weak|similar)|has expired"
    r"|(?:must|should|can't|cannot|may not) (?:not )?(?:be|contain|have|match)|does(?:n't| not) match"
    r"|at least \d+ characters)\b"
)
_NO_VALUE = r"(?:\*+|\$?\{[\w.\[\]'\"()]*\}+|<[\w -]+>|%s|%\(\w+\)s|\?|None|null|[Tt]rue|[Ff]alse|)"


def is_distinctive(value: str) -> bool:
    """Whether the value can be masked wherever it occurs, and not take ordinary words with it."""
    if len(value) < 8:
        return len(value) >= 6 and value.isalnum() and not value.isalpha() and not value.isdigit()
    return not (len(value) <= 12 and value.isalpha() and (value[1:].islower() or value.isupper()))


def readings(written: str) -> set[str]:
    """What a secret that was found in text may have been before it was escaped or encoded."""
    values = {written, unquote(written), unquote_plus(written)}
    if "\\" in written:
        with suppress(ValueError):
            values.add(json.loads(f'"{written}"'))
        values.add(re.sub(r"""\\([\\'"])""", r"\1", written))
    with suppress(ValueError):
        # Basic authentication
        user, _, password = binascii.a2b_base64(written, strict_mode=True).decode("utf-8").partition(":")
        if (user + password).isprintable():
            values.add(password)
    return set(filter(is_distinctive, values))


def _url_passwords(text: str) -> Iterator[Span]:
    if "://" in text:
        for found in re.finditer(_URL_PASSWORD, text):
            group = 1 if found[1] else 2
            if not re.fullmatch(_NO_VALUE, found[group]):
                yield found.span(group)


class Credentials:
    def __init__(self, names: SecretNames) -> None:
        self._names = names
        self._record_cues = (*self._names.cues, "://", "bearer ", "sig=", "identified by")
        alphabet = "".join(self._record_cues).encode()
        self._other_bytes = bytes(byte for byte in range(256) if _LOWER_CASE[byte] not in alphabet)

    def may_be_in(self, record: bytes) -> bool:
        """Looks at a whole record, as MessagePack. Without the bytes that no cue has, it is half as long."""
        # The model and a Gherkin document are full of these strings, which hold the cues "pass" and "key".
        rest = record.replace(b"\xa6passed", b"").replace(b"\xa7keyword", b"")
        rest = rest.replace(b'"keyword":', b"").replace(b'"keywordType":', b"")
        text = rest.translate(_LOWER_CASE, self._other_bytes).decode("utf-8", "ignore")
        return any(map(text.__contains__, self._record_cues))

    def in_value(self, name: str, value: str) -> Iterator[Span]:
        """The secret parts of the value of a header or field."""
        if self._names.is_secret_field(name):
            yield from _secret_parts(name, value, 0, len(value))

    def find(self, text: str, *, is_code: bool = False) -> Iterator[Span]:
        if not _ANY_SEPARATOR.search(text):
            return
        yield from _url_passwords(text)
        lowered = text.replace("İ", "i").lower()  # İ alone grows when lowered, and would shift positions
        if "key=" in text or "sig" in text:
            yield from (found.span(1) for found in re.finditer(_URL_KEY, text))
        for column, start, end in column_values(text, lowered):
            if self._names.is_secret_field(column):
                yield from _secret_parts(column, text, start, end)
        for at in _occurrences(lowered, "bearer "):
            token = re.compile(_TOKEN).match(text, at + len("bearer "))
            if token and len(token[0]) >= 8 and (len(token[0]) >= 20 or re.search(r"\d", token[0])):
                yield token.span()
        yield from self._nested(text)
        for cue in self._names.cues:
            done = 0
            for at in _occurrences(lowered, cue):
                if at >= done:
                    for span in self._field_at(text, at, at + len(cue), is_code):
                        done = span[1]
                        yield span

    def _field_at(self, text: str, cue_start: int, cue_end: int, is_code: bool) -> Iterator[Span]:
        after = re.compile(_SEPARATOR).match(text, cue_end)
        if not after:
            return
        start = cue_start - len(_name_before(text, cue_start))
        name, lead = text[start : after.end("name")], text[max(0, start - 6) : start]
        if self._names.is_secret_field(name):
            for start, end in _values(text, after.end(), name, after.lastgroup or "", lead, is_code):
                yield from _secret_parts(name, text, start, end)

    def _nested(self, text: str) -> Iterator[Span]:
        """The secrets in an object or list under a secret's name. Its types, scopes and dates stay."""
        done = 0
        for opening in re.finditer(r"""["']: ?(?=[{\[])""", text):
            name = _name_before(text, opening.start())
            if opening.end() >= done and self._names.holds_secrets(name):
                members, done = _members(text, opening.end())
                for key, start, end in members:
                    if self._names.is_secret_member(key):
                        yield from _secret_parts(key, text, start, end)
                    elif re.fullmatch(_GENERATED, text[start:end]):
                        yield start, end


def _members(text: str, at: int) -> tuple[list[tuple[str, int, int]], int]:
    """The key, start and end of each string in the object or list that starts here; and where that ends."""
    members: list[tuple[str, int, int]] = []
    depth, key = 0, ""
    for token in re.compile(_NESTED_TOKEN).finditer(text, at):
        if token["inside"] is None:
            depth += 1 if token[0] in "{[" else -1
            if not depth:
                return members, token.end()
        elif token["is_key"]:
            key = token["inside"]
        else:
            members.append((key, *token.span("inside")))
    return members, len(text)  # A cut took the closing bracket.


def _name_before(text: str, end: int) -> str:
    backwards = re.match(r"[\w-]*", text[max(0, end - _NAME_LIMIT) : end][::-1])
    return backwards[0][::-1] if backwards else ""


def _occurrences(text: str, word: str) -> Iterator[int]:
    at = text.find(word)
    while at >= 0:
        yield at
        at = text.find(word, at + 1)


def _values(text: str, at: int, name: str, separator: str, lead: str, is_code: bool) -> Iterator[Span]:
    """What a secret's name is followed by, where that is its value and not prose or code."""

    def bare(pattern: str) -> list[Span]:
        found = re.compile(pattern).match(text, at)
        return [found.span()] if found else []

    if separator == "part":
        yield from bare(r"[^\r\n]+") if lead == 'name="' else ()
    elif separator == "element":
        yield from bare(r"[^<\n]+(?=</)") if "<" in lead or lead.endswith(":") else ()
    elif separator == "attribute":
        yield from _strings(text, at) if lead in ('name="', 'type="') else ()
    elif separator == "blank":
        if name.startswith("--"):
            spans = list(_strings(text, at)) or bare(r"""(?![-$<\[])[^\s"']*[^\s"'.,;)]""")
            yield from (span for span in spans if is_distinctive(text[slice(*span)]))
    elif separator == "paired" and name.startswith("--"):
        yield from (span for span in _strings(text, at) if not text.startswith("-", span[0]))
    elif separator == "paired":
        is_pair = lead.endswith(("('", '("', "(b'"))
        yield from (span for span in _strings(text, at) if is_pair and text.startswith(")", span[1] + 1))
    elif separator == "equals" and lead.endswith(("?", "&", "&amp;")):
        yield from bare(r"""[^\s&"'<>#\\]*[^\s&"'<>#\\,)\]]""")
    elif strings := list(_strings(text, at)):
        yield from (span for span in strings if separator != "colon" or is_distinctive(text[slice(*span)]))
    elif separator == "keyed":
        yield from bare(r"\d+(?=\s*[,}])") if name != "pass" else ()  # beside "fail", it is a count
    elif separator == "equals" and not is_code:
        if not (name == "pass" and bare(r"\d+[,;]? +fail")):
            yield from bare(rf"""(?![<{{\[(]|{_SQL_PLACEHOLDER})[^\s&"'<>;\\]*[^\s&"'<>;\\,)\]]""")
    elif separator == "spaced" and not is_code:
        is_setting = lead[-1:] in ("", "\n")  # as in an INI file
        yield from bare(rf"(?!{_SQL_PLACEHOLDER})[^\s(\[]+(?![^\r\n])") if is_setting else ()
    elif separator == "colon":
        if name.lower().endswith("cookie"):
            yield from bare(r"""[^\s="']+=(?:[^\r\n"'\\]|(?<==)"[^"\r\n]*")+""")
        elif spans := bare(r"(?i:digest|oauth|aws4-hmac-sha256) +\w+=[^\r\n]+|(?i:bearer) +" + _TOKEN):
            yield from spans
        elif not is_code:
            spans = bare(rf"""(?:{_SCHEME})?[^\s"'\\]*[^\s"'\\.,;:)]""")
            yield from (span for span in spans if not _is_prose(text, span, name, lead))


def _is_prose(text: str, span: Span, name: str, lead: str) -> bool:
    """Such as "Authorization: admins only" and "Scenario: Expired token: re-authenticate"."""
    *scheme, word = text[slice(*span)].split()
    if not is_distinctive(word):
        return True
    if not word.replace("-", "").isalpha():
        return False
    is_technical = scheme or not name.isalpha() or not lead.rpartition("\n")[2].strip(" <>")
    return not (is_technical and text[span[1] : span[1] + 1] in "\r\n\"'\\")


def _strings(text: str, at: int) -> Iterator[Span]:
    """The inside of the quoted string that starts here, or of each one in a list."""
    is_list = text.startswith("[", at)
    lead = r"\[\s*" if is_list else ""
    while opening := re.compile(lead + _QUOTE).match(text, at):
        quote = f"{re.escape(opening['quote'])}|{opening['quote'][-1]}"
        # In JSON within a string, each backslash is doubled. A cut may have taken the closing quote.
        escape = r"\\." if len(opening["quote"]) == 1 else r"\\\\(?:\\.|.)"
        inside = re.compile(rf"(?:{escape}|(?!{quote})[^\n])*+").match(text, opening.end())
        end = inside.end() if inside else opening.end()
        if not ("f" in opening["prefix"] and "{" in text[opening.end() : end]):
            yield opening.end(), end
        at = end + len(opening["quote"])
        lead = rf"(?:,\s*|{NEXT_LINE})" if is_list else NEXT_LINE


def _secret_parts(name: str, text: str, start: int, end: int) -> Iterator[Span]:
    """A scheme such as Bearer, and the names and attributes of cookies, help the reader and stay."""
    spans = [(start, end)]
    if name.lower().endswith("cookie") and "=" in text[start:end]:
        # Several Set-Cookie headers may be joined by commas.
        first_only = r"(?:^|, )[^\s=;,]+=([^;,]*(?:,(?! )[^;,]*)*)"
        pattern = first_only if "set" in name.lower() else r"(?:^|;)[^=;]*=([^;]*)"
        spans = [
            (start + each.start(1), start + each.end(1)) for each in re.finditer(pattern, text[start:end])
        ]
    elif re.compile(_COMPLAINT).search(text, start, end):
        spans = []
    elif scheme := re.compile(_SCHEME).match(text, start, end):
        spans = [(scheme.end(), end)]
    return (span for span in spans if not re.compile(_NO_VALUE).fullmatch(text, *span))
