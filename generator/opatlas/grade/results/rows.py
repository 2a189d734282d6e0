"""The results of an op over a row. The truth is PyTorch's f64 answer.

A report counts ULP of the row's largest magnitude. But each result is judged by its own rounding
bound, which is relative to a small probability, and to the row where a difference cancels.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial

import numpy as np

from opatlas.catalog.model import Entry
from opatlas.expr.evaluate import stored
from opatlas.expr.lower import lower
from opatlas.expr.signature import Extent
from opatlas.formats.dtypes import F64
from opatlas.formats.numerics import Array, same_bits, show, to_f64
from opatlas.grade.emulation import Arithmetic, flushed_bits, smallest_normal
from opatlas.grade.error import figure
from opatlas.grade.lengths import length_pattern
from opatlas.grade.results.graded import FACTOR, GradedResults, preferring
from opatlas.grade.results.row_places import RowPlaces, values_of
from opatlas.grade.rounding import rounding_bound
from opatlas.grade.rows import Graded
from opatlas.records.criteria import Criteria
from opatlas.records.findings import Facts, FaultRegion
from opatlas.records.record import Example
from opatlas.records.row_kinds import KINDS, RowKind
from opatlas.records.tiers import BRONZE
from opatlas.samples.rows import Rows
from opatlas.truth.native import native_answers
from opatlas.truth.row_yardstick import RowYardstick, ulp_at

_NARROW_ROUNDINGS = 1.5
"""In ULP: a narrow result that is rounded before a weight is applied, and again after it."""
_LUCK = 2
"""Times the worst of PyTorch's own kernel on a few rows, which may be small by chance."""
_UNCANCELLED = 2.0**-8
"""Of the row's largest magnitude."""
_NO_DIGIT = 0.9
"""Of the row's largest magnitude: an error that only zeros or noise have."""
_SAME_ORDER = 32
"""The factor by which two noisy evaluations of one row may differ in their error."""
_AFFORDABLE_LENGTHS, _AFFORDABLE_COLS = 6, 4096
_SHOWN_COLS = 8
_MANY_LENGTHS = 10


