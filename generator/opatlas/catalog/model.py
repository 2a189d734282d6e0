"""An entry and its parts, frozen. These classes also validate a file and give editors its schema.

A field's type says how its key is read. That happens only in `schema.ENTRY`, so making one of these
objects, or replacing a field, takes values that have been read already.
"""

# ruff: noqa: RUF009  (`key` returns a dataclass field, which ruff cannot see)

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any

from pydantic.json_schema import SkipJsonSchema

from opatlas.catalog import code_fields
from opatlas.catalog import fields as kinds
from opatlas.catalog.fields import key
from opatlas.catalog.frameworks.registry import Framework
from opatlas.catalog.frameworks.spelling import FrameworkSpelling
from opatlas.catalog.plot import Plot
from opatlas.errors import UsageError, did_you_mean
from opatlas.expr.casts import CASTS, as_stored
from opatlas.expr.derivative import by_column, gradient_of
from opatlas.expr.pairs import pairing
from opatlas.expr.parse import Expression as Expression
from opatlas.expr.signature import OUTPUT, Block, Kernel, KernelInput, Signature
from opatlas.expr.term import GROUP, ROW, Apply, Term, bind, bind_all, leaf_names
from opatlas.formats.dtypes import DType


@dataclass(frozen=True)
class Source:
    """A publication that the etymology rests on."""

    title: kinds.Line = key("As published.")
    authors: kinds.Line | None = key("On one line.", None)
    year: kinds.Year | None = key("Of publication.", None)
    url: kinds.Url | None = key("An http or https address.", None)


@dataclass(frozen=True)
class Variant:
    """Another way that people write this op."""

    id: kinds.Id = key("Its name for --variant: a-z, 0-9 and _.")
    op_expr: code_fields.VariantText = key("Its term, or a mapping with the outputs that differ.")
    note: kinds.Prose = key("Who writes it so, and how it differs.", "")
    follows_pytorch: bool = key(
        "True if PyTorch computes the op so. A kernel may then err as this term does.", False
    )
    dequantize: code_fields.WayBack | None = key(
        "A block format's way back, if that differs.", None
    )


@dataclass(frozen=True)
class Layout:
    """How a block format lies in memory."""

    blocks: tuple[kinds.Name, ...] = key(
        "The outputs in the order of a block's bytes. Default: each is an array of its own.", ()
    )
    nibbles: kinds.Nibbles = key(
        "Whether the two 4-bit codes of a byte are neighbours (pairs) or half a block apart "
        "(halves). The first is in the low bits. Default: pairs.",
        "pairs",
    )


@dataclass(frozen=True)
class Precise:
    """The same function, written so that nothing cancels or overflows."""

    op_expr: code_fields.Definition | None = key("Its term. Default: the main one.", None)
    grad_expr: code_fields.GradientText | None = key(
        "Its gradient, in the form of the main grad_expr. Default: the main gradient.", None
    )


@dataclass(frozen=True)
class Convention:
    """What some versions of PyTorch give as the gradient where there is no derivative."""

    since: kinds.Release | None = key(
        "The first version that has it, such as '2.14'. The oldest convention leaves this out.",
        None,
        kw_only=True,
    )
    note: kinds.Line = key("The convention in a sentence.")
    reference: code_fields.Reference = key(
        "The same function, spelt so that every version gives it this gradient, as with "
        "torch.where."
    )
    grad_expr: code_fields.GradientText | None = key(
        "Its gradient, in the form of the main grad_expr. The convention that the op's own "
        "kernels follow leaves this out.",
        None,
    )


@dataclass(frozen=True)
class Frameworks:
    """What a user of each would call: one spelling, a list with the default first, or none."""

    pytorch: code_fields.Spellings | None = key("Layers, beside the reference: nn.GELU()(x).", None)
    jax: code_fields.Spellings | None = key("Such as jax.nn.gelu(x) or jnp.exp(x).", None)
    onnxruntime: code_fields.Spellings | None = key(
        "ONNX operators, such as Elu(x, alpha=1.0).", None
    )
    tensorflow: code_fields.Spellings | None = key("Such as tf.nn.gelu(x).", None)
    numpy: code_fields.Spellings | None = key("Such as np.exp(x).", None)

    def of(self, framework: Framework) -> tuple[FrameworkSpelling, ...] | None:
        """Empty if the framework does not offer the op, and None if the entry does not say."""
        spellings: tuple[FrameworkSpelling, ...] | None = getattr(self, framework.id)
        return spellings


