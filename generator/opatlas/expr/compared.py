"""The constants that a term compares, which stay f32 when it is computed more widely."""

from collections.abc import Sequence

from opatlas.expr.lower import round_constant
from opatlas.expr.primitives import PRIMITIVES, Kind
from opatlas.expr.term import Apply, Const, Term, apply, rewrite
from opatlas.formats.dtypes import F32


def comparing_in_f32(roots: Sequence[Term]) -> list[Term]:
    """Otherwise the f32 nearest to 0.1 would fail `le(var, const(0.1))` in f64 arithmetic."""
    constant: set[Term] = set()

    def compared(node: Term) -> Term:
        is_constant = isinstance(node, Const)
        if isinstance(node, Apply):
            is_constant = constant.issuperset(node.args)
            if PRIMITIVES[node.primitive].kind is Kind.CONDITION:
                args = (_in_f32(arg) if arg in constant else arg for arg in node.args)
                node = apply(node.primitive, *args)
        if is_constant:
            constant.add(node)
        return node

    return rewrite(roots, compared)


def _in_f32(term: Term) -> Const:
    if isinstance(term, Const):
        rounded = round_constant(term.value, F32)
        return term if rounded == term.value else Const(rounded)
    from opatlas.expr.evaluate import evaluate  # NumPy is slow to import, and seldom needed

    return Const(float(evaluate(term, {}, F32)))
