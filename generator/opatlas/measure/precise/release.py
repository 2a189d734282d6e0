"""Whether `emit` may give out a precise listing, and what its header must say. Nothing is run."""

from collections.abc import Sequence

from opatlas.catalog.model import Catalog, Entry
from opatlas.emit.registry import Backend
from opatlas.emit.spec import Caveat
from opatlas.errors import OpatlasError
from opatlas.formats.dtypes import DType
from opatlas.listings import precise_caveats
from opatlas.measure.precise.earlier import earlier_records
from opatlas.measure.precise.plan import plan_precise
from opatlas.records.cache import Cache
from opatlas.records.precise import PreciseMeasurement


def recorded_caveats(
    catalog: Catalog, entry: Entry, backend: Backend, dtype: DType, cache: Cache
) -> frozenset[Caveat]:
    """Raises OpatlasError if it failed here, or if its term broke the rule on any backend."""
    planned = list(plan_precise([entry], dtypes=[dtype]))
    now = {cell.key: cell.fingerprint for cell in planned}
    earlier = earlier_records(catalog, cache, planned)
    fresh = [record for record in earlier if record.fingerprint == now.get(record.key)]
    if failed := [r for r in fresh if r.breaches or (r.failed and r.backend == backend.id)]:
        raise OpatlasError(_refusal(entry, backend, failed))
    kernels = [key.kernel for key in now if key.backend == backend.id]
    return precise_caveats(backend, kernels, fresh)


def _refusal(entry: Entry, backend: Backend, failed: Sequence[PreciseMeasurement]) -> str:
    record = min(failed, key=lambda record: (not record.breaches, record.backend != backend.id))
    again = f"opatlas verify --precise {entry.id} --backend {record.backend} --dtype {record.dtype}"
    lines = [
        f"{entry.path}: the precise {record.dtype} kernels of {entry.id} failed, so they are not given out"
    ]
    lines.append(record.failure)
    if record.backend != backend.id:
        lines.append(f"{backend.id} computes the same terms")
    mend = (
        f"mend the terms under `precise` and run `{again}`"
        if record.breaches
        else f"run `{again} --save` again"
    )
    return "\n  ".join([*lines, f"{mend}, or leave out --precise for the ordinary kernels"])
