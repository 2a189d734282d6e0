"""Telling a run of the listed dispatch module from a run of the same case in another version."""

from collections.abc import Sequence

from opatlas.catalog.model import Catalog, Entry
from opatlas.emit.registry import BACKENDS
from opatlas.expr.signature import Kernel
from opatlas.listings import dispatch_listing
from opatlas.measure.plan import module_fingerprint
from opatlas.records.cell import Cell
from opatlas.records.measurement import Measurement, Status
from opatlas.records.saved import Saved
from opatlas.records.upgrade import runs_of_the_listed_module


def with_other_modules_marked(
    cells: Sequence[Cell], catalog: Catalog, entries: Sequence[Entry], saved: Saved
) -> tuple[Cell, ...]:
    listed = {
        backend.id: module_fingerprint(dispatch_listing(catalog, backend, entries).source, backend)
        for backend in BACKENDS.values()
        if backend.dispatch
    }
    unnamed = set() if saved.other_ops else runs_of_the_listed_module(cells)

    def marked(record: Measurement) -> Measurement:
        if record.status is not Status.MEASURED or record.module == listed[record.backend]:
            return record
        if not record.module and (record.backend, record.provenance) in unnamed:
            return record
        return record.model_copy(update={"other_module": True})

    return tuple(
        Cell(marked(cell.shown), tuple(map(marked, cell.measurements)))
        if cell.key.kernel is Kernel.DISPATCH
        else cell
        for cell in cells
    )
