"""What a block format does to some blocks. All is computed from its terms, and runs no kernel."""

import functools
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from opatlas.catalog.model import Entry
from opatlas.expr.evaluate import interpret
from opatlas.expr.lower import lower
from opatlas.expr.packing import nibbles, packed
from opatlas.expr.signature import BLOCKS, Arg, Extent, Kernel
from opatlas.formats.dtypes import F32, DType
from opatlas.formats.noise import scrambled
from opatlas.formats.numerics import Array, decode, encode

VALUES = 1 << 15
"""How many a loss is taken over."""
ROW_LENGTH = 1024
"""Where a block is a row. The longer it is, the larger its largest value, and the loss."""
OUTLIER_EVERY, OUTLIER_SIZES = 32, (20, 40)
"""The sizes span an octave, so that no rule for the scale is lucky."""
_DRAWN = 32
"""The elements of a row that a picture has, and the most of a block."""
_SPECIAL_BLOCKS = {
    "Zeros": (0.0, -0.0),
    "Opposite extremes": (3, -3, 1),
    "Subnormal": (1e-39, -5e-40),
    "Tiny": (1e-8, -5e-9),
    "Huge": (3e38, -1e38, 1),
    "An infinity": (np.inf, -2, 1),
    "A NaN": (np.nan, -2, 1),
}


class Loss(NamedTuple):
    error: float
    """The root mean square of the errors, over that of the values."""
    zeroed: float
    """The share of the values that come back as zero."""


class Byte(NamedTuple):
    text: str
    elements: tuple[int, ...]
    """Those whose codes it holds, high bits first. Empty for a value of the whole block."""


class BlockField(NamedTuple):
    """An output, as it lies in one block."""

    name: str
    dtype: DType
    start: int
    bytes: list[Byte]
    value: str | None
    """If the block has only one."""


class Trip(NamedTuple):
    """The first elements of a block whose others are zero, and what becomes of them."""

    given: list[str]
    shared: dict[str, str]
    """The outputs with one value for the block."""
    back: list[str]
    rest: str | None
    """What the zeros come back as, unless as zeros."""


