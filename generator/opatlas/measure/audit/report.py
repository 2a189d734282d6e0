"""What an audit reports: findings, which are faults, and notes, which are not."""

from enum import StrEnum

from opatlas.expr.signature import Kernel
from opatlas.records.record import FORMAT, Example, Record
from opatlas.records.tiers import Tier


class Fault(StrEnum):
    MISMATCH = "mismatch"
    LOST_ACCURACY = "lost_accuracy"
    OVER_BUDGET = "over_budget"
    OUT_OF_RANGE = "out_of_range"
    FLOAT_MODE = "float_mode"
    UNWRITTEN = "unwritten"
    OUT_OF_BOUNDS = "out_of_bounds"
    CRASH = "crash"
    HANG = "hang"
    COMPILE_ERROR = "compile_error"


class Remark(StrEnum):
    SHARED_ERROR = "shared_error"
    TOLERATED_ERROR = "tolerated_error"
    TRUE_VALUE = "true_value"
    ALLOWED = "allowed"
    OUT_OF_RANGE = "out_of_range"
    GRADIENT_AT_NAN = "gradient_at_nan"
    CONVENTION = "convention"
    ALIASING = "aliasing"
    VARIES = "varies"
    SIGNED_ZERO = "signed_zero"
    FLOAT_MODE = "float_mode"
    NOT_CHECKED = "not_checked"


class Cause(StrEnum):
    DIFFERENT_FUNCTION = "different_function"
    SPECIAL_VALUES = "special_values"
    FLUSHES_SUBNORMALS = "flushes_subnormals"
    NARROWER_ARITHMETIC = "narrower_arithmetic"
    OVERFLOW = "overflow"
    OUT_OF_RANGE = "out_of_range"
    DEPENDS_ON_NEIGHBOURS = "depends_on_neighbours"
    ALIASING = "aliasing"
    FLOAT_MODE = "float_mode"


class Finding(Record):
    kind: Fault
    message: str
    cause: Cause | None = None
    example: Example | None = None
    inputs: int | None = None
    """How many show the fault."""
    variants: tuple[str, ...] = ()
    """The entry's variants that behave as the kernel does."""

    def as_note(self, kind: Remark, accepted_by: str) -> "Note":
        message = f"{self.message} {accepted_by} accepts that."
        return Note(
            kind=kind, message=message, cause=self.cause, example=self.example, inputs=self.inputs
        )


class Note(Record):
    kind: Remark
    message: str
    cause: Cause | None = None
    example: Example | None = None
    inputs: int | None = None


class Report(Record):
    format: int = FORMAT
    op: str
    dtype: str
    kernel: Kernel
    by_row: bool = False
    """ULP and relative errors are then of the row's largest magnitude."""
    device: str | None = None
    toolchain: str | None = None
    pytorch: str | None = None
    inputs: int = 0
    """That have a graded result."""
    exhaustive: bool = False
    tier: Tier | None = None
    error_ulp: float | None = None
    """The largest against the exact value, among finite results."""
    reference_error_ulp: float | None = None
    max_abs_error: float | None = None
    """The largest against the exact value, among finite results for inputs in `error_range`."""
    max_abs_error_at: Example | None = None
    max_rel_error: float | None = None
    max_rel_error_at: Example | None = None
    reference_max_abs_error: float | None = None
    reference_max_rel_error: float | None = None
    error_range: tuple[str, str] | None = None
    """`Criteria.range`, or else from -10 to 10. As text, since an end may be infinite."""
    largest_n: int | None = None
    """Of the calls that returned."""
    not_tried: tuple[str, ...] = ()
    """Each completes "Not tried: "."""
    findings: tuple[Finding, ...] = ()
    notes: tuple[Note, ...] = ()
