"""All 2^32 values of f32 through a precise forward kernel.

The oracle would take hours. An f64 value finds each input's error, and the oracle then judges the
worst inputs, all doubtful ones, and an even spread. There the two must give the same errors.
"""

import functools
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from opatlas.catalog.model import Entry
from opatlas.errors import OpatlasError
from opatlas.expr.primitives import PRIMITIVES, Kind, Shape
from opatlas.expr.signature import Kernel
from opatlas.formats.dtypes import F32
from opatlas.formats.noise import scrambled
from opatlas.formats.numerics import Array, same_bits, show
from opatlas.harness.memory import aligned
from opatlas.measure.precise.cell import PreciseJob, joined_accuracy, joined_breaches, subject_of
from opatlas.measure.precise.earlier import remember
from opatlas.measure.precise.plan import PlannedPrecise
from opatlas.measure.precise.standard import Standard
from opatlas.measure.sweep import MOST_SHARDS, built
from opatlas.measure.verify.cell import provenance
from opatlas.measure.verify.schedule import Verifier
from opatlas.records.fingerprint import fingerprint
from opatlas.records.measurement import Status
from opatlas.records.precise import PreciseMeasurement, Truth
from opatlas.runtime.jobs import Store, run_jobs
from opatlas.runtime.runner import Pointer, runner_for
from opatlas.runtime.worker import Failure, allow, kernel_time_limit
from opatlas.yardstick.error import errors_in_ulp
from opatlas.yardstick.exact.meaning import real_programs
from opatlas.yardstick.inputs import inputs_at
from opatlas.yardstick.yardstick import Yardstick

_BLOCK = (1 << 32) // MOST_SHARDS
_BLOCKS_A_TASK = 128
_PIECE = 1 << 14  # its f64 temporaries stay in the cache
_SPREAD = 16
_MOST_DOUBTFUL = 256
"""In each block: how many inputs the oracle gets at random, and at most for being doubtful."""
_AGREEMENT = 2.0**-8
"""In ULP of f32: how far the f64 value may be from the exact one."""
_EXPONENT = np.uint64(0x7FF << 52)


class _Task(NamedTuple):
    job: PreciseJob
    sampled: PreciseMeasurement
    blocks: range


