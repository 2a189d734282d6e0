"""Why values are faulty, where the results themselves tell: one table, for audits and comparisons.

Each test looks at all the faulty results, and knows nothing of what another test has found. An
order says only which name a result gets if several fit. The table's own is that of an audit.
"""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from opatlas.catalog.model import Entry
from opatlas.expr.lower import lower
from opatlas.formats.dtypes import BF16, F16, F32, DType
from opatlas.formats.numerics import Array, same_bits, to_f64
from opatlas.grade.emulation import Arithmetic, rounded_to, smallest_normal
from opatlas.grade.parameter_fit import fitted_parameter
from opatlas.grade.results.graded import GradedResults
from opatlas.grade.rules import Verdict
from opatlas.records.findings import Cause, Facts
from opatlas.truth.exact.values import magnitude_bits

_FEWEST = 16
"""Results, below which a pattern may be chance."""
_FAR = 8
"""An input from which an intermediate exponential or power may overflow."""
_MOST, _NEARLY_ALL = 0.75, 0.9
_OFTEN = 1 / 8
"""Of the results. A further rounding changes about a quarter, and f32 arithmetic hardly any."""
_SAME_ORDER = 8
"""The factor by which errors may differ from those of an emulation that sums in another order."""
_LANES = (8, 16, 32, 64, 128, 256, 512, 1024)
"""From those of a vector to the threads of a block."""
_SPOT_CHECKS = 256
"""Results that are enough to tell apart the many ways in which one step may be rounded."""
_GROSS = 1 / 8
_NO_ROUNDING = 2.0**-5
"""A relative error that no rounding along the way comes to."""


@dataclass(frozen=True, eq=False)
class Explanation:
    which: Array
    """The faulty results that it accounts for."""
    facts: Facts = field(default_factory=dict)


@dataclass(frozen=True, eq=False)
class Faults:
    """Results that are to be explained, and what several tests ask about them."""

    verdict: Verdict
    faulty: Array
    by_neighbours: bool = False
    """Results changed with the values beside their input, and not with its place."""

    @property
    def graded(self) -> GradedResults:
        return self.verdict.graded

    @cached_property
    def unflushed(self) -> Array:
        return np.asarray(self.faulty & ~self.verdict.flushing)

    @cached_property
    def numbers(self) -> Array:
        """Faults in which one finite number stands for another."""
        return np.asarray(self.unflushed & self.graded.numbers)

    @cached_property
    def widespread(self) -> Array:
        """Faults among typical results, if there are enough for a pattern. A row counts once."""
        apart = ~self.graded.jumps(self.unflushed)  # ties are many in a sample, and no pattern
        among = np.flatnonzero(self.unflushed & self.graded.typical & apart)
        if len(among) < max(_FEWEST, self.graded.typical.sum() / 100):
            return among[:0]
        return np.asarray(among[np.unique(self.graded.groups[among], return_index=True)[1]])

    @cached_property
    def errors(self) -> Array:
        """Of those: signed and relative."""
        got, right = self.graded.got[self.widespread], self.graded.right[self.widespread]
        return np.asarray((got - right) / np.maximum(np.abs(got), np.abs(right)))

    @cached_property
    def smooth(self) -> bool:
        """Rounding errors jump from one input to the next. Those of another function do not."""
        for x in self.graded.operands if len(self.widespread) >= _FEWEST else ():
            errors = self.errors[np.argsort(x[self.widespread])]
            sizes = np.maximum(np.abs(errors[1:]) + np.abs(errors[:-1]), 1e-300)
            if np.median(np.abs(np.diff(errors)) / sizes) < 0.05:
                return True
        return False

    def throughout(self, **facts: str | float) -> Explanation:
        """A fault in the ordinary arithmetic. What it does at other inputs is its echo."""
        return Explanation(self.numbers | (self.unflushed & self.graded.finite), facts)


def _flushes(faults: Faults) -> Explanation | None:
    return Explanation(faults.faulty & faults.verdict.flushing)


def _neighbours(faults: Faults) -> Explanation | None:
    at = faults.graded.results.at
    if faults.by_neighbours and np.isin(at[faults.faulty], at[~faults.faulty]).any():
        return Explanation(faults.faulty & (faults.numbers | np.isin(at, at[~faults.faulty])))
    return None


