"""Which of a function's variables may depend on some value, whatever the order of its lines."""

import ast
from collections.abc import Iterable, Iterator


class Flow:
    def __init__(
        self,
        function: ast.AST,
        names: Iterable[str] = (),
        start: ast.AST | None = None,
        through_changes: bool = True,
    ) -> None:
        """The value is in `names`, or is that of `start`.

        With `through_changes`, `a.append(b)` and `a[k] = b` make `a` depend on `b`.
        """
        self.names = set(names)
        self._start = start
        steps = [step for node in ast.walk(function) for step in _steps(node, through_changes)]
        count = -1
        while count != len(self.names):
            count = len(self.names)
            for targets, value in steps:
                if not targets <= self.names and self.reaches(value):
                    self.names |= targets

    def reaches(self, expression: ast.AST) -> bool:
        return any(
            node is self._start or (isinstance(node, ast.Name) and node.id in self.names)
            for node in ast.walk(expression)
        )


def _steps(node: ast.AST, through_changes: bool) -> Iterator[tuple[set[str], ast.AST]]:
    """Variables, and the expression that they get a value from."""
    match node:
        case ast.Assign(targets=targets, value=value):
            yield from ((_assigned(target, through_changes), value) for target in targets)
        case (
            ast.AugAssign(target=target, value=value)
            | ast.AnnAssign(target=target, value=ast.expr() as value)
            | ast.NamedExpr(target=target, value=value)
            | ast.For(target=target, iter=value)
            | ast.comprehension(target=target, iter=value)
            | ast.withitem(optional_vars=ast.expr() as target, context_expr=value)
        ):
            yield _assigned(target, through_changes), value
        case ast.Expr(value=ast.Call(func=ast.Attribute() as method) as call):
            yield _assigned(method, through_changes), call


def _assigned(target: ast.expr, through_changes: bool) -> set[str]:
    match target:
        case ast.Name(id=name):
            return {name}
        case ast.Tuple(elts=parts) | ast.List(elts=parts):
            return {name for part in parts for name in _assigned(part, through_changes)}
        case ast.Starred(value=inner):
            return _assigned(inner, through_changes)
        case ast.Attribute(value=owner) | ast.Subscript(value=owner) if through_changes:
            return _assigned(owner, through_changes)
    return set()
