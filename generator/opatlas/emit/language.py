"""A language: a table of spellings, and a folder of templates that put kernels around functions."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import NamedTuple

from opatlas.emit.conversion import Conversion, needs_rounding
from opatlas.emit.names import free_names
from opatlas.emit.rendering import render
from opatlas.emit.row_loops import Loops, spell_loops
from opatlas.emit.self_check import Expected, tables
from opatlas.emit.spec import OpSpec
from opatlas.emit.walker import Body, Syntax, program_primitives, walk
from opatlas.expr.lower import Program
from opatlas.expr.signature import Kernel, Signature
from opatlas.formats.dtypes import F32, F64, DType


class Function(NamedTuple):
    """What a kernel computes for one element, or for one row."""

    name: str
    text: str
    program: Program
    body: Body | Loops
    rounds: tuple[bool, ...] = ()
    """For each result, whether storing it in a narrow float may have to round."""


class ListedKernel(NamedTuple):
    symbol: str
    signature: Signature
    function: Function


@dataclass(frozen=True, eq=False)
class Language:
    folder: str
    """Under `emit/`. It has some of the `Skeleton`s, `dispatch.j2`, `self_check.j2` and
    `prototypes.j2`."""
    flags: tuple[str, ...]
    types: Mapping[str, str]
    """The storage type of each dtype that it supports."""
    syntax: Syntax
    function_template: str
    settings: Mapping[str, object] = field(default_factory=dict)
    """Further values for its templates."""
    wide_type: str = ""
    """The type of f64, for the precise kernels of a language that has no f64 arrays."""
    row_vectors: Syntax | None = None
    """Of its loops over a row, if they take vectors of columns: see `expr/columns.py`."""

    def program(self, op: OpSpec, kernel: Kernel, dtype: DType) -> Program:
        return op.program(kernel, dtype, self.syntax.spellings(op.compute(kernel, dtype)))

    def listing(self, op: OpSpec, dtype: DType) -> str:
        return self._listing(self._named(op, partial(self._listing, dtype=dtype)), dtype)

    def _named(self, op: OpSpec, emit: Callable[[OpSpec], str]) -> OpSpec:
        if op.names == ("x",):  # the templates are written around this name
            return op
        names = free_names(op.names, self.syntax, lambda n: emit(replace(op, code_names=n)))
        return replace(op, code_names=names)

    def prototypes(self, parts: Sequence[tuple[OpSpec, DType]]) -> str:
        """One file that declares the kernels of these listings."""
        named = [(self._named(op, partial(self._listing, dtype=d)), d) for op, d in parts]
        declared = [(op, dtype, self._kernels(op, dtype)) for op, dtype in named]
        return self._render(f"{self.folder}/prototypes.j2", F32, parts=declared)

    def _kernels(self, op: OpSpec, dtype: DType) -> list[ListedKernel]:
        function = self._row_function if op.skeleton.loops else self._function
        computing = {k: Kernel.FORWARD if k is Kernel.INPLACE else k for k in op.kernels(dtype)}
        functions = {k: function(op, k, dtype) for k in dict.fromkeys(computing.values())}
        return [
            ListedKernel(kernel.symbol(op.id, dtype), op.signature(kernel), functions[own])
            for kernel, own in computing.items()
        ]

    def _listing(self, op: OpSpec, dtype: DType) -> str:
        kernels = self._kernels(op, dtype)
        return self._render(
            f"{self.folder}/{op.skeleton.listing}.j2",
            dtype,
            op=op,
            several=len(op.inputs) > 1,
            stem=f"{op.id}_{dtype}",
            conversion=Conversion(dtype),
            kernels=kernels,
            **_defined([*{kernel.function.name: kernel.function for kernel in kernels}.values()]),
        )

    def scalar(self, op: OpSpec) -> str:
        """The f32 function alone, for an entry's `emitted` block."""
        return self._scalar(op).text + "\n"

    def _scalar(self, op: OpSpec) -> Function:
        named = self._named(op, lambda marked: self._function(marked, Kernel.FORWARD, F32).text)
        return self._function(named, Kernel.FORWARD, F32)

    def dispatch(self, cases: Mapping[int, OpSpec], stem: str = "unary") -> str:
        """`cases` has the ops by number. `stem` is that of the file that the header names."""
        functions = [self._scalar(op) for op in cases.values()]
        template = f"{self.folder}/dispatch.j2"
        return self._render(template, F32, cases=cases, stem=stem, **_defined(functions))

    def self_check(self, op: OpSpec, dtype: DType, expected: Expected) -> str:
        """The listing, with a main that checks its forward kernel."""
        return self._render(
            f"{self.folder}/self_check.j2",
            dtype,
            op=op,
            listing=self.listing(op, dtype),
            expected=expected,
            **tables(expected, dtype),
        )

    def _function(self, op: OpSpec, kernel: Kernel, dtype: DType) -> Function:
        name, leaves = op.function_name(kernel, dtype), op.leaves(kernel)
        program = self.program(op, kernel, dtype)
        body = walk(program, self.syntax, leaves)
        wide = self.types.get(F64.name, self.wide_type)
        text = self._render(
            self.function_template,
            dtype,
            name=name,
            op=op,
            inputs=leaves.values(),
            unused=[name for leaf, name in leaves.items() if not program.reads(leaf)],
            signature=op.signature(kernel),
            gradients=op.signature(kernel).gradients,
            body=body,
            wide=wide if program.dtype != dtype.compute else None,
        )
        return Function(name, text.rstrip(), program, body, needs_rounding(program, dtype))

    def _row_function(self, op: OpSpec, kernel: Kernel, dtype: DType) -> Function:
        name, signature = op.function_name(kernel, dtype), op.signature(kernel)
        program = self.program(op, kernel, dtype)
        code = spell_loops(program, self.syntax, op, kernel, self.row_vectors)
        template = f"{self.folder}/{op.skeleton.loops}.j2"
        text = self._render(template, dtype, name=name, signature=signature, code=code)
        return Function(name, text.rstrip(), program, code)

    def _render(self, template: str, dtype: DType, **values: object) -> str:
        values |= {"T": self.types[dtype.name], "real": self.types[dtype.compute.name]}
        values |= {
            "types": self.types,
            "flags": self.flags,
            "infinity": self.syntax.literal(math.inf, F32),
        }
        return render(template, dtype=dtype, **self.settings, **values)


def _defined(functions: list[Function]) -> dict[str, object]:
    return {
        "functions": functions,
        "needs": sorted({need for function in functions for need in function.body.needs}),
        "primitives": {name for f in functions for name in program_primitives(f.program)},
    }
