"""Studying a variant of an op over a row beside the main term."""

from collections.abc import Sequence
from itertools import chain, compress
from typing import Any

import numpy as np

from opatlas.catalog.model import Entry
from opatlas.expr.signature import Kernel
from opatlas.formats.dtypes import F32
from opatlas.formats.numerics import same_bits
from opatlas.grade.rows import accuracy_of, count_in, grade_of, graded_parts, groups_of, near
from opatlas.grade.truth import RunAll
from opatlas.records.rows import SpecialRow
from opatlas.records.sweeps import badness
from opatlas.samples.rows import Rows
from opatlas.truth.pytorch import why_no_reference
from opatlas.truth.row_yardstick import RowYardstick
from opatlas.truth.special_rows import special_inputs, special_rows


def study_rows(
    entry: Entry,
    sample: Sequence[Rows],
    yardsticks: Sequence[Sequence[RowYardstick]],
    main: RunAll,
    variant: RunAll,
) -> dict[str, Any]:
    """The fields of a `VariantResult`. Without a reference, only the counts."""
    usual, got, dtype = main(sample), variant(sample), sample[0].dtype
    ours, theirs = (list(map(graded_parts, side, yardsticks)) for side in (got, usual))
    usual_of = dict(zip(chain(*ours), (part.got for part in chain(*theirs)), strict=True))
    departs = {
        part: ~same_bits(part.got, bits, part.yardstick.dtype) for part, bits in usual_of.items()
    }
    counts = {
        "inputs": sum(len(rows) * rows.cols for rows in sample),
        "departing": sum(count_in(parts, departs.__getitem__) for parts in ours),
    }
    if why_no_reference(entry):
        return counts
    examples = [part.example(mask, usual_of[part]) for part, mask in departs.items() if mask.any()]
    return counts | {
        "example": max(examples, key=lambda example: badness(None, example), default=None),
        "tier": grade_of(ours).tier,
        "accuracy": accuracy_of(ours),
        "row_groups": tuple(groups_of(ours)),
        "main_row_groups": tuple(groups_of(theirs)),
        "special_rows": _special_departures(entry, main, variant) if dtype == F32 else (),
    }


def _special_departures(entry: Entry, main: RunAll, variant: RunAll) -> tuple[SpecialRow, ...]:
    special = special_inputs(entry, Kernel.FORWARD)
    first = RowYardstick(entry, special.parts[0])
    usual, got = (first.rows.stacked(run([special])[0]) for run in (main, variant))
    differs = (got != usual) if first.is_bit_exact else ~near(got, usual, first.dtype)
    return tuple(compress(special_rows(got, first), np.ravel(differs.any(axis=(0, 2)))))
