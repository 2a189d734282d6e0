"""A kernel may err as PyTorch's formula does, although the catalog's own term is better."""

from dataclasses import replace

import numpy as np
import pytest

from kernel_builds import kernels_of, shipped
from opatlas.expr.signature import Kernel
from opatlas.formats.dtypes import F32, F64
from opatlas.formats.numerics import decode, encode
from opatlas.grade.results.graded import Results
from opatlas.grade.rules import AuditRule
from opatlas.grade.shapes import grader_for, truth_for
from opatlas.samples.elements import inputs_for
from opatlas.truth.yardstick import Yardstick

BETTERED = [
    entry for entry in shipped().entries if len(entry.formulations()) > 1 and not entry.by_row
]


def faults(entry, inputs, bits):
    """The inputs that an audit makes a finding of."""
    with np.errstate(all="ignore"):
        verdict = AuditRule().verdict(grader_for(entry, [inputs])(Results.of(inputs, bits)))
    return np.flatnonzero(verdict.faulty).tolist()


def as_printed(entry):
    """The entry as it would be with PyTorch's formula for its term."""
    return replace(entry.formulations()[-1], variants=())


@pytest.mark.parametrize("entry", BETTERED, ids=lambda entry: entry.id)
def test_its_listing_and_pytorch_itself_are_judged_as_if_it_were_the_term(entry):
    printed = as_printed(entry)
    kernels = kernels_of(printed, "c", [F32])
    for kernel in (Kernel.FORWARD, Kernel.BACKWARD):
        inputs = inputs_for(entry, F32, kernel)[::5]
        for bits in (kernels(F32, kernel).run(inputs), Yardstick(entry, inputs).contiguous):
            assert faults(entry, inputs, bits) == faults(printed, inputs, bits)


def low_tanh(x):
    """A few steps nearer to 0 than it should be, as a sound library's may be."""
    nearest = np.tanh(x.astype(float)).astype(np.float32)
    return np.where((np.abs(x) > 1e-3) & (np.abs(x) < 6), nearest * (1 - 3 * 2.0**-23), nearest)


def gelu_tanh_gradient(x, dy):
    t = low_tanh(0.7978845608 * (x + 0.044715 * x**3))
    return dy * 0.5 * (1 + t + x * (1 - t * t) * 0.7978845608 * (1 + 0.134145 * x * x))


@pytest.mark.parametrize(
    ("op", "kernel", "formula"),
    [
        ("gelu_tanh", Kernel.BACKWARD, gelu_tanh_gradient),
        ("tanhshrink", Kernel.FORWARD, lambda x: x - low_tanh(x)),
        ("squareplus", Kernel.FORWARD, lambda x: (x + np.nextafter(np.sqrt(x * x + 4), 1e9)) / 2),
    ],
)
def test_it_may_round_otherwise_only_because_the_entry_has_that_variant(op, kernel, formula):
    entry = shipped().find(op)
    inputs = inputs_for(entry, F32, kernel)
    inputs = inputs[np.abs(decode(inputs.arrays[0], F32)) < 1e4]
    bits = encode(formula(*(decode(array, F32) for array in inputs.arrays)), F32)
    assert faults(entry, inputs, bits) == []
    assert faults(replace(entry, variants=()), inputs, bits) != []


def test_no_other_variant_lends_its_errors():
    entry = shipped().find("mish")
    inputs = inputs_for(entry, F32, Kernel.FORWARD)
    bits = kernels_of(entry.as_variant("naive_log"), "c", [F32])(F32).run(inputs)
    assert faults(entry, inputs, bits) != []


@pytest.mark.parametrize("dtype", [F32, F64])
def test_a_better_term_keeps_the_test_vectors_and_is_verified_at_its_own_constants(dtype):
    entry = shipped().find("tanhshrink")
    samples = (inputs_for(one, dtype, Kernel.FORWARD) for one in (entry, as_printed(entry)))
    assert len({sample.fingerprint for sample in samples}) == 1
    (further,), _ = truth_for(entry, dtype, Kernel.FORWARD).further((), ())
    assert encode([0.25], dtype)[0] + 1 in further.arrays[0]
