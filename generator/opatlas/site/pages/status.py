"""The matrix, and the same cells as JSON."""

import json

from opatlas.emit.registry import BACKENDS
from opatlas.expr.signature import Kernel
from opatlas.formats.dtypes import DTYPES
from opatlas.grouping import grouped
from opatlas.records.cell import Cell, status_document
from opatlas.records.measurement import Flavour
from opatlas.site.layout import STATUS
from opatlas.site.page import Page
from opatlas.site.pages.rendering import render
from opatlas.site.views.contents import Contents
from opatlas.site.views.marks import FAILED, TIERS, WAITING, Mark, summarise

_KINDS = (*Kernel, Flavour.RUNTIME)
"""What the matrix filters by. All kernels of a runtime listing count as one kind."""
_STATUSES = {
    "measured": ("Measured", (*TIERS, Mark.MISMATCH)),
    "waiting": ("Not yet measured", WAITING),
    "failed": ("Failed", FAILED),
}


def status_page(contents: Contents, files: dict[str, bytes]) -> Page:
    document = status_document(
        contents.evidence.cells, contents.evidence.precise, contents.evidence.runtime
    )
    document["frameworks"] = [record.row for record in contents.evidence.frameworks]
    document["entries"] = [check.row for check in contents.entry_checks.values()]
    files["status.json"] = json.dumps(document, allow_nan=False, separators=(",", ":")).encode()
    members = {
        (op, b): _members(contents.graded(op, b)) for op in contents.entries for b in BACKENDS
    }
    body = render(
        "status.html", contents, STATUS, members=members, kinds=_KINDS, statuses=_STATUSES
    )
    description = "Which kernels ran, where, and how closely they agree with PyTorch."
    return Page(STATUS, "Status", body, description, hide=("navigation", "toc"))


def _members(cells: list[Cell]) -> str:
    """For the page's script: a digit each for mark and place, by dtype and then by kind."""
    alike = grouped(cells, lambda cell: (cell.key.dtype, _kind(cell)))
    summaries = (summarise(alike.get((dtype, kind), ())) for dtype in DTYPES for kind in _KINDS)
    return "".join(f"{summary.mark.rank}{summary.place:d}" for summary in summaries)


def _kind(cell: Cell) -> str:
    return Flavour.RUNTIME if cell.shown.flavour is Flavour.RUNTIME else cell.key.kernel
