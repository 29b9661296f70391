"""sqlglot's expressions as the core's messages."""

import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from functools import reduce

from pyspark.sql.types import NullType
from sqlglot import exp

from broadhead.errors import spark_error, unsupported
from broadhead.messages import (
    Message,
    Variable,
    alias,
    call,
    column,
    literal,
    quoted_name,
    type_handle,
    variable_name,
)
from broadhead.sql.literals import interval_literal, number_literal
from broadhead.sql.ordered_aggregates import ordered_aggregate
from broadhead.sql.parser import syntax_error
from broadhead.sql.types import lower_type

_OPERATORS: dict[type[exp.Expr], str] = {
    exp.Add: "+",
    exp.Sub: "-",
    exp.Mul: "*",
    exp.Div: "/",
    exp.Mod: "%",
    exp.IntDiv: "div",
    exp.DPipe: "concat",
    exp.EQ: "==",
    exp.LT: "<",
    exp.LTE: "<=",
    exp.GT: ">",
    exp.GTE: ">=",
    exp.NullSafeEQ: "<=>",
    exp.And: "and",
    exp.Or: "or",
    exp.RegexpLike: "rlike",
}
_NEGATED_OPERATORS: dict[type[exp.Expr], str] = {exp.NEQ: "==", exp.NullSafeNEQ: "<=>"}
# Calls with a syntax of their own: the function, and the parts that are its arguments.
_KEYWORD_CALLS: dict[type[exp.Expr], tuple[str, list[str]]] = {
    exp.Neg: ("-", ["this"]),
    exp.Not: ("not", ["this"]),
    exp.BitwiseNot: ("~", ["this"]),
    exp.Between: ("between", ["this", "low", "high"]),
    exp.Substring: ("substring", ["this", "start", "length"]),
    exp.StrPosition: ("position", ["substr", "this", "position"]),
    exp.Overlay: ("overlay", ["this", "expression", "from_", "for_"]),
    exp.CurrentDate: ("current_date", []),
    exp.CurrentTimestamp: ("current_timestamp", []),
    exp.CurrentUser: ("current_user", []),
}
_CALLS_WITH_UNIT = {"dateadd", "date_add", "datediff", "date_diff", "timestampadd", "timestampdiff"}
_DIGITS = re.compile(r"\d+\.?\d*")
_TRIMS = {"LEADING": "ltrim", "TRAILING": "rtrim"}
# Numbers of Connect's enums.
_TRY_MODE = 3
_ASCENDING, _DESCENDING = 1, 2
_NULLS_FIRST, _NULLS_LAST = 1, 2
_SCALAR, _EXISTS, _IN = 1, 2, 4
_FRAME_TYPES = {"rows": 1, "range": 2}


