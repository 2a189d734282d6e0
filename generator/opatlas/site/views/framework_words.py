"""A comparison in a few plain words."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from enum import Enum

from opatlas.catalog.frameworks.registry import Framework
from opatlas.catalog.model import Entry
from opatlas.expr.signature import Kernel
from opatlas.formats.dtypes import DTYPES, F16
from opatlas.records.frameworks import (
    COMPARED_DTYPES,
    USUAL_SIZE,
    Difference,
    Divergence,
    FrameworkResult,
    Special,
    compared_dtypes,
    slight_loss,
)
from opatlas.records.measurement import Status

SLOTS = [(d.name, kernel) for kernel in (Kernel.FORWARD, Kernel.BACKWARD) for d in COMPARED_DTYPES]


def slots_of(entry: Entry) -> list[tuple[str, Kernel]]:
    """`SLOTS` are those of the tables of all ops. A cast's own pages have its own dtypes."""
    if not entry.cast_to:
        return SLOTS
    return [(dtype.name, Kernel.FORWARD) for dtype in compared_dtypes(entry.cast_to)]


class Phrase(Enum):
    """From worst to best, and then those without a result. Each has the colour of a mark."""

    ERROR = "failed", "error", "The spelling did not run."
    OTHER = "another function", "mismatch", "It has another formula, slope or epsilon."
    OVERFLOW = "overflows", "bronze", "A step overflows where PyTorch's result is finite."
    LOST = "loses accuracy", "bronze", "It loses digits that PyTorch's f32 result keeps."
    EXTREME = "gives NaN", "bronze", "It has no number at finite inputs where PyTorch has one."
    TOO_LARGE = (
        "differs at overflow",
        "bronze",
        "A cast gives something else for a number that is too large for its target.",
    )
    BREAKPOINT = (
        "differs at a breakpoint",
        "bronze",
        "It takes another branch exactly at a kink or a step, or where two inputs are of one size.",
    )
    ZERO = "differs at 0", "bronze", "It gives another result where an input is zero."
    NAN = "differs at NaN", "bronze", "It gives another result where an input is NaN."
    INFINITY = "differs at ±∞", "bronze", "It gives another result where an input is infinite."
    UNDEFINED = (
        "differs where undefined",
        "bronze",
        "It gives something else at finite inputs where PyTorch gives NaN or an infinity.",
    )
    TYPE_REFUSED = "refuses the type", "bronze", "It does not run in this type, or returns another."
    GRADIENT_REFUSED = (
        "refuses the gradient",
        "bronze",
        "PyTorch has a gradient in this type, and it gives none.",
    )
    FAR = (
        "loses accuracy at extremes",
        "silver",
        "It loses more than a few bits only where an input or the result is more than "
        f"{USUAL_SIZE:,.0f} times larger or smaller than 1.",
    )
    TWICE = (
        "rounds twice",
        "silver",
        "A cast goes through a type between, which shows beside a tie.",
    )
    RANGE = "leaves the range", "silver", "A result lies outside the function's range."
    FLUSH = "flushes subnormals", "silver", "It takes subnormal inputs or results for zero."
    BITS = (
        "loses a bit or two",
        "silver",
        f"In a 16-bit type it is worse than one rounding, but within {slight_loss(F16)} ULP.",
    )
    TRUER = "more accurate", "silver", "It is near the exact value where PyTorch is far from it."
    SIGN = "other sign of zero", "silver", "Both give zero, with opposite signs."
    ROUNDING = (
        "rounding only",
        "gold",
        "Some bits differ, by no more than rounding or than PyTorch's own paths do.",
    )
    SAME = (
        "the same",
        "gold",
        "Every result has PyTorch's bits, or for a cast those of one rounding.",
    )
    STALE = "stale", "stale", "The saved run is of an older reference, term or sample."
    UNMEASURED = "not yet measured", "unmeasured", "No run is saved."
    NOT_OFFERED = (
        "not offered",
        "unsupported",
        "The entry knows no such function there, or there is no such gradient or cast to compare.",
    )
    NOT_LISTED = "not listed", "unsupported", "The entry does not say how the framework spells it."

    def __init__(self, label: str, colour: str, meaning: str) -> None:
        self.label, self.colour, self.meaning = label, colour, meaning

    @property
    def key(self) -> str:
        return self.name.lower()

    @property
    def rank(self) -> int:
        return list(Phrase).index(self)

    @property
    def is_hazard(self) -> bool:
        """Whether a port could notice it."""
        return self.rank <= Phrase.FLUSH.rank

    @property
    def is_refusal(self) -> bool:
        return self in (Phrase.TYPE_REFUSED, Phrase.GRADIENT_REFUSED)


