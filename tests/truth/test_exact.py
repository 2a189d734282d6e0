"""The oracle against mpmath and against published values."""

import math
import operator
import random
import subprocess
import sys
from pathlib import Path

import mpmath
import numpy as np
import pytest

from kernel_builds import inputs_of
from opatlas.catalog.model import Entry
from opatlas.expr.parse import Expression, parse
from opatlas.expr.primitives import PRIMITIVES, Kind
from opatlas.expr.term import VAR, Const, Input, apply, postorder
from opatlas.formats.dtypes import BF16, E4M3, E5M2, F16, F32, F64
from opatlas.formats.numerics import bits_type, encode, show, to_f64
from opatlas.records.cache import Cache
from opatlas.truth.exact import oracle
from opatlas.truth.exact.meaning import real_programs
from opatlas.truth.exact.search import search
from opatlas.truth.exact.values import RESOLUTION, Knowledge

GELU = "mul(mul(var, const(0.5)), add(const(1), call(erf, mul(var, const(0.7071067811865476)))))"
NUMBERS = [row for row in PRIMITIVES.values() if row.kind in (Kind.ARITHMETIC, Kind.CALL)]
CONDITIONS = [row for row in PRIMITIVES.values() if row.kind is Kind.CONDITION]


def entry_of(term):
    term = parse(term).term if isinstance(term, str) else term
    return Entry("op", Path("op.yaml"), "", "", "", "", Expression("", term), "")


def exact_of(term, x, dtype=F32, dy=None):
    inputs = inputs_of(dtype, encode(x, dtype), None if dy is None else encode(dy, dtype))
    return search(*real_programs(entry_of(term), dtype.compute, inputs.signature), inputs)


class BeyondMpmathError(Exception):
    """A pole, a signed zero, or a number that it would take for ever over."""


def _sign_of(b):
    if not b:
        raise BeyondMpmathError
    return mpmath.sign(b)


def _power(a, b):
    if not a or abs(b * mpmath.log(abs(a))) > 1e4:
        raise BeyondMpmathError
    return mpmath.power(a, b)


def _fmod(a, b):
    if not b:
        return mpmath.nan
    rest = abs(a) % abs(b)
    # Near a jump, mpmath's own rounding of an argument decides the side.
    if 0 < min(rest, abs(b) - rest) < abs(a) * mpmath.eps * 2**100:
        raise BeyondMpmathError
    return mpmath.sign(a) * rest


MPMATH = {
    "binade": lambda a: mpmath.ldexp(1, mpmath.frexp(a)[1] - 1) * (abs(a) >= 2.0**-126),
    **{name: getattr(operator, name) for name in "add sub mul neg abs ge le gt lt eq ne".split()},  # noqa: SIM905
    "div": operator.truediv,
    "rsqrt": lambda a: 1 / mpmath.sqrt(a),
    "exp2": lambda a: mpmath.power(2, a),
    "log2": lambda a: mpmath.log(a, 2),
    "trunc": lambda a: mpmath.floor(a) if a > 0 else mpmath.ceil(a),
    "rint": mpmath.nint,
    "round": lambda a: mpmath.sign(a) * mpmath.floor(abs(a) + 0.5),
    "fmax": lambda a, b: b if mpmath.isnan(a) or b > a else a,
    "fmin": lambda a, b: b if mpmath.isnan(a) or b < a else a,
    "copysign": lambda a, b: abs(a) * _sign_of(b),
    "pow": _power,
    "atan2": lambda a, b: _sign_of(a) * mpmath.atan2(abs(a), b),
    "fmod": _fmod,
    "fma": lambda a, b, c: a * b + c,
    "is_nan": mpmath.isnan,
    "sel": lambda condition, a, b: a if condition else b,
}
SATURATING = ("exp", "exp2", "expm1", "sinh", "cosh", "tanh", "erf", "erfc")


