"""From entries to listings: where the catalog meets the backends."""

import contextlib
import functools
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from opatlas.catalog.model import Catalog, Entry
from opatlas.emit.combine import STEM, combine
from opatlas.emit.registry import BACKENDS, Backend
from opatlas.emit.rendering import listed
from opatlas.emit.spec import Caveat, OpSpec
from opatlas.errors import UsageError
from opatlas.expr.lower import lower
from opatlas.expr.signature import Kernel
from opatlas.expr.term import with_scalars
from opatlas.formats.dtypes import BF16, F16, F32, DType
from opatlas.records.entry_cache import cached_by_entry
from opatlas.unsupported import Obstacle, Unsupported, UnsupportedError
from opatlas.words.unsupported import reason

PRECISE_DTYPES = (F32, F16, BF16)
_KEPT = 16384  # a build asks for each listing twice: to fingerprint it, and to show it


@dataclass(frozen=True)
class Listing:
    filename: str
    source: str


@functools.lru_cache(_KEPT)
def op_spec(entry: Entry, caveats: frozenset[Caveat] = frozenset()) -> OpSpec:
    """`caveats` adds to those that follow from the entry itself. They change only comments."""
    if entry.reference is None and not entry.block:
        caveats |= {Caveat.NO_REFERENCE}
    params = "".join(f"\nwith {name} = {value!r}" for name, value in entry.constants.items())
    formulation = entry.op_expr.text.strip() + params
    results = {k: entry.results(entry.signature(k)) for k in entry.kernels if entry.offers(k)}
    return OpSpec(
        entry.id,
        entry.signature(entry.kernels[0]),
        {kernel: tuple(with_scalars(terms, entry.scalars)) for kernel, terms in results.items()},
        entry.title,
        formulation,
        entry.reference,
        tuple(entry.params.items()),
        caveats,
    )


@functools.lru_cache(_KEPT)
def precise_spec(entry: Entry, caveats: frozenset[Caveat] = frozenset()) -> OpSpec:
    """Its id is what the precise kernels' symbols start with."""
    return replace(op_spec(entry.as_precise(), caveats), id=f"{entry.id}_precise", precise=True)


def why_no_precise(entry: Entry, dtype: DType) -> Unsupported | None:
    """Why no backend has a precise listing, if so."""
    if obstacle := entry.signature(Kernel.FORWARD).why_not_precise:
        return Unsupported(obstacle)
    return None if dtype in PRECISE_DTYPES else Unsupported(Obstacle.PRECISE_DTYPE)


@functools.lru_cache(_KEPT)
@cached_by_entry
def why_unsupported(
    entry: Entry, dtype: DType, kernel: Kernel = Kernel.FORWARD
) -> Unsupported | None:
    """Why the term gives no such kernel, if so. The reference may rule out more."""
    if obstacle := entry.signature(kernel).why_not_in(dtype):
        return Unsupported(obstacle)
    if entry.cast_to == dtype:
        return Unsupported(Obstacle.SAME_DTYPE, dtype.name)
    if kernel.is_backward and not dtype.is_float:
        return Unsupported(Obstacle.INTEGER_GRADIENT)
    if kernel in entry.kernels and not entry.offers(kernel):
        return Unsupported(
            Obstacle.NOT_DIFFERENTIABLE if kernel.is_backward else Obstacle.NO_INPLACE
        )
    if not dtype.is_float:
        try:
            lower(entry.term, dtype)
        except UnsupportedError as error:
            return error.why
    return None


@functools.lru_cache(_KEPT)
@cached_by_entry
def why_backend_lacks(entry: Entry, backend: Backend, dtype: DType) -> Unsupported | None:
    """Why this backend has no listing in a dtype that the op has, if so."""
    return backend.why_unsupported(op_spec(entry), dtype, Kernel.FORWARD)


