"""What the drivers ask of an op's samples and of their grading, whatever the shape of the op."""

import contextlib
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, Generic, TypeVar

import numpy as np

from opatlas.catalog.model import Entry
from opatlas.errors import OpatlasError
from opatlas.expr.signature import Kernel
from opatlas.formats.dtypes import DType
from opatlas.formats.numerics import Array
from opatlas.grade.agreement import Grade
from opatlas.grade.results.graded import GradedResults, Results
from opatlas.records.cache import Cache
from opatlas.records.criteria import Criteria
from opatlas.records.exact_error import Accuracy
from opatlas.records.measurement import FurtherPass
from opatlas.records.record import Example
from opatlas.records.report import ErrorUnit
from opatlas.records.row_kinds import Kind
from opatlas.samples.batch import Batch, Observed, scalars_of
from opatlas.samples.parameters import with_other_scalars

B = TypeVar("B", bound=Batch)
Fields = dict[str, Any]
"""Of a record."""
FailedInputs = tuple[tuple[int, ...], ...]
FailedRows = tuple[tuple[int, Kind], ...]
Run = Callable[[Batch], Observed]
RunAll = Callable[[Sequence[Batch]], Sequence[Observed]]
Grader = Callable[[Results], GradedResults]
Judge = Callable[[Run, Callable[[], bool | None]], Fields]
"""From a framework's spelling to the figures of a `FrameworkResult`. Once that has run, it asks
whether the spelling is another function, where None leaves that to these results."""


@dataclass(frozen=True)
class Truth(ABC, Generic[B]):
    """What one kernel is tried on, and held against. Nothing is computed until it is asked for."""

    has_exact_values: ClassVar[bool] = True
    """Whether floats are held against them. If not, against PyTorch's f64 answers."""
    uncountable: ClassVar[str | None] = None
    """What a message calls such an op, if no run could try all of its inputs in any dtype."""
    error_unit: ClassVar[ErrorUnit] = ErrorUnit.RESULT

    entry: Entry
    dtype: DType
    kernel: Kernel

    @property
    @abstractmethod
    def sample(self) -> Sequence[B]:
        """The same bits on every machine."""

    @property
    @abstractmethod
    def vectors(self) -> Sequence[B]:
        """The part of the sample that the test vectors have."""

    @abstractmethod
    def audited(self, criteria: Criteria, *, few_lengths: bool = False) -> Sequence[B]:
        """The sample for code that we have not written. Raises UsageError if it is empty."""

    def landmarks(self, batch: B) -> tuple[Array, Array]:
        """The positions of inputs that matter most, and of ordinary ones, if trials use them."""
        return np.zeros(0, np.intp), np.zeros(0, np.intp)

    @abstractmethod
    def further(
        self, failed: FailedInputs, failed_rows: FailedRows
    ) -> tuple[Sequence[B], tuple[FurtherPass, ...]]:
        """What the sample lacks, and the passes that it comes from. It is in no fingerprint."""

    @abstractmethod
    def _short_sample(self, entry: Entry) -> Sequence[B]:
        """For this entry with other values of its scalars."""

    def at_other_scalars(self) -> list[B]:
        """Less any that PyTorch refuses, as it does half a decimal place."""
        batches: list[B] = []
        for entry in with_other_scalars(self.entry):
            sample = self._short_sample(entry)
            with contextlib.suppress(OpatlasError):
                self.answers(sample[0])
                batches += sample
        return batches

    @property
    def _other_scalars(self) -> list[tuple[float, ...]]:
        """What they add to a fingerprint."""
        return [scalars_of(entry, self.dtype) for entry in with_other_scalars(self.entry)]

    @abstractmethod
    def special(self, cache: Cache) -> B | None:
        """What a page shows beside PyTorch's answers, if anything, in f32. It is never graded."""

    @property
    @abstractmethod
    def fingerprint(self) -> str:
        """Of all that a tier depends on, but for the kernel."""

    @property
    @abstractmethod
    def error_fingerprint(self) -> str:
        """The same for the errors."""

    @abstractmethod
    def further_fingerprints(self, in_detail: bool) -> tuple[object, ...]:
        """Of what a record shows that `fingerprint` does not cover."""

    @property
    @abstractmethod
    def needs_oracle(self) -> bool:
        """Whether errors are taken from exact values, which a machine may lack."""

    @abstractmethod
    def is_current(self, accuracy: Accuracy) -> bool:
        """Whether these errors can be shown beside their record's tier."""

    @abstractmethod
    def ask_reference(self, cache: Cache | None = None) -> None:
        """Raises NoSuchReferenceError if PyTorch has no such kernel."""

    @abstractmethod
    def answers(self, batch: B) -> Observed:
        """The bits of PyTorch's, for contiguous tensors."""

    @abstractmethod
    def rounded(self, part: B, cache: Cache | None) -> tuple[Array, Array]:
        """The bits of one output's true values, and the `Knowledge` of each element or row."""

    @abstractmethod
    def grade(self, batch: B, got: Observed) -> Grade: ...

    @abstractmethod
    def measured(
        self,
        got: Sequence[Observed],
        further: Sequence[tuple[B, Observed]],
        cache: Cache,
        in_detail: bool,
        working: bool = False,
    ) -> Fields:
        """The verdict on all these results, and the errors of the sample's in this shape's unit.

        With `working`, also their errors in the working range, if the shape has one.
        """

    @abstractmethod
    def shown(self, special: B, got: Observed, cache: Cache) -> Fields: ...

    @abstractmethod
    def grader(self, sample: Sequence[B], cache: Cache | None) -> Grader:
        """For an audit of one output. Raises OpatlasError if PyTorch has no answer."""

    @abstractmethod
    def judge(self, cache: Cache) -> Judge: ...

    @property
    def comparison_fingerprint(self) -> str:
        """Of what `judge` tries, and holds the results against."""
        return self.error_fingerprint

    @abstractmethod
    def study(self, main: RunAll, variant: RunAll, cache: Cache) -> Fields:
        """The fields of a `VariantResult`."""

    @property
    def study_fingerprint(self) -> object:
        return self.error_fingerprint

    @abstractmethod
    def against_reference(self) -> Example | None:
        """An input at which the term and the reference are different functions."""

    @abstractmethod
    def out_of_bounds(self) -> Example | None:
        """An input at which the term leaves the entry's `bounds`."""
