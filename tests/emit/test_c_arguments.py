"""The ways through C's templates that no shipped op takes, against their terms in NumPy's f64."""

import ctypes
import functools
from dataclasses import replace

import numpy as np
import pytest

from kernel_builds import build, entry_of, shipped
from opatlas.emit.registry import BACKENDS
from opatlas.expr.evaluate import interpret
from opatlas.expr.lower import lower
from opatlas.expr.signature import Extent, Kernel
from opatlas.formats.dtypes import BF16, E4M3, F16, F32, F64
from opatlas.formats.numerics import encode, to_f64
from opatlas.listings import ListingRequest, listing, listing_of
from opatlas.records.row_kinds import RowKind
from opatlas.samples.elements import Inputs
from opatlas.samples.row_sample import rows_of
from opatlas.subjects.compiled import emitted_kernel

C = BACKENDS["c"]
COLS = 1101  # whole blocks, and an odd tail


def over_rows(id, term, **fields):
    return entry_of(term, id=id, shape="row", **fields)


def masked(id, test, hidden_first):
    branches = "const(0.5), x" if hidden_first else "x, const(0.5)"
    term = f"let(z, sel({test}, {branches}), add(mul(z, row_max(z)), row_sum(z)))"
    return over_rows(id, term, scalars={"limit": 1.0}, grad_expr=False)


MASKS = [
    masked("above", "gt(col, const(limit))", hidden_first=True),
    masked("onward", "le(const(limit), col)", hidden_first=True),
    masked("below", "lt(col, const(limit))", hidden_first=False),
    masked("up_to", "ge(const(limit), col)", hidden_first=False),
]
PICKED = over_rows(
    "picked",
    "add(row_sum(sel(eq(const(limit), col), mul(x, col), const(0))), row_max(x))",
    scalars={"limit": 1.0},
    grad_expr=False,
)
OTHERS = [
    (over_rows("halves", "mul(mul(swap_halves(x), w), row_max(x))", columns=("w",)), F16),
    (over_rows("neighbours", "add(mul(swap_pairs(x), w), col)", columns=("w",)), F16),
    (over_rows("both", {"output": "mul(x, row_max(x))", "twice": "add(x, x)"}), BF16),
    (
        entry_of(
            {"output": "mul(call(sin, a), b)", "narrow": "mul(a, const(k))"},
            id="mixed",
            inputs=("a", "b"),
            dtypes={"b": F16, "narrow": E4M3},
            scalars={"k": 3.0},
            inplace={"output": "a"},
        ),
        BF16,
    ),
]
NORM, LOSS = shipped().find("layer_norm"), shipped().find("cross_entropy")


@functools.cache
def module():
    """One build for all the tests."""
    requests = [ListingRequest(entry, F32) for entry in (*MASKS, PICKED)]
    requests += [ListingRequest(entry, dtype) for entry, dtype in OTHERS]
    requests += [
        ListingRequest(NORM, F32, kernels=(Kernel.BACKWARD_FULL,)),
        ListingRequest(LOSS, F32),
    ]
    return build("c", [listing_of(requests, C).source])


def assert_gives_its_terms(entry, batch, kernel):
    subject = emitted_kernel(module(), entry, batch.dtype, kernel)
    got, signature = subject.observe(batch), batch.signature
    terms = interpret(lower(batch.bound(entry).results(signature), F64), batch.leaves)
    for arg, expected in zip(signature.results, terms, strict=True):
        own = arg.dtype or batch.dtype
        if arg.extent is Extent.COLUMN:
            expected = expected.sum(0) + to_f64(batch.named[arg.name], own)
        expected = expected[:, :1] if arg.extent is Extent.ROW else expected
        step = max(2.0**-own.mantissa_bits, 1e-5)
        np.testing.assert_allclose(
            to_f64(got[arg.name], own), expected, step, 4 * step, err_msg=f"{kernel} {arg.name}"
        )


