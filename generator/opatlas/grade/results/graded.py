"""What the rules and the causes may ask of a kernel's results, whatever the shape of its op."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from opatlas.catalog.model import Entry
from opatlas.expr.casts import for_listing
from opatlas.expr.signature import Signature
from opatlas.expr.term import Term
from opatlas.formats.dtypes import DType
from opatlas.formats.numerics import Array, same_bits, to_f64, ulp_distance
from opatlas.grade.emulation import Arithmetic, smallest_normal
from opatlas.records.criteria import Criteria
from opatlas.records.findings import Call, Facts, FaultRegion
from opatlas.records.record import Example
from opatlas.records.tiers import Tier
from opatlas.samples.batch import Batch

FACTOR = 4
"""Times PyTorch's own error, up to which a kernel's is of the same order."""
_GROSS = 0.01
"""A relative error that anybody would call large."""


@dataclass(frozen=True)
class Results:
    """Every distinct result. An input has several if the way of calling the kernel matters."""

    sample: Sequence[Batch]
    """Each batch is the part of these results. In an audit, that is one output."""
    outputs: Array
    """Each result's output, by its position in that part."""
    at: Array
    """Each result's position in that output, with the sample's batches one after another."""
    bits: Array
    occasion: Array
    """Each result's position in `calls`: where it was first seen."""
    calls: Sequence[Call | None] = (None,)
    """The first stands for the plainest calls."""

    @classmethod
    def of(cls, batch: Batch, bits: Array) -> "Results":
        """From one call, with one output after another."""
        outputs, at = np.divmod(np.arange(bits.size), batch.size)
        return cls([batch], outputs, at, bits.ravel(), np.zeros(bits.size, np.uint8))

    def __len__(self) -> int:
        return len(self.at)

    def __getitem__(self, which: Array) -> "Results":
        if which.dtype == bool and which.all():
            return self
        parts = {name: getattr(self, name)[which] for name in ("outputs", "at", "bits", "occasion")}
        return replace(self, **parts)