@dataclass(frozen=True)
class BlockFormat:
    entry: Entry

    @property
    def length(self) -> int | None:
        return self.entry.block if isinstance(self.entry.block, int) else None

    @property
    def outputs(self) -> list[Arg]:
        """In the order of their bytes."""
        results = self.entry.signature(Kernel.QUANTIZE).results
        order = self.entry.layout.blocks
        return sorted(results, key=lambda arg: order.index(arg.name)) if order else list(results)

    @property
    def bits(self) -> float:
        """For each element, with its share of the scale."""
        cols = self.length or ROW_LENGTH
        return 8 * sum(arg.nbytes(F32, (1, cols)) for arg in self.outputs) / cols

    def stored(self, blocks: Array) -> dict[str, Array]:
        """By output, the codes for blocks of f32 values."""
        signature = self.entry.signature(Kernel.QUANTIZE)
        program = lower(self.entry.results(signature), F32)
        values = interpret(program, {signature.inputs[0].leaf: blocks})
        return {
            arg.name: encode(value[:, : arg.shape(blocks.shape)[1]], self.entry.dtypes[arg.name])
            for arg, value in zip(signature.results, values, strict=True)
        }

    def restored(self, stored: dict[str, Array]) -> Array:
        program = lower(self.entry.results(self.entry.signature(Kernel.DEQUANTIZE)), F32)
        values = {name: decode(bits, self.entry.dtypes[name]) for name, bits in stored.items()}
        return interpret(program, values)[0]

    def round_trip(self, values: Array) -> Array:
        """Of values in one line. A last block is filled up with zeros."""
        cols = self.length or min(len(values), ROW_LENGTH)
        blocks = np.pad(values, (0, -len(values) % cols)).reshape(-1, cols)
        return self.restored(self.stored(blocks)).ravel()[: len(values)]

    @functools.cached_property
    def normal_loss(self) -> Loss:
        return _loss(_normal(), self.round_trip(_normal()))

    @functools.cached_property
    def outlier_losses(self) -> tuple[Loss, Loss]:
        """Of the other values, and of the outliers themselves."""
        values, large = _with_outliers()
        back = self.round_trip(values)
        return _loss(values[~large], back[~large]), _loss(values[large], back[large])

    def drawn(self, with_outlier: bool) -> list[tuple[float, float]]:
        """The values of one block, before and after."""
        values = (_with_outliers()[0] if with_outlier else _normal())[: self.length or _DRAWN]
        return list(zip(values.tolist(), self.round_trip(values).tolist(), strict=True))[:_DRAWN]

    def fields(self) -> Iterator[BlockField]:
        """Of the block that `drawn` has."""
        signature, cols, start = self.entry.signature(Kernel.QUANTIZE), self.length or _DRAWN, 0
        stored = self.stored(_normal()[None, :cols])
        memory = packed(signature, stored)
        for arg in self.outputs:
            dtype, size, value = self.entry.dtypes[arg.name], arg.nbytes(F32, (1, cols)), None
            held: list[tuple[int, ...]] = [(at // dtype.size,) for at in range(size)]
            if arg.extent is Extent.ROW:
                held, value = [()] * size, _text(decode(stored[arg.name], dtype)[0, 0])
            elif dtype.bits == 4:
                low, high = (range(cols)[half] for half in nibbles(signature, cols))
                held = list(zip(high, low, strict=True))
            data = memory[BLOCKS if BLOCKS in memory else arg.name].tobytes()[start : start + size]
            cells = [Byte(f"{byte:02x}", at) for byte, at in zip(data, held, strict=True)]
            yield BlockField(arg.name, dtype, start, cells, value)
            start += size * (BLOCKS in memory)

    def trip(self, first: tuple[float, ...]) -> Trip:
        block = self._padded(np.array([first]))
        stored, shown = self.stored(block), min(len(first), block.shape[1])
        back = self.restored(stored)[0]
        shared = (arg.name for arg in self.outputs if arg.extent is Extent.ROW)
        return Trip(
            list(map(_text, block[0, :shown])),
            {name: _text(decode(stored[name], self.entry.dtypes[name])[0, 0]) for name in shared},
            list(map(_text, back[:shown])),
            _text(back[-1]) if shown < len(back) and back[-1] != 0 else None,
        )

    def special_trips(self) -> dict[str, Trip]:
        return {label: self.trip(first) for label, first in _SPECIAL_BLOCKS.items()}

    def variant(self, variant_id: str) -> "BlockFormat":
        return BlockFormat(self.entry.as_variant(variant_id))

    def distinguishing_block(self, variant_id: str) -> tuple[float, ...] | None:
        """The start of a plain block that the variant brings back otherwise, if one is found.

        Of several, it is one that also tells the variant from the most of the others.
        """
        rules = {variant.id: self.variant(variant.id) for variant in self.entry.variants}
        for first in _plain_blocks():
            blocks = self._padded(first)
            own, *others = (
                f.restored(f.stored(blocks)) for f in (rules[variant_id], self, *rules.values())
            )
            # Less than a fraction of an 8-bit step is only the rounding of a scale.
            slight = np.nan_to_num(blocks[:, :1], posinf=0) / 512
            close = np.isclose(others, own, rtol=0, atol=slight, equal_nan=True)
            apart = np.asarray(~close.all(axis=-1))
            if apart[0].any():
                return tuple(first[np.argmax(apart[0] * apart.sum(axis=0))].tolist())
        return None

    def _padded(self, first: Array) -> Array:
        blocks = np.zeros((len(first), self.length or _DRAWN), np.float32)
        blocks[:, : first.shape[1]] = first[:, : blocks.shape[1]]
        return blocks


block_format = functools.lru_cache(64)(BlockFormat)
"""Each page shows every format's losses, which are so computed once."""


def _plain_blocks() -> Iterator[Array]:
    """Rows of a largest element and perhaps another, the plainest first."""
    whole = np.arange(1.0, 513)
    yield whole[:, None]
    largest = np.array([*range(1, 17), 127, 448.0])[:, None]
    others = np.array([1, 2, 3, 5, 0.5, 1.5, 2.5, 0.25, 0.75, 1.25, 1.75])
    yield np.stack(np.broadcast_arrays(largest, np.minimum(others, largest)), -1).reshape(-1, 2)
    yield np.stack([whole, whole / 2], -1)
    sixes, parts = np.broadcast_arrays(6 * whole[:16, None], np.arange(1, 24) / 24)
    yield np.stack([sixes, sixes * parts], -1).reshape(-1, 2)
    yield np.stack([whole, np.ones_like(whole)], -1)
    yield 10.0 ** -np.arange(1.0, 45)[:, None] * [1, 0.3]
    yield np.array([[3e38, 1], [np.inf, 1], [np.nan, 1]])


def _uniform(start: int, count: int) -> Array:
    return 1 - (scrambled(start + np.arange(count)) >> np.uint64(11)) * 2.0**-53


@functools.cache
def _normal() -> Array:
    """By Box and Muller. The samples' sum of uniform values lacks the tails that set a scale."""
    radius, angle = np.sqrt(-2 * np.log(_uniform(0, VALUES))), 2 * np.pi * _uniform(VALUES, VALUES)
    return np.asarray(radius * np.cos(angle), np.float32)


@functools.cache
def _with_outliers() -> tuple[Array, Array]:
    large = np.arange(VALUES) % OUTLIER_EVERY == OUTLIER_EVERY // 4
    sizes = np.interp(_uniform(2 * VALUES, VALUES), (0, 1), OUTLIER_SIZES)
    return np.where(large, np.copysign(sizes, _normal()), _normal()).astype(np.float32), large


def _loss(values: Array, back: Array) -> Loss:
    with np.errstate(all="ignore"):
        errors = back.astype(np.float64) - values
        return Loss(
            float(np.linalg.norm(errors) / np.linalg.norm(values)), float(np.mean(back == 0))
        )


def _text(value: float) -> str:
    return "NaN" if np.isnan(value) else str(np.float32(value)).removesuffix(".0")
