"""The kinds of kernel, and what each one reads and writes, under the names of every backend."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace
from enum import StrEnum, auto
from functools import cached_property

from opatlas.expr.term import COLS, DY, VAR, Input
from opatlas.formats.dtypes import BF16, F16, F32, U8, DType
from opatlas.unsupported import Obstacle

OUTPUT = "output"
"""What an op's only output is called."""
BLOCKS = "blocks"
"""The one array of a block format that keeps each block's codes and scale together."""
ROW_SIZES = "rows", COLS.name


class Kernel(StrEnum):
    FORWARD = "forward"
    INPLACE = "inplace"
    BACKWARD = "backward"
    BACKWARD_FULL = "backward_full"
    """Also adds to the gradients of the columns."""
    QUANTIZE = "quantize"
    DEQUANTIZE = "dequantize"
    DISPATCH = "dispatch"

    def symbol(self, op: str, dtype: DType) -> str:
        if self is Kernel.DISPATCH:
            return "unary"
        return f"{op}_{'forward_inplace' if self is Kernel.INPLACE else self.value}_{dtype}"

    @property
    def is_backward(self) -> bool:
        return self in (Kernel.BACKWARD, Kernel.BACKWARD_FULL)


LISTED_KERNELS = (Kernel.FORWARD, Kernel.INPLACE, Kernel.BACKWARD)
"""Those that every op but a block format has cells for. `Signature.kernels` has an op's own."""


class Role(StrEnum):
    READ = auto()
    WRITTEN = auto()
    BOTH = auto()
    SIZE = auto()
    SCALAR = auto()


class Extent(StrEnum):
    """What an argument has one value for. A block is a row."""

    ELEMENT = auto()
    COLUMN = auto()
    ROW = auto()
    GROUP = auto()
    """One row for each `group` consecutive rows."""
    CALL = auto()


@dataclass(frozen=True)
class Arg:
    """One argument of a kernel."""

    name: str
    role: Role
    extent: Extent = Extent.ELEMENT
    dtype: DType | None = None
    """Of an array that does not follow the listing's dtype."""
    fields: tuple["Arg", ...] = ()
    """Of `BLOCKS`: what one block holds, in the order of its bytes."""

    @property
    def is_written(self) -> bool:
        return self.role in (Role.WRITTEN, Role.BOTH)

    def shape(self, sizes: tuple[int, ...]) -> tuple[int, ...]:
        """In a call on (n,), (rows, cols) or (rows, cols, group). Blocks are rows here."""
        match self.extent:
            case Extent.ELEMENT:
                return sizes[:2]
            case Extent.COLUMN:
                return sizes[1:2]
            case Extent.ROW:
                return sizes[0], 1
            case Extent.GROUP:
                return sizes[0] // max(sizes[2], 1), sizes[1]
            case Extent.CALL:
                return ()

    def nbytes(self, dtype: DType, sizes: tuple[int, ...]) -> int:
        """In memory, where two codes of four bits share a byte. `dtype` is the listing's."""
        if self.fields:
            return sum(field.nbytes(dtype, sizes) for field in self.fields)
        own = self.dtype or dtype
        return math.prod(self.shape(sizes)) * (4 if own.bits == 4 else 8 * own.size) // 8


@dataclass(frozen=True)
class KernelInput:
    """One array that a kernel reads, under the names that terms and code give it."""

    leaf: str
    """Its name in terms and programs. An elementwise op's only input is always `var`."""
    name: str
    """The name of one element, in code, references and messages."""
    array: str
    extent: Extent = Extent.ELEMENT
    dtype: DType | None = None

    @property
    def is_column(self) -> bool:
        return self.extent is Extent.COLUMN

    @property
    def term(self) -> Input:
        return Input(self.leaf, uniform=self.extent is Extent.ROW)


@dataclass(frozen=True)
class Block:
    """How a block format lies in memory."""

    length: int | None
    """None if a block is a whole row."""
    fields: tuple[str, ...] = ()
    """The order of the outputs in each block of `BLOCKS`. Without it, each is an array."""
    in_halves: bool = False
    """Whether a byte's two codes are half a block apart, and not neighbours. The first is low."""


