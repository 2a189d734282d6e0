"""What a download says, in its header and beside its link, of kernels that have not run."""

import textwrap
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from enum import Enum
from typing import NamedTuple

from opatlas.emit.registry import Backend
from opatlas.emit.rendering import comment
from opatlas.expr.signature import Kernel
from opatlas.listings import Listing
from opatlas.records.cell import Cell
from opatlas.records.measurement import Status
from opatlas.site.views.marks import RunPlace, place_of

_LABEL_WIDTH = 13  # of the labels in a listing's own header
_LINE_WIDTH = 92


class Shortfall(Enum):
    """How a kernel's records fall short of a run of its text on the hardware that it is for."""

    NEVER = "Never run", "No record shows a run of {}, on any device."
    ERROR = "Failed", "An attempt to compile and run {} ended in an error."
    STALE = "Stale", "The only runs of {} are of an earlier text, reference, sample or grading."
    OTHER_MODULE = "Other module", "The only runs of {} are in another version of this module."
    CPU_ONLY = "CPU only", "No record shows a run of {} on a GPU, only on a CPU."


class Gap(NamedTuple):
    label: str
    text: str


@dataclass(frozen=True)
class Offered(Listing):
    gaps: tuple[Gap, ...]
    """The source begins with these, as a comment."""


def offer_listing(
    listing: Listing, backend: Backend, kernels: Iterable[Kernel], cells: Iterable[Cell]
) -> Offered:
    """`kernels` are those that the file has. Some of them may have no cell."""
    by_kernel = {cell.key.kernel: cell for cell in cells}
    found = {str(kernel): _shortfalls(by_kernel.get(kernel)) for kernel in kernels}
    return _offered(listing, backend, found, "kernel")


def offer_dispatch(listing: Listing, backend: Backend, cells: Iterable[Cell]) -> Offered:
    """`cells` are of the ops that have a case in the file."""
    found = {c.key.op: _shortfalls(c) for c in cells if c.key.kernel is Kernel.DISPATCH}
    return _offered(listing, backend, found, "case")


def _shortfalls(cell: Cell | None) -> set[Shortfall]:
    records = cell.measurements if cell else ()
    ran = [record for record in records if record.status is Status.MEASURED]
    if any(record.status is Status.ERROR for record in records):
        return {Shortfall.ERROR}
    if not ran:
        return {Shortfall.STALE if records else Shortfall.NEVER}
    holds = {
        Shortfall.OTHER_MODULE: all(record.other_module for record in ran),
        Shortfall.CPU_ONLY: place_of(ran) is RunPlace.CPU_ONLY,
    }
    return {shortfall for shortfall in holds if holds[shortfall]}


def _offered(
    listing: Listing, backend: Backend, found: Mapping[str, set[Shortfall]], part: str
) -> Offered:
    gaps = []
    for shortfall in Shortfall:
        if names := [name for name in found if shortfall in found[name]]:
            label, text = shortfall.value
            some = f"the {part}{'s' * (len(names) > 1)} {', '.join(names)}"
            every = len(names) == len(found)
            gaps.append(Gap(label, text.format("the code in this file" if every else some)))
    if not gaps:
        return Offered(listing.filename, listing.source, ())
    head = comment("\n".join(map(_paragraph, gaps)), backend.comment)
    return Offered(listing.filename, f"{head}\n{backend.comment}\n{listing.source}", tuple(gaps))


def _paragraph(gap: Gap) -> str:
    first, later = gap.label.upper().ljust(_LABEL_WIDTH), " " * _LABEL_WIDTH
    return textwrap.fill(gap.text, _LINE_WIDTH, initial_indent=first, subsequent_indent=later)
