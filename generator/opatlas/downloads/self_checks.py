"""The cases of the self-checking programs: some of `verify`'s inputs, with PyTorch's answers."""

from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from opatlas.catalog.model import Entry
from opatlas.downloads.caveats import derivative_caveats
from opatlas.emit.registry import BACKENDS, Backend
from opatlas.emit.self_check import Expected
from opatlas.emit.spec import Caveat
from opatlas.errors import OpatlasError, UsageError
from opatlas.formats.dtypes import DType
from opatlas.formats.numerics import Array, bits_type, encode, is_nan, same_bits
from opatlas.grade.agreement import tolerated
from opatlas.listings import listing, op_spec
from opatlas.records.cache import Cache
from opatlas.records.entry_cache import cached_by_entry
from opatlas.records.fingerprint import fingerprint, reference_parts
from opatlas.records.tiers import BRONZE, silver_ulps
from opatlas.runtime.jobs import ResultStore, run_jobs
from opatlas.runtime.worker import Failure
from opatlas.samples.elements import Inputs
from opatlas.samples.notable import notable_inputs
from opatlas.truth.exact.oracle import has_oracle
from opatlas.truth.pytorch import NoSuchReferenceError, pytorch_description, why_no_reference
from opatlas.truth.yardstick import Yardstick

_Job = tuple[Entry, Inputs]


def self_check_program(
    entry: Entry,
    backend: Backend,
    dtype: DType,
    cache: Cache,
    caveats: frozenset[Caveat] = frozenset(),
) -> str:
    if backend.self_check is None:
        others = " and ".join(b.id for b in BACKENDS.values() if b.self_check)
        raise UsageError(f"{backend.id} has no self-checking program; {others} have one")
    listing(entry, backend, dtype)  # refuses a dtype that the term does not have
    if reason := why_no_reference(entry):
        raise OpatlasError(f"--standalone embeds PyTorch's results for {entry.id}, but {reason}")
    ((_, expected),) = _expected([(entry, notable_inputs(entry, dtype))], cache)
    if isinstance(expected, Failure):
        if expected.error is NoSuchReferenceError:
            raise UsageError(f"{entry.id} has no {dtype} kernel: {expected.reason}")
        raise OpatlasError(expected.reason)
    return _program(entry, backend, dtype, caveats, expected)


def self_check_programs(
    entries: Sequence[Entry], dtypes: Sequence[DType], cache: Cache
) -> dict[tuple[str, str, str], str]:
    """By (op, backend, dtype), for float dtypes. One whose reference gives nothing is left out."""
    checkable = [entry for entry in entries if not why_no_reference(entry)]
    jobs = [(e, notable_inputs(e, dtype)) for e in checkable for dtype in dtypes]
    caveats = derivative_caveats(checkable, cache)
    programs = {}
    for (entry, inputs), expected in _expected(jobs, cache):
        dtype = inputs.dtype
        for backend in BACKENDS.values():
            if backend.self_check and isinstance(expected, Expected):
                text = _program(entry, backend, dtype, caveats[entry.id], expected)
                programs[entry.id, backend.id, dtype.name] = text
    return programs


@cached_by_entry
def _program(
    entry: Entry, backend: Backend, dtype: DType, caveats: frozenset[Caveat], expected: Expected
) -> str:
    return backend.emitter.self_check(op_spec(entry, caveats), dtype, expected)


def _expected(jobs: Iterable[_Job], cache: Cache) -> Iterator[tuple[_Job, Expected | Failure]]:
    store = ResultStore(cache, "self-checks", _cache_key)
    for job, result in run_jobs(_answers, jobs, store=store, workers=1):
        yield job, result if isinstance(result, Failure) else _tabulate(job[1], result)


def _cache_key(job: _Job) -> str:
    entry, inputs = job
    reference = (*reference_parts(entry), entry.op_expr.text)
    return fingerprint(reference, inputs.fingerprint, pytorch_description(), has_oracle())


def _answers(job: _Job) -> bytes:
    """Rows of bits: PyTorch's three answers, the true one, and the ends of each excused range."""
    yardstick = Yardstick(*job)
    answers = *yardstick.every_answer, yardstick.true_answer
    return np.stack([*answers, *_excused_ranges(yardstick)]).tobytes()


def _excused_ranges(yardstick: Yardstick) -> Iterator[Array]:
    """The ends of the range around the f64 answer; then of NaN and each infinity, each alone.

    Where nothing is excused, both ends are the f64 answer.
    """
    dtype, answer = yardstick.inputs.dtype, yardstick.from_f64
    if not dtype.is_float:
        return
    rows = np.flatnonzero(yardstick.excuses(answer) & ~is_nan(answer, dtype))
    for side in (-1, 1):
        end = answer.copy()
        if len(rows):
            end[rows] = _last_excused(yardstick[rows], answer[rows], side)
        yield end
    for value in (np.nan, -np.inf, np.inf):
        alone = encode(np.full(len(answer), value), dtype)
        yield from [np.where(yardstick.excuses(alone), alone, answer)] * 2


def _last_excused(yardstick: Yardstick, start: Array, side: int) -> Array:
    """By bisection over the floats in order, from `start` towards the infinity on that side."""
    dtype = yardstick.inputs.dtype
    sign, largest = dtype.sign_mask, dtype.max_finite_bits + (not dtype.saturates)

    def bits_at(places: Array) -> Array:
        return np.where(places < 0, sign - places, places).astype(start.dtype)

    inside = np.array([sign - b if b & sign else b for b in start.tolist()], object)
    outside = np.full(len(start), side * (largest + 1), object)
    while (unsettled := abs(outside - inside) > 1).any():
        middle = np.where(unsettled, (inside + outside) // 2, inside)
        excused = yardstick.excuses(bits_at(middle))
        inside, outside = np.where(excused, middle, inside), np.where(excused, outside, middle)
    return bits_at(inside)


def _tabulate(inputs: Inputs, answers: bytes) -> Expected:
    dtype = inputs.dtype
    rows = np.frombuffer(answers, bits_type(dtype)).reshape(-1, len(inputs))
    contiguous, *others = rows[:4]
    ranges = {
        (int(at), int(low[at]), int(high[at]))
        for low, high in zip(rows[4::2], rows[5::2], strict=True)
        for at in np.flatnonzero(~tolerated(low, rows[2], dtype) | ~tolerated(high, rows[2], dtype))
    }
    alternatives = {
        (int(at), int(other[at]))
        for other in others
        for at in np.flatnonzero(~same_bits(other, contiguous, dtype))
    }
    return Expected(
        source=pytorch_description() or "",
        cases=tuple(zip(*(array.tolist() for array in (*inputs.arrays, contiguous)), strict=True)),
        alternatives=tuple(sorted(alternatives)),
        ranges=tuple(sorted(ranges)),
        ulps=silver_ulps(dtype),
        tolerance=BRONZE.get(dtype),
    )
