"""An entry's term and gradients as mathematics, under the names that the entry gives."""

import functools
from collections.abc import Callable
from typing import NamedTuple

from markupsafe import Markup

from opatlas.catalog.model import Entry
from opatlas.expr.evaluate import evaluate
from opatlas.expr.parse import Expression
from opatlas.expr.primitives import PRIMITIVES, Kind
from opatlas.expr.signature import Kernel
from opatlas.expr.term import DY, Apply, Const, Term, apply, rewrite, substitute
from opatlas.site.formula import render_formula, render_term


class Gradient(NamedTuple):
    input: str
    array: str
    written: Expression | None
    """None if it is derived from the term."""
    mathematics: Markup
    derivative: Markup
    """The entry's `grad_formula`, or else the same with 1 for `dy`. An op over a row keeps `dy`."""
    is_stated: bool
    """Whether `derivative` is the entry's, and so does not show what the kernel computes."""


@functools.lru_cache(2)
def function_of(entry: Entry) -> Markup:
    (first, term), *others = entry.terms.items()
    lhs = first if entry.op_expr.outputs else f"f({', '.join(entry.operands)})"
    return Markup(render_term(term, lhs, entry.op_expr.lets, entry.inputs[0], others))


@functools.lru_cache(2)
def gradients_of(entry: Entry) -> list[Gradient]:
    if not entry.differentiable:
        return []
    signature, gradients = entry.signature(Kernel.BACKWARD), []
    results = zip(signature.gradients, signature.writes, entry.results(signature), strict=True)
    for name, array, term in results:
        written = entry.written_gradient(name) or None
        lhs = array if len(entry.inputs) > 1 else f"d{name}"
        shown = derivative = _mathematics(entry, term, written, lhs)
        if stated := entry.grad_formula.get(name):
            derivative = Markup(render_formula(stated))
        elif signature.sizes == ("n",) and len(signature.outputs) == 1:
            lhs = f"∂f/∂{name}" if len(entry.inputs) > 1 else f"f′({name})"
            derivative = _mathematics(entry, term, written, lhs, _slope)
        gradients.append(Gradient(name, array, written, shown, derivative, bool(stated)))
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


def _is_settled(condition: Term) -> bool:
    """A parameter stays open, since a reader may give it another value."""
    return (
        isinstance(condition, Apply)
        and PRIMITIVES[condition.primitive].kind is Kind.CONDITION
        and all(isinstance(side, Const) and side.param is None for side in condition.args)
    )


def _slope(gradient: Term) -> Term:
    """With 1 for `dy`, without the products by that 1, and without the choices that it settles."""
    one = Const(1.0)

    def simplified(node: Term) -> Term:
        match node:
            case Apply("mul", (a, b)) if one in (a, b):
                return b if a is one else a
            case Apply("mul", (Apply("neg", (a,)), b)) if a is one:
                return apply("neg", b)
            case Apply("sel", (condition, then, otherwise)) if _is_settled(condition):
                return then if evaluate(apply("sel", condition, 1, 0), {}) else otherwise
        return node

    return rewrite([substitute(gradient, {DY.name: one})], simplified)[0]
