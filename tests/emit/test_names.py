"""Entries whose id or parameters are names that a language or a listing has already."""

import pytest

from kernel_builds import SOURCE_BACKENDS, build, dispatch_case, entry_of, inputs_of, kernels_of
from opatlas.catalog.model import Catalog
from opatlas.emit.registry import BACKENDS
from opatlas.expr.signature import LISTED_KERNELS
from opatlas.formats.dtypes import DTYPES, F32
from opatlas.formats.numerics import decode, encode
from opatlas.grade.agreement import grade
from opatlas.listings import dispatch_listing
from opatlas.records.tiers import Tier
from opatlas.samples.elements import inputs_for
from opatlas.truth.yardstick import Yardstick

TAKEN = "float_to oa_cut float2_to unary activate saturating_tanh tanhf float kernel entry k x"


@pytest.mark.parametrize("backend", SOURCE_BACKENDS)
def test_an_op_named_as_a_conversion_agrees_with_pytorch_in_every_float(backend):
    term, reference = "mul(call(tanh, var), const(int))", "torch.tanh(x) * int"
    entry = entry_of(term, reference, "float_to", params={"int": 2.0, "NAN": 1.0, "t0": 3.0})
    floats = [dtype for dtype in DTYPES.values() if dtype.is_float]
    kernel = kernels_of(entry, backend, floats)
    for dtype in floats:
        for kind in LISTED_KERNELS:
            inputs = inputs_for(entry, dtype, kind)
            got = kernel(dtype, kind).run(inputs)
            assert grade(got, Yardstick(entry, inputs)).tier is not Tier.MISMATCH, (dtype, kind)


@pytest.mark.parametrize("backend", [b.id for b in BACKENDS.values() if b.dispatch])
def test_the_dispatch_kernel_takes_any_id(backend, tmp_path):
    term = "mul(call(tanh, var), const(f32))"
    entries = [
        entry_of(term, id=name, dispatch_id=act, params={"f32": act + 1.0})
        for act, name in enumerate(TAKEN.split())
    ]
    source = dispatch_listing(Catalog(tmp_path, tuple(entries)), BACKENDS[backend]).source
    module, inputs = build(backend, [source]), inputs_of(F32, encode([30.0], F32))
    for act in range(len(entries)):
        assert decode(dispatch_case(module, act).run(inputs), F32) == act + 1
