"""All 2^32 values of f32 through a precise forward kernel.

The oracle would take hours. An f64 value finds each input's error, and the oracle then judges the
worst inputs, all doubtful ones, and an even spread. There the two must give the same errors.
"""

import functools
from collections.abc import Callable, Iterator, Sequence

import numpy as np

from opatlas.catalog.model import Entry
from opatlas.errors import OpatlasError
from opatlas.expr.evaluate import in_numpy, interpret
from opatlas.expr.lower import Instruction
from opatlas.expr.primitives import PRIMITIVES, Kind, Shape
from opatlas.expr.signature import Kernel
from opatlas.formats.dtypes import F32
from opatlas.formats.noise import scrambled
from opatlas.formats.numerics import Array, same_bits, show
from opatlas.grade.error import errors_in_ulp
from opatlas.grade.precise_truth import held, joined
from opatlas.harness.memory import aligned
from opatlas.measure.plan import PlannedCell
from opatlas.measure.precise.earlier import remember
from opatlas.measure.sweep import SweepShare, run_shard
from opatlas.measure.verify.cell import measured
from opatlas.measure.verify.schedule import Verifier
from opatlas.records.fingerprint import fingerprint
from opatlas.records.measurement import Measurement
from opatlas.records.precise import ErrorBasis, PreciseMeasurement
from opatlas.runtime.jobs import ResultStore
from opatlas.runtime.runner import Pointer
from opatlas.runtime.worker import allow, kernel_time_limit
from opatlas.samples.elements import inputs_at
from opatlas.samples.every_f32 import BLOCK
from opatlas.truth.exact.meaning import real_programs
from opatlas.truth.yardstick import Yardstick

_PIECE = 1 << 14  # its f64 temporaries stay in the cache
_SPREAD = 16
_MOST_DOUBTFUL = 256
"""In each block: how many inputs the oracle gets at random, and at most for being doubtful."""
_AGREEMENT = 2.0**-8
"""In ULP of f32: how far the f64 value may be from the exact one."""
_EXPONENT = np.uint64(0x7FF << 52)


def sweep_precise(verifier: Verifier, cell: PlannedCell, shard: tuple[int, int]) -> Measurement:
    """Finished tasks are cached, so a run that is stopped goes on later."""
    key = verifier.run_key(cell)
    store = ResultStore[SweepShare](
        verifier.cache, "precise-sweeps", lambda s: fingerprint(key, s.blocks), PreciseMeasurement
    )
    record = run_shard(verifier, cell, shard, _run, combine, store)
    # A pass of one shard says nothing of the others.
    if isinstance(record, PreciseMeasurement) and record.breaches:
        remember(verifier.catalog, verifier.cache, record)
    return record


def combine(parts: Sequence[PreciseMeasurement], part: tuple[int, int]) -> PreciseMeasurement:
    """One record for runs of one kernel over disjoint inputs."""
    fields, whole = joined(list(map(vars, parts))), {"exhaustive": part == (1, 1)}
    fields["accuracy"] = fields["accuracy"].model_copy(update=whole)
    checked = sum(record.checked for record in parts)
    return parts[0].model_copy(update=fields | whole | {"part": part, "checked": checked})


def _run(task: SweepShare) -> Measurement:
    cell, sampled, total = task.cell, task.sampled, len(task.blocks) * BLOCK
    allow(10 * kernel_time_limit())
    with np.errstate(all="ignore"):
        x, got, estimated, missed = map(np.hstack, zip(*_picks(task), strict=True))
    allow()
    yardstick = Yardstick(cell.entry, inputs_at(F32, (x,), cell.entry.signature(cell.kernel)))
    fields = held(yardstick, got)
    assert yardstick.exact is not None and sampled.accuracy is not None
    gaps = np.abs(errors_in_ulp(got, yardstick.exact) - estimated)
    if fields["passed"] and len(off := np.flatnonzero((gaps > _AGREEMENT) | missed)):
        raise OpatlasError(
            f"near x = {show(x[off[0]], F32)} the precise term in f64 is too far from the exact "
            "value to stand in for it; rewrite the term so that it does not cancel there"
        )
    figures = "error_ulp", "worst", "non_finite", "first_non_finite", "undefined", "undecided"
    own = {"inputs": total, **{name: getattr(fields["accuracy"], name) for name in figures}}
    fields |= {"inputs": total, "accuracy": sampled.accuracy.model_copy(update=own)}
    return measured(task, **fields, truth=ErrorBasis.PYTORCH_F64, checked=len(x))


def _picks(task: SweepShare) -> Iterator[tuple[Array, Array, Array, Array]]:
    """For each block, what the oracle is to judge: inputs, results and errors by the f64 value.

    The last array marks a block that has more doubtful inputs than those.
    """
    cell = task.cell
    subject = cell.built_in(task.module)
    got = aligned(BLOCK, np.dtype(np.uint32))
    value, errors, rounded = _in_f64(cell.entry), np.empty(BLOCK), np.empty(BLOCK, np.float32)
    pieces = [slice(start, start + _PIECE) for start in range(0, BLOCK, _PIECE)]
    for block, x in task.inputs():
        # The guards were checked on the sample. An unwritten result would be far off.
        got ^= np.uint32(0x40000000)
        subject.call([Pointer(x), Pointer(got)], BLOCK)
        for piece in pieces:
            rounded[piece] = wide = value(x[piece].view(np.float32).astype(np.float64))
            errors[piece] = _errors(got[piece].view(np.float32), wide)
        doubtful = np.flatnonzero(~(errors < 1 - _AGREEMENT))
        if len(doubtful):
            errors[np.isinf(rounded) & (got.view(np.float32) == rounded)] = 0
            doubtful = _unexplained(cell.entry, x, got, np.flatnonzero(~(errors < 1 - _AGREEMENT)))
        spread = scrambled(np.arange(_SPREAD) + block * _SPREAD) % np.uint64(BLOCK)
        # An infinity is the first value of its block.
        worst = np.fmax(errors, 0).argmax()
        picked = np.unique([0, worst, *spread.astype(int), *doubtful[:_MOST_DOUBTFUL]])
        missed = np.full(len(picked), len(doubtful) > _MOST_DOUBTFUL)
        yield x[picked], got[picked], errors[picked], missed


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
    signature = entry.signature(Kernel.FORWARD)
    (program,) = real_programs(entry if main else entry.as_precise(), F32, signature)

    def compute(step: Instruction, *args: Array) -> Array:
        row = PRIMITIVES[step.op]
        if row.kind is Kind.CALL and row.exact.shape is not Shape.STEPS and step.op != "fma":
            return np.asarray(getattr(torch, step.op)(*map(torch.as_tensor, args)))
        return in_numpy(step, *args)

    return lambda x: interpret(program, {signature.inputs[0].leaf: x}, compute)[0]
