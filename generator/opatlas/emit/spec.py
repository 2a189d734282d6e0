"""What an emitter is given: an op, reduced to what a kernel needs to know."""

import functools
import itertools
from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace
from enum import StrEnum, auto
from typing import NamedTuple

from opatlas.emit.conversion import helper_names
from opatlas.emit.expansions import EXPANSIONS, expand
from opatlas.emit.precision import compute_type
from opatlas.expr.casts import CAST_TO_LISTING, CASTS, for_listing, is_cast
from opatlas.expr.compared import comparing_in_f32
from opatlas.expr.lower import Program, lower
from opatlas.expr.pairs import over_pairs, pairing
from opatlas.expr.signature import OUTPUT, Kernel, Signature
from opatlas.expr.term import COL, Apply, Term, apply, postorder, scalar_leaf
from opatlas.expr.wide_polynomials import FOR_PRECISE
from opatlas.formats.dtypes import F32, F64, DType

_IN_NAMES = {
    Kernel.BACKWARD: "_grad",
    Kernel.BACKWARD_FULL: "_grad_full",
    Kernel.DEQUANTIZE: "_back",
}


class Caveat(StrEnum):
    """Why code in a listing is unverified. The listing's header puts it into words."""

    NO_REFERENCE = auto()
    VARIANT = auto()
    OTHER_PARAMS = auto()
    RUNTIME_DTYPE = auto()
    """Runtime kernels are run only in some dtypes."""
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


class Skeleton(NamedTuple):
    """The templates that a shape of op has in each language's folder."""

    listing: str
    loops: str | None = None
    """Of the function that a kernel calls, if that has loops of its own."""
    suffix: str = ""
    """Of that function's name."""


_ELEMENTWISE = Skeleton("listing")
_OVER_ROWS = Skeleton("rows", "row", "_row")
_IN_BLOCKS = Skeleton("blocks", "block", "_row")


@dataclass(frozen=True, eq=False)
class OpSpec:
    id: str
    own: Signature
    """With the entry's names."""
    results: Mapping[Kernel, tuple[Term, ...]]
    """For each kernel that the op has, the terms of `Signature.results`. Scalars are leaves."""
    title: str = ""
    formulation: str = ""
    reference: str | None = None
    """These three are entry text. They reach a listing only as escaped comments."""
    params: tuple[tuple[str, float], ...] = ()
    """For the header. The terms have their values already."""
    caveats: frozenset[Caveat] = frozenset()
    code_names: tuple[str, ...] = ()
    """What a listing calls each of `names`, once that is chosen."""
    precise: bool = False
    """Whether it computes in a wider type than the ordinary kernels do."""
    most_arrays: int = 0
    """That any plain kernel of its file takes, if the file has other listings too."""
    only: tuple[Kernel, ...] = ()
    """The kernels that its listing is to have, if not all."""

    @property
    def inputs(self) -> tuple[str, ...]:
        return self.own.names

    @property
    def names(self) -> tuple[str, ...]:
        """Those in a listing that the entry chose."""
        outputs = (name for name in self.own.outputs if name != OUTPUT)
        return *self.own.operands, *outputs, *self.own.scalars

    @property
    def renamed(self) -> list[tuple[str, str]]:
        """The names that are taken in the code, each with what stands for it there."""
        pairs = zip(self.names, self.code_names, strict=False)
        return [(own, name) for own, name in pairs if own != name]

    @functools.cached_property
    def pairing(self) -> str | None:
        """The swap by which its kernels take columns in pairs, if they do."""
        return pairing([term for terms in self.results.values() for term in terms])

    def uses(self, primitive: str) -> bool:
        """Whether any of its kernels does."""
        nodes = postorder(*itertools.chain(*self.results.values()))
        return any(isinstance(node, Apply) and node.primitive == primitive for node in nodes)

    @functools.cached_property
    def reads_col(self) -> bool:
        """Whether a kernel computes with a column's index, which an f32 holds only up to 2^24."""
        return any(self.program(k, F32, EXPANSIONS).reads(COL.name) for k in self.results)

    def terms(self, kernel: Kernel) -> tuple[Term, ...]:
        return self.results[Kernel.FORWARD if kernel is Kernel.DISPATCH else kernel]

    def compute(self, kernel: Kernel, dtype: DType) -> DType:
        """The type of the kernel's arithmetic."""
        return compute_type(self.terms(kernel), dtype) if self.precise else dtype.compute

    def kernels(self, dtype: DType) -> tuple[Kernel, ...]:
        """Those of its listing. Integers have no backward kernel."""
        wanted = (k for k in self.results if k in self.only or not self.only)
        return tuple(k for k in wanted if dtype.is_float or not k.is_backward)

    def signature(self, kernel: Kernel) -> Signature:
        """With the names that the code has."""
        return self.own.of(kernel).renamed(dict(self.renamed))

    def leaves(self, kernel: Kernel) -> dict[str, str]:
        """From the leaf of each array that the kernel reads, and of each scalar, to its name."""
        own, code = self.own.of(kernel), self.signature(kernel)
        arrays = {a.leaf: b.name for a, b in zip(own.reads, code.reads, strict=True)}
        return arrays | dict(zip(map(scalar_leaf, own.scalars), code.scalars, strict=True))

    @property
    def skeleton(self) -> Skeleton:
        return _IN_BLOCKS if self.own.block else _OVER_ROWS if self.own.by_row else _ELEMENTWISE

    def function_name(self, kernel: Kernel, dtype: DType) -> str:
        """Of the function for one element or row. It gains `_op` if a helper has that name."""
        name = f"{self.id}{_IN_NAMES.get(kernel, '')}_{dtype}{self.skeleton.suffix}"
        return f"{self.id}_op_{dtype}" if name in helper_names(dtype) else name

    def program(self, kernel: Kernel, dtype: DType, spelled: Collection[str]) -> Program:
        """For a language that has spellings for the primitives in `spelled`.

        With a `pairing`, each result comes twice: at a pair's first column, and at its second.
        """
        stored = tuple(arg.dtype for arg in self.own.of(kernel).results)
        terms = _for_kernel(self.terms(kernel), stored, dtype, bool(self.pairing))
        compute = self.compute(kernel, dtype)
        if compute != dtype.compute:
            terms = _comparing_in_f32(terms)
        lacking = frozenset(EXPANSIONS).difference(spelled) if dtype.is_float else frozenset()
        program = _lower(terms, compute, lacking, "rsqrt" in spelled)
        if compute == dtype.compute:
            return _rounded_to_odd(program, stored, spelled) if dtype == F64 else program
        own = {primitive: r.name for primitive, r in FOR_PRECISE.items() if r.name in spelled}
        return replace(
            program, steps=(*(replace(s, op=own.get(s.op, s.op)) for s in program.steps),)
        )


