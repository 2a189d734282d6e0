"""What an audit saw: findings, which are faults, and notes, which are not. `words/` says them."""

from enum import StrEnum, auto
from typing import Self

from pydantic import Field

from opatlas.records.record import Example, Record


class Fault(StrEnum):
    MISMATCH = auto()
    LOST_ACCURACY = auto()
    OVER_BUDGET = auto()
    OUT_OF_RANGE = auto()
    FLOAT_MODE = auto()
    UNWRITTEN = auto()
    OUT_OF_BOUNDS = auto()
    CRASH = auto()
    HANG = auto()
    COMPILE_ERROR = auto()


class Remark(StrEnum):
    SHARED_ERROR = auto()
    TOLERATED_ERROR = auto()
    TRUE_VALUE = auto()
    ALLOWED = auto()
    OUT_OF_RANGE = auto()
    GRADIENT_AT_NAN = auto()
    CONVENTION = auto()
    ALIASING = auto()
    VARIES = auto()
    SIGNED_ZERO = auto()
    FLOAT_MODE = auto()
    NOT_CHECKED = auto()
    REFUSED = auto()
    VARIANT = auto()


class Cause(StrEnum):
    DIFFERENT_FUNCTION = auto()
    SPECIAL_VALUES = auto()
    FLUSHES_SUBNORMALS = auto()
    NARROWER_ARITHMETIC = auto()
    OVERFLOW = auto()
    OUT_OF_RANGE = auto()
    DEPENDS_ON_NEIGHBOURS = auto()
    ALIASING = auto()
    FLOAT_MODE = auto()
    BIAS = auto()
    PARAMETER = auto()
    LAYOUT = auto()
    STALE_RESULT = auto()


class Symptom(StrEnum):
    """What was seen. Each has one sentence, which names the `facts` that it needs."""

    # Faulty values.
    LOSES_NAN = auto()
    GIVES_NAN = auto()
    HIDES_NAN = auto()
    OVERFLOWS = auto()
    WRONG_VALUES = auto()
    WRONG_AT_NONFINITE = auto()
    LOSES_ACCURACY = auto()
    SYSTEMATIC_ERROR = auto()
    FOLLOWS_OTHER_PARAMETER = auto()
    OVER_BUDGET = auto()
    LOSES_SMALL_ROWS = auto()
    LEAVES_RANGE = auto()
    FLUSHES = auto()
    # Values that pass.
    SHARED_OVERFLOW = auto()
    SHARED_INACCURACY = auto()
    AS_NATIVE = auto()
    HONEST_ROUNDING = auto()
    ROUNDS_OTHERWISE = auto()
    TRUE_VALUE = auto()
    TRUE_LIMIT = auto()
    GRADIENT_AT_NAN = auto()
    SIGNED_ZERO = auto()
    VARIES = auto()
    FOLLOWS_CONVENTION = auto()
    NEAREST_CONVENTION = auto()
    # Calls.
    SKIPS = auto()
    MISSING_OUTPUTS = auto()
    TRESPASSES = auto()
    READS_PAST_END = auto()
    FAILS_PLAIN = auto()
    FAILS_EMPTY = auto()
    FAILS_LENGTH = auto()
    FAILS_UNALIGNED = auto()
    FAILS_ODD_UNALIGNED = auto()
    FAILS_LARGE = auto()
    FAILS_ALIASED = auto()
    FAILS_ON_INPUTS = auto()
    DIFFERS_ALIASED = auto()
    DOES_NOT_BUILD = auto()
    DOES_NOT_LOAD = auto()
    CHANGES_MODE = auto()
    LOADING_CHANGES_MODE = auto()
    # What was not looked at.
    NO_RESULTS = auto()
    NO_ORACLE = auto()
    VALUES_ONLY = auto()
    # Python functions.
    WRONG_ON_LAYOUT = auto()
    FAILS_ON_LAYOUT = auto()
    REFUSES_LAYOUT = auto()
    REPEATS_RESULT = auto()
    OVERWRITES_RESULT = auto()
    WRONG_AT_OTHER_PARAMETER = auto()
    FAILS_AT_PARAMETER = auto()
    REFUSES_PARAMETER = auto()


class Untried(StrEnum):
    """What an audit left out."""

    LENGTHS = auto()
    ROW_COUNTS = auto()
    MOST_LENGTHS = auto()
    UNALIGNED = auto()
    FENCES = auto()
    ALIASING = auto()
    ALIASED_GRADIENT = auto()
    NULL_POINTERS = auto()
    LARGE = auto()
    HUGE = auto()
    EVERY_F32 = auto()
    OUTSIDE_RANGE = auto()
    PARAMETERS = auto()
    LAYOUTS = auto()
    RANKS = auto()
    REPEATED_CALLS = auto()


class Call(Record):
    """How the kernel was called. One with no sizes is a further line in a file of outputs."""

    sizes: dict[str, int] = Field(default_factory=dict)
    skews: dict[str, int] = Field(default_factory=dict)
    """By array: how many elements it is from being aligned."""
    alias: tuple[str, str] | None = None
    """An output, and the input whose memory it shares."""
    fenced: bool = False
    """Each array ends where an inaccessible page begins."""


class Span(Record):
    """Values of one input, as text. Both ends may be NaN."""

    name: str
    low: str
    high: str


class Pattern(StrEnum):
    POWERS_OF_TWO = auto()
    BUT_POWERS_OF_TWO = auto()
    MULTIPLES = auto()
    BUT_MULTIPLES = auto()
    ABOVE = auto()
    BELOW = auto()


class LengthPattern(Record):
    """What the failing lengths have in common, and those that pass have not."""

    pattern: Pattern
    number: int | None = None


class FaultRegion(Record):
    """Where something shows."""

    of: int = 0
    """How many inputs were graded."""
    spans: tuple[Span, ...] = ()
    rows: dict[str, tuple[int, ...]] = Field(default_factory=dict)
    """For an op over a row: the lengths, by the kind of row."""
    lengths: LengthPattern | None = None


Facts = dict[str, str | int | float]


class Sighting(Record):
    """What findings and notes have in common."""

    symptom: Symptom
    cause: Cause | None = None
    example: Example | None = None
    inputs: int | None = None
    """How many show it."""
    worst_ulps: float | None = None
    """The largest error of a finite result among them."""
    region: FaultRegion | None = None
    call: Call | None = None
    """The first that showed it, unless the plainest call does."""
    variants: tuple[str, ...] = ()
    """The entry's variants that behave as the kernel does."""
    facts: Facts = Field(default_factory=dict)
    """The further figures and names of its symptom and its cause."""

    def with_facts(self, **facts: str | float) -> Self:
        return self.model_copy(update={"facts": self.facts | facts})


class Note(Sighting):
    kind: Remark


class Finding(Sighting):
    """Something that a maintainer must mend."""

    kind: Fault

    def as_note(self, kind: Remark, **facts: str | float) -> Note:
        return Note(**{**dict(self), "kind": kind, "facts": self.facts | facts})
