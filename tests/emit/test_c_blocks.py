"""What C does a block at a time: conversions of the 16-bit floats, and polynomials in stages."""

import ctypes
import platform
import subprocess

import numpy as np
import pytest

from kernel_builds import (
    available,
    entry_of,
    inputs_of,
    kernels_of,
    program,
    shipped,
    tools_environment,
)
from opatlas.emit.registry import BACKENDS
from opatlas.formats.dtypes import BF16, F16, F32
from opatlas.formats.numerics import decode, encode, same_bits
from opatlas.listings import listing

C = BACKENDS["c"]
BOTH_WAYS = """
void widen(const uint16_t *from, float *to, size_t n) {
    for (size_t i = 0; i < n; i += 128) oa_widen_DTYPE(from + i, to + i);
}
void narrow(const float *from, uint16_t *to, size_t n) {
    for (size_t i = 0; i < n; i += 128) oa_narrow_DTYPE(from + i, to + i);
}
"""
X86_PATHS = {"native": [], "f16c": ["-mno-avx512f"], "integers": ["-mno-avx512f", "-mno-f16c"]}
PATHS = X86_PATHS if platform.machine() == "x86_64" else {"native": []}


def converters(dtype, compiler, flags, folder):
    source = listing(shipped().find("sin"), C, dtype).source  # a call of libm keeps it in blocks
    source += BOTH_WAYS.replace("DTYPE", dtype.name)
    command = [available(program, compiler), *C.flags, *flags, "-shared", "-fPIC", "-xc", "-"]
    command += ["-o", folder / "k.so", "-lm"]
    subprocess.run(command, input=source, text=True, env=tools_environment(), check=True)

    def convert(name, given, element):
        result = np.zeros(len(given), element)
        pointers = (ctypes.c_void_p(array.ctypes.data) for array in (given, result))
        ctypes.CDLL(folder / "k.so")[name](*pointers, ctypes.c_size_t(len(given)))
        return result

    return convert


@pytest.mark.parametrize("compiler", ["cc", "clang"])
@pytest.mark.parametrize(("dtype", "path"), [(BF16, "native"), *((F16, path) for path in PATHS)])
def test_the_cpus_conversions_and_the_integer_ones_give_the_same_bits(
    compiler, dtype, path, tmp_path
):
    convert = converters(dtype, compiler, PATHS[path], tmp_path)
    codes = np.arange(2**16, dtype=np.uint16)
    # Every value of the type, every tie between two, and the floats to either side of those.
    step = 2 ** (22 - dtype.mantissa_bits)
    ties = np.arange(0, 2**32, step).astype(np.uint32)
    floats = np.concatenate([ties - 1, ties, ties + 1]).view(np.float32)
    with np.errstate(all="ignore"):
        widened, narrowed = decode(codes, dtype).astype(np.float32), encode(floats, dtype)
    if dtype == BF16:  # a block of floats has the even elements first
        widened = widened.reshape(-1, 64, 2).transpose(0, 2, 1).ravel()
        narrowed = narrowed.reshape(-1, 2, 64).transpose(0, 2, 1).ravel()
    assert same_bits(convert("widen", codes, np.uint32), widened.view(np.uint32), F32).all()
    assert same_bits(convert("narrow", floats, np.uint16), narrowed, dtype).all()


def test_stages_give_the_bits_of_the_whole_function():
    term = "let(e, call(exp, var), add(call(log1p, e), mul(call(tanh, call(erf, var)), e)))"
    entry = entry_of(term)
    assert "stage2[k] = " in listing(entry, C, F32).source
    x = np.random.default_rng(0).integers(0, 2**32, 12_845).astype(np.uint32)
    x[::2] = encode(np.linspace(-20, 20, len(x[::2])), F32)
    staged, whole = (kernels_of(entry, b, [F32])(F32) for b in ("c", "llvm_ir"))
    assert same_bits(staged.run(inputs_of(F32, x)), whole.run(inputs_of(F32, x)), F32).all()
