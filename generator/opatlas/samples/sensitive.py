"""Inputs at which a parameter decides a result's bits, where a sample has too few of them.

A weight decay moves a bf16 weight by far less than its last place, so it shows only beside a tie.
"""

from collections.abc import Iterator

import numpy as np

from opatlas.catalog.model import Entry
from opatlas.expr.casts import for_listing
from opatlas.expr.evaluate import interpret, stored
from opatlas.expr.lower import lower
from opatlas.formats.dtypes import F64, DType
from opatlas.formats.numerics import Array
from opatlas.samples.draws import noise
from opatlas.samples.elements import Inputs, inputs_at
from opatlas.samples.parameters import NEARBY, scaled

_FACTORS = (*NEARBY, 1 / 2, 2)
"""The nearer ones show that a parameter is off, and the others by how much."""
_ENOUGH = 48
_PARENTS, _CHILDREN, _ROUNDS = 256, 64, 8


def sensitive_operands(entry: Entry, inputs: Inputs) -> Iterator[tuple[Array, ...]]:
    """Some for each parameter and each factor that changes too few of these inputs' results."""
    stated = _stored(entry, inputs) if entry.params else []
    for other in (scaled(entry, name, factor) for name in entry.params for factor in _FACTORS):
        wanted = _ENOUGH - int(_differ(stated, _stored(other, inputs)).sum())
        parents = inputs[_most_moved(entry, other, inputs)] if wanted > 0 else inputs[:0]
        for turn in range(_ROUNDS):
            if wanted <= 0 or not len(parents):
                break
            tried = _with_other_digits(parents, turn)
            found = tried[_differ(_stored(entry, tried), _stored(other, tried))]
            wanted -= len(found := found[:wanted])
            yield found.operands


def _values(entry: Entry, inputs: Inputs, arithmetic: DType) -> list[Array]:
    terms = for_listing(entry.results(inputs.signature), inputs.dtype)
    return interpret(lower(terms, arithmetic), inputs.leaves)


def _stored(entry: Entry, inputs: Inputs) -> list[tuple[Array, Array]]:
    """For each result of a plain evaluation: its bits, and whether it is finite."""
    each = zip(_values(entry, inputs, inputs.dtype.compute), inputs.results, strict=True)
    return [
        (stored(values, arg.dtype or inputs.dtype), np.isfinite(values)) for values, arg in each
    ]


def _differ(first: list[tuple[Array, Array]], second: list[tuple[Array, Array]]) -> Array:
    each = zip(first, second, strict=True)
    return np.asarray(np.any([(a != b) & this & that for (a, this), (b, that) in each], axis=0))


def _most_moved(entry: Entry, other: Entry, inputs: Inputs) -> Array:
    """The positions of those whose results change by the largest share, before any rounding."""
    right, moved = (np.array(_values(own, inputs, F64)) for own in (entry, other))
    with np.errstate(all="ignore"):
        shares = np.nan_to_num(np.abs(moved / right - 1), posinf=0).max(axis=0)
    order = np.argsort(-shares, kind="stable")[:_PARENTS]
    return np.asarray(order[shares[order] > 0])


def _with_other_digits(parents: Inputs, turn: int) -> Inputs:
    """Operands of the same signs and binades, so no result cancels but by chance."""
    many = parents[np.arange(_PARENTS * _CHILDREN) % len(parents)]
    operands = []
    for place, (bits, dtype) in enumerate(zip(many.operands, many.dtypes, strict=False)):
        digits = noise(bits.shape, "digits", turn, place) % np.uint64(1 << dtype.mantissa_bits)
        operands.append(bits ^ digits.astype(bits.dtype))
    return inputs_at(many.dtype, tuple(operands), many.signature, many.scalars)
