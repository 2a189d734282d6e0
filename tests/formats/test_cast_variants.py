"""The casts' other conventions, against gfloat's rounding modes and other libraries."""

import gfloat
import gfloat.formats
import ml_dtypes
import numpy as np

from kernel_builds import shipped
from opatlas.expr.evaluate import evaluate
from opatlas.expr.term import VAR
from opatlas.formats.dtypes import F32


def assert_same(ours, theirs):
    np.testing.assert_array_equal(ours, theirs.astype(np.float32))
    assert (np.signbit(ours) == np.signbit(theirs))[~np.isnan(ours)].all()


def test_a_variant_of_a_cast_rounds_as_its_note_says():
    x = np.random.default_rng(4).integers(0, 2**32, 20_000, np.uint32) & ~np.uint32(0xFFF)
    x = x.view(np.float32)
    x = np.append(x[~np.isnan(x)], np.float32([np.nan, np.inf, -np.inf, 464, 65520]))

    def by(op, variant):
        return evaluate(shipped().find(op).as_variant(variant).term, {VAR.name: x}, F32)

    def rounded(name, mode, sat=False):
        info = getattr(gfloat.formats, f"format_info_{name}")
        return gfloat.round_ndarray(info, x.astype(np.float64), gfloat.RoundMode[mode], sat)

    with np.errstate(all="ignore"):
        assert_same(by("to_f16", "toward_zero"), rounded("binary16", "TowardZero"))
        assert_same(by("to_f16", "saturating"), rounded("binary16", "TiesToEven", sat=True))
        assert_same(by("to_bf16", "toward_zero"), rounded("bfloat16", "TowardZero"))
        assert_same(by("to_bf16", "ties_away"), rounded("bfloat16", "TiesToAway"))
        assert_same(by("to_e5m2", "saturating"), rounded("ocp_e5m2", "TiesToEven", sat=True))
        assert_same(by("to_e5m2", "upper_byte"), (x.astype("f2").view("u2") & 0xFF00).view("f2"))
        assert_same(by("to_e4m3", "overflow_nan"), x.astype(ml_dtypes.float8_e4m3fn).astype("f4"))
