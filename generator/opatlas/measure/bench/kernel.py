"""What a benchmark's worker does: check a kernel's output, then time it."""

import functools
import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from opatlas.emit.registry import BACKENDS
from opatlas.emit.spec import OpSpec
from opatlas.errors import OpatlasError
from opatlas.expr.packing import packed, unpacked
from opatlas.expr.signature import Extent, Kernel, Signature
from opatlas.expr.term import VAR
from opatlas.formats.dtypes import DType
from opatlas.formats.numerics import Array, bits_type, decode, encode
from opatlas.grade.truth import Truth
from opatlas.harness.memory import aligned
from opatlas.measure.bench.disturbance import unsteady
from opatlas.measure.bench.pytorch import pytorch_timer
from opatlas.measure.bench.timing import time_in_turns
from opatlas.measure.bench.workload import COLS, PATTERN, elements, pattern
from opatlas.measure.plan import PlannedCell
from opatlas.measure.task import Task, provenance
from opatlas.records.fingerprint import fingerprint
from opatlas.records.measurement import Flavour
from opatlas.records.throughput import SHORT_COLS, Peer, Regime, Throughput
from opatlas.records.tiers import Tier
from opatlas.runtime.runner import (
    KernelCall,
    Launch,
    Module,
    Pointer,
    Runner,
    Toolchain,
    runner_for,
)
from opatlas.runtime.worker import allow, kernel_time_limit
from opatlas.samples.batch import Batch
from opatlas.truth.pytorch import NoSuchReferenceError
from opatlas.words.failures import mismatch

METHOD_VERSION = 1
"""Raising it makes all saved benchmarks stale."""


@dataclass(frozen=True)
class Benchmark(Task):
    cell: PlannedCell
    regimes: tuple[Regime, ...]

    @classmethod
    def of(
        cls,
        cell: PlannedCell,
        toolchain: Toolchain | None = None,
        regimes: Sequence[Regime] = tuple(Regime),
    ) -> "Benchmark":
        """Its fingerprint has the reference, which is what the ratio to PyTorch is a ratio to."""
        key = *cell.key, cell.model.flavour is Flavour.PRECISE
        code = fingerprint(cell.code, cell.entry.reference, METHOD_VERSION)
        where = cell.subject
        return cls(
            cell, tuple(regimes), key=key, fingerprint=code, subject=where, toolchain=toolchain
        )

    @property
    def precise(self) -> bool:
        return self.cell.model.flavour is Flavour.PRECISE

    def records(self, result: list[Throughput]) -> list[Throughput]:
        return result

    def __str__(self) -> str:
        *listing, kernel = self.cell.key
        return " ".join(listing + ["precise"] * self.precise + [kernel] * (kernel != "forward"))


def measure(task: Benchmark) -> list[Throughput]:
    """One row for each regime and one for short rows, or none without a reference for it."""
    cell = task.cell
    built = functools.cache(lambda: runner_for(task.subject).build([cell.listing]))
    rows = _timed(task, built, task.regimes, COLS)
    # On short rows a kernel pays for what it does once a row, which the memory does not change.
    if cell.kernel is Kernel.FORWARD and any(r.cols and r.regime is Regime.CACHE for r in rows):
        rows += _timed(task, built, [Regime.CACHE], SHORT_COLS)
    return rows


