"""Kernels of several inputs, and the calls of several arguments, against NumPy."""

import itertools

import numpy as np
import pytest

from kernel_builds import SOURCE_BACKENDS, entry_of, kernels_of, one_build, shipped
from opatlas.expr.evaluate import evaluate
from opatlas.expr.signature import LISTED_KERNELS, Kernel
from opatlas.formats.dtypes import BF16, DTYPES, F32, F64, FLOATS
from opatlas.formats.numerics import bits_type, decode, encode, same_bits, ulp_distance
from opatlas.listings import ListingRequest, why_unsupported
from opatlas.samples.elements import Inputs
from scratch import run_opatlas

SPECIAL = [0.0, -0.0, 1.0, -1.0, 0.5, -3.0, 1e-45, 3e38, np.inf, -np.inf, np.nan]


def inputs_for(entry, dtype, kernel, count=1500):
    """Special values against each other, random bits, and ordinary values."""
    signature = entry.signature(Kernel.FORWARD if kernel is Kernel.INPLACE else kernel)
    random, arrays = np.random.default_rng(0), []
    pairs = np.array(list(itertools.product(SPECIAL, repeat=2))).T
    for at in range(len(signature.reads)):
        bits = np.frombuffer(random.bytes(count * dtype.size), bits_type(dtype))
        if dtype.is_float:
            bits = bits[~np.isnan(decode(bits, dtype))]  # C leaves signalling NaNs open
            values = encode(np.concatenate([pairs[at % 2], random.normal(0, 3, count)]), dtype)
            bits = np.concatenate([values, np.resize(bits, count)])
        arrays.append(bits)
    return Inputs(dtype, tuple(arrays), signature)


def by_numpy(entry, inputs):
    dtype, signature = inputs.dtype, inputs.signature
    arrays = zip(signature.reads, inputs.arrays, strict=True)
    leaves = {operand.leaf: decode(array, dtype) for operand, array in arrays}
    terms = entry.results(signature)
    results = [np.broadcast_to(evaluate(term, leaves, dtype), len(inputs)) for term in terms]
    return encode(np.concatenate(results), dtype)


@pytest.mark.parametrize("backend", SOURCE_BACKENDS)
def test_every_kernel_keeps_the_rules_and_gives_numpys_bits(backend):
    # `verify` runs rope in every dtype on the other backends.
    rope = FLOATS if backend == "cuda_c" else (F32, BF16)
    dtypes = {"rope": rope, "where": [BF16], "lerp": [F32], "remainder": (F32, BF16)}
    cases = [(shipped().find(op), dtype) for op in dtypes for dtype in dtypes[op]]
    most = entry_of("add(add(mul(p, q), mul(r, s)), mul(t, u))", inputs=tuple("pqrstu"))
    cases.append((most, F32))
    kernel = one_build(backend, [ListingRequest(*case) for case in cases])
    for (entry, dtype), kind in itertools.product(cases, LISTED_KERNELS):
        inputs = inputs_for(entry, dtype, kind)
        got = kernel(entry, dtype, kind).checked(inputs)
        assert same_bits(got, by_numpy(entry, inputs), dtype).all(), (entry.id, dtype.name, kind)


@pytest.mark.parametrize("backend", SOURCE_BACKENDS)
def test_integers_wrap_as_numpys_do(backend):
    entry = entry_of("sub(mul(a, b), sel(gt(a, c), neg(c), add(b, c)))", inputs=("a", "b", "c"))
    dtypes = [dtype for dtype in DTYPES.values() if not dtype.is_float]
    kernel = kernels_of(entry, backend, dtypes)
    for dtype, kind in itertools.product(dtypes, (Kernel.FORWARD, Kernel.INPLACE)):
        inputs = inputs_for(entry, dtype, kind)
        a, b, c = (array.view(dtype.numpy_name) for array in inputs.arrays)
        got = kernel(dtype, kind).checked(inputs).view(dtype.numpy_name)
        assert np.array_equal(got, a * b - np.where(a > c, -c, b + c)), (dtype.name, kind)
        assert why_unsupported(entry, dtype, Kernel.BACKWARD)


@pytest.mark.parametrize("backend", SOURCE_BACKENDS)
def test_a_call_of_two_arguments_is_accurate_in_every_binade(backend):
    ulps = {"fmod": 0, "hypot": 2, "atan2": 4, "pow": 4}
    entries = {c: entry_of(f"call({c}, a, b)", id=f"probe_{c}", inputs=("a", "b")) for c in ulps}
    cases, forward = [*itertools.product(ulps, (F32, F64))], Kernel.FORWARD
    kernel = one_build(
        backend, [ListingRequest(entries[c], d, kernels=(forward,)) for c, d in cases]
    )
    for call, dtype in cases:
        entry = entries[call]
        inputs = inputs_for(entry, dtype, forward, 50_000)
        got, expected = kernel(entry, dtype, forward).checked(inputs), by_numpy(entry, inputs)
        if ulps[call]:
            assert ulp_distance(got, expected, dtype).max() <= ulps[call], (call, dtype.name)
        else:
            assert same_bits(got, expected, dtype).all(), (call, dtype.name)


@pytest.mark.parametrize("backend", SOURCE_BACKENDS)
def test_a_power_of_one_half_is_no_square_root(backend):
    kernel = kernels_of(entry := entry_of("call(pow, var, const(0.5))"), backend, [F32, F64])
    for dtype in (F32, F64):
        inputs = Inputs(dtype, (encode([-0.0, -np.inf], dtype),), entry.signature(Kernel.FORWARD))
        assert np.array_equal(kernel(dtype).run(inputs), encode([0.0, np.inf], dtype))


def test_an_op_with_several_inputs_stays_out_of_the_dispatch_kernel():
    command = ["emit", "--dispatch", "--backend", "cuda_c", "--catalog", str(shipped().root)]
    status, _, message = run_opatlas(*command, "relu", "add")
    assert (status, message.partition(":")[0]) == (2, "add is not in the dispatch kernel")
    status, source, _ = run_opatlas(*command)
    assert (status, "squareplus_f32" in source, "swiglu" in source) == (0, True, False)