@dataclass(frozen=True, eq=False)
class RowResults(GradedResults):
    """Of one output."""

    yardsticks: Sequence[RowYardstick]
    """One for each batch of the sample."""

    @cached_property
    def _places(self) -> RowPlaces:
        return RowPlaces(self.yardsticks, self.results.at)

    @property
    def groups(self) -> Array:
        return self._places.rows

    @cached_property
    def operands(self) -> Array:
        count = len(values_of(self.yardsticks[0].rows))
        return np.array([self._places.operand(place) for place in range(count)])

    @cached_property
    def finite(self) -> Array:
        return ~self._places.any_input(lambda x: ~np.isfinite(x))

    @cached_property
    def has_nan(self) -> Array:
        return self._places.any_input(np.isnan)

    @cached_property
    def special(self) -> Array:
        return np.asarray(~self.finite | (self._kinds == KINDS.index(RowKind.ZERO)))

    @cached_property
    def _kinds(self) -> Array:
        return self._places.from_rows(lambda y: y.rows.kinds)

    @cached_property
    def _cols(self) -> Array:
        return self._places.by_batch([y.rows.cols for y in self.yardsticks])

    @cached_property
    def typical(self) -> Array:
        least = np.maximum(self.scale * _UNCANCELLED, smallest_normal(self.dtype))
        normal = self._kinds == KINDS.index(RowKind.NORMAL)
        return np.asarray(normal & self.numbers & (np.abs(self._wide) >= least))

    def within(self, ends: tuple[float, float]) -> Array:
        return ~self._places.any_input(lambda x: ~((ends[0] <= x) & (x <= ends[1])))

    @property
    def ungraded(self) -> Array:
        return ~self._places.from_rows(lambda y: y.graded & ~_under_nan_scale(y))

    @property
    def exhaustive(self) -> bool:
        return False

    @cached_property
    def answers(self) -> list[Array]:
        return [self._places.flat(lambda y: y.contiguous), self._places.flat(lambda y: y.from_f64)]

    @cached_property
    def native(self) -> list[Array]:
        answers = [native_answers(self.entry, y.rows) for y in self.yardsticks]
        flat = [bits.ravel() for bits in answers if bits is not None]
        return [np.concatenate(flat)[self.results.at]] if len(flat) == len(answers) else []

    @property
    def right_bits(self) -> Array:
        return self.answers[1]

    @cached_property
    def _wide(self) -> Array:
        return self._places.flat(lambda y: y.wide)

    def evaluated(self, formulation: Entry, among: Array, arithmetic: Arithmetic) -> Array:
        program = lower(self.terms(formulation), arithmetic.compute)

        def answer(rows: Rows) -> Array:
            values = arithmetic.values(program, rows.leaves)
            if self._places.extent is not Extent.COLUMN:
                return values
            return np.asarray(arithmetic.summed(values.T).T + np.ravel(rows.earlier_sums))

        return stored(self._places.computed(among, answer), self.dtype)

    def with_inputs_flushed(self, among: Array) -> Array:
        def answer(rows: Rows) -> Array:
            zeroed = replace(rows, arrays=tuple(map(flushed_bits, rows.arrays, rows.dtypes)))
            return to_f64(RowYardstick(self.entry, zeroed).contiguous[0], self.dtype)

        return stored(self._places.computed(among, answer), self.dtype)

    @cached_property
    def ranks(self) -> Array:
        results, ranks = self.results, np.zeros(len(self), np.uint8)
        differing = np.flatnonzero(results.bits != self.answers[0])
        # A call has one result for each place, so it can be graded as a whole batch is.
        for occasion in np.flatnonzero(np.bincount(results.occasion[differing])):
            among = differing[results.occasion[differing] == occasion]
            for own, yardstick, row, column in self._places.in_batches(among):
                got = yardstick.contiguous.copy()
                got[0, row, column] = results.bits[among[own]]
                ranks[among[own]] = Graded(got, yardstick).ranks[0, row, column]
        return ranks

    @property
    def has_true_values(self) -> bool:
        return True

    def errors(self, bits: Array) -> Array:
        errors = np.abs(to_f64(bits, self.dtype) - self._wide)
        return np.where(np.isfinite(errors) & np.isfinite(self.right), errors, np.nan)

    @cached_property
    def _errors(self) -> Array:
        return self.errors(self.results.bits)

    def ulps(self, bits: Array) -> Array:
        unit = self._places.from_rows(lambda y: ulp_at(y.scale, self.dtype))
        return np.where(np.isnan(self.scale), np.nan, self.errors(bits) / unit)

    @cached_property
    def scale(self) -> Array:
        return self._places.from_rows(lambda y: np.where(y.cancelled, np.nan, y.scale))

    @cached_property
    def _ulp(self) -> Array:
        """Of each true value itself."""
        return ulp_at(np.abs(np.nan_to_num(self._wide)), self.dtype)

    def _excess(self, errors: Array) -> Array:
        """What the rounding to the dtype does not account for."""
        roundings = _NARROW_ROUNDINGS if self.dtype.is_narrow else 0.5
        return np.asarray(np.fmax(errors - roundings * self._ulp, 0))

    @cached_property
    def _large(self) -> Array:
        floor = 0 if self.dtype.is_narrow else self.floor
        return np.asarray(self._excess(self._errors) > floor * self._ulp)

    @cached_property
    def _bound(self) -> Array:
        """Of honest rounding. Only rows in which it could decide anything have one."""
        doubtful = self._large & (self._errors > self._their_errors) | self.wrong
        among = np.flatnonzero(np.bincount(self._sorts, doubtful)[self._sorts])
        bound, summed = np.zeros(len(self)), self._places.extent is Extent.COLUMN
        for formulation in self.entry.formulations():
            program = lower(self.terms(formulation), F64)
            of = partial(rounding_bound, program, compute=self.compute, summed=summed)
            own = self._places.computed(among, lambda rows, of=of: of(rows.leaves))  # type: ignore[misc]
            bound[among] = np.maximum(bound[among], own)
        return bound

    @cached_property
    def _their_errors(self) -> Array:
        return np.nan_to_num(self.errors(self.answers[0]))

    @cached_property
    def _sorts(self) -> Array:
        """A number that results have in common if their rows are of one kind and one batch."""
        return np.asarray(
            self._places.by_batch(range(len(self.yardsticks))) * len(KINDS) + self._kinds
        )

    def _precedent(self, errors: Array) -> Array:
        """What these errors come to in each result, by their worst on rows of its sort.

        A result that has underflowed is no precedent for any other.
        """
        normal = np.abs(self._wide) >= FACTOR * smallest_normal(self.dtype)
        excess, worst = self._excess(errors), np.zeros(self._sorts.max() + 1)
        among = np.flatnonzero(normal & (excess > 0) & (self._bound > 0))
        np.maximum.at(worst, self._sorts[among], excess[among] / self._bound[among])
        return np.asarray(np.maximum(worst[self._sorts] * self._bound, excess))

    @cached_property
    def severity(self) -> Array:
        sizes = np.abs(self._wide)
        own_digits = self._bound < sizes * _UNCANCELLED**2
        # A row that cancels has no scale, and shows a fault less well than any that has.
        share = self._errors / np.where(own_digits, sizes, np.nan_to_num(self.scale, nan=np.inf))
        return np.asarray(share)

    def near(self, among: Array, bits: Array) -> Array:
        gaps = np.abs(self.got[among] - to_f64(bits, self.dtype))
        ulp = ulp_at(np.abs(np.nan_to_num(self.got[among])), self.dtype)
        near = gaps <= self._bound[among] + (self.floor + 1) * ulp
        return np.asarray(near | same_bits(self.results.bits[among], bits, self.dtype))

    def errs_alike(self, formulation: Entry, among: Array, bits: Array) -> Array:
        exactly = to_f64(self.evaluated(formulation, among, Arithmetic(F64)), self.dtype)
        same_function = np.abs(exactly - self.right[among]) <= self._bound[among] + self._ulp[among]
        rows, worst = np.unique(self.groups[among], return_inverse=True)[1], []
        for values in (self.got[among], to_f64(bits, self.dtype)):
            errors = np.abs(values - self._wide[among]) / (self._bound[among] + self._ulp[among])
            worst.append(np.zeros(rows.max() + 1))
            np.maximum.at(worst[-1], rows, np.where(np.isnan(errors), np.inf, errors))
        # A NaN is as wrong as any error far beyond the bound: a variance may cancel to either sign.
        ruined = np.isinf(worst).any(axis=0) & (np.min(worst, axis=0) > _SAME_ORDER)
        own, theirs = np.where(ruined, 1, worst)
        alike = (worst[1] > 1) & (np.abs(np.log(own / theirs)) < np.log(_SAME_ORDER))
        return np.asarray(same_function & alike[rows])

    @property
    def true(self) -> Array:
        return self.nothing

    @cached_property
    def lost(self) -> Array:
        excess = self._excess(self._errors)
        lost = self._large & (self._errors > self._their_errors) & (excess > self._bound)
        if lost.any():
            lost &= excess > FACTOR * self._precedent(self._their_errors)
        return np.asarray(lost)

    def honest(self, among: Array) -> Array:
        within = self._excess(self._errors) <= self._bound
        return np.asarray((within & ~np.isnan(self._errors))[among])

    def no_worse_than_native(self, among: Array) -> Array:
        if not (len(among) and self.native):
            return np.zeros(len(among), bool)
        precedent = self._precedent(np.nan_to_num(self.errors(self.native[0])))
        within = (self._excess(self._errors) <= _LUCK * precedent) & (precedent > self._bound)
        return np.asarray((self.is_any_of(self.native) | within & self.numbers)[among])

    @property
    def worse_than_pytorch(self) -> Array:
        return self.lost

    @property
    def may_be_flushed(self) -> Array:
        return self.nothing

    @property
    def inaccurate(self) -> tuple[Array, Array]:
        """Beyond the tolerance of the tiers. Near 0, differences cancel in any row."""
        (rtol, atol), sizes = BRONZE[self.dtype], np.abs(self._wide)
        large = self._errors > atol * np.minimum(self.scale, 1) + rtol * sizes
        return large & self._large & ~self.wrong, self.nothing

    def in_budget(self, criteria: Criteria) -> Array:
        limits = criteria.max_ulp, criteria.atol, criteria.rtol
        ulps, atol, rtol = (limit or 0 for limit in limits)
        within = self._errors <= atol + rtol * np.abs(self._wide)
        within |= self.ulps(self.results.bits) <= ulps
        # A row that cancels has no ULP, so there the catalog's rule stands in for them.
        within |= np.isnan(self.scale) & ~self.wrong & (criteria.max_ulp is not None)
        return np.where(np.isfinite(self.right), within, ~self.wrong)

    @cached_property
    def hollow(self) -> Array:
        hollow = self._large & (self._errors >= _NO_DIGIT * self.scale)
        among = np.flatnonzero(hollow)
        hollow[among] = ~(self.honest(among) | self.no_worse_than_native(among))
        return np.asarray(hollow)

    def count(self, among: Array | slice = slice(None)) -> int:
        seen = np.zeros(self._places.starts[-1], bool)
        seen[self.results.at[among]] = True
        return int(np.count_nonzero(seen))

    def region(self, among: Array) -> FaultRegion:
        kinds, cols = self._kinds, self._cols
        rows = {
            str(KINDS[kind]): tuple(_distinct(cols[among[kinds[among] == kind]]))
            for kind in _distinct(kinds[among])
        }
        # The kind that shows it at most of its lengths tells best where it does not show.
        tried = {
            str(KINDS[kind]): _distinct(cols[kinds == kind]) for kind in _distinct(kinds[among])
        }
        surest = max(rows, key=lambda kind: len(rows[kind]) / max(len(tried[kind]), _MANY_LENGTHS))
        failing = _distinct(cols[among])
        lengths = length_pattern(failing, [*failing, *tried[surest]])
        return FaultRegion(of=self.count(), rows=rows, lengths=lengths)

    def short_sums(self) -> Array:
        # Few addends hide behind the rounding of a narrow result.
        low, high = (256, 1025) if self.dtype.is_narrow else (2, 8)
        addends = self._cols
        if self._places.extent is Extent.COLUMN:
            addends, high = self._places.by_batch([len(y.rows) for y in self.yardsticks]), 64
        return self.affordable(np.flatnonzero(self.typical & (low <= addends) & (addends <= high)))

    def affordable(self, among: Array) -> Array:
        lengths = np.array(_distinct(self._cols[among]))
        lengths = lengths[(lengths <= _AFFORDABLE_COLS) | (lengths == lengths[:1])]
        chosen = np.linspace(0, len(lengths) - 1, min(len(lengths), _AFFORDABLE_LENGTHS))
        return np.asarray(among[np.isin(self._cols[among], lengths[chosen.astype(int)])])

    def example(self, at: int, expected: str, ulps: float | None = None) -> Example:
        rows, element = self._places.batch_of(at)
        return rows.example(element, self.results.bits[at], expected, ulps)

    def against_truth(self, at: int) -> tuple[Example, Facts]:
        if self.is_bit_exact or not np.isfinite(self._wide[at]):
            return self.against_pytorch(at)
        example, facts = self._against(at, self._wide[at], f"{self._wide[at]:.10g}")
        return example, facts | {"against": "f64", "pytorch": show(self.answers[0][at], self.dtype)}

    def against_pytorch(self, at: int) -> tuple[Example, Facts]:
        return self._against(at, self.theirs[at], show(self.answers[0][at], self.dtype))

    def _against(self, at: int, value: float, text: str) -> tuple[Example, Facts]:
        rows, gap = self._places.batch_of(at)[0], abs(self.got[at] - value)
        facts: Facts = {}
        if rows.cols <= _SHOWN_COLS and self._places.extent is not Extent.COLUMN:
            row = rows.arrays[0][self._places.batch_of(at)[1] * len(rows) // rows.size]
            facts["row"] = ", ".join(show(bits, rows.dtypes[0]) for bits in row)
        if not self.has_errors:
            return self.example(at, text), facts
        if np.isfinite(gap):
            facts["own_ulps"] = figure(gap / ulp_at(np.abs(value), self.dtype)) if value else 0
        ulps = gap / ulp_at(self.scale[at], self.dtype) if np.isfinite(gap + self.scale[at]) else 0
        return self.example(at, text, figure(ulps, 4) or None), facts

    def plainest(self, among: Array) -> int:
        """The shortest row is the easiest to try again, but one element alone tells little."""
        among = preferring(among, self._cols > 1)
        among = preferring(among, self._cols <= _SHOWN_COLS)
        for key in (self._kinds, self._cols):
            among = among[key[among] == key[among].min()]
        return int(among[np.nan_to_num(self._errors[among], nan=np.inf).argmax()])


def _under_nan_scale(yardstick: RowYardstick) -> Array:
    """For each row of results: whether they are codes that come back as NaN, whatever they are."""
    whole, found = replace(yardstick.rows, outputs=None), np.zeros_like(yardstick.graded)
    if whole.signature.block and yardstick.extent is Extent.ELEMENT:
        for scales in (part for part in whole.parts if part.results[0].extent is Extent.ROW):
            found |= np.isnan(RowYardstick(yardstick.entry, scales).wide).any(axis=0)
    return found


def _distinct(numbers: Array) -> list[int]:
    return [int(number) for number in np.flatnonzero(np.bincount(numbers))]
