"""Counterexamples to what an elementwise entry says of itself.

Arithmetic in f64 finds suspect inputs quickly. Either side may be noise, so exact values decide.
"""

import functools
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from opatlas.catalog.model import Entry
from opatlas.expr.signature import Kernel
from opatlas.formats.dtypes import F32, F64
from opatlas.formats.numerics import Array, decode, encode, show, to_f64
from opatlas.grade.claims.stated import RTOL, first_beyond, term_values
from opatlas.records.record import Example
from opatlas.samples.constants import all_constants, sizes_to_probe
from opatlas.samples.elements import Inputs, around, inputs_at, inputs_for, operand_tuples
from opatlas.truth.exact.oracle import exact_values
from opatlas.truth.exact.values import Knowledge
from opatlas.truth.pytorch import answers
from opatlas.truth.reference_term import reference_as_entry
from opatlas.truth.true_values import exact_numbers

_NEGLIGIBLE = 1e-30  # A tail may be cut off below this.
_SHIFTS = 2.0**-20 * np.sqrt([1 / 2, 1 / 3, 1 / 5, 1 / 7, 1 / 11, 1 / 13]) * np.resize([1, -1], 6)
"""A rounded constant moves a root or a jump by less than these shares of the input. They are
irrational, or they could all be whole periods of a wave."""
_ERRATIC = 1 / 64  # A function that such a shift moves by this share may go anywhere: sin far out.
_AT_ONCE = 2048


def difference(entry: Entry, kernel: Kernel) -> Example | None:
    """An input at which the term and the reference have different exact values."""
    for inputs in _inputs(entry, kernel).parts:
        entry, dtype = inputs.bound(entry), inputs.result_dtype
        if not dtype.is_float:  # it has no exact values, and its cells allow it no difference
            continue
        with np.errstate(all="ignore"):
            ours = term_values(entry, inputs)
            theirs = to_f64(answers(entry, inputs, F64), dtype).reshape(ours.shape)
            suspect = ~np.isnan(theirs) & _apart(to_f64(encode(ours, dtype), dtype), theirs)
            for some in _plainest_first(inputs, np.asarray(suspect.any(axis=0))):
                if example := _confirmed(entry, some):
                    return example
    return None


def out_of_bounds(entry: Entry) -> Example | None:
    assert entry.bounds
    inputs, (low, high) = _inputs(entry, Kernel.FORWARD).part(0), entry.bounds
    entry, dtype = inputs.bound(entry), inputs.result_dtype
    (values,) = term_values(entry, inputs)
    for some in _plainest_first(inputs, ~((low <= values) & (values <= high))):
        exact = encode(exact_numbers(entry, some), dtype)
        if example := first_beyond((low, high), some, exact):
            return example
    return None


def _inputs(entry: Entry, kernel: Kernel) -> Inputs:
    """The finite ones of the f32 sample, and of those around every constant."""
    sample, sizes = inputs_for(entry, F32, kernel), sizes_to_probe(all_constants(entry))
    count = len(sample.operands)
    near = (
        operand_tuples(F32, sample.signature, list(sizes)) if count > 1 else (around(sizes, F32),)
    )
    near = inputs_at(F32, near, sample.signature).arrays
    if count == 1:  # Tuples around constants come with a whole sample.
        near = tuple(map(np.concatenate, zip(sample.arrays, near, strict=True)))
    inputs = replace(sample, arrays=near)
    return inputs[np.asarray(np.isfinite(list(inputs.leaves.values())).all(axis=0))]


def _apart(ours: Array, theirs: Array, slack: Array | float = 0.0) -> Array:
    near = np.isclose(ours, theirs, RTOL, _NEGLIGIBLE) | (np.abs(ours - theirs) <= slack)
    return np.asarray(~near)


def _plainest_first(inputs: Inputs, chosen: Array) -> Iterator[Inputs]:
    """In batches, those with sizes near 1 first: they make the clearest examples."""
    inputs = inputs[chosen]
    with np.errstate(divide="ignore"):
        remoteness = np.abs(np.log(np.abs(list(map(decode, inputs.operands, inputs.dtypes))))).sum(
            axis=0
        )
    order = np.argsort(remoteness, kind="stable")
    return (inputs[order[at : at + _AT_ONCE]] for at in range(0, len(order), _AT_ONCE))


def _confirmed(entry: Entry, inputs: Inputs) -> Example | None:
    exact = exact_values(entry, inputs, None)
    assert exact is not None
    dtype = exact.dtype
    ours, theirs = to_f64(exact.rounded, dtype), to_f64(answers(entry, inputs, F64), dtype)
    # Autograd gives numbers outside the domain, where the function has no gradient.
    undefined = (exact.knowledge == Knowledge.UNDEFINED) & (not inputs.signature.is_backward)
    slack = _slack(entry, inputs)
    differs = (exact.known | undefined) & ~np.isnan(theirs) & _apart(ours, theirs, slack)
    if not differs.any():
        return None
    if reference := reference_as_entry(entry, inputs.signature):
        true = exact_numbers(reference, inputs)
    else:
        # Without exact values, an answer counts if PyTorch gets it in f32 too. A zero or an
        # infinity may be what both are left with, except at inputs of ordinary size.
        sizes = np.abs(list(inputs.leaves.values()))
        ordinary = np.resize(((sizes >= 1 / 16) & (sizes <= 4)).all(axis=0), len(theirs))
        stable = np.isclose(to_f64(answers(entry, inputs, F32), dtype), theirs, 2.0**-10, 0)
        stable &= ordinary | (np.isfinite(theirs) & (theirs != 0))
        true = np.where(stable, theirs, np.nan)
    differs &= ~np.isnan(true) & _apart(ours, true, slack)
    if not differs.any():
        return None
    # Where two branches part, the first difference is only in the last digits.
    clear = differs & ~np.isclose(ours, true, 0.01, 0)
    rows = np.flatnonzero(clear if clear.any() else differs)
    at = int(rows[(rows % len(inputs)).argmin()])
    return inputs.example(at, exact.rounded[at], show(encode(true[at : at + 1], dtype)[0], dtype))


def _slack(entry: Entry, inputs: Inputs) -> Array:
    """How far the reference moves when one operand does by a few of its last digits.

    A gradient at a kink is a convention, which the cells grade. So there a zero moves too.
    """
    values = list(inputs.leaves.values())

    def answer(which: int, shift: float) -> Array:
        moved, x = list(values), values[which]
        moved[which] = x * (1 + shift)
        if shift and inputs.signature.is_backward:
            moved[which][x == 0] = np.copysign(_NEGLIGIBLE, shift)
        wide = inputs.with_values(dict(zip(inputs.leaves, moved, strict=True)), F64)
        return decode(answers(entry, wide, F64), F64)

    usual, operands = answer(0, 0), range(len(inputs.operands))
    gaps = (np.abs(answer(which, shift) - usual) for which in operands for shift in _SHIFTS)
    slack = functools.reduce(np.fmax, gaps)
    return np.where(slack > _ERRATIC * np.abs(usual), np.inf, 2 * slack)
