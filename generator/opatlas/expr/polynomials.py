"""Ten f32 functions as branch-free polynomials, each within 3 ULP with and without FMA.

`tools/fit_polynomials.py` prints the coefficients, and `tools/check_polynomials.py` measures the
emitted code. The order of evaluation is part of the result, and three things are deliberate:

- Special values are selected at the end. Clamping first makes GCC's loops a third slower. So lanes
  out of range compute garbage, and the steps on bits have to wrap. C's own vectors have the
  shorter forms of `short_polynomials.py`.
- Comparisons are false for NaN, which comes through by the direction of each selection.
- No `muladd` is negated: GCC 12 then loses the sign of a zero.
"""

from collections.abc import Sequence
from math import inf, nan

from opatlas.expr.routine import (
    Operand,
    Value,
    from_bits,
    muladd,
    routine,
    select,
    step,
    to_bits,
)

# fmt: off
COEFFICIENTS = {
    "exp": (0.0013820995, 0.008368673, 0.041668262, 0.16666521, 0.49999994),
    "exp2": (0.00015326461, 0.0013390806, 0.009618506, 0.0555036, 0.24022648, 0.6931472),
    "expm1": (0.0013849417, 0.008366728, 0.041667648, 0.16666542, 0.49999997),
    "log": (0.087394305, -0.1430936, 0.14916925, -0.16570109, 0.19962151, -0.25001782, 0.33333948,
            -0.4999999),
    "log2": (0.11890629, -0.20561977, 0.21736394, -0.23924807, 0.28779265, -0.36068887, 0.48091367,
             -0.7213475, 0.442695),
    "log10": (0.037644796, -0.062158603, 0.064933755, -0.07197311, 0.08667542, -0.10857992,
              0.14476837, -0.21714725, -0.06570553),
    "tanh": (-0.022133725, 0.3333325),
    "erf": (-1.0759215e-05, 0.00014150492, -0.00050939136, -0.0009073398, 0.00790115,
            0.004779898, -0.07446095, -0.061856583, 0.47746524, 0.12837917),
    "erfc": (-8.1888075, 1.7031165, 0.5398568, 1.1181281, -1.3386855, 1.3412069, -1.0475212,
             0.7464684, -1.0497187, 1.4758629, -1.2685575, 0.4889933),
}
"""Highest power first."""
# fmt: on

# Adding this rounds to a whole number, which lands in the low bits of the sum. An exponent's bias
# is added along with it, so that a shift makes a power of two.
ROUNDER = 1.5 * 2**23
LOG2_E = 1.442695
LN2, LN2_HIGH, LN2_LOW = 0.6931472, 0.69314575, 1.4286068e-06
_EXPONENT = 0x7F800000
_FIRST_12_BITS = 0xFFFFF000


def horner(x: Value, coefficients: Sequence[float]) -> Value:
    """Each partial sum is named for its degree."""
    p = muladd(coefficients[0], x, coefficients[1]).named("p1")
    for degree, coefficient in enumerate(coefficients[2:], 2):
        p = muladd(p, x, coefficient).named(f"p{degree}")
    return p


def in_pairs(x: Value, square: Value, coefficients: Sequence[float], name: str = "p") -> Value:
    """Horner's rule in the square, which halves the chain of dependent steps."""
    first = 2 - len(coefficients) % 2
    p: Operand = coefficients[0]
    if first == 2:
        p = muladd(p, x, coefficients[1]).named(f"{name}1")
    for at in range(first, len(coefficients), 2):
        pair = muladd(coefficients[at], x, coefficients[at + 1])
        p = muladd(p, square, pair).named(f"{name}{at + 1}")
    assert isinstance(p, Value)
    return p


def reduced(x: Value, bias: int, sign: int = 1) -> tuple[Value, Value]:
    """k + bias in a float's low bits, and x - sign k ln(2). `LN2_HIGH` multiplies exactly."""
    biased = muladd(x, sign * LOG2_E, ROUNDER + bias).named("biased")
    k = (biased - (ROUNDER + bias)).named("k")
    return biased, muladd(k, -sign * LN2_LOW, muladd(k, -sign * LN2_HIGH, x)).named("r")


@routine
def scale(p: Value, biased: Value) -> Value:
    """p * 2^k, where biased's low bits hold k + 254. Two factors reach subnormals and infinity."""
    bits = to_bits(biased).named("bits")
    first = (bits >> 1 << 23).named("first")
    return p * from_bits(first) * from_bits((bits << 23) - first)


