"""Precise listings, against NumPy's double precision."""

import numpy as np
import pytest

from kernel_builds import LISTING_BACKENDS, build, entry_of, inputs_of, shipped
from opatlas.emit.registry import BACKENDS
from opatlas.errors import UsageError
from opatlas.expr.signature import Kernel
from opatlas.formats.dtypes import F32, F64
from opatlas.formats.numerics import decode, encode
from opatlas.listings import PRECISE_DTYPES, precise_listing
from opatlas.samples.elements import Inputs
from opatlas.subjects.compiled import CompiledKernel


def precise_kernels(entry, backend, dtypes=(F32,)):
    sources = [precise_listing(entry, BACKENDS[backend], d).source for d in dtypes]
    module = build(backend, sources)
    return lambda dtype, kernel: CompiledKernel(
        module, kernel.symbol(f"{entry.id}_precise", dtype), entry.signature(kernel)
    )


@pytest.mark.parametrize("backend", LISTING_BACKENDS)
def test_what_cancels_in_f32_keeps_its_digits(backend):
    kernel = precise_kernels(entry_of("call(tanh, var)"), backend)
    x = np.linspace(-8, 8, 1001, dtype=np.float32)
    inputs = inputs_of(F32, encode(x, F32), encode(np.ones_like(x), F32))
    got = decode(kernel(F32, Kernel.BACKWARD).checked(inputs), F32)
    assert np.abs(got * np.cosh(x.astype(np.float64)) ** 2 - 1).max() < 2**-23


@pytest.mark.parametrize("backend", LISTING_BACKENDS)
def test_every_gradient_of_several_inputs_is_written(backend):
    entry = entry_of("mul(call(exp, a), b)", inputs=("a", "b"))
    kernel = precise_kernels(entry, backend, PRECISE_DTYPES)
    for dtype in PRECISE_DTYPES:
        arrays = tuple(encode([value] * 200, dtype) for value in (1.0, 3.0, 0.5))
        inputs = Inputs(dtype, arrays, entry.signature(Kernel.BACKWARD))
        got = kernel(dtype, Kernel.BACKWARD).run(inputs)
        assert set(np.ravel(got)) == set(encode([1.5 * np.e, 0.5 * np.e], dtype)), dtype.name


@pytest.mark.parametrize("backend", LISTING_BACKENDS)
@pytest.mark.parametrize("edge", ["const(0.1)", "neg(const(-0.1))"])
def test_a_compared_constant_stays_f32(backend, edge):
    entry = entry_of(f"sel(le(var, {edge}), const(7.0), sub(var, const(0.1)))")
    x = np.array([0.1, np.nextafter(np.float32(0.1), np.float32(1))], np.float32)
    got = precise_kernels(entry, backend)(F32, Kernel.FORWARD).run(inputs_of(F32, encode(x, F32)))
    assert list(decode(got, F32)) == [7, np.float32(float(x[1]) - 0.1)]


def test_there_is_none_in_f64_or_in_spirv():
    gelu = shipped().find("gelu")
    with pytest.raises(UsageError, match="f32, f16 and bf16"):
        precise_listing(gelu, BACKENDS["c"], F64)
    with pytest.raises(UsageError, match="only the dispatch kernel"):
        precise_listing(gelu, BACKENDS["spirv"], F32)
