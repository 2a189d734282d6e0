"""The kinds of kernel, and what each one reads and writes, under the names of every backend."""

from dataclasses import dataclass, replace
from enum import Enum, StrEnum, auto
from functools import cached_property

from opatlas.expr.term import COLS, DY, VAR
from opatlas.formats.dtypes import DType


class Kernel(StrEnum):
    FORWARD = "forward"
    INPLACE = "inplace"
    BACKWARD = "backward"
    DISPATCH = "dispatch"

    def symbol(self, op: str, dtype: DType) -> str:
        if self is Kernel.DISPATCH:
            return "unary"
        return f"{op}_{'forward_inplace' if self is Kernel.INPLACE else self.value}_{dtype}"


LISTED_KERNELS = (Kernel.FORWARD, Kernel.INPLACE, Kernel.BACKWARD)
"""Those of an op's own listing. The dispatch kernel is one listing for all ops."""


class Role(Enum):
    READ = auto()
    WRITTEN = auto()
    BOTH = auto()
    SIZE = auto()


class Extent(Enum):
    """What an argument has one value for."""

    ELEMENT = auto()
    COLUMN = auto()
    CALL = auto()


@dataclass(frozen=True)
class Arg:
    """One argument of a kernel."""

    name: str
    role: Role
    extent: Extent = Extent.ELEMENT
    dtype: DType | None = None
    """Of an array that does not follow the listing's dtype."""

    @property
    def is_written(self) -> bool:
        return self.role in (Role.WRITTEN, Role.BOTH)

    def shape(self, sizes: tuple[int, ...]) -> tuple[int, ...]:
        """In a call with these values of the signature's `sizes`."""
        return {Extent.ELEMENT: sizes, Extent.COLUMN: sizes[-1:], Extent.CALL: ()}[self.extent]


@dataclass(frozen=True)
class KernelInput:
    """One thing that a kernel reads, under the names that terms and code give it."""

    leaf: str
    """Its name in terms and programs. An elementwise op's only input is always `var`."""
    name: str
    """The name of one element, in code, references and messages."""
    array: str
    is_column: bool = False
    """Whether it has one value for each column, which all rows share."""


@dataclass(frozen=True)
class Signature:
    kernel: Kernel
    names: tuple[str, ...] = ("x",)
    """The op's inputs, in order."""
    gradients: tuple[str, ...] = ("x",)
    """The inputs that have a gradient, in order."""
    by_row: bool = False
    """Whether the arrays are matrices, and a result depends on its whole row."""
    columns: tuple[str, ...] = ()
    """The further inputs of an op over a row that have one value for each column."""
    dtypes: tuple[tuple[str, DType], ...] = ()
    """By name, the arrays that have a dtype of their own."""

    @cached_property
    def args(self) -> tuple[Arg, ...]:
        """In the kernel's order: the arrays that are read, those only written, and the sizes."""
        args = [
            Arg(i.array, Role.READ, Extent.COLUMN if i.is_column else Extent.ELEMENT)
            for i in self.reads
        ]
        if self.kernel is Kernel.INPLACE:
            args[0] = Arg(args[0].name, Role.BOTH)
        elif self.is_backward:
            varying = (i for i in self.inputs if i.name in self.gradients)
            args += [Arg(f"d_{i.array}", Role.WRITTEN) for i in varying]
        else:
            args.append(Arg("output", Role.WRITTEN))
        sizes = ("rows", COLS.name) if self.by_row else ("n",)
        arrays = (replace(arg, dtype=dict(self.dtypes).get(arg.name)) for arg in args)
        return (*arrays, *(Arg(size, Role.SIZE, Extent.CALL) for size in sizes))

    @cached_property
    def arrays(self) -> tuple[Arg, ...]:
        return tuple(arg for arg in self.args if arg.extent is not Extent.CALL)

    @property
    def arguments(self) -> tuple[str, ...]:
        """The names of the `arrays`."""
        return tuple(arg.name for arg in self.arrays)

    @cached_property
    def writes(self) -> tuple[str, ...]:
        """One array for each result."""
        return tuple(arg.name for arg in self.args if arg.is_written)

    @property
    def sizes(self) -> tuple[str, ...]:
        return tuple(arg.name for arg in self.args if arg.role is Role.SIZE)

    @property
    def streams(self) -> int:
        """How many arrays have a value for each element, and so grow with a call."""
        return sum(arg.extent is Extent.ELEMENT for arg in self.args)

    @property
    def is_backward(self) -> bool:
        return self.kernel is Kernel.BACKWARD

    @property
    def inputs(self) -> tuple[KernelInput, ...]:
        """Those that `names` has, and then the columns."""
        if len(self.names) > 1 or self.by_row:
            names = (*self.names, *self.columns)
            return tuple(KernelInput(n, n, n, n in self.columns) for n in names)
        array = "data" if self.kernel is Kernel.INPLACE else "input"
        return (KernelInput(VAR.name, self.names[0], array),)

    @property
    def reads(self) -> tuple[KernelInput, ...]:
        """The op's inputs, and then the output's gradient if the kernel is a backward one."""
        dy = KernelInput(DY.name, DY.name, "d_output")
        return (*self.inputs, dy) if self.is_backward else self.inputs
