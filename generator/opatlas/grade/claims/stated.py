"""What an entry's term gives in f64, and where that leaves its bounds, for any shape of op."""

import numpy as np

from opatlas.catalog.model import Entry
from opatlas.expr.evaluate import evaluate
from opatlas.expr.signature import Extent
from opatlas.formats.numerics import Array, to_f64
from opatlas.grade.bounds import beyond_bounds
from opatlas.records.record import Example
from opatlas.samples.batch import Batch

RTOL = 2.0**-19
"""At least 16 ULP of an f32: more than constants that are rounded to f32 explain."""


def term_values(entry: Entry, part: Batch) -> Array:
    """With an axis for the part's outputs."""
    leaves, terms = part.leaves, part.bound(entry).results(part.signature)
    values = np.array([evaluate(terms[at], leaves) for at in part.positions])
    with np.errstate(invalid="ignore"):
        if (extent := part.results[0].extent) is Extent.COLUMN:
            return np.asarray(values.sum(axis=1, keepdims=True))
    return values[..., :1] if extent is Extent.ROW else values


def first_beyond(
    bounds: tuple[float, float], part: Batch, bits: Array, among: Array | bool = True
) -> Example | None:
    if not (beyond := beyond_bounds(bits, part, bounds) & among).any():
        return None
    at, (low, high) = int(beyond.argmax()), bounds
    is_below = to_f64(bits, part.result_dtype).flat[at] < low
    return part.example(at, bits.flat[at], str(low if is_below else high))
