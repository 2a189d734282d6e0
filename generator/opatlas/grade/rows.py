"""Tiers and errors over rows. One rule for every op, and no waiver."""

import functools
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from opatlas.catalog.model import Entry
from opatlas.expr.lower import lower
from opatlas.expr.signature import Kernel
from opatlas.formats.dtypes import F32, DType
from opatlas.formats.numerics import Array, same_bits, show, to_f64, ulp_distance
from opatlas.grade.agreement import GOLD, Grade
from opatlas.grade.error import figure
from opatlas.records.entry_cache import cached_by_entry
from opatlas.records.exact_error import Accuracy
from opatlas.records.fingerprint import fingerprint, reference_parts
from opatlas.records.record import Example
from opatlas.records.row_kinds import RowKind
from opatlas.records.rows import RowGroup
from opatlas.records.tiers import BRONZE, Tier, silver_ulps
from opatlas.samples.batch import Observed, scalars_of
from opatlas.samples.parameters import with_other_scalars
from opatlas.samples.row_sample import sample_fingerprint
from opatlas.truth.row_yardstick import RowYardstick, largest, ulp_at

ROW_GRADING_VERSION = 1
"""Part of the fingerprint of every op over a row. Raising it makes their saved results stale."""

_TIERS = list(Tier)


@cached_by_entry
def yardstick_fingerprint(entry: Entry, dtype: DType, kernel: Kernel) -> str:
    """Of all that both the tier and the errors depend on."""
    sample = sample_fingerprint(entry, dtype, kernel)
    others = [scalars_of(other, dtype) for other in with_other_scalars(entry)]
    signature = entry.signature(kernel)
    own: list[object] = [*signature.dtypes, *others]
    if signature.block:  # its own term is its reference
        program = lower(entry.results(signature), F32)
        own += [
            signature.block,
            [(s.op, s.args, s.value, s.name) for s in program.steps],
            program.results,
        ]
    return fingerprint(*reference_parts(entry), sample, ROW_GRADING_VERSION, *own)


@dataclass(frozen=True, eq=False)
class Graded:
    """A kernel's results for rows of one length, or one part of them, against their yardstick."""

    got: Array
    yardstick: RowYardstick

    @cached_property
    def values(self) -> Array:
        return to_f64(self.got, self.yardstick.dtype)

    @cached_property
    def gaps(self) -> Array:
        """From the f64 answer."""
        with np.errstate(invalid="ignore"):
            return np.asarray(np.abs(self.values - self.yardstick.wide))

    @cached_property
    def errors(self) -> Array:
        """In ULP of the row's largest magnitude; -1 for a result that has none."""
        yardstick = self.yardstick
        counted = yardstick.finite & ~yardstick.cancelled & ~self.non_finite
        return np.where(counted, self.gaps / ulp_at(yardstick.scale, yardstick.dtype), -1)

    @cached_property
    def non_finite(self) -> Array:
        return np.asarray(self.yardstick.finite & ~np.isfinite(self.values))

    @property
    def ranks(self) -> Array:
        """Of each result's tier."""
        return self._verdicts[0]

    @property
    def excused(self) -> Array:
        return self._verdicts[1]

    @cached_property
    def _verdicts(self) -> tuple[Array, Array]:
        yardstick, got, dtype = self.yardstick, self.got, self.yardstick.dtype
        differs = (got != yardstick.contiguous) & yardstick.graded
        differs &= ~(np.isnan(self.values) & np.isnan(to_f64(yardstick.contiguous, dtype)))
        ranks, excused = differs.astype(np.uint8) * Tier.SILVER.rank, np.zeros(got.shape, bool)
        if yardstick.is_bit_exact:
            return differs.astype(np.uint8) * Tier.MISMATCH.rank, excused
        # Nearly all results are silver by this one test, and the rest can be looked at closely.
        at = np.nonzero(differs & ~(self.gaps <= _silver_gap(yardstick.scale)))
        row = at[0], at[1], np.zeros_like(at[2])
        answers = yardstick.contiguous, yardstick.from_f64
        rank = np.minimum(*(_ranks(got[at], a[at], yardstick.scale[row], dtype) for a in answers))
        if (beyond := yardstick.finite[at] & (rank == Tier.MISMATCH.rank)).any():
            rounding = ulp_at(np.abs(np.nan_to_num(yardstick.wide[at])), dtype) / 2
            excused[at] = beyond & (self.gaps[at] <= yardstick.excused[row] + rounding)
        ranks[at] = np.where(excused[at], Tier.BRONZE.rank, rank)
        return ranks, excused

    def example(self, among: Array, answer: Array | None = None) -> Example:
        """The result in this mask that is furthest from the answer, by default PyTorch's."""
        rows, dtype = self.yardstick.rows, self.yardstick.dtype
        answer = self.yardstick.contiguous if answer is None else answer
        worst, ulps = (0, None) if self.yardstick.is_bit_exact else self._furthest(among, answer)
        flat = int(np.flatnonzero(among)[worst])
        return rows.example(flat, self.got.flat[flat], show(answer.flat[flat], dtype), ulps)

    def _furthest(self, among: Array, answer: Array) -> tuple[int, float | None]:
        at, dtype, scale = np.nonzero(among), self.yardstick.dtype, self.yardstick.scale
        with np.errstate(invalid="ignore"):
            gaps = np.abs(self.values[at] - to_f64(answer[at], dtype))
        gaps[same_bits(self.got[at], answer[at], dtype)] = 0
        gaps = np.nan_to_num(gaps / ulp_at(scale[*at[:2], 0], dtype), False, np.inf, np.inf)
        # A row that cancels has no unit, and shows a fault less well than any that has.
        ranked = np.where(self.yardstick.cancelled[*at[:2], 0] & (gaps < np.inf), -1, gaps)
        worst = int(ranked.argmax())
        return worst, figure(ranked[worst], 4) if 0 <= ranked[worst] < np.inf else None

    def grade(self, rows: Array | slice = slice(None)) -> Grade:
        return grade_parts([self], rows)

    def _uncounted_grade(self, rows: Array | slice) -> Grade:
        ranks = self.ranks[:, rows]
        if (tier := _TIERS[ranks.max()]) is Tier.GOLD:
            return GOLD
        worst = np.zeros(self.got.shape, bool)
        worst[:, rows] = ranks == tier.rank
        # The example of a sound kernel should be one that needs no excuse, if there is one.
        plain = worst & ~self.excused
        example = self.example(plain if plain.any() else worst)
        if not plain.any():
            example = example.model_copy(update={"ill_conditioned": True})
        return Grade(tier, 0, 0, example)

    @property
    def inputs(self) -> int:
        return count_in([self], lambda part: part.yardstick.graded[None])