def by_mpmath(term, x):
    values = {}
    for node in postorder(term):
        if isinstance(node, Input | Const):
            values[node] = mpmath.mpf(x if isinstance(node, Input) else node.value)
            continue
        name, args = node.primitive, [values[arg] for arg in node.args]
        if name in SATURATING and abs(args[0]) > (14 if name.startswith("erf") else 200):
            raise BeyondMpmathError
        strict = PRIMITIVES[name] in NUMBERS and name not in ("fmax", "fmin")
        if name == "pow" and (args[0] == 1 or args[1] == 0):
            values[node] = mpmath.mpf(1)
            continue
        if strict and any(map(mpmath.isnan, args)):
            values[node] = mpmath.nan
            continue
        try:
            value = (MPMATH.get(name) or getattr(mpmath, name))(*args)
        except ZeroDivisionError:
            raise BeyondMpmathError from None
        if mpmath.isinf(value):
            raise BeyondMpmathError
        values[node] = mpmath.nan if isinstance(value, mpmath.mpc) else value
    return values[term]


def compare_with_mpmath(term, x, dtype, precision):
    """How many of the inputs both could decide."""
    x = to_f64(encode(x, dtype), dtype)
    exact, compared = exact_of(term, x, dtype), 0
    largest = float(to_f64(np.array([dtype.max_finite_bits], bits_type(dtype)), dtype)[0])
    with mpmath.workprec(precision):
        for i in np.flatnonzero(np.isfinite(x) & (exact.knowledge != Knowledge.UNDECIDED)):
            try:
                due = by_mpmath(term, x[i])
            except BeyondMpmathError:
                continue
            compared += 1
            assert mpmath.isnan(due) == (exact.knowledge[i] == Knowledge.UNDEFINED), x[i]
            if mpmath.isnan(due):
                continue
            rounded = float(to_f64(exact.rounded, dtype)[i])
            if abs(due) > largest:
                assert rounded * mpmath.sign(due) >= largest, x[i]
                continue
            binade = max(mpmath.frexp(due)[1] - 1, 1 - dtype.bias) if due else 1 - dtype.bias
            ulp = mpmath.ldexp(1, binade - dtype.mantissa_bits)
            excess = (due - rounded) * math.copysign(1, rounded) / ulp
            assert abs(excess - int(exact.excess[i]) * RESOLUTION) <= RESOLUTION, x[i]
            assert exact.knowledge[i] == Knowledge.CLOSE or abs(excess) <= 0.5 + 1e-30, x[i]
    return compared


def sample(seed, count):
    noise = np.random.default_rng(seed)
    spread = noise.choice([-1, 1], count) * 2.0 ** noise.uniform(-60, 60, count)
    return np.concatenate([noise.uniform(-1, 1, count), noise.uniform(-12, 12, count), spread])


@pytest.mark.parametrize("row", NUMBERS, ids=lambda row: row.name)
def test_each_primitive_agrees_with_mpmath(row):
    x = [*sample(0, 10), -2.5, -1.5, -1, -0.5, 0.5, 1, 1.5, 2.5, 8, 100, 1e-40, 1e-310, 1e300]
    # An inexact argument takes other paths than an input does.
    for argument in (VAR, apply("div", VAR, 3.0)):
        term = apply(row.name, *(argument, apply("sub", 0.75, VAR), 0.1)[: row.arity])
        for dtype in (F64, F32, BF16, E4M3):
            assert compare_with_mpmath(term, x, dtype, 1200) >= 20


@pytest.mark.parametrize("row", CONDITIONS, ids=lambda row: row.name)
def test_each_condition_agrees_with_mpmath(row):
    condition = apply(row.name, *(apply("sqrt", VAR), 2.0)[: row.arity])
    x = [-1, 3, np.nextafter(4, 0), 4, np.nextafter(4, 5), 5]
    assert compare_with_mpmath(apply("sel", condition, 1.0, 2.0), x, F64, 200) == len(x)


def random_term(chance, depth):
    if not depth or chance.random() < 0.15:
        return VAR if chance.random() < 0.7 else Const(chance.choice([0.0, 0.5, 1.0, -1.0, 3.0]))
    if chance.random() < 0.1:
        row = chance.choice([row for row in CONDITIONS if row.name not in ("eq", "ne")])
        condition = apply(row.name, *(random_term(chance, 1) for _ in range(row.arity)))
        return apply("sel", condition, *(random_term(chance, depth - 1) for _ in range(2)))
    row = chance.choice(NUMBERS[:4] if chance.random() < 0.5 else NUMBERS)
    return apply(row.name, *(random_term(chance, depth - 1) for _ in range(row.arity)))


