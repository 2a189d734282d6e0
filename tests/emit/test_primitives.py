"""Every primitive on every backend against PyTorch, and random terms across the backends."""

import functools
import random

import numpy as np
import pytest

from kernel_builds import (
    SOURCE_BACKENDS,
    build,
    dispatch_case,
    entry_of,
    inputs_of,
    kernels_of,
    one_build,
)
from opatlas.emit.registry import BACKENDS
from opatlas.expr.evaluate import evaluate
from opatlas.expr.primitives import PRIMITIVES, Kind
from opatlas.expr.signature import Kernel
from opatlas.formats.dtypes import BF16, E4M3, E5M2, F16, F32, F64, I8, I16, I32, I64, U8
from opatlas.formats.numerics import decode, encode, is_nan, same_bits
from opatlas.grade.agreement import grade
from opatlas.listings import ListingRequest, op_spec
from opatlas.records.tiers import Tier
from opatlas.samples.elements import inputs_for
from opatlas.truth.yardstick import Yardstick
from probes import probe_of, random_term

# PyTorch has neither binade nor most casts: tests/expr/test_casts.py holds those to NumPy.
ON_ELEMENTS = [
    name
    for name, row in PRIMITIVES.items()
    if row.kind not in (Kind.REDUCTION, Kind.SWAP, Kind.CAST) and name != "binade"
]
BOTH_WAYS = (Kernel.FORWARD, Kernel.BACKWARD)


def assert_agrees(subject, entry, dtype):
    inputs = inputs_for(entry, dtype, subject.signature.kernel)
    if entry.id in ("probe_fmax", "probe_fmin"):  # C leaves signalling NaNs open
        inputs = inputs[~is_nan(inputs.arrays[0], dtype) | (inputs.arrays[0] == dtype.nan_bits)]
    result = grade(subject.run(inputs), Yardstick(entry, inputs))
    assert result.tier is not Tier.MISMATCH, (
        entry.id,
        dtype.name,
        subject.signature.kernel,
        result.example,
    )


@pytest.mark.parametrize("backend", SOURCE_BACKENDS)
def test_every_primitive_and_its_derivative_agree_with_pytorch(backend):
    entries = list(map(probe_of, ON_ELEMENTS))
    run = {F32: BOTH_WAYS, F64: (Kernel.FORWARD,)}
    built = one_build(backend, [ListingRequest(e, d, kernels=run[d]) for e in entries for d in run])
    for entry in entries:
        kernel = functools.partial(built, entry)
        for dtype in (F32, F64):
            assert_agrees(kernel(dtype, Kernel.FORWARD), entry, dtype)
        # PyTorch's copysign has NaN for a slope at infinity, where ours has the true one.
        if entry.id != "probe_copysign":
            assert_agrees(kernel(F32, Kernel.BACKWARD), entry, F32)


def test_every_primitive_agrees_with_pytorch_in_spirv():
    entries = [probe_of(name) for name in ON_ELEMENTS]
    module = build("spirv", [BACKENDS["spirv"].dispatch(dict(enumerate(map(op_spec, entries))))])
    for act, entry in enumerate(entries):
        assert_agrees(dispatch_case(module, act), entry, F32)


def random_entry(seed, floats):
    rng = random.Random(seed)
    a, b = (random_term(rng, 3, floats) for _ in range(2))
    return entry_of(f"add({a}, mul(var, {b}))", id=f"seed{seed}")


def test_random_float_terms_give_numpys_bits_on_every_backend():
    dtypes = [F64, F16, BF16, E4M3, E5M2, *[F32] * 5]
    cases = [(random_entry(seed, True), dtype) for seed, dtype in enumerate(dtypes)]
    requests = [ListingRequest(*case, kernels=BOTH_WAYS) for case in cases]
    built = {backend: one_build(backend, requests) for backend in SOURCE_BACKENDS}
    for entry, dtype in cases:
        for kind, term in ((Kernel.FORWARD, entry.term), (Kernel.BACKWARD, entry.gradient)):
            inputs = inputs_for(entry, dtype, kind)
            expected = encode(evaluate(term, inputs.leaves, dtype), dtype)
            for backend, kernel in built.items():
                same = same_bits(kernel(entry, dtype, kind).run(inputs), expected, dtype)
                assert same.all(), (backend, dtype.name, kind, entry.op_expr.text)


def test_random_integer_terms_agree_across_the_backends():
    entries = [random_entry(seed, False) for seed in range(3)]
    cases = [(entry, dtype) for entry in entries for dtype in (I64, I32, I16, I8, U8)]
    requests = [ListingRequest(*case, kernels=(Kernel.FORWARD,)) for case in cases]
    kernels = [one_build(backend, requests) for backend in SOURCE_BACKENDS]
    for entry, dtype in cases:
        inputs = inputs_for(entry, dtype, Kernel.FORWARD)
        first, *others = (kernel(entry, dtype, Kernel.FORWARD).run(inputs) for kernel in kernels)
        assert all(np.array_equal(first, other) for other in others), entry.op_expr.text


@pytest.mark.parametrize("backend", SOURCE_BACKENDS)
def test_integers_wrap(backend):
    entry = entry_of("call(abs, neg(mul(var, add(var, const(1)))))")
    kernel = kernels_of(entry, backend, [I32, I8])
    for dtype, x, y in ((I32, [2**31 - 1, 65536], [-(2**31), 65536]), (I8, [127, 12], [-128, 100])):
        assert list(decode(kernel(dtype).run(inputs_of(dtype, encode(x, dtype))), dtype)) == y


@pytest.mark.parametrize("backend", SOURCE_BACKENDS)
def test_a_product_and_a_sum_are_not_fused(backend):
    kernel = kernels_of(entry_of("sub(mul(var, var), const(1.0))"), backend, [F32])
    got = kernel(F32).run(inputs_of(F32, encode([1 + 2.0**-13] * 300, F32)))
    assert (decode(got, F32) == 2.0**-12).all()  # an FMA would keep 2^-26 more