def _parameter(faults: Faults) -> Explanation | None:
    graded, followed = faults.graded, faults.verdict.followed
    if followed:
        name, value = followed.name, followed.value
    elif faults.numbers.sum() >= _FEWEST and (fit := fitted_parameter(graded, faults.numbers)):
        name, value = fit
    else:
        return None
    stated = graded.entry.params[name]
    rounded, theirs = rounded_to(graded.compute, np.array([stated, value])).tolist()
    if rounded == theirs:  # 1 - 0.999 is another number in f32 than in f64
        found = faults.throughout(parameter=name, rounded=rounded, stated=stated)
    else:
        found = faults.throughout(parameter=name, fitted=value, stated=stated)
    if followed:  # It changes too little to have echoes.
        found = Explanation(followed.which.copy(), found.facts)
    others = np.flatnonzero(faults.faulty & ~found.which)
    plain = Arithmetic(graded.compute)
    bits = graded.evaluated(graded.entry.with_params({name: value}), others, plain)
    found.which[others] = graded.near(others, bits)
    return found


def _narrower(faults: Faults) -> Explanation | None:
    graded, dtype, among = faults.graded, faults.graded.dtype, faults.widespread
    if rounds_each_step(graded, faults.numbers):
        return faults.throughout(steps_in=dtype.name)
    if _sums_in_lanes(faults):
        return faults.throughout(sums_in=dtype.name)
    if _noise_where_it_cancels(faults):
        return faults.throughout(noise_of=dtype.name)
    if not len(among):
        return None
    got, typical = graded.got[among], np.median(np.abs(faults.errors))
    narrower = [narrow for narrow in (BF16, F16, F32) if narrow.bits < dtype.bits]
    for narrow in narrower:
        held = (rounded_to(narrow, got) == got) & (np.abs(got) >= smallest_normal(narrow))
        if len(among) >= _FEWEST and held.mean() > _NEARLY_ALL and typical < 4 * _step(narrow):
            return faults.throughout(digits_of=narrow.name)
    both_ways = 1 - _MOST < np.mean(faults.errors > 0) < _MOST
    for narrow in narrower:
        if both_ways and typical < 4 * _step(narrow) and _rounds_one_step(graded, among, narrow):
            return faults.throughout(one_step_in=narrow.name)
    if kept_in := _type_of_sums(faults, [dtype] if dtype.is_narrow else narrower):
        return faults.throughout(sums_in=kept_in.name)
    noisy = both_ways and not faults.smooth and not faults.verdict.bias
    # Roundings along the way do not come and go with a row's length, as a wrong padding does.
    noisy = noisy and not graded.region(np.flatnonzero(faults.numbers)).lengths
    if noisy and len(among) > max(_FEWEST, len(np.unique(graded.groups[graded.typical])) / 16):
        for narrow in [dtype] if dtype.is_narrow else narrower:
            if _step(narrow) / 8 < typical < _step(narrow) * (4 if dtype.is_narrow else 1):
                return faults.throughout(noise_of=narrow.name)
    return None


def rounds_each_step(graded: GradedResults, which: Array) -> bool:
    """Whether these results are what a term gives if each step is rounded to a narrow dtype."""
    dtype, among = graded.dtype, graded.affordable(np.flatnonzero(which & graded.numbers))
    if not dtype.is_narrow or len(among) < _FEWEST:
        return False
    arithmetic = Arithmetic(graded.compute, steps_in=dtype)
    emulated = (graded.evaluated(one, among, arithmetic) for one in graded.entry.formulations())
    return any(same_bits(graded.results.bits[among], b, dtype).mean() > _MOST for b in emulated)


