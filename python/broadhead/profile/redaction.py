"""Keeps credentials off a page that people pass around."""

import os
import re
from collections.abc import Mapping

from broadhead.settings import is_secret

_HIDDEN = "*********"
# A shorter value is a switch or a number, and hiding it everywhere would spoil the page.
_SHORTEST_SECRET = 6
_MAX_SECRETS = 1000
_WORD = r"(?:secret|passw(?:or)?d|token|(?:access|api|secret|private|encryption)[._-]?key(?:_id)?)"
_PATTERNS = [
    re.compile(pattern, re.IGNORECASE)
    for pattern in [
        r"(://)[^\s@/:'\"]*:[^\s@'\"]*(?=@)",
        rf"([?&;][\w.-]{{0,40}}(?:{_WORD}|sig|signature|credential|key)=)[^\s&;'\",\])]+",
        # password = "x", {"token": "x"} and option("fs.s3a.secret.key", "x")
        rf"({_WORD}(?:['\"]\]?)?\s*(?:=|:\s*str\s*=|:)\s*[bfr]?['\"])[^'\"]+",
        rf"(\b(?:option|config|set)\(\s*['\"][\w.-]{{0,80}}{_WORD}['\"]\s*,\s*['\"])[^'\"]+",
        r"(\b(?:Bearer|Basic) )[\w.~+/=-]{16,}",
    ]
]


class Redactor:
    def __init__(self) -> None:
        self._secrets: list[str] = []  # the longest first, since one may hold another
        self.learn(os.environ)

    def learn(self, settings: Mapping[str, str]) -> None:
        for key, value in settings.items():
            is_new = len(value) >= _SHORTEST_SECRET and value not in self._secrets
            if is_new and is_secret(key) and len(self._secrets) < _MAX_SECRETS:
                self._secrets = sorted([*self._secrets, value], key=len, reverse=True)

    def __call__(self, text: str, most: int | None = None) -> str:
        """Cuts it to `most` characters only afterwards, so that no part of a secret is left."""
        for secret in self._secrets:
            text = text.replace(secret, _HIDDEN)
        for pattern in _PATTERNS:
            text = pattern.sub(rf"\1{_HIDDEN}", text)
        return text if most is None or len(text) <= most else text[: most - 1] + "…"
