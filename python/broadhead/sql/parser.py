"""sqlglot's Spark parser, changed to keep what the text says and to follow Spark's grammar.

sqlglot is made to translate between dialects, so it rewrites calls into a common form. Spark names
a column after the call as written, and the core knows functions by Spark's names.
"""

import re
from collections.abc import Callable
from typing import Any, ClassVar, cast

from sqlglot import exp
from sqlglot.dialects.spark import Spark
from sqlglot.errors import ParseError, TokenError
from sqlglot.parsers.spark import SparkParser
from sqlglot.tokenizer_core import TokenType

from broadhead.errors import spark_error, unsupported

_CALLS_WITH_KEYWORDS = ["CAST", "EXTRACT", "OVERLAY", "POSITION", "SUBSTRING", "TRIM", "TRY_CAST"]
_INTERVAL_UNIT = re.compile(r"(year|month|week|day|hour|minute|(milli|micro)?second)s?", re.I)
# sqlglot lets more through. Python reads no integer of more than 4,300 digits.
_LITERAL_FORMS = {
    TokenType.NUMBER: re.compile(r"\d{1,4300}(\.\d*)?([eE][+-]?\d+)?", re.ASCII),
    TokenType.HEX_STRING: re.compile("[0-9a-fA-F]*"),
}
_TABLE_QUERY = re.compile(r"\A\s*TABLE\s", re.I)
# From the loosest binding to the tightest. The tokenizer gives a shift as its single characters.
_BITWISE_LEVELS = [
    {"|": [TokenType.PIPE]},
    {"^": [TokenType.CARET]},
    {"&": [TokenType.AMP]},
    {
        "shiftrightunsigned": [TokenType.GT] * 3,
        "shiftright": [TokenType.GT] * 2,
        "shiftleft": [TokenType.LT] * 2,
    },
]


class _Dialect(Spark):
    class Tokenizer(Spark.Tokenizer):
        # Since Spark 4 a doubled quote is a quote, and no longer joins two strings.
        STRING_ESCAPES: ClassVar = ["\\", "'", '"']