@dataclass(frozen=True)
class Signature:
    """One kernel of an op. Its fields but the first are the same for all of the op's kernels."""

    kernel: Kernel
    names: tuple[str, ...] = ("x",)
    """The op's inputs with a value for each element, in order."""
    gradients: tuple[str, ...] = ("x",)
    """Those of them that have a gradient, in order."""
    by_row: bool = False
    """Whether the arrays are matrices, and a result depends on its whole row."""
    columns: tuple[str, ...] = ()
    per_row: tuple[str, ...] = ()
    per_group: tuple[str, ...] = ()
    column_gradients: tuple[str, ...] = ()
    """The columns whose gradients `backward_full` adds to."""
    outputs: tuple[str, ...] = (OUTPUT,)
    row_outputs: tuple[str, ...] = ()
    """Those of them that have one value for each row."""
    inplace: tuple[tuple[str, str], ...] | None = None
    """Outputs, each with the input that it overwrites. By default an only one takes the first."""
    dtypes: tuple[tuple[str, DType], ...] = ()
    """By name, the inputs and outputs that have a dtype of their own. A gradient has it too."""
    scalars: tuple[str, ...] = ()
    """Numbers in the type of the kernel's arithmetic."""
    takes_group: bool = False
    block: Block | None = None
    pairs_columns: bool = False
    """Whether its terms swap columns, so that `cols` must be even."""

    def of(self, kernel: Kernel) -> "Signature":
        return self if kernel is self.kernel else replace(self, kernel=kernel)

    def renamed(self, new: Mapping[str, str]) -> "Signature":
        def each(names: tuple[str, ...]) -> tuple[str, ...]:
            return tuple(new.get(name, name) for name in names)

        return replace(
            self,
            names=each(self.names),
            gradients=each(self.gradients),
            columns=each(self.columns),
            per_row=each(self.per_row),
            per_group=each(self.per_group),
            column_gradients=each(self.column_gradients),
            outputs=each(self.outputs),
            row_outputs=each(self.row_outputs),
            inplace=self.inplace and tuple((new.get(a, a), new.get(b, b)) for a, b in self.inplace),
            dtypes=tuple((new.get(name, name), dtype) for name, dtype in self.dtypes),
            scalars=each(self.scalars),
            block=self.block and replace(self.block, fields=each(self.block.fields)),
        )

    @property
    def kernels(self) -> tuple[Kernel, ...]:
        """Those that the op has cells for, of which some may be unsupported."""
        if self.block:
            return Kernel.QUANTIZE, Kernel.DEQUANTIZE
        return LISTED_KERNELS + (Kernel.BACKWARD_FULL,) * bool(self.columns)

    @property
    def is_backward(self) -> bool:
        return self.kernel.is_backward

    @property
    def is_plain(self) -> bool:
        """Whether it takes only `n` and arrays of one dtype, and the op has one output."""
        return not (self.by_row or self.dtypes or self.scalars) and self.outputs == (OUTPUT,)

    @property
    def step(self) -> Extent:
        """What one turn of a kernel's outer loop computes."""
        return Extent.ROW if self.by_row else Extent.ELEMENT

    def why_not_in(self, dtype: DType) -> Obstacle | None:
        """Why no kernel takes these arguments in a listing of this dtype, if so."""
        if dtype in (F32, F16, BF16):
            return None
        if self.by_row:
            return Obstacle.ROW_DTYPE
        if any(map(self.dtype_of, self.operands)):
            return Obstacle.MIXED_DTYPE
        return None if dtype.is_float or self.is_plain else Obstacle.INTEGER_ARGUMENTS

    @property
    def why_not_precise(self) -> Obstacle | None:
        if self.is_plain:
            return None
        return Obstacle.PRECISE_ROW if self.by_row else Obstacle.PRECISE_ARGUMENTS

    @property
    def why_not_dispatched(self) -> Obstacle | None:
        if self.is_plain and len(self.names) == 1:
            return None
        return Obstacle.DISPATCH_ROW if self.by_row else Obstacle.DISPATCH_INPUTS

    @property
    def operands(self) -> tuple[str, ...]:
        """All the op's input arrays, as its kernels and its reference take them."""
        return *self.names, *self.columns, *self.per_row, *self.per_group

    def dtype_of(self, name: str) -> DType | None:
        return dict(self.dtypes).get(name)

    def extent_of(self, name: str) -> Extent:
        """Of an input or an output."""
        others = {
            **dict.fromkeys(self.columns, Extent.COLUMN),
            **dict.fromkeys((*self.per_row, *self.row_outputs), Extent.ROW),
            **dict.fromkeys(self.per_group, Extent.GROUP),
        }
        return others.get(name, Extent.ELEMENT)

    @cached_property
    def overwrites(self) -> dict[str, str]:
        """By output, the input that it takes the place of. Empty without an in-place kernel."""
        if self.inplace is not None:
            return dict(self.inplace)
        (output, *others), first = self.outputs, self.names[0]
        fits = self.dtype_of(output) == self.dtype_of(first) and output not in self.row_outputs
        return {output: first} if fits and not others and not self.block else {}

    @cached_property
    def inputs(self) -> tuple[KernelInput, ...]:
        """The `operands`. On the way back, a block format reads its outputs."""
        if len(self.names) > 1 or self.by_row:
            names = self.outputs if self.kernel is Kernel.DEQUANTIZE else self.operands
            return tuple(KernelInput(n, n, n, self.extent_of(n), self.dtype_of(n)) for n in names)
        (name,), array = self.names, "data" if self.kernel is Kernel.INPLACE else "input"
        return (KernelInput(VAR.name, name, array, dtype=self.dtype_of(name)),)

    @cached_property
    def reads(self) -> tuple[KernelInput, ...]:
        """The `inputs`, and then each output's gradient if the kernel is a backward one."""
        upstream = (
            KernelInput(leaf, leaf, f"d_{name}", self.extent_of(name), self.dtype_of(name))
            for name in self.outputs
            for leaf in [DY.name if name == OUTPUT else f"d_{name}"]
        )
        return (*self.inputs, *upstream) if self.is_backward else self.inputs

    @cached_property
    def results(self) -> tuple[Arg, ...]:
        """Where each of the kernel's terms goes, in the order of the terms."""
        if self.kernel is Kernel.DEQUANTIZE:
            return (Arg(OUTPUT, Role.WRITTEN),)
        if self.is_backward:
            varying = (i for i in self.inputs if i.name in self.gradients)
            summed = self.column_gradients if self.kernel is Kernel.BACKWARD_FULL else ()
            return (
                *(Arg(f"d_{i.array}", Role.WRITTEN, dtype=i.dtype) for i in varying),
                *(Arg(f"d_{name}", Role.BOTH, Extent.COLUMN, F32) for name in summed),
            )
        arrays = {i.name: i.array for i in self.inputs}
        over = self.overwrites if self.kernel is Kernel.INPLACE else {}
        return tuple(
            Arg(arrays[over[name]], Role.BOTH, dtype=self.dtype_of(name))
            if name in over
            else Arg(name, Role.WRITTEN, self.extent_of(name), self.dtype_of(name))
            for name in self.outputs
        )

    @cached_property
    def args(self) -> tuple[Arg, ...]:
        """In the kernel's order: arrays that are read, those only written, sizes and scalars."""
        arrays = {arg.name: arg for arg in self.passed}
        if self.block and self.block.fields:
            fields = tuple(arrays.pop(name) for name in self.block.fields)
            packed = {BLOCKS: Arg(BLOCKS, fields[0].role, Extent.ROW, U8, fields)}
            arrays = arrays | packed if fields[0].is_written else packed | arrays
        return (
            *arrays.values(),
            *(Arg(name, Role.SIZE, Extent.CALL) for name in self.sizes),
            *(Arg(name, Role.SCALAR, Extent.CALL) for name in self.scalars),
        )

    @cached_property
    def arrays(self) -> tuple[Arg, ...]:
        return tuple(arg for arg in self.args if arg.extent is not Extent.CALL)

    @property
    def passed(self) -> tuple[Arg, ...]:
        """What is read and then what is written, so an array that is overwritten comes twice."""
        return *(Arg(i.array, Role.READ, i.extent, i.dtype) for i in self.reads), *self.results

    @property
    def arguments(self) -> tuple[str, ...]:
        """The names of the `arrays`."""
        return tuple(arg.name for arg in self.arrays)

    @cached_property
    def writes(self) -> tuple[str, ...]:
        """The names of the `results`."""
        return tuple(arg.name for arg in self.results)

    @property
    def sizes(self) -> tuple[str, ...]:
        if not self.by_row or (self.block and self.block.length):
            return ("n",)
        return (*ROW_SIZES, "group")[: 2 + self.takes_group]

    def size_values(self, sizes: tuple[int, ...]) -> tuple[int, ...]:
        """What the kernel is given for the sizes that `Arg.shape` takes."""
        return (math.prod(sizes),) if len(self.sizes) == 1 else sizes

    @property
    def streams(self) -> int:
        """How many arrays have a value for each element, and so grow with a call."""
        return sum(arg.extent is Extent.ELEMENT for arg in self.args)
