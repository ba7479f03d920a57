"""Which names of fields, headers and variables mark their value as secret."""

from __future__ import annotations

import re
from collections.abc import Sequence
from fnmatch import fnmatchcase
from functools import lru_cache

# Each name of a secret field holds one of these. Text with none of them is not searched further.
_CUES = ("pass", "pwd", "secret", "token", "auth", "cookie", "credential", "jwt", "key", "signature")
_SECRET_WORD = r"[a-z]*(?:password|passwd|passphrase|passcode|secret|token|apikey)|credentials?|jwt"
_SECRET_FIELD = (
    rf"(?:^| )(?:{_SECRET_WORD}|pass|pwd|authorization|cookie|x (?:[a-z]+ )*auth|(?:amz|goog) signature"
    r"|(?:api|access|secret|private|auth|app|client|account|master|subscription|functions|signing"
    r"|encryption) ?key)"
    r"(?: (?:confirm|confirmation|repeat|again|hash|digest|value|new|old))?$"
)
# These may as well hold the words of a text, or the names of secrets.
_SECRET_COLLECTION = r"(?:^| )(?:passwords|secrets|tokens|api ?keys)$"
_SECRET_MEMBER = r"(?i)value|plain(?:_?text)?|old|new|current|first|second|key|access|refresh"
_SECRET_VARIABLE = (
    rf"(?:^| )(?:{_SECRET_WORD}|secrets|authorization|(?:api|access|private) ?keys?|webhook)(?: |$)"
    r"|(?:^| )(?:pass|auth|cookie)$| (?:pwd|pw|pat|key)$|^sshpass$"
)
_ABOUT_A_SECRET = (
    r" (?:file|path|dir|name|type|user|username|header|ttl|timeout|expiry|length)$"
    r"| (?:endpoint|host|backend|provider)$"
    r"|token ur[il]$|(?:public|cache|project|sort|partition|primary|gpg) key$"
)


class SecretNames:
    def __init__(self, listed: Sequence[str]) -> None:
        """`listed` are further names of secrets, and may hold wildcards."""
        self._listed = [name.lower() for name in listed]
        stems = (max(re.split(r"[*?]|\[.*\]", name), key=len) for name in self._listed)
        self.cues = (*_CUES, *filter(None, stems))

    def is_secret_variable(self, name: str) -> bool:
        words = _words(name)
        marked = re.search(_SECRET_VARIABLE, words) and not re.search(_ABOUT_A_SECRET, words)
        return bool(marked) or self._is_listed(name)

    def is_secret_field(self, name: str) -> bool:
        return _is_secret_field(name) or self._is_listed(name)

    def holds_secrets(self, name: str) -> bool:
        """Whether an object or a list under this name does."""
        return self.is_secret_field(name) or _is_secret_collection(name)

    def is_secret_member(self, key: str) -> bool:
        """Whether this key of such an object is one of them."""
        return self.is_secret_field(key) or bool(re.fullmatch(_SECRET_MEMBER, key))

    def _is_listed(self, name: str) -> bool:
        return any(fnmatchcase(name.lower(), pattern) for pattern in self._listed)


def _words(name: str) -> str:
    return " ".join(re.findall("[A-Z]?[a-z]+|[A-Z]+(?![a-z])", name)).lower()


@lru_cache(maxsize=4096)
def _is_secret_field(name: str) -> bool:
    return bool(re.search(_SECRET_FIELD, _words(name)))


@lru_cache(maxsize=4096)
def _is_secret_collection(name: str) -> bool:
    return bool(re.search(_SECRET_COLLECTION, _words(name)))
