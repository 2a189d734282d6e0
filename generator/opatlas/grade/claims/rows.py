"""Counterexamples to what an entry over a row says of itself. Both sides are computed in f64."""

from collections.abc import Iterator

import numpy as np

from opatlas.catalog.model import Entry
from opatlas.expr.evaluate import evaluate, stored
from opatlas.expr.signature import Extent, Kernel
from opatlas.expr.term import Apply, postorder
from opatlas.formats.dtypes import F32, F64
from opatlas.formats.numerics import Array, encode, show
from opatlas.grade.claims.stated import RTOL, first_beyond, term_values
from opatlas.records.record import Example
from opatlas.samples.row_probes import probe_rows
from opatlas.samples.row_sample import FINITE_KINDS, rows_of
from opatlas.samples.rows import Rows
from opatlas.truth.row_pytorch import row_answers
from opatlas.truth.row_yardstick import largest

_LENGTHS = 8, 3, 129
_EXPONENTIALS = "exp", "exp2", "expm1", "sinh", "cosh", "pow"
_NOISE = 1e-9  # What is left in f64 of a row that cancels.
_NOISE_OF_F32 = 2.0**-10  # times PyTorch's error in f32, where that shows the row to lose digits


def difference(entry: Entry, kernel: Kernel) -> Example | None:
    for rows in (part for whole in _rows(entry, kernel) for part in whole.parts):
        if not (dtype := rows.result_dtype).is_float:  # its cells allow it no difference
            continue
        ours, theirs = term_values(entry, rows), row_answers(entry, rows, F64)
        counted = _finite(theirs)
        if not np.isfinite(ours).all():
            counted &= _finite(ours) | ~_out_of_range(entry, rows)
        with np.errstate(invalid="ignore"):
            error = row_answers(entry, rows, F32) - theirs
            allowed = RTOL * largest(theirs, counted) + _NOISE
            allowed += _NOISE_OF_F32 * largest(error, np.isfinite(error))
            differs = counted & ~(np.abs(ours - theirs) <= allowed)
            at = int(np.where(differs, np.abs(ours - theirs) / allowed, 0).argmax())
        if differs.any():
            got, expected = encode([ours.flat[at], theirs.flat[at]], dtype)
            return rows.example(at, got, show(expected, dtype))
    return None


def out_of_bounds(entry: Entry) -> Example | None:
    assert entry.bounds
    low, high = entry.bounds
    for rows in (whole.part(0) for whole in _rows(entry, Kernel.FORWARD)):
        values = term_values(entry, rows)
        clearly = (values < low - _NOISE) | (values > high + _NOISE)
        if example := first_beyond(entry.bounds, rows, stored(values, rows.result_dtype), clearly):
            return example
    return None


def _rows(entry: Entry, kernel: Kernel) -> Iterator[Rows]:
    """Finite ones: what a kernel does with the others is its cell's matter."""
    for cols in _LENGTHS:
        yield rows_of(entry, F32, kernel, cols, FINITE_KINDS)
    yield from probe_rows(entry, F32, kernel)


def _finite(values: Array) -> Array:
    """For each row, over all outputs."""
    return np.asarray(np.isfinite(values).all(axis=(0, 2), keepdims=True))


def _out_of_range(entry: Entry, rows: Rows) -> Array:
    """The rows on which an exponential leaves the range of f64, which loses the term's value."""
    lost = np.zeros((len(rows), 1), bool)
    for node in postorder(*rows.bound(entry).results(rows.signature)):
        if isinstance(node, Apply) and node.primitive in _EXPONENTIALS:
            values = evaluate(node, rows.leaves)
            lost |= (np.isinf(values) | (values == 0)).any(axis=1, keepdims=True)
    return np.asarray(lost.any() if rows.results[0].extent is Extent.COLUMN else lost)
