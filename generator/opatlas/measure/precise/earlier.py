"""This machine's last verdict on each precise cell, which `emit` reads."""

from collections.abc import Sequence

from opatlas.catalog.model import Catalog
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


def _last(catalog: Catalog, cache: Cache, key: CellKey) -> PreciseMeasurement | None:
    record: PreciseMeasurement | None = cache.read(_KIND, _name(catalog, key), PreciseMeasurement)
    return record


def _name(catalog: Catalog, key: CellKey) -> str:
    return fingerprint(str(catalog.root.resolve()), str(key))