Parts = Sequence[Graded]
"""Of one batch."""


def graded_parts(observed: Observed, yardsticks: Iterable[RowYardstick]) -> Parts:
    return [Graded(yardstick.rows.stacked(observed), yardstick) for yardstick in yardsticks]


def count_in(
    parts: Parts, mask: Callable[[Graded], Array], rows: Array | slice = slice(None)
) -> int:
    """How many elements have a result in the mask. A row's or a column's is that of all in it."""
    found = functools.reduce(np.logical_or, (mask(part).any(axis=0) for part in parts))
    return int(np.count_nonzero(np.broadcast_to(found, parts[0].yardstick.rows.sizes[:2])[rows]))


def grade_parts(parts: Parts, rows: Array | slice = slice(None)) -> Grade:
    worst = functools.reduce(Grade.joined, (part._uncounted_grade(rows) for part in parts))
    if worst.tier is Tier.GOLD:
        return GOLD
    return replace(
        worst,
        differing=count_in(parts, lambda part: part.ranks > 0, rows),
        mismatching=count_in(parts, lambda part: part.ranks == Tier.MISMATCH.rank, rows),
        ill_conditioned=count_in(parts, lambda part: part.excused, rows),
    )


def count(results: Array) -> int:
    """How many elements have a result in this mask."""
    return int(np.count_nonzero(results.any(axis=0)))


def _silver_gap(scale: Array) -> Array:
    return silver_ulps(F32) * ulp_at(scale, F32)


def _ranks(got: Array, expected: Array, scale: Array, dtype: DType) -> Array:
    """Each result's tier against one answer, at best silver."""
    (rtol, atol), answer = BRONZE.get(dtype, (0, 0)), to_f64(expected, dtype)
    with np.errstate(invalid="ignore"):
        gaps = np.where(np.isfinite(answer), np.abs(to_f64(got, dtype) - answer), np.nan)
    silver = (gaps <= _silver_gap(scale)) | (
        ulp_distance(got, expected, dtype) <= silver_ulps(dtype)
    )
    # Unscaled, `atol` would pass a softmax that is 30% wrong on a long row.
    bronze = gaps <= atol * np.where(scale > 0, np.minimum(scale, 1), 1) + rtol * np.abs(answer)
    return np.select([silver, bronze], [Tier.SILVER.rank, Tier.BRONZE.rank], Tier.MISMATCH.rank)


