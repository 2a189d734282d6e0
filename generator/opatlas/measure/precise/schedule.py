"""From planned precise cells to this machine's records, and with the saved ones to cells."""

from collections.abc import Iterable, Sequence

from opatlas.grouping import grouped
from opatlas.measure.plan import PlannedCell
from opatlas.measure.precise.earlier import last_records, remember
from opatlas.measure.precise.sweep import combine
from opatlas.measure.verify.schedule import Verifier
from opatlas.records.cell import ranked
from opatlas.records.fresh import Fresh
from opatlas.records.measurement import Measurement
from opatlas.records.precise import PreciseCell, PreciseMeasurement, with_suspects
from opatlas.records.sweeps import join_shards


def verify_precise(verifier: Verifier, cells: Sequence[PlannedCell]) -> None:
    """With the inputs on which earlier runs failed. Each verdict is remembered for `emit`."""
    catalog, cache = verifier.catalog, verifier.cache
    verifier.verify(cells, last_records(catalog, cache, cells))
    for record in _precise(verifier.local):
        remember(catalog, cache, record)


def precise_cells(
    verifier: Verifier, planned: Sequence[PlannedCell], others: Iterable[Measurement]
) -> tuple[PreciseCell, ...]:
    records = _precise([*verifier.records.values(), *others])
    by_cell = grouped(records, lambda record: record.key)
    # A gradient that PyTorch lacks, it lacks for the backends that could not run here too.
    lacking = {(r.op, r.kernel) for r in Fresh(r for r in records if r.lack).of(*planned)}
    return with_suspects(
        PreciseCell(
            *ranked(cell.fingerprint, join_shards(by_cell[cell.key], combine)),
            promised=cell.entry.precise is not None,
        )
        for cell in planned
        if (cell.entry.id, cell.kernel) not in lacking
    )


def _precise(records: Iterable[Measurement]) -> list[PreciseMeasurement]:
    return [record for record in records if isinstance(record, PreciseMeasurement)]