@routine
def exp_limit(x: Value) -> Value:
    """0 for a negative x, or else infinity. Taken from the sign bit, it saves a comparison."""
    return from_bits((to_bits(x) >> 31) - 1 & _EXPONENT)


@routine
def poly_exp(x: Value) -> Value:
    """exp(x) = 2^k * exp(r), with r = x - k ln(2). Adding about 1.5 * 2^23 rounds to a whole k."""
    biased, r = reduced(x, 254)
    y = scale(horner(r, (*COEFFICIENTS["exp"], 1.0, 1.0)), biased).named("y")
    return select(abs(x) > 104.0, exp_limit(x), y)


@routine
def poly_exp2(x: Value) -> Value:
    """2^x = 2^k * 2^r, with r = x - k. Adding about 1.5 * 2^23 rounds to a whole k."""
    biased = (x + (ROUNDER + 254)).named("biased")
    r = (x - (biased - (ROUNDER + 254))).named("r")
    y = scale(horner(r, (*COEFFICIENTS["exp2"], 1.0)), biased).named("y")
    return select(x < -151.0, 0.0, select(x > 128.0, inf, y).named("z"))


def half_expm1(x: Value) -> tuple[Value, Value]:
    """Also the square of the reduced argument."""
    biased, r = reduced(x, 126)
    r2 = (r * r).named("r2")
    p = in_pairs(r, r2, COEFFICIENTS["expm1"])
    s = from_bits(to_bits(biased) << 23).named("s")
    return muladd(s, muladd(p, r2, r), s - 0.5).named("halved"), r2


@routine
def poly_expm1(x: Value) -> Value:
    """expm1(x) = 2^k * expm1(r) + (2^k - 1), with r = x - k ln(2). Half of it is computed, with
    s = 2^(k - 1), as 2^128 is no float. The last line keeps -0, and the last bit of a subnormal.
    """
    halved, _ = half_expm1(x)
    y = select(x > 89.0, inf, halved + halved).named("y")
    z = select(x < -18.0, -1.0, y).named("z")
    return select(abs(x) < 2.0**-25, x, z)


@routine
def log_normal(x: Value) -> Value:
    """x times 2^32 or 2^-32, whichever moves it away from the ends of the range."""
    return x * select(x < 1.0, 2.0**32, 2.0**-32)


@routine
def log_scale(x: Value) -> Value:
    """The bits of 2^-k, where x = 2^k * (1 + f) and 1 + f is between sqrt(1/2) and sqrt(2)."""
    return (0x7F3504F3 - to_bits(x)) & _EXPONENT


@routine
def log_fraction(x: Value) -> Value:
    """That f, exactly. It is infinite if x is."""
    normal = log_normal(x).named("normal")
    return muladd(normal, from_bits(log_scale(normal)), -1.0)


@routine
def log_exponent(x: Value) -> Value:
    """That k, or the logarithm itself where x is not positive."""
    edge = select(step("eq", x, 0.0), -inf, nan).named("edge")
    bias = select(x < 1.0, 95.0, 159.0).named("bias")
    shifted = step("signed_to_float", log_scale(log_normal(x))).named("shifted")
    return muladd(shifted, -(2.0**-23), select(x > 0.0, bias, edge))


@routine
def log_near_1(f: Value) -> Value:
    """log(1 + f), where 1 + f is between sqrt(1/2) and sqrt(2)."""
    f2 = (f * f).named("f2")
    return muladd(in_pairs(f, f2, COEFFICIENTS["log"]), f2, f)


@routine
def poly_log(x: Value) -> Value:
    """log(x) = k ln(2) + log(1 + f)."""
    return muladd(log_exponent(x), LN2, log_near_1(log_fraction(x).named("f")))


@routine
def poly_log2(x: Value) -> Value:
    """log2(x) = k + log2(1 + f). By Horner's rule, an infinite f never meets inf - inf."""
    f = log_fraction(x).named("f")
    return log_exponent(x) + muladd(horner(f, COEFFICIENTS["log2"]), f, f)


@routine
def poly_log10(x: Value) -> Value:
    """log10(x) = k log10(2) + log10(1 + f). The first part of log10(2) multiplies exactly."""
    f = log_fraction(x).named("f")
    rest = muladd(horner(f, COEFFICIENTS["log10"]), f, 0.5 * f).named("rest")
    k = log_exponent(x).named("k")
    return muladd(k, 0.3010254, muladd(k, 4.605039e-06, rest))


