import pickle

import numpy as np
import pytest

from opatlas.expr.derivative import derivative
from opatlas.expr.evaluate import evaluate
from opatlas.expr.lower import lower
from opatlas.expr.parse import parse
from opatlas.expr.term import Input, apply
from opatlas.formats.dtypes import BF16, F32, F64, I8, I32, U8
from opatlas.unsupported import UnsupportedError


def term(text):
    return parse(text).term


def ops(text, dtype=F32):
    return [step.op for step in lower(term(text), dtype).steps]


def test_equal_subterms_are_computed_once():
    assert ops("add(call(exp, var), call(exp, var))") == ["input", "exp", "add"]


def test_several_terms_share_their_steps():
    texts = ["neg(call(exp, var))", "call(exp, var)", "neg(call(exp, var))"]
    program = lower([term(text) for text in texts], F32)
    assert [step.op for step in program.steps] == ["input", "exp", "neg"]
    assert program.results == (2, 1, 2)


def test_the_derivative_is_taken_for_the_named_input():
    quotient = apply("div", Input("a"), Input("b"))
    at = {"a": [3.0, 6.0], "b": 2.0, "dy": 4.0}
    slopes = [evaluate(derivative(quotient, leaf), at).tolist() for leaf in "abc"]
    assert slopes == [[2, 2], [-3, -6], [0, 0]]


def test_the_two_zeros_are_not_equal_subterms():
    assert ops("sel(gt(var, const(0.0)), const(0.0), const(-0.0))").count("const") == 2


def test_constants_are_rounded_to_the_type_that_computes():
    text = "add(mul(var, const(0.1)), const(1e300))"
    assert list(lower(term(text), BF16).constants) == [float(np.float32(0.1)), np.inf]
    assert list(lower(term(text), F64).constants) == [0.1, 1e300]


@pytest.mark.parametrize(
    ("text", "dtype", "cause"),
    [
        ("call(exp, var)", I32, "exp"),
        ("mul(var, const(0.5))", I32, "0.5"),
        ("add(var, const(-1))", U8, "-1"),
        ("add(var, const(128))", I8, "128"),
        ("add(var, const(inf))", I32, "inf"),
    ],
)
def test_a_term_without_a_meaning_on_integers_says_why(text, dtype, cause):
    with pytest.raises(UnsupportedError, match=cause):
        lower(term(text), dtype)


def test_a_branch_that_is_not_taken_cannot_spoil_the_gradient():
    gradient = derivative(term("sel(gt(var, const(0.0)), var, call(expm1, var))"))
    assert list(evaluate(gradient, {"var": [89.0, np.inf], "dy": 2.0}, F32)) == [2, 2]


def test_dy_is_carried_through_so_that_log_does_not_overflow():
    gradient = derivative(term("call(log, var)"))
    assert evaluate(gradient, {"var": 2.0**-129, "dy": 0.25}, F32) == 2.0**127


def test_the_deepest_term_can_be_differentiated_lowered_and_sent_to_a_worker():
    gradient = derivative(term("call(tanh, " * 199 + "var" + ")" * 199))
    copy = pickle.loads(pickle.dumps(gradient))
    assert lower(copy, F32) == lower(gradient, F32)
    assert evaluate(copy, {"var": 0.0}) == 1