@dataclass
class ExpressionLowering:
    lower_subquery: Callable[[exp.Expr], Message]
    evaluate: Callable[[Message], object]
    # By name, or for a `?` by its offset in the text.
    parameters: Mapping[str | int, Message] = field(default_factory=dict)
    windows: Mapping[str, exp.Window] = field(default_factory=dict)
    variables: Mapping[str, Variable] = field(default_factory=dict)

    def lower(self, node: exp.Expr) -> Message:
        # A long sum or conjunction nests to the left, deeper than Python can recurse.
        operators = []
        while type(node) in _OPERATORS:
            operators.append(node)
            node = node.this
        result = self._operand(node)
        for operator in reversed(operators):
            result = call(_OPERATORS[type(operator)], result, self.lower(operator.expression))
        return result

    def lower_named(self, node: exp.Expr) -> Message:
        """A column that ends in a path, such as `v:a.b`, is named after its last step."""
        name = node.meta.get("column_name")
        return alias(self.lower(node), [name]) if name else self.lower(node)

    def lower_all(self, nodes: Iterable[exp.Expr | None]) -> list[Message]:
        """Skips the parts that the text left out."""
        return [self.lower(node) for node in nodes if node is not None]

    def identifier(self, node: exp.Expr) -> str | None:
        """The name that `IDENTIFIER(text)` stands for. None for any other expression."""
        match node:
            case exp.Anonymous(expressions=[text]) if node.name.lower() == "identifier":
                if isinstance(name := self.evaluate(self.lower(text)), str):
                    return name
                message = f"`{node.sql('spark')}` needs a constant string."
                raise spark_error("Analysis", "NOT_A_CONSTANT_STRING.WRONG_TYPE", message)
        return None

    def _operand(self, node: exp.Expr) -> Message:
        if constant := self._constant(node):
            return constant
        if identifier := self.identifier(node):
            return {"unresolved_attribute": {"unparsed_identifier": identifier}}
        match node:
            case exp.Paren():
                return self.lower(node.this)
            case exp.Star() | exp.Column(this=exp.Star()):
                return _star(node)
            case exp.Column():
                return self._column([part.name for part in node.parts])
            case exp.Identifier():
                return {"unresolved_named_lambda_variable": {"name_parts": [node.name]}}
            case exp.Lambda():
                variables = [{"name_parts": [variable.name]} for variable in node.expressions]
                body = self.lower(node.this)
                return {"lambda_function": {"function": body, "arguments": variables}}
            case exp.Alias():
                return alias(self.lower(node.this), [node.alias])
            case exp.Aliases():
                return alias(self.lower(node.this), [name.name for name in node.expressions])
            case exp.Kwarg():
                named = {"key": node.name, "value": self.lower(node.expression)}
                return {"named_argument_expression": named}
            case exp.Dot(expression=exp.Identifier()):
                return self._extract(node.this, literal("string", node.expression.name))
            case exp.Bracket(expressions=[key]):
                return self._extract(node.this, self.lower(key))
            case exp.Cast():
                data_type = type_handle(lower_type(node.to))
                mode = {"eval_mode": _TRY_MODE} if node.args.get("safe") else {}
                return {"cast": {"expr": self.lower(node.this), "type": data_type, **mode}}
            case exp.Window():
                return self._window(node)
        return self._predicate(node) or self._call(node)

    def _column(self, parts: list[str]) -> Message:
        """The name means a session variable only if the core finds no such column."""
        reference = column(*parts)
        if variable := self.variables.get(variable_name(".".join(parts))):
            reference["unresolved_attribute"]["session_variable"] = variable.value
        return reference

    def _constant(self, node: exp.Expr) -> Message | None:
        match node:
            # No column has a default other than null.
            case exp.Null() | exp.Var(this="DEFAULT"):
                return literal("null", type_handle(NullType()))
            case exp.Boolean():
                return literal("boolean", node.this)
            case exp.Literal(is_string=False):
                return number_literal(node.name)
            case exp.Neg(this=exp.Literal(is_string=False)):
                return number_literal("-" + node.this.name)
            case exp.Literal() | exp.RawString() | exp.Var():
                return literal("string", node.name)
            case exp.Concat():
                return literal("string", "".join(part.name for part in node.expressions))
            case exp.HexString():
                return literal("binary", bytes.fromhex("0" * (len(node.name) % 2) + node.name))
            case exp.Interval():
                return interval_literal(node)
            case exp.Cast() if _is_typed_literal(node):
                return literal("string", node.this.name, lower_type(node.to))
            case exp.Neg(this=exp.Cast() as typed) if _is_typed_literal(typed):
                return literal("string", "-" + typed.this.name, lower_type(typed.to))
            case exp.Placeholder():
                key = node.name if node.this else node.meta["start"]
                if key not in self.parameters:
                    message = f"Found the unbound parameter: {node.name}. Give it in `args`."
                    raise spark_error("Analysis", "UNBOUND_SQL_PARAMETER", message)
                return self.parameters[key]
        return None

    def _extract(self, value: exp.Expr, key: Message) -> Message:
        return {"unresolved_extract_value": {"child": self.lower(value), "extraction": key}}

    def _predicate(self, node: exp.Expr) -> Message | None:
        match node:
            case exp.Not(this=exp.Is(expression=exp.Null()) as test):
                return call("isnotnull", self.lower(test.this))
            case exp.Is(expression=exp.Null()):
                return call("isnull", self.lower(node.this))
            case exp.Is():
                return call("<=>", self.lower(node.this), self.lower(node.expression))
            case exp.In(args={"query": query}) | exp.In(expressions=[exp.Values() as query]):
                row = node.this.expressions if isinstance(node.this, exp.Tuple) else [node.this]
                return self._subquery(_IN, query, row)
            case exp.In():
                if not node.expressions:
                    raise syntax_error("IN needs at least one value.")
                return call("in", *self.lower_all([node.this, *node.expressions]))
            case exp.Like() | exp.ILike():
                return self._like(node, None)
            case exp.Escape():
                return self._like(node.this, node.expression)
            case exp.Exists():
                return self._subquery(_EXISTS, node.this)
            case exp.Subquery() if node.alias:
                return alias(self._subquery(_SCALAR, node.this), [node.alias])
            case exp.Query():
                return self._subquery(_SCALAR, node)
        if name := _NEGATED_OPERATORS.get(type(node)):
            return call("not", call(name, self.lower(node.this), self.lower(node.expression)))
        return None

    def _subquery(self, kind: int, query: exp.Expr, values: Iterable[exp.Expr] = ()) -> Message:
        subquery = {
            "subquery_type": kind,
            "relation": self.lower_subquery(query),
            "in_subquery_values": self.lower_all(values),
        }
        return {"subquery_expression": subquery}

    def _like(self, node: exp.Expr, escape: exp.Expr | None) -> Message:
        def matches(pattern: exp.Expr) -> Message:
            test = call(node.key, *self.lower_all([node.this, pattern, escape]))
            return call("not", test) if node.args.get("negate") else test

        quantifier = node.expression
        if not isinstance(quantifier, exp.Any | exp.All):
            return matches(node.expression)
        connective = "or" if isinstance(quantifier, exp.Any) else "and"
        patterns = quantifier.this.expressions or [quantifier.this]
        return reduce(lambda left, right: call(connective, left, right), map(matches, patterns))

    def _call(self, node: exp.Expr) -> Message:
        match node:
            case exp.Anonymous():
                return self._function(node)
            case exp.Filter():
                return _with_option(self._call(node.this), filter=self.lower(node.expression.this))
            case exp.IgnoreNulls():
                return _with_option(self._call(node.this), ignore_nulls=True)
            case exp.RespectNulls():
                return self._call(node.this)
            case exp.WithinGroup(this=exp.Anonymous() as function):
                keys = [(key, self.lower(key.this)) for key in node.expression.expressions]
                return ordered_aggregate(function.name, self._function(function), keys)
            case exp.Case():
                return self._case(node)
            case exp.Tuple():
                return call("struct", *self.lower_all(node.expressions))
            case exp.Trim():
                name = _TRIMS.get(node.args.get("position") or "", "trim")
                return call(name, *self.lower_all([node.expression, node.this]))
        if type(node) not in _KEYWORD_CALLS:
            raise unsupported(f"the SQL expression `{node.sql('spark')}`")
        name, parts = _KEYWORD_CALLS[type(node)]
        return call(name, *self.lower_all(node.args.get(part) for part in parts))

    def _function(self, node: exp.Anonymous) -> Message:
        arguments, options = node.expressions, {}
        if not all(arguments):
            raise syntax_error(f"An operand of `{node.name}` is missing.")
        match arguments:
            case [exp.Distinct() as distinct, *others]:
                arguments, options = [*distinct.expressions, *others], {"is_distinct": True}
            case [*others, exp.IgnoreNulls() | exp.RespectNulls() as last]:
                arguments = [*others, last.this]
                options = {"ignore_nulls": isinstance(last, exp.IgnoreNulls)}
            case [exp.Star()] if node.name.lower() == "count":
                arguments = [exp.Literal.number(1)]
            case [exp.Column() as unit, first, second] if node.name.lower() in _CALLS_WITH_UNIT:
                name = "timestampadd" if node.name.lower().endswith("add") else "timestampdiff"
                return call(name, literal("string", unit.name), *self.lower_all([first, second]))
        return _with_option(call(node.name, *self.lower_all(arguments)), **options)

    def _case(self, node: exp.Case) -> Message:
        subject = self.lower_all([node.this])
        arguments = []
        for branch in node.args["ifs"]:
            test = self.lower(branch.this)
            arguments.append(call("==", *subject, test) if subject else test)
            arguments.append(self.lower(branch.args["true"]))
        return call("when", *arguments, *self.lower_all([node.args.get("default")]))

    def _window(self, node: exp.Window) -> Message:
        parts = {name: part for name, part in node.args.items() if part}
        visited = set()
        while base := parts.pop("alias", None):
            name = base.name.lower()
            if name not in self.windows or name in visited:
                message = f"Window specification {base.name} is not defined in the WINDOW clause."
                raise spark_error("Analysis", "MISSING_WINDOW_SPECIFICATION", message)
            visited.add(name)
            parts = {key: part for key, part in self.windows[name].args.items() if part} | parts
        keys = parts["order"].expressions if "order" in parts else []
        window: Message = {
            "window_function": self.lower(node.this),
            "partition_spec": self.lower_all(parts.get("partition_by", [])),
            "order_spec": [sort_order(key, self.lower(key.this)) for key in keys],
        }
        if frame := parts.get("spec"):
            if frame.args.get("exclude") or frame.text("kind").lower() not in _FRAME_TYPES:
                raise unsupported(f"the window frame `{frame.sql('spark')}`")
            window["frame_spec"] = {
                "frame_type": _FRAME_TYPES[frame.text("kind").lower()],
                "lower": self._frame_bound(frame, "start"),
                "upper": self._frame_bound(frame, "end"),
            }
        return {"window": window}

    def _frame_bound(self, frame: exp.WindowSpec, end: str) -> Message:
        offset = frame.args.get(end)
        preceding = frame.text(f"{end}_side").lower() == "preceding"
        if offset is None or offset == "CURRENT ROW":
            return {"current_row": True}
        if offset != "UNBOUNDED":
            if preceding:
                return {"value": self.lower(exp.Neg(this=offset)), "preceding": self.lower(offset)}
            return {"value": self.lower(offset)}
        if preceding != (end == "start"):
            raise syntax_error(f"The window frame `{frame.sql('spark')}` ends before it starts.")
        return {"unbounded": True}


