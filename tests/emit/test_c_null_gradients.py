"""In C, a null gradient skips that gradient alone."""

import ctypes
import itertools
import subprocess

import numpy as np
import pytest

from kernel_builds import entry_of, shipped
from opatlas.emit.registry import BACKENDS
from opatlas.expr.signature import Kernel
from opatlas.formats.dtypes import BF16, F16, F32
from opatlas.formats.numerics import encode
from opatlas.listings import listing

C = BACKENDS["c"]
ROWS, COLS = 2, 1100  # whole blocks, and a tail
UNWRITTEN = 0x55


def over_rows(term):
    return entry_of(term, shape="row", inputs=("a", "b"), columns=("weight",))


NORMED = over_rows("mul(mul(a, weight), row_sum(mul(b, a)))")
KEEPS_TERMS = over_rows("div(call(exp, add(a, b)), row_sum(call(exp, add(a, b))))")


@pytest.mark.parametrize(
    ("op", "dtype"),
    [
        ("rope", F32),
        ("swiglu", BF16),
        ("pow", F32),
        (NORMED, F32),
        (NORMED, F16),
        (KEEPS_TERMS, BF16),
    ],
    ids=lambda value: getattr(value, "id", str(value)),
)
def test_any_gradients_may_be_left_out(op, dtype, tmp_path):
    entry = shipped().find(op) if isinstance(op, str) else op
    source, signature = listing(entry, C, dtype).source, entry.signature(Kernel.BACKWARD)
    assert "a gradient whose pointer is null" in source
    options = ["-Wall", "-Wextra", "-Wshadow", "-Werror", "-shared", "-fPIC", "-o", "k.so", "-lm"]
    command = ["cc", *C.flags, "-O2", "-xc", "-", *options]
    subprocess.run(command, input=source, text=True, cwd=tmp_path, check=True)
    kernel = ctypes.CDLL(tmp_path / "k.so")[Kernel.BACKWARD.symbol(entry.id, dtype)]
    random = np.random.default_rng(0)
    reads = [encode(random.uniform(0.1, 1, ROWS * COLS), dtype) for _ in signature.reads]
    sizes = (ROWS, COLS) if entry.by_row else (ROWS * COLS,)

    def gradients(wanted):
        arrays = [np.full_like(reads[0], UNWRITTEN) if each else None for each in wanted]
        addresses = (None if a is None else a.ctypes.data for a in (*reads, *arrays))
        kernel(*map(ctypes.c_void_p, addresses), *map(ctypes.c_size_t, sizes))
        return arrays

    every, *others = itertools.product([True, False], repeat=len(signature.writes))
    expected = gradients(every)
    assert not (np.array(expected) == UNWRITTEN).any()
    for wanted in others:
        for got, whole in zip(gradients(wanted), expected, strict=True):
            assert got is None or (got == whole).all(), wanted
