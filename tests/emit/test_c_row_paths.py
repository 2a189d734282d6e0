"""A row has the same bits on each path of C's vectors, and no path leaves its arrays."""

import functools
import platform
import subprocess
import tempfile
from pathlib import Path

import pytest

from kernel_builds import available, entry_of, program, tools_environment
from opatlas.emit.registry import BACKENDS
from opatlas.expr.signature import Kernel
from opatlas.formats.dtypes import BF16, E5M2, F16, F32
from opatlas.listings import ListingRequest, listing_of

pytestmark = pytest.mark.skipif(platform.machine() != "x86_64", reason="has x86-64's flags")

SOFTMAX = "let(e, call(exp, sub(a, row_max(a))), mul(b, div(e, row_sum(e))))"
THREE_SUMS = "mul(a, row_sum(div(b, row_sum(mul(b, sub(a, row_sum(a)))))))"
NEIGHBOURS = "add(mul(swap_pairs(a), col), row_sum(mul(a, b)))"
TERMS = [
    (SOFTMAX, F32),
    (THREE_SUMS, F16),
    (NEIGHBOURS, F32),
    (NEIGHBOURS, BF16),
    ("sub(call(round, swap_halves(a)), row_max(mul(a, b)))", BF16),
    ("div(a, row_max(b))", E5M2),
    ({"output": "add(a, a)", "second": "div(a, row_max(a))"}, BF16),
]
ONE_AND_INFINITY = {
    F32: "0x3f800000, 0x7f800000",
    F16: "0x3c00, 0x7c00",
    BF16: "0x3f80, 0x7f80",
    E5M2: "0x3c, 0x7c",
}
ARM = "aarch64-linux-gnu-gcc"
FUSED, UNFUSED = (f"gcc -march={cpu} -DOPATLAS_PLAIN_C" for cpu in ("haswell", "x86-64"))
PATHS = {
    "gcc -march=skylake-avx512": (FUSED, "avx512vl"),
    "gcc -march=haswell": (FUSED, "avx2"),
    "clang -march=haswell": (FUSED, "avx2"),
    f"{ARM} -static": (FUSED, "avx2"),
    "gcc -march=x86-64": (UNFUSED, "sse2"),
}
"""For each command, one that takes a value at a time, and what the two need of this CPU."""


@functools.cache
def source():
    requests, kernels = [], []
    for k, (term, own) in enumerate(TERMS):
        dtype = own if own.size > 1 else F32
        fields = {} if own == dtype else {"dtypes": dict.fromkeys(("a", "b", "output"), own)}
        inputs = ("a", "b") if isinstance(term, str) else ("a",)  # three arrays in all
        entry = entry_of(term, id=f"op{k}", shape="row", inputs=inputs, **fields)
        requests.append(ListingRequest(entry, dtype, kernels=(Kernel.FORWARD,)))
        kernels.append(f"F(op{k}_forward_{dtype}, {own.size}, {ONE_AND_INFINITY[own]})")
    listing = listing_of(requests, BACKENDS["c"]).source
    files = ("fenced.h", "rows_driver.c")
    driver = "".join(Path(__file__).with_name(name).read_text("utf-8") for name in files)
    return f"{listing}#define KERNELS(F) {' '.join(kernels)}\n{driver}"


@functools.cache
def hashes(command):
    name, *flags = command.split()
    emulator = [available(program, "qemu-aarch64")] if name == ARM else []
    with tempfile.TemporaryDirectory() as folder:
        driver = Path(folder, "driver")
        words = [available(program, name), "-O1", *flags, "-xc", "-", "-o", driver, "-lm"]
        subprocess.run(words, input=source(), env=tools_environment(), text=True, check=True)
        return subprocess.check_output([*emulator, driver], text=True).splitlines()


@pytest.mark.parametrize("command", PATHS)
def test_every_length_gives_the_bits_of_single_values(command):
    plain, feature = PATHS[command]
    if feature not in Path("/proc/cpuinfo").read_text("utf-8").split():
        pytest.skip(f"this CPU has no {feature}")
    assert len(hashes(command)) == len(TERMS)
    assert hashes(command) == hashes(plain)
