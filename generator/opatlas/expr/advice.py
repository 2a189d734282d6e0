"""The form to use, for what people write in a term out of habit from other languages."""

import math
from collections.abc import Collection

from opatlas.errors import did_you_mean
from opatlas.expr.primitives import PRIMITIVES, WRITTEN, Kind
from opatlas.expr.vocabulary import Vocabulary

CAST = "cast(bf16, a)"
LET = "let(name, value, body)"
NEEDS_ROWS = ", and this op works on one element at a time; add 'shape: row' to the entry"

_INFIX = {
    "+": "add(a, b)",
    "-": "sub(a, b), or neg(a)",
    "*": "mul(a, b)",
    "/": "div(a, b)",
    ">=": "ge(a, b)",
    "<=": "le(a, b)",
    ">": "gt(a, b)",
    "<": "lt(a, b)",
    "==": "eq(a, b)",
    "!=": "ne(a, b)",
    "?": "sel(condition, then, else)",
    "**": "mul(a, a) for a square, or call(pow, a, b)",
    "^": "mul(a, a) for a square, or call(pow, a, b)",
}
_MARKS = {
    **{mark: f"a term has no operators: write {form}" for mark, form in _INFIX.items()},
    **dict.fromkeys(("#", "//", "/*"), "a comment in a term starts with %"),
    **dict.fromkeys("−–—", "type a minus sign as -"),
    **dict.fromkeys("[]{}", "a term has only round brackets"),
    **dict.fromkeys("'\"‘’“”`", "a term has no quotes"),
}
_FUNCTIONS = {
    **dict.fromkeys(
        ("max", "maximum"), "call(fmax, a, b), which ignores a NaN, or sel(lt(a, b), b, a)"
    ),
    **dict.fromkeys(
        ("min", "minimum"), "call(fmin, a, b), which ignores a NaN, or sel(gt(a, b), b, a)"
    ),
    **dict.fromkeys(("if", "where", "select", "ite"), "sel(condition, then, else)"),
    **dict.fromkeys(("mod", "rem", "remainder"), "call(fmod, a, b), which has the sign of a"),
    "power": "call(pow, a, b)",
    "let": LET,
    **dict.fromkeys(("and", "or", "not"), "one sel inside another"),
    **dict.fromkeys(("clamp", "clip"), "sel(lt(a, low), low, sel(gt(a, high), high, a))"),
    "square": "mul(a, a)",
    "sigmoid": "div(const(1), add(const(1), call(exp, neg(a))))",
    "ln": "call(log, a)",
}
_OVER_A_ROW = {
    **dict.fromkeys(("sum", "reduce_sum"), "row_sum(a)"),
    **dict.fromkeys(("mean", "row_mean", "avg"), "div(row_sum(a), cols)"),
    **dict.fromkeys(("max", "amax", "reduce_max"), "row_max(a), or call(fmax, a, b) for two"),
    **dict.fromkeys(
        ("min", "amin", "row_min"), "neg(row_max(neg(a))), or call(fmin, a, b) for two"
    ),
    **dict.fromkeys(("len", "length", "size", "count"), "cols"),
}
_NUMBERS = {"pi": math.pi, "e": math.e}


def form_of(primitive: str) -> str:
    row = PRIMITIVES.get(primitive)
    if row is None or row.kind is Kind.CAST:
        return CAST
    if row.kind is Kind.CHOICE:
        return "sel(condition, then, else)"
    arguments = ", ".join("abc"[: row.arity])
    return (
        f"call({primitive}, {arguments})" if row.kind is Kind.CALL else f"{primitive}({arguments})"
    )


def for_mark(text: str) -> str:
    # `var -1` and `var+1` reach the parser as a signed number.
    advice = _MARKS.get(text) or (_MARKS[text[0]] if text[:1] in ("+", "-") else "")
    return f"; {advice}" if advice else ""


def for_function(name: str, words: Vocabulary, *, in_call: bool) -> str:
    if name.lower() in _OVER_A_ROW and words.reduces:
        return f"; write {_OVER_A_ROW[name.lower()]}"
    if name.lower() in _FUNCTIONS:
        return f"; write {_FUNCTIONS[name.lower()]}"
    calls = [name for name, row in PRIMITIVES.items() if row.kind is Kind.CALL]
    usual = [n for n in WRITTEN if (n in calls) == in_call and n in words.primitives]
    if not in_call:
        usual += ["call", "const", "scalar", "let"]
    return did_you_mean(name, [*usual, *WRITTEN]) or f"; there are: {', '.join(usual)}"


def for_leaf(
    name: str, params: Collection[str], inputs: Collection[str], named: Collection[str]
) -> str:
    """`inputs` is empty where the input is `var`. `named` is what the enclosing lets have named."""
    if name in params or name in ("inf", "nan"):
        return f"; write const({name})"
    if name.lower() in ("var", "x", "input", "v") and inputs:
        return f"; this entry names its inputs, so write {' or '.join(inputs)}"
    if name.lower() in ("x", "input", "v"):
        return "; the input is written var"
    if name in WRITTEN:
        return f"; write {form_of(name)}"
    if name.lower() in _NUMBERS:
        return f"; write const({_NUMBERS[name.lower()]})"
    leaves = [*(inputs or ["var"]), *named]
    return did_you_mean(name, [*leaves, "dy"]) or f"; a leaf is {', '.join(leaves)} or const(...)"


def for_constant(name: str, params: Collection[str], leaves: Collection[str]) -> str:
    if name in leaves:
        return f"; write {name}, without const"
    if name.lower() in _NUMBERS:
        return f"; write const({_NUMBERS[name.lower()]})"
    if name in ("x", "dy") and "var" in leaves:
        return "; the input is written var, without const"
    nearest = did_you_mean(name, [*params, "inf", "nan"])
    return nearest or f"; give it a value under params, as in params: {{{name[:40]}: 1.0}}"
