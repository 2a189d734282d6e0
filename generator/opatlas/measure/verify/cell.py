"""What a worker does: build some listings, then run and grade each of their cells."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from opatlas.expr.signature import Kernel
from opatlas.measure.plan import PlannedCell, module_fingerprint
from opatlas.measure.task import provenance
from opatlas.records.cache import Cache
from opatlas.records.measurement import Lack, Measurement, Status
from opatlas.runtime.runner import Module, runner_for
from opatlas.runtime.worker import allow, kernel_time_limit
from opatlas.truth.pytorch import NoSuchReferenceError, why_no_reference

_SHOWS_WORKING_RANGE = "c"
"""Every machine can run it, and the others' errors would only add to the records' size."""


@dataclass(frozen=True)
class Job:
    cell: PlannedCell
    source: str
    cache: Cache


def build(jobs: Sequence[Job]) -> Module:
    """One module of all their listings."""
    sources = dict.fromkeys(job.source for job in jobs)
    return runner_for(jobs[0].cell.subject).build(list(sources))


def measured(job: Job, **fields: Any) -> Measurement:
    cell = job.cell
    if cell.kernel is Kernel.DISPATCH:
        fields["module"] = module_fingerprint(job.source, cell.backend)
    source = provenance(runner_for(cell.subject).toolchain)
    return cell.record(Status.MEASURED, provenance=source, **fields)


def measure(module: Module, job: Job) -> Measurement:
    cell, truth, toolchain = job.cell, job.cell.truth, runner_for(job.cell.subject).toolchain
    try:
        if not why_no_reference(cell.entry):
            truth.ask_reference(job.cache)
    except NoSuchReferenceError as error:
        source = provenance(toolchain)
        return cell.lacking(Lack.OP, error.why, provenance=source)
    if toolchain.cannot_run:
        source = provenance(toolchain)
        return cell.record(Status.COMPILED, reason=toolchain.cannot_run, provenance=source)
    subject = cell.built_in(module)
    further, passes = truth.further(cell.earlier_failures, cell.earlier_rows)
    further = [*further, *truth.at_other_scalars()]
    special = truth.special(job.cache) if cell.in_detail else None
    allow(kernel_time_limit())
    got = subject.observe_checked(truth.sample)
    retried = [(batch, subject.observe(batch)) for batch in further]
    got_special = subject.observe(special) if special else None
    allow()
    working = cell.subject == _SHOWS_WORKING_RANGE and cell.kernel is not Kernel.INPLACE
    fields = truth.measured(got, retried, job.cache, cell.in_detail, working)
    if got_special is not None:
        fields |= truth.shown(special, got_special, job.cache)
    tried = dict.fromkeys(batch.scalars for batch in (*truth.sample, *further) if batch.scalars)
    scalars = tuple(dict(zip(cell.entry.scalars, values, strict=True)) for values in tried)
    return measured(job, further=passes, scalars=scalars, **fields)
