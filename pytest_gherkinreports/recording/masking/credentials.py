"""Recognises secrets by where they stand: in a URL, a header or a field, or under a variable's name."""

from __future__ import annotations

import binascii
import json
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from fnmatch import fnmatchcase
from functools import lru_cache
from urllib.parse import unquote, unquote_plus

from .needles import NEXT_LINE, Span

# Each name of a secret field holds one of these. Text with none of them is not searched further.
_CUES = ("pass", "pwd", "secret", "token", "auth", "cookie", "credential", "jwt", "key", "signature")
_SECRET_WORD = r"[a-z]*(?:password|passwd|passphrase|secret|token|apikey)|credentials?|jwt"
_SECRET_FIELD = (
    rf"(?:^| )(?:{_SECRET_WORD}|pass|pwd|authorization|cookie|x (?:[a-z]+ )*auth|(?:amz|goog) signature"
    r"|(?:api|access|secret|private|auth|app|client|subscription|functions|signing|encryption) ?key)"
    r"(?: (?:confirm|confirmation|repeat|again|hash|value|new|old))?$"
)
_SECRET_VARIABLE = (
    rf"(?:^| )(?:{_SECRET_WORD}|secrets|authorization|(?:api|access|private) ?keys?|webhook)(?: |$)"
    r"|(?:^| )(?:pass|auth|cookie)$| (?:pwd|pw|pat|key)$|^sshpass$"
)
_ABOUT_A_SECRET = (
    r" (?:file|path|dir|name|type|user|username|header|ttl|timeout|expiry|length)$"
    r"| (?:endpoint|host|backend|provider)$"
    r"|token ur[il]$|(?:public|cache|project|sort|partition|primary|gpg) key$"
)

_LOWER_CASE = bytes(range(256)).lower()
_NAME_LIMIT = 64
_NAME_START = r"[\w-]*\Z"
_QUOTE = r"""(?P<prefix>[bfru]{0,2})(?P<quote>\\{0,3}["'])"""
_SEPARATOR = (
    r"""(?P<name>[\w-]{0,64}+)(?:"""
    r"""(?P<part>"\r?\n\r?\n)"""  # multipart/form-data
    r"""|(?P<keyed>\\{0,3}["']\]?[ \t]{0,8}(?::|=>?(?!=))\s{0,80})"""  # JSON, a dict
    r"""|(?P<paired>["'], )"""  # a list of pairs
    r"""|(?P<equals>(?:\]|%5D)?=(?!=))"""  # a query, a form, a keyword argument
    r"""|(?P<spaced> = )"""
    r"""|(?P<colon>:[ \t]{0,8})"""  # a header, YAML, prose
    r"""|(?P<element>>))"""
)
_SCHEME = r"(?i:bearer|basic|digest|token|negotiate|ntlm|oauth|api-?key|aws4-hmac-sha256) +"
_TOKEN = r"[\w.~+/=:|-]*[\w/=-]"
_URL_PASSWORD = (
    r"""://[^\s/:"<>?#\[]{0,256}+:(?!\d+[/?#,;'])"""  # host:8080?to=ann@example.org has none
    r"""([^\s/"<>]{1,1024}|[^\s"'<>@{}$]{1,256})@"""  # it may hold an unescaped @, or else a /
    r"|://((?=[\w-]{0,256}\d)[\w-]{20,256})@"  # a token in place of the user
)
_NO_VALUE = r"(?:\*+|\$?\{[\w.\[\]'\"()]*\}+|<[\w -]+>|%s|%\(\w+\)s|\?|None|null|[Tt]rue|[Ff]alse|)"


def _words(name: str) -> str:
    return " ".join(re.findall("[A-Z]?[a-z]+|[A-Z]+(?![a-z])", name)).lower()


@lru_cache(maxsize=4096)
def _is_secret_field(name: str) -> bool:
    return bool(re.search(_SECRET_FIELD, _words(name)))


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


