"""The second yardstick: error in ULP against the exact value, for a kernel and for PyTorch."""

import functools
import itertools
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from opatlas.catalog.model import Entry
from opatlas.expr.signature import Kernel
from opatlas.formats.dtypes import F32, DType
from opatlas.formats.numerics import Array, to_f64
from opatlas.records.entry_cache import cached_by_entry
from opatlas.records.exact_error import Accuracy, ErrorBin, WorkingError
from opatlas.records.fingerprint import fingerprint
from opatlas.records.record import Example
from opatlas.samples.elements import Inputs, inputs_for
from opatlas.truth.exact.oracle import exact_fingerprint
from opatlas.truth.exact.values import (
    RESOLUTION,
    Exact,
    Knowledge,
    magnitude_bits,
    ulp_exponent,
)
from opatlas.truth.yardstick import Yardstick

ACCURACY_VERSION = 1
"""Of the way errors are taken. Raising it outdates every exact error, and no tier."""

_LARGEST_ERROR = 1e300
# The profile's bins, as exponents: one a binade where activations live, and few in the tails.
_EDGES = (-149, -126, -96, -64, -48, -32, -24, -16, -12, -10, *range(-8, 9), 12, 16, 32, 64, 128)


def accuracy_fingerprint(entry: Entry, inputs: Inputs) -> str:
    return fingerprint(ACCURACY_VERSION, exact_fingerprint(entry, inputs))


@functools.lru_cache(8192)
@cached_by_entry
def current_fingerprint(entry: Entry, dtype: DType, kernel: Kernel) -> str:
    """The one that measuring the cell's exact error would give now."""
    return accuracy_fingerprint(entry, inputs_for(entry, dtype, kernel))


def is_current(accuracy: Accuracy, entry: Entry, dtype: DType, kernel: Kernel) -> bool:
    return accuracy.fingerprint == current_fingerprint(entry, dtype, kernel)


def errors_in_ulp(got_bits: Array, exact: Exact) -> NDArray[np.float64]:
    """NaN where the exact value is undefined or undecided.

    inf where the result is NaN or an infinity that the exact value does not round to.
    """
    errors = exact.rounding_error.copy()
    off = np.flatnonzero((got_bits != exact.rounded) & exact.known)
    if len(off):
        with np.errstate(all="ignore"):
            errors[off] = _distance(got_bits[off], exact[off])
    return errors


def _distance(got_bits: Array, exact: Exact) -> Array:
    dtype = exact.dtype
    code = magnitude_bits(exact.rounded, dtype)
    # Mirrored, so that the exact value is positive.
    got = to_f64(got_bits ^ code ^ exact.rounded, dtype)
    # An infinity counts as the value after the largest.
    overflows = code > dtype.max_finite_bits
    nearest = to_f64(code - overflows, dtype)
    # Too near a power of two to tell its binade, a value has the ULP of the result's side.
    either = (exact.excess == 0) & (exact.knowledge != Knowledge.REPRESENTED)
    exponent = ulp_exponent(code, (exact.excess < 0) | (either & (got < nearest)), dtype)
    steps = np.ldexp(got, -exponent) - np.ldexp(nearest, -exponent) - overflows
    errors = np.minimum(np.abs(steps - exact.excess * RESOLUTION), _LARGEST_ERROR)
    return np.where(np.isfinite(got), errors, np.inf)


def figure(ulp: float, digits: int = 3) -> float:
    """An error as it is recorded, without the digits that the oracle's resolution does not give."""
    return float(f"{round(float(ulp), 4):.{digits}g}")


def accuracy_of_parts(parts: Sequence[Accuracy], fingerprint: str) -> Accuracy:
    """Of results in several dtypes. Each error is in ULP of its own result's."""
    ours = max(parts, key=lambda part: part.error_ulp)
    theirs = max(parts, key=lambda part: part.reference_error_ulp)
    counts = "non_finite", "reference_non_finite", "undefined", "undecided"
    return ours.model_copy(
        update={
            "fingerprint": fingerprint,
            "exhaustive": all(part.exhaustive for part in parts),
            "reference_error_ulp": theirs.reference_error_ulp,
            "reference_worst": theirs.reference_worst,
            "first_non_finite": next(filter(None, (p.first_non_finite for p in parts)), None),
            "profile": parts[0].profile,
            "working": WorkingError.worst(part.working for part in parts),
            **{name: sum(getattr(part, name) for part in parts) for name in counts},
        }
    )