class _Parser(SparkParser):
    FUNCTIONS: ClassVar = {}
    FUNCTION_PARSERS: ClassVar = {
        name: SparkParser.FUNCTION_PARSERS[name] for name in _CALLS_WITH_KEYWORDS
    }
    NO_PAREN_FUNCTION_PARSERS: ClassVar = {"CASE": SparkParser.NO_PAREN_FUNCTION_PARSERS["CASE"]}
    PLACEHOLDER_PARSERS: ClassVar = {
        **SparkParser.PLACEHOLDER_PARSERS,
        TokenType.PLACEHOLDER: lambda self: exp.Placeholder().update_positions(self._prev),
    }
    TERM: ClassVar = {**SparkParser.TERM, TokenType.DPIPE: exp.DPipe}

    COLON_IS_VARIANT_EXTRACT: ClassVar = True

    def _parse_colon_as_variant_extract(self, this: exp.Expr | None) -> exp.Expr | None:
        """`value:a.b[0]`, and any casts after it. After a blank, a colon starts a parameter."""
        is_attached = self._curr and self._curr.start == self._prev.end + 1
        if this is None or not (is_attached and self._match(TokenType.COLON)):
            return this
        path, name = "$", "variant_get"
        while path == "$" or self._curr.token_type in (TokenType.DOT, TokenType.L_BRACKET):
            is_subscript = self._match(TokenType.L_BRACKET)
            self._match(TokenType.DOT)
            if not (key := self._curr):
                self.raise_error("Expected a key")
            self._advance()
            if is_subscript and not self._match(TokenType.R_BRACKET):
                self.raise_error("Expected ]")
            if is_subscript and key.token_type == TokenType.NUMBER:
                path += f"[{key.text}]"
            else:
                path, name = (
                    path + (f'["{key.text}"]' if "'" in key.text else f"['{key.text}']"),
                    key.text,
                )
        result: exp.Expr = exp.Anonymous(
            this="variant_get", expressions=[this, exp.Literal.string(path)]
        )
        while self._match(TokenType.DCOLON):
            if (data_type := self._parse_types()) is None:
                self.raise_error("Expected a type")
            result = exp.Cast(this=result, to=data_type)
        result.meta["column_name"] = name
        return result

    def _parse_bitwise(self, level: int = 0) -> exp.Expr | None:
        """Precedence climbing over the operators of `level` and tighter ones."""
        left = self._parse_term()
        while found := self._match_bitwise_operator(level):
            name, own_level = found
            left = exp.Anonymous(this=name, expressions=[left, self._parse_bitwise(own_level + 1)])
        return left

    def _match_bitwise_operator(self, lowest: int) -> tuple[str, int] | None:
        ahead = [token.token_type for token in self._tokens[self._index : self._index + 3]]
        for level, operators in enumerate(_BITWISE_LEVELS[lowest:], lowest):
            for name, tokens in operators.items():
                if ahead[: len(tokens)] == tokens:
                    self._advance(len(tokens))
                    return name, level
        return None

    def _parse_bracket(self, this: exp.Expr | None = None) -> exp.Expr | None:
        """Always a subscript: sqlglot would read `list[0]` as a new list."""
        while this is not None and self._match(TokenType.L_BRACKET):
            key = self._parse_disjunction()
            if key is None or not self._match(TokenType.R_BRACKET):
                self.raise_error("Expected a subscript and ]")
            this = exp.Bracket(this=this, expressions=[key])
        return this

    def _parse_unary_plus(self) -> exp.Expr | None:
        return exp.Anonymous(this="positive", expressions=[self._parse_unary()])

    def _parse_extract(self) -> exp.Expr:
        """Keeps the case of the field."""
        field = self._parse_var_or_string()
        if not self._match_set((TokenType.FROM, TokenType.COMMA)):
            self.raise_error("Expected FROM")
        return exp.Anonymous(this="extract", expressions=[field, self._parse_bitwise()])

    def _parse_cast(self, strict: bool, safe: bool | None = None) -> exp.Expr:
        """Marks the node, because a typed literal such as `1L` is parsed as a cast too."""
        node = super()._parse_cast(strict, safe)
        node.meta["written_as_cast"] = True
        return node

    def _parse_interval(self, *_: Any, **__: Any) -> exp.Interval | None:
        """Gives either text with its own units, `1 day 2 hours`, or text and a span of units."""
        start = self._index
        if not self._match(TokenType.INTERVAL):
            return None
        parts: list[str] = []
        while True:
            part_start = self._index
            value = self._parse_interval_value()
            if value is None or (unit := self._parse_interval_unit()) is None:
                break
            if not parts and self._match_text_seq("TO"):
                if (last := self._parse_interval_unit()) is None:
                    self.raise_error("Expected a unit of time")
                span = exp.IntervalSpan(this=exp.var(unit), expression=exp.var(last))
                return exp.Interval(this=exp.Literal.string(value), unit=span)
            parts.append(f"{value} {unit}")
        if not parts and value is not None and self._prev.token_type == TokenType.STRING:
            return exp.Interval(this=exp.Literal.string(value))
        self._retreat(part_start if parts else start)
        return exp.Interval(this=exp.Literal.string(" ".join(parts))) if parts else None

    def _parse_interval_value(self) -> str | None:
        negative = self._match_set((TokenType.DASH, TokenType.PLUS)) and self._prev.text == "-"
        if not self._match_set((TokenType.STRING, TokenType.NUMBER)):
            return None
        return f"-{self._prev.text}".removeprefix("--") if negative else self._prev.text

    def _parse_interval_unit(self) -> str | None:
        if not (self._curr and _INTERVAL_UNIT.fullmatch(self._curr.text)):
            return None
        self._advance()
        return self._prev.text

    def _parse_types(self, check_func: bool = False, *args: Any, **kwargs: Any) -> exp.Expr | None:
        if not check_func and self._match_text_seq("VOID"):
            return exp.DataType(this=exp.DType.NULL)
        if not check_func and self._match_pair(TokenType.STRUCT, TokenType.NEQ):
            return exp.DataType(this=exp.DType.STRUCT)
        return super()._parse_types(check_func, *args, **kwargs)

    def _parse_struct_types(self, type_required: bool = False) -> exp.Expr | None:
        """A field of a struct. Its name may be any word, `from` and `order` among them."""
        if not self._curr or self._curr.token_type in (TokenType.GT, TokenType.R_PAREN):
            return None
        start = self._index
        self._advance()
        name = exp.Identifier(this=self._prev.text)
        self._match(TokenType.COLON)
        if (kind := self._parse_types(schema=True)) is None:
            self._retreat(start)
            return None
        field = exp.ColumnDef(this=name, kind=kind)
        field.meta["nullable"] = not self._match_pair(TokenType.NOT, TokenType.NULL)
        if self._match_texts(("DEFAULT", "GENERATED")):
            raise unsupported(f"`{self._prev.text.upper()}` in the definition of a column")
        if self._match(TokenType.COMMENT) and (comment := self._parse_string()):
            field.meta["comment"] = comment.name
        return field

    def type_or_fields(self) -> exp.Expr | None:
        single = self._try_parse(lambda: self._parse_types(schema=True))
        if single is not None and not self._curr:
            return single
        self._retreat(0)
        fields = self._parse_csv(self._parse_struct_types)
        if self._curr or not fields:
            self.raise_error("Expected a type, or fields such as `a int, b string`")
        return exp.DataType(this=exp.DType.STRUCT, expressions=fields)

    def _warn_unsupported(self) -> None:
        """A statement that sqlglot does not know is refused later, by name."""


def _parse(text: str, rule: Callable[[Any], exp.Expr | None]) -> exp.Expr:
    dialect = _Dialect()
    try:
        tokens = dialect.tokenize(text)
        for token in tokens:
            if (form := _LITERAL_FORMS.get(token.token_type)) and not form.fullmatch(token.text):
                raise syntax_error(f"Cannot read the literal {token.text!r}.")
        trees = [tree for tree in _Parser(dialect=dialect)._parse(rule, tokens, text) if tree]
    except (ParseError, TokenError) as error:
        if isinstance(error.__context__, RecursionError):
            raise nested_too_deeply() from None
        # sqlglot underlines the place with terminal codes.
        raise syntax_error(re.sub(r"\x1b\[\d+m", "", str(error))) from None
    if len(trees) != 1:
        raise syntax_error(f"Expected one statement or expression in {text!r}.")
    return trees[0]


def syntax_error(message: str) -> Exception:
    return spark_error("Parse", "PARSE_SYNTAX_ERROR", message)


def nested_too_deeply() -> Exception:
    message = "The SQL text is nested too deeply. Move its inner parts to `WITH` clauses or views."
    return spark_error("Parse", "FAILED_TO_PARSE_TOO_COMPLEX", message)


def parse_type_tree(text: str) -> exp.DataType:
    return cast(exp.DataType, _parse(text, _Parser.type_or_fields))


def parse_expression_tree(text: str) -> exp.Expr:
    return _parse(text, _Parser._parse_expression)


def parse_statement_tree(text: str) -> exp.Expr:
    return _parse(_TABLE_QUERY.sub("SELECT * FROM ", text), _Parser._parse_statement)