def near(got: Array, expected: Array, dtype: DType) -> Array:
    """For each result: whether it is within the tolerance of this one answer."""
    answer = to_f64(expected, dtype)
    scale = largest(answer, np.isfinite(answer))
    return np.asarray(_ranks(got, expected, scale, dtype) < Tier.MISMATCH.rank)


def grade_of(sample: Iterable[Parts]) -> Grade:
    return functools.reduce(Grade.joined, map(grade_parts, sample), GOLD)


def reference_of(graded: Graded) -> Graded:
    """PyTorch's own answers, as if a kernel had given them."""
    return _reference(graded.yardstick)


@functools.lru_cache(64)
def _reference(yardstick: RowYardstick) -> Graded:
    return Graded(yardstick.contiguous, yardstick)


def groups_of(sample: Iterable[Parts]) -> Iterator[RowGroup]:
    """Not for a kernel that sums over the rows, whatever their kinds."""
    for parts in sample:
        yardstick, measurable = parts[0].yardstick, _with_errors(parts)
        for kind, rows in yardstick.rows.groups.items():
            if not len(rows := rows[yardstick.graded[rows, 0]]):
                continue
            tier = _TIERS[max(part.ranks[:, rows].max() for part in parts)]
            errors = (
                max((float(part.errors[:, rows].max()) for part in side), default=-1)
                for side in (measurable, map(reference_of, measurable))
            )
            own, reference = (figure(error, 4) if error >= 0 else None for error in errors)
            cancelled = [part.yardstick.cancelled[:, rows] for part in measurable]
            yield RowGroup(
                kind=RowKind(kind),
                cols=yardstick.rows.cols,
                rows=len(rows),
                tier=tier,
                error_ulp=own,
                reference_error_ulp=reference,
                cancelled=count(np.concatenate(cancelled)) if cancelled else 0,
                non_finite=count_in(parts, lambda part: part.non_finite, rows),
                excused=count_in(parts, lambda part: part.excused, rows),
                mismatching=count_in(parts, lambda part: part.ranks == Tier.MISMATCH.rank, rows),
                example=grade_parts(parts, rows).example if tier is Tier.MISMATCH else None,
            )


def accuracy_of(sample: Sequence[Parts]) -> Accuracy | None:
    """Rows that cancel count as `undecided`, and results that are not finite as `undefined`.

    None if the results are graded bit for bit.
    """
    if not all(sample := list(map(_with_errors, sample))):
        return None
    ours = [part for parts in sample for part in parts]
    worst, reference_worst = _worst(ours), _worst(list(map(reference_of, ours)))
    lost = next((graded for graded in ours if graded.non_finite.any()), None)
    entry, rows = ours[0].yardstick.entry, ours[0].yardstick.rows

    def total(mask: Callable[[Graded], Array]) -> int:
        return sum(count_in(parts, mask) for parts in sample)

    inputs = sum(parts[0].inputs for parts in sample)
    return Accuracy(
        fingerprint=yardstick_fingerprint(entry, rows.dtype, rows.signature.kernel),
        inputs=inputs,
        exhaustive=False,
        error_ulp=worst[0],
        worst=worst[1],
        reference_error_ulp=reference_worst[0],
        reference_worst=reference_worst[1],
        non_finite=total(lambda part: part.non_finite),
        reference_non_finite=total(lambda part: reference_of(part).non_finite),
        first_non_finite=lost.example(lost.non_finite, lost.yardstick.from_f64) if lost else None,
        undefined=inputs - total(lambda part: part.yardstick.finite),
        undecided=total(lambda part: part.yardstick.finite & part.yardstick.cancelled),
    )


def _with_errors(parts: Parts) -> Parts:
    return [part for part in parts if not part.yardstick.is_bit_exact]


def _worst(sample: Sequence[Graded]) -> tuple[float, Example | None]:
    graded = max(sample, key=lambda graded: graded.errors.max())
    at = int(graded.errors.argmax())
    error, expected = figure(max(graded.errors.flat[at], 0), 4), graded.yardstick.wide.flat[at]
    example = graded.yardstick.rows.example(at, graded.got.flat[at], f"{expected:.12g}", error)
    return error, example if error else None