@pytest.mark.parametrize("dtype", [F64, F32, F16, E5M2], ids=str)
def test_random_terms_agree_with_mpmath(dtype):
    chance = random.Random(dtype.name)
    compared = sum(
        compare_with_mpmath(random_term(chance, 4), sample(seed, 4), dtype, 1000)
        for seed in range(100)
    )
    assert compared > 700


@pytest.mark.parametrize(
    ("term", "x", "digits"),
    [
        ("call(exp, var)", 1, "2.71828182845904524"),
        ("call(acos, var)", -1, "3.14159265358979324"),
        ("call(log, var)", 2, "0.693147180559945309"),
        ("call(sqrt, var)", 2, "1.41421356237309505"),
        ("call(erf, var)", 1, "0.842700792949714869"),
        ("call(sin, var)", 1e22, "-0.852200849767188802"),
        ("add(const(1), call(erf, var))", -20, "5.39586561160790093e-176"),
    ],
)
def test_published_values_come_out_to_more_digits_than_a_double_has(term, x, digits):
    assert exact_of(term, [x], F64).text(0) == digits


@pytest.mark.parametrize(
    ("term", "x", "rounded"),
    [
        ("call(erf, var)", -1e30, "-1.0"),
        (GELU, -1e300, "-0.0"),
        ("call(exp, var)", 1e308, "inf"),
        ("call(exp, neg(call(exp, var)))", 1e3, "0.0"),
        ("call(exp, var)", -1e308, "0.0"),
        ("div(var, add(const(1), call(exp, neg(var))))", -1e308, "-0.0"),
        ("call(sin, var)", 1e308, "0.4533964905016491"),
        ("call(tanh, var)", 1e300, "1.0"),
        ("sub(const(1), mul(call(tanh, var), call(tanh, var)))", 300, "1.0601586212017243e-260"),
        ("sub(var, call(tanh, var))", -1e-300, "-0.0"),
        ("sub(var, call(tanh, var))", 2.0**-300, str(2.0**-900 / 3)),
        ("div(mul(var, var), var)", 1e308, "1e+308"),
    ],
)
def test_cancellation_and_extremes_are_decided(term, x, rounded):
    exact = exact_of(term, [x], F64)
    assert exact.knowledge[0] >= Knowledge.ROUNDED
    assert show(exact.rounded[0], F64) == rounded


@pytest.mark.parametrize(
    ("term", "x", "text"),
    [
        ("call(tanh, var)", -0.0, "-0.0"),
        ("add(var, const(0))", -0.0, "0.0"),
        ("div(const(1), var)", -0.0, "-inf"),
        ("call(log, var)", 0, "-inf"),
        ("call(exp, var)", -np.inf, "0.0"),
        ("call(atan, var)", np.inf, "1.570796327"),
        ("call(exp, var)", 89, ">3.4028235e+38"),
        ("call(exp, var)", -200, "≈0"),
        ("call(fmax, call(log, var), const(2))", -1, "2.0"),
        ("mul(const(0), call(exp, var))", 1e30, "0.0"),
        (GELU, -6, "-5.919525870e-9"),
    ],
)
def test_zeros_and_infinities_follow_ieee(term, x, text):
    assert exact_of(term, [x]).text(0) == text


@pytest.mark.parametrize(
    ("term", "x"),
    [
        (GELU, -np.inf),
        ("call(log, var)", -1),
        ("call(sin, var)", np.inf),
        ("div(var, var)", 0),
        ("sub(var, var)", np.inf),
        ("call(fmax, var, const(0))", np.nan),
    ],
)
def test_no_value_is_invented(term, x):
    exact = exact_of(term, [x])
    assert (exact.knowledge[0], exact.text(0)) == (Knowledge.UNDEFINED, None)


@pytest.mark.parametrize(
    "term",
    [
        "call(sin, call(exp, var))",
        "div(const(1), sub(call(sin, var), call(sin, var)))",
        "mul(const(0), call(sin, call(log, sub(call(cos, var), call(cos, var)))))",
        "sel(eq(call(exp, call(log, var)), var), const(1), const(2))",
    ],
)
def test_what_no_precision_decides_is_left_undecided(term):
    assert exact_of(term, [1e30]).knowledge[0] == Knowledge.UNDECIDED