@functools.lru_cache(256)
def _for_kernel(
    terms: tuple[Term, ...], stored: tuple[DType | None, ...], dtype: DType, in_pairs: bool
) -> tuple[Term, ...]:
    found = [_before_store(*both, dtype) for both in zip(terms, stored, strict=True)]
    if any(isinstance(n, Apply) and n.primitive == CAST_TO_LISTING for n in postorder(*found)):
        found = for_listing(found, dtype)
    return tuple(itertools.chain(*over_pairs(found)) if in_pairs else found)


def _rounded_to_odd(
    program: Program, stored: tuple[DType | None, ...], spelled: Collection[str]
) -> Program:
    """A cast that is only stored may leave the rounding to the store, in a language that can keep
    the way through f32 from changing it. That is less work."""
    steps, operands = list(program.steps), {arg for step in program.steps for arg in step.args}
    for at in set(program.results) - operands:
        target, *others = {own for own, i in zip(stored, program.results, strict=True) if i == at}
        if not others and steps[at].op == f"cast_{target}" and f"odd_for_{target}" in spelled:
            steps[at] = replace(steps[at], op=f"odd_for_{target}")
    return replace(program, steps=tuple(steps))


def _before_store(term: Term, stored: DType | None, dtype: DType) -> Term:
    """A store rounds an f32 once. An f64 is rounded first, or the way through f32 would twice."""
    if stored is None or not stored.is_float:
        return term
    value = term.args[0] if isinstance(term, Apply) and is_cast(term, stored) else term
    through_f32 = dtype == F64 and stored.is_narrow and f"cast_{stored}" in CASTS
    return apply(f"cast_{stored}", value) if through_f32 else value


@functools.lru_cache(256)
def _comparing_in_f32(terms: tuple[Term, ...]) -> tuple[Term, ...]:
    return tuple(comparing_in_f32(terms))


@functools.lru_cache(256)  # the backends and the narrow floats share programs
def _lower(terms: tuple[Term, ...], dtype: DType, lacking: frozenset[str], rsqrt: bool) -> Program:
    return lower(expand(terms, lacking, dtype), dtype, native_rsqrt=rsqrt)
