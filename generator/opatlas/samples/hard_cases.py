"""Inputs that a sample misses: beside a root, and where a precise term changes its formula.

Records and pages call this pass `delicate`.
"""

import functools
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from opatlas.catalog.model import Entry
from opatlas.expr.evaluate import evaluate
from opatlas.expr.signature import Signature
from opatlas.expr.term import Const, Term, postorder
from opatlas.formats.dtypes import DType
from opatlas.formats.numerics import Array, encode, to_f64
from opatlas.samples.elements import Inputs, around, inputs_at

_GRID = np.arange(-512, 512) / 16 + 1 / 48
_MOST_ROOTS = 8
_HALVINGS = 48
_STEPS = np.unique(np.geomspace(1, 4096, 96).astype(int))
"""How many values away from a root: the nearest, and on to where few digits cancel."""
_OTHERS = (1.0, -1.4375, 1.9375)
"""The other inputs' values. They move a result within its binade, and so change its ULP."""
_ALONG_A_CURVE = np.outer((1, -1), np.geomspace(1 / 64, 4, 256)).ravel()
"""More of them, for a root that moves with them. It then comes far nearer to some f32 than one
fixed root does, and more digits cancel."""
_COARSE_GRID = _GRID[::8]


@functools.lru_cache(2)  # the forward and the in-place kernel share them
def hard_cases(entry: Entry, dtype: DType, signature: Signature) -> Inputs:
    """Along each input: the roots from -32 to 32 that are nearest to zero, and the constants."""
    leaves, tables = [operand.leaf for operand in signature.inputs], []
    nodes = postorder(*entry.as_precise().results(signature))
    seams = around(np.array([node.value for node in nodes if isinstance(node, Const)]), dtype)
    steps = np.concatenate([-_STEPS, [0], _STEPS]).astype(seams.dtype)
    for along in leaves:
        for other in _OTHERS[: None if len(leaves) > 1 else 1]:
            others = dict.fromkeys(leaves, other)
            roots = np.hstack([_roots(term, along, others) for term in entry.results(signature)])
            near = np.hstack([seams, (encode(roots, dtype)[:, None] + steps).ravel()])
            near = near[np.isfinite(to_f64(near, dtype))]
            fixed = encode(np.full(len(near), other), dtype)
            tables.append([near if leaf == along else fixed for leaf in leaves])
        for term in entry.results(signature) if len(leaves) > 1 else ():
            tables.append(_beside_a_curve(term, along, leaves, dtype))
    return inputs_at(dtype, tuple(np.unique(np.hstack(tables), axis=1)), signature)


def _roots(term: Term, along: str, others: Mapping[str, float]) -> Array:
    on_grid = _signs(term, {**others, along: _GRID})
    crossings = np.flatnonzero(on_grid[:-1] * on_grid[1:] < 0)
    crossings = crossings[np.argsort(np.abs(_GRID[crossings]))][:_MOST_ROOTS]
    return _bisected(term, along, others, _GRID[crossings], _GRID[crossings + 1])


def _beside_a_curve(term: Term, along: str, leaves: Sequence[str], dtype: DType) -> list[Array]:
    """For each leaf its bits: the three values around a root, at many values of the others."""
    values = to_f64(encode(_ALONG_A_CURVE, dtype), dtype)
    others = {leaf: np.roll(values, 97 * place) for place, leaf in enumerate(leaves)}
    on_grid = _signs(term, {**others, along: _COARSE_GRID[:, None]})
    on_grid = np.broadcast_to(on_grid, (len(_COARSE_GRID), len(values)))
    crosses = on_grid[:-1] * on_grid[1:] < 0
    has_root, first = crosses.any(axis=0), crosses.argmax(axis=0)
    others, first = {leaf: x[has_root] for leaf, x in others.items()}, first[has_root]
    roots = encode(_bisected(term, along, others, *_COARSE_GRID[[first, first + 1]]), dtype)
    near = (roots[:, None] + np.array([-1, 0, 1]).astype(roots.dtype)).ravel()
    usable = np.isfinite(to_f64(near, dtype))
    return [(near if x == along else encode(others[x], dtype).repeat(3))[usable] for x in leaves]


def _bisected(term: Term, along: str, others: Mapping[str, Any], low: Array, high: Array) -> Array:
    at_low = _signs(term, {**others, along: low})
    for _ in range(_HALVINGS if len(low) else 0):
        middle = (low + high) / 2
        before = _signs(term, {**others, along: middle}) == at_low
        low, high = np.where(before, middle, low), np.where(before, high, middle)
    return low


def _signs(term: Term, leaves: Mapping[str, Any]) -> Array:
    return np.asarray(np.sign(evaluate(term, leaves)))
