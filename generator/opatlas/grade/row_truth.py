"""The `Truth` of an op over a row. Its sample has a batch for each length.

Errors are from PyTorch's f64 answer, in ULP of the row's largest magnitude.
"""

import functools
from collections import ChainMap
from collections.abc import Sequence

import numpy as np

from opatlas.catalog.model import Entry
from opatlas.expr.signature import Kernel
from opatlas.formats.numerics import Array
from opatlas.grade.agreement import Grade
from opatlas.grade.claims import rows as claims
from opatlas.grade.differences import rows as differences
from opatlas.grade.results.rows import RowResults
from opatlas.grade.rows import (
    accuracy_of,
    grade_of,
    grade_parts,
    graded_parts,
    groups_of,
    yardstick_fingerprint,
)
from opatlas.grade.truth import FailedInputs, FailedRows, Fields, Grader, Judge, RunAll, Truth
from opatlas.grade.variants.rows import study_rows
from opatlas.records.cache import Cache
from opatlas.records.criteria import Criteria
from opatlas.records.exact_error import Accuracy
from opatlas.records.measurement import FurtherPass
from opatlas.records.record import Example
from opatlas.records.report import ErrorUnit
from opatlas.records.row_kinds import RowKind
from opatlas.samples.audited_rows import audited_rows
from opatlas.samples.batch import Observed
from opatlas.samples.row_probes import probe_rows
from opatlas.samples.row_sample import rows_of, sample_for, short_sample, vector_sample
from opatlas.samples.rows import Rows
from opatlas.truth.exact.values import Knowledge
from opatlas.truth.row_yardstick import RowYardstick
from opatlas.truth.special_rows import SPECIAL_ROWS_FINGERPRINT, special_inputs, special_rows


class RowTruth(Truth[Rows]):
    has_exact_values = False
    uncountable = "an op over a row"
    error_unit = ErrorUnit.ROW

    @property
    def sample(self) -> Sequence[Rows]:
        return sample_for(self.entry, self.dtype, self.kernel)

    @property
    def yardsticks(self) -> Sequence[Sequence[RowYardstick]]:
        """For each batch of the sample, one for each of its parts."""
        return _yardsticks(self.entry, self.sample)

    @property
    def vectors(self) -> Sequence[Rows]:
        return vector_sample(self.entry, self.dtype, self.kernel)

    def audited(self, criteria: Criteria, *, few_lengths: bool = False) -> Sequence[Rows]:
        return audited_rows(self.entry, self.dtype, self.kernel, few_lengths)

    def further(
        self, failed: FailedInputs, failed_rows: FailedRows
    ) -> tuple[list[Rows], tuple[FurtherPass, ...]]:
        if self.entry.block is not None:  # its sample has its constants and every kind
            return [], ()
        own = self.entry, self.dtype, self.kernel
        sampled = {(rows.cols, kind) for rows in self.sample for kind in rows.groups}
        missing = sorted((cols, RowKind(kind)) for cols, kind in set(failed_rows) - sampled)
        passes = {
            FurtherPass.CONSTANTS_AND_ZEROS: list(probe_rows(*own)),
            FurtherPass.EARLIER_FAILURES: [rows_of(*own, cols, [kind]) for cols, kind in missing],
        }
        batches = [rows for sample in passes.values() for rows in sample]
        return batches, tuple(name for name, sample in passes.items() if sample)

    def _short_sample(self, entry: Entry) -> Sequence[Rows]:
        return short_sample(entry, self.dtype, self.kernel)

    def special(self, cache: Cache) -> Rows:
        return special_inputs(self.entry, self.kernel)

    @property
    def fingerprint(self) -> str:
        return yardstick_fingerprint(self.entry, self.dtype, self.kernel)

    @property
    def error_fingerprint(self) -> str:
        return self.fingerprint

    def further_fingerprints(self, in_detail: bool) -> tuple[object, ...]:
        return (SPECIAL_ROWS_FINGERPRINT,)

    @property
    def needs_oracle(self) -> bool:
        return False

    def is_current(self, accuracy: Accuracy) -> bool:
        return True  # they depend on nothing that the record's fingerprint does not cover

    def ask_reference(self, cache: Cache | None = None) -> None:
        _ = self.yardsticks[0][0].contiguous

    def answers(self, batch: Rows) -> Observed:
        return ChainMap(*(y.rows.by_name(y.contiguous) for y in _of_parts(self.entry, batch)))

    def rounded(self, part: Rows, cache: Cache | None) -> tuple[Array, Array]:
        return RowYardstick(self.entry, part).from_f64[0], np.full(len(part), Knowledge.ROUNDED)

    def grade(self, batch: Rows, got: Observed) -> Grade:
        return grade_parts(graded_parts(got, _of_parts(self.entry, batch)))

    def measured(
        self,
        got: Sequence[Observed],
        further: Sequence[tuple[Rows, Observed]],
        cache: Cache,
        in_detail: bool,
        working: bool = False,
    ) -> Fields:
        graded = list(map(graded_parts, got, self.yardsticks))
        every = [
            *graded,
            *(graded_parts(own, _of_parts(self.entry, rows)) for rows, own in further),
        ]
        by_kind = self.kernel in (Kernel.FORWARD, Kernel.BACKWARD)
        return vars(grade_of(every)) | {
            "inputs": sum(parts[0].inputs for parts in every),
            "accuracy": accuracy_of(graded),
            "row_groups": tuple(groups_of(graded)) if by_kind else (),
        }

    def shown(self, special: Rows, got: Observed, cache: Cache) -> Fields:
        first = special.parts[0]
        rows = special_rows(first.stacked(got), RowYardstick(self.entry, first))
        return {"special_rows": tuple(rows)}

    def grader(self, sample: Sequence[Rows], cache: Cache | None) -> Grader:
        yardsticks = [RowYardstick(self.entry, rows) for rows in sample]
        _ = yardsticks[0].contiguous
        return lambda results: RowResults(results, self.entry, yardsticks)

    def judge(self, cache: Cache) -> Judge:
        sample = differences.compared_rows(self.entry, self.dtype, self.kernel)
        each = [(rows, _of_parts(self.entry, rows)) for rows in sample]
        return lambda run, is_other: differences.judge(
            [part for rows, own in each for part in graded_parts(run(rows), own)], is_other()
        )

    @property
    def comparison_fingerprint(self) -> str:
        return differences.rows_fingerprint(self.entry, self.dtype, self.kernel)

    def study(self, main: RunAll, variant: RunAll, cache: Cache) -> Fields:
        return study_rows(self.entry, self.sample, self.yardsticks, main, variant)

    @property
    def study_fingerprint(self) -> object:
        return self.error_fingerprint, SPECIAL_ROWS_FINGERPRINT

    def against_reference(self) -> Example | None:
        return claims.difference(self.entry, self.kernel)

    def out_of_bounds(self) -> Example | None:
        return claims.out_of_bounds(self.entry)


def _of_parts(entry: Entry, rows: Rows) -> list[RowYardstick]:
    return [RowYardstick(entry, part) for part in rows.parts]


@functools.lru_cache(1)  # the forward and the in-place kernel share them
def _yardsticks(entry: Entry, sample: Sequence[Rows]) -> Sequence[Sequence[RowYardstick]]:
    return [_of_parts(entry, rows) for rows in sample]
