"""The results of an op over a row, graded as a kernel's are, and sorted by the kind of row."""

import functools
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from opatlas.catalog.model import Entry
from opatlas.expr.evaluate import stored
from opatlas.expr.pairs import pairing
from opatlas.expr.primitives import PRIMITIVES
from opatlas.expr.signature import Extent, Kernel
from opatlas.formats.dtypes import DType
from opatlas.formats.numerics import Array, decode, show
from opatlas.grade.error import figure
from opatlas.grade.rows import ROW_GRADING_VERSION, Graded, count, reference_of
from opatlas.records.entry_cache import cached_by_entry
from opatlas.records.fingerprint import fingerprint
from opatlas.records.frameworks import Difference, Divergence, Special
from opatlas.records.row_kinds import RowKind
from opatlas.records.tiers import Tier
from opatlas.samples.row_sample import rows_of
from opatlas.samples.rows import Rows

# A page can print the short rows. The long ones show what a sum loses.
_SHORT, _LONG = 4, 1025
_SPECIAL = {
    Special.ZERO: (RowKind.ZERO,),
    Special.NAN: (RowKind.NAN,),
    Special.INFINITY: (RowKind.MASKED, RowKind.MASKED_START, RowKind.ALL_MASKED),
}
# A sound formula loses nothing on these, so a mismatch is another formula or another epsilon.
_WELL_CONDITIONED = (RowKind.NORMAL, RowKind.SMALL, RowKind.TINY)
_CHANCE = 16
"""Results, up to which mismatches there may be bad luck in rounding."""


def compared_rows(entry: Entry, dtype: DType, kernel: Kernel) -> list[Rows]:
    sample = (rows_of(entry, dtype, kernel, cols, RowKind) for cols in (_SHORT, _LONG))
    return [replace(rows, arrays=tuple(_acceptable(entry, rows))) for rows in sample]


def _acceptable(entry: Entry, rows: Rows) -> Iterator[Array]:
    """Frameworks may raise at a negative index, and keep one value for a pair in a table."""
    swap, columns = pairing(list(entry.terms.values())), np.arange(rows.cols)
    for operand, bits, dtype in zip(rows.signature.reads, rows.arrays, rows.dtypes, strict=True):
        if operand.extent is Extent.ROW and not dtype.is_float:
            yield stored(decode(bits, dtype).astype(float) % rows.cols, dtype)
        elif operand.extent is Extent.GROUP and swap:
            yield bits.take(np.minimum(columns, PRIMITIVES[swap].approximate(np, columns)), axis=1)
        else:
            yield bits


@functools.lru_cache(256)
@cached_by_entry
def rows_fingerprint(entry: Entry, dtype: DType, kernel: Kernel) -> str:
    arrays = (array for rows in compared_rows(entry, dtype, kernel) for array in rows.arrays)
    return fingerprint(ROW_GRADING_VERSION, *(array.tobytes() for array in arrays))


def judge(sample: Sequence[Graded], other_function: bool | None) -> dict[str, Any]:
    """The figures of a `FrameworkResult`. `other_function` is None if these results are to tell."""
    found = list(_beyond_rounding(sample, other_function))
    rounded = [graded.ranks > Tier.GOLD.rank for graded in sample]
    if not found and any(map(np.any, rounded)):
        found = [_difference(None, sample, rounded)]
    own, reference = (
        figure(max(0, *(graded.errors.max() for graded in side)), 4)
        for side in (sample, map(reference_of, sample))
    )
    return {
        "tier": list(Tier)[max(graded.ranks.max() for graded in sample)],
        "inputs": sum(graded.inputs for graded in sample),
        "error_ulp": own,
        "reference_error_ulp": reference,
        "differences": tuple(found),
    }


def _beyond_rounding(sample: Sequence[Graded], other: bool | None) -> Iterator[Difference]:
    def wrong(kinds: Iterable[RowKind], *sorts: Callable[[Graded], Array]) -> list[Array]:
        chosen = [list(RowKind).index(kind) for kind in kinds]
        return [
            (graded.ranks == Tier.MISMATCH.rank)
            & np.isin(graded.yardstick.rows.kinds, chosen)[:, None]
            & np.any([sort(graded) for sort in sorts], axis=0)
            for graded in sample
        ]

    finite = set(RowKind).difference(*_SPECIAL.values())
    if other is None:
        other = sum(map(count, wrong(_WELL_CONDITIONED, _two_numbers))) > _CHANCE
    # What is inexact on ordinary rows is so on special ones for the same reason.
    inexact = any(map(np.any, wrong(finite, _two_numbers)))
    cause = Divergence.DIFFERENT_FUNCTION if other else Divergence.LOST_ACCURACY
    if inexact:
        yield _difference(cause, sample, wrong(RowKind, _two_numbers))
    sorts = [_no_number, _undefined, *[_two_numbers] * (not inexact)]
    for at, masks in {
        Special.EXTREME: wrong(finite, _no_number),
        Special.UNDEFINED: wrong(finite, _undefined),
        **{at: wrong(kinds, *sorts) for at, kinds in _SPECIAL.items()},
    }.items():
        if any(map(np.any, masks)):
            yield _difference(Divergence.SPECIAL_VALUES, sample, masks, at)


def _two_numbers(graded: Graded) -> Array:
    return np.asarray(graded.yardstick.finite & ~graded.non_finite)


def _no_number(graded: Graded) -> Array:
    return graded.non_finite


def _undefined(graded: Graded) -> Array:
    return ~graded.yardstick.finite


def _difference(
    cause: Divergence | None,
    sample: Sequence[Graded],
    masks: Sequence[Array],
    at: Special | None = None,
) -> Difference:
    graded, mask = next(pair for pair in zip(sample, masks, strict=True) if pair[1].any())
    rows, example = graded.yardstick.rows, graded.example(mask)
    assert example.place
    arrays = (a[example.place.row] if a.ndim > 1 else a for a in rows.spread)
    each = zip(arrays, rows.dtypes, strict=True) if rows.cols == _SHORT else ()
    row = tuple(tuple(show(bits, dtype) for bits in array) for array, dtype in each)
    return Difference(cause=cause, at=at, inputs=sum(map(count, masks)), example=example, row=row)
