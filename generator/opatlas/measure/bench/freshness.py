"""Whether a saved benchmark still speaks of today's kernel."""

from collections.abc import Iterable, Sequence

from opatlas.catalog.model import Entry
from opatlas.emit.registry import BACKENDS, Backend
from opatlas.formats.dtypes import DTYPES, DType
from opatlas.grouping import grouped
from opatlas.listings import why_unsupported
from opatlas.measure.bench.disturbance import with_disturbances
from opatlas.measure.plan import listing_fingerprint
from opatlas.measure.precise.plan import has_precise, precise_fingerprint
from opatlas.records.fingerprint import fingerprint
from opatlas.records.throughput import Throughput

METHOD_VERSION = 1
"""Raising it makes all saved benchmarks stale."""


def bench_fingerprint(
    entry: Entry, backend: Backend, dtype: DType, *, precise: bool = False
) -> str:
    """With the reference, which is what the ratio to PyTorch is a ratio to."""
    code = (precise_fingerprint if precise else listing_fingerprint)(entry, backend, dtype)
    return fingerprint(code, entry.reference, METHOD_VERSION)


def marked(rows: Iterable[Throughput], entries: Sequence[Entry]) -> tuple[Throughput, ...]:
    """The rows, each with `stale` and `disturbed` set as they should be."""
    by_id = {entry.id: entry for entry in entries}

    def is_stale(row: Throughput) -> bool:
        entry, backend, dtype = by_id[row.op], BACKENDS[row.backend], DTYPES[row.dtype]
        if why_unsupported(entry, dtype, row.kernel):
            return True
        if row.precise and not has_precise(entry, backend, dtype):
            return True
        return row.fingerprint != bench_fingerprint(entry, backend, dtype, precise=row.precise)

    known = [r for r in rows if r.op in by_id and r.backend in BACKENDS and r.dtype in DTYPES]
    # The precise, the backward and the forward kernels are timed in runs of their own.
    runs = grouped(known, lambda row: row.precise or row.kernel).values()
    judged = (row for own in runs for row in with_disturbances(own))
    return tuple(row.model_copy(update={"stale": is_stale(row)}) for row in judged)