def sort_order(key: exp.Expr, child: Message) -> Message:
    return {
        "child": child,
        "direction": _DESCENDING if key.args.get("desc") else _ASCENDING,
        "null_ordering": _NULLS_FIRST if key.args.get("nulls_first") else _NULLS_LAST,
    }


def _is_typed_literal(node: exp.Cast) -> bool:
    """Whether the text was `DATE '2020-01-01'`, `1L` or the like."""
    if node.meta.get("written_as_cast") or not isinstance(node.this, exp.Literal):
        return False
    if node.this.is_string:
        # sqlglot gives `1.5BD` as text, and `'1'::int` as a TryCast.
        is_decimal = node.to.is_type(exp.DType.DECIMAL) and _DIGITS.fullmatch(node.this.name)
        return type(node) is exp.Cast or bool(is_decimal)
    return node.this.is_int or node.to.is_type(exp.DType.FLOAT, exp.DType.DOUBLE)


def _with_option(function: Message, **options: object) -> Message:
    return {"unresolved_function": function["unresolved_function"] | options}


def _star(node: exp.Expr) -> Message:
    star = node.this if isinstance(node, exp.Column) else node
    if any(star.args.values()):
        raise unsupported(f"`{node.sql('spark')}` in this place")
    if not isinstance(node, exp.Column):
        return {"unresolved_star": {}}
    target = quoted_name(part.name for part in node.parts[:-1])
    return {"unresolved_star": {"unparsed_target": f"{target}.*"}}