@pytest.mark.parametrize("entry", [*MASKS, PICKED], ids=lambda entry: entry.id)
def test_a_loop_that_need_not_compare_columns_takes_those_that_it_would_have(entry):
    assert "column_i" not in listing(entry, C, F32).source or entry is PICKED
    rows = rows_of(entry, F32, Kernel.FORWARD, COLS, [RowKind.NORMAL])
    for limit in (-np.inf, -1, -0.5, 0, 0.5, 64, 1030.25, COLS - 1, COLS, 1e30, np.inf, np.nan):
        assert_gives_its_terms(entry, replace(rows, scalars=(limit,)), Kernel.FORWARD)


@pytest.mark.parametrize(("entry", "dtype"), OTHERS, ids=lambda each: getattr(each, "id", ""))
def test_pairs_dtypes_and_outputs_go_together(entry, dtype):
    for kernel in filter(entry.offers, entry.kernels):
        signature = entry.signature(Kernel.FORWARD if kernel is Kernel.INPLACE else kernel)
        if signature.sizes == ("n",):
            values = np.random.default_rng(0).normal(size=(len(signature.reads), COLS))
            arrays = map(encode, values, (i.dtype or dtype for i in signature.reads))
            batch = Inputs(dtype, tuple(arrays), signature, scalars=(0.75,))
        else:
            batch = rows_of(entry, dtype, kernel, COLS, [RowKind.NORMAL])
        assert_gives_its_terms(entry, batch, kernel)


def call(symbol, *arguments):
    def passed(value):
        if isinstance(value, int):
            return ctypes.c_size_t(value)
        return None if value is None else ctypes.c_void_p(value.ctypes.data)

    ctypes.CFUNCTYPE(None)(module().address_of(symbol))(*map(passed, arguments))


def norm_gradients(x, dy, wanted=(True, True, True)):
    cols = x.shape[1]
    arrays = np.empty_like(x), np.zeros(cols, "f"), np.zeros(cols, "f")
    arrays = [array if is_wanted else None for array, is_wanted in zip(arrays, wanted, strict=True)]
    weight = np.ones(cols, "f")
    call("layer_norm_backward_full_f32", x, weight, weight, dy, *arrays, *x.shape)
    return arrays


@pytest.mark.parametrize("shape", [(70, COLS), (3, 9000)], ids=["in runs", "too wide for runs"])
def test_backward_full_skips_a_null_gradient_alone(shape):
    x, dy = np.random.default_rng(0).standard_normal((2, *shape), "f")
    whole = norm_gradients(x, dy)
    np.testing.assert_allclose(whole[2], dy.sum(0, "d"), atol=1e-5)
    for wanted in (*np.eye(3, dtype=bool), *~np.eye(3, dtype=bool)):
        for got, expected in zip(norm_gradients(x, dy, wanted), whole, strict=True):
            assert got is None or (got == expected).all(), wanted


def test_a_column_s_gradient_keeps_its_digits_over_many_rows():
    # The rounding errors of equal terms have one sign. One f32 accumulator is 0.3% off.
    rows, share = 300_000, np.float32(0.1)
    x = np.tile(np.float32([1, -1]), (rows, 1))
    *_, d_bias = norm_gradients(x, np.full_like(x, share))
    np.testing.assert_allclose(d_bias, rows * float(share), rtol=2e-5)


def test_a_target_beyond_the_row_gives_nan_and_a_negative_one_nothing():
    targets = np.int32([2, 3, 2**31 - 1, -1, -(2**31)])
    x, losses, d_x = np.zeros((5, 3), "f"), np.empty(5, "f"), np.empty((5, 3), "f")
    call("cross_entropy_forward_f32", x, targets, losses, *x.shape)
    call("cross_entropy_backward_f32", x, targets, np.ones(5, "f"), d_x, *x.shape)
    np.testing.assert_allclose(losses, [np.log(3), np.nan, np.nan, 0, 0], rtol=1e-6)
    assert np.isnan(d_x[1:3]).all() and not d_x[3:].any()


def test_a_row_whose_indices_f32_cannot_hold_is_left_alone():
    x, losses = np.zeros(2**24 + 1, "f"), np.float32([7])
    call("cross_entropy_forward_f32", x, np.int32([2**24]), losses, 1, len(x))
    assert losses == 7
