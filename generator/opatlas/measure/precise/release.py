"""Whether `emit` may give out a precise listing, and what its header must say. Nothing is run."""

from collections.abc import Sequence

from opatlas.catalog.model import Catalog, Entry
from opatlas.emit.registry import Backend
from opatlas.emit.spec import Caveat
from opatlas.errors import OpatlasError
from opatlas.expr.signature import Kernel
from opatlas.formats.dtypes import DType
from opatlas.measure.entry.schedule import known_check
from opatlas.measure.plan import plan
from opatlas.measure.precise.earlier import last_records
from opatlas.records.cache import Cache
from opatlas.records.fresh import Fresh
from opatlas.records.measurement import Flavour
from opatlas.records.precise import PreciseMeasurement
from opatlas.records.saved import load_saved
from opatlas.words.failures import cell_failure, entry_failures


def recorded_caveats(
    catalog: Catalog, entry: Entry, backend: Backend, dtype: DType, cache: Cache
) -> frozenset[Caveat]:
    """Raises OpatlasError if the entry or this listing failed, or its terms on any backend."""
    if not (planned := list(plan(catalog, [entry], dtypes=[dtype], flavour=Flavour.PRECISE))):
        return frozenset()  # asking for the listing then says why there is none
    saved = load_saved(catalog.root, [entry.id])
    check = known_check(entry, cache, saved.entry_checks)
    if check and check.failed:
        raise _refusal(entry, "the entry fails its own checks", list(entry_failures(check)))
    fresh = Fresh([*last_records(catalog, cache, planned), *saved.precise]).of(*planned)
    if failed := [r for r in fresh if r.breaches or (r.failed and r.backend == backend.id)]:
        raise _refusal(entry, f"they failed in {dtype}", _failure(failed, backend))
    kernels = {cell.kernel for cell in planned if cell.subject == backend.id}
    return frozenset(_caveats(backend, kernels, fresh, check is not None))


def _caveats(
    backend: Backend, kernels: set[Kernel], fresh: Sequence[PreciseMeasurement], checked: bool
) -> set[Caveat]:
    """Without a check of the entry, a pass shows only that the kernels compute its term."""
    lacking = {record.kernel for record in fresh if record.lack}
    caveats = {Caveat.NO_DERIVATIVE} if Kernel.BACKWARD in lacking else set()
    due, passed = kernels - lacking, [record for record in fresh if record.passed]
    here = {record.kernel for record in passed if record.backend == backend.id}
    elsewhere = {record.kernel for record in passed if record.backend != backend.id}
    if not (due and (due <= here or due <= elsewhere)):
        return caveats | {Caveat.PRECISE_UNCHECKED}
    if not due <= here:
        caveats.add(Caveat.PRECISE_ELSEWHERE)
    return caveats if checked else caveats | {Caveat.ENTRY_UNCHECKED}


def _failure(failed: Sequence[PreciseMeasurement], backend: Backend) -> list[str]:
    """The most telling one, and the way out."""
    record = min(failed, key=lambda record: (not record.breaches, record.backend != backend.id))
    again = f"opatlas verify --precise {record.op} --backend {record.backend} --save"
    mend = "give the entry better terms under `precise`" if record.breaches else "mend the cause"
    same = [f"{backend.id} computes the same terms"] * (record.backend != backend.id)
    ordinary = "or leave out --precise for the ordinary kernels"
    return [cell_failure(record), *same, f"{mend} and run `{again}`, {ordinary}"]


def _refusal(entry: Entry, why: str, details: Sequence[str]) -> OpatlasError:
    first = f"{entry.path}: the precise kernels of {entry.id} are withheld, as {why}"
    return OpatlasError("\n  ".join([first, *details]))
