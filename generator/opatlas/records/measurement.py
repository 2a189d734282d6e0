"""A measurement: what happened to one kernel on one machine."""

from collections.abc import Sequence
from enum import StrEnum
from typing import ClassVar, NamedTuple, Self

from pydantic import Field, model_validator

from opatlas.expr.signature import Kernel
from opatlas.records.exact_error import Accuracy
from opatlas.records.record import Example, Record
from opatlas.records.rows import RowGroup, SpecialRow
from opatlas.records.special_values import SpecialResults, SpecialValue
from opatlas.records.tiers import Tier
from opatlas.unsupported import Unsupported


class Status(StrEnum):
    MEASURED = "measured"
    COMPILED = "compiled"
    UNMEASURED = "unmeasured"
    STALE = "stale"
    UNSUPPORTED = "unsupported"
    ERROR = "error"


class Lack(StrEnum):
    """Whose doing it is that a cell is unsupported."""

    OP = "op"
    """Its term or its reference has no such kernel, on any backend."""
    BACKEND = "backend"


class FurtherPass(StrEnum):
    """Inputs beyond the sample. They are not in the fingerprint, so older records stay valid."""

    REFERENCE_CONSTANTS = "reference_constants"
    EARLIER_FAILURES = "earlier_failures"
    CONSTANTS_AND_ZEROS = "constants_and_zeros"
    """Of an op over a row: the entry's constants, and 0, in each input and each column."""
    HARD_CASES = "delicate"
    """Of a precise kernel: beside its roots, and the constants of its term."""


class Flavour(StrEnum):
    """Which of an op's listings a kernel is in. Each has its own cells, records and files."""

    ORDINARY = "ordinary"
    PRECISE = "precise"
    RUNTIME = "runtime"
    """Its kernels take every parameter as a scalar."""


class CellKey(NamedTuple):
    op: str
    backend: str
    dtype: str
    kernel: Kernel

    def __str__(self) -> str:
        return " ".join(self)


class VectorPath(StrEnum):
    """Which of a C listing's sets of vector instructions its compiler's flags choose."""

    AVX512 = "AVX-512"
    AVX2 = "AVX2"
    NEON = "NEON"
    SSE2 = "SSE2"
    PLAIN = "plain C"


class Provenance(Record):
    device: str
    device_kind: str
    """`cpu` or `gpu`: what the device really is, whatever the backend targets."""
    toolchain: str
    vector_path: VectorPath | None = None
    pytorch: str | None = None
    """Its version, with the CPU that it ran on: some of its results vary with the CPU."""
    date: str


class Measurement(Record):
    flavour: ClassVar[Flavour] = Flavour.ORDINARY

    op: str
    backend: str
    dtype: str
    kernel: Kernel
    fingerprint: str
    """Of what was tested: code without its comments, flags, reference, inputs and grading."""
    status: Status
    reason: str | None = None
    provenance: Provenance | None = None
    tier: Tier | None = None
    inputs: int | None = None
    exhaustive: bool = False
    part: tuple[int, int] | None = None
    """(I, N) for one shard of an exhaustive run."""
    differing: int | None = None
    """Inputs whose bits are not those that PyTorch gives for a contiguous tensor."""
    mismatching: int | None = None
    ill_conditioned: int = 0
    """Inputs beyond the tolerance that count as within it, as the function magnifies rounding."""
    truer: int = 0
    """Inputs that pass as the kernel gives the reference's true value or limit, and PyTorch not."""
    truer_example: Example | None = None
    example: Example | None = None
    """An input that sets the tier. None for gold."""
    accuracy: Accuracy | None = None
    special_values: tuple[SpecialValue | SpecialResults, ...] = ()
    """Kept for f32 forward and backward."""
    row_groups: tuple[RowGroup, ...] = ()
    """For an op over a row, forward and backward, in each dtype: by length, and then by kind."""
    special_rows: tuple[SpecialRow, ...] = ()
    """Its special values, kept for f32 forward and backward."""
    lack: Lack | None = None
    unsupported: Unsupported | None = None
    """The fact that `reason` words, if the status is `unsupported`."""
    further: tuple[FurtherPass, ...] = ()
    """The passes that had inputs to add. They count in `inputs` and the tier alone."""
    scalars: tuple[dict[str, float], ...] = ()
    """Each set of values that the kernel was graded at. The errors are for the first, the usual."""
    module: str | None = None
    """Of a dispatch record: the fingerprint of the whole module that ran."""
    extent: str | None = None
    """Of what the run covered beyond its fingerprint: the further passes, the special values, the
    exact error and the grading's code. With another, the record is fresh but replaces no run."""
    matched_unnamed: bool = Field(default=False, exclude=True)
    """Set on loading: another of PyTorch's answers gave the example its tier, and is not kept."""
    other_module: bool = False
    """Set for the site: the same case ran, but not in the version of the module that is listed."""
    earlier: Self | None = None
    """Set for the site, in a stale record: the run as it was saved. It counts for nothing."""

    @model_validator(mode="after")
    def _has_a_tier_if_measured(self) -> Self:
        if (self.status is Status.MEASURED) != (self.tier is not None):
            raise ValueError("a record has a tier if its status is measured, and only then")
        return self

    @property
    def key(self) -> CellKey:
        return CellKey(self.op, self.backend, self.dtype, self.kernel)

    @property
    def verdict(self) -> str:
        return str(self.tier or self.status)

    @property
    def failed(self) -> bool:
        return self.status is Status.ERROR or (
            self.status is Status.MEASURED and self.tier is Tier.MISMATCH
        )

    @property
    def counterexamples(self) -> Sequence[Example]:
        """The inputs that it failed on, which later runs try again."""
        return [self.example] if self.example and self.tier is Tier.MISMATCH else []


class RuntimeMeasurement(Measurement):
    """Of the kernel `<op>_runtime_…`. It has no special values and no profile."""

    flavour = Flavour.RUNTIME
