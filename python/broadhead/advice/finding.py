"""One piece of advice, and the line that it is about."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Finding:
    file: str  # empty if the function is not written in Python
    line: int
    text: str

    def __str__(self) -> str:
        return f"{self.file}:{self.line}: {self.text}" if self.file else self.text
