"""This machine's last verdict on each precise cell, and the inputs on which earlier runs failed."""

from collections.abc import Sequence
from dataclasses import replace

from opatlas.catalog.model import Catalog
from opatlas.grouping import grouped
from opatlas.measure.plan import PlannedCell
from opatlas.records.cache import Cache
from opatlas.records.fingerprint import fingerprint
from opatlas.records.measurement import CellKey, Status
from opatlas.records.precise import PreciseMeasurement

_KIND = "precise-last"
"""By the cell alone. The cache of runs is by toolchain too, which only starting it can name."""


def remember(catalog: Catalog, cache: Cache, record: PreciseMeasurement) -> None:
    """An error may be the machine's fault, so only a verdict replaces the last one."""
    if record.status in (Status.MEASURED, Status.UNSUPPORTED):
        brief = record.model_copy(update={"accuracy": None})
        if brief != _last(catalog, cache, record.key):
            cache.write(_KIND, _name(catalog, record.key), brief)


def last_records(
    catalog: Catalog, cache: Cache, cells: Sequence[PlannedCell]
) -> list[PreciseMeasurement]:
    """Fresh or stale."""
    return [record for cell in cells if (record := _last(catalog, cache, cell.key))]


def with_earlier_breaches(
    cells: Sequence[PlannedCell], earlier: Sequence[PreciseMeasurement]
) -> list[PlannedCell]:
    """Fills `earlier_failures`, so that an edit which only makes a failure stale does not pass."""
    by_op = grouped(earlier, lambda record: (record.op, record.dtype))

    def failures(cell: PlannedCell) -> set[tuple[int, ...]]:
        return {
            tuple(int(operand.bits, 16) for operand in breach.example.operands)
            for record in by_op.get((cell.entry.id, cell.dtype.name), ())
            for breach in record.breaches
            if len(breach.example.operands) == len(cell.entry.inputs)
        }

    return [replace(cell, earlier_failures=tuple(sorted(failures(cell)))) for cell in cells]


def _last(catalog: Catalog, cache: Cache, key: CellKey) -> PreciseMeasurement | None:
    record: PreciseMeasurement | None = cache.read(_KIND, _name(catalog, key), PreciseMeasurement)
    return record


def _name(catalog: Catalog, key: CellKey) -> str:
    return fingerprint(str(catalog.root.resolve()), str(key))
