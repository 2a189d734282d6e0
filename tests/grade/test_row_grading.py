"""The yardstick of ops over a row, with results made in NumPy."""

from dataclasses import replace
from fractions import Fraction

import mpmath
import numpy as np
import pytest

from kernel_builds import ROOT
from opatlas.catalog.load import load_catalog
from opatlas.expr.signature import Kernel
from opatlas.formats.dtypes import BF16, F16, F32
from opatlas.formats.numerics import decode, encode, to_f64
from opatlas.grade.rows import Graded, accuracy_of, groups_of
from opatlas.records.row_kinds import RowKind
from opatlas.records.tiers import Tier
from opatlas.samples.row_sample import rows_of, sample_fingerprint, sample_for
from opatlas.truth.row_yardstick import RowYardstick

CATALOG = load_catalog(ROOT / "catalog", only=["softmax", "layer_norm", "l2_normalize"])


def yardstick_of(op, cols, kind, dtype=F32, kernel=Kernel.FORWARD):
    entry = CATALOG.find(op)
    return RowYardstick(entry, rows_of(entry, dtype, kernel, cols, [kind]))


def graded(values, yardstick):
    return Graded(encode(values, yardstick.rows.dtype), yardstick)


def test_the_sample_is_the_same_bits_on_every_machine():
    found = sample_fingerprint(CATALOG.find("layer_norm"), F32, Kernel.BACKWARD)
    assert found == "ef457bd692261a9d988f7e44"


@pytest.mark.parametrize("dtype", [F32, F16, BF16])
def test_each_kind_is_what_its_name_says(dtype):
    sample = sample_for(CATALOG.find("layer_norm"), dtype, Kernel.BACKWARD)
    assert (sample[0].cols, sample[-1].cols) == (1, 150_000)
    (rows,) = (rows for rows in sample if rows.cols == 4096)
    x, *factors = (to_f64(array, dtype) for array in rows.arrays)
    of = {kind: x[at] for kind, at in rows.groups.items()}
    assert list(of) == list(RowKind)
    assert abs(of["normal"].mean()) < 0.1 and of["normal"].std() == pytest.approx(1, 0.05)
    assert of["wide"].max() ** 2 > 65504
    assert of["offset"].std(axis=1) == pytest.approx(1, 0.1) and abs(of["offset"]).min() > 120
    assert not np.ptp(of["constant"], axis=1).any() and of["constant"].all()
    assert (abs(of["outlier"]) > 10).sum(axis=1).tolist() == [1, 1]
    assert np.isinf(of["masked_start"][0, :2048]).all() and np.isfinite(of["masked_start"][0, -1])
    assert np.isfinite(of["masked"][0, 0]) and np.isinf(of["masked"]).mean() > 0.4
    assert np.isnan(of["nan"]).sum() == 1
    assert not np.array_equal(*factors[:2])
    assert all(f.min() < -1.9 and f.max() > 1.9 and abs(f).min() >= 0.25 for f in factors)


def test_the_f64_answer_is_within_a_thousandth_of_an_ulp_of_the_exact_value():
    yardstick = yardstick_of("layer_norm", 129, RowKind.OFFSET)
    x, weight, bias = (to_f64(array, F32) for array in yardstick.rows.arrays)
    for row, wide in zip(x, yardstick.wide[0], strict=True):
        mean = sum(map(Fraction, row)) / len(row)
        centred = [Fraction(value) - mean for value in row]
        variance = sum(d * d for d in centred) / len(row) + Fraction(1e-5)
        with mpmath.workdps(40):
            root = mpmath.sqrt(mpmath.mpf(variance.numerator) / variance.denominator)
            exact = [
                float(d.numerator / root / d.denominator * w + b)
                for d, w, b in zip(centred, weight, bias, strict=True)
            ]
        assert abs(wide - exact).max() < np.spacing(np.float32(abs(wide).max())) / 1000


