"""All 2³² values of f32, a block at a time, for every run that is exhaustive."""

from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from opatlas.formats.dtypes import F32
from opatlas.formats.numerics import Array, to_f64

BLOCK = 1 << 18  # smaller ones spend more time in Python than they save in the cache
BLOCKS = (1 << 32) // BLOCK


def values_of(blocks: Iterable[int], into: Array) -> Iterator[tuple[int, Array]]:
    """Each of these blocks with its bits, in an array that the next one overwrites."""
    first = np.arange(BLOCK, dtype=np.uint32)
    for block in blocks:
        yield block, np.add(first, np.uint32(block * BLOCK), out=into)


def blocks_within(ends: tuple[float, float] | None) -> Sequence[int]:
    """Those that have a value between the ends."""
    if ends is None:
        return range(BLOCKS)
    starts = np.arange(0, 1 << 32, BLOCK).astype(np.uint32)
    low, high = np.sort([to_f64(starts, F32), to_f64(starts + np.uint32(BLOCK - 1), F32)], axis=0)
    return list(map(int, np.flatnonzero((low <= ends[1]) & ~(high < ends[0]))))
