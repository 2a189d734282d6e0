"""The shipped kernels, where `opatlas verify` does not look."""

import struct
import subprocess

import numpy as np
import pytest

from kernel_builds import (
    LISTING_BACKENDS,
    SOURCE_BACKENDS,
    available,
    build,
    dispatch_case,
    entry_of,
    inputs_of,
    kernels_of,
    one_build,
    program,
    shipped,
)
from opatlas.catalog.model import Catalog
from opatlas.emit.registry import BACKENDS
from opatlas.expr.signature import LISTED_KERNELS, Kernel
from opatlas.formats.dtypes import BF16, DTYPES, E4M3, E5M2, F16, F32
from opatlas.formats.numerics import decode, encode, same_bits
from opatlas.grade.agreement import grade
from opatlas.listings import ListingRequest, dispatch_listing, listing, why_unsupported
from opatlas.records.tiers import Tier
from opatlas.runtime.runner import runner_for
from opatlas.samples.elements import inputs_for
from opatlas.truth.yardstick import Yardstick


@pytest.mark.parametrize("backend", SOURCE_BACKENDS)
def test_relu_is_gold_in_all_eleven_types_at_any_length_and_alignment(backend):
    relu = shipped().find("relu")
    kernel = kernels_of(relu, backend, DTYPES.values())
    for dtype in DTYPES.values():
        for kind in (k for k in LISTED_KERNELS if not why_unsupported(relu, dtype, k)):
            inputs = inputs_for(relu, dtype, kind)
            got = kernel(dtype, kind).checked(inputs)
            for n in range(50):
                assert same_bits(kernel(dtype, kind).run(inputs[:n]), got[:n], dtype).all()
            assert grade(got, Yardstick(relu, inputs)).tier is Tier.GOLD, (dtype.name, kind)


@pytest.mark.parametrize("backend", SOURCE_BACKENDS)
def test_narrow_results_are_rounded_once_and_overflow_as_specified(backend):
    """Every value times these factors meets ties, subnormals and the overflow threshold."""
    entry, dtypes = (
        entry_of("mul(const(0.5), mul(var, var))", "0.5 * (x * x)"),
        [F16, BF16, E4M3, E5M2],
    )
    kernel = kernels_of(entry, backend, dtypes)
    for dtype in dtypes:
        x = inputs_for(entry, dtype, Kernel.FORWARD).arrays[0]
        for factor in (0.125, 0.75, 1.25, 1.5, -3.0):
            dy = np.full_like(x, encode([factor], dtype)[0])
            with np.errstate(all="ignore"):
                half = decode(x, dtype) * np.float32(factor / 2)
                expected = encode(half + half, dtype)
            got = kernel(dtype, Kernel.BACKWARD).run(inputs_of(dtype, x, dy))
            assert same_bits(got, expected, dtype).all(), (dtype.name, factor)


@pytest.mark.parametrize("backend", LISTING_BACKENDS)
def test_a_d_output_of_zero_infinity_or_nan_gives_what_pytorch_gives(backend):
    entries = shipped().select(["relu", "hardtanh", "round", "elu", "sigmoid"])
    kernel = one_build(
        backend, [ListingRequest(e, F32, kernels=(Kernel.BACKWARD,)) for e in entries]
    )
    x, dy = np.meshgrid([-3, -1, -0.0, 0.0, 0.5, 1, 3], [0.0, -0.0, np.inf, -np.inf, np.nan])
    inputs = inputs_of(F32, encode(x.ravel(), F32), encode(dy.ravel(), F32))
    for entry in entries:
        got = kernel(entry, F32, Kernel.BACKWARD).run(inputs)
        assert same_bits(got, Yardstick(entry, inputs).contiguous, F32).all(), entry.id


@pytest.mark.parametrize("backend", ["opencl_c", "cuda_c", "spirv"])
def test_the_dispatch_kernel_switches_on_the_id_and_copies_for_an_unknown_one(backend):
    module = build(backend, [dispatch_listing(shipped(), BACKENDS[backend]).source])
    inputs = inputs_of(F32, encode([-2.5, 0.5, 1.5], F32))
    expected = {
        3: [0, 0.5, 1.5],
        10: [2.5, -0.5, -1.5],
        16: [-2, 0, 2],
        2**32 - 1: [-2.5, 0.5, 1.5],
    }
    for act, values in expected.items():
        got = dispatch_case(module, act).checked(inputs)
        assert list(decode(got, F32)) == values


def test_the_first_dispatch_ids_are_those_of_the_level_zero_runtime():
    order = (
        "gelu gelu_tanh silu relu sigmoid tanh exp log sqrt rsqrt neg abs sin cos tan atan round"
    )
    assert list(shipped().dispatch_ids.items())[:17] == [
        (op, n) for n, op in enumerate(order.split())
    ]
    assert all(e.dispatch_id is not None for e in shipped().entries if e.is_unary)


def test_entries_without_a_dispatch_id_follow_the_others(tmp_path):
    entries = (
        entry_of("var", id="a"),
        entry_of("var", id="b", dispatch_id=7),
        entry_of("var", id="c"),
    )
    assert Catalog(tmp_path, entries).dispatch_ids == {"b": 7, "a": 8, "c": 9}


def test_the_spirv_module_is_version_1_0_valid_for_opencl_1_2_and_forbids_contraction():
    available(runner_for, "spirv")
    spirv = BACKENDS["spirv"]
    module, again = (spirv.translate(dispatch_listing(shipped(), spirv).source) for _ in range(2))
    assert module == again
    assert struct.unpack_from("<2I", module.binary) == (0x07230203, 0x00010000)
    command = [available(program, "spirv-val"), "--target-env", "opencl1.2", "-"]
    done = subprocess.run(command, input=module.binary, capture_output=True)
    assert done.returncode == 0, done.stderr
    assert "ContractionOff" in module.assembly


@pytest.mark.parametrize("backend", LISTING_BACKENDS)
def test_entry_text_cannot_leave_its_comment_or_take_over_a_name(backend):
    title = "*/ {{ x }} <script> é \u202e\x00\r#error no\n#error no \\\n??/\n" + "ends \\"
    params = {"float": 2.0, "t0": 3.0, "NAN": 4.0}
    term = "add(mul(var, const(float)), mul(const(t0), const(NAN))) % a comment \\"
    entry = entry_of(term, title=title, params=params)
    assert "*/ {{ x }} <script> é" in listing(entry, BACKENDS[backend], F32).source
    got = kernels_of(entry, backend, [F32])(F32).run(inputs_of(F32, encode([1.0], F32)))
    assert decode(got, F32) == 14
