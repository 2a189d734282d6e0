"""What a term gives in somebody's arithmetic: plain, flushing, or rounded to a narrower type."""

import functools
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from opatlas.expr.evaluate import in_numpy, interpret
from opatlas.expr.lower import Instruction, Program
from opatlas.formats.dtypes import DType
from opatlas.formats.numerics import Array, decode, encode


def smallest_normal(dtype: DType) -> float:
    return float(2.0 ** (1 - dtype.bias))


def rounded_to(narrow: DType, values: Array) -> Array:
    return decode(encode(values, narrow), narrow).astype(values.dtype)


def flushed_bits(bits: Array, dtype: DType) -> Array:
    if not dtype.is_float:
        return bits
    sign = bits & bits.dtype.type(dtype.sign_mask)
    return np.where((bits ^ sign) >> dtype.mantissa_bits, bits, sign)


@dataclass(frozen=True)
class Arithmetic:
    """Each step is correctly rounded to `compute`. So is a sum, unless it is `serial`."""

    compute: DType
    flushes: bool = False
    serial: bool = False
    steps_in: DType | None = None
    """A narrower type that each step is then rounded to."""
    only_step: Instruction | None = None
    """If that is true of one step, or of one input, and of no other."""
    sums_in: DType | None = None
    """A narrower type that a sum is kept in."""
    lanes: int = 1
    """How many such sums take the terms in turn. They are added without loss at the end."""

    def values(self, program: Program, leaves: Mapping[str, Array]) -> Array:
        """Of the program's first result."""
        steps = {step.name: step for step in program.steps if step.op == "input"}
        kept = {name: self._kept(np.asarray(x), steps.get(name)) for name, x in leaves.items()}
        return interpret(program, kept, self._step)[0]

    def _step(self, step: Instruction, *args: Array) -> Array:
        if step.op == "row_sum":
            return self._kept(self._sum(args[0]), step)
        value = in_numpy(step, *(a if a.dtype == bool else a.astype(np.float64) for a in args))
        return value if step.is_condition else self._kept(value, step)

    def summed(self, terms: Array) -> Array:
        """Along the last axis, which stays."""
        return self._kept(self._sum(terms))

    def _sum(self, terms: Array) -> Array:
        if not self.sums_in:
            return np.cumsum(terms, -1, None if self.serial else np.float64)[..., -1:]
        narrowed = functools.partial(rounded_to, self.sums_in)
        padding = [(0, 0)] * (terms.ndim - 1) + [(0, -terms.shape[-1] % self.lanes)]
        turns = np.pad(narrowed(terms), padding).reshape(*terms.shape[:-1], -1, self.lanes)
        sums = functools.reduce(lambda a, b: narrowed(a + b), np.moveaxis(turns, -2, 0))
        return np.asarray(sums.sum(axis=-1, keepdims=True))

    def _kept(self, values: Array, step: Instruction | None = None) -> Array:
        values = values.astype(self.compute.numpy_name)
        if self.flushes:
            values = np.where(np.abs(values) < smallest_normal(self.compute), values * 0, values)
        return (
            rounded_to(self.steps_in, values.ravel()).reshape(values.shape)
            if self.steps_in and self.only_step in (None, step)
            else values
        )
