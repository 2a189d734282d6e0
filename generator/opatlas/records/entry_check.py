"""The record of what is checked of an entry itself, apart from any kernel."""

from collections.abc import Iterable, Mapping
from enum import StrEnum
from typing import Self

from pydantic import model_validator

from opatlas.grouping import grouped
from opatlas.records.measurement import Provenance
from opatlas.records.record import Example, Record


class Claim(StrEnum):
    """What an entry says of itself."""

    FUNCTION = "function"
    """Its term and its reference are one function, with one gradient."""
    PARAMETERS = "parameters"
    """They are so at other values of the parameters too."""
    BOUNDS = "bounds"


class Counterexample(Record):
    claim: Claim
    example: Example
    """`got` is the term's value, and `expected` the reference's or the bound that it passes."""
    params: Mapping[str, float] = {}
    """Those that had other values than the entry's."""


class EntryCheck(Record):
    op: str
    fingerprint: str
    """Of the terms, the reference, the parameters and the bounds."""
    provenance: Provenance
    claims: tuple[Claim, ...] = ()
    """Those that were tried."""
    params: tuple[Mapping[str, float], ...] = ()
    """The other values that were tried, by what each trial changed."""
    counterexamples: tuple[Counterexample, ...] = ()
    error: str | None = None
    """Why the check did not finish. Such a record is never kept."""

    @model_validator(mode="after")
    def _refutes_only_what_it_tried(self) -> Self:
        if any(found.claim not in self.claims for found in self.counterexamples):
            raise ValueError("a record has a counterexample only to a claim that it tried")
        return self

    @property
    def key(self) -> str:
        return self.op

    @property
    def failed(self) -> bool:
        return bool(self.counterexamples or self.error)

    @property
    def other_function(self) -> bool:
        """Whether the term's exact values say nothing of PyTorch's accuracy."""
        return any(found.claim is Claim.FUNCTION for found in self.counterexamples)

    @property
    def row(self) -> dict[str, object]:
        """As JSON has it."""
        fields = self.model_dump(mode="json", exclude={"fingerprint", "provenance"})
        return {"failed": self.failed, **fields, **self.provenance.model_dump()}


def worst_of_each_op(records: Iterable[EntryCheck]) -> tuple[EntryCheck, ...]:
    """Among equals, the first."""
    by_op = grouped(records, lambda record: record.op)
    return tuple(
        max(own, key=lambda record: (bool(record.counterexamples), record.failed))
        for _, own in sorted(by_op.items())
    )
