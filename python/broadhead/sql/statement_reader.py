"""Reads the words, names and clauses of a statement from the front."""

import itertools
import re
from collections.abc import Iterator

from pyspark.sql.types import StructType

from broadhead import sql
from broadhead.errors import unsupported
from broadhead.sql.parser import parse_expression_tree, syntax_error
from broadhead.tables.session_catalog import name_parts

# The group holds what lies between tokens.
_TOKEN = re.compile(
    r"(\s+|--[^\n]*|/\*.*?\*/)"
    r"""|(?:'(?:\\.|[^'\\])*')+|(?:"(?:\\.|[^"\\])*")+|(?:`[^`]*`)+|\w+|.""",
    re.DOTALL,
)
_QUERY_WORDS = "SELECT|WITH|VALUES|FROM|TABLE|("


class StatementReader:
    def __init__(self, text: str) -> None:
        self._text = text
        self._position = 0

    @property
    def at_end(self) -> bool:
        return all(token[0] == ";" for token in self._ahead())

    def at(self, phrase: str) -> bool:
        """`phrase` is words, each of which may be choices joined by `|`."""
        ahead = (token[0].upper() for token in self._ahead())
        return all(next(ahead, None) in word.split("|") for word in phrase.split())

    def accept(self, phrase: str) -> bool:
        if found := self.at(phrase):
            for _ in phrase.split():
                self._take()
        return found

    def expect(self, phrase: str) -> None:
        if not self.accept(phrase):
            raise self._unexpected(phrase)

    def end(self) -> None:
        if not self.at_end:
            raise self._unexpected("the end of the statement")

    def unknown_statement(self) -> Exception:
        words = self._text[: self._position].split() + self._text[self._position :].split()[:1]
        return unsupported(f"the SQL statement `{' '.join(words)}`")

    def name(self) -> str:
        """With its dots and backticks."""
        parts = [self._identifier()]
        while self.accept("."):
            parts.append(self._identifier())
        return ".".join(parts)

    def at_names(self) -> bool:
        return self.at("(") and not self.at(f"( {_QUERY_WORDS}")

    def names(self) -> list[str]:
        names = []
        for _ in self._items():
            names.append(self._bare_name())
            if self.accept("COMMENT"):
                self.string()
        return names

    def at_fields(self) -> bool:
        words = [token[0].upper() for token in itertools.islice(self._ahead(), 3)]
        return self.at_names() and words[-1] not in (",", ")", "COMMENT")

    def fields(self) -> StructType:
        """Columns with their types, or none if no such list comes next."""
        if not self.at_fields():
            return StructType()
        return _parse_fields(self.parenthesised())

    def last_fields(self) -> StructType:
        """Columns with their types, which end the statement with no parentheses."""
        fields, self._position = _parse_fields(self.rest()), len(self._text)
        return fields

    def parenthesised(self) -> str:
        self.expect("(")
        start, depth = self._position, 1
        while depth:
            depth += {"(": 1, ")": -1}.get(self._take(), 0)
        return self._text[start : self._position - 1]

    def string(self) -> str:
        if not self._peek().startswith(("'", '"')):
            raise self._unexpected("a string")
        text = parse_expression_tree(self._take())
        return "".join(part.name for part in text.expressions or [text])

    def value(self) -> str:
        """A string, or a word or number as it is written."""
        if self.accept("DATE|TIMESTAMP") or self._peek().startswith(("'", '"')):
            return self.string()
        text = "-" * self.accept("-") + self._identifier()
        return f"{text}.{self._identifier()}" if self.accept(".") else text

    def key(self) -> str:
        return self.string() if self._peek().startswith(("'", '"')) else self._bare_name()

    def keys(self) -> list[str]:
        return [self.key() for _ in self._items()]

    def properties(self) -> dict[str, str]:
        properties = {}
        for _ in self._items():
            key = self.key()
            self.accept("=")
            properties[key] = self.value()
        return properties

    def partition(self) -> dict[str, str | None]:
        """The columns to which a PARTITION clause gives values."""
        values: dict[str, str | None] = {}
        for _ in self._items() if self.accept("PARTITION") else ():
            column = self._bare_name()
            if self.accept("="):
                values[column] = None if self.accept("NULL") else self.value()
        return values

    def skip_to(self, word: str) -> str:
        """The text before `word`, if that follows a closing parenthesis. Else it skips nothing."""
        depth = 0
        for token, following in itertools.pairwise(self._ahead()):
            depth += {"(": 1, ")": -1}.get(token[0], 0)
            if token[0] == ")" and depth == 0 and following[0].upper() == word:
                start, self._position = self._position, following.start()
                return self._text[start : self._position]
        return ""

    def until(self, words: str) -> str:
        """The text before one of `words` that is outside all parentheses, or else all of it."""
        start, depth = self._position, 0
        while not self.at_end and (depth or not self.at(words)):
            depth += {"(": 1, ")": -1}.get(self._take(), 0)
        return self._text[start : self._position].strip()

    def rest(self) -> str:
        return self._text[self._position :].strip().rstrip(";").rstrip()

    def _items(self) -> Iterator[None]:
        """Stops before each item of a list in parentheses."""
        self.expect("(")
        yield
        while self.accept(","):
            yield
        self.expect(")")

    def _identifier(self) -> str:
        if not re.match(r"\w|`.", self._peek()):
            raise self._unexpected("a name")
        return self._take()

    def _bare_name(self) -> str:
        return ".".join(name_parts(self.name()))

    def _ahead(self) -> Iterator[re.Match[str]]:
        return (token for token in _TOKEN.finditer(self._text, self._position) if not token[1])

    def _peek(self) -> str:
        return next((token[0] for token in self._ahead()), "")

    def _take(self) -> str:
        if (token := next(self._ahead(), None)) is None:
            raise self._unexpected("more text")
        self._position = token.end()
        return token[0]

    def _unexpected(self, expected: str) -> Exception:
        found = f"'{self._peek()}'" if self._peek() else "end of input"
        return syntax_error(f"Syntax error at or near {found}: expected {expected}.")


def _parse_fields(text: str) -> StructType:
    if not isinstance(fields := sql.parse_type(text), StructType):
        raise syntax_error("Expected columns such as `(a int, b string)`.")
    return fields
