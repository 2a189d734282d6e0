"""Listings of ops over a row, in shapes that the shipped ones lack, built and run."""

import functools
import itertools
import platform
import re
import subprocess
from dataclasses import replace

import numpy as np
import pytest

from kernel_builds import (
    LISTING_BACKENDS,
    available,
    build,
    entry_of,
    kernels_of,
    program,
    sources_for,
    tools_environment,
)
from opatlas.catalog.fields import input_fault
from opatlas.emit.registry import BACKENDS
from opatlas.expr.primitives import PRIMITIVES
from opatlas.expr.signature import LISTED_KERNELS, ROW_SIZES, Kernel
from opatlas.formats.dtypes import BF16, F16, F32
from opatlas.formats.numerics import encode, to_f64
from opatlas.grade.rows import Graded
from opatlas.listings import ListingRequest, listing, listing_of
from opatlas.records.row_kinds import RowKind
from opatlas.records.tiers import Tier
from opatlas.runtime import opencl
from opatlas.runtime.c import CRunner
from opatlas.runtime.runner import KernelCall, Pointer
from opatlas.samples.row_sample import rows_of
from opatlas.subjects.compiled import emitted_kernel
from opatlas.truth.row_yardstick import RowYardstick

SUM = "x.sum(-1, True)"
SHAPES = {
    "no reduction": ("mul(x, w)", "x * w", {"columns": ("w",)}),
    "two rows": (
        "sub(mul(x, y), row_max(add(x, y)))",
        "x * y - (x + y).amax(-1, True)",
        {"inputs": ("x", "y")},
    ),
    "a sum of no array": ("mul(x, row_sum(const(0.25)))", "x * (cols * 0.25)", {}),
    "a gradient of no array": ("call(floor, x)", "x.floor()", {}),
    "a choice for each row": (
        "let(s, row_sum(x), sel(gt(s, const(c)), mul(x, s), div(s, const(c))))",
        f"torch.where({SUM} > c, x * {SUM}, {SUM} / c + 0 * x)",
        {"params": {"c": 0.5}},
    ),
}


def row_entry(term, reference=None, **fields):
    return entry_of(term, reference, shape="row", **fields)


SHAPED = {
    shape: row_entry(term, reference, id=f"shape{at}", **fields)
    for at, (shape, (term, reference, fields)) in enumerate(SHAPES.items())
}
SUMS = row_entry("call(fmax, x, row_sum(x))", id="sums", grad_expr=False)
MAXIMA = row_entry("sel(eq(x, x), row_max(x), x)", id="maxima", grad_expr=False)


@functools.cache
def module_of(backend):
    """One build for the tests that follow."""
    listed = [*itertools.product(SHAPED.values(), (F32, F16)), (SUMS, F32), (MAXIMA, F32)]
    requests = [ListingRequest(entry, dtype) for entry, dtype in listed]
    return build(backend, sources_for(backend, requests))


@pytest.mark.parametrize("backend", LISTING_BACKENDS)
@pytest.mark.parametrize("shape", SHAPES)
def test_any_term_agrees_with_pytorch(shape, backend):
    entry = SHAPED[shape]
    for dtype, kind in ((dtype, kind) for dtype in (F32, F16) for kind in LISTED_KERNELS):
        rows = rows_of(entry, dtype, kind, 133, [RowKind.NORMAL])
        kernel = emitted_kernel(module_of(backend), entry, dtype, kind)
        grade = Graded(kernel.run(rows), RowYardstick(entry, rows)).grade()
        assert grade.tier is not Tier.MISMATCH, (dtype.name, kind, grade.example)


def in_place(backend, entry, rows):
    bits = encode(np.asarray(rows), F32)
    pointers = [Pointer(bits.reshape(-1))]
    symbol = Kernel.INPLACE.symbol(entry.id, F32)
    module_of(backend).call(
        KernelCall(symbol, entry.signature(Kernel.INPLACE), pointers, bits.shape)
    )
    return to_f64(bits, F32)


def assert_long_sums_are_close(backend):
    # The rounding errors of a constant row all have one sign. One f32 accumulator is 1% off.
    cols, value = 1_000_003, float(np.float32(0.1))
    (sums,) = in_place(backend, SUMS, np.full((1, cols), value))
    assert abs(sums - cols * value).max() <= 4 * np.spacing(np.float32(cols * value))


@pytest.mark.parametrize("backend", LISTING_BACKENDS)
def test_a_long_sum_keeps_its_digits_and_an_infinite_one_stays_so(backend):
    assert_long_sums_are_close(backend)
    assert (in_place(backend, SUMS, [[1.0, np.inf, *[1.0] * 600]]) == np.inf).all()


@pytest.mark.parametrize("size", [1, 8])
def test_a_small_work_group_sums_as_well(size, monkeypatch):
    monkeypatch.setattr(opencl, "_WORK_GROUP", size)
    assert_long_sums_are_close("opencl_c")


@pytest.mark.parametrize("backend", LISTING_BACKENDS)
def test_the_maximum_finds_a_number_or_a_nan_at_any_place(backend):
    places = [0, 1, 63, 64, 130, 257, 1023, 1024, 1100]
    for lone in (-1.0, np.nan):
        rows = np.full((len(places), 1101), -2.0)
        rows[range(len(places)), places] = lone
        np.testing.assert_array_equal(in_place(backend, MAXIMA, rows), np.full(rows.shape, lone))


