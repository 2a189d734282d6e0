"""From planned precise cells to this machine's records, and with the saved ones to cells."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

from opatlas.grouping import grouped
from opatlas.measure.precise.cell import Job, measure
from opatlas.measure.precise.earlier import earlier_records, remember, with_earlier_breaches
from opatlas.measure.precise.plan import PlannedPrecise, why_device_lacks
from opatlas.measure.precise.sweep import combine
from opatlas.measure.verify.schedule import Verifier
from opatlas.records.cell import ranked
from opatlas.records.fingerprint import fingerprint
from opatlas.records.measurement import CellKey, Status
from opatlas.records.precise import PreciseCell, PreciseMeasurement, with_suspects
from opatlas.records.sweeps import join_shards
from opatlas.runtime.jobs import Batching, Store, run_jobs
from opatlas.runtime.runner import Module, runner_for
from opatlas.runtime.worker import Failure
from opatlas.yardstick.exact.oracle import has_oracle

_NO_ORACLE = (
    "python-flint is missing, and with it the exact values; install opatlas's `verify` extra"
)


@dataclass
class PreciseVerifier(Verifier):
    precise: dict[CellKey, PreciseMeasurement] = field(default_factory=dict)

    def verify_precise(self, cells: Sequence[PlannedPrecise]) -> None:
        """Leaves a record of each cell in `precise`."""
        cells = with_earlier_breaches(cells, earlier_records(self.catalog, self.cache, cells))
        jobs = []
        for cell in sorted(cells, key=lambda cell: cell.backend_id):
            if idle := self._without_running(cell):
                self.precise[cell.key] = cell.record(idle.status, reason=idle.reason)
            elif why := why_device_lacks(cell.entry, cell.dtype, self.toolchain(cell.backend_id)):
                self.precise[cell.key] = cell.record(Status.UNMEASURED, reason=why)
            elif not (has_oracle() or self.toolchain(cell.backend_id).cannot_run):
                self.precise[cell.key] = cell.record(Status.UNMEASURED, reason=_NO_ORACLE)
            else:
                jobs.append(Job(cell, cell.source, self.cache))
        store = Store[Job](self.cache, "precise", self._precise_key, PreciseMeasurement)
        for job, result in run_jobs(
            measure,
            jobs,
            title="verifying precise cells",
            store=store,
            batching=Batching(_build, lambda job: job.cell.key[:2], lambda job: job.source),
            toolchain=lambda job: job.cell.backend_id,
        ):
            if isinstance(result, Failure):
                source = self.error(job.cell, result).provenance
                result = job.cell.record(Status.ERROR, reason=result.reason, provenance=source)
            self.precise[job.cell.key] = result
            remember(self.catalog, self.cache, result)
        self.ran += store.misses

    def _precise_key(self, job: Job) -> str:
        return fingerprint(self.run_key(job.cell), job.cell.earlier_failures)

    def cells(
        self, planned: Sequence[PlannedPrecise], others: Iterable[PreciseMeasurement]
    ) -> tuple[PreciseCell, ...]:
        by_cell = grouped((*self.precise.values(), *others), lambda record: record.key)
        # A gradient that PyTorch lacks, it lacks for the backends that could not run here too.
        lacking = {(r.op, r.kernel) for r in self.precise.values() if r.lack}
        return with_suspects(
            PreciseCell(
                *ranked(cell.fingerprint, join_shards(by_cell[cell.key], combine)),
                promised=cell.entry.precise is not None,
            )
            for cell in planned
            if (cell.entry.id, cell.kernel) not in lacking
        )


def _build(jobs: Sequence[Job]) -> Module:
    return runner_for(jobs[0].cell.backend_id).build(list(dict.fromkeys(j.source for j in jobs)))