def sweep_precise(
    verifier: Verifier, cell: PlannedPrecise, sampled: PreciseMeasurement, shard: tuple[int, int]
) -> PreciseMeasurement:
    """This shard's share. Finished tasks are cached, so a run that is stopped goes on later."""
    (index, count), job = shard, PreciseJob(cell, cell.source, verifier.cache)
    blocks = range(MOST_SHARDS * (index - 1) // count, MOST_SHARDS * index // count)
    starts = range(0, len(blocks), _BLOCKS_A_TASK)
    tasks = [_Task(job, sampled, blocks[start : start + _BLOCKS_A_TASK]) for start in starts]
    key = verifier.run_key(cell)
    store = Store[_Task](
        verifier.cache, "precise-sweeps", lambda t: fingerprint(key, t.blocks), PreciseMeasurement
    )
    parts = {}
    title, deadline = f"{cell.key}: blocks of inputs", verifier.agenda.deadline
    for task, result in run_jobs(_run, tasks, title=title, store=store, deadline=deadline):
        if isinstance(result, Failure):
            source = sampled.provenance
            return cell.record(Status.ERROR, reason=result.reason, provenance=source, part=shard)
        parts[task.blocks.start] = result
    record = combine([parts[start] for start in sorted(parts)], shard)
    if record.breaches:  # a pass of one shard says nothing of the others
        remember(verifier.catalog, verifier.cache, record)
    return record


def combine(parts: Sequence[PreciseMeasurement], part: tuple[int, int]) -> PreciseMeasurement:
    """One record for runs of one kernel over disjoint inputs."""
    accuracy = joined_accuracy(record.accuracy for record in parts if record.accuracy)
    counts = "inputs", "limits", "checked"
    return parts[0].model_copy(
        update={
            **{name: sum(getattr(record, name) for record in parts) for name in counts},
            "passed": all(record.passed for record in parts),
            "breaches": joined_breaches(b for record in parts for b in record.breaches),
            "accuracy": accuracy.model_copy(update={"exhaustive": part == (1, 1)}),
            "part": part,
            "exhaustive": part == (1, 1),
        }
    )


def _run(task: _Task) -> PreciseMeasurement:
    cell, sampled, total = task.job.cell, task.sampled, len(task.blocks) * _BLOCK
    allow(10 * kernel_time_limit())
    with np.errstate(all="ignore"):
        x, got, estimated, missed = map(np.hstack, zip(*_picks(task), strict=True))
    allow()
    standard = Standard(cell.entry, inputs_at(F32, (x,), cell.entry.signature(cell.kernel)), None)
    breaches = tuple(standard.breaches(got))
    gaps = np.abs(errors_in_ulp(got, standard.exact) - estimated)
    if not breaches and len(off := np.flatnonzero((gaps > _AGREEMENT) | missed)):
        raise OpatlasError(
            f"near x = {show(x[off[0]], F32)} the precise term in f64 is too far from the exact "
            "value to stand in for it; rewrite the term so that it does not cancel there"
        )
    assert sampled.accuracy is not None
    found = standard.errors.accuracy(got)
    figures = "error_ulp", "worst", "non_finite", "first_non_finite", "undefined", "undecided"
    own = {"inputs": total, **{name: getattr(found, name) for name in figures}}
    return cell.record(
        Status.MEASURED,
        provenance=provenance(runner_for(cell.backend_id).toolchain),
        passed=not breaches,
        breaches=breaches,
        inputs=total,
        limits=standard.limit_count,
        accuracy=sampled.accuracy.model_copy(update=own),
        truth=Truth.PYTORCH_F64,
        checked=len(x),
    )


def _picks(task: _Task) -> Iterator[tuple[Array, Array, Array, Array]]:
    """For each block, what the oracle is to judge: inputs, results and errors by the f64 value.

    The last array marks a block that has more doubtful inputs than those.
    """
    cell = task.job.cell
    subject = subject_of(built(cell.backend_id, task.job.source), cell)
    x, got = (aligned(_BLOCK, np.dtype(np.uint32)) for _ in range(2))
    x[:] = np.arange(task.blocks.start * _BLOCK, (task.blocks.start + 1) * _BLOCK)
    value, errors, rounded = _in_f64(cell.entry), np.empty(_BLOCK), np.empty(_BLOCK, np.float32)
    pieces = [slice(start, start + _PIECE) for start in range(0, _BLOCK, _PIECE)]
    for block in task.blocks:
        # The guards were checked on the sample. An unwritten result would be far off.
        got ^= np.uint32(0x40000000)
        subject.call([Pointer(x), Pointer(got)], _BLOCK)
        for piece in pieces:
            rounded[piece] = wide = value(x[piece].view(np.float32).astype(np.float64))
            errors[piece] = _errors(got[piece].view(np.float32), wide)
        doubtful = np.flatnonzero(~(errors < 1 - _AGREEMENT))
        if len(doubtful):
            errors[np.isinf(rounded) & (got.view(np.float32) == rounded)] = 0
            doubtful = _unexplained(cell.entry, x, got, np.flatnonzero(~(errors < 1 - _AGREEMENT)))
        spread = scrambled(np.arange(_SPREAD) + block * _SPREAD) % np.uint64(_BLOCK)
        # An infinity is the first value of its block.
        worst = np.fmax(errors, 0).argmax()
        picked = np.unique([0, worst, *spread.astype(int), *doubtful[:_MOST_DOUBTFUL]])
        missed = np.full(len(picked), len(doubtful) > _MOST_DOUBTFUL)
        yield x[picked], got[picked], errors[picked], missed
        x += _BLOCK


def _errors(got: Array, wide: Array) -> Array:
    """In ULP of f32. NaN or inf where either is not finite."""
    binade = np.clip((wide.view(np.uint64) & _EXPONENT).view(np.float64), 2.0**-126, 2.0**127)
    return np.asarray(np.abs(got - wide) / binade * 2.0**F32.mantissa_bits)


def _unexplained(entry: Entry, x: Array, got: Array, rows: Array) -> Array:
    """Without those where the input or the main term is NaN, and the result is PyTorch's."""
    if not len(rows):
        return rows
    inputs = inputs_at(F32, (x[rows],), entry.signature(Kernel.FORWARD))
    no_value = inputs.has_nan | np.isnan(_in_f64(entry, main=True)(*inputs.leaves.values()))
    return np.asarray(
        rows[~(no_value & same_bits(got[rows], Yardstick(entry, inputs).contiguous, F32))]
    )


@functools.lru_cache(2)
def _in_f64(entry: Entry, *, main: bool = False) -> Callable[[Array], Array]:
    """The precise term, with PyTorch's functions in place of the C library's."""
    import torch

    torch.set_num_threads(1)
    (program,) = real_programs(
        entry if main else entry.as_precise(), F32, entry.signature(Kernel.FORWARD)
    )

    def value(x: Array) -> Array:
        values: list[Array] = []
        for step in program.steps:
            args = [values[i] for i in step.args]
            if step.op in ("input", "const"):
                values.append(x if step.op == "input" else np.asarray(step.value))
                continue
            row = PRIMITIVES[step.op]
            if row.kind is Kind.CALL and row.exact.shape is not Shape.STEPS and step.op != "fma":
                values.append(getattr(torch, step.op)(*map(torch.as_tensor, args)).numpy())
            else:
                values.append(row.approximate(np, *args))
        return values[-1] if values[-1].ndim else np.full(len(x), values[-1])

    return value
