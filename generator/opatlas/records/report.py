"""What an audit reports."""

from enum import StrEnum

from pydantic import computed_field

from opatlas.expr.signature import Kernel
from opatlas.records.findings import Finding, Note, Untried
from opatlas.records.record import FORMAT, Example, Record
from opatlas.records.tiers import Tier


class ErrorUnit(StrEnum):
    """Whose ULP an error is counted in, and what a relative one is relative to."""

    RESULT = "result"
    ROW = "row"
    """The row's largest magnitude."""


class Report(Record):
    format: int = FORMAT
    op: str
    dtype: str
    kernel: Kernel
    error_unit: ErrorUnit = ErrorUnit.RESULT
    bit_exact: bool = False
    """A cast or a block format is held to its definition, and not to PyTorch."""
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
    not_tried: tuple[Untried, ...] = ()
    findings: tuple[Finding, ...] = ()
    notes: tuple[Note, ...] = ()

    @computed_field  # type: ignore[prop-decorator]
    @property
    def by_row(self) -> bool:
        """A field of the JSON's format 1."""
        return self.error_unit is ErrorUnit.ROW

    def adding(self, *seen: Finding | Note | Untried) -> "Report":
        lists = {"findings": Finding, "notes": Note, "not_tried": Untried}
        update = {
            name: (*getattr(self, name), *(item for item in seen if isinstance(item, sort)))
            for name, sort in lists.items()
        }
        return self.model_copy(update=update)

    def having_tried(self, *tried: Untried) -> "Report":
        left = tuple(what for what in self.not_tried if what not in tried)
        return self.model_copy(update={"not_tried": left})
