"""Running and grading one cell of an op over a row."""

import functools
from collections.abc import Sequence
from typing import Any

from opatlas.catalog.model import Entry
from opatlas.expr.signature import Kernel
from opatlas.formats.dtypes import DType
from opatlas.harness.rows import RowSubject, checked_rows, run_rows
from opatlas.measure.plan import PlannedCell
from opatlas.records.measurement import FurtherPass
from opatlas.runtime.worker import allow, kernel_time_limit
from opatlas.yardstick.agreement import Grade
from opatlas.yardstick.rows.grading import Graded, accuracy_of, grade_of, groups_of
from opatlas.yardstick.rows.inputs import Rows
from opatlas.yardstick.rows.probes import probe_rows
from opatlas.yardstick.rows.sample import rows_of, sample_for
from opatlas.yardstick.rows.special import special_inputs, special_rows
from opatlas.yardstick.rows.yardstick import RowYardstick


def yardsticks_for(entry: Entry, dtype: DType, kernel: Kernel) -> Sequence[RowYardstick]:
    """One for each length of the sample."""
    return _yardsticks(entry, sample_for(entry, dtype, kernel))


@functools.lru_cache(1)  # the forward and the in-place kernel share them
def _yardsticks(entry: Entry, sample: Sequence[Rows]) -> Sequence[RowYardstick]:
    return [RowYardstick(entry, rows) for rows in sample]


def measure_rows(subject: RowSubject, cell: PlannedCell) -> tuple[Grade, dict[str, Any]]:
    """The grade, and the other fields of the cell's record."""
    entry, yardsticks = cell.entry, yardsticks_for(cell.entry, cell.dtype, cell.kernel)
    passes = {
        FurtherPass.CONSTANTS_AND_ZEROS: list(probe_rows(entry, cell.dtype, cell.kernel)),
        FurtherPass.EARLIER_FAILURES: _earlier_failures(cell),
    }
    further = [RowYardstick(entry, rows) for sample in passes.values() for rows in sample]
    special = RowYardstick(entry, special_inputs(entry, cell.kernel)) if cell.in_detail else None
    allow(kernel_time_limit())
    got = checked_rows(subject, [yardstick.rows for yardstick in yardsticks])
    retried = [Graded(run_rows(subject, yardstick.rows), yardstick) for yardstick in further]
    shown = special and special_rows(run_rows(subject, special.rows), special)
    allow()
    graded = list(map(Graded, got, yardsticks))
    return grade_of([*graded, *retried]), {
        "inputs": sum(part.inputs for part in (*graded, *retried)),
        "further": tuple(name for name, sample in passes.items() if sample),
        "accuracy": accuracy_of(graded),
        "row_groups": () if cell.kernel is Kernel.INPLACE else tuple(groups_of(graded)),
        "special_rows": tuple(shown or ()),
    }


def _earlier_failures(cell: PlannedCell) -> list[Rows]:
    """The kinds and lengths of saved mismatches that the sample lacks."""
    kernel = cell.entry, cell.dtype, cell.kernel
    sampled = {(rows.cols, kind) for rows in sample_for(*kernel) for kind in rows.groups}
    missing = sorted(set(cell.earlier_rows) - sampled)
    return [rows_of(*kernel, cols, [kind]) for cols, kind in missing]
