"""An audit's elements: those of `verify`, and more where other people's kernels go wrong."""

import math
from collections.abc import Callable, Iterator
from dataclasses import replace

import numpy as np

from opatlas.catalog.model import Entry
from opatlas.errors import UsageError
from opatlas.expr.evaluate import evaluate
from opatlas.expr.signature import Kernel
from opatlas.expr.term import VAR, Apply, postorder
from opatlas.formats.dtypes import DType
from opatlas.formats.noise import scrambled
from opatlas.formats.numerics import Array, encode, to_f64
from opatlas.records.criteria import Criteria
from opatlas.samples.elements import Inputs, around, inputs_at, inputs_for
from opatlas.samples.notable import notable_inputs
from opatlas.samples.sensitive import sensitive_operands

_EXPONENTS: dict[str, Callable[[Array], Array]] = {
    **dict.fromkeys(("exp", "expm1", "sinh", "cosh"), np.abs),
    **dict.fromkeys(("erf", "erfc"), np.square),
    "exp2": lambda a: math.log(2) * np.abs(a),
    "tanh": lambda a: 2 * np.abs(a),
}
"""From a function's argument to the size of the exponent that it is usually computed with."""
_MOST_EXPONENTS = 4
_IN_RANGE = 4096


def audited_inputs(entry: Entry, dtype: DType, kernel: Kernel, criteria: Criteria) -> Inputs:
    """Raises UsageError if none is in the range."""
    inputs = inputs_for(entry, dtype, kernel)
    if dtype.is_float and not inputs.exhaustive and len(inputs.operands) == 1:
        inputs = with_operands(inputs, (_where_exp_ends(entry, inputs),))
    sampled = dtype.is_float and not inputs.exhaustive
    if sampled and (found := list(sensitive_operands(entry, inputs))):
        inputs = with_operands(inputs, tuple(map(np.concatenate, zip(*found, strict=True))))
    if criteria.range and not inputs.exhaustive:
        inputs = with_operands(inputs, _over(criteria.range, inputs))
    if inputs.signature.is_backward:
        inputs = _with_both_signs_and_nan(entry, inputs)
    return inputs[_in_range(inputs, criteria)]


def _in_range(inputs: Inputs, criteria: Criteria) -> Array:
    """Raises UsageError if none is."""
    if criteria.range is None:
        return np.ones(len(inputs), bool)
    if not (inside := within(inputs, criteria.range)).any():
        low, high = criteria.range
        raise UsageError(f"no {inputs.dtype} input lies in the range {low:g}:{high:g}; widen it")
    return inside


def within(inputs: Inputs, ends: tuple[float, float]) -> Array:
    values = np.array(list(map(to_f64, inputs.operands, inputs.dtypes)))
    return np.asarray(((ends[0] <= values) & (values <= ends[1])).all(axis=0))


def notable_rows(entry: Entry, inputs: Inputs) -> Array:
    rows = np.flatnonzero(np.isin(inputs.keys, notable_inputs(entry, inputs.dtype).keys))
    return rows if len(rows) else np.arange(min(len(inputs), 1024))


def with_operands(inputs: Inputs, operands: tuple[Array, ...]) -> Inputs:
    """With those of them that it lacks, at the end."""
    more = inputs_at(inputs.dtype, operands, inputs.signature, inputs.scalars)
    more = more[np.unique(more.keys, return_index=True)[1]]
    return _joined(inputs, more[~np.isin(more.keys, inputs.keys)])


def _joined(*parts: Inputs) -> Inputs:
    columns = zip(*(part.arrays for part in parts), strict=True)
    return replace(parts[0], arrays=tuple(map(np.concatenate, columns)))


def _where_exp_ends(entry: Entry, inputs: Inputs) -> Array:
    """Dense where an exponential overflows, turns subnormal and vanishes: guards go wrong there."""
    dtype = inputs.dtype
    normal, smallest = dtype.bias - 1, dtype.bias - 1 + dtype.mantissa_bits
    powers = np.r_[normal - 1 : normal + 4 : 1 / 64, smallest - 1 : smallest + 3 : 1 / 16]
    targets = powers * math.log(2)
    x = to_f64(inputs.arrays[0], dtype)
    x = np.unique(np.abs(x[np.isfinite(x)]))
    found = [sign * targets / scale for sign in (1, -1) for scale in (1, 2)]
    for side in (x, -x):
        for exponent in _exponents(entry, side):
            reached = np.maximum.accumulate(np.nan_to_num(exponent))
            found.append(np.interp(targets, reached, side))
    whole = targets[powers == np.rint(powers)]
    return np.concatenate([encode(np.concatenate(found), dtype), around(whole, dtype)])


def _exponents(entry: Entry, x: Array) -> Iterator[Array]:
    calls = [n for n in postorder(entry.term) if isinstance(n, Apply) and n.primitive in _EXPONENTS]
    for call in calls[:_MOST_EXPONENTS]:
        with np.errstate(over="ignore"):
            yield _EXPONENTS[call.primitive](evaluate(call.args[0], {VAR.name: x}))


def _over(ends: tuple[float, float], inputs: Inputs) -> tuple[Array, ...]:
    """Spread over the range, however narrow it is, with both ends."""
    count = len(inputs.operands)
    values = to_f64(inputs.arrays[0], inputs.dtypes[0])
    values = values[np.isfinite(values)]
    low, high = np.clip(ends, values.min(), values.max())
    noise = scrambled(np.arange(count * _IN_RANGE)).reshape(count, -1)
    shares = (noise >> np.uint64(11)) * 2.0**-53
    shares[:, :2] = 0, 1
    return tuple(map(encode, low * (1 - shares) + high * shares, inputs.dtypes))


def _with_both_signs_and_nan(entry: Entry, inputs: Inputs) -> Inputs:
    """Zeros, poles and kinks are single inputs, so one `dy` each would show one sign only."""
    notable, count = inputs[notable_rows(entry, inputs)], len(inputs.operands)
    upstream = list(zip(notable.arrays[count:], inputs.dtypes[count:], strict=True))
    opposite = (dy ^ dy.dtype.type(dtype.sign_mask) for dy, dtype in upstream)
    negated = replace(notable, arrays=(*notable.operands, *opposite))
    forward = notable_inputs(entry, inputs.dtype)
    nan = forward[forward.has_nan]
    at_nan = [
        replace(
            inputs, arrays=(*nan.arrays, *(encode(np.full(len(nan), dy), d) for _, d in upstream))
        )
        for dy in (1.5, -1.5)
    ]
    return _joined(inputs, negated, *at_nan)
