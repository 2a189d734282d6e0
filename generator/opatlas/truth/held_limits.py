"""The limits that a precise kernel is held to, where its op's term has no value."""

import zlib
from typing import NamedTuple

import numpy as np

from opatlas.catalog.model import Entry
from opatlas.expr.limits import AtZero, limit_at
from opatlas.formats.numerics import Array
from opatlas.records.fingerprint import fingerprint
from opatlas.samples.elements import Inputs
from opatlas.truth.exact.meaning import real_programs
from opatlas.truth.exact.oracle import exact_fingerprint
from opatlas.truth.exact.values import Exact
from opatlas.truth.yardstick import Yardstick

PRECISE_VERSION = 1
"""Of these limits, the precise rule and the hard cases. Raising it outdates all precise records."""


class Limits(NamedTuple):
    values: Array
    """For each result its limit, or NaN."""
    signed: Array
    """Whether that is a zero whose sign is known."""


def held_limits(yardstick: Yardstick) -> Limits:
    """Each takes a millisecond to derive, and an op with several inputs has hundreds."""
    entry, inputs, cache = yardstick.entry, yardstick.inputs, yardstick.cache
    forms = (exact_fingerprint(form, inputs) for form in (entry, entry.as_precise()))
    key = fingerprint(PRECISE_VERSION, *forms)
    if cache and (content := cache.read("limits", key)):
        values, signed = np.frombuffer(zlib.decompress(content)).reshape(2, -1)
        return Limits(values, signed > 0)
    assert yardstick.exact is not None
    found = _derived(entry, inputs, yardstick.exact)
    if cache:
        cache.write("limits", key, zlib.compress(np.array(found).tobytes(), 1))
    return found


def _derived(entry: Entry, inputs: Inputs, exact: Exact) -> Limits:
    """There is one only where exactly one input is infinite.

    Where the main term's cannot be derived, as when its leading parts cancel, that of the precise
    term is taken.
    """
    leaves, signature, count = inputs.leaves, inputs.signature, len(inputs)
    operands = [leaves[operand.leaf] for operand in signature.inputs]
    far = (np.isinf(operands).sum(axis=0) == 1) & ~inputs.has_nan
    forms = [real_programs(e, inputs.dtype.compute, signature) for e in (entry, entry.as_precise())]
    values, signed = np.full(len(exact), np.nan), np.zeros(len(exact), bool)
    for row in np.flatnonzero(np.tile(far, len(signature.writes)) & ~exact.known):
        output, at = divmod(row, count)
        point = {name: float(array[at]) for name, array in leaves.items()}
        derived = (limit_at(form[output], point, AtZero.HELD) for form in forms)
        if found := next(filter(None, derived), None):
            values[row] = np.copysign(found.value, found.sign or found.value)
            signed[row] = found.sign and not found.value
    return Limits(values, signed)
