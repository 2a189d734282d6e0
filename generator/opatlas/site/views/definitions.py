"""An entry's term and gradients as mathematics, under the names that the entry gives."""

import functools
from collections.abc import Callable
from typing import NamedTuple

from markupsafe import Markup

from opatlas.catalog.model import Entry
from opatlas.expr.parse import Expression
from opatlas.expr.signature import Kernel
from opatlas.expr.term import DY, Apply, Const, Term, rewrite, substitute
from opatlas.site.formula import render_term


class Gradient(NamedTuple):
    input: str
    array: str
    written: Expression | None
    """None if it is derived from the term."""
    mathematics: Markup
    derivative: Markup
    """The same with 1 for `dy`. An op over a row keeps `dy`, since it sums over it."""


@functools.lru_cache(2)
def function_of(entry: Entry) -> Markup:
    return _mathematics(entry, entry.term, entry.op_expr, f"f({', '.join(entry.operands)})")


@functools.lru_cache(2)
def gradients_of(entry: Entry) -> list[Gradient]:
    signature, gradients = entry.signature(Kernel.BACKWARD), []
    results = zip(signature.gradients, signature.writes, entry.results(signature), strict=True)
    for name, array, term in results:
        written = entry.written_gradient(name) or None
        lhs = array if len(entry.inputs) > 1 else f"d{name}"
        shown = derivative = _mathematics(entry, term, written, lhs)
        if not entry.by_row:
            lhs = f"∂f/∂{name}" if len(entry.inputs) > 1 else f"f′({name})"
            derivative = _mathematics(entry, term, written, lhs, _slope)
        gradients.append(Gradient(name, array, written, shown, derivative))
    return gradients


def _mathematics(
    entry: Entry,
    term: Term,
    written: Expression | None,
    lhs: str,
    shown_as: Callable[[Term], Term] = lambda term: term,
) -> Markup:
    lets = [(name, shown_as(value)) for name, value in written.lets] if written else []
    return Markup(render_term(shown_as(term), lhs, lets, entry.inputs[0]))


def _slope(gradient: Term) -> Term:
    """With 1 for `dy`, and without the products by that 1."""
    one = Const(1.0)

    def simplified(node: Term) -> Term:
        if isinstance(node, Apply) and node.primitive == "mul" and one in node.args:
            return node.args[node.args[0] is one]
        return node

    return rewrite([substitute(gradient, {DY.name: one})], simplified)[0]
