"""The listing of an op over a row: a function for one row, and kernels that call it for each."""

import math
from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

from opatlas.emit.conversion import Conversion
from opatlas.emit.names import free_names
from opatlas.emit.row_loops import Loops, spell_loops
from opatlas.emit.spec import OpSpec
from opatlas.emit.walker import Syntax, program_primitives
from opatlas.expr.lower import Program
from opatlas.expr.signature import Kernel, Signature
from opatlas.formats.dtypes import F32, DType


class RowFunction(NamedTuple):
    name: str
    text: str
    program: Program
    code: Loops


class RowKernel(NamedTuple):
    symbol: str
    signature: Signature
    function: RowFunction


def listing(
    op: OpSpec, dtype: DType, folder: str, syntax: Syntax, render: Callable[..., str]
) -> str:
    """In the language with this folder and syntax. `render` fills a template with its settings."""

    def fill(template: str, **values: object) -> str:
        infinity = syntax.literal(math.inf, F32)
        return render(f"{folder}/{template}", dtype, infinity=infinity, **values)

    def function(op: OpSpec, kernel: Kernel) -> RowFunction:
        # It ends in `_row`, and the names of elementwise functions and of conversions in a dtype.
        name = f"{op.id}{'_grad' * (kernel is Kernel.BACKWARD)}_{dtype}_row"
        signature, program = op.signature(kernel), op.program(kernel, dtype, syntax.spellings(F32))
        arrays = {leaf: o.array for leaf, o in zip(op.leaves(kernel), signature.reads, strict=True)}
        # LLVM IR has one scope for a whole function.
        element = "{}.{pass_}" if folder == "llvm" else "{}_i"
        code = spell_loops(program, syntax, arrays, element)
        text = fill("row.j2", name=name, signature=signature, code=code)
        return RowFunction(name, text.rstrip(), program, code)

    def named(names: tuple[str, ...]) -> str:
        renamed = replace(op, code_names=names)
        kernels = (kernel for kernel in op.kernels(dtype) if kernel is not Kernel.INPLACE)
        return _listing(renamed, dtype, {k: function(renamed, k) for k in kernels}, fill)

    return named(free_names((*op.inputs, *op.columns), syntax, named))


def _listing(
    op: OpSpec, dtype: DType, functions: dict[Kernel, RowFunction], fill: Callable[..., str]
) -> str:
    forward = functions[Kernel.FORWARD]
    names = zip((*op.inputs, *op.columns), op.code_names, strict=True)
    return fill(
        "rows.j2",
        op=op,
        renamed=[(own, name) for own, name in names if own != name],
        stem=f"{op.id}_{dtype}",
        conversion=Conversion(dtype),
        kernels=[
            RowKernel(kind.symbol(op.id, dtype), op.signature(kind), functions.get(kind, forward))
            for kind in op.kernels(dtype)
        ],
        functions=[*functions.values()],
        needs=sorted({need for function in functions.values() for need in function.code.needs}),
        primitives={name for f in functions.values() for name in program_primitives(f.program)},
    )
