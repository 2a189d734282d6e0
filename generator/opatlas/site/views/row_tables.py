"""The records of an op over a row, arranged as tables: by kind and length, and the special rows."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from operator import attrgetter
from typing import NamedTuple

import numpy as np

from opatlas.expr.signature import Kernel
from opatlas.grouping import grouped
from opatlas.records.measurement import Measurement
from opatlas.records.row_kinds import BlockKind, Kind, RowKind
from opatlas.records.rows import RowGroup, SpecialRow, failures, worst_usual
from opatlas.site.notation import brief_row
from opatlas.site.views.runs import Run, run_of
from opatlas.site.views.special_values import FAR, SMALLEST

KINDS: dict[Kind, tuple[str, str]] = {
    RowKind.NORMAL: ("normal", "mean 0, deviation 1"),
    RowKind.WIDE: ("wide", "sizes from 2⁻⁸ to 2⁸"),
    RowKind.SMALL: ("small", "deviation 2⁻¹⁰"),
    RowKind.TINY: ("tiny", "deviation 2⁻⁴⁴, or 2⁻²⁰ in f16"),
    RowKind.OFFSET: ("offset", "deviation 1 around ±1,000, or ±128 in bf16"),
    RowKind.CONSTANT: ("constant", "one value throughout"),
    RowKind.ZERO: ("zero", "nothing but zeros"),
    RowKind.OUTLIER: ("outlier", "one element of ±20 or ±1,000"),
    RowKind.MASKED: ("masked", "−∞ in about half of the places"),
    RowKind.MASKED_START: ("masked at the start", "−∞ in the first half or more"),
    RowKind.ALL_MASKED: ("all masked", "nothing but −∞"),
    RowKind.NAN: ("one NaN", "otherwise normal"),
    BlockKind.TIES: ("ties", "halfway between two codes, or beside that"),
    BlockKind.SCALES: ("scales", "the largest value is where the scale changes"),
    BlockKind.SUBNORMAL: ("subnormal", "below the smallest normal value"),
    BlockKind.SIGNED_ZEROS: ("signed zeros", "zeros of both signs"),
    BlockKind.OPPOSITE: ("opposite", "the largest magnitude has both signs"),
    BlockKind.INFINITE: ("infinite", "with an infinity"),
    BlockKind.EACH_NAN: ("each NaN", "a NaN in each place in turn"),
    BlockKind.CODES: ("codes", "every code, with each scale"),
}
"""Each kind's name on a page, and what such a row is."""


@dataclass(frozen=True)
class KindTable:
    """One kernel in one dtype. Each figure is the worst of all runs."""

    kernel: Kernel
    dtype: str
    groups: dict[tuple[RowKind, int], RowGroup]

    @property
    def kinds(self) -> list[RowKind]:
        return [kind for kind in RowKind if any(kind is own for own, _ in self.groups)]

    @property
    def lengths(self) -> list[int]:
        return sorted({cols for _, cols in self.groups})

    @property
    def worst_normal(self) -> RowGroup | None:
        return worst_usual(self.groups.values())

    def worst(self, error: str) -> RowGroup | None:
        return max(self._with(error), key=attrgetter(error), default=None)

    def _with(self, error: str) -> list[RowGroup]:
        return [group for group in self.groups.values() if getattr(group, error) is not None]


def kind_tables(of_op: Sequence[Measurement]) -> list[KindTable]:
    by_kernel = grouped((m for m in of_op if m.row_groups), lambda m: (m.kernel, m.dtype))
    tables = []
    for (kernel, dtype), records in by_kernel.items():
        alike = grouped((g for m in records for g in m.row_groups), lambda g: (g.kind, g.cols))
        tables.append(KindTable(kernel, dtype, {key: _worst(runs) for key, runs in alike.items()}))
    return tables


def _worst(runs: Sequence[RowGroup]) -> RowGroup:
    figures = ("error_ulp", "reference_error_ulp", "non_finite", "excused", "mismatching")
    found = {name: [x for g in runs if (x := getattr(g, name)) is not None] for name in figures}
    return runs[0].model_copy(update={name: max(xs, default=None) for name, xs in found.items()})


class FailingRows(NamedTuple):
    """Kinds of row on which a variant fails at the same lengths."""

    kinds: list[RowKind]
    lengths: str


def failing_rows(groups: Sequence[RowGroup]) -> list[FailingRows]:
    def lengths(kind: RowKind) -> str:
        return _lengths([g.cols for g in failed[kind]], [g.cols for g in groups if g.kind is kind])

    failed = failures(groups)
    return [FailingRows(kinds, words) for words, kinds in grouped(failed, lengths).items()]


def _lengths(failed: list[int], tried: Iterable[int]) -> str:
    tried = sorted(tried)
    if failed == tried:
        return "every length tried"
    start = tried.index(failed[0])
    if len(failed) > 2 and failed == tried[start : start + len(failed)]:
        return f"lengths {failed[0]:,} to {failed[-1]:,}"
    *first, last = (f"{cols:,}" for cols in failed)
    return f"lengths {', '.join(first)} and {last}" if first else f"length {last}"


def apart(got: Sequence[str], expected: Sequence[str]) -> bool:
    """Whether two rows differ by more than any reader would put down to rounding."""
    a, b = np.array(got, float), np.array(expected, float)
    largest = max((abs(x) for x in b.tolist() if math.isfinite(x)), default=0)
    return not np.allclose(a, b, 0, FAR * largest + SMALLEST, equal_nan=True)


@dataclass(frozen=True)
class SpecialRows:
    kernel: Kernel
    by_run: dict[Run, dict[str, SpecialRow]]

    @property
    def rows(self) -> list[SpecialRow]:
        """As the first run had them, for the inputs and PyTorch's answers."""
        return list(next(iter(self.by_run.values())).values())

    @property
    def shared(self) -> dict[str, tuple[str, ...]]:
        """The arrays that are the same for every row."""
        first, *others = (row.inputs for row in self.rows)
        return {name: own for name, own in first.items() if all(o[name] == own for o in others)}

    @property
    def columns(self) -> list[list[Run]]:
        """Runs that gave the same, to the digits that are shown, share a column."""

        def shown(run: Run) -> tuple[str, ...]:
            return tuple(brief_row(row.kernel) for row in self.by_run[run].values())

        return list(grouped(self.by_run, shown).values())

    @property
    def lost(self) -> list[SpecialRow]:
        """Where PyTorch's f32 answer is far from its f64 answer."""
        return [row for row in self.rows if apart(row.reference, row.from_f64)]

    @property
    def lost_by_kernels(self) -> list[str]:
        rows = (row for run in self.by_run.values() for row in run.values())
        return list(dict.fromkeys(row.label for row in rows if apart(row.kernel, row.from_f64)))


def special_row_tables(of_op: Sequence[Measurement]) -> list[SpecialRows]:
    by_kernel = grouped((m for m in of_op if m.special_rows), lambda m: m.kernel)
    return [
        SpecialRows(kernel, {run_of(m): {row.label: row for row in m.special_rows} for m in own})
        for kernel, own in by_kernel.items()
    ]