@dataclass(frozen=True)
class ListingRequest:
    """One op in one dtype, as it is asked for."""

    entry: Entry
    dtype: DType
    caveats: frozenset[Caveat] = frozenset()
    precise: bool = False
    kernels: tuple[Kernel, ...] = ()
    """If only some are wanted. Those that the op lacks are passed over."""

    def spec(self, backend: Backend) -> OpSpec:
        """Raises `UsageError`, with the reason, if the backend has no such listing."""
        entry, dtype = self.entry, self.dtype
        if backend.listing is None:
            raise UsageError(f"{backend.id} has only the dispatch kernel; add --dispatch")
        lacks = f"{entry.id} has no {'precise ' * self.precise}{dtype} kernel"
        if why := (why_no_precise if self.precise else why_unsupported)(entry, dtype):
            raise UsageError(f"{lacks}: {reason(why)}")
        op = (precise_spec if self.precise else op_spec)(entry, self.caveats)
        if why := backend.why_unsupported(op, dtype, Kernel.FORWARD):
            raise UsageError(f"{lacks} in {backend.id}: {reason(why)}")
        if not self.kernels:
            return op
        if not set(has := op.kernels(dtype)) & set(self.kernels):
            asked = " or ".join(self.kernels)
            raise UsageError(f"{entry.id} has no {asked} kernel in {dtype}; it has {listed(has)}")
        return replace(op, only=self.kernels)


def listing_of(requests: Sequence[ListingRequest], backend: Backend) -> Listing:
    """One file, with each helper once."""
    parts = [(request.spec(backend), request.dtype) for request in requests]
    if len(parts) == 1:
        ((op, dtype),) = parts
        return Listing(f"{op.id}_{dtype}.{backend.extension}", backend.emitter.listing(op, dtype))
    if not backend.combines:
        others = ", ".join(b.id for b in BACKENDS.values() if b.combines)
        raise UsageError(f"{backend.id} takes one op in one dtype; these take several: {others}")
    return Listing(f"{STEM}.{backend.extension}", combine(backend, parts))


def prototypes_of(requests: Sequence[ListingRequest], backend: Backend) -> str:
    """The header file for `listing_of` them."""
    assert backend.prototypes
    return backend.prototypes([(request.spec(backend), request.dtype) for request in requests])


@functools.lru_cache(_KEPT)
@cached_by_entry
def _alone(
    entry: Entry, backend: Backend, dtype: DType, caveats: frozenset[Caveat], *, precise: bool
) -> Listing:
    return listing_of([ListingRequest(entry, dtype, caveats, precise)], backend)


def listing(
    entry: Entry, backend: Backend, dtype: DType, caveats: frozenset[Caveat] = frozenset()
) -> Listing:
    return _alone(entry, backend, dtype, caveats, precise=False)


def precise_listing(
    entry: Entry, backend: Backend, dtype: DType, caveats: frozenset[Caveat] = frozenset()
) -> Listing:
    return _alone(entry, backend, dtype, caveats, precise=True)


@contextlib.contextmanager
def _refusing() -> Iterator[None]:
    """For text that is emitted without asking first whether the language can spell it."""
    try:
        yield
    except UnsupportedError as error:
        raise UsageError(reason(error.why)) from None


@_refusing()
def dispatch_listing(
    catalog: Catalog, backend: Backend, entries: Sequence[Entry] | None = None
) -> Listing:
    """The dispatch kernel for some entries, or for all. Only ops with one input have a case."""
    if backend.dispatch is None:
        others = ", ".join(b.id for b in BACKENDS.values() if b.dispatch)
        raise UsageError(f"{backend.id} has no dispatch kernel; these have one: {others}")
    chosen = {entry.id: entry for entry in entries or catalog.entries}
    cases = {n: op_spec(chosen[op]) for op, n in catalog.dispatch_ids.items() if op in chosen}
    return Listing(f"unary.{backend.extension}", backend.dispatch(cases))


@_refusing()
def emitted_block(entry: Entry) -> dict[str, str]:
    """What `opatlas sync` writes under `emitted`. Only a plain op has one function to show."""
    if not entry.signature(Kernel.FORWARD).is_plain:
        return {}
    backends = (b for b in BACKENDS.values() if b.listing and b.in_entries)
    return {b.id: b.emitter.scalar(op_spec(entry)) for b in backends}
