"""Each breach of the kernel rules, made by a real kernel."""

import pytest

from kernel_builds import build, dispatch_case, entry_of
from opatlas.expr.signature import Kernel
from opatlas.formats.dtypes import F32
from opatlas.harness.subject import KernelRuleError, OutOfBoundsError
from opatlas.samples.elements import inputs_for
from opatlas.subjects.compiled import CompiledKernel

LOOP = "for (size_t i = 0; i < n; i++) y[i] = x[i];"
INPUTS = inputs_for(entry_of("var"), F32, Kernel.FORWARD)


@pytest.mark.parametrize(
    ("body", "breach", "words"),
    [
        (f"n &= ~(size_t)3; {LOOP}", KernelRuleError, "unwritten"),
        ("for (size_t i = 0; i < n; i++) if (x[i] != 2.5f) y[i] = x[i];", KernelRuleError, "2.5"),
        (
            f"n = (n + 3) & ~(size_t)3; {LOOP} if (n) y[n - 1] += 1e30f;",
            OutOfBoundsError,
            "output",
        ),
        (f"{LOOP} if ((size_t)y % 16) y[-1] = 0;", OutOfBoundsError, r"output\[-1\]"),
        (f"{LOOP} if (n) x[0] = 9;", OutOfBoundsError, r"input\[0\]"),
        (f"{LOOP} y[0] = x[0] + 0.0f * n; if (!n) y[0] = 1;", OutOfBoundsError, "n = 0"),
        (f"{LOOP} if (n % 2) y[n - 1] = -y[n - 1];", KernelRuleError, "position"),
    ],
)
def test_a_breach_is_found_and_named(body, breach, words):
    module = build("c", [f"#include <stddef.h>\nvoid k(float *x, float *y, size_t n) {{ {body} }}"])
    with pytest.raises(KernelRuleError, match=words) as caught:
        CompiledKernel(module, "k", INPUTS.signature).checked(INPUTS)
    assert caught.type is breach


def test_a_dispatch_kernel_that_touches_the_rest_of_the_arena_is_found():
    source = """kernel void unary(global float *a, ulong n, ulong x, ulong out, uint act) {
        size_t i = get_global_id(0);
        if (i < n) a[out + i] = a[x + i];
        if (i == 0) a[3] = 0;
    }"""
    with pytest.raises(KernelRuleError) as caught:
        dispatch_case(build("opencl_c", [source])).checked(INPUTS)
    assert caught.type is OutOfBoundsError
