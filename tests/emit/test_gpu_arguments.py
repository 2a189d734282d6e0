"""Scalars, own dtypes, groups, pairs, columns' gradients and blocks in the languages for GPUs.

Each kernel is held to the C listing of its term, which other tests hold to outside truths. CUDA
runs in the host shim, OpenCL on the CPU, and Triton in its interpreter.
"""

import contextlib
import functools
import re
from dataclasses import replace

import numpy as np
import pytest

from kernel_builds import build, entry_of, machine_code, shipped, sources_for
from opatlas.emit.opencl import EXACT_DIVISION
from opatlas.emit.registry import BACKENDS
from opatlas.expr.signature import Kernel, Role
from opatlas.formats.dtypes import BF16, E2M1, E4M3, E5M2, F16, F32, F64, I8, I16, U8
from opatlas.formats.numerics import encode, to_f64
from opatlas.listings import ListingRequest, listing
from opatlas.runtime.c import CRunner
from opatlas.runtime.runner import KernelCall, Pointer

GPU_BACKENDS = ["cuda_c", "opencl_c", "triton"]
MARGIN = 64
"""Bytes before and after each array, which no kernel may change."""
EDGES = [0.0, -0.0, 1e-40, 2.5, 464.0, 61440.0, 1 + 2**-8 + 2**-40, 3e38, np.inf, -np.inf, np.nan]

# What no shipped op has: pairs with a reduction and a column, and narrow dtypes along a row.
PAIRED = entry_of(
    {
        "output": "mul(add(mul(swap_pairs(x), w), col), row_max(x))",
        "total": "row_sum(mul(x, u))",
    },
    id="paired",
    shape="row",
    inputs=("x", "u"),
    columns=("w",),
    dtypes={"u": E4M3, "w": F16, "total": BF16},
)
# Its length is no power of two, a thread takes several chunks, and the fields are misaligned.
RAGGED = entry_of(
    {
        "codes": "cast(e2m1, div(sub(x, mean), scales))",
        "signs": "cast(i8, call(copysign, col, x))",
        "mean": "div(row_sum(x), cols)",
        "scales": "div(row_max(call(abs, x)), const(3))",
    },
    id="ragged",
    block=202,
    dtypes={"codes": E2M1, "signs": I8, "mean": F32, "scales": BF16},
    layout=replace(shipped().find("q4_0").layout, blocks=("codes", "mean", "signs", "scales")),
    dequantize="add(add(mul(codes, scales), mean), signs)",
)
ABSMEAN = entry_of(
    {"codes": "cast(i16, div(x, scales))", "scales": "div(row_sum(call(abs, x)), cols)"},
    id="absmean",
    block="row",
    dtypes={"codes": I16, "scales": E5M2},
    dequantize="mul(codes, scales)",
)
OWN = {entry.id: entry for entry in (PAIRED, RAGGED, ABSMEAN)}
CASES = {
    "adamw": (BF16, (1031,)),
    "elu_runtime": (F16, (1031,)),
    "to_e5m2": (BF16, (1031,)),
    "to_bf16": (F64, (1031,)),
    "add_rms_norm": (F32, (9, 1100)),
    "causal_softmax": (F32, (6, 21, 3)),
    "cross_entropy": (F16, (7, 13)),
    "rope_half": (BF16, (6, 44, 2)),
    "rope_interleaved": (F32, (6, 22, 3)),
    "paired": (F32, (9, 70)),
    "absmean": (F32, (3, 1100)),
    "mxfp4": (BF16, (37, 32)),
    "nvfp4": (F32, (67, 16)),
    "q4_0": (F16, (37, 32)),
    "ragged": (F32, (5, 202)),
}


@functools.cache
def entry_named(op):
    entry = OWN.get(op) or shipped().find(op.removesuffix("_runtime"))
    return entry.as_runtime() if op.endswith("_runtime") else entry


def cases_of(backend):
    return {op: c for op, c in CASES.items() if c[0].name in BACKENDS[backend].emitter.types}


@functools.cache
def sources_of(backend):
    requests = [
        ListingRequest(entry_named(op), dtype) for op, (dtype, _) in cases_of(backend).items()
    ]
    return sources_for(backend, requests)


@functools.cache
def module_of(backend):
    """One build for all the cases."""
    if backend == "c":  # its results do not depend on the optimiser, which would take seconds
        flags = [flag for flag in BACKENDS["c"].flags if flag != "-march=native"]
        return CRunner((*flags, "-O0")).build(sources_of(backend))
    return build(backend, sources_of(backend))


