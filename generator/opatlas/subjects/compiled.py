"""A kernel in a built module, whether we emitted it or a user wrote it."""

from collections.abc import Sequence
from dataclasses import dataclass

from opatlas.catalog.model import Entry
from opatlas.expr.signature import Kernel, Signature
from opatlas.formats.dtypes import DType
from opatlas.harness.rows import RowSubject
from opatlas.runtime.runner import KernelCall, Module, Pointer, column_places


@dataclass
class CompiledKernel(RowSubject):
    module: Module
    symbol: str
    signature: Signature
    act: int = 0
    """For the dispatch kernel: the op's number."""
    strides: bool = True
    """Whether it works with fewer CUDA threads than elements, or fewer blocks than rows."""

    def call(self, pointers: Sequence[Pointer], n: int, *, few_threads: bool = False) -> None:
        dispatch = None
        if self.signature.kernel is Kernel.DISPATCH:
            dispatch = pointers[0].start, pointers[-1].start, self.act
            pointers = [Pointer(pointers[0].memory)]
        per_thread = 97 if self.strides and few_threads else 1
        self.module.call(KernelCall(self.symbol, pointers, n, dispatch, per_thread))

    def call_rows(
        self, pointers: Sequence[Pointer], rows: int, cols: int, *, few_blocks: bool = False
    ) -> None:
        per_block, columns = 3 if self.strides and few_blocks else 1, column_places(self.signature)
        self.module.call(KernelCall(self.symbol, pointers, rows, None, per_block, cols, columns))


def emitted_kernel(
    module: Module, entry: Entry, dtype: DType, kernel: Kernel, act: int = 0
) -> CompiledKernel:
    return CompiledKernel(module, kernel.symbol(entry.id, dtype), entry.signature(kernel), act)