@pytest.mark.parametrize("dtype", [F32, F16, BF16])
def test_a_long_softmax_that_is_30_percent_off_is_a_mismatch(dtype):
    yardstick = yardstick_of("softmax", 150_000, RowKind.CONSTANT, dtype)
    assert np.allclose(yardstick.wide * 1.3, yardstick.wide, rtol=0, atol=1e-5)
    assert graded(yardstick.wide * 1.3, yardstick).grade().mismatching == 150_000
    assert graded(yardstick.wide, yardstick).grade().tier in (Tier.GOLD, Tier.SILVER)


def test_errors_are_in_ulp_of_the_rows_largest_magnitude():
    yardstick = yardstick_of("softmax", 1025, RowKind.NORMAL)
    values, smallest = yardstick.wide.copy(), yardstick.wide.argmin()
    values.flat[smallest] += 10 * np.spacing(np.float32(values.max()))
    result = graded(values, yardstick)
    accuracy, (group,) = accuracy_of([[result]]), groups_of([[result]])
    assert accuracy.error_ulp == pytest.approx(10, abs=0.01) == group.error_ulp
    assert accuracy.worst.place.column == smallest
    assert (group.tier, group.excused) == (Tier.BRONZE, 0)


@pytest.mark.parametrize(("times", "tier"), [(3.5, Tier.BRONZE), (4.5, Tier.MISMATCH)])
def test_four_times_pytorchs_worst_error_is_excused(times, tier):
    yardstick = yardstick_of("layer_norm", 4096, RowKind.OFFSET)
    worst = abs(decode(yardstick.contiguous, F32) - yardstick.wide).max()
    grade = graded(yardstick.wide + times * worst, yardstick).grade()
    assert grade.tier is tier
    assert (grade.ill_conditioned > 0) == (tier is Tier.BRONZE)


def test_rounding_to_bf16_does_not_excuse_losing_the_small_probabilities():
    yardstick = yardstick_of("softmax", 4096, RowKind.NORMAL, BF16)
    values = np.where(yardstick.wide < yardstick.wide.max() / 200, 0, yardstick.wide)
    assert graded(values, yardstick).grade().tier is Tier.MISMATCH


@pytest.mark.parametrize(
    ("kind", "value"), [(RowKind.NAN, 0), (RowKind.ALL_MASKED, 0), (RowKind.MASKED, np.nan)]
)
def test_nan_must_be_in_pytorchs_places(kind, value):
    yardstick = yardstick_of("softmax", 8, kind)
    values = yardstick.wide.copy()
    assert graded(values, yardstick).grade().tier is not Tier.MISMATCH
    values[0, 3, 5] = value
    grade = graded(values, yardstick).grade()
    assert (grade.mismatching, grade.example.place.row, grade.example.place.column) == (1, 3, 5)


def test_a_gradient_is_not_graded_where_the_function_is_nan():
    yardstick = yardstick_of("softmax", 8, RowKind.ALL_MASKED, kernel=Kernel.BACKWARD)
    result = graded(np.zeros_like(yardstick.wide), yardstick)
    assert (result.inputs, result.grade().mismatching, list(groups_of([[result]]))) == (0, 0, [])


def test_a_row_that_cancels_has_a_tier_and_no_error():
    yardstick = yardstick_of("l2_normalize", 1, RowKind.OFFSET, kernel=Kernel.BACKWARD)
    (group,) = groups_of([[graded(yardstick.wide + 1e-3, yardstick)]])
    assert (group.cancelled, group.error_ulp, group.tier) == (group.rows, None, Tier.MISMATCH)


def test_the_true_gradient_passes_where_pytorch_s_cancels_in_f64_too():
    entry = CATALOG.find("softmax")
    rows = rows_of(entry, F32, Kernel.BACKWARD, 2, [RowKind.WIDE])[np.arange(1)]
    arrays = encode(np.array([[0.0, -50.0]]), F32), encode(np.array([[1.0, 2.0]]), F32)
    yardstick = RowYardstick(entry, replace(rows, arrays=arrays))
    true = np.exp(-50) * np.array([[[-1.0, 1.0]]])
    assert yardstick.wide[0, 0, 0] == 0
    assert graded(true, yardstick).grade().tier is Tier.BRONZE
    assert graded(true + 1e-14, yardstick).grade().tier is Tier.MISMATCH
