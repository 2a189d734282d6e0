"""From planned ordinary cells to this machine's records, and with the saved ones to cells."""

from collections.abc import Iterable, Sequence

from opatlas.grouping import grouped
from opatlas.measure.plan import PlannedCell
from opatlas.measure.sweep import cached_sweeps
from opatlas.measure.verify.schedule import Verifier
from opatlas.records.cell import Cell, resolve
from opatlas.records.fresh import Fresh, is_fresh
from opatlas.records.measurement import Lack, Measurement, Status
from opatlas.records.sweeps import join_shards


def resolve_cells(
    verifier: Verifier, planned: Sequence[PlannedCell], others: Iterable[Measurement]
) -> tuple[Cell, ...]:
    by_cell = grouped(others, lambda record: record.key)
    fresh = Fresh(r for own in by_cell.values() for r in own if r.lack).of(*planned)
    # What the op lacks, it lacks on the backends that could not run here too.
    ruled_out = {
        (record.op, record.dtype, record.kernel): record
        for record in (*verifier.records.values(), *fresh)
        if record.lack is Lack.OP
    }
    cells = []
    for cell in planned:
        local = [*cached_sweeps(verifier, cell), verifier.records[cell.key]]
        if other := ruled_out.get((cell.key.op, cell.dtype.name, cell.kernel)):
            why = other.model_dump(include={"reason", "lack", "unsupported"})
            local.append(cell.record(Status.UNSUPPORTED, **why))
        records = join_shards([*local, *by_cell.get(cell.key, ())])
        cells.append(resolve(cell.fingerprint, _with_current_accuracy(cell, records)))
    return tuple(cells)


def _with_current_accuracy(cell: PlannedCell, records: list[Measurement]) -> list[Measurement]:
    """An outdated exact error is dropped, with the exact special values. The tier stays."""
    kept = []
    for record in records:
        if record.accuracy and not cell.truth.is_current(record.accuracy):
            special = tuple(row.model_copy(update={"exact": None}) for row in record.special_values)
            record = record.model_copy(update={"accuracy": None, "special_values": special})
        kept.append(record)
    # An exhaustive run grades only agreement. Its exact error is that of its machine's sample.
    samples = {_machine(r): r for r in kept if r.accuracy and is_fresh(r, cell.fingerprint)}
    for position, record in enumerate(kept):
        if record.part and record.tier and (sample := samples.get(_machine(record))):
            sampled = {"accuracy": sample.accuracy, "special_values": sample.special_values}
            kept[position] = record.model_copy(update=sampled)
    return kept


def _machine(record: Measurement) -> tuple[str | None, ...]:
    source = record.provenance
    return (source.device, source.toolchain, source.pytorch) if source else ()