def test_a_result_is_rounded_once():
    # In f64, both sums are the tie between 1 and the next value.
    for dtype in (F64, F32, BF16, E4M3):
        tie = apply("add", 1.0, 2.0 ** -(dtype.mantissa_bits + 1))
        exact = exact_of(apply("add", tie, apply("mul", VAR, 1e-60)), [1, 0, -1], dtype)
        assert list(exact.rounded - encode([1], dtype)) == [1, 0, 0]
        assert list(exact.rounding_error) == [0.5] * 3


def test_a_tie_behind_a_division_goes_to_even():
    exact = exact_of("mul(div(var, const(3)), const(4.5))", [683, 685], F16)
    assert list(to_f64(exact.rounded, F16)) == [1024, 1028]
    assert list(exact.knowledge) == [Knowledge.ROUNDED] * 2


def test_overflow_starts_half_a_step_above_the_largest_value():
    exact = exact_of("add(const(65520), mul(var, const(1e-30)))", [-1, 0, 1], F16)
    assert list(to_f64(exact.rounded, F16)) == [65504, np.inf, np.inf]


def test_a_compared_constant_is_the_kernels_and_any_other_is_as_written():
    exact = exact_of("sel(le(var, const(0.1)), const(0.1), const(5))", [0.1])
    assert exact.text(0) == "0.1000000000"


def test_a_gradient_is_scaled_by_dy():
    assert exact_of("call(log, var)", [3], F64, dy=[-2]).text(0) == "-0.666666666666666667"


@pytest.mark.parametrize(
    ("term", "outside", "inside", "slope"),
    [
        ("call(log, var)", [-1, -1e-30, -np.inf], 2, "0.5"),
        ("call(log1p, var)", [-2, -np.inf], 1, "0.5"),
        ("call(atanh, var)", [-2, 2, np.inf], 0, "1.0"),
        ("call(acosh, var)", [-2, -np.inf], np.inf, "0.0"),
        ("add(var, call(floor, call(sqrt, sub(var, const(7)))))", [6.5], 8, "1.0"),
    ],
)
def test_a_gradient_has_no_value_outside_the_functions_domain(term, outside, inside, slope):
    exact = exact_of(term, [inside, *outside], dy=[1] * (1 + len(outside)))
    assert exact.text(0) == slope
    assert set(exact.knowledge[1:]) == {Knowledge.UNDEFINED}


@pytest.mark.parametrize("backward", [False, True])
def test_a_huge_term_is_decided_for_a_spread_of_inputs_and_no_more(backward):
    terms = [apply("tanh", apply("add", VAR, i / 8)) for i in range(1000)]
    while len(terms) > 1:
        terms = [*terms[2:], apply("add", *terms[:2])]
    x = to_f64(np.arange(0x7C00, dtype=np.uint16), F16)
    exact = exact_of(terms[0], x, F16, dy=np.ones(len(x)) if backward else None)
    assert exact.count(Knowledge.UNDECIDED) > len(x) / 2
    assert all(part.any() for part in np.split(exact.known[:0x4000], 16))
    at = int(np.flatnonzero(exact.known)[0])
    values = np.tanh(x[at] + np.arange(1000) / 8)
    due = np.sum(1 - values**2 if backward else values)
    assert float(exact.text(at)) == pytest.approx(due, rel=1e-4)


def test_values_come_back_from_the_cache_without_being_computed(tmp_path, monkeypatch):
    inputs = inputs_of(F64, encode([-6, 0, np.nan, 0.1], F64))
    first = oracle.exact_values(entry_of(GELU), inputs, Cache(tmp_path))
    other = oracle.exact_values(entry_of(GELU.replace("0.5", "0.25")), inputs, Cache(tmp_path))
    monkeypatch.setitem(sys.modules, "opatlas.truth.exact.search", None)
    again = oracle.exact_values(entry_of(GELU), inputs, Cache(tmp_path))
    texts = [[exact.text(i) for i in range(4)] for exact in (first, again, other)]
    assert texts[0] == texts[1] != texts[2]


def test_gathering_evidence_imports_neither_flint_nor_pytorch():
    script = (
        "import sys, opatlas.pipeline; sys.exit('flint' in sys.modules or 'torch' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", script], check=False).returncode == 0
