"""A result is no mismatch if it is the reference's true value or limit, and PyTorch loses that."""

import math

import pytest

from kernel_builds import entry_of
from opatlas.expr.signature import Kernel
from opatlas.formats.dtypes import F32, F64
from opatlas.formats.numerics import encode
from opatlas.grade.agreement import grade
from opatlas.records.record import Answer
from opatlas.records.tiers import Tier
from opatlas.samples.elements import Inputs
from opatlas.truth.yardstick import Yardstick

INF = math.inf
SQUAREPLUS = "(x + torch.sqrt(x * x + 4)) / 2"


def graded(reference, point, got, kernel=Kernel.FORWARD, dtype=F64):
    """The term is the constant `got`, so the result always equals the term's own exact value."""
    several = {"inputs": ("a", "b")} if len(point) == 2 else {}
    entry = entry_of(f"const({got})", reference, **several)
    values = [*point, 1] if kernel is Kernel.BACKWARD else point
    inputs = Inputs(dtype, tuple(encode([x], dtype) for x in values), entry.signature(kernel))
    return grade(encode([got], dtype), Yardstick(entry, inputs))


@pytest.mark.parametrize(
    ("reference", "point", "true", "kernel"),
    [
        ("x * x / x", [1e200], 1e200, Kernel.FORWARD),
        ("torch.log(1 + x.exp())", [800], 800, Kernel.FORWARD),
        ("x / (1 + x.abs())", [-INF], -1, Kernel.FORWARD),
        (SQUAREPLUS, [-INF], 0, Kernel.FORWARD),
        (SQUAREPLUS, [1e200], 1, Kernel.BACKWARD),  # PyTorch gives 0.5
        ("F.gelu(x, approximate='tanh')", [1e200], 1, Kernel.BACKWARD),
        ("F.gelu(a) * b", [-10, 1e30], -7.619853024160526e7, Kernel.FORWARD),  # and here 0
        ("F.silu(a) * b", [-INF, 0], 0, Kernel.FORWARD),
        ("torch.where(x > 0, x.sqrt(), 2 * x)", [-1], 2, Kernel.BACKWARD),
    ],
)
def test_the_true_value_passes_and_no_other(reference, point, true, kernel):
    right = graded(reference, point, true, kernel)
    assert (right.tier is not Tier.MISMATCH, right.truer) == (True, 1)
    assert right.example.matched.answer is Answer.TRUE
    assert right.truer_example.got == right.example.got
    wrong = graded(reference, point, true * 1.001 + 0.01, kernel)
    assert (wrong.tier, wrong.truer) == (Tier.MISMATCH, 0)


@pytest.mark.parametrize(
    ("reference", "point", "got"),
    [
        ("x * x", [1e200], 0),  # It really overflows.
        ("x + 0 * x.acos()", [2], 2),  # It has no value.
        ("torch.where(x > 710, inf, x)", [800], 800),
        ("torch.where(x.isinf(), 0, x.tanh())", [INF], 1),
        ("x.sin()", [INF], 0),
        ("a * b", [INF, 0], 0),
        ("a - b", [INF, INF], 0),
        ("a / b", [INF, INF], 1),
    ],
)
@pytest.mark.parametrize("dtype", [F32, F64], ids=str)
def test_a_value_that_only_the_term_has_is_a_mismatch(reference, point, got, dtype):
    assert graded(reference, point, got, dtype=dtype).tier is Tier.MISMATCH