def contents(arg, signature, dtype, sizes, rng):
    """An array's bytes. Casts and blocks are to be exact, so they get the hard values too."""
    own, count = arg.dtype or dtype, arg.nbytes(dtype, sizes)
    if arg.role is Role.WRITTEN or signature.kernel is Kernel.DEQUANTIZE:
        return rng.integers(0, 256, count, np.uint8)
    values = rng.normal(0, 2, count // own.size)
    if not own.is_float:
        values = rng.integers(-1, sizes[1] + 1, values.size)
    elif signature.block or len(signature.reads) == 1 == len(sizes):
        values[: 3 * 37 * len(EDGES) : 3 * 37] = EDGES[: -(-values.size // (3 * 37))]
        values[-sizes[-1] // 8 :] = 0
    return encode(values, own).view(np.uint8)


def called(module, entry, dtype, kernel, sizes, skew=0, given=None, **launch):
    """Each array's bytes after a call, with its margins. `skew` misaligns them by an element."""
    signature, rng = entry.signature(kernel), np.random.default_rng(0)
    memories, pointers = [], []
    for arg in signature.arrays:
        size, data = (arg.dtype or dtype).size, contents(arg, signature, dtype, sizes, rng)
        room = np.full(data.size + 4 * MARGIN, 0xA5, np.uint8)
        memory = room[-room.ctypes.data % MARGIN + skew * size :][: data.size + 2 * MARGIN]
        memory[MARGIN:-MARGIN] = data
        memories.append(memory)
        pointers.append(Pointer(memory.view(f"u{size}"), MARGIN // size))
    real = np.dtype(dtype.compute.numpy_name).type
    scalars = [real(entry.params[name] * 0.75) for name in signature.scalars]
    given = given or signature.size_values(sizes)
    symbol = kernel.symbol(entry.id, dtype)
    module.call(KernelCall.of(symbol, signature, pointers, given, scalars, **launch))
    return memories


def assert_same(got, expected, entry, dtype, kernel, sizes):
    signature = entry.signature(kernel)
    is_exact = signature.block or entry.cast_to
    for arg, *both in zip(signature.arrays, got, expected, strict=True):
        said = f"{arg.name} of {kernel}"
        assert (both[0][:MARGIN] == 0xA5).all() and (both[0][-MARGIN:] == 0xA5).all(), said
        both, at = [each[MARGIN:-MARGIN] for each in both], 0
        for field in arg.fields or [arg]:
            own, width = field.dtype or dtype, field.nbytes(dtype, sizes)
            width //= sizes[0] if arg.fields else 1
            rows = [each.reshape(sizes[0] if arg.fields else 1, -1) for each in both]
            codes = [each[:, at : at + width].copy().view(f"u{own.size}") for each in rows]
            a, b = (to_f64(each, U8 if own.bits == 4 else own) for each in codes)
            at += width
            if is_exact:  # but for the sign and the payload of a NaN
                assert (np.isnan(a) & np.isnan(b) | (codes[0] == codes[1])).all(), said
            else:
                close = max(2.0**-own.mantissa_bits, 2e-5) if own.is_float else 0
                np.testing.assert_allclose(a, b, close, close, err_msg=said)


def kernels_in(entry):
    return [kernel for kernel in entry.kernels if entry.offers(kernel)]


@pytest.mark.parametrize(("backend", "op"), [(b, op) for b in GPU_BACKENDS for op in cases_of(b)])
def test_a_kernel_gives_what_c_gives_however_it_is_aligned_and_launched(backend, op):
    entry, (dtype, sizes) = entry_named(op), CASES[op]
    for kernel in kernels_in(entry):
        call = entry, dtype, kernel, sizes
        got = called(module_of(backend), *call)
        assert_same(got, called(module_of("c"), *call), *call)
        again = called(module_of(backend), *call, skew=1, per_thread=97, per_block=3)
        assert all(map(np.array_equal, got, again)), kernel


@pytest.mark.parametrize("backend", GPU_BACKENDS)
@pytest.mark.parametrize(
    ("op", "given"),
    [
        ("rope_half", (6, 43, 2)),
        ("rope_half", (6, 44, 0)),
        ("causal_softmax", (6, 21, 4)),
        ("paired", (9, 69)),
        ("q4_0", (33,)),
    ],
    ids=str,
)
def test_sizes_that_break_the_contract_change_nothing(backend, op, given):
    entry, (dtype, sizes) = entry_named(op), CASES[op]
    sizes = (*sizes[:2], 1) if given[2:] else sizes
    for kernel in kernels_in(entry):
        call = entry, dtype, kernel, sizes
        raises = backend == "triton"
        with pytest.raises(ValueError, match="must") if raises else contextlib.nullcontext():
            got = called(module_of(backend), *call, given=given)
            untouched = called(module_of("c"), *call, given=(0,) * len(given))
            assert all(map(np.array_equal, got, untouched)), kernel


def test_cuda_moves_128_bits_at_once_and_has_no_spill_and_no_atomic():
    for name, code in machine_code(sources_of("cuda_c")).items():
        assert not re.search(r"\b(LDL|STL|ATOM\w*|RED)\b", code), name
        if not name.startswith("ragged") and not name.endswith("_finish"):
            assert re.search(r"(LDG|STG)\.E\.128", code), name


def test_an_opencl_block_format_asks_for_exact_division_and_gets_it():
    source = listing(shipped().find("q8_0"), BACKENDS["opencl_c"], F32).source
    assert re.search(f"clBuildProgram.*{EXACT_DIVISION}", source)
    module = module_of("opencl_c")
    options = module.cl.program_build_info.OPTIONS
    assert EXACT_DIVISION in module.program.get_build_info(module.queue.device, options)