def _rounds_one_step(graded: GradedResults, among: Array, narrow: DType) -> bool:
    """Whether the term or a variant gives these results with one value rounded, and not without."""
    among = graded.affordable(among[:: max(1, len(among) // _SPOT_CHECKS)])
    if len(among) < _FEWEST:
        return False

    def fits(one: Entry, arithmetic: Arithmetic) -> bool:
        bits = graded.evaluated(one, among, arithmetic)
        return bool(graded.near(among, bits).mean() > _NEARLY_ALL)

    entry, plain = graded.entry, Arithmetic(graded.compute)
    ways = [entry, *(entry.as_variant(variant.id) for variant in entry.variants)]
    return not any(fits(one, plain) for one in ways) and any(
        fits(one, replace(plain, steps_in=narrow, only_step=step))
        for one in ways
        for step in lower(graded.terms(one)[0], graded.compute).steps
        if step.op != "const" and not step.is_condition
    )


def _type_of_sums(faults: Faults, candidates: list[DType]) -> DType | None:
    """The type in which a sum errs about as much as the kernel does, and as unevenly."""
    graded = faults.graded
    if not (graded.wrong & graded.typical).any() or not len(among := graded.short_sums()):
        return None
    own = (graded.got / graded.right - 1)[among]
    if not (graded.dtype.is_narrow or 1 - _MOST < np.mean(own > 0) < _MOST):
        return None
    apart = {}
    for narrow in candidates:
        bits = graded.evaluated(graded.entry, among, Arithmetic(graded.compute, sums_in=narrow))
        theirs = to_f64(bits, graded.dtype) / graded.right[among] - 1
        apart[narrow] = abs(np.log(np.median(np.abs(own)) / np.median(np.abs(theirs))))
    close = [narrow for narrow in apart if apart[narrow] < np.log(_SAME_ORDER)]
    return min(close, key=apart.__getitem__, default=None)


def _sums_in_lanes(faults: Faults) -> bool:
    """Many narrow sums go wrong on long rows only.

    Some number of them gives an error of any size, so the results themselves must agree.
    """
    graded, dtype = faults.graded, faults.graded.dtype
    if not dtype.is_narrow or not len(graded.short_sums()):
        return False
    among = np.flatnonzero(faults.numbers & graded.typical)
    among = graded.affordable(among[~graded.near(among, graded.right_bits[among])])
    if len(among) < _FEWEST:
        return False
    ways = (Arithmetic(graded.compute, sums_in=dtype, lanes=lanes) for lanes in _LANES)
    emulated = (graded.evaluated(graded.entry, among, arithmetic) for arithmetic in ways)
    return any(graded.near(among, bits).mean() > _NEARLY_ALL for bits in emulated)


def _noise_where_it_cancels(faults: Faults) -> bool:
    """Many results are a rounding off, either way, and that is a fault in the few that cancel."""
    graded, bits = faults.graded, faults.graded.results.bits
    among = np.flatnonzero(faults.numbers & graded.typical)
    if not graded.dtype.is_narrow or len(among) < _FEWEST or len(faults.widespread):
        return False
    misrounded = np.mean((bits != graded.right_bits)[graded.typical]) > _OFTEN
    both_ways = 1 - _MOST < np.mean(graded.got[among] > graded.right[among]) < _MOST
    # In a row, a ULP is that of its largest magnitude.
    within_a_rounding = np.median(graded.ulps(bits)[among]) < 0.5
    return bool(misrounded and both_ways and within_a_rounding and not faults.verdict.bias)


def _bias(faults: Faults) -> Explanation | None:
    graded, dtype, bias = faults.graded, faults.graded.dtype, faults.verdict.bias
    among = np.flatnonzero(faults.numbers)
    got, right = (magnitude_bits(b[among], dtype) for b in (graded.results.bits, graded.right_bits))
    if dtype.is_narrow and len(among) >= _FEWEST and np.mean(got + 1 == right) > _NEARLY_ALL:
        return faults.throughout(truncates_to=dtype.name)
    if graded.is_bit_exact or not len(among := faults.widespread):
        return None
    low, middle, high = np.quantile(graded.got[among] / graded.right[among] - 1, (0.1, 0.5, 0.9))
    even = low * high > 0 and high - low < abs(middle) / 8 + _step(dtype)
    if even and abs(middle) > graded.floor * _step(dtype) and middle > -1:
        return faults.throughout(factor=1 + float(f"{middle:.2g}"))
    if (
        not bias
        or np.quantile(graded.steps(among, graded.results.bits, graded.right_bits), 0.9) > 2
    ):
        return None
    return faults.throughout(
        **{"mean_ulps": bias.overall} if bias.overall else {"row_ulps": bias.usual_row}
    )


def _different_function(faults: Faults) -> Explanation | None:
    graded, among = faults.graded, faults.widespread
    if len(among) < _FEWEST or not graded.wrong[among].any():
        return None
    gaps = graded.steps(among, graded.results.bits, graded.right_bits)
    gross = np.median(np.abs(faults.errors)) > _NO_ROUNDING and np.median(gaps) > 4
    return faults.throughout() if faults.smooth or gross else None


def _overflow(faults: Faults) -> Explanation | None:
    """An infinity for a finite value; or NaN from some large input outward."""
    graded, found = faults.graded, faults.graded.nothing
    due = faults.unflushed & np.isfinite(graded.theirs)
    infinite, nan = due & np.isinf(graded.got), due & np.isnan(graded.got)
    among = np.flatnonzero(infinite & ~graded.special)
    found |= infinite & (np.abs([*graded.operands[:, among], graded.right[among]]) >= _FAR).any()
    x, *others = graded.operands
    among = np.flatnonzero(nan & ~graded.special)
    if len(among) and not others and np.abs(x[among]).min() >= _FAR:
        sides = (side * x for side in np.unique(np.sign(x[among])))
        outward = np.any([far >= far[among][far[among] > 0].min() for far in sides], axis=0)
        found |= nan & ~np.isfinite(graded.got[outward & np.isfinite(x)]).any()
    return Explanation(found)


def _special_values(faults: Faults) -> Explanation | None:
    """Where a zero or an infinity goes wrong as other inputs do, it needs no reason of its own."""
    graded, found = faults.graded, faults.unflushed & faults.graded.has_nan
    gross = graded.numbers & graded.off_by(_GROSS) & (~graded.special | ~graded.finite)
    for sort in (graded.numbers, gross, ~np.isfinite(graded.got), ~np.isfinite(graded.theirs)):
        own = faults.unflushed & sort
        found |= own & (not (own & ~graded.special).any())
    found |= faults.unflushed & ~graded.finite & ~graded.numbers
    if (faults.unflushed & gross & ~graded.special).any():
        found &= ~(np.isfinite(graded.got) & np.isinf(graded.theirs))
    return Explanation(found | graded.jumps(faults.unflushed))


def _out_of_range(faults: Faults) -> Explanation | None:
    """A mismatch says more than that it is out of range."""
    return Explanation(faults.faulty & faults.verdict.beyond & ~faults.graded.wrong)


def _step(dtype: DType) -> float:
    return float(2.0**-dtype.mantissa_bits)


CAUSES: dict[Cause, Callable[[Faults], Explanation | None]] = {
    Cause.DEPENDS_ON_NEIGHBOURS: _neighbours,
    Cause.PARAMETER: _parameter,
    Cause.FLUSHES_SUBNORMALS: _flushes,
    Cause.NARROWER_ARITHMETIC: _narrower,
    Cause.BIAS: _bias,
    Cause.DIFFERENT_FUNCTION: _different_function,
    Cause.OVERFLOW: _overflow,
    Cause.SPECIAL_VALUES: _special_values,
    Cause.OUT_OF_RANGE: _out_of_range,
}
_OF_CODES = (Cause.SPECIAL_VALUES,)
_OF_CASTS = (Cause.FLUSHES_SUBNORMALS, Cause.BIAS, Cause.OVERFLOW, Cause.SPECIAL_VALUES)


def explained(
    faults: Faults, causes: Iterable[Cause] = CAUSES
) -> Iterator[tuple[Cause | None, Explanation]]:
    """Each faulty result under the first of the causes that fits, and last those that have none."""
    left = faults.faulty.copy()
    if faults.graded.is_bit_exact:  # there is no arithmetic to find a pattern in
        known = (
            _OF_CASTS
            if faults.graded.has_errors
            else _OF_CODES
            if faults.graded.entry.block
            else ()
        )
        causes = [cause for cause in causes if cause in known]
    for cause in causes:
        if left.any() and (found := CAUSES[cause](faults)) and (which := found.which & left).any():
            yield cause, Explanation(which, found.facts)
            left &= ~which
    if left.any():
        yield None, Explanation(left)
