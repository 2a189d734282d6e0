"""Getting this machine's record of each cell: from the cache, a saved run, or else a worker."""

import contextlib
import functools
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TypeVar

from opatlas.catalog.model import Catalog
from opatlas.emit.registry import BACKENDS
from opatlas.expr.signature import Kernel
from opatlas.grouping import grouped
from opatlas.listings import dispatch_listing
from opatlas.measure.agenda import EVERYTHING, Agenda
from opatlas.measure.plan import PlannedCell, source_of
from opatlas.measure.verify.cell import Job, build, measure, provenance
from opatlas.measure.verify.extent import covers, extent_of, is_whole
from opatlas.records.cache import Cache
from opatlas.records.fingerprint import fingerprint
from opatlas.records.measurement import CellKey, Measurement, Status
from opatlas.runtime.jobs import Batching, OutOfTimeError, Store, run_jobs
from opatlas.runtime.runner import Module, Toolchain
from opatlas.runtime.worker import Failure
from opatlas.yardstick.exact.oracle import has_oracle
from opatlas.yardstick.pytorch import pytorch_description, why_no_reference

J = TypeVar("J", bound=Job)

_OUT_OF_TIME = "the time ran out; run it again with --missing --save to go on"


@dataclass
class Verifier:
    catalog: Catalog
    cache: Cache
    toolchains: Mapping[str, Toolchain | str]
    """As `probe` gives them."""
    agenda: Agenda = EVERYTHING
    saved: Sequence[Measurement] = ()
    records: dict[CellKey, Measurement] = field(default_factory=dict)
    taken: set[CellKey] = field(default_factory=set)
    """The cells whose record is a saved one, which stands in for a run."""
    left: set[CellKey] = field(default_factory=set)
    """Those that the deadline left undone."""
    ran: int = 0
    cached: int = 0

    def verify(self, cells: Sequence[PlannedCell]) -> None:
        """Leaves a record of each cell in `records`."""
        jobs, dispatch = [], functools.cache(lambda b: dispatch_listing(self.catalog, BACKENDS[b]))
        for cell in sorted(cells, key=lambda cell: list(BACKENDS).index(cell.backend_id)):
            if record := self._without_running(cell):
                self.records[cell.key] = record
            elif cell.kernel is Kernel.DISPATCH:
                jobs.append(Job(cell, dispatch(cell.backend_id).source, self.cache))
            else:
                jobs.append(Job(cell, source_of(cell, self.catalog), self.cache))
        self._run(jobs, measure, "verifying cells", "cells", Measurement)

    def _run(
        self,
        jobs: Sequence[J],
        function: Callable[[Module, J], Measurement],
        title: str,
        kind: str,
        model: type[Measurement],
    ) -> None:
        saved = grouped(self.saved, lambda record: record.key)
        extents = {job.cell.key: extent_of(job.cell) for job in jobs}

        def stand_in(job: Job) -> Measurement | None:
            cell = job.cell
            whole = (r for r in saved.get(cell.key, ()) if covers(r, cell, extents[cell.key]))
            if record := self.agenda.stand_in(whole, self.toolchain(cell.backend_id)):
                self.taken.add(cell.key)
            return record

        def key(job: Job) -> str:
            return fingerprint(self.run_key(job.cell), extents[job.cell.key], has_oracle())

        store = Store[J](self.cache, kind, key, model, stand_in)
        results = run_jobs(
            function,
            jobs,
            title=title,
            store=store,
            batching=Batching[J](build, _module, apart=lambda job: job.source),
            toolchain=lambda job: job.cell.backend_id,
            deadline=self.agenda.deadline,
        )
        with self._keeping(jobs) as finished, contextlib.suppress(OutOfTimeError):
            for job, result in results:
                cell = job.cell
                if isinstance(result, Failure):
                    result = self.error(cell, result)
                elif cell.key not in self.taken and is_whole(result, cell):
                    result = result.model_copy(update={"extent": extents[cell.key]})
                self.records[cell.key] = result
                finished(job)
        for cell in (job.cell for job in jobs if job.cell.key not in self.records):
            self.records[cell.key] = cell.record(Status.UNMEASURED, reason=_OUT_OF_TIME)
            self.left.add(cell.key)
        self.ran += store.misses - len(self.left)
        self.cached += store.hits

    @contextlib.contextmanager
    def _keeping(self, jobs: Sequence[Job]) -> Iterator[Callable[[Job], None]]:
        """Hands on a module's records when its last is in, and the rest however the run ends."""
        due, new = Counter(map(_module, jobs)), dict[object, list[Measurement]]()

        def finished(job: Job) -> None:
            if job.cell.key not in self.taken:
                new.setdefault(_module(job), []).append(self.records[job.cell.key])
            due[_module(job)] -= 1
            if not due[_module(job)] and _module(job) in new:
                self.agenda.keep(new[_module(job)])
                del new[_module(job)]

        try:
            yield finished
        finally:
            self.agenda.keep([record for records in new.values() for record in records])

    @property
    def local(self) -> list[Measurement]:
        """What this machine found, now or earlier."""
        return [
            r for key, r in self.records.items() if key not in self.taken and key not in self.left
        ]

    def error(self, cell: PlannedCell, failure: Failure) -> Measurement:
        source = provenance(self.toolchain(cell.backend_id))
        return cell.record(Status.ERROR, reason=failure.reason, provenance=source)

    def _without_running(self, cell: PlannedCell) -> Measurement | None:
        if cell.unsupported:
            lack, reason = cell.unsupported
            return cell.record(Status.UNSUPPORTED, reason=reason, lack=lack)
        toolchain = self.toolchains[cell.backend_id]
        if isinstance(toolchain, str):
            return cell.record(Status.UNMEASURED, reason=toolchain)
        if cell.dtype.name in toolchain.lacks:
            return cell.record(Status.UNMEASURED, reason=f"{toolchain.device} has no {cell.dtype}")
        if not toolchain.cannot_run and (missing := why_no_reference(cell.entry)):
            return cell.record(Status.UNMEASURED, reason=missing)
        return None

    def toolchain(self, backend_id: str) -> Toolchain:
        toolchain = self.toolchains[backend_id]
        assert isinstance(toolchain, Toolchain)
        return toolchain

    def run_key(self, cell: PlannedCell) -> str:
        """Of the cell as it is now, on this machine."""
        toolchain = self.toolchain(cell.backend_id)
        machine = (toolchain.name, toolchain.device, toolchain.cannot_run, pytorch_description())
        return fingerprint(str(cell.key), cell.fingerprint, machine)


def _module(job: Job) -> tuple[str, str]:
    """An op's dtypes are built together, and a backend's dispatch cells share one listing."""
    return job.cell.backend_id, "" if job.cell.kernel is Kernel.DISPATCH else job.cell.entry.id
