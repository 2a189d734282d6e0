"""The C listings as AVX-512 machine code, in an emulator, whatever this CPU has."""

import platform
import runpy
from pathlib import Path

import pytest

from kernel_builds import available, program, shipped
from opatlas.expr.signature import Kernel
from opatlas.formats.dtypes import BF16, F32
from opatlas.listings import ListingRequest
from opatlas.runtime.c import CRunner

pytestmark = pytest.mark.skipif(platform.machine() != "x86_64", reason="it builds for x86-64")

NEGATION = """
#include <stddef.h>
void NAME(const float *x, float *y, size_t n) {
    for (size_t i = 0; i < n; i++) y[i] = -x[i];
    FAULT;
}
"""
# In this order, as a crash stops the emulator.
FAULTS = {
    "if (n == 37) y[36] = 3": "with sizes [37]: 1 results differ, first output[36]",
    "if (n == 21) y[-1] = 0": "output[-1]",
    "if (n == 5) (void)((volatile const float *)x)[n]": "with sizes [5]: it read past an array",
    "": "not run",
}


@pytest.fixture(scope="module")
def tool():
    available(program, "bochs")
    return runpy.run_path(str(Path(__file__).parents[2] / "tools" / "run_avx512.py"))


def forward(op, dtype):
    return ListingRequest(shipped().find(op), dtype, kernels=(Kernel.FORWARD,))


def test_an_elementwise_and_a_row_kernel_give_the_hosts_bits_in_512_bit_instructions(tool):
    kernels = tool["checked"]([forward("silu", BF16), forward("softmax", F32)])
    assert [kernel.faults for kernel in kernels] == [[], []]
    assert all(kernel.wide_instructions > 50 for kernel in kernels)


def test_a_wrong_result_a_stray_write_and_a_stray_read_are_each_found(tool):
    (neg,) = tool["kernels_of"](forward("neg", F32))
    names = [f"neg{at}" for at in range(len(FAULTS))]
    kernels = [tool["Checked"](name, neg.signature, neg.batches[1:40]) for name in names]
    sources = [NEGATION.replace("NAME", name) for name in names]
    host = CRunner(("-DFAULT=",)).build(sources)
    wrong = "".join(s.replace("FAULT", fault) for s, fault in zip(sources, FAULTS, strict=True))
    tool["check"](kernels, host, wrong, ["cc"])
    for kernel, words in zip(kernels, FAULTS.values(), strict=True):
        (fault,) = kernel.faults
        assert words in fault
    assert kernels[0].wide_instructions == 0  # nothing is vectorised without -O