@dataclass(frozen=True)
class SuppliedListing:
    """Code from someone else's toolchain: shown, never run."""

    title: kinds.Line = key("The target, or the tool that wrote it.")
    language: kinds.Language = key("A Pygments lexer's name, such as rust.", "text", kw_only=True)
    code: kinds.Prose = key("The code itself.")


@dataclass(frozen=True, eq=False)
class Entry:
    """One op. The file's name, less .yaml, is the op's id."""

    id: SkipJsonSchema[str]
    path: SkipJsonSchema[Path] = field(repr=False)
    """Caches go by an entry's repr, and no listing or page shows where its file lies."""
    name: kinds.Line = key("The short name, as people write it: ReLU.")
    title: kinds.Line = key("The name in full: Rectified Linear Unit.")
    category: kinds.Line = key("Its group in the gallery. Prefer an existing one.")
    summary: kinds.Line = key("One sentence on what the op does.", "", kw_only=True)
    formula: kinds.Formula = key("LaTeX or plain text, in single quotes.")
    grad_formula: kinds.Formulas = key(
        "The derivative as people write it, in place of the derived one. With several inputs, a "
        "mapping from an input to its formula.",
        {},
        kw_only=True,
    )
    shape: kinds.Shape = key(
        "Whether a result depends on one element or on a whole row. Default: element.",
        "element",
        kw_only=True,
    )
    inputs: kinds.Inputs = key(
        "The names of up to six inputs. Default: one, var in terms and x in the reference.",
        ("x",),
        kw_only=True,
    )
    columns: kinds.Inputs = key(
        "For an op over a row: further inputs with one value for each column, such as a weight.",
        (),
        kw_only=True,
    )
    per_row: kinds.Inputs = key(
        "For an op over a row: further inputs with one value for each row, such as a target.",
        (),
        kw_only=True,
    )
    per_group: kinds.Inputs = key(
        "For an op over a row: further inputs with one row for each `group` consecutive rows.",
        (),
        kw_only=True,
    )
    dtypes: dict[kinds.Name, kinds.Stored] = key(
        "The inputs and outputs that do not follow the listing's dtype, each with its own.",
        {},
        kw_only=True,
    )
    scalars: dict[kinds.ParamName, kinds.Number] = key(
        "Like params, but arguments of the kernels. Each value is a usual one.",
        {},
        kw_only=True,
        json_schema_extra={"additionalProperties": False},
    )
    inplace: dict[kinds.Name, kinds.Name] = key(
        "From an output to the input that it overwrites in the in-place kernel. Default: an only "
        "output overwrites the first input, if it fits.",
        {},
        kw_only=True,
    )
    block: kinds.BlockLength | None = key(
        "Makes the entry a block format: the elements in a block, or row.", None, kw_only=True
    )
    layout: Layout = key("For a block format: how its bytes lie.", Layout(), kw_only=True)
    follows: kinds.Line = key(
        "For a block format: the standard or the library whose results its terms give.",
        "",
        kw_only=True,
    )
    dequantize: code_fields.WayBack | None = key(
        "For a block format: the term, in the outputs of op_expr, for the way back.",
        None,
        kw_only=True,
    )
    op_expr: code_fields.Definition = key(
        "The definition that every kernel is made from: op_expr(NAME, TERM). or a bare term, such "
        "as mul(var, call(tanh, var)). A mapping from names to terms gives several outputs."
    )
    reference: code_fields.Reference | None = key(
        "A PyTorch expression in x or the inputs, the params, torch and F. Without it, "
        "the kernels stay unmeasured. With several outputs, a mapping like op_expr.",
        None,
        kw_only=True,
    )
    etymology: kinds.Prose = key("Where the name comes from, in Markdown.")
    aliases: kinds.Aliases = key("What other frameworks call the op.", ())
    params: dict[kinds.ParamName, kinds.Number] = key(
        "Named numbers: const(alpha) in a term, alpha in the reference.",
        {},
        json_schema_extra={"additionalProperties": False},
    )
    """Once the entry is made, they include the scalars, at the values that they are tried at."""
    grad_expr: code_fields.GradientText | None = key(
        "A term in var and dy for d_input, in place of the derived one; or none, to offer no "
        "backward kernel. With several inputs, a mapping from an input to its term or none.",
        None,
    )
    precise: Precise | None = key(
        "The terms that the precise kernels compute, where the main ones cancel or overflow.", None
    )
    conventions: tuple[Convention, ...] = key(
        "Where versions of PyTorch differ in the gradient at ties: each convention, oldest first.",
        (),
    )
    bounds: kinds.Bounds | None = key("The range of the op's results; an end may be inf.", None)
    dispatch_id: kinds.UInt32 | None = key(
        "The op's fixed number in the dispatch kernel; unique in the catalog. For one input only.",
        None,
    )
    frameworks: Frameworks = key("How other frameworks spell the op.", Frameworks())
    plot: Plot = key("The axes and their labels.", Plot())
    sources: tuple[Source, ...] = key("What the etymology rests on.", ())
    variants: tuple[Variant, ...] = key("Other ways that people write this op.", ())
    listings: tuple[SuppliedListing, ...] = key("Others' code: shown, never run.", ())
    emitted_line: kinds.BlockLine = key(
        "Written by `opatlas sync`. Do not edit it.", None, alias="emitted"
    )
    followed: SkipJsonSchema[int | None] = None
    """The position of the convention that `as_convention` has chosen."""
    main: SkipJsonSchema[Any] = None
    """The entry that this one is a variant of. Its kernels take the same arguments."""

    def __post_init__(self) -> None:
        object.__setattr__(self, "params", self.scalars | self.params)
        if self.by_row:
            object.__setattr__(self, "plot", self.plot.completed_for_row(self.operands))
        elif len(self.inputs) > 1 and not self.plot.series:
            object.__setattr__(self, "plot", self.plot.completed(self.inputs))

    @property
    def by_row(self) -> bool:
        return self.shape == "row" or self.block is not None

    @property
    def operands(self) -> tuple[str, ...]:
        """All input arrays, as the kernels and the reference take them."""
        return (*self.inputs, *self.columns, *self.per_row, *self.per_group)

    @property
    def constants(self) -> dict[str, float]:
        """The parameters that are no arguments of its kernels."""
        return {name: value for name, value in self.params.items() if name not in self.scalars}

    @property
    def is_unary(self) -> bool:
        """Whether it maps one number to another, as the ops of the dispatch kernel do."""
        return not self._signature.why_not_dispatched

    @property
    def cast_to(self) -> DType | None:
        """Of an op that only converts its one input."""
        term, target = self.op_expr.term, self.dtypes.get(OUTPUT)
        if isinstance(term, Apply) and CASTS.get(term.primitive) == target:
            term = term.args[0]
        return None if isinstance(term, Apply) or self.by_row or self.op_expr.outputs else target

    @property
    def is_bit_exact(self) -> bool:
        """Whether its results are defined to the last bit, so that no tolerance applies."""
        return self.block is not None or self.cast_to is not None

    @property
    def term(self) -> Term:
        """The first output's."""
        return bind(self.op_expr.term, self.params)

    @property
    def terms(self) -> dict[str, Term]:
        """By output."""
        outputs = self.op_expr.outputs or ((OUTPUT, self.op_expr),)
        terms = bind_all([expression.term for _, expression in outputs], self.params)
        return dict(zip(dict(outputs), terms, strict=True))

    @property
    def kernels(self) -> tuple[Kernel, ...]:
        """Those that it has cells for. The first computes `op_expr`."""
        return self._signature.kernels

    def offers(self, kernel: Kernel) -> bool:
        """Whether one of its `kernels` exists, in floats at least."""
        if kernel is Kernel.BACKWARD_FULL:
            return bool(self._signature.column_gradients)
        if kernel is Kernel.INPLACE:
            return bool(self._signature.overwrites)
        return kernel is not Kernel.BACKWARD or self.differentiable

    def written_gradient(self, name: str) -> code_fields.Gradient | None:
        """What `grad_expr` gives for an input: False for `none`, and None if it is derived."""
        if isinstance(self.grad_expr, dict):
            return self.grad_expr.get(name)
        return None if name in self.columns and self.grad_expr else self.grad_expr

    @property
    def differentiable(self) -> bool:
        return bool(self.signature(Kernel.BACKWARD).gradients)

    @property
    def gradient(self) -> Term | None:
        """The first result of the backward kernel, which with one input is `d_input`."""
        return next(iter(self.results(self.signature(Kernel.BACKWARD))), None)

    @property
    def convention(self) -> Convention | None:
        """The one that its gradient follows."""
        if self.followed is not None:
            return self.conventions[self.followed]
        return next((c for c in self.conventions if c.grad_expr is None), None)

    def convention_in(self, release: tuple[int, ...]) -> Convention | None:
        """The one that this version of PyTorch has."""
        return next((c for c in reversed(self.conventions) if (c.since or ()) <= release), None)

    def versions_with(self, convention: Convention) -> str:
        """Such as `before 2.14`."""
        following = self.conventions[self.conventions.index(convention) + 1 :]
        starts = convention.since, following[0].since if following else None
        first, end = (".".join(map(str, release or ())) for release in starts)
        if first and end:
            return f"from {first} and before {end}"
        return f"{first} and later" if first else f"before {end}"

    def signature(self, kernel: Kernel) -> Signature:
        return self._signature.of(kernel)

    @cached_property
    def _signature(self) -> Signature:
        def varying(names: tuple[str, ...]) -> tuple[str, ...]:
            floats = (n for n in names if n not in self.dtypes or self.dtypes[n].is_float)
            return tuple(n for n in floats if self.written_gradient(n) is not False)

        terms, block = (self.main or self).terms, None
        wide = by_column(*terms.values())
        if self.block is not None:
            length = self.block if isinstance(self.block, int) else None
            block = Block(length, self.layout.blocks, self.layout.nibbles == "halves")
        gradients = () if block else varying(self.inputs)
        return Signature(
            Kernel.FORWARD,
            self.inputs,
            gradients,
            self.by_row,
            self.columns,
            self.per_row,
            self.per_group,
            varying(self.columns) if gradients else (),
            tuple(terms),
            tuple(name for name, term in terms.items() if self.by_row and term not in wide),
            tuple(self.inplace.items()) or None,
            tuple(self.dtypes.items()),
            tuple(self.scalars),
            bool(self.per_group or {ROW.name, GROUP.name} & leaf_names(*terms.values())),
            block,
            pairing(list(terms.values())) is not None,
        )

    def results(self, signature: Signature) -> tuple[Term, ...]:
        """The term for each of `signature.results`, with the scalars at their values.

        That of a column's gradient is one element's share, which is summed over the rows.
        """
        if signature.kernel is Kernel.DEQUANTIZE:
            assert self.dequantize
            return (bind(self.dequantize.term, self.params),)
        if not signature.is_backward:
            return tuple(as_stored(t, self.dtypes.get(name)) for name, t in self.terms.items())
        full = signature.kernel is Kernel.BACKWARD_FULL
        names = *signature.gradients, *(signature.column_gradients if full else ())
        terms = [self._gradient_of(i) for i in signature.inputs if i.name in names]
        return tuple(bind_all([gradient.term for gradient in terms], self.params))

    def _gradient_of(self, operand: KernelInput) -> Expression:
        if written := self.written_gradient(operand.name):
            return written
        upstream = self.signature(Kernel.BACKWARD).reads[len(self.operands) :]
        outputs = zip(upstream, self.terms.values(), strict=True)
        return Expression("", gradient_of({dy.term: t for dy, t in outputs}, operand.leaf))

    def as_runtime(self) -> "Entry":
        """An op of its own, whose kernels take every parameter as a scalar."""
        scalars = self.scalars | self.constants
        return replace(self, id=f"{self.id}_runtime", scalars=scalars, dispatch_id=None)

    def with_params(self, params: Mapping[str, float]) -> "Entry":
        for name in params:
            if name not in self.params:
                has = ", ".join(self.params) or "none"
                hint = did_you_mean(name, self.params) or "."
                raise UsageError(f"{self.id} has no parameter '{name}'{hint} It has: {has}")
        return replace(self, params={**self.params, **params})

    def as_precise(self) -> "Entry":
        """This entry with the terms of `precise` in place of its own.

        A gradient that `precise` leaves out is the main one, not that of the precise term.
        """
        if self.precise is None:
            return self
        grad_expr = self._gradients_with(self.precise.grad_expr)
        return replace(self, op_expr=self.precise.op_expr or self.op_expr, grad_expr=grad_expr)

    def as_convention(self, convention: Convention | None) -> "Entry":
        """This entry, as it was read, with the gradient of one of its conventions."""
        if convention is None or convention == self.convention:
            return self
        grad_expr = self._gradients_with(convention.grad_expr)
        followed = self.conventions.index(convention)
        return replace(self, grad_expr=grad_expr, precise=None, followed=followed)

    def _gradients_with(
        self, grad_expr: code_fields.GradientText | None
    ) -> code_fields.GradientText:
        """Those that are given, and the main ones for the other inputs."""
        given = replace(self, grad_expr=grad_expr)
        gradients: dict[str, code_fields.Gradient] = {}
        for operand in self.signature(Kernel.BACKWARD).inputs:
            written = given.written_gradient(operand.name) or self.written_gradient(operand.name)
            if written is None:
                written = self._gradient_of(operand)
            gradients[operand.name] = written
        return gradients if len(self.inputs) > 1 else gradients[self.inputs[0]]

    def formulations(self) -> tuple["Entry", ...]:
        """Those whose rounding errors a kernel may have: its own, and PyTorch's."""
        return self, *(self.as_variant(v.id) for v in self.variants if v.follows_pytorch)

    def as_variant(self, variant_id: str) -> "Entry":
        """This entry with a variant's term in place of its own, and the derivative of that term."""
        grad_expr: code_fields.GradientText | None = None if self.differentiable else False
        if isinstance(self.grad_expr, dict):
            grad_expr = {
                name: gradient for name, gradient in self.grad_expr.items() if not gradient
            }
        for variant in self.variants:
            if variant.id == variant_id:
                return replace(
                    self,
                    op_expr=variant.op_expr,
                    grad_expr=grad_expr,
                    dequantize=variant.dequantize or self.dequantize,
                    precise=None,
                    main=self.main or self,
                )
        ids = [variant.id for variant in self.variants]
        hint = did_you_mean(variant_id, ids) or "."
        has = ", ".join(ids) or "none"
        raise UsageError(f"{self.id} has no variant '{variant_id}'{hint} It has: {has}")


