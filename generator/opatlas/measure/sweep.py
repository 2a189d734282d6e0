"""The exhaustive run: all 2^32 values of f32, a chunk at a time."""

import functools
from collections.abc import Callable, Sequence
from typing import TypeVar

import numpy as np

from opatlas.expr.signature import Kernel
from opatlas.formats.dtypes import F32
from opatlas.grouping import grouped
from opatlas.harness.memory import aligned
from opatlas.measure.agenda import Agenda
from opatlas.measure.plan import PlannedCell, source_of
from opatlas.measure.verify.cell import Job, measured
from opatlas.measure.verify.schedule import Verifier
from opatlas.records.measurement import Measurement, Status
from opatlas.records.record import Record
from opatlas.records.sweeps import combine
from opatlas.runtime.jobs import OutOfTimeError, run_jobs
from opatlas.runtime.runner import Module, Pointer, runner_for
from opatlas.runtime.worker import Failure, allow, kernel_time_limit
from opatlas.subjects.compiled import emitted_kernel
from opatlas.yardstick.agreement import GOLD, grade
from opatlas.yardstick.inputs import inputs_at, inputs_for
from opatlas.yardstick.yardstick import Yardstick

P = TypeVar("P", bound=PlannedCell)
M = TypeVar("M", bound=Measurement)

_CHUNK = 1 << 18  # smaller ones spend more time in Python than they save in the cache
_CHUNKS = (1 << 32) // _CHUNK
_CHUNKS_A_TASK = 128
MOST_SHARDS = _CHUNKS


class _Sweeps(Record):
    parts: tuple[Measurement, ...] = ()


def cached_sweeps(verifier: Verifier, cell: PlannedCell) -> tuple[Measurement, ...]:
    if cell.dtype != F32 or verifier.records[cell.key].status is not Status.MEASURED:
        return ()
    cached = verifier.cache.read("sweeps", verifier.run_key(cell), _Sweeps)
    return cached.parts if cached else ()


def can_sweep(verifier: Verifier, cell: PlannedCell) -> bool:
    """Whether it is an f32 cell of one input, and has run on its sample."""
    sampled = verifier.records[cell.key]
    return cell.dtype == F32 and cell.entry.is_unary and sampled.status is Status.MEASURED


def sweep_each(
    verifier: Verifier,
    cells: Sequence[P],
    shard: tuple[int, int],
    agenda: Agenda,
    sweep: Callable[[P], M],
) -> list[M]:
    """The new runs of this shard, as far as the agenda goes. The rest join `verifier.left`."""
    saved, records = grouped((r for r in verifier.saved if r.part == shard), lambda r: r.key), []
    for cell in (cell for cell in cells if can_sweep(verifier, cell)):
        fresh = (r for r in saved.get(cell.key, ()) if r.fingerprint == cell.fingerprint)
        if agenda.stand_in(fresh, verifier.toolchain(cell.backend_id)):
            continue
        try:
            records.append(sweep(cell))
            agenda.keep(records[-1:])
        except OutOfTimeError:
            verifier.left.add(cell.key)
    return records


def sweep(verifier: Verifier, cell: PlannedCell, shard: tuple[int, int]) -> Measurement:
    """Runs this shard's share of the inputs through the cell."""
    index, count = shard
    chunks = range(_CHUNKS * (index - 1) // count, _CHUNKS * index // count)
    shares = [chunks[i : i + _CHUNKS_A_TASK] for i in range(0, len(chunks), _CHUNKS_A_TASK)]
    sampled, earlier = verifier.records[cell.key], cached_sweeps(verifier, cell)
    record = next((record for record in earlier if record.part == shard), None)
    if record is None:
        record = _sweep_cell(verifier, cell, shares, shard)
        if record.status is Status.MEASURED:
            kept = _Sweeps(parts=(*earlier, record))
            verifier.cache.write("sweeps", verifier.run_key(cell), kept)
    # The exact error stays that of the sample, and says so itself.
    sample = {"accuracy": sampled.accuracy, "special_values": sampled.special_values}
    return record.model_copy(update=sample)


def _sweep_cell(
    verifier: Verifier, cell: PlannedCell, shares: list[range], shard: tuple[int, int]
) -> Measurement:
    job, parts = Job(cell, source_of(cell, verifier.catalog), verifier.cache), {}
    title = f"{cell.key}: blocks of inputs"
    jobs, deadline = [(job, share) for share in shares], verifier.agenda.deadline
    for (_, share), result in run_jobs(_run_chunks, jobs, title=title, deadline=deadline):
        if isinstance(result, Failure):
            return verifier.error(cell, result).model_copy(update={"part": shard})
        parts[share.start] = result
    return combine([parts[start] for start in sorted(parts)], shard)


@functools.lru_cache(1)
def built(backend_id: str, source: str) -> Module:
    """Once in each worker, whose tasks all run the same kernel."""
    return runner_for(backend_id).build([source])


def _run_chunks(share: tuple[Job, range]) -> Measurement:
    job, chunks = share
    cell, entry = job.cell, job.cell.entry
    subject = emitted_kernel(built(cell.backend_id, job.source), entry, F32, cell.kernel, cell.act)
    signature = inputs_for(entry, F32, cell.kernel).signature
    allow(10 * kernel_time_limit())
    x, output = (aligned(_CHUNK, np.dtype(np.uint32)) for _ in range(2))
    x[:] = np.arange(chunks.start * _CHUNK, (chunks.start + 1) * _CHUNK)
    result, total = GOLD, 0
    for _ in chunks:
        if len(inputs := inputs_at(F32, (x,), signature)):
            yardstick = Yardstick(entry, inputs)
            if cell.kernel is Kernel.FORWARD:
                # The guards were checked on the sample. The poison is never the right answer.
                got = np.bitwise_xor(yardstick.contiguous, 0x40000000, out=output)
                subject.call([Pointer(x), Pointer(output)], _CHUNK)
            else:
                got = subject.run(inputs)
            result, total = result.joined(grade(got, yardstick)), total + len(inputs)
        x += _CHUNK
    return measured(job, result, inputs=total)
