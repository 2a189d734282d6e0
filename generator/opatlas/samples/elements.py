"""The inputs that a kernel is graded on. They are the same bits on every machine."""

import functools
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Self

import numpy as np

from opatlas.catalog.model import Entry
from opatlas.expr.evaluate import stored
from opatlas.expr.signature import Kernel, Signature
from opatlas.expr.term import Const, postorder
from opatlas.formats.dtypes import DType
from opatlas.formats.noise import scrambled
from opatlas.formats.numerics import Array, bits_type, encode, is_nan, to_f64
from opatlas.records.fingerprint import fingerprint
from opatlas.records.record import Example
from opatlas.samples.batch import Batch, scalars_of
from opatlas.samples.draws import below, factors, fractions
from opatlas.samples.element_trials import element_trials
from opatlas.samples.ties import cast_sample
from opatlas.samples.tuples import covers_every_tuple, sample_tuples

_NEIGHBOURS = 3
_IN_VECTORS = 4096


class Inputs(Batch):
    """Of an elementwise op. A sample is in ascending order of its bits."""

    independent_elements = True
    trials = staticmethod(element_trials)

    def __getitem__(self, which: Array | slice) -> Self:
        return replace(self, arrays=tuple(array[which] for array in self.arrays))

    @property
    def sizes(self) -> tuple[int, ...]:
        return self.arrays[0].shape

    @property
    def leads(self) -> tuple[tuple[int, ...], ...]:
        """A matrix and images. No two axes of a shape are alike, so that a swap shows."""
        return (6, len(self) // 6), (2, 3, 16, len(self) // 96)

    @property
    def elements(self) -> Self:
        return self

    @property
    def operands(self) -> tuple[Array, ...]:
        """The op's own inputs, without a backward kernel's `dy`."""
        return self.arrays[: len(self.signature.inputs)]

    @property
    def keys(self) -> Array:
        """One element for each input, to sort and match by. They ascend in a sample."""
        if len(self.operands) == 1:
            return self.operands[0]
        table = np.stack(self.operands, axis=1)
        table = table.astype(table.dtype.newbyteorder(">"))
        return table.view(f"V{table.itemsize * len(self.operands)}").ravel()

    def with_values(self, leaves: Mapping[str, Array], dtype: DType) -> "Inputs":
        """Other inputs for the same results. All are held in `dtype`, as the results then are."""
        arrays = tuple(encode(leaves[operand.leaf], dtype) for operand in self.signature.reads)
        signature = replace(self.signature, dtypes=()) if self.signature.dtypes else self.signature
        return replace(
            self, dtype=dtype, arrays=arrays, signature=signature, outputs=self.positions
        )

    @property
    def exhaustive(self) -> bool:
        """Whether this op's sample in this dtype has every value of the operands."""
        return covers_every_value(self.dtype, len(self.operands))

    @property
    def has_nan(self) -> Array:
        return np.asarray(np.any(list(map(is_nan, self.operands, self.dtypes)), axis=0))

    @functools.cached_property
    def fingerprint(self) -> str:
        return fingerprint(self.dtype.name, *(array.tobytes() for array in self.arrays))

    def count(self, rows: Array) -> int:
        """How many inputs have a result among these."""
        return int(np.count_nonzero(np.bincount(rows % len(self))))

    def example(self, row: int, got: int, expected: str, ulps: float | None = None) -> Example:
        output, at = divmod(int(row), len(self))
        return self._example([array[at] for array in self.arrays], output, got, expected, ulps)


def covers_every_value(dtype: DType, operands: int = 1) -> bool:
    return covers_every_tuple(dtype, operands)


def inputs_for(entry: Entry, dtype: DType, kernel: Kernel) -> Inputs:
    signature = entry.signature(kernel if kernel is Kernel.BACKWARD else Kernel.FORWARD)
    whole = covers_every_value(dtype, len(entry.inputs))
    # By PyTorch's formula, so that a better term leaves the test vectors' inputs as they are.
    constants = () if whole else _constants(entry.formulations()[-1], signature)
    return _inputs(dtype, constants, signature, scalars_of(entry, dtype), entry.cast_to)


def vector_inputs(entry: Entry, dtype: DType, kernel: Kernel = Kernel.FORWARD) -> Inputs:
    """Those of the test vectors: the sample, or a part of it where its lines are long or many."""
    inputs = inputs_for(entry, dtype, kernel)
    if inputs.exhaustive or inputs.signature.is_plain:
        return inputs
    kept = scrambled(np.arange(len(inputs))) % np.uint64(len(inputs)) < _IN_VECTORS
    if entry.cast_to:
        x, ties = inputs.arrays[0], cast_sample(dtype, entry.cast_to, _IN_VECTORS // 8)
        kept |= np.isin(x, ties) | np.isin(x, encode([0.0, -0.0, np.inf, -np.inf], dtype))
    return inputs[kept]


def unsampled_constants(entry: Entry, signature: Signature) -> list[float]:
    """Those of the entry's own term that PyTorch's formula lacks."""
    sampled = _constants(entry.formulations()[-1], signature)
    return [value for value in _constants(entry, signature) if value not in sampled]


def _constants(entry: Entry, signature: Signature) -> tuple[float, ...]:
    nodes = postorder(*entry.terms.values(), *entry.results(signature))
    values = {abs(node.value) for node in nodes if isinstance(node, Const)}
    return tuple(sorted(value for value in values if 0 < value < np.inf))


@functools.lru_cache(64)
def _inputs(
    dtype: DType,
    constants: tuple[float, ...],
    signature: Signature,
    scalars: tuple[float, ...],
    cast_to: DType | None,
) -> Inputs:
    if len(signature.names) > 1:
        return inputs_at(dtype, operand_tuples(dtype, signature, constants), signature, scalars)
    if covers_every_value(dtype):
        x = np.arange(1 << dtype.bits).astype(bits_type(dtype))
    else:
        if not dtype.is_float:
            constants = tuple(c for c in constants if int(c) in dtype.integer_range)
        sample = _sample(dtype, cast_to if dtype.is_float else None)
        extra = np.setdiff1d(around(np.array(constants), dtype), sample, assume_unique=True)
        x = np.insert(sample, np.searchsorted(sample, extra), extra)
    return inputs_at(dtype, (x,), signature, scalars)


def operand_tuples(
    dtype: DType, signature: Signature, constants: Sequence[float]
) -> tuple[Array, ...]:
    """For an op with several inputs, each in its own dtype."""
    tuples = sample_tuples(dtype, len(signature.names), constants)
    if all(operand.dtype in (None, dtype) for operand in signature.inputs):
        return tuples
    noise, arrays = scrambled(np.arange(len(tuples[0]))), []
    for operand, bits in zip(signature.inputs, tuples, strict=True):
        own, values, noise = operand.dtype or dtype, to_f64(bits, dtype), scrambled(noise)
        if own.is_float and own.mantissa_bits > dtype.mantissa_bits:
            # Most gain the digits that a kernel would lose if it held them in the listing's dtype.
            digits = fractions(noise) * 2.0 ** -(dtype.mantissa_bits + 1)
            with np.errstate(invalid="ignore"):
                values = values * (1 - np.where(below(4, noise), digits, 0))
        arrays.append(bits if own == dtype else stored(values, own))
    inputs = Inputs(dtype, tuple(arrays), signature.of(Kernel.FORWARD))
    return inputs[np.unique(inputs.keys, return_index=True)[1]].arrays


def inputs_at(
    dtype: DType, operands: tuple[Array, ...], signature: Signature, scalars: tuple[float, ...] = ()
) -> Inputs:
    """For a backward kernel they lose NaN, and each gains a `dy`: 0.25 <= |dy| <= 2.

    A larger `dy` scales rounding noise past the absolute tolerance, in sound kernels too.
    """
    inputs = Inputs(dtype, operands, signature, scalars=scalars)
    if not signature.is_backward:
        return inputs
    first, *others = operands = inputs[~inputs.has_nan].arrays
    noise = functools.reduce(lambda z, array: scrambled(z ^ array), others, scrambled(first))
    upstream = []
    for own in inputs.dtypes[len(operands) :]:
        upstream.append(encode(factors(noise), own))
        noise = scrambled(noise)
    return replace(inputs, arrays=(*operands, *upstream))


def around(values: Array, dtype: DType) -> Array:
    """Each value and its negation, with their nearest neighbours."""
    centres = encode(np.concatenate([values, -values]), dtype)
    steps = np.arange(-_NEIGHBOURS, _NEIGHBOURS + 1).astype(centres.dtype)
    return np.unique(centres[:, None] + steps)


@functools.cache
def _sample(dtype: DType, cast_to: DType | None = None) -> Array:
    parts = _float_sample(dtype) if dtype.is_float else _integer_sample(dtype)
    parts += [cast_sample(dtype, cast_to)] if cast_to else []
    return np.unique(np.concatenate([part.astype(bits_type(dtype)) for part in parts]))


def _integer_sample(dtype: DType) -> list[Array]:
    noise = scrambled(np.arange(16384))
    every_width = noise >> (np.arange(len(noise)) % 64).astype(np.uint64)
    powers = np.uint64(1) << np.arange(dtype.bits, dtype=np.uint64)
    sizes = np.concatenate([every_width, powers - np.uint64(1), powers, powers + np.uint64(1)])
    return [sizes, -sizes, np.arange(-2048, 2049)]


def _float_sample(dtype: DType) -> list[Array]:
    # Every binade, the subnormal ones too: its first and last values, and some at random.
    subnormal = [1 << bit for bit in range(dtype.mantissa_bits)]
    normal = [field << dtype.mantissa_bits for field in range(1, 2 * dtype.bias + 2)]
    edges = np.array(subnormal + normal, np.uint64)
    first, width = edges[:-1, None], np.diff(edges)[:, None]
    each = 24 if dtype.bits == 32 else 2
    inside = first + scrambled(np.arange(len(first) * each)).reshape(-1, each) % width
    nans = np.array([dtype.nan_bits, dtype.sign_mask - 1], np.uint64)
    sizes = np.concatenate([edges, edges - np.uint64(1), inside.ravel(), nans])
    last_tie = 2.0**dtype.mantissa_bits - 0.5
    return [
        sizes,
        sizes | np.uint64(dtype.sign_mask),
        encode(np.arange(-20 * 128, 20 * 128 + 1) / 128, dtype),
        encode(40 * fractions(scrambled(np.arange(6144))) - 20, dtype),
        # Ties, out to where the exponential of an f64 overflows and underflows.
        encode(np.arange(-1536, 1537) / 2, dtype),
        around(np.array([0.5, 1, 1.5, 2.5, last_tie, np.pi / 2, np.pi]), dtype),
    ]
