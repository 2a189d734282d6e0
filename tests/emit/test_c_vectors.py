"""Each path of C's vector vocabulary gives the bits of plain loops over single values."""

import platform
import re
import subprocess
from pathlib import Path
from unittest.mock import patch

import pytest

from kernel_builds import available, entry_of, program, tools_environment
from opatlas.emit.c import VECTORS
from opatlas.emit.c.vectors import VECTOR_DTYPES
from opatlas.emit.registry import BACKENDS
from opatlas.expr.polynomials import POLYNOMIALS
from opatlas.expr.signature import Kernel
from opatlas.formats.dtypes import BF16, F16, F32
from opatlas.listings import ListingRequest, listing_of

pytestmark = pytest.mark.skipif(platform.machine() != "x86_64", reason="has x86-64's flags")

OF_ONE = (*POLYNOMIALS, "abs", "sqrt", "floor", "ceil", "trunc", "rint")
# Between -0 and +0, fmax and fmin may give either, so a sum takes the sign off.
TERMS = [
    *((f"sel(eq(b, const(2)), b, call({name}, a))", F32) for name in OF_ONE),
    ("add(sub(call(fmax, a, b), mul(const(0.5), call(fmin, a, b))), const(0))", F32),
    ("call(copysign, call(fma, a, b, const(3)), b)", F32),
    ("mul(b, call(tanh, call(log1p, call(exp, a))))", BF16),
    ("div(b, add(const(1), call(exp, neg(a))))", F32),
    ("sel(lt(a, const(0)), call(exp, a), call(exp, neg(call(abs, b))))", F32),
    ("sub(cast(f16, a), cast(bf16, b))", F32),
    *(("sel(is_nan(b), neg(a), sel(lt(a, b), a, b))", dtype) for dtype in (F16, BF16)),
    *(("div(a, add(b, const(1)))", dtype) for dtype in VECTOR_DTYPES),
]
INFINITY = {F32: 0x7F800000, F16: 0x7C00, BF16: 0x7F80}
ARM = "aarch64-linux-gnu-gcc"
PATHS = {
    "gcc -march=skylake-avx512": (16, "avx512vl"),
    "gcc -march=haswell": (8, "avx2"),
    "clang -march=haswell": (8, "avx2"),
    "gcc -march=haswell -DOPATLAS_PLAIN_C": (1, "avx2"),
    "gcc -march=x86-64": (4, "sse2"),
    f"{ARM} -static": (4, "sse2"),
}
"""For each command, its lanes and what it needs of this CPU."""


def source_of(terms):
    def listings(prefix):
        requests = [
            ListingRequest(
                entry_of(term, id=f"{prefix}{k}", inputs=("a", "b")), dtype, kernels=only
            )
            for k, (term, dtype) in enumerate(terms)
            for only in [(Kernel.FORWARD,)]
        ]
        return listing_of(requests, BACKENDS["c"]).source

    on_vectors = listings("ours")
    assert "static inline float" not in on_vectors
    with patch.object(VECTORS, "suit", return_value=False):
        plain = listings("theirs")
    rows = (
        f"F(ours{k}_forward_{d}, theirs{k}_forward_{d}, {d.size}, {INFINITY[d]})"
        for k, (_, d) in enumerate(terms)
    )
    files = ("fenced.h", "vectors_driver.c")
    driver = "".join(Path(__file__).with_name(name).read_text("utf-8") for name in files)
    return f"{on_vectors}{plain}#define KERNELS(F) {' '.join(rows)}\n{driver}"


@pytest.fixture(scope="module")
def source():
    return source_of(TERMS)


def run(command, source, folder):
    name, *flags = command.split()
    words = [available(program, name), "-O2", *flags, "-xc", "-", "-o", folder / "driver", "-lm"]
    subprocess.run(words, input=source, env=tools_environment(), text=True, check=True)
    emulator = [available(program, "qemu-aarch64")] if name == ARM else []
    return subprocess.run([*emulator, folder / "driver"], capture_output=True, text=True)


@pytest.mark.parametrize("command", PATHS)
def test_every_primitive_and_length_gives_the_bits_of_single_values(command, source, tmp_path):
    lanes, feature = PATHS[command]
    if feature not in Path("/proc/cpuinfo").read_text("utf-8").split():
        pytest.skip(f"this CPU has no {feature}")
    done = run(command, source, tmp_path)
    assert (done.returncode, done.stdout) == (0, f"{lanes} lanes\n")


@pytest.mark.parametrize(
    ("right", "wrong"),
    [("memcpy(&words, from, 4 * n)", "memcpy(&words, from, 16)"), ("(~first &", "(first &")],
)
def test_the_driver_would_notice_a_read_past_the_end_or_a_wrong_bit(right, wrong, tmp_path):
    source = source_of(TERMS[:1])
    assert right in source
    assert run("gcc -march=x86-64", source.replace(right, wrong), tmp_path).returncode


@pytest.mark.parametrize(
    ("term", "calls"),
    [
        ("add(call(exp, neg(a)), const(1))", {"one_plus_exp_neg"}),
        ("add(call(exp, neg(a)), const(2))", {"exp"}),
        ("let(z, call(exp, neg(a)), div(z, add(const(1), z)))", {"exp"}),
        ("call(exp, mul(mul(a, a), const(-0.5)))", {"exp_nonpositive"}),
        ("call(exp, mul(mul(a, b), const(-0.5)))", {"exp"}),
        ("call(exp, mul(call(abs, a), const(2)))", {"exp"}),
        ("sel(gt(a, const(0)), a, mul(b, call(expm1, a)))", {"expm1_nonpositive"}),
        ("sel(gt(a, const(0)), call(expm1, a), a)", {"expm1"}),
        ("sel(gt(a, const(1)), a, call(expm1, a))", {"expm1"}),
        ("sel(gt(b, const(0)), a, call(expm1, a))", {"expm1"}),
        ("let(z, call(expm1, a), add(z, sel(gt(a, const(0)), a, z)))", {"expm1"}),
    ],
)
def test_a_shorter_polynomial_is_taken_only_where_its_range_is_certain(term, calls):
    entry = entry_of(f"mul(add(a, b), {term})", inputs=("a", "b"))
    request = ListingRequest(entry, F32, kernels=(Kernel.FORWARD,))
    source = listing_of([request], BACKENDS["c"]).source
    assert {*re.findall(r"oa_vec oa_v(\w*exp\w*)\(", source)} == calls
