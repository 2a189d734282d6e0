"""Under a user's own flags, a C listing gives the bits that were measured or does not compile."""

import functools
import platform
import re
import subprocess

import numpy as np
import pytest

from kernel_builds import available, entry_of, inputs_of, program, shipped, tools_environment
from opatlas.emit.registry import BACKENDS
from opatlas.expr.signature import Kernel
from opatlas.formats.dtypes import F32, dtype_named
from opatlas.formats.numerics import encode, same_bits
from opatlas.listings import ListingRequest, listing, listing_of
from opatlas.runtime.host import load_library
from opatlas.subjects.compiled import emitted_kernel

pytestmark = pytest.mark.skipif(platform.machine() != "x86_64", reason="has x86-64's flags")

C = BACKENDS["c"]
ARM = "clang --target=aarch64-linux-gnu"
FAST = [
    "-ffast-math",
    "-Ofast",
    "-ffast-math -fno-finite-math-only",
    "-funsafe-math-optimizations",
    "-fassociative-math -fno-signed-zeros -fno-trapping-math",
    "-freciprocal-math",
    "-ffinite-math-only",
    "-fno-signed-zeros",
]
REFUSED = [
    *(f"{compiler} {flags}" for compiler in ("gcc", "clang") for flags in FAST),
    "gcc -xc++ -fno-signed-zeros",
    "gcc -O0 -funsafe-math-optimizations",
    "gcc -std=gnu11 -mfpmath=387",
    "gcc -std=c11 -mfpmath=387",
    "clang -fno-honor-nans",
    "clang -fno-honor-infinities",
    "clang -mfma -ffp-contract=fast",
    f"{ARM} -funsafe-math-optimizations",
    f"{ARM} -ffp-contract=fast",
]
# It rounds by way of a constant, divides, and has a product that could be fused with a sum.
PROBE = entry_of("add(mul(call(exp, var), var), div(var, const(3)))")
OWN = "float own(float a, float b, float c) { return a * b + c; }\n"


def cc(command, source, *options):
    name, *flags = command.split()
    words = [available(program, name), "-xc", "-O2", *flags, "-", *options]
    return subprocess.run(
        words, input=source, env=tools_environment(), text=True, capture_output=True
    )


def source_of(op, dtype=F32):
    return listing(shipped().find(op), C, dtype).source


@pytest.mark.parametrize("command", REFUSED)
def test_flags_that_would_change_results_are_refused_and_the_advice_works(command, tmp_path):
    output = ["-c", "-o", tmp_path / "k.o"]
    done = cc(command, source_of("neg"), *output)
    assert done.returncode != 0
    advice = re.search(r"error: .*: add ((?:-\S+ ?)+)", done.stderr)[1].rstrip('" ')
    done = cc(f"{command} {advice} -Wall -Wextra", source_of("neg"), *output)
    assert done.returncode == 0, done.stderr
    assert "<stdin>" not in done.stderr


def test_msvcs_fast_math_is_refused_by_its_macro():
    assert "use /fp:precise" in cc("gcc -D_M_FP_FAST", source_of("neg"), "-E").stderr


def test_every_kind_of_float_listing_refuses_and_one_of_integers_does_not():
    integers = ListingRequest(shipped().find("neg"), dtype_named("i32"))
    both = listing_of([integers, ListingRequest(shipped().find("neg"), F32)], C).source
    for source in (source_of("softmax"), source_of("neg", dtype_named("e4m3")), both):
        assert "Fast math" in cc("gcc -Ofast", source, "-fsyntax-only").stderr
    assert cc("gcc -Ofast", listing_of([integers], C).source, "-fsyntax-only").returncode == 0


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    special = [0.0, -0.0, 1.04, 3e38, np.inf, -np.inf, np.nan]
    values = encode(np.concatenate([special, np.random.default_rng(0).normal(0, 3, 500)]), F32)

    @functools.cache
    def under(command):
        path = tmp_path_factory.mktemp("flags") / "k.so"
        # Linked apart, as a library that is linked with fast math changes the process's float mode.
        done = cc(command, listing(PROBE, C, F32).source, "-fPIC", "-c", "-o", f"{path}.o")
        assert done.returncode == 0, done.stderr
        subprocess.run(["cc", "-shared", f"{path}.o", "-o", path, "-lm"], check=True)
        kernel = emitted_kernel(load_library(path), PROBE, F32, Kernel.FORWARD)
        return kernel.run(inputs_of(F32, values))

    return under


@pytest.mark.parametrize(
    "command",
    [
        "gcc -O3 -march=native",
        "gcc -xc++ -march=native -ffp-contract=fast",
        "gcc -Ofast -fno-fast-math",
        "gcc -fassociative-math",
        "clang -O3 -march=native",
        "clang -ffast-math -fno-fast-math",
    ],
)
def test_other_flags_give_the_bits_of_the_headers(command, results):
    flags = [flag for flag in C.flags if flag in command or flag != "-march=native"]
    assert same_bits(results(command), results(" ".join(["gcc", *flags])), F32).all()


@pytest.mark.parametrize(
    "command", ["gcc -mfma", "gcc -mfma -xc++", "clang -mfma", ARM, "aarch64-linux-gnu-gcc"]
)
def test_no_listing_is_fused_and_the_code_after_them_still_is(command):
    source = source_of("rope") + source_of("rms_norm") + OWN
    text = cc(command, source, "-S", "-o", "-").stdout
    bodies = dict(re.findall(r"^(\w+):(.*?)\.cfi_endproc", text, re.S | re.M))
    fused = [name for name, body in bodies.items() if re.search(r"\bv?fn?m(add|sub|l[as])", body)]
    assert {"rope_forward_f32", "rms_norm_backward_f32"} <= set(bodies)
    assert [name for name in fused if "oa_refuse" not in name] in (["own"], ["_Z3ownfff"])


def test_the_windows_sdks_macros_take_no_name_of_a_listing():
    macros = "#define small char\n#define near\n#define far\n#define hyper long\n"
    named = entry_of("mul(small, sub(near, far))", inputs=("small", "near", "far"))
    source = macros + source_of("gelu") + listing(named, C, F32).source
    done = cc("gcc", source, "-fsyntax-only")
    assert done.returncode == 0, done.stderr