@routine
def poly_log1p(x: Value) -> Value:
    """1 + x only chooses k. Then f = x * 2^-k - (1 - 2^-k) keeps the digits that the sum has lost.
    s is 4 * 2^-k, as 2^-128 is subnormal. The order of the signs keeps -0.
    """
    bits = ((0x803504F3 - to_bits(1.0 + x)) & _EXPONENT).named("bits")
    s = from_bits(bits).named("s")
    f = (0.25 * muladd(x, s, -(4.0 - s))).named("f")
    edge = select(step("eq", x, -1.0), inf, nan).named("edge")
    bias = select(x > -1.0, -129.0, edge).named("bias")
    minus_k = muladd(step("signed_to_float", bits), 2.0**-23, bias).named("minus_k")
    return muladd(minus_k, -LN2, log_near_1(f))


def tanh_of_size(a: Value) -> Value:
    biased = muladd(a, 2 * LOG2_E, ROUNDER + 126).named("biased")
    r = muladd(biased - (ROUNDER + 126), -LN2 / 2, a).named("r")
    q = horner((r * r).named("r2"), (*COEFFICIENTS["tanh"], 1.0)).named("q")
    h = (from_bits(to_bits(biased) << 23) - 0.5).named("h")
    n = muladd(h, q + r, r).named("n")
    return n / (n + (q - r))


@routine
def poly_tanh(x: Value) -> Value:
    """With r = a - k ln(2) / 2, the polynomial q = r / tanh(r) gives exp(2r) = (q + r) / (q - r).
    So tanh(a) = n / (n + q - r), with n = h (q + r) + r and h = (2^k - 1) / 2. As the result nears
    1 the error of r fades, so one part of ln(2) is enough.
    """
    a = abs(x).named("a")
    return step("copysign", select(a > 9.0109, 1.0, tanh_of_size(a)), x)


def erf_of_size(a: Value) -> Value:
    u = muladd(a, in_pairs(a, (a * a).named("a2"), COEFFICIENTS["erf"]), a).named("u")
    v = muladd(-0.125 * u, u, u).named("v")
    return muladd(-0.25 * v, v, v)


@routine
def poly_erf(x: Value) -> Value:
    """erf(a) = 1 - (1 - u/4)^4, where u is a polynomial. Multiplied out in two steps, it never
    cancels, and as the result nears 1 the error of u fades.
    """
    a = abs(x).named("a")
    return step("copysign", select(a > 4.0, 1.0, erf_of_size(a)), x)


@routine
def poly_erfc(x: Value) -> Value:
    """erfc(a) = exp(q w - a^2) / (1 + 2a), where q is a polynomial in w = a / (2 + a). Numbers cut
    to 12 bits multiply exactly. So what a^2 loses is known, as is d = 1 - g (1 + 2a) of the
    quotient g, and both go into the exponent.
    """
    a = abs(x).named("a")
    w = (a / (2.0 + a)).named("w")
    v = (w - 0.5).named("v")
    q = in_pairs(v, (v * v).named("v2"), COEFFICIENTS["erfc"], "q")
    high = from_bits(to_bits(a) & _FIRST_12_BITS).named("high")
    low = (a - high).named("low")
    g = from_bits(to_bits(0.5 / (0.5 + a)) & _FIRST_12_BITS).named("g")
    minus_2g = (-(g + g)).named("minus_2g")
    d = muladd(minus_2g, low, muladd(minus_2g, high, 1.0 - g)).named("d")
    lost = muladd(-low, a + high, muladd(0.5 * d, d, d)).named("lost")
    biased = muladd(muladd(q, w, -(a * a)), LOG2_E, ROUNDER + 254).named("biased")
    k = (biased - (ROUNDER + 254)).named("k")
    rest = muladd(q, w, muladd(k, -LN2_LOW, lost)).named("rest")
    r = (muladd(k, -LN2_HIGH, -(high * high)) + rest).named("r")
    r2 = (r * r).named("r2")
    p = in_pairs(r, r2, COEFFICIENTS["exp"])
    tail = scale(muladd(g, muladd(p, r2, r), g), biased).named("tail")
    y = select(a > 10.125, 0.0, tail).named("y")
    return select(x < 0.0, 2.0 - y, y)


_PARTS = (scale, exp_limit, log_normal, log_scale, log_fraction, log_exponent, log_near_1)
_EXPONENTIALS = (poly_exp, poly_exp2, poly_expm1, poly_tanh, poly_erf, poly_erfc)
_LOGARITHMS = (poly_log, poly_log2, poly_log10, poly_log1p)

POLYNOMIALS = {each.name.removeprefix("poly_"): each for each in _EXPONENTIALS + _LOGARITHMS}
"""By primitive."""
ROUTINES = (*_PARTS, *POLYNOMIALS.values())
"""Each comes after those that it calls."""