@pytest.mark.parametrize("backend", LISTING_BACKENDS)
def test_an_input_may_have_any_name_of_the_listing(backend):
    def named(x, w, y, v, id="probe"):
        e = f"call(exp, sub({x}, row_max({x})))"
        term = f"add(mul(div({e}, div(row_sum({e}), cols)), {w}), mul({y}, {v}))"
        return row_entry(term, id=id, inputs=(x, y), columns=(w, v), grad_expr=False)

    def words(entry):
        source = listing(entry, BACKENDS[backend], BF16).source
        return set(re.findall(BACKENDS[backend].emitter.syntax.identifier, source))

    # The words of the op's own functions and kernels, less those that the language has anyway.
    plain = ("p", "q", "u", "v")
    rivals = words(named(*plain)) - words(entry_of("mul(mul(p, q), mul(u, v))", inputs=plain))
    rivals -= {*PRIMITIVES, *ROW_SIZES, "i", "k"}
    rivals = sorted(w for w in rivals if not input_fault(w) and not w.startswith("probe"))
    assert {"count", "start"} <= set(rivals)
    names = [*plain, "p", "p_i", "i", "k", *rivals, *plain[: -len(rivals) % 4]]
    entries = [named(*names[at : at + 4], f"probe{at}") for at in range(0, len(names), 4)]
    sources = [listing(entry, BACKENDS[backend], F32).source for entry in entries]
    # What a name means does not depend on the optimiser, which takes seconds for each C listing.
    module = (
        CRunner((*BACKENDS["c"].flags, "-O0")).build(sources)
        if backend == "c"
        else build(backend, sources)
    )
    rows = rows_of(entries[0], F32, Kernel.FORWARD, 300, [RowKind.NORMAL])
    kernels = [emitted_kernel(module, entry, F32, Kernel.FORWARD) for entry in entries]
    expected = kernels[0].run(rows)
    for entry, kernel in zip(entries, kernels, strict=True):
        assert (kernel.run(rows) == expected).all(), entry.operands


SOFTMAX = "let(e, call(exp, sub(x, row_max(x))), div(e, row_sum(e)))"


@pytest.mark.parametrize("dtype", [F32, F16, BF16], ids=str)
def test_c_gives_the_same_for_terms_that_it_kept_and_those_that_it_computed_again(dtype):
    entry = row_entry(SOFTMAX, "x.softmax(-1)")
    request = ListingRequest(entry, dtype, kernels=(Kernel.FORWARD,))
    assert ("kept[8192" in listing_of([request], BACKENDS["c"]).source) == (dtype != F32)
    period = rows_of(entry, dtype, Kernel.FORWARD, 100, [RowKind.NORMAL])
    rows = replace(period, arrays=(np.tile(period.arrays[0], 95),))
    got = kernels_of(entry, "c", [dtype])(dtype, Kernel.INPLACE).run(rows)
    assert (got == np.tile(got[..., :100], 95)).all()
    assert Graded(got, RowYardstick(entry, rows)).grade().tier is not Tier.MISMATCH


@pytest.mark.parametrize(
    ("term", "may_lose_nan"),
    [
        (SOFTMAX, True),
        ("add(x, row_sum(call(exp, sub(x, row_max(x)))))", True),
        ("sub(x, row_max(x))", False),
        ("add(row_max(x), row_sum(call(fmax, x, const(0))))", False),
        ("sel(gt(x, const(0)), row_max(x), row_sum(x))", False),
    ],
)
def test_a_maximum_in_c_may_lose_a_nan_only_if_a_sum_takes_it_to_every_result(term, may_lose_nan):
    request = ListingRequest(row_entry(term), F32, kernels=(Kernel.FORWARD,))
    assert ("oa_vmax_into" not in listing_of([request], BACKENDS["c"]).source) == may_lose_nan


@pytest.mark.parametrize("compiler", ["cc -xc", "c++ -xc++", "clang -xc", "clang -xc++"])
def test_c_listings_share_a_file_with_each_other_and_with_elementwise_ones(compiler):
    entries = [
        row_entry(SOFTMAX),
        entry_of("call(exp, var)", id="elementwise"),
        row_entry("mul(x, w)", id="weighted", columns=("w",)),
        row_entry("sub(x, row_max(x))", id="shifted"),
    ]
    sources = [listing(e, BACKENDS["c"], d).source for e in entries for d in (F32, F16, BF16)]
    name, language = compiler.split()
    strict = ["-march=native", "-fsyntax-only", "-Wall", "-Wextra", "-Wshadow", "-Werror"]
    command = [available(program, name), language, *strict, "-"]
    subprocess.run(
        command, input="\n".join(sources), text=True, check=True, env=tools_environment()
    )


@pytest.mark.skipif(platform.machine() != "x86_64", reason="reads x86 instructions")
@pytest.mark.parametrize("compiler", ["cc", "clang"])
def test_c_is_vectorised_in_every_kernel(compiler):
    flags = [flag.replace("native", "x86-64-v3") for flag in BACKENDS["c"].flags]
    command = [available(program, compiler), *flags, "-S", "-o", "-", "-xc", "-"]
    source = listing(row_entry(SOFTMAX), BACKENDS["c"], BF16).source
    text = subprocess.check_output(command, input=source, text=True, env=tools_environment())
    _, *kernels = re.split(r"(?m)^probe_(?:forward|backward)\w+:", text)
    assert len(kernels) == len(LISTED_KERNELS)
    for code in kernels:  # the maximum, the exponential, the sum and the last pass
        for instruction in ("vcmp", "vfmadd", "vadd", "vdiv"):
            assert re.search(rf"{instruction}\w*ps\s.*ymm", code), instruction