def joined_accuracy(parts: Iterable[Accuracy]) -> Accuracy:
    """The kernel's figures over all parts. PyTorch's stay the first's, as in an ordinary cell."""
    first, *_ = every = list(parts)
    worst = max(every, key=lambda part: part.error_ulp)
    counts = "inputs", "non_finite", "undefined", "undecided"
    return first.model_copy(
        update={
            **{name: sum(getattr(part, name) for part in every) for name in counts},
            "error_ulp": worst.error_ulp,
            "worst": worst.worst,
            "first_non_finite": next(filter(None, (p.first_non_finite for p in every)), None),
        }
    )


@dataclass(frozen=True)
class _Summary:
    largest: float
    worst: Example | None
    non_finite: int
    first_non_finite: Example | None
    by_bin: tuple[float, ...]


class Errors:
    """Sums up the errors of kernels against one yardstick's exact values, beside PyTorch's."""

    def __init__(self, yardstick: Yardstick, exact: Exact) -> None:
        self.yardstick, self.inputs, self.exact = yardstick, yardstick.inputs, exact

    def accuracy(self, got: Array, *, profile: bool = False) -> Accuracy:
        theirs = self._reference_summary
        ours = theirs if np.array_equal(got, self.yardstick.contiguous) else self._summary(got)
        bins = zip(self._bins, ours.by_bin, theirs.by_bin, strict=True) if profile else ()
        return Accuracy(
            fingerprint=accuracy_fingerprint(self.yardstick.entry, self.inputs),
            inputs=len(self.inputs),
            exhaustive=self.inputs.exhaustive
            and not (self.inputs.signature.is_backward or self.exact.count(Knowledge.UNDECIDED)),
            error_ulp=ours.largest,
            worst=ours.worst,
            reference_error_ulp=theirs.largest,
            reference_worst=theirs.worst,
            non_finite=ours.non_finite,
            reference_non_finite=theirs.non_finite,
            first_non_finite=ours.first_non_finite,
            undefined=self.exact.count(Knowledge.UNDEFINED),
            undecided=self.exact.count(Knowledge.UNDECIDED),
            profile=tuple(
                ErrorBin(negative=negative, low=low, high=high, kernel=own, reference=its)
                for (negative, low, high, _), own, its in bins
            ),
        )

    @functools.cached_property
    def _reference_summary(self) -> _Summary:
        return self._summary(self.yardstick.contiguous)

    @functools.cached_property
    def _bins(self) -> list[tuple[bool, int, int, slice]]:
        """Those that hold an exact value. Inputs are in order of their bits, so each is a slice."""
        x, *others = self.inputs.operands
        if self.inputs.dtype != F32 or others:
            return []
        with np.errstate(over="ignore"):
            edges = np.ldexp(np.float32(1), _EDGES).view(np.uint32)
        bins = []
        for negative in (False, True):
            starts = np.searchsorted(x, edges | np.uint32(negative * F32.sign_mask))
            for (low, start), (high, end) in itertools.pairwise(zip(_EDGES, starts, strict=True)):
                if self.exact.known[start:end].any():
                    bins.append((negative, low, high, slice(start, end)))
        return bins

    def _summary(self, got: Array) -> _Summary:
        errors = errors_in_ulp(got, self.exact)
        lost = np.flatnonzero(errors == np.inf)
        errors[lost] = 0.0
        np.fmax(errors, 0.0, out=errors)
        at = int(errors.argmax())
        largest = figure(errors[at], 4)
        first = None
        if len(lost):
            some = self.inputs[lost % len(self.inputs)]
            sizes = np.abs(list(map(to_f64, some.operands, some.dtypes)))
            nearest_zero = sizes.max(axis=0).argmin()
            first = self._example(got, int(lost[nearest_zero]), None)
        return _Summary(
            largest,
            self._example(got, at, largest) if largest else None,
            self.inputs.count(lost),
            first,
            tuple(figure(errors[where].max()) for *_, where in self._bins),
        )

    def _example(self, got: Array, at: int, ulps: float | None) -> Example:
        return self.inputs.example(at, got[at], str(self.exact.text(at)), ulps)