@dataclass(frozen=True, eq=False)
class GradedResults(ABC):
    """Each array has an element for each result. `among` is an array of their positions."""

    results: Results
    entry: Entry

    def __len__(self) -> int:
        return len(self.results)

    def __getitem__(self, which: Array) -> "GradedResults":
        results = self.results[which]
        return self if results is self.results else replace(self, results=results)

    @property
    def dtype(self) -> DType:
        """Of the results."""
        return self.results.sample[0].result_dtype

    @property
    def compute(self) -> DType:
        """Of the kernel's arithmetic."""
        return self.results.sample[0].dtype.compute

    @property
    def has_errors(self) -> bool:
        """Whether a wrong result has a distance from the right one, as a code has not."""
        return self.dtype.is_float and self.entry.block is None

    @property
    def is_bit_exact(self) -> bool:
        return self.entry.is_bit_exact or not self.dtype.is_float

    def terms(self, formulation: Entry) -> list[Term]:
        """One for each output of the part."""
        part, terms = self.results.sample[0], formulation.results(self.signature)
        return for_listing([terms[at] for at in part.positions], part.dtype)

    @property
    def signature(self) -> Signature:
        return self.results.sample[0].signature

    @property
    def floor(self) -> float:
        """In ULP beyond rounding: what a sound library function may be off by."""
        return 0.25 if self.dtype.is_narrow else 8

    @property
    def nothing(self) -> Array:
        return np.zeros(len(self), bool)

    # The inputs.

    @property
    @abstractmethod
    def operands(self) -> Array:
        """For each of the op's inputs, its value at each result."""

    @property
    @abstractmethod
    def finite(self) -> Array:
        """Whether all that a result depends on is."""

    @property
    @abstractmethod
    def has_nan(self) -> Array:
        """Whether any of that is NaN."""

    @property
    @abstractmethod
    def special(self) -> Array:
        """Whether it is at NaN, an infinity or a zero."""

    @property
    @abstractmethod
    def typical(self) -> Array:
        """At inputs such as activations are, and not so small that it may have cancelled."""

    @property
    @abstractmethod
    def groups(self) -> Array:
        """A number that results have in common if they share roundings, as those of a row do."""

    @abstractmethod
    def within(self, ends: tuple[float, float]) -> Array:
        """Whether all the op's inputs that it depends on are."""

    @property
    @abstractmethod
    def ungraded(self) -> Array:
        """A gradient at NaN, where PyTorch's own paths disagree; or a code whose scale is NaN."""

    @property
    @abstractmethod
    def exhaustive(self) -> bool:
        """Whether there is no other input."""

    # The answers.

    @cached_property
    def got(self) -> Array:
        return to_f64(self.results.bits, self.dtype)

    @property
    @abstractmethod
    def answers(self) -> list[Array]:
        """The bits of PyTorch's: the first for a contiguous tensor, and the last from f64."""

    @cached_property
    def theirs(self) -> Array:
        return to_f64(self.answers[0], self.dtype)

    @property
    @abstractmethod
    def native(self) -> list[Array]:
        """The bits of PyTorch's own kernel in a narrow dtype, on each of its paths."""

    @property
    @abstractmethod
    def right_bits(self) -> Array:
        """The true value's, rounded; where none is known, those of PyTorch's f64 answer."""

    @cached_property
    def right(self) -> Array:
        return to_f64(self.right_bits, self.dtype)

    @abstractmethod
    def evaluated(self, formulation: Entry, among: Array, arithmetic: Arithmetic) -> Array:
        """The bits that its term gives for these results."""

    @abstractmethod
    def with_inputs_flushed(self, among: Array) -> Array:
        """The bits of PyTorch's answers where subnormal inputs are zeros."""

    # The errors.

    @property
    @abstractmethod
    def ranks(self) -> Array:
        """Of each result's tier."""

    @cached_property
    def wrong(self) -> Array:
        return np.asarray(self.ranks == Tier.MISMATCH.rank)

    @cached_property
    def numbers(self) -> Array:
        """Where the kernel and PyTorch both give a finite one."""
        return np.asarray(np.isfinite(self.got) & np.isfinite(self.theirs))

    @property
    @abstractmethod
    def has_true_values(self) -> bool: ...

    @abstractmethod
    def errors(self, bits: Array) -> Array:
        """Absolute. NaN where no true value is known, or it or the result is not finite."""

    @abstractmethod
    def ulps(self, bits: Array) -> Array:
        """The same in the shape's unit of error; inf for a NaN or an infinity that is not due."""

    @property
    @abstractmethod
    def scale(self) -> Array:
        """What a relative error is relative to. NaN where none has a meaning."""

    @property
    @abstractmethod
    def severity(self) -> Array:
        """The error as a share of what a reader would hold the result against."""

    @abstractmethod
    def near(self, among: Array, bits: Array) -> Array:
        """Whether these results are those bits, but for rounding."""

    @abstractmethod
    def errs_alike(self, formulation: Entry, among: Array, bits: Array) -> Array:
        """Whether these results and its bits have cancelled alike, and so differ by noise."""

    def is_any_of(self, answers: Sequence[Array]) -> Array:
        alike = [same_bits(self.results.bits, answer, self.dtype) for answer in answers]
        return np.asarray(np.any([self.nothing, *alike], axis=0))

    def steps(self, among: Array, bits: Array, answer: Array) -> Array:
        return ulp_distance(bits[among], answer[among], self.dtype)

    def off_by(self, share: float) -> Array:
        """Whether it is at least this share of PyTorch's answer away from that."""
        return ~np.asarray(np.abs(self.got - self.theirs) < np.abs(self.theirs) * share)

    def jumps(self, faulty: Array) -> Array:
        """Those at zeros, ties and the term's constants, if the kernel goes wrong just there."""
        return self.nothing

    # What the rules ask.

    @property
    @abstractmethod
    def true(self) -> Array:
        """Mismatches that are the true value or limit."""

    @property
    @abstractmethod
    def lost(self) -> Array:
        """Less accurate than PyTorch, and than honest rounding explains."""

    @abstractmethod
    def honest(self, among: Array) -> Array:
        """Whether a plain evaluation of the term, or of PyTorch's formula, may err as much."""

    @abstractmethod
    def no_worse_than_native(self, among: Array) -> Array: ...

    def short_sums(self) -> Array:
        """Typical results of sums so short that they err alike in any order."""
        return np.zeros(0, np.intp)

    def unlike_any_path(self, among: Array) -> Array:
        """Those of the `ungraded` that PyTorch is known never to give."""
        return among[:0]

    @property
    @abstractmethod
    def worse_than_pytorch(self) -> Array:
        """At the very same input, on each of its paths."""

    @property
    @abstractmethod
    def may_be_flushed(self) -> Array:
        """Results that are worth asking whether flushing explains them."""

    @property
    @abstractmethod
    def inaccurate(self) -> tuple[Array, Array]:
        """Errors that are worth a note: where PyTorch shares them, and where it does not."""

    @abstractmethod
    def in_budget(self, criteria: Criteria) -> Array: ...

    @property
    def hollow(self) -> Array:
        """Results that no budget passes, as no digit is right in all that shares their scale."""
        return self.nothing

    # What a finding shows.

    @abstractmethod
    def count(self, among: Array | slice = slice(None)) -> int:
        """How many inputs these results have."""

    @abstractmethod
    def region(self, among: Array) -> FaultRegion: ...

    @abstractmethod
    def affordable(self, among: Array) -> Array:
        """Enough of them to try an explanation on."""

    @abstractmethod
    def example(self, at: int, expected: str, ulps: float | None = None) -> Example: ...

    @abstractmethod
    def against_truth(self, at: int) -> tuple[Example, Facts]:
        """Against PyTorch, where no true value is known."""

    @abstractmethod
    def against_pytorch(self, at: int) -> tuple[Example, Facts]: ...

    @abstractmethod
    def plainest(self, among: Array) -> int:
        """The result whose input is easiest to try again."""

    def clearest(self, among: Array) -> int:
        """The plainest input with a large error, and no subnormal one if there is another."""
        occasion = self.results.occasion[among]
        among = among[occasion == occasion.min()]
        if not self.has_errors:
            return self.plainest(preferring(among, self.finite))
        tiny = smallest_normal(self.dtype)
        sizes = np.abs([*self.operands[:, among], self.right[among]])
        normal = self.nothing
        normal[among] = ~((sizes > 0) & (sizes < tiny)).any(axis=0)
        among = preferring(among, self.finite, normal)
        errors = np.nan_to_num(self.severity[among], nan=np.inf, posinf=np.inf)
        return self.plainest(preferring(among[errors >= min(errors.max() / 2, _GROSS)], self.wrong))


def preferring(among: Array, *sorts: Array) -> Array:
    """Those of each sort in turn, if any is."""
    for sort in sorts:
        among = among[sort[among]] if sort[among].any() else among
    return among


def share_of_budget(ulps: Array, errors: Array, sizes: Array, criteria: Criteria) -> Array:
    """A result passes with 1 or less. `errors` are absolute, and `sizes` the true values'."""
    allowed = (criteria.atol or 0) + (criteria.rtol or 0) * sizes
    share = np.fmin(ulps / np.float64(criteria.max_ulp or 0), errors / allowed)
    return np.where(ulps == 0, 0, np.nan_to_num(share, nan=np.inf, posinf=np.inf))