def _timed(
    task: Benchmark, built: Callable[[], Module], regimes: Sequence[Regime], cols: int
) -> list[Throughput]:
    cell = task.cell
    entry, dtype, kernel, truth = cell.entry, cell.dtype, cell.kernel, cell.truth
    signature, block = entry.signature(kernel), pattern(entry, dtype, kernel, cols)
    try:
        expected = truth.answers(block)
    except NoSuchReferenceError:
        return []
    runner, module = runner_for(task.subject), built()
    toolchain, rows = runner.toolchain, []
    # The top exponent bit flipped: a poison that is wrong at every position.
    poison = {
        arg.name: expected[arg.name] ^ expected[arg.name].dtype.type(top)
        for arg in signature.results
        for top in [(arg.dtype or dtype).sign_mask >> 1]
    }
    memory = packed(signature, poison | block.named)
    scalars = [*decode(encode(block.scalars, dtype.compute), dtype.compute)]

    def ran(repeats: int) -> tuple[Launch, KernelCall, dict[str, Array]]:
        """On the pattern, so many times over."""
        arrays = {
            arg.name: _repeated(memory[arg.name], 1 if arg.extent is Extent.COLUMN else repeats)
            for arg in signature.arrays
        }
        sizes = signature.size_values((repeats * len(block), *block.sizes[1:]))
        pointers = [Pointer(array.ravel()) for array in arrays.values()]
        per_thread = runner.fastest_per_thread(dtype.size)
        call = KernelCall.of(
            cell.symbol, signature, pointers, sizes, scalars, per_thread=per_thread
        )
        launch = module.bind(call)
        allow(kernel_time_limit())
        launch.run()
        allow()
        launch.fetch()
        return launch, call, arrays

    # A sum over the rows is graded on the pattern alone.
    summed = [arg.name for arg in signature.results if arg.extent is Extent.COLUMN]
    sums = {name: array for name, array in ran(1)[2].items() if name in summed} if summed else {}
    for regime in regimes:
        repeats = elements(toolchain, dtype, regime, signature.streams) // PATTERN
        n = repeats * math.prod(block.sizes[:2])
        launch, call, arrays = ran(repeats)
        _check(arrays | sums, memory, truth, block)
        copier = launch if _can_copy(signature) else _copier(runner, task.subject, dtype, n)
        timers = {"kernel": launch.run, Peer.COPY: copier.copy}
        read = [arrays[arg.name] for arg in signature.arrays if not arg.is_written]
        rival = pytorch_timer(entry, signature, read, dtype, toolchain)
        times = time_in_turns({**timers, Peer.TORCH: rival} if rival else timers)
        seconds = times["kernel"].median
        # The columns are read again for each row, from the cache, and do not count as traffic.
        moved = (arrays[arg.name] for arg in signature.arrays if arg.extent is not Extent.COLUMN)
        traffic = sum(array.nbytes for array in moved)
        rate = traffic / seconds
        peak = toolchain.peak_bytes_per_s if regime is Regime.DRAM else None
        rows.append(
            Throughput(
                **cell.key._asdict(),
                precise=task.precise,
                regime=regime,
                fingerprint=task.fingerprint,
                provenance=provenance(toolchain),
                elements=n,
                cols=call.cols,
                gb_per_s=_rounded(rate / 1e9),
                gel_per_s=_rounded(n / seconds / 1e9),
                element_bytes=_rounded(traffic / n) if traffic % (n * dtype.size) else None,
                spread=round(times["kernel"].spread, 4),
                vs_copy=_rounded(rate / (2 * n * dtype.size / times[Peer.COPY].median)),
                vs_torch=_rounded(times[Peer.TORCH].median / seconds) if rival else None,
                peak_share=_rounded(rate / peak) if peak else None,
                disturbed=unsteady(times),
            )
        )
    return rows


def _repeated(block: Array, repeats: int) -> Array:
    array = aligned(repeats * block.size, block.dtype)
    array.reshape(repeats, -1)[:] = block.ravel()
    return array.reshape(-1, *block.shape[1:])


def _can_copy(signature: Signature) -> bool:
    """A launch copies its first array to its last, which must then be of the usual size."""
    ends = signature.arrays[0], signature.arrays[-1]
    return all(arg.extent is Extent.ELEMENT and not arg.dtype for arg in ends)


def _copier(runner: Runner, backend_id: str, dtype: DType, n: int) -> Launch:
    """One that can: of a kernel that gives its input back."""
    signature = Signature(Kernel.FORWARD)
    op = OpSpec("copy", signature, dict.fromkeys((Kernel.FORWARD, Kernel.INPLACE), (VAR,)))
    module = runner.build([BACKENDS[backend_id].emitter.listing(op, dtype)])
    pointers = [Pointer(_repeated(np.ones(1, bits_type(dtype)), n)) for _ in signature.arrays]
    return module.bind(KernelCall.of(Kernel.FORWARD.symbol(op.id, dtype), signature, pointers, [n]))


def _check(
    arrays: Mapping[str, Array], memory: Mapping[str, Array], truth: Truth[Any], block: Batch
) -> None:
    """`memory` has the arrays of a call on the pattern alone."""
    written = (arg.name for arg in block.signature.arrays if arg.is_written)
    repeats = {name: arrays[name].reshape(-1, memory[name].size) for name in written}
    first = {name: array[0] for name, array in repeats.items()}
    result = truth.grade(block, unpacked(block.signature, first, block.dtype, block.sizes))
    if result.tier is Tier.MISMATCH and result.example:
        wrong = mismatch(result.example, truth.kernel, of_cast=bool(truth.entry.cast_to))
        raise OpatlasError(f"not timed, as its output is wrong: {wrong}")
    if not all((array == array[0]).all() for array in repeats.values()):
        raise OpatlasError("not timed, as equal inputs gave different outputs")


def _rounded(value: float) -> float:
    return float(f"{value:.4g}")
