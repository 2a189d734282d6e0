"""The shipped `precise` terms, computed by NumPy. Each build runs their kernels."""

from dataclasses import replace

import numpy as np
import pytest

from kernels import build, shipped
from opatlas.emit.registry import BACKENDS
from opatlas.expr.evaluate import evaluate
from opatlas.expr.signature import Kernel
from opatlas.formats.dtypes import F32
from opatlas.formats.numerics import decode, encode
from opatlas.listings import precise_listing
from opatlas.measure.precise.plan import offered
from opatlas.measure.precise.standard import standards
from opatlas.subjects.compiled import CompiledKernel
from opatlas.yardstick.inputs import Inputs


def breaches(entry, computed, kernel):
    found = []
    for standard in standards(entry, F32, kernel, None):
        terms, leaves = computed.results(standard.inputs.signature), standard.inputs.leaves
        found += standard.breaches(encode(np.hstack([evaluate(t, leaves) for t in terms]), F32))
    return found


@pytest.mark.parametrize("entry", offered(shipped().entries), ids=lambda entry: entry.id)
def test_the_terms_meet_the_standard(entry):
    for kernel in (Kernel.FORWARD, Kernel.BACKWARD)[: 1 + entry.differentiable]:
        assert breaches(entry, entry.as_precise(), kernel) == []


# NumPy's functions have 53 bits, and so cannot show why logaddexp has a term. The next test does.
@pytest.mark.parametrize(
    "entry",
    [entry for entry in shipped().entries if entry.precise and entry.id != "logaddexp"],
    ids=lambda entry: entry.id,
)
def test_a_precise_term_is_given_only_where_the_main_one_fails(entry):
    given = {Kernel.FORWARD: entry.precise.op_expr, Kernel.BACKWARD: entry.precise.grad_expr}
    assert all(breaches(entry, entry, kernel) for kernel, term in given.items() if term)


@pytest.mark.parametrize(
    ("op", "operands", "exact"),
    [
        ("bce_with_logits", (-40, 1e-17), 4.0424835e-16),
        ("lerp", (1, -(2.0**60), 2.0**-60), -(2.0**-60)),
        ("logaddexp", (np.log(0.3), np.log(0.7)), -4.610900893e-10),
    ],
)
def test_a_kernel_keeps_the_digits_that_its_main_term_cancels(op, operands, exact):
    def error(entry):
        module = build("c", [precise_listing(entry, BACKENDS["c"], F32).source])
        signature = entry.signature(Kernel.FORWARD)
        kernel = CompiledKernel(module, f"{op}_precise_forward_f32", signature)
        inputs = Inputs(F32, tuple(encode([value], F32) for value in operands), signature)
        return abs(float(decode(kernel.run(inputs), F32)[0]) / exact - 1)

    entry = shipped().find(op)
    assert error(entry) < 2**-23 < error(replace(entry, precise=None))
