"""What an emitter is given: an op, reduced to what a kernel needs to know."""

import functools
from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace
from enum import StrEnum, auto

from opatlas.emit.conversion import helper_names
from opatlas.emit.expansions import EXPANSIONS, expand
from opatlas.emit.precision import compute_type
from opatlas.expr.compared import comparing_in_f32
from opatlas.expr.lower import Program, lower
from opatlas.expr.signature import LISTED_KERNELS, Kernel, Signature
from opatlas.expr.term import Term
from opatlas.expr.wide_polynomials import FOR_PRECISE
from opatlas.formats.dtypes import DType


class Caveat(StrEnum):
    """Why code in a listing is unverified. The listing's header puts it into words."""

    NO_REFERENCE = auto()
    VARIANT = auto()
    OTHER_PARAMS = auto()
    NO_DERIVATIVE = auto()
    """PyTorch cannot differentiate the reference."""
    DERIVATIVE_UNKNOWN = auto()
    """PyTorch could not be asked whether it can."""
    PRECISE_UNCHECKED = auto()
    """Not all of a precise listing's kernels are known to keep the rule."""
    PRECISE_ELSEWHERE = auto()
    """The same, but those of other backends have kept it."""
    ENTRY_UNCHECKED = auto()
    """Precise kernels kept the rule for a term that was never held to its reference."""


@dataclass(frozen=True, eq=False)
class OpSpec:
    id: str
    inputs: tuple[str, ...]
    term: Term
    gradients: Mapping[str, Term]
    """By input, for those that have one."""
    title: str = ""
    formulation: str = ""
    reference: str | None = None
    """These three are entry text. They reach a listing only as escaped comments."""
    params: tuple[tuple[str, float], ...] = ()
    """For the header. The terms have their values already."""
    caveats: frozenset[Caveat] = frozenset()
    code_names: tuple[str, ...] = ()
    """The operands' names in a listing, once they are chosen."""
    by_row: bool = False
    columns: tuple[str, ...] = ()
    precise: bool = False
    """Whether it computes in a wider type than the ordinary kernels do."""
    most_arrays: int = 0
    """That any kernel of its file takes, if the file has other listings too."""

    @property
    def operands(self) -> tuple[str, ...]:
        return *self.inputs, *self.columns

    @property
    def renamed(self) -> list[tuple[str, str]]:
        """The operands whose own name is taken in the code, each with its name there."""
        pairs = zip(self.operands, self.code_names, strict=False)
        return [(own, name) for own, name in pairs if own != name]

    def terms(self, kernel: Kernel) -> tuple[Term, ...]:
        return tuple(self.gradients.values()) if kernel is Kernel.BACKWARD else (self.term,)

    def compute(self, kernel: Kernel, dtype: DType) -> DType:
        """The type of the kernel's arithmetic."""
        return compute_type(self.terms(kernel), dtype) if self.precise else dtype.compute

    def kernels(self, dtype: DType) -> tuple[Kernel, ...]:
        """Those of its listing. Integers have no backward kernel."""
        has_backward = self.gradients and dtype.is_float
        return tuple(k for k in LISTED_KERNELS if has_backward or k is not Kernel.BACKWARD)

    def signature(self, kernel: Kernel) -> Signature:
        """With the names that the code has."""
        names = dict(zip(self.operands, self.code_names or self.operands, strict=True))
        inputs, gradients, columns = (
            tuple(names[name] for name in some)
            for some in (self.inputs, self.gradients, self.columns)
        )
        return Signature(kernel, inputs, gradients, self.by_row, columns)

    def leaves(self, kernel: Kernel) -> dict[str, str]:
        """From each input of the kernel's program to its name in the code."""
        own = Signature(kernel, self.inputs, by_row=self.by_row, columns=self.columns)
        pairs = zip(own.reads, self.signature(kernel).reads, strict=True)
        return {in_term.leaf: in_code.name for in_term, in_code in pairs}

    def function_name(self, kernel: Kernel, dtype: DType) -> str:
        """Of the function for one element or row. It gains `_op` if a helper has that name."""
        name = f"{self.id}_grad_{dtype}" if kernel is Kernel.BACKWARD else f"{self.id}_{dtype}"
        name += "_row" * self.by_row
        return f"{self.id}_op_{dtype}" if name in helper_names(dtype) else name

    def program(self, kernel: Kernel, dtype: DType, spelled: Collection[str]) -> Program:
        """For a language that has spellings for the primitives in `spelled`."""
        terms, compute = self.terms(kernel), self.compute(kernel, dtype)
        if compute != dtype.compute:
            terms = _comparing_in_f32(terms)
        lacking = frozenset(EXPANSIONS).difference(spelled) if dtype.is_float else frozenset()
        program = _lower(terms, compute, lacking, "rsqrt" in spelled)
        if compute == dtype.compute:
            return program
        own = {primitive: r.name for primitive, r in FOR_PRECISE.items() if r.name in spelled}
        return replace(
            program, steps=(*(replace(s, op=own.get(s.op, s.op)) for s in program.steps),)
        )


@functools.lru_cache(256)
def _comparing_in_f32(terms: tuple[Term, ...]) -> tuple[Term, ...]:
    return tuple(comparing_in_f32(terms))


@functools.lru_cache(256)  # the backends and the narrow floats share programs
def _lower(terms: tuple[Term, ...], dtype: DType, lacking: frozenset[str], rsqrt: bool) -> Program:
    return lower(expand(terms, lacking, dtype), dtype, native_rsqrt=rsqrt)
