"""The polynomials with fewer steps, for C's own vectors, and where a program may take them.

There a clamp is cheaper than a selection, and the steps around a call often rule out part of its
range. All but `expm1_nonpositive` give the bits of the forms in `polynomials.py`.
"""

from collections import Counter
from dataclasses import replace

from opatlas.expr.lower import Instruction, Program
from opatlas.expr.passes import part
from opatlas.expr.polynomials import (
    COEFFICIENTS,
    LN2,
    LOG2_E,
    ROUNDER,
    erf_of_size,
    half_expm1,
    horner,
    poly_erf,
    poly_exp,
    poly_expm1,
    poly_tanh,
    reduced,
    scale,
    tanh_of_size,
)
from opatlas.expr.routine import Value, from_bits, muladd, routine, select, step, to_bits
from opatlas.formats.dtypes import F32

_EXP = (*COEFFICIENTS["exp"], 1.0, 1.0)
_BRANCH_UP_TO_0 = {"gt": 2, "ge": 2, "lt": 1, "le": 1}
"""Which operand of a `sel` is taken where this comparison with 0 finds no positive number."""


def _within(low: float, x: Value, high: float) -> Value:
    """`larger` and `smaller` keep a NaN in their second operand."""
    return step("smaller", high, step("larger", low, x)).named("within")


def _with_sign(size: Value, x: Value) -> Value:
    return from_bits(to_bits(size.named("size")) | to_bits(x) & F32.sign_mask)


def _clamped_exp(x: Value) -> Value:
    biased, r = reduced(_within(-150.0, x, 150.0), 254)
    return scale(horner(r, _EXP), biased)


def _clamped_expm1(x: Value) -> Value:
    halved, r2 = half_expm1(_within(-18.0, x, 89.0))
    return select(step("eq", r2, 0.0), x, halved + halved)


def _clamped_tanh(x: Value) -> Value:
    return _with_sign(tanh_of_size(step("smaller", 10.0, abs(x)).named("a")), x)


def _clamped_erf(x: Value) -> Value:
    return _with_sign(erf_of_size(step("smaller", 4.0, abs(x)).named("a")), x)


CLAMPED = {
    own.name: replace(own, program=routine(clamped).program)
    for own, clamped in (
        (poly_exp, _clamped_exp),
        (poly_expm1, _clamped_expm1),
        (poly_tanh, _clamped_tanh),
        (poly_erf, _clamped_erf),
    )
}
"""By the name of the routine that each stands for."""


@routine
def exp_nonpositive(x: Value) -> Value:
    """exp(x) = 2^k * exp(r), with r = x - k ln(2), for x <= 0. Adding about 1.5 * 2^23 rounds to a
    whole k. The coefficients give exp(r) / 2^63, so that one factor reaches the subnormals.
    """
    biased, r = reduced(step("larger", -128.0, x).named("within"), F32.bias + 63)
    return horner(r, [c * 2.0**-63 for c in _EXP]) * from_bits(to_bits(biased) << 23)


@routine
def one_plus_exp_neg(x: Value) -> Value:
    """1 + exp(-x) = 1 + 2^k * exp(-r), with r = x + k ln(2). Adding about 1.5 * 2^23 rounds to a
    whole k. The coefficients give 2 exp(-r), as 2^128 is no float. The last product is exact.
    """
    biased, r = reduced(_within(-89.0, x, 20.0), F32.bias - 1, sign=-1)
    doubled = horner(r, [2 * c * (-1) ** at for at, c in enumerate(_EXP)])
    return muladd(doubled, from_bits(to_bits(biased) << 23), 1.0)


@routine
def expm1_nonpositive(x: Value) -> Value:
    """expm1(x) = s * expm1(r) - (1 - s), with r = x - k ln(2) and s = 2^k, for x <= 0. The error of
    r fades with s, so one part of ln(2) is enough. The order of the signs keeps -0.
    """
    within = step("larger", -18.0, x).named("within")
    biased = muladd(within, LOG2_E, ROUNDER + F32.bias).named("biased")
    r = muladd(biased - (ROUNDER + F32.bias), -LN2, within).named("r")
    s = from_bits(to_bits(biased) << 23).named("s")
    return muladd(s * r, horner(r, (*COEFFICIENTS["expm1"], 1.0)), -(1.0 - s))


SPECIAL_CASES = (exp_nonpositive, one_plus_exp_neg, expm1_nonpositive)


def shortened(program: Program) -> Program:
    """With one of `SPECIAL_CASES` wherever it can stand for `exp` or `expm1`."""
    steps = [*program.steps]
    uses = Counter([*program.results, *(arg for each in steps for arg in each.args)])
    for at, each in enumerate(program.steps):
        if each.op in ("exp", "expm1") and (
            _is_nonpositive(program, each.args[0]) or _is_guarded(program, at)
        ):
            steps[at] = replace(each, op=f"{each.op}_nonpositive")
        for one, power in (each.args, each.args[::-1]) if each.op == "add" else ():
            is_alone = steps[power].op == "exp" and uses[power] == 1
            exponent = steps[steps[power].args[0]] if is_alone else None
            if exponent and exponent.op == "neg" and _constant(steps[one]) == 1:
                steps[at] = Instruction(one_plus_exp_neg.name, exponent.args)
    return part(replace(program, steps=tuple(steps)), program.results)


def _constant(each: Instruction) -> float | None:
    """A parameter counts as none, since a reader may change its value in the listing."""
    return each.value if each.op == "const" and not each.name else None


def _is_nonpositive(program: Program, at: int) -> bool:
    """Whether it is a size or a square, negated or times a negative constant."""
    each = program.steps[at]
    operands = [program.steps[arg] for arg in each.args]
    has_size = any(o.op == "abs" or (o.op == "mul" and o.args[0] == o.args[1]) for o in operands)
    negates = each.op == "mul" and any((_constant(o) or 0) < 0 for o in operands)
    return has_size and (negates or each.op == "neg")


def _is_guarded(program: Program, call: int) -> bool:
    """Whether choices leave the call's value out of all results where its operand is positive."""
    steps, needed = program.steps, set(program.results)
    for at in range(len(steps) - 1, call, -1):
        test = steps[steps[at].args[0]] if steps[at].op == "sel" else None
        unused = None
        if test and test.op in _BRANCH_UP_TO_0 and test.args[0] == steps[call].args[0]:
            unused = _BRANCH_UP_TO_0[test.op] if _constant(steps[test.args[1]]) == 0 else None
        if at in needed:
            needed.update(arg for place, arg in enumerate(steps[at].args) if place != unused)
    return call not in needed
