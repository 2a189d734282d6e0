"""Getting this machine's record of each cell: from the cache, a saved run, or else a worker."""

import functools
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field

from opatlas.catalog.model import Catalog
from opatlas.emit.registry import BACKENDS
from opatlas.expr.signature import Kernel
from opatlas.listings import dispatch_listing
from opatlas.measure.agenda import EVERYTHING, Agenda
from opatlas.measure.plan import PlannedCell
from opatlas.measure.task import Task, provenance, run_tasks
from opatlas.measure.verify.cell import Job, build, measure
from opatlas.measure.verify.extent import covers, extent_of, is_whole
from opatlas.measure.verify.further import with_earlier_failures
from opatlas.records.cache import Cache
from opatlas.records.fingerprint import fingerprint
from opatlas.records.measurement import CellKey, Measurement, Status
from opatlas.runtime.jobs import Batching, ResultStore
from opatlas.runtime.runner import Toolchain
from opatlas.runtime.worker import Failure
from opatlas.truth.exact.oracle import has_oracle
from opatlas.truth.pytorch import pytorch_description

_OUT_OF_TIME = "the time ran out; run it again with --missing --save to go on"


@dataclass(frozen=True, kw_only=True)
class CellTask(Job, Task):
    toolchain: Toolchain
    extent: str = ""

    @property
    def group(self) -> tuple[str, str]:
        """An op's dtypes are built together, and a backend's dispatch cells share one listing."""
        return self.subject, "" if self.cell.kernel is Kernel.DISPATCH else self.cell.entry.id

    def is_covered_by(self, record: Measurement) -> bool:
        return covers(record, self.cell, self.extent)

    def records(self, result: Measurement) -> list[Measurement]:
        whole = is_whole(result, self.cell)
        return [result.model_copy(update={"extent": self.extent}) if whole else result]

    def failed(self, failure: Failure) -> list[Measurement]:
        return [error_record(self.cell, self.toolchain, failure)]


def error_record(cell: PlannedCell, toolchain: Toolchain, failure: Failure) -> Measurement:
    return cell.record(Status.ERROR, reason=failure.reason, provenance=provenance(toolchain))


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

    def verify(self, cells: Sequence[PlannedCell], earlier: Iterable[Measurement] = ()) -> None:
        """Leaves a record of each cell in `records`. The cells are all of one flavour.

        They also get the inputs on which the saved runs and those `earlier` ones failed.
        """
        cells = with_earlier_failures(cells, [*self.saved, *earlier])
        if not (tasks := list(self._tasks(cells))):
            return

        def cache_key(task: CellTask) -> str:
            return fingerprint(self.run_key(task.cell), task.extent, has_oracle())

        first = tasks[0].cell
        done = run_tasks(
            measure,
            tasks,
            self.agenda,
            self.saved,
            title=first.title,
            store=ResultStore(self.cache, first.kind, cache_key, first.model),
            batching=Batching[CellTask](build, lambda task: task.group, lambda task: task.source),
        )
        self.records |= {key: record for key, (record,) in done.records.items()}
        for cell in (task.cell for task in done.left):
            self.records[cell.key] = cell.record(Status.UNMEASURED, reason=_OUT_OF_TIME)
            self.left.add(cell.key)
        self.taken |= done.taken
        self.ran += done.ran
        self.cached += done.cached

    def _tasks(self, cells: Sequence[PlannedCell]) -> Iterator[CellTask]:
        """A cell that cannot be run gets its record at once."""
        dispatch = functools.cache(lambda b: dispatch_listing(self.catalog, BACKENDS[b]).source)
        for cell in sorted(cells, key=lambda cell: list(BACKENDS).index(cell.subject)):
            if record := self._without_running(cell):
                self.records[cell.key] = record
                continue
            shared = cell.kernel is Kernel.DISPATCH
            yield CellTask(
                cell,
                dispatch(cell.subject) if shared else cell.source(self.catalog),
                self.cache,
                key=cell.key,
                fingerprint=cell.fingerprint,
                subject=cell.subject,
                toolchain=self.toolchain(cell.subject),
                extent=extent_of(cell),
            )

    @property
    def local(self) -> list[Measurement]:
        """What this machine found, now or earlier."""
        return [
            r for key, r in self.records.items() if key not in self.taken and key not in self.left
        ]

    def _without_running(self, cell: PlannedCell) -> Measurement | None:
        if cell.unsupported:
            return cell.lacking(*cell.unsupported)
        toolchain = self.toolchains[cell.subject]
        why = toolchain if isinstance(toolchain, str) else cell.why_not_with(toolchain)
        return cell.record(Status.UNMEASURED, reason=why) if why else None

    def toolchain(self, backend_id: str) -> Toolchain:
        toolchain = self.toolchains[backend_id]
        assert isinstance(toolchain, Toolchain)
        return toolchain

    def run_key(self, cell: PlannedCell) -> str:
        """Of the cell as it is now, on this machine."""
        toolchain = self.toolchain(cell.subject)
        machine = (toolchain.name, toolchain.device, toolchain.cannot_run, pytorch_description())
        return fingerprint(str(cell.key), cell.fingerprint, machine)
