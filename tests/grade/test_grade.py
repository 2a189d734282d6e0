import numpy as np
import pytest
import torch

from kernel_builds import entry_of, inputs_of, shipped
from opatlas.expr.signature import Kernel
from opatlas.formats.dtypes import BF16, E4M3, F32, F64, I32
from opatlas.formats.numerics import decode, encode
from opatlas.grade.agreement import grade
from opatlas.records.tiers import BRONZE, Tier
from opatlas.samples.elements import inputs_for
from opatlas.truth.pytorch import NoSuchReferenceError
from opatlas.truth.yardstick import Yardstick

IDENTITY = entry_of("var", "x.clone()")


def tier(dtype, x, got=None, ulps=0):
    bits = encode([x], dtype)
    got = bits + ulps if got is None else encode([got], dtype)
    return grade(got, Yardstick(IDENTITY, inputs_of(dtype, bits))).tier


def test_each_tier_ends_where_it_is_defined_to():
    assert [tier(F32, 1024, ulps=n) for n in (0, 4, 5, 10, 12)] == [
        "gold", "silver", "bronze", "bronze", "mismatch",
    ]  # fmt: skip
    assert [tier(BF16, 1, ulps=n) for n in (1, 2, 3)] == ["silver", "bronze", "mismatch"]
    assert [tier(E4M3, 1, ulps=n) for n in (1, 2)] == ["silver", "mismatch"]
    assert tier(I32, 5, 6) is Tier.MISMATCH


def test_nan_zero_and_infinity():
    assert tier(F32, np.nan, -np.nan) is Tier.GOLD
    assert tier(F32, -0.0, 0.0) is Tier.SILVER
    assert tier(F32, np.nan, 0.0) is tier(F32, 0.0, np.nan) is Tier.MISMATCH
    assert tier(F32, np.inf, 1e30) is tier(F32, np.inf, -np.inf) is Tier.MISMATCH


def test_bronze_is_assert_closes_default():
    from torch.testing._comparison import default_tolerances

    for dtype, tolerances in BRONZE.items():
        assert tolerances == default_tolerances(getattr(torch, dtype.numpy_name))


def test_a_kernel_that_is_right_where_pytorchs_f32_overflows_passes():
    answers = Yardstick(entry_of("var", "x * x / x"), inputs_of(F32, encode([1e30], F32)))
    assert decode(answers.contiguous, F32) == np.inf
    assert grade(encode([1e30], F32), answers).tier is Tier.SILVER


@pytest.mark.parametrize("dtype", [F32, F64], ids=str)
def test_the_sample_has_every_binade_the_special_values_and_the_terms_constants(dtype):
    x = decode(inputs_for(entry_of("mul(var, const(0.3))"), dtype, Kernel.FORWARD).arrays[0], dtype)
    info, near = np.finfo(x.dtype), x.dtype.type(0.3)
    for side in (x[x > 0], -x[x < 0]):
        exponents = set(np.frexp(side[np.isfinite(side)])[1])
        assert exponents == set(range(info.minexp - info.nmant + 1, info.maxexp + 1))
        assert {np.inf, info.max, 2.5, near, np.nextafter(near, 0), np.nextafter(near, 1)} <= set(
            side
        )
    assert sorted(np.signbit(x[x == 0])) == [False, True]
    assert np.isnan(x).any()


def test_backward_inputs_have_varied_gradients_and_no_nan():
    inputs = inputs_for(IDENTITY, BF16, Kernel.BACKWARD)
    dy = decode(inputs.arrays[1], BF16)
    assert len(inputs) == 65536 - 254
    assert (abs(dy).min(), abs(dy).max(), dy.min()) == (0.25, 2, -2)


def test_what_pytorch_lacks_is_told_apart_from_a_failure():
    for entry, dtype, kernel in (
        (shipped().find("frac"), I32, Kernel.FORWARD),
        (entry_of("var", "x * 1.0"), I32, Kernel.FORWARD),
        (shipped().find("heaviside"), F32, Kernel.BACKWARD),
    ):
        with pytest.raises(NoSuchReferenceError):
            _ = Yardstick(entry, inputs_for(entry, dtype, kernel)).contiguous
