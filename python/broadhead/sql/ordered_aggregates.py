"""The aggregates with `WITHIN GROUP (ORDER BY ...)`, as rewrites into others."""

from pyspark.sql.types import DoubleType, IntegerType, StringType
from sqlglot import exp

from broadhead.errors import unsupported
from broadhead.messages import Message, call, literal
from broadhead.tables.assignment import strict_cast


def ordered_aggregate(
    name: str, function: Message, keys: list[tuple[exp.Expr, Message]]
) -> Message:
    """`keys` holds each item of ORDER BY, and its expression."""
    parts = function["unresolved_function"]
    (order, key), one = keys[0], literal("integer", 1)
    descends = bool(order.args.get("desc"))
    match name.lower(), parts["arguments"], len(keys):
        case "percentile_cont", [share], 1:
            return call("percentile", key, call("-", one, share) if descends else share)
        case "mode", [], 1 if not descends:
            return call("mode", key)
        case "percentile_disc", [share], 1:
            values = call("sort_array", call("collect_list", key), literal("boolean", not descends))
            rank = call("greatest", call("ceil", call("*", share, call("count", key))), one)
            value = call("try_element_at", values, strict_cast(rank, IntegerType()))
            return strict_cast(value, DoubleType())
        case "listagg" | "string_agg", [value, *separator], _ if all(
            bool(item.args.get("desc")) == descends != bool(item.args.get("nulls_first"))
            for item, _ in keys
        ):
            fields = [item for _, item in keys] + [strict_cast(value, StringType())]
            names = [literal("string", str(position)) for position in range(len(fields))]
            row = call(
                "named_struct", *(x for pair in zip(names, fields, strict=True) for x in pair)
            )
            rows = call("collect_set" if parts.get("is_distinct") else "collect_list", row)
            in_order = call("sort_array", rows, literal("boolean", not descends))
            texts = {"unresolved_extract_value": {"child": in_order, "extraction": names[-1]}}
            joined = call("array_join", texts, *(separator or [literal("string", "")]))
            return call("when", call(">=", call("count", value), one), joined)
    raise unsupported(f"`{name}` with this `WITHIN GROUP` clause")
