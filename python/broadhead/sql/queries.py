"""SQL's queries as the core's relations."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING

from sqlglot import exp

from broadhead import _core, files, messages
from broadhead.errors import spark_error, unsupported
from broadhead.messages import Message
from broadhead.sql.expressions import ExpressionLowering, sort_order
from broadhead.sql.grouping import lower_grouping, spell_out_time_window
from broadhead.sql.parser import (
    nested_too_deeply,
    parse_expression_tree,
    parse_statement_tree,
    syntax_error,
)
from broadhead.sql.table_clauses import lower_pivot, lower_sample

if TYPE_CHECKING:
    from broadhead.engine import Engine

# Numbers of Connect's enums.
_JOIN_TYPES = {"INNER": 1, "FULL": 2, "LEFT": 3, "RIGHT": 4, "ANTI": 5, "SEMI": 6, "CROSS": 7}
_SET_OPERATIONS = {"intersect": 1, "union": 2, "except": 3}

_QUERY_CLAUSES = {"with_", "order", "sort", "distribute", "cluster", "limit", "offset"}
_SELECT_CLAUSES = {"expressions", "distinct", "hint", "from_", "joins", "laterals", "where"}
_SELECT_CLAUSES |= {"group", "having", "windows", "qualify"}
_PARTITIONING_HINTS = {"REPARTITION", "REPARTITION_BY_RANGE"}
_QUALIFIES = "<qualifies>"


def lower_statement(
    text: str,
    arguments: Mapping[str, Message] | Sequence[Message],
    views: Mapping[str, _core.Relation],
    engine: "Engine",
) -> Message:
    """`arguments` fill the parameters, and `views` are names that only this statement sees."""
    tree = parse_statement_tree(text)
    if not isinstance(tree, exp.Query | exp.Values):
        raise unsupported(f"the SQL statement `{' '.join(text.split()[:2]).upper()}`")
    parameters: dict[str | int, Message] = {}
    if isinstance(arguments, Mapping):
        parameters.update(arguments.items())
    else:
        offsets = sorted(p.meta["start"] for p in tree.find_all(exp.Placeholder) if not p.this)
        parameters = dict(zip(offsets, arguments, strict=False))
    handles = {name: {"handle": view} for name, view in views.items()}
    try:
        return _QueryLowering(engine, handles, parameters).query(tree)
    except RecursionError:
        raise nested_too_deeply() from None


def lower_expression(text: str, engine: "Engine") -> Message:
    return _QueryLowering(engine).expressions.lower_named(parse_expression_tree(text))


@dataclass(frozen=True)
class _QueryLowering:
    engine: "Engine"
    views: Mapping[str, Message] = field(default_factory=dict)  # by lower-case name
    parameters: Mapping[str | int, Message] = field(default_factory=dict)
    windows: Mapping[str, exp.Window] = field(default_factory=dict)
    # If so, its parts cannot be analysed on their own.
    may_be_correlated: bool = False

    @property
    def expressions(self) -> ExpressionLowering:
        return ExpressionLowering(
            self._subquery,
            self.engine.evaluate,
            self.parameters,
            self.windows,
            self.engine.variables,
        )

    def analyse(self, rows: Message) -> _core.Relation:
        return self.engine.analyse(rows)

    def _subquery(self, node: exp.Expr) -> Message:
        return replace(self, may_be_correlated=True).query(node)

    def query(self, node: exp.Expr) -> Message:
        scope = self._scope_of(node)
        return scope._limited(node, scope._ordered(node, scope._body(node)))

    def _scope_of(self, node: exp.Expr) -> "_QueryLowering":
        """Adds the query's named windows and common table expressions."""
        windows = {window.name.lower(): window for window in node.args.get("windows") or []}
        scope = replace(self, windows=windows)
        if common := node.args.get("with_"):
            for table in common.expressions:
                name = table.alias.lower()
                if common.args.get("recursive") and _reads(table.this, name):
                    rows = scope._recursion(table)
                else:
                    rows = scope._settled(_renamed(scope.query(table.this), table))
                scope = scope._with_view(name, rows)
        return scope

    def _with_view(self, name: str, rows: Message) -> "_QueryLowering":
        return replace(self, views={**self.views, name: rows})

    def _settled(self, rows: Message) -> Message:
        """Analyses them now if it can, which keeps messages shallow."""
        return rows if self.may_be_correlated else {"handle": self.analyse(rows)}

    def _recursion(self, table: exp.CTE) -> Message:
        """Runs at once, a level at a time."""
        name, body = table.alias.lower(), table.this
        if not isinstance(body, exp.Union) or body.args.get("distinct") or _reads(body.this, name):
            raise unsupported(f"the recursive query `{name}`, which is not `start UNION ALL step`")
        _refuse_other_clauses(body, {"this", "expression"})
        limit = int(self.engine.conf.get("spark.sql.cteRecursionLevelLimit", None) or 100)
        rows = level = self._stored(_renamed(self.query(body.this), table))
        names = self.analyse(rows).columns
        for _ in range(limit):
            step = self._with_view(name, level).query(body.expression)
            level = self._stored({"to_df": {"input": step, "column_names": names}})
            if not self.engine.to_rows(self.analyse({"limit": {"input": level, "limit": 1}})):
                return rows
            rows = {"handle": self.analyse(_set_operation("union", rows, level, is_all=True))}
        message = f"`{name}` has more than {limit} levels. Raise spark.sql.cteRecursionLevelLimit."
        raise spark_error("Runtime", "RECURSION_LEVEL_LIMIT_EXCEEDED", message)

    def _stored(self, rows: Message) -> Message:
        return {"handle": self.engine.query(self.analyse(rows)).checkpoint()}

    def _body(self, node: exp.Expr) -> Message:
        match node:
            case exp.Select():
                _refuse_other_clauses(node, _QUERY_CLAUSES | _SELECT_CLAUSES)
                return self._select(node)
            case exp.SetOperation():
                return self._set_operations(node)
        return self._source(node)

    def _set_operations(self, node: exp.Expr) -> Message:
        """A generated query may chain more of them than Python can recurse."""
        chain = [node]
        while isinstance(left := chain[-1].this, exp.SetOperation) and not any(
            left.args.get(clause) for clause in _QUERY_CLAUSES
        ):
            chain.append(left)
        rows = self.query(left)
        for step in reversed(chain):
            _refuse_other_clauses(step, _QUERY_CLAUSES | {"this", "expression", "distinct"})
            left_rows, right_rows = self._settled(rows), self.query(step.expression)
            rows = _set_operation(step.key, left_rows, right_rows, not step.args.get("distinct"))
        return rows

    def _select(self, node: exp.Select) -> Message:
        if not node.expressions:
            raise syntax_error("SELECT needs at least one column.")
        spell_out_time_window(node)
        source = node.args.get("from_")
        rows = self._source(source.this) if source else {"project": {}}
        rows = self._joined(node, rows)
        if where := node.args.get("where"):
            rows = {"filter": {"input": rows, "condition": self.expressions.lower(where.this)}}
        outputs = [output for item in node.expressions for output in self._outputs(item, rows)]
        if qualify := node.args.get("qualify"):
            outputs.append(messages.alias(self.expressions.lower(qualify.this), [_QUALIFIES]))
        if node.args.get("group") or node.args.get("having"):
            rows = self._aggregate(node, rows, outputs)
        else:
            rows = {"project": {"input": rows, "expressions": outputs}}
        if qualify:
            rows = {"filter": {"input": rows, "condition": messages.column(_QUALIFIES)}}
            rows = {"drop": {"input": rows, "column_names": [_QUALIFIES]}}
        if distinct := node.args.get("distinct"):
            _refuse_other_clauses(distinct, set())
            rows = {"deduplicate": {"input": rows, "all_columns_as_keys": True}}
        return self._hinted(node.args.get("hint") or exp.Hint(), rows)

    def _hinted(self, hints: exp.Expr, rows: Message) -> Message:
        for hint in reversed(hints.expressions):
            match hint:
                case exp.Coalesce():
                    name, arguments = "COALESCE", [hint.this]
                case exp.Anonymous() if hint.name.upper() in _PARTITIONING_HINTS:
                    name, arguments = hint.name, hint.expressions
                case _:
                    continue
            parameters = self.expressions.lower_all(arguments)
            rows = {"hint": {"input": rows, "name": name, "parameters": parameters}}
        return rows

    def _outputs(self, item: exp.Expr, rows: Message) -> list[Message]:
        star = item.this if isinstance(item, exp.Column) else item
        dropped = star.args.get("except_") if isinstance(star, exp.Star) else None
        if not dropped:
            return [self.expressions.lower_named(item)]
        owner = [part.name for part in item.parts[:-1]] if isinstance(item, exp.Column) else []
        if owner:
            every = {"unresolved_star": {"unparsed_target": f"{messages.quoted_name(owner)}.*"}}
            rows = {"project": {"input": rows, "expressions": [every]}}
        columns = self.expressions.lower_all(dropped)
        self.analyse({"project": {"input": rows, "expressions": columns}})
        kept = self.analyse({"drop": {"input": rows, "columns": columns}})
        if len(kept.columns) + len(columns) != len(self.analyse(rows).columns):
            raise unsupported("`* EXCEPT` of a nested field")
        return [messages.column(*owner, name) for name in kept.columns]

    def _aggregate(self, node: exp.Select, rows: Message, outputs: list[Message]) -> Message:
        aggregate: Message = {"input": rows, "aggregate_expressions": outputs, "select_list": True}
        if having := node.args.get("having"):
            aggregate["having"] = self.expressions.lower(having.this)
        group = node.args.get("group") or exp.Group()
        _refuse_other_clauses(group, {"expressions", "all", "rollup", "cube", "grouping_sets"})
        return {"aggregate": aggregate | lower_grouping(group, self._key)}

    def _key(self, node: exp.Expr) -> Message:
        is_ordinal = isinstance(node, exp.Literal) and node.is_int and int(node.name) < 2**31
        return {"ordinal": int(node.name)} if is_ordinal else self.expressions.lower(node)

    def _source(self, node: exp.Expr) -> Message:
        """An item of a FROM clause."""
        known = {"this", "expressions", "db", "catalog", "alias", "joins", "laterals"}
        _refuse_other_clauses(node, _QUERY_CLAUSES | known | {"sample", "pivots"})
        match node:
            case exp.Subquery():
                rows = self.query(node.this)
            case exp.Values():
                values = [self.expressions.lower_all(row.expressions) for row in node.expressions]
                rows = {"values": {"rows": [{"values": row} for row in values]}}
            case exp.Table(this=exp.Anonymous() as function):
                rows = self._table_function(function)
            case exp.Table():
                rows = self._table(node)
            case _:
                raise unsupported(f"`{node.sql('spark')}` in a FROM clause")
        if sample := node.args.get("sample"):
            rows = lower_sample(sample, rows)
        rows = _renamed(rows, node)
        for pivot in node.args.get("pivots") or []:
            source = self.analyse(rows)
            turned = lower_pivot(pivot, {"handle": source}, source.columns, self.expressions)
            rows = _renamed(turned, pivot)
        return self._joined(node, rows)

    def _table(self, node: exp.Table) -> Message:
        if not node.db and (view := self.views.get(node.name.lower())):
            return {"subquery_alias": {"input": view, "alias": node.name}}
        read = messages.table(messages.quoted_name(part.name for part in node.parts))
        if node.db.lower() in files.FORMATS:
            read = {"read": {"data_source": {"format": node.db, "paths": [node.name]}}}
        return {"handle": self.analyse(read)}

    def _table_function(self, function: exp.Anonymous) -> Message:
        if name := self.expressions.identifier(function):
            return {"handle": self.analyse(messages.table(name))}
        if handle := self.engine.table_functions.get(function.name.lower()):
            arguments = self.expressions.lower_all(function.expressions)
            return messages.rows_of_python(handle, function.name, arguments)
        if function.name.lower() != "range":
            return messages.generated_rows(self.expressions.lower(function))
        bounds = [self._integer(argument, "range") for argument in function.expressions]
        if not 1 <= len(bounds) <= 4:
            raise spark_error("Analysis", "WRONG_NUM_ARGS", "`range` takes 1 to 4 arguments.")
        fields = ["end"] if len(bounds) == 1 else ["start", "end", "step", "num_partitions"]
        return {"range": {"step": 1, **dict(zip(fields, bounds, strict=False))}}

    def _joined(self, node: exp.Expr, rows: Message) -> Message:
        for join in node.args.get("joins") or []:
            rows = self._join(join, rows)
        for view in node.args.get("laterals") or []:
            rows = self._lateral_view(view, rows)
        return rows

    def _join(self, node: exp.Join, left: Message) -> Message:
        _refuse_other_clauses(node, {"this", "on", "using", "side", "kind", "method"})
        is_lateral = isinstance(node.this, exp.Lateral)
        right = self._lateral_source(node.this) if is_lateral else self._source(node.this)
        kind = node.kind if node.kind in _JOIN_TYPES else node.side or "INNER"
        if node.method not in ("", "NATURAL") or (node.side == "RIGHT" and kind != "RIGHT"):
            raise unsupported(f"the join `{node.sql('spark')}`")
        using = [name.name for name in node.args.get("using") or []]
        if node.method:
            shared = {name.lower() for name in self.analyse(right).columns}
            using = [name for name in self.analyse(left).columns if name.lower() in shared]
        join = {
            "left": left,
            "right": right,
            "join_type": _JOIN_TYPES[kind],
            "using_columns": using,
        }
        if condition := node.args.get("on"):
            join["join_condition"] = self.expressions.lower(condition)
        if is_lateral and (using or kind not in ("INNER", "CROSS", "LEFT")):
            raise unsupported(f"the lateral join `{node.sql('spark')}`")
        return {"lateral_join" if is_lateral else "join": join}

    def _lateral_source(self, node: exp.Lateral) -> Message:
        is_call = isinstance(node.this, exp.Anonymous)
        return _renamed(
            self._table_function(node.this) if is_call else self._subquery(node.this), node
        )

    def _lateral_view(self, node: exp.Lateral, rows: Message) -> Message:
        if not (node.args.get("view") and isinstance(node.this, exp.Anonymous)):
            raise unsupported(f"`{node.sql('spark')}`")
        name = node.this.name.lower()
        if node.args.get("outer") and name not in ("json_tuple", "stack"):  # these always give rows
            name = name.removesuffix("_outer") + "_outer"
        generator = messages.call(name, *self.expressions.lower_all(node.this.expressions))
        if names := node.alias_column_names:
            generator = messages.alias(generator, names)
        outputs = [{"unresolved_star": {}}, generator]
        return {"project": {"input": rows, "expressions": outputs, "view_name": node.alias}}

    def _ordered(self, node: exp.Expr, rows: Message) -> Message:
        if spread := node.args.get("distribute") or node.args.get("cluster"):
            keys = [k.this if isinstance(k, exp.Ordered) else k for k in spread.expressions]
            repartition = {"input": rows, "partition_exprs": self.expressions.lower_all(keys)}
            rows = {"repartition_by_expression": repartition}
        for clause in ("cluster", "sort", "order"):
            if ordering := node.args.get(clause):
                order = [o for key in ordering.expressions for o in self._sort_orders(key, rows)]
                rows = {"sort": {"input": rows, "order": order, "is_global": clause == "order"}}
        return rows

    def _sort_orders(self, key: exp.Expr, rows: Message) -> list[Message]:
        if not isinstance(key, exp.Ordered):
            return [sort_order(exp.Ordered(nulls_first=True), self._key(key))]
        if isinstance(key.this, exp.Var) and key.this.name == "ALL":
            count = len(self.analyse(rows).columns)
            return [sort_order(key, {"ordinal": n + 1}) for n in range(count)]
        return [sort_order(key, self._key(key.this))]

    def _limited(self, node: exp.Expr, rows: Message) -> Message:
        for clause in ("offset", "limit"):
            if (bound := node.args.get(clause)) and not isinstance(bound.expression, exp.Var):
                _refuse_other_clauses(bound, {"expression"})
                rows = {clause: {"input": rows, clause: self._integer(bound.expression, clause)}}
        return rows

    def _integer(self, node: exp.Expr, clause: str) -> int:
        value = self.expressions.lower(node)
        number = value.get("literal", {}).get("integer") or self.engine.evaluate(value)
        if type(number) is not int:
            message = f"`{node.sql('spark')}` in `{clause}` must be an integer."
            raise spark_error("Analysis", "INVALID_LIMIT_LIKE_EXPRESSION.DATA_TYPE", message)
        return number


def _reads(query: exp.Expr, name: str) -> bool:
    return any(table.name.lower() == name and not table.db for table in query.find_all(exp.Table))


def _set_operation(kind: str, left: Message, right: Message, is_all: bool) -> Message:
    inputs = {"left_input": left, "right_input": right}
    return {"set_op": {"set_op_type": _SET_OPERATIONS[kind], "is_all": is_all, **inputs}}


def _renamed(rows: Message, node: exp.Expr) -> Message:
    """Applies `AS name(columns)`."""
    if names := node.alias_column_names:
        rows = {"to_df": {"input": rows, "column_names": names}}
    return {"subquery_alias": {"input": rows, "alias": node.alias}} if node.alias else rows


def _refuse_other_clauses(node: exp.Expr, known: set[str]) -> None:
    for clause, value in node.args.items():
        if value and clause not in known:
            raise unsupported(f"the SQL clause `{clause.rstrip('_').upper()}`")
