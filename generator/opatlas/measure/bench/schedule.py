"""Running benchmarks one at a time, so that none disturbs another."""

import contextlib
import itertools
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import TypeAlias, TypeVar

from opatlas.catalog.model import Entry
from opatlas.emit.registry import BACKENDS, Backend
from opatlas.expr.signature import Kernel
from opatlas.formats.dtypes import DType
from opatlas.grouping import grouped
from opatlas.listings import why_backend_lacks, why_unsupported
from opatlas.measure.agenda import EVERYTHING, Agenda
from opatlas.measure.bench.disturbance import with_disturbances
from opatlas.measure.bench.freshness import bench_fingerprint
from opatlas.measure.bench.kernel import Job, measure
from opatlas.measure.precise.plan import has_precise, why_device_lacks
from opatlas.records.throughput import Throughput
from opatlas.runtime.jobs import OutOfTimeError, run_jobs
from opatlas.runtime.probe import probe
from opatlas.runtime.runner import Toolchain
from opatlas.runtime.worker import Failure
from opatlas.yardstick.pytorch import why_no_reference

J = TypeVar("J")
Timed: TypeAlias = dict[J, list[Throughput]]


@dataclass
class Outcome:
    rows: list[Throughput] = field(default_factory=list)
    skipped: dict[str, str] = field(default_factory=dict)
    """Why each backend or op that could not be timed here was not."""
    failures: list[str] = field(default_factory=list)
    taken: int = 0
    """Kernels that were not timed, as their saved rows stand in."""
    left: list[Job] = field(default_factory=list)
    """Those that the deadline left untimed."""


def run_benchmarks(
    entries: Sequence[Entry],
    backends: Sequence[Backend],
    dtypes: Sequence[DType],
    kernels: Sequence[Kernel] = (Kernel.FORWARD,),
    precise: bool = False,
    agenda: Agenda = EVERYTHING,
    saved: Iterable[Throughput] = (),
) -> Outcome:
    outcome, toolchains = Outcome(), probe(backend.id for backend in backends)
    outcome.skipped = {e.id: why for e in entries if (why := why_no_reference(e))}
    checkable = [entry for entry in entries if entry.id not in outcome.skipped]
    by_code = grouped(saved, lambda row: (row.op, row.kernel, row.fingerprint))
    jobs = []
    for backend in backends:
        toolchain = toolchains[backend.id]
        if isinstance(toolchain, str):
            outcome.skipped[backend.id] = toolchain
        elif toolchain.cannot_run:
            outcome.skipped[backend.id] = toolchain.cannot_run
        else:
            for entry, dtype, kernel in itertools.product(checkable, dtypes, kernels):
                job = Job(entry, backend.id, dtype, kernel, precise)
                if not _has_kernel(job, toolchain):
                    continue
                if precise and (why := why_device_lacks(entry, dtype, toolchain)):
                    outcome.skipped[f"{entry.id} {backend.id} {dtype} precise"] = why
                    continue
                code = by_code and bench_fingerprint(entry, backend, dtype, precise=precise)
                if code and agenda.stand_in(by_code.get((entry.id, kernel, code), ()), toolchain):
                    outcome.taken += 1
                else:
                    jobs.append(job)
    outcome.left = list(jobs)
    outcome.rows = settled(jobs, partial(_time, outcome, agenda))
    agenda.keep(outcome.rows)  # again, as a row may only now prove to be disturbed
    return outcome


def _has_kernel(job: Job, toolchain: Toolchain) -> bool:
    entry, backend, dtype = job.entry, BACKENDS[job.backend_id], job.dtype
    return (
        not why_unsupported(entry, dtype, job.kernel)
        and not why_backend_lacks(entry, backend, dtype)
        and (not job.precise or has_precise(entry, backend, dtype))
        and dtype.name not in toolchain.lacks
    )


def settled(jobs: Sequence[J], time: Callable[[Sequence[J]], Timed[J]]) -> list[Throughput]:
    """Times the jobs, and once more those with a disturbed peer. The second result stands."""
    timed = time(jobs)
    if again := dict.fromkeys(job for job, row in _judged(timed) if row.disturbed):
        timed |= time(list(again))
    return [row for _, row in _judged(timed)]


def _judged(timed: Timed[J]) -> list[tuple[J, Throughput]]:
    owners = [job for job, rows in timed.items() for _ in rows]
    judged = with_disturbances([row for rows in timed.values() for row in rows])
    return list(zip(owners, judged, strict=True))


def _time(outcome: Outcome, agenda: Agenda, jobs: Sequence[Job]) -> Timed[Job]:
    """In new workers, so that a second try inherits nothing from the first."""
    timed: Timed[Job] = {}
    with contextlib.suppress(OutOfTimeError):
        for job, result in run_jobs(
            measure,
            jobs,
            title="timing kernels",
            toolchain=lambda job: job.backend_id,
            workers=1,
            deadline=agenda.deadline,
        ):
            if job in outcome.left:
                outcome.left.remove(job)
            if isinstance(result, Failure):
                outcome.failures.append(f"{job}: {result.reason}")
            else:
                timed[job] = result
                agenda.keep(result)
    return timed