@dataclass(frozen=True, eq=False)
class Catalog:
    root: Path
    """The folder that holds `ops/` and `results/`."""
    entries: tuple[Entry, ...]
    """In order of id."""

    def find(self, name: str) -> Entry:
        """The entry with this id, fact name or alias, in that order and in any case."""
        names: dict[str, Entry] = {}
        for entry in self.entries:
            names.update(dict.fromkeys((alias.casefold() for alias in entry.aliases), entry))
        names.update(
            {e.op_expr.fact_name.casefold(): e for e in self.entries if e.op_expr.fact_name}
        )
        names.update({entry.id.casefold(): entry for entry in self.entries})
        if name.casefold() not in names:
            hint = did_you_mean(name, names) or "; `opatlas new` starts an entry"
            raise UsageError(f"no op '{name}' in {self.root / 'ops'}{hint}")
        return names[name.casefold()]

    def select(self, names: list[str] | None) -> tuple[Entry, ...]:
        """The named entries, each once, or all of them if none is named."""
        return tuple(dict.fromkeys(map(self.find, names))) if names else self.entries

    @property
    def dispatch_ids(self) -> dict[str, int]:
        """The number of each unary op. Those that fix none follow the highest, by id."""
        ids = {e.id: e.dispatch_id for e in self.entries if e.dispatch_id is not None}
        others = [e.id for e in self.entries if e.dispatch_id is None and e.is_unary]
        ids.update({op: n for n, op in enumerate(others, max(ids.values(), default=-1) + 1)})
        return dict(sorted(ids.items(), key=lambda item: item[1]))
