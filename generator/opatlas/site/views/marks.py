"""How a cell is shown: one mark for its status and tier, and where it ran."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from enum import Enum, IntEnum

from opatlas.emit.registry import BACKENDS
from opatlas.formats.dtypes import DTYPES
from opatlas.records.cell import Cell
from opatlas.records.measurement import Flavour, Measurement, Status
from opatlas.records.precise import PreciseMeasurement

_DTYPE_ORDER = {name: at for at, name in enumerate(DTYPES)}


class Mark(Enum):
    """From worst to best. A summary shows the first that any of its cells has."""

    ERROR = "✕", "error", "It failed to compile, crashed or hung."
    MISMATCH = "≠", "mismatch", "It ran, and at least one result was too far from PyTorch's."
    STALE = (
        "↻",
        "stale",
        "It was measured once, but the kernel, reference, inputs or grading have changed since.",
    )
    UNMEASURED = (
        "?",
        "unmeasured",
        "Nothing graded it: there was no toolchain, device or reference.",
    )
    COMPILED = "○", "compiled only", "The real compiler accepted it. Nothing has run it."
    BRONZE = (
        "~",
        "bronze",
        "It ran, and every result was within the defaults of torch.testing.assert_close, except at "
        "any inputs that its evidence counts as ill-conditioned.",
    )
    SILVER = (
        "≈",
        "silver",
        "It ran, and every result was within 4 ULP of PyTorch's (1 ULP for 8- and 16-bit floats), "
        "with NaN in the same places. In an 8-bit float, ill-conditioned inputs are excused.",
    )
    GOLD = (
        "=",
        "gold",
        "It ran, and gave PyTorch's bits on every input tried. All NaNs are equal; −0 is not +0.",
    )
    UNSUPPORTED = "–", "unsupported", "The op or the backend has no such dtype or kernel."

    def __init__(self, symbol: str, label: str, meaning: str) -> None:
        self.symbol, self.label, self.meaning = symbol, label, meaning
        self.key = self.name.lower()
        self.rank = len(type(self).__members__)


TIERS = (Mark.GOLD, Mark.SILVER, Mark.BRONZE)
WAITING = (Mark.COMPILED, Mark.UNMEASURED, Mark.STALE)
FAILED = (Mark.ERROR, Mark.MISMATCH)


class PreciseMark(Enum):
    """The mark of a precise kernel that ran. It has no tier."""

    PASSED = "✓", "passed"
    FAILED = "✕", "failed"

    def __init__(self, symbol: str, label: str) -> None:
        self.symbol, self.label, self.key = symbol, label, label
        self.rank = (Mark.GOLD if label == "passed" else Mark.MISMATCH).rank


class RunPlace(IntEnum):
    """Where a kernel ran, from least to most like the hardware that it was written for."""

    CPU_ONLY = 0
    CPU_AND_GPU = 1
    AS_TARGETED = 2

    @property
    def label(self) -> str:
        return ("on CPU", "CPU + GPU", "")[self]


def mark_of(record: Measurement) -> Mark:
    graded = record.status is Status.MEASURED and record.tier is not None
    return Mark[(record.tier if graded and record.tier else record.status).name]


def badge_of(record: Measurement) -> Mark | PreciseMark:
    if isinstance(record, PreciseMeasurement) and record.passed is not None:
        return PreciseMark.PASSED if record.passed else PreciseMark.FAILED
    return mark_of(record)


def place_of(records: Iterable[Measurement]) -> RunPlace:
    kinds = {
        record.provenance.device_kind
        for record in records
        if record.status is Status.MEASURED
        and record.provenance
        and BACKENDS[record.backend].target == "gpu"
    }
    if "cpu" not in kinds:
        return RunPlace.AS_TARGETED
    return RunPlace.CPU_AND_GPU if "gpu" in kinds else RunPlace.CPU_ONLY


@dataclass(frozen=True)
class Summary:
    worst: Cell | None
    mark: Mark | PreciseMark
    place: RunPlace
    counts: Counter[Mark | PreciseMark]
    runtime: str = ""
    """Of a square: the symbol or the place in which its runtime kernels fall short of the rest."""

    @property
    def total(self) -> int:
        """Unsupported cells are not kernels, and so are neither measured nor missing."""
        return self.counts.total() - self.counts[Mark.UNSUPPORTED]

    @property
    def measured(self) -> int:
        return sum(self.counts[mark] for mark in (*TIERS, Mark.MISMATCH, *PreciseMark))

    @property
    def waiting(self) -> int:
        return sum(self.counts[mark] for mark in WAITING)

    @property
    def failed(self) -> int:
        return sum(self.counts[mark] for mark in FAILED)

    @property
    def marks(self) -> list[Mark | PreciseMark]:
        """Those that its kernels have, from best to worst."""
        present = (mark for mark in self.counts if mark is not Mark.UNSUPPORTED)
        return sorted(present, key=lambda mark: -mark.rank)


def _badness(marked: tuple[Mark | PreciseMark, Cell]) -> tuple[int, int]:
    """Among equals the first dtype, as the matrix's script has it."""
    return marked[0].rank, _DTYPE_ORDER[marked[1].key.dtype]


def summarise(cells: Iterable[Cell]) -> Summary:
    marked = [(badge_of(cell.shown), cell) for cell in cells]
    mark, worst = min(marked, key=_badness, default=(Mark.UNSUPPORTED, None))
    place = min((place_of(cell.measurements) for _, cell in marked), default=RunPlace.AS_TARGETED)
    return Summary(worst, mark, place, Counter(mark for mark, _ in marked))


def square(cells: Sequence[Cell]) -> Summary:
    """Of one op on one backend. Runtime kernels do not hide that the others ran, or on a GPU."""
    whole = summarise(cells)
    others = summarise(cell for cell in cells if cell.shown.flavour is not Flavour.RUNTIME)
    if others.mark not in TIERS:
        return whole
    if whole.mark in WAITING:
        return replace(others, runtime=whole.mark.symbol)
    if whole.place is RunPlace.CPU_ONLY and others.place is not RunPlace.CPU_ONLY:
        return replace(whole, place=others.place, runtime=whole.place.label)
    return whole
