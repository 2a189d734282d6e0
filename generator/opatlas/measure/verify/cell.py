"""What a worker does: build some listings, then run and grade each of their cells."""

import functools
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from opatlas.catalog.model import Entry
from opatlas.emit.registry import BACKENDS
from opatlas.expr.signature import Kernel
from opatlas.formats.dtypes import DType
from opatlas.harness.subject import Subject
from opatlas.measure.plan import PlannedCell, module_fingerprint
from opatlas.measure.rows.cell import measure_rows, yardsticks_for
from opatlas.measure.task import provenance
from opatlas.measure.verify.further import further_inputs
from opatlas.records.cache import Cache
from opatlas.records.measurement import Lack, Measurement, Status
from opatlas.runtime.runner import Module, runner_for
from opatlas.runtime.worker import allow, kernel_time_limit
from opatlas.subjects.compiled import emitted_kernel
from opatlas.yardstick.agreement import Grade, grade
from opatlas.yardstick.error import Errors
from opatlas.yardstick.inputs import inputs_for
from opatlas.yardstick.pytorch import NoSuchReferenceError, why_no_reference
from opatlas.yardstick.rows.yardstick import RowYardstick
from opatlas.yardstick.special import special_inputs, special_values
from opatlas.yardstick.yardstick import Yardstick


@dataclass(frozen=True)
class Job:
    cell: PlannedCell
    source: str
    cache: Cache


def build(jobs: Sequence[Job]) -> Module:
    """One module of all their listings."""
    sources = dict.fromkeys(job.source for job in jobs)
    return runner_for(jobs[0].cell.backend_id).build(list(sources))


def measured(job: Job, result: Grade, **fields: Any) -> Measurement:
    cell, backend = job.cell, BACKENDS[job.cell.backend_id]
    if cell.kernel is Kernel.DISPATCH:
        fields["module"] = module_fingerprint(job.source, backend)
    source = provenance(runner_for(backend.id).toolchain)
    return cell.record(Status.MEASURED, provenance=source, **vars(result), **fields)


def measure(module: Module, job: Job) -> Measurement:
    cell, toolchain = job.cell, runner_for(job.cell.backend_id).toolchain
    try:
        if not why_no_reference(cell.entry):
            _ = _some_yardstick(job).contiguous
    except NoSuchReferenceError as error:
        source = provenance(toolchain)
        return cell.record(Status.UNSUPPORTED, reason=str(error), lack=Lack.OP, provenance=source)
    if toolchain.cannot_run:
        source = provenance(toolchain)
        return cell.record(Status.COMPILED, reason=toolchain.cannot_run, provenance=source)
    subject = emitted_kernel(module, cell.entry, cell.dtype, cell.kernel, cell.act)
    if cell.entry.by_row:
        result, fields = measure_rows(subject, cell)
        return measured(job, result, **fields)
    return _measure_elements(subject, job)


def _some_yardstick(job: Job) -> Yardstick | RowYardstick:
    """One that shows whether PyTorch has such a kernel."""
    entry, dtype, kernel = job.cell.entry, job.cell.dtype, job.cell.kernel
    if entry.by_row:
        return yardsticks_for(entry, dtype, kernel)[0]
    return _yardstick(entry, dtype, inputs_for(entry, dtype, kernel).signature.kernel, job.cache)


def _measure_elements(subject: Subject, job: Job) -> Measurement:
    cell, cache, entry = job.cell, job.cache, job.cell.entry
    inputs = inputs_for(entry, cell.dtype, cell.kernel)
    yardstick = _yardstick(entry, cell.dtype, inputs.signature.kernel, cache)
    further, passes = further_inputs(cell)
    special = special_inputs(entry, cell.kernel, cache) if cell.in_detail else inputs[:0]
    allow(kernel_time_limit())
    got = subject.checked(inputs)
    got_further, got_special = (subject.run(s) if len(s) else got[:0] for s in (further, special))
    allow()
    result, errors = (
        grade(got, yardstick),
        _errors(entry, cell.dtype, inputs.signature.kernel, cache),
    )
    if len(further):
        result = result.joined(grade(got_further, Yardstick(entry, further)))
    return measured(
        job,
        result,
        inputs=len(inputs) + len(further),
        further=passes,
        exhaustive=inputs.exhaustive,
        accuracy=errors and errors.accuracy(got, profile=cell.in_detail),
        special_values=special_values(entry, special, got_special, cache) if len(special) else (),
    )


@functools.lru_cache(2)  # the forward and the in-place kernel share one
def _yardstick(entry: Entry, dtype: DType, kernel: Kernel, cache: Cache) -> Yardstick:
    return Yardstick(entry, inputs_for(entry, dtype, kernel), cache)


@functools.lru_cache(2)
def _errors(entry: Entry, dtype: DType, kernel: Kernel, cache: Cache) -> Errors | None:
    yardstick = _yardstick(entry, dtype, kernel, cache)
    return Errors(yardstick, yardstick.exact) if yardstick.exact else None
