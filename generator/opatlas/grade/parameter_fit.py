"""Finding the value of one parameter that a kernel's results follow."""

import functools
from collections.abc import Callable, Sequence
from decimal import ROUND_DOWN, ROUND_HALF_EVEN, ROUND_UP, Context
from itertools import product
from typing import NamedTuple

import numpy as np

from opatlas.catalog.model import Entry
from opatlas.formats.dtypes import F64
from opatlas.formats.numerics import Array, to_f64
from opatlas.grade.emulation import Arithmetic
from opatlas.grade.results.graded import GradedResults, preferring
from opatlas.samples.parameters import NEARBY, NUDGE, scaled

_DECADES = np.outer(10.0 ** np.arange(-12, 5), (1, 3)).ravel()
_ZOOMS, _POINTS = 8, 9
"""Each narrows the search to a quarter, so five digits are found."""
_MOST_RESULTS = 512
_MENDED, _KEPT = 0.6, 0.9
"""Of the faulty results, and of the others. With a tiny epsilon, some faults are mere noise."""
_CLOSER = 8
"""Times nearer the kernel than the right value is: its own rounding may remain."""
_FEWEST = 16
"""Results, below which an agreement may be chance."""


class Followed(NamedTuple):
    name: str
    value: float
    which: Array
    """The results that only this value explains."""


def fitted_parameter(graded: GradedResults, faulty: Array) -> tuple[str, float] | None:
    """The name, and the shortest value that explains the faults and keeps the sound results.

    Where results cancel, a tiny change of any parameter may do that. Then all the results decide.
    """
    plain = graded.numbers & (graded.results.occasion == 0)
    wrong, sound = np.flatnonzero(faulty & plain), np.flatnonzero(~faulty & plain)
    if not (graded.entry.params and len(wrong)):
        return None
    wrong, sound = (_spread(graded.affordable(some)) for some in (wrong, sound))
    among, fits = np.concatenate([wrong, preferring(sound, graded.typical)]), []
    for name, stated in graded.entry.params.items():
        model = functools.partial(_model, graded, name)
        loss = functools.partial(_loss, graded, model, among)
        value = _shortest_fit(loss, stated)
        mends = _closer(graded, wrong, model(wrong, value))
        keeps = _closer(graded, sound, bits := model(sound, value)) | graded.near(sound, bits)
        if mends.mean() >= _MENDED and keeps.sum() >= _KEPT * len(keeps):
            fits.append((name, value))

    def misses(fit: tuple[str, float]) -> int:
        every = graded.affordable(np.flatnonzero(plain))
        other = graded.entry.with_params(dict([fit]))
        return int(np.sum(_plainly(graded, every, other) != graded.got[every]))

    return min(fits, key=misses, default=None)


def followed_parameter(graded: GradedResults, counted: Array, faulty: Array) -> Followed | None:
    """Another value whose plain evaluation gives the kernel's bits, where no sound answer does.

    Each of those results alone may be within rounding. That all of them agree is no chance.
    """
    entry, plain = graded.entry, counted & graded.numbers & (graded.results.occasion == 0)
    if not entry.params or (faulty & plain).sum() >= _FEWEST:  # enough for `fitted_parameter`
        return None
    known = [*graded.answers, graded.right_bits]
    if (odd := plain & ~graded.is_any_of(known)).sum() < _FEWEST:
        return None
    among = graded.affordable(np.flatnonzero(plain))
    sound = [_plainly(graded, among, entry), *(to_f64(b[among], graded.dtype) for b in known)]
    for name in entry.params:
        nearby = (_plainly(graded, among, scaled(entry, name, factor)) for factor in NEARBY)
        if any(_goes_along(graded.got[among], nudged, sound) for nudged in nearby) and (
            found := _bit_for_bit(graded, among, name, odd & ~graded.is_any_of(graded.native))
        ):
            return found
    return None


def _plainly(graded: GradedResults, among: Array, entry: Entry) -> Array:
    return to_f64(graded.evaluated(entry, among, Arithmetic(graded.compute)), graded.dtype)


def _goes_along(got: Array, nudged: Array, sound: Sequence[Array]) -> bool:
    """Whether most results that a nudge takes from all sound answers have moved half that way.

    A fit takes a hundred evaluations, and this spares a sound kernel them.
    """
    moved = np.isfinite(nudged) & np.all([nudged != answer for answer in sound], axis=0)
    shares = (got - sound[0])[moved] / (nudged - sound[0])[moved]
    return bool(len(shares) >= _FEWEST and np.mean(shares >= 1 / 2) >= _MENDED)


def _bit_for_bit(graded: GradedResults, among: Array, name: str, odd: Array) -> Followed | None:
    """The value that gives most `odd` results, if the kernel has nearly all that it changes."""

    def model(value: float) -> Array:
        return _plainly(graded, among, graded.entry.with_params({name: value}))

    got, stated, which = graded.got[among], graded.entry.params[name], graded.nothing
    value = _shortest_fit(lambda value: float(np.mean(model(value) != got)), stated)
    before, after = model(stated), model(value)
    unexplained = odd[among] & (got != before)
    which[among] = unexplained & (got == after)
    explains = which.sum() >= max(_FEWEST, _MENDED * unexplained.sum())
    # A smaller change is no other choice, but the same value rounded otherwise.
    is_other = abs(value - stated) >= abs(stated) * NUDGE / 2
    if explains and is_other and np.mean((got == after)[after != before]) >= _KEPT:
        return Followed(name, value, which)
    return None


def _shortest_fit(loss: Callable[[float], float], stated: float) -> float:
    """Rounding leaves a range of values that fit alike, and people write short ones."""
    value = _minimum(loss, stated)
    ways = product(range(1, 8), (ROUND_HALF_EVEN, ROUND_UP, ROUND_DOWN))
    fits = dict.fromkeys(float(Context(*way).create_decimal(value)) for way in ways)
    enough = loss(value) + (loss(stated) - loss(value)) / 100
    return next((v for v in (0.0, *fits) if loss(v) <= enough), value)


def _spread(among: Array) -> Array:
    return among[:: len(among) // _MOST_RESULTS + 1]


def _model(graded: GradedResults, name: str, among: Array, value: float) -> Array:
    return graded.evaluated(graded.entry.with_params({name: value}), among, Arithmetic(F64))


def _loss(
    graded: GradedResults, model: Callable[[Array, float], Array], among: Array, value: float
) -> float:
    got = graded.got[among]
    unit = np.abs(got - graded.right[among]) + np.abs(got) * 2.0**-graded.dtype.mantissa_bits
    gaps = np.abs(to_f64(model(among, value), graded.dtype) - got)
    return float(
        np.log1p(np.nan_to_num(np.where(gaps == 0, 0, gaps / unit), nan=1e30, posinf=1e30)).mean()
    )


def _minimum(loss: Callable[[float], float], stated: float) -> float:
    nearby = stated * np.array([0.5, 0.9, 1.1, 2])
    values = np.unique([*_DECADES, *-_DECADES, 0, *nearby])
    for _ in range(_ZOOMS):
        best = int(np.argmin([loss(float(value)) for value in values]))
        low, middle, high = values[np.clip([best - 1, best, best + 1], 0, len(values) - 1)]
        values = np.unique([np.linspace(end, middle, _POINTS // 2 + 1) for end in (low, high)])
    return float(middle)


def _closer(graded: GradedResults, among: Array, bits: Array) -> Array:
    got = graded.got[among]
    gaps = np.abs(got - to_f64(bits, graded.dtype))
    return np.asarray(gaps * _CLOSER <= np.abs(got - graded.right[among]))
