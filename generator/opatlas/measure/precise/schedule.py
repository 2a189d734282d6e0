"""From planned precise cells to this machine's records, and with the saved ones to cells."""

from collections.abc import Iterable, Sequence

from opatlas.grouping import grouped
from opatlas.measure.precise.cell import PreciseJob, measure
from opatlas.measure.precise.earlier import last_records, remember, with_earlier_breaches
from opatlas.measure.precise.plan import PlannedPrecise, why_device_lacks
from opatlas.measure.precise.sweep import combine
from opatlas.measure.verify.schedule import Verifier
from opatlas.records.cell import ranked
from opatlas.records.measurement import CellKey, Status
from opatlas.records.precise import PreciseCell, PreciseMeasurement, with_suspects
from opatlas.records.sweeps import join_shards
from opatlas.yardstick.exact.oracle import has_oracle

_NO_ORACLE = (
    "python-flint is missing, and with it the exact values; install opatlas's `verify` extra"
)


class PreciseVerifier(Verifier):
    @property
    def precise(self) -> dict[CellKey, PreciseMeasurement]:
        return {key: r for key, r in self.records.items() if isinstance(r, PreciseMeasurement)}

    def verify_precise(self, cells: Sequence[PlannedPrecise]) -> None:
        """Leaves a record of each cell in `precise`."""
        saved = [record for record in self.saved if isinstance(record, PreciseMeasurement)]
        last = last_records(self.catalog, self.cache, cells)
        cells, jobs = with_earlier_breaches(cells, [*last, *saved]), []
        for cell in sorted(cells, key=lambda cell: cell.backend_id):
            if idle := self._without_running(cell):
                self.records[cell.key] = idle
            elif why := why_device_lacks(cell.entry, cell.dtype, self.toolchain(cell.backend_id)):
                self.records[cell.key] = cell.record(Status.UNMEASURED, reason=why)
            elif not (has_oracle() or self.toolchain(cell.backend_id).cannot_run):
                self.records[cell.key] = cell.record(Status.UNMEASURED, reason=_NO_ORACLE)
            else:
                jobs.append(PreciseJob(cell, cell.source, self.cache))
        self._run(jobs, measure, "verifying precise cells", "precise", PreciseMeasurement)
        for key, record in self.precise.items():
            if key not in self.taken:
                remember(self.catalog, self.cache, record)

    def cells(
        self, planned: Sequence[PlannedPrecise], others: Iterable[PreciseMeasurement]
    ) -> tuple[PreciseCell, ...]:
        by_cell = grouped((*self.precise.values(), *others), lambda record: record.key)
        # A gradient that PyTorch lacks, it lacks for the backends that could not run here too.
        lacking = {
            (cell.entry.id, cell.kernel)
            for cell in planned
            if any(r.lack and r.fingerprint == cell.fingerprint for r in by_cell[cell.key])
        }
        return with_suspects(
            PreciseCell(
                *ranked(cell.fingerprint, join_shards(by_cell[cell.key], combine)),
                promised=cell.entry.precise is not None,
            )
            for cell in planned
            if (cell.entry.id, cell.kernel) not in lacking
        )
