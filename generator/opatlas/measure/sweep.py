"""A cell's exhaustive run: its shards, their records, and the grading of each block."""

import functools
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from opatlas.catalog.model import Entry
from opatlas.expr.signature import Kernel
from opatlas.formats.dtypes import F32
from opatlas.formats.numerics import Array, bits_type
from opatlas.grade.agreement import GOLD, grade
from opatlas.harness.memory import aligned
from opatlas.measure.agenda import Agenda
from opatlas.measure.exhaustive import Share, run_blocks
from opatlas.measure.plan import PlannedCell
from opatlas.measure.verify.cell import Job, measured
from opatlas.measure.verify.schedule import Verifier, error_record
from opatlas.records.fresh import Fresh
from opatlas.records.measurement import Measurement, Status
from opatlas.records.record import Record
from opatlas.records.sweeps import combine
from opatlas.runtime.jobs import OutOfTimeError, ResultStore
from opatlas.runtime.runner import Module, Pointer, runner_for
from opatlas.runtime.worker import allow, kernel_time_limit
from opatlas.samples.elements import inputs_at, inputs_for
from opatlas.samples.every_f32 import BLOCK, BLOCKS
from opatlas.truth.yardstick import Yardstick

MOST_SHARDS = BLOCKS
_BLOCKS_A_TASK = 128
_RUN = 1 << 12  # from one tie of an f16 to the value after it


@dataclass(frozen=True, kw_only=True)
class SweepShare(Job, Share):
    """Some of a shard's blocks."""

    sampled: Measurement

    @property
    def module(self) -> Module:
        return _built(self.cell.subject, self.source)


class _Sweeps(Record):
    parts: tuple[Measurement, ...] = ()


def cached_sweeps(verifier: Verifier, cell: PlannedCell) -> tuple[Measurement, ...]:
    if cell.dtype != F32 or verifier.records[cell.key].status is not Status.MEASURED:
        return ()
    cached = verifier.cache.read("sweeps", verifier.run_key(cell), _Sweeps)
    return cached.parts if cached else ()


def is_sweepable(entry: Entry) -> bool:
    return entry.is_unary or entry.cast_to is not None


def can_sweep(verifier: Verifier, cell: PlannedCell) -> bool:
    """Whether it is an f32 cell of one input, and has run on its sample."""
    sampled = verifier.records[cell.key]
    return cell.dtype == F32 and is_sweepable(cell.entry) and sampled.status is Status.MEASURED


def sweep_each(
    verifier: Verifier,
    cells: Sequence[PlannedCell],
    shard: tuple[int, int],
    agenda: Agenda,
    sweep: Callable[[Verifier, PlannedCell, tuple[int, int]], Measurement],
) -> list[Measurement]:
    """The new runs of this shard, as far as the agenda goes. The rest join `verifier.left`."""
    fresh, records = Fresh(r for r in verifier.saved if r.part == shard), []
    for cell in (cell for cell in cells if can_sweep(verifier, cell)):
        if agenda.stand_in(fresh.of(cell), verifier.toolchain(cell.subject)):
            continue
        try:
            records.append(sweep(verifier, cell, shard))
            agenda.keep(records[-1:])
        except OutOfTimeError:
            verifier.left.add(cell.key)
    return records


def run_shard(
    verifier: Verifier,
    cell: PlannedCell,
    shard: tuple[int, int],
    function: Callable[[SweepShare], Measurement],
    combine: Callable[[Sequence[Any], tuple[int, int]], Measurement],
    store: ResultStore[SweepShare] | None = None,
) -> Measurement:
    """One record of the shard's inputs, or of the first failure. Raises OutOfTimeError."""
    (index, count), sampled = shard, verifier.records[cell.key]
    blocks = range(MOST_SHARDS * (index - 1) // count, MOST_SHARDS * index // count)
    job = cell, cell.source(verifier.catalog), verifier.cache
    share = functools.partial(SweepShare, *job, sampled=sampled)
    title, agenda = f"{cell.key}: blocks of inputs", verifier.agenda.unsaved
    done = run_blocks(
        function, share, blocks, agenda, each=_BLOCKS_A_TASK, title=title, store=store
    )
    if done.failures:
        error = error_record(cell, verifier.toolchain(cell.subject), done.failures[0][1])
        return error.model_copy(update={"part": shard})
    return combine(done.whole(), shard)


def sweep(verifier: Verifier, cell: PlannedCell, shard: tuple[int, int]) -> Measurement:
    """Of an ordinary cell. Whole shards are cached, and count in later runs and builds."""
    sampled, earlier = verifier.records[cell.key], cached_sweeps(verifier, cell)
    record = next((record for record in earlier if record.part == shard), None)
    if record is None:
        record = run_shard(verifier, cell, shard, _grade, combine)
        if record.status is Status.MEASURED:
            kept = _Sweeps(parts=(*earlier, record))
            verifier.cache.write("sweeps", verifier.run_key(cell), kept)
    # The exact error stays that of the sample, and says so itself.
    sample = {"accuracy": sampled.accuracy, "special_values": sampled.special_values}
    return record.model_copy(update=sample)


@functools.lru_cache(1)
def _built(backend_id: str, source: str) -> Module:
    """Once in each worker, whose tasks all run the same kernel."""
    return runner_for(backend_id).build([source])


def _grade(share: SweepShare) -> Measurement:
    cell, entry = share.cell, share.cell.entry
    subject = cell.built_in(share.module)
    sample = inputs_for(entry, F32, cell.kernel)
    allow(10 * kernel_time_limit())
    dtype, result, total = sample.result_dtype, GOLD, 0
    output = aligned(BLOCK, bits_type(dtype))
    for _, x in share.inputs():
        if not len(inputs := inputs_at(F32, (x,), sample.signature)):
            continue
        yardstick, total = Yardstick(entry, inputs), total + len(inputs)
        if cell.kernel is not Kernel.FORWARD:
            result = result.joined(grade(subject.run(inputs), yardstick))
            continue
        expected = _cast_answers(yardstick) if entry.cast_to else yardstick.contiguous
        # The guards were checked on the sample. The poison is never the right answer.
        np.bitwise_xor(expected, dtype.sign_mask >> 1, out=output)
        subject.call([Pointer(x), Pointer(output)], BLOCK)
        if not np.array_equal(output, expected):
            result = result.joined(grade(output, yardstick))
    return measured(share, **vars(result), inputs=total)


def _cast_answers(yardstick: Yardstick) -> Array:
    """Rounding never falls, so consecutive values that begin and end alike are alike throughout.

    A run's first value may be a tie, or an infinity before NaN, and has an answer of its own.
    """
    first, second, last = (
        Yardstick(yardstick.entry, yardstick.inputs[start::_RUN]).contiguous
        for start in (0, 1, _RUN - 1)
    )
    if not np.array_equal(second, last):
        return yardstick.contiguous
    answers = np.repeat(last, _RUN)
    answers[::_RUN] = first
    return answers
