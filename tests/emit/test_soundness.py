"""The shipped catalog's ordinary f32 kernels give no NaN and no noise for finite inputs."""

from dataclasses import replace

import pytest

from kernel_builds import build, entry_of, kernels_of, shipped
from opatlas.emit.registry import BACKENDS
from opatlas.expr.parse import Expression, parse
from opatlas.expr.signature import Kernel
from opatlas.formats.dtypes import F32
from opatlas.listings import ListingRequest, listing_of
from opatlas.subjects.compiled import emitted_kernel
from soundness import STRIDE, breaches, is_held

HELD = [entry for entry in shipped().entries if is_held(entry)]
PYTORCHS_GRADIENT = """
    let(c, const(0.7978845608028654),
      let(t, call(tanh, mul(c, add(var, mul(const(0.044715), mul(mul(var, var), var))))),
        let(inner_slope, mul(c, add(const(1), mul(const(0.134145), mul(var, var)))),
          mul(mul(dy, const(0.5)),
            add(add(const(1), t), mul(mul(var, sub(const(1), mul(t, t))), inner_slope))))))
"""


@pytest.fixture(scope="module")
def module():
    requests = [ListingRequest(e, F32, kernels=(Kernel.FORWARD, Kernel.BACKWARD)) for e in HELD]
    return build("c", [listing_of([request], BACKENDS["c"]).source for request in requests])


@pytest.mark.parametrize("entry", HELD, ids=lambda entry: entry.id)
def test_a_shipped_kernel_keeps_both_rules(module, entry):
    assert breaches(entry, lambda kernel: emitted_kernel(module, entry, F32, kernel)) == []


def test_every_gated_op_is_held():
    assert {entry for entry in shipped().entries if entry.category.startswith("Gated")} < set(HELD)


def broken(entry, computed_as=None):
    """The oracle is slow where much is wrong, so this takes fewer inputs."""
    kernels = kernels_of(computed_as or entry, "c", [F32])
    found = breaches(entry, lambda kernel: kernels(F32, kernel), stride=STRIDE * 101)
    return {f"{kernel} {rule}" for kernel, rule, _ in found if rule != "undecided"}


@pytest.mark.parametrize(
    ("op", "due"),
    [
        ("hardswish", {"forward finite"}),
        ("squareplus", {"forward finite", "backward noise"}),
    ],
)
def test_pytorchs_formula_breaks_them(op, due):
    _, pytorchs = shipped().find(op).formulations()
    assert broken(pytorchs) == due


@pytest.mark.parametrize(("factor", "due"), [(1.0, set()), (1 + 2.0**-23, {"forward noise"})])
def test_tanhshrink_as_printed_is_noise_once_tanh_is_a_step_too_large(factor, due):
    """The listings' tanh is never above a small x, which no math library promises."""
    entry = entry_of("sub(var, call(tanh, var))", "F.tanhshrink(x)", grad_expr=False)
    assert broken(entry, entry_of(f"sub(var, mul(const({factor}), call(tanh, var)))")) == due


def test_pytorchs_gradient_of_the_tanh_gelu_breaks_them():
    gradient = Expression("", parse(PYTORCHS_GRADIENT, {}, allow_dy=True).term)
    assert broken(replace(shipped().find("gelu_tanh"), grad_expr=gradient)) == {"backward finite"}


def test_a_gated_op_meets_the_largest_up():
    term = "mul(mul(gate, up), div(const(1), add(const(1), call(exp, neg(gate)))))"
    entry = entry_of(term, "F.silu(gate) * up", inputs=("gate", "up"), grad_expr=False)
    assert broken(entry) == {"forward finite"}


@pytest.mark.parametrize(("shift", "due"), [(2.0**-11, set()), (2.0**-7, {"forward noise"})])
def test_the_wrong_sign_is_allowed_beside_a_root_and_no_farther(shift, due):
    entry = entry_of("sub(var, const(1.5))", "x - 1.5", grad_expr=False)
    kernels = kernels_of(entry_of(f"sub(var, const({1.5 * (1 + shift)}))"), "c", [F32])
    found = breaches(entry, lambda kernel: kernels(F32, kernel))
    assert {f"{kernel} {rule}" for kernel, rule, _ in found} == due
