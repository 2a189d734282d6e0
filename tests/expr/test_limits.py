"""Limits at ±∞, against the known mathematics."""

import math
from math import inf

import pytest

from kernel_builds import shipped
from opatlas.expr.derivative import derivative
from opatlas.expr.limits import AtZero, limit_at
from opatlas.expr.lower import lower
from opatlas.expr.parse import parse
from opatlas.expr.term import Input, apply
from opatlas.formats.dtypes import F64

SELU_SCALE, SELU_ALPHA = 1.0507009873554805, 1.6732632423543772
# The function at -∞ and +∞, then its derivative.
KNOWN = {
    "abs": (inf, inf, -1, 1),
    "acos asin atanh cos logit sin tan": (None, None, None, None),
    "acosh log log10 log1p log2 sqrt": (None, inf, None, 0),
    "asinh ceil floor round trunc": (-inf, inf, 0, 0),
    "atan": (-math.pi / 2, math.pi / 2, 0, 0),
    "celu elu": (-1, inf, 0, 1),
    "cosh square": (inf, inf, -inf, inf),
    "erf hardtanh sign softsign tanh": (-1, 1, 0, 0),
    "erfc": (2, 0, 0, 0),
    "exp exp2 relu2": (0, inf, 0, inf),
    "expm1": (-1, inf, 0, inf),
    "frac": (None, None, 1, 1),
    "gelu gelu_tanh hardswish mish quick_gelu relu silu softplus threshold": (0, inf, 0, 1),
    "hardshrink identity softshrink tanhshrink": (-inf, inf, 1, 1),
    "hardsigmoid sigmoid": (0, 1, 0, 0),
    "heaviside": (0, 1),
    "leaky_relu": (-inf, inf, 0.01, 1),
    "logsigmoid": (-inf, 0, 1, 0),
    "neg": (inf, -inf, -1, -1),
    "reciprocal": (0, 0, 0, 0),
    "relu6": (0, 6, 0, 0),
    "rsqrt": (None, 0, None, 0),
    "selu": (-SELU_SCALE * SELU_ALPHA, inf, 0, SELU_SCALE),
    "sinh": (-inf, inf, inf, inf),
    "softcap": (-30, 30, 0, 0),
}


def limit(term, toward, function=None):
    leaves, function = {"var": toward, "dy": 1.0}, function and lower(function, F64)
    found = limit_at(lower(term, F64), leaves, AtZero.HELD, function)
    return found and found.value


@pytest.mark.parametrize(("op", "due"), [(op, v) for ops, v in KNOWN.items() for op in ops.split()])
def test_shipped_ops_have_their_known_limits(op, due):
    entry = shipped().find(op)
    found = [limit(entry.term, side) for side in (-inf, inf)]
    if entry.gradient:
        found += [limit(entry.gradient, side, entry.term) for side in (-inf, inf)]
    assert found == [value and pytest.approx(value, rel=1e-12) for value in due]


@pytest.mark.parametrize(
    ("text", "due"),
    [
        ("div(call(sin, var), var)", 0),
        ("mul(var, call(sin, div(const(1), var)))", 1),
        ("div(call(log, var), call(sqrt, var))", 0),
        ("div(var, call(sqrt, add(mul(var, mul(var, const(4))), const(1))))", 0.5),
        ("call(log, call(exp, neg(var)))", -inf),
        ("call(floor, call(tanh, var))", 0),
        ("call(ceil, call(exp, neg(var)))", 1),
        ("call(fmin, var, const(1e300))", 1e300),
        ("call(exp, call(tanh, var))", math.e),
        # These change their course beyond the largest double, where no sample could see it.
        ("mul(mul(var, const(1e-300)), const(1e-300))", inf),
        ("sel(gt(call(log, call(log, var)), const(50)), const(2), const(1))", 2),
    ],
)
def test_limits_of_other_terms(text, due):
    assert limit(parse(text).term, inf) == pytest.approx(due, rel=1e-12, abs=0)


@pytest.mark.parametrize(
    "text",
    [
        "add(const(1), mul(const(1e-30), call(sin, var)))",
        "mul(var, call(sin, var))",
        "div(const(1), call(sin, var))",
        "call(floor, div(call(sin, var), var))",
        "call(sqrt, div(call(sin, var), var))",
        "call(asin, add(const(1), div(const(1), var)))",
        "mul(const(0), call(log, neg(var)))",
        "sel(gt(call(cos, var), const(0)), const(1), const(2))",
        "div(const(1), sub(var, var))",
        "const(nan)",
    ],
)
def test_no_limit_is_invented(text):
    assert limit(parse(text).term, inf) is None


@pytest.mark.parametrize(
    ("text", "due"),
    [
        ("sub(add(var, const(3)), var)", 3),
        ("mul(var, call(exp, neg(call(log, var))))", 1),
        ("mul(var, sub(call(atan, var), const(1.5707963267948966)))", inf),
        ("div(call(exp, var), call(exp, add(var, const(1))))", 1 / math.e),
    ],
)
def test_a_limit_behind_a_cancellation_is_right_or_withheld(text, due):
    assert limit(parse(text).term, inf) in (None, pytest.approx(due))


def test_a_gradient_has_no_limit_where_the_function_has_no_values():
    term = parse("call(log, var)").term
    assert limit(derivative(term), -inf) == 0
    assert limit(derivative(term), -inf, term) is None


@pytest.mark.parametrize(
    ("at_zero", "product", "quotient"),
    [(AtZero.HELD, 0, 0), (AtZero.BOTH_SIDES, None, 0), (AtZero.NO_LIMIT, None, None)],
)
def test_the_caller_says_what_a_zero_operand_means(at_zero, product, quotient):
    for primitive, due in (("mul", product), ("div", quotient)):
        program = lower(apply(primitive, Input("a"), Input("b")), F64)
        found = limit_at(program, {"a": 0.0, "b": inf}, at_zero)
        assert (found and found.value) == due
