"""The CUDA kernels' machine code, which needs no GPU to read."""

import re

import pytest

from kernel_builds import entry_of, machine_code, one_build, shipped
from opatlas.emit.registry import BACKENDS
from opatlas.expr.lower import lower
from opatlas.expr.signature import LISTED_KERNELS
from opatlas.formats.dtypes import BF16, DTYPES, F32
from opatlas.grade.agreement import grade
from opatlas.listings import ListingRequest, listing, why_unsupported
from opatlas.records.tiers import Tier
from opatlas.samples.elements import inputs_for
from opatlas.truth.yardstick import Yardstick

CUDA = BACKENDS["cuda_c"]


def sass(entry, dtypes, flags=CUDA.flags):
    return machine_code([listing(entry, CUDA, dtype).source for dtype in dtypes], flags)


@pytest.mark.parametrize("op", ["relu", "neg", "gelu", "softplus"])
def test_every_kernel_moves_128_bits_at_once_and_spills_nothing(op):
    entry = shipped().find(op)
    kernels = sass(entry, [dtype for dtype in DTYPES.values() if not why_unsupported(entry, dtype)])
    assert len(kernels) >= 18
    for name, code in kernels.items():
        if name != "relu_forward_inplace_u8":  # it changes nothing, and the compiler sees that
            assert len(re.findall(r"LDG\.E\.128", code)) >= 1 + (
                "backward" in name and op != "neg"
            ), name
            assert "STG.E.128" in code, name
        assert not re.search(r"\b(LDL|STL)\b", code), name


@pytest.mark.parametrize("op", ["add", "swiglu", "where", "rope"])
def test_each_of_several_arrays_is_moved_128_bits_at_once(op):
    entry = shipped().find(op)
    dtypes = [dtype for dtype in DTYPES.values() if not why_unsupported(entry, dtype)]
    kernels = sass(entry, dtypes)
    for dtype in dtypes:
        for kind in (k for k in LISTED_KERNELS if not why_unsupported(entry, dtype, k)):
            signature, name = entry.signature(kind), kind.symbol(op, dtype)
            read = lower(entry.results(signature), dtype).reads
            loads = sum(read(operand.leaf) for operand in signature.reads)
            assert kernels[name].count("LDG.E.128") >= loads, name
            assert kernels[name].count("STG.E.128") >= len(signature.writes), name
            assert not re.search(r"\b(LDL|STL)\b", kernels[name]), name


def test_the_flags_stop_contraction_and_flushing_where_the_defaults_would_not():
    entry = entry_of("add(mul(var, var), const(1.0))")
    code = sass(entry, [F32])["probe_forward_f32"]
    assert "FMUL" in code
    assert "FFMA" not in code
    assert ".FTZ" not in code
    assert "FFMA" in sass(entry, [F32], flags=())["probe_forward_f32"]
    assert ".FTZ" in sass(entry, [F32], flags=("--ftz=true",))["probe_forward_f32"]


def test_shipped_kernels_agree_with_pytorch_on_a_simulated_grid():
    cases = [(e, d) for e in shipped().select(["gelu", "rsqrt", "softplus"]) for d in (F32, BF16)]
    kernel = one_build("cuda_c", [ListingRequest(*case) for case in cases])
    for entry, dtype in cases:
        for kind in LISTED_KERNELS:
            inputs = inputs_for(entry, dtype, kind)
            result = grade(kernel(entry, dtype, kind).checked(inputs), Yardstick(entry, inputs))
            assert result.tier is not Tier.MISMATCH, (entry.id, dtype.name, kind)
