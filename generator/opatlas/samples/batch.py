"""What a kernel reads in one call, whatever the shape of its op."""

import functools
import math
from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, replace
from typing import TYPE_CHECKING, ClassVar, Self

import numpy as np

from opatlas.catalog.model import Entry
from opatlas.expr.signature import Arg, Signature
from opatlas.formats.dtypes import DType
from opatlas.formats.numerics import Array, decode, encode, show, show_bits, to_f64
from opatlas.records.record import Example

if TYPE_CHECKING:
    from opatlas.samples.elements import Inputs
    from opatlas.samples.trials import Thorough, Trial

Observed = Mapping[str, Array]
"""The bits of a call's results, by the names in its batch's `signature.writes`.

Each has its own dtype and its `Arg.shape`, with one code for each element however they are packed.
"""


@dataclass(frozen=True, eq=False)
class Batch(ABC):
    """Arrays of bits. Its length and its indices are those of the first axis: elements, or rows."""

    independent_elements: ClassVar[bool]
    """Whether an element's results follow from its own operands, wherever it is."""

    dtype: DType
    """The listing's."""
    arrays: tuple[Array, ...]
    """One for each of `signature.reads`, in that one's dtype and shape."""
    signature: Signature
    """An in-place kernel and the dispatch kernel take the forward kernel's batches."""
    _: KW_ONLY
    scalars: tuple[float, ...] = ()
    """The values of `signature.scalars`, as the kernel's arithmetic holds them."""
    outputs: tuple[int, ...] | None = None
    """The positions among `signature.results` of those that it stands for. By default, all."""

    def __len__(self) -> int:
        return self.sizes[0]

    @abstractmethod
    def __getitem__(self, which: Array | slice) -> Self: ...

    @property
    @abstractmethod
    def sizes(self) -> tuple[int, ...]:
        """As `Arg.shape` takes them."""

    @property
    @abstractmethod
    def leads(self) -> tuple[tuple[int, ...], ...]:
        """Other axes that a tensor may have in place of its first one. With none it is one row."""

    @property
    @abstractmethod
    def elements(self) -> "Inputs":
        """One after another, each with all the operands that belong to it."""

    @staticmethod
    @abstractmethod
    def trials(
        signature: Signature, sample: Sequence["Batch"], thorough: "Thorough | None"
    ) -> Iterator["Trial"]:
        """The calls to make on a sample of such batches."""

    @property
    def dtypes(self) -> tuple[DType, ...]:
        """Of the `arrays`."""
        return tuple(operand.dtype or self.dtype for operand in self.signature.reads)

    @property
    def named(self) -> dict[str, Array]:
        """All that the kernel finds in memory, by the names of its arrays."""
        return {i.array: a for i, a in zip(self.signature.reads, self.arrays, strict=True)}

    @property
    def spread(self) -> tuple[Array, ...]:
        """The `arrays`, in shapes that broadcast together."""
        return self.arrays

    @property
    def leaves(self) -> dict[str, Array]:
        """The values in f64, by their names in a term."""
        named = zip(self.signature.reads, self.spread, self.dtypes, strict=True)
        return {operand.leaf: to_f64(array, dtype) for operand, array, dtype in named}

    def bound(self, entry: Entry) -> Entry:
        """The entry with its scalars at this batch's values."""
        values = tuple(zip(entry.scalars, self.scalars, strict=False))
        return entry if all(entry.params[n] == v for n, v in values) else _bound(entry, values)

    @property
    def positions(self) -> tuple[int, ...]:
        return self.outputs or tuple(range(len(self.signature.results)))

    @property
    def results(self) -> list[Arg]:
        return [self.signature.results[at] for at in self.positions]

    @functools.cached_property
    def parts(self) -> tuple[Self, ...]:
        """The same inputs for each set of results that have one dtype and one extent.

        A part's results fit one array, and so a part is what a yardstick takes.
        """
        alike: dict[object, tuple[int, ...]] = {}
        for at, arg in zip(self.positions, self.results, strict=True):
            key = arg.dtype or self.dtype, arg.extent
            alike[key] = (*alike.get(key, ()), at)
        return (self,) if len(alike) == 1 else tuple(self.part(*own) for own in alike.values())

    def part(self, *outputs: int) -> Self:
        return replace(self, outputs=outputs)

    @property
    def result_dtype(self) -> DType:
        """Of one of the `parts`."""
        (dtype,) = {arg.dtype or self.dtype for arg in self.results}
        return dtype

    @property
    def size(self) -> int:
        """How many results its first output has."""
        return math.prod(self.results[0].shape(self.sizes))

    @property
    def earlier_sums(self) -> Array | float:
        """What a part's results are added to, as values in their shape. -0 changes no number."""
        return -0.0

    def shaped(self, results: Array) -> Array:
        """A part's results, one output after another, in the shape that they are graded in."""
        return results.ravel()

    def stacked(self, observed: Observed) -> Array:
        """The same from results by name."""
        assert len(self.parts) == 1, "results of several dtypes or extents do not fit one array"
        return self.shaped(np.concatenate([observed[arg.name] for arg in self.results]))

    def by_name(self, results: Array) -> dict[str, Array]:
        """The inverse of `stacked`."""
        each = zip(self.results, results.reshape(len(self.results), self.size), strict=True)
        return {arg.name: bits.reshape(arg.shape(self.sizes)) for arg, bits in each}

    @abstractmethod
    def example(self, at: int, got: int, expected: str, ulps: float | None = None, /) -> Example:
        """Of the result at this position, where the outputs come one after another."""

    def _example(
        self, read: list[int], output: int, got: int, expected: str, ulps: float | None
    ) -> Example:
        """`read` has the bits of one element of each array."""
        signature, result = self.signature, self.results[output]
        elements, count = list(zip(read, self.dtypes, strict=True)), len(signature.inputs)
        names = tuple(operand.name for operand in signature.inputs)
        scalars = (
            show(bits, self.dtype.compute) for bits in encode(self.scalars, self.dtype.compute)
        )
        return Example(
            input=", ".join(show(*element) for element in elements[:count]),
            input_bits=", ".join(show_bits(*element) for element in elements[:count]),
            input_names=None if names == ("x",) else ", ".join(names),
            output=result.name if len(signature.results) > 1 else None,
            d_output=", ".join(show(*element) for element in elements[count:]) or None,
            scalars=dict(zip(signature.scalars, scalars, strict=False)) or None,
            got=show(got, result.dtype or self.dtype),
            expected=expected,
            ulps=ulps,
        )


def output_of(sample: Sequence[Batch], output: int) -> Sequence[Batch]:
    """The same inputs, standing for that output alone."""
    return sample if sample[0].positions == (output,) else [batch.part(output) for batch in sample]


def scalars_of(entry: Entry, dtype: DType) -> tuple[float, ...]:
    """The entry's values, rounded to the type in which a kernel of this dtype takes them."""
    values = [entry.params[name] for name in entry.scalars]
    return tuple(decode(encode(values, dtype.compute), dtype.compute).tolist())


@functools.lru_cache(64)  # programs and references are kept by their entry's identity
def _bound(entry: Entry, values: tuple[tuple[str, float], ...]) -> Entry:
    return entry.with_params(dict(values))