def url_passwords(text: str) -> Iterator[Span]:
    if "://" in text:
        for found in re.finditer(_URL_PASSWORD, text):
            group = 1 if found[1] else 2
            if not re.fullmatch(_NO_VALUE, found[group]):
                yield found.span(group)


class Credentials:
    def __init__(self, names: Sequence[str]) -> None:
        """`names` are further names of secrets, and may hold wildcards."""
        self._listed = [name.lower() for name in names]
        stems = (max(re.split(r"[*?]|\[.*\]", name), key=len) for name in self._listed)
        self._cues = (*_CUES, *filter(None, stems))
        self._record_cues = (*self._cues, "://", "bearer ")
        alphabet = "".join(self._record_cues).encode()
        self._other_bytes = bytes(byte for byte in range(256) if _LOWER_CASE[byte] not in alphabet)

    def is_secret_variable(self, name: str) -> bool:
        words = _words(name)
        marked = re.search(_SECRET_VARIABLE, words) and not re.search(_ABOUT_A_SECRET, words)
        return bool(marked) or self._is_listed(name)

    def is_secret_field(self, name: str) -> bool:
        return _is_secret_field(name) or self._is_listed(name)

    def _is_listed(self, name: str) -> bool:
        return any(fnmatchcase(name.lower(), pattern) for pattern in self._listed)

    def may_be_in(self, record: bytes) -> bool:
        """Looks at a whole record, as MessagePack. Without the bytes that no cue has, it is half as long."""
        # The model and a Gherkin document are full of these strings, which hold the cues "pass" and "key".
        rest = record.replace(b"\xa6passed", b"").replace(b"\xa7keyword", b"")
        rest = rest.replace(b'"keyword":', b"").replace(b'"keywordType":', b"")
        text = rest.translate(_LOWER_CASE, self._other_bytes).decode("utf-8", "ignore")
        return any(map(text.__contains__, self._record_cues))

    def in_value(self, name: str, value: str) -> Iterator[Span]:
        """The secret parts of the value of a header or field."""
        if self.is_secret_field(name):
            yield from _secret_parts(name, value, 0, len(value))

    def find(self, text: str, *, is_code: bool = False) -> Iterator[Span]:
        if ":" not in text and "=" not in text and "earer " not in text and "</" not in text:
            return
        yield from url_passwords(text)
        lowered = text.replace("İ", "i").lower()  # İ alone grows when lowered, and would shift positions
        for at in _occurrences(lowered, "bearer "):
            token = re.compile(_TOKEN).match(text, at + len("bearer "))
            if token and len(token[0]) >= 8 and (len(token[0]) >= 20 or re.search(r"\d", token[0])):
                yield token.span()
        for cue in self._cues:
            done = 0
            for at in _occurrences(lowered, cue):
                if at >= done:
                    for span in self._field_at(text, at, at + len(cue), is_code):
                        done = span[1]
                        yield span

    def _field_at(self, text: str, cue_start: int, cue_end: int, is_code: bool) -> Iterator[Span]:
        after = re.compile(_SEPARATOR).match(text, cue_end)
        before = after and re.compile(_NAME_START).search(text, max(0, cue_start - _NAME_LIMIT), cue_start)
        if not after or not before:
            return
        name = text[before.start() : after.end("name")]
        lead = text[max(0, before.start() - 6) : before.start()]
        if name == "key" and lead.endswith(("?", "&")):
            # A long one is an API key; a short one names something.
            long_value = re.compile(r"(?<==)[\w%-]{20,}").match(text, after.end())
            yield from [long_value.span()] if long_value else ()
        elif self.is_secret_field(name):
            for start, end in _values(text, after.end(), name, after.lastgroup or "", lead, is_code):
                yield from _secret_parts(name, text, start, end)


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
        yield from bare(r"""(?![<{\[(])[^\s&"'<>;\\]*[^\s&"'<>;\\,)\]]""")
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
    elif scheme := re.compile(_SCHEME).match(text, start, end):
        spans = [(scheme.end(), end)]
    return (span for span in spans if not re.compile(_NO_VALUE).fullmatch(text, *span))
