"""Other values for an entry's parameters, chosen to be as valid as its own."""

import functools
import math
from collections.abc import Iterator

from opatlas.catalog.model import Entry
from opatlas.samples.constants import all_constants

# The factors are not each other's inverse, nor round, so that two slips do not cancel.
_SMALLER, _LARGER, _FROM_ZERO = 0.625, 1.75, 0.375
NUDGE = 1 / 8
NEARBY = (1 - NUDGE, 1 + NUDGE)
"""Factors for a parameter. An audit finds one that is so far off, however little that changes."""


def scaled(entry: Entry, name: str, factor: float) -> Entry:
    return entry.with_params({name: entry.params[name] * factor})


def other_values(entry: Entry, name: str) -> Iterator[float]:
    """The larger in size first, and none across 0, ±1 or the size of any number in the entry.

    So a scale keeps its sign, a probability stays one, and a lower limit stays below the upper.
    """
    value = entry.params[name]
    size, fences = abs(value), {1.0, *map(abs, all_constants(entry))}
    above = min((fence for fence in fences if fence > size), default=math.inf)
    below = max((fence for fence in fences if fence < size), default=0.0)
    larger = min(size * _LARGER or _FROM_ZERO, (size + above) / 2)
    for other in (larger, max(size * _SMALLER, (size + below) / 2)):
        short = float(f"{other:.3g}")
        other = short if below < short < above and short != size else other
        if other != size and math.isfinite(other) and math.isfinite(size):
            yield -other if value < 0 else other


@functools.lru_cache(64)
def with_other_scalars(entry: Entry) -> tuple[Entry, ...]:
    """The entry with all of its scalars larger in size, and with all of them smaller."""
    found = {}
    for side in (0, -1) if entry.scalars else ():
        moved = entry
        for name in entry.scalars:
            values = list(other_values(moved, name)) or [moved.params[name]]
            moved = moved.with_params({name: values[side]})
        found[tuple(moved.params.values())] = moved
    return tuple(moved for moved in found.values() if moved.params != entry.params)
