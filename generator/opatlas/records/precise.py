"""Records of precise kernels, which are held to the exact value and have no tier."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from enum import StrEnum
from typing import Any, Self

from pydantic import model_validator

from opatlas.records.cell import Cell
from opatlas.records.measurement import Flavour, Measurement, Status
from opatlas.records.record import Example, Record


class Clause(StrEnum):
    """Of the rule that a precise kernel must keep. Each result falls under one of them."""

    ERROR = "error"
    """Below 1 ULP from the exact value."""
    FINITE = "finite"
    """No NaN, and no infinity that the exact value does not round to."""
    LIMIT = "limit"
    """Where one input is infinite, the function's limit. A zero has the sign of its side."""
    PYTORCH = "pytorch"
    """Where there is neither a value nor a limit, no mismatch with PyTorch."""


class Breach(Record):
    rule: Clause
    inputs: int
    """In an exhaustive run, of those that the oracle checked."""
    example: Example
    """`expected` is the exact value, the limit or PyTorch's answer."""


def joined_breaches(breaches: Iterable[Breach]) -> tuple[Breach, ...]:
    """Of runs over disjoint inputs: one for each clause, with its worst example."""
    found = sorted(breaches, key=lambda breach: -(breach.example.ulps or 0))
    return tuple(
        own[0].model_copy(update={"inputs": sum(breach.inputs for breach in own)})
        for clause in Clause
        if (own := [breach for breach in found if breach.rule is clause])
    )


class ErrorBasis(StrEnum):
    """What the errors of a record are taken against."""

    ORACLE = "oracle"
    """The exact value of the main term, as for every other error."""
    PYTORCH_F64 = "pytorch_f64"
    """In an exhaustive run, for which the oracle is too slow: the precise term in f64, with
    PyTorch's functions, which are not those that the kernel calls. At `checked` inputs, the worst
    of each block among them, the exact value of the main term gave the same errors."""


class Rounding(StrEnum):
    """Why an ordinary kernel cannot be bettered."""

    EXACT = "exact"
    ONCE = "once"


class PreciseMeasurement(Measurement):
    """`tier` is None. `accuracy` has the error, beside PyTorch's, and for f32 its profile.

    An exhaustive run has `part` set, and `exhaustive` if it is whole. Its `accuracy` is over its
    own inputs, except for PyTorch's figures and the profile, which stay those of the sample,
    and for its counts, which are of the `checked` inputs.
    """

    flavour = Flavour.PRECISE

    passed: bool | None = None
    """None unless the status is `measured`."""
    breaches: tuple[Breach, ...] = ()
    limits: int = 0
    """Inputs that were held to a limit."""
    truth: ErrorBasis = ErrorBasis.ORACLE
    checked: int = 0

    @model_validator(mode="after")
    def _has_a_tier_if_measured(self) -> Self:
        if self.tier or (self.status is Status.MEASURED) != (self.passed is not None):
            raise ValueError("a precise record has no tier, and has `passed` if it is measured")
        return self

    @property
    def verdict(self) -> str:
        return {True: "passed", False: "failed", None: str(self.status)}[self.passed]

    @property
    def failed(self) -> bool:
        return self.status is Status.ERROR or self.passed is False

    @property
    def counterexamples(self) -> Sequence[Example]:
        return [breach.example for breach in self.breaches]


@dataclass(frozen=True)
class PreciseCell(Cell):
    """A page offers a dtype's precise listing if none of its cells is `withheld`, and one of them
    has no `ordinary`."""

    shown: PreciseMeasurement
    measurements: tuple[PreciseMeasurement, ...]
    ordinary: Rounding | None = None
    """Set where the ordinary kernel is as good. Its program shows it, it has the limits, and no
    measurement of it on any backend says otherwise. The same for all backends."""
    promised: bool = False
    """The entry has the key `precise`, so that a failure fails the build."""
    suspect: bool = False
    """A precise kernel of this op and dtype broke the rule on some backend. All have one term."""

    @property
    def is_binding(self) -> bool:
        return self.promised

    @property
    def withheld(self) -> bool:
        return self.shown.failed or self.suspect

    def _fields(self, record: PreciseMeasurement) -> dict[str, Any]:
        own = record.model_dump(include={"passed", "breaches"}, exclude_none=True)
        ran = record.model_dump(include={"limits", "truth", "checked"})
        return {
            **super()._fields(record),
            "passed": None,
            **own,
            **(dict.fromkeys(ran) if record.passed is None else ran),
        }


def with_suspects(cells: Iterable[PreciseCell]) -> tuple[PreciseCell, ...]:
    every = list(cells)
    broken = {(m.op, m.dtype) for cell in every for m in cell.measurements if m.breaches}
    return tuple(replace(c, suspect=(c.key.op, c.key.dtype) in broken) for c in every)