_BY_STATUS = {Status.ERROR: Phrase.ERROR, Status.STALE: Phrase.STALE}
_BY_CAUSE: dict[Divergence | Special | None, Phrase] = {
    Divergence.DIFFERENT_FUNCTION: Phrase.OTHER,
    Divergence.OVERFLOW: Phrase.OVERFLOW,
    Divergence.LOST_ACCURACY: Phrase.LOST,
    Divergence.DOUBLE_ROUNDING: Phrase.TWICE,
    Divergence.OUT_OF_RANGE: Phrase.RANGE,
    Divergence.FLUSHES_SUBNORMALS: Phrase.FLUSH,
    Divergence.CLOSER_TO_EXACT: Phrase.TRUER,
    Divergence.SIGNED_ZERO: Phrase.SIGN,
    **{at: Phrase[at.name] for at in Special},
    None: Phrase.ROUNDING,
}


def findings(record: FrameworkResult) -> dict[Phrase, Difference | None]:
    """Worst first, each with the difference that shows it."""
    if record.status is Status.UNSUPPORTED:
        backward = record.kernel is Kernel.BACKWARD
        return {Phrase.GRADIENT_REFUSED if backward else Phrase.TYPE_REFUSED: None}
    if record.status is not Status.MEASURED:
        return {_BY_STATUS.get(record.status, Phrase.UNMEASURED): None}
    found = [(_phrase(record, difference), difference) for difference in record.differences]
    return dict(sorted(found, key=lambda pair: pair[0].rank)) or {Phrase.SAME: None}


def _phrase(record: FrameworkResult, difference: Difference) -> Phrase:
    phrase, error = _BY_CAUSE[difference.at or difference.cause], difference.example.ulps
    error = record.error_ulp if difference.example.place else error
    dtype = DTYPES[record.dtype]
    if phrase is Phrase.LOST and dtype.is_narrow and error and error <= slight_loss(dtype):
        return Phrase.BITS
    return Phrase.FAR if difference.extreme_sizes else phrase


@dataclass(frozen=True)
class Remedy:
    """What to write in place of a default spelling."""

    text: str
    """It names the parameters, as a model may have other values than the entry's."""
    params: Mapping[str, float]
    """The entry's values of those that it passes and the default spelling does not."""
    defaults: Mapping[str, float]
    """What the default spelling takes for them, by keyword, where that is known."""


@dataclass(frozen=True)
class Column:
    """One op in one framework."""

    entry: Entry
    framework: Framework
    records: Sequence[FrameworkResult]

    @property
    def spellings(self) -> list[str]:
        """The default first."""
        return list(dict.fromkeys(record.spelling for record in self.records))

    @property
    def is_measured(self) -> bool:
        return any(record.tier for record in self.records)

    @property
    def is_not_offered(self) -> bool:
        return not self.records and self.entry.frameworks.of(self.framework) == ()

    @property
    def has_hazard(self) -> bool:
        return any(self.phrases(*slot)[0].is_hazard for slot in slots_of(self.entry))

    def default(self, dtype: str, kernel: Kernel) -> FrameworkResult | None:
        return next((r for r in self.records if (r.dtype, r.kernel) == (dtype, kernel)), None)

    def phrases(self, dtype: str, kernel: Kernel) -> list[Phrase]:
        if record := self.default(dtype, kernel):
            return list(findings(record))
        return [Phrase.NOT_OFFERED if self.records or self.is_not_offered else Phrase.NOT_LISTED]

    def remedy(self, record: FrameworkResult, phrase: Phrase) -> Remedy | None:
        """Another spelling that was measured to have neither this fault nor a worse one."""
        for other in self.records:
            alike = (other.dtype, other.kernel) == (record.dtype, record.kernel)
            if alike and other.tier and next(iter(findings(other))).rank > phrase.rank:
                return self._replacing(record.spelling, other.spelling, phrase)
        return None

    def _replacing(self, default: str, other: str, phrase: Phrase) -> Remedy:
        spellings = {s.text: s for s in self.entry.frameworks.of(self.framework) or ()}
        old, new = spellings.get(default), spellings[other]
        if not old or phrase is not Phrase.OTHER:
            return Remedy(new.written, {}, {})
        params = {name: self.entry.params[name] for name in new.params if name not in old.params}
        known = (self.framework.defaults.get(name, {}) for name in old.names)
        return Remedy(new.written, params, {k: v for found in known for k, v in found.items()})
