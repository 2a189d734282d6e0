"""The planner: which cells and comparisons there are, and the fingerprint of what each tests."""

import functools
import itertools
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any, ClassVar, Generic, Self, TypeVar

from opatlas.catalog.compared import as_compared
from opatlas.catalog.frameworks.onnx_text import opset
from opatlas.catalog.frameworks.registry import FRAMEWORKS, PYTORCH, Framework
from opatlas.catalog.frameworks.spelling import FrameworkSpelling
from opatlas.catalog.model import Catalog, Entry
from opatlas.emit.registry import BACKENDS, Backend
from opatlas.errors import UsageError
from opatlas.expr.signature import Kernel
from opatlas.formats.dtypes import BF16, DTYPES, F16, F32, F64, DType
from opatlas.grade.agreement import GRADING_VERSION
from opatlas.grade.precise_truth import PreciseTruth
from opatlas.grade.shapes import truth_for
from opatlas.grade.truth import FailedInputs, FailedRows, Truth
from opatlas.listings import (
    PRECISE_DTYPES,
    dispatch_listing,
    listing,
    precise_listing,
    precise_spec,
    why_backend_lacks,
    why_no_precise,
    why_unsupported,
)
from opatlas.records.fingerprint import fingerprint, reference_parts
from opatlas.records.frameworks import ComparisonKey, FrameworkResult, compared_dtypes
from opatlas.records.measurement import (
    CellKey,
    Flavour,
    Lack,
    Measurement,
    RuntimeMeasurement,
    Status,
)
from opatlas.records.precise import PreciseMeasurement
from opatlas.runtime.runner import Module, Toolchain
from opatlas.subjects.compiled import CompiledKernel
from opatlas.truth.exact.oracle import has_oracle
from opatlas.truth.held_limits import PRECISE_VERSION
from opatlas.truth.pytorch import conventions_tested, why_no_reference
from opatlas.unsupported import Obstacle, Unsupported
from opatlas.words.unsupported import reason

R = TypeVar("R", bound=Measurement | FrameworkResult)

COMPARISON_VERSION = 1
"""Of the way differences are told apart. Raising it makes all saved comparisons stale."""

_NO_ORACLE = (
    "python-flint is missing, and with it the exact values; install opatlas's `verify` extra"
)


@dataclass(frozen=True)
class Planned(ABC, Generic[R]):
    """One kernel of an op in one dtype, as a backend or a framework computes it."""

    model: ClassVar[type[Any]]
    """Of its record."""
    dtypes: ClassVar[Sequence[DType]]

    entry: Entry
    subject: str
    """The backend or framework."""
    dtype: DType
    kernel: Kernel
    fingerprint: str = ""

    @classmethod
    def every(
        cls, entries: Iterable[Entry], subjects: Iterable[str], dtypes: Iterable[DType]
    ) -> Iterator[Self]:
        """Without fingerprints, which take time."""
        wanted = [dtype for dtype in dtypes if dtype in cls.dtypes]
        listed = (cls.listed(entry) for entry in entries if not cls.why_not_offered(entry))
        for entry, subject in itertools.product(listed, subjects):
            for way in cls.ways(entry, subject):
                for dtype, kernel in itertools.product(wanted, entry.kernels):
                    if planned := cls(entry, subject, dtype, kernel, **way).if_due():
                        yield planned

    @staticmethod
    def why_not_offered(entry: Entry) -> str | None:
        return None

    @staticmethod
    def listed(entry: Entry) -> Entry:
        """What a plan for this op has as its `entry`."""
        return entry

    @staticmethod
    @abstractmethod
    def ways(entry: Entry, subject: str) -> Sequence[dict[str, Any]]:
        """For each way in which the subject computes the op, the fields that say which."""

    @abstractmethod
    def if_due(self) -> Self | None:
        """None if this kernel has no record in this dtype."""

    @property
    @abstractmethod
    def key(self) -> CellKey | ComparisonKey: ...

    @abstractmethod
    def depends_on(self) -> tuple[object, ...]:
        """All that could change its record."""

    def fingerprinted(self) -> Self:
        return replace(self, fingerprint=fingerprint(*self.depends_on()))

    @property
    def truth(self) -> Truth[Any]:
        return truth_for(self.entry, self.dtype, self.kernel)

    def record(self, status: Status, **fields: Any) -> R:
        key = self.key._asdict()
        record: R = self.model(**key, fingerprint=self.fingerprint, status=status, **fields)
        return record


@dataclass(frozen=True)
class PlannedCell(Planned[Measurement]):
    """An ordinary one. Each other flavour is a subclass that says how it differs."""

    model: ClassVar[type[Measurement]] = Measurement
    kind: ClassVar[str] = "cells"
    """Its folder in the cache."""
    title: ClassVar[str] = "verifying cells"
    dtypes: ClassVar[Sequence[DType]] = tuple(DTYPES.values())

    unsupported: tuple[Lack, Unsupported] | None = None
    act: int = 0
    earlier_failures: FailedInputs = ()
    """The bits of inputs on which a saved run of this op failed."""
    earlier_rows: FailedRows = ()
    """The same for an op over a row: lengths and kinds."""

    @staticmethod
    def ways(entry: Entry, subject: str) -> Sequence[dict[str, Any]]:
        return [{}] if BACKENDS[subject].listing else []

    def if_due(self) -> Self | None:
        """Only the ordinary flavour has cells for kernels that do not exist."""
        if why := why_unsupported(self.entry, self.dtype, self.kernel):
            lack = Lack.OP
        elif why := why_backend_lacks(self.entry, self.backend, self.dtype):
            lack = Lack.BACKEND
        else:
            return self
        is_shown = self.model.flavour is Flavour.ORDINARY
        return replace(self, unsupported=(lack, why)) if is_shown else None

    @property
    def backend(self) -> Backend:
        return BACKENDS[self.subject]

    @property
    def key(self) -> CellKey:
        """Within its flavour."""
        return CellKey(self.entry.id, self.subject, self.dtype.name, self.kernel)

    @property
    def in_detail(self) -> bool:
        """Whether it has special values and a profile. Other cells' would add little but size."""
        return self.dtype == F32 and self.kernel in (Kernel.FORWARD, Kernel.BACKWARD)

    @property
    def listing(self) -> str:
        return listing(self.entry, self.backend, self.dtype).source

    @property
    def symbol(self) -> str:
        return self.kernel.symbol(self.entry.id, self.dtype)

    def built_in(self, module: Module) -> CompiledKernel:
        return CompiledKernel(module, self.symbol, self.entry.signature(self.kernel), self.act)

    @property
    def code(self) -> str:
        """The fingerprint of its listing's tokens and flags."""
        return module_fingerprint(self.listing, self.backend)

    def depends_on(self) -> tuple[object, ...]:
        return self.code, self.kernel.value, _yardstick(self.entry, self.dtype, self.kernel)

    def lacking(self, lack: Lack, why: Unsupported, **fields: Any) -> Measurement:
        fields |= {"lack": lack, "unsupported": why, "reason": reason(why)}
        return self.record(Status.UNSUPPORTED, **fields)

    def source(self, catalog: Catalog) -> str:
        """The text that the site lists for this cell, which is the text that is run."""
        if self.kernel is Kernel.DISPATCH:
            return dispatch_listing(catalog, self.backend).source
        return self.listing

    def why_device_lacks(self, toolchain: Toolchain) -> str | None:
        lacks = self.dtype.name in toolchain.lacks
        return f"{toolchain.device} has no {self.dtype}" if lacks else None

    def why_not_with(self, toolchain: Toolchain) -> str | None:
        why = None if toolchain.cannot_run else why_no_reference(self.entry)
        return self.why_device_lacks(toolchain) or why


class PlannedPrecise(PlannedCell):
    model = PreciseMeasurement
    kind = "precise"
    title = "verifying precise cells"
    dtypes = PRECISE_DTYPES

    @staticmethod
    def why_not_offered(entry: Entry) -> str | None:
        if not (why := why_no_precise(entry, F32)):
            return None
        if why.obstacle is Obstacle.PRECISE_ROW:
            return f"{entry.id} works over a row, and such an op has no precise kernel"
        return f"{entry.id} has no precise kernel: {reason(why)}"

    @property
    def truth(self) -> Truth[Any]:
        return PreciseTruth(self.entry, self.dtype, self.kernel)

    @property
    def listing(self) -> str:
        return precise_listing(self.entry, self.backend, self.dtype).source

    @property
    def symbol(self) -> str:
        return self.kernel.symbol(precise_spec(self.entry).id, self.dtype)

    def depends_on(self) -> tuple[object, ...]:
        reference = *reference_parts(self.entry), GRADING_VERSION
        ties = conventions_tested(self.entry, self.kernel)
        held_to = self.truth.error_fingerprint, reference, PRECISE_VERSION, *ties
        return self.code, self.kernel.value, *held_to

    def why_device_lacks(self, toolchain: Toolchain) -> str | None:
        """A listing is compiled whole, so it needs each type that a kernel of it computes in."""
        op, dtype = precise_spec(self.entry), self.dtype
        lacking = {op.compute(kernel, dtype).name for kernel in op.kernels(dtype)} & toolchain.lacks
        if (why := super().why_device_lacks(toolchain)) or not lacking:
            return why
        return f"{toolchain.device} has no {min(lacking)}, in which the precise listing computes"

    def why_not_with(self, toolchain: Toolchain) -> str | None:
        why = None if has_oracle() or toolchain.cannot_run else _NO_ORACLE
        return super().why_not_with(toolchain) or why


class PlannedRuntime(PlannedCell):
    model = RuntimeMeasurement
    kind = "runtime"
    title = "verifying runtime cells"
    dtypes = F32, F16, BF16

    @staticmethod
    def why_not_offered(entry: Entry) -> str | None:
        lacks = f"{entry.id} has no `params`, and so no runtime kernel; leave --runtime out"
        return None if entry.constants else lacks

    @staticmethod
    @functools.lru_cache(64)  # listings and samples are kept by their entry's identity
    def listed(entry: Entry) -> Entry:
        return entry.as_runtime()

    @property
    def key(self) -> CellKey:
        return super().key._replace(op=self.entry.id.removesuffix("_runtime"))

    @property
    def in_detail(self) -> bool:
        return False


@dataclass(frozen=True)
class PlannedComparison(Planned[FrameworkResult]):
    """A framework's spelling takes the place of a listing."""

    model = FrameworkResult
    dtypes = F32, F16, BF16, F64

    spelling: FrameworkSpelling | None = None
    """None for the entry's reference."""

    listed = staticmethod(as_compared)

    @staticmethod
    def ways(entry: Entry, subject: str) -> Sequence[dict[str, Any]]:
        # The ways of differing are those of floats, and only an integer output keeps its dtype.
        if not entry.reference or (not entry.cast_to and entry.dtypes.keys() & entry.terms.keys()):
            return []
        reference = [None] * (subject == PYTORCH.id and not entry.cast_to)
        spellings = entry.frameworks.of(FRAMEWORKS[subject]) or ()
        return [{"spelling": spelling} for spelling in (*reference, *spellings)]

    def if_due(self) -> Self | None:
        backward = [Kernel.BACKWARD] * (self.framework.differentiates and self.entry.differentiable)
        is_compared = self.dtype in compared_dtypes(self.entry.cast_to)
        return self if is_compared and self.kernel in (Kernel.FORWARD, *backward) else None

    @property
    def framework(self) -> Framework:
        return FRAMEWORKS[self.subject]

    @property
    def key(self) -> ComparisonKey:
        text = self.spelling.text if self.spelling else str(self.entry.reference)
        return ComparisonKey(self.entry.id, self.subject, text, self.dtype.name, self.kernel)

    def depends_on(self) -> tuple[object, ...]:
        entry, graph = self.entry, self.framework.is_graph and self.spelling
        return (
            (COMPARISON_VERSION, GRADING_VERSION, graph and opset(graph)),
            (self.key.spelling, entry.operands, *reference_parts(entry)),
            entry.bounds,
            self.truth.comparison_fingerprint,
        )


_PLANNED: dict[Flavour, type[PlannedCell]] = {
    Flavour.ORDINARY: PlannedCell,
    Flavour.PRECISE: PlannedPrecise,
    Flavour.RUNTIME: PlannedRuntime,
}


def offered(entries: Iterable[Entry], flavour: Flavour) -> tuple[Entry, ...]:
    """Those that have this flavour. A build verifies them all, as `emit` gives them all."""
    return tuple(entry for entry in entries if not _PLANNED[flavour].why_not_offered(entry))


def chosen(
    catalog: Catalog, ops: list[str] | None, dtypes: Sequence[DType], flavour: Flavour
) -> tuple[Entry, ...]:
    """The entries of a command. Raises UsageError if it asks for what lacks this flavour."""
    planned, entries = _PLANNED[flavour], catalog.select(ops)
    if not set(dtypes) & set(planned.dtypes):
        raise UsageError(f"{flavour} kernels come in {', '.join(map(str, planned.dtypes))}")
    if ops and (why := next(filter(None, map(planned.why_not_offered, entries)), None)):
        raise UsageError(why)
    return offered(entries, flavour)


def listed_cells(
    entries: Iterable[Entry], backends: Iterable[Backend], dtypes: Iterable[DType], flavour: Flavour
) -> Iterator[PlannedCell]:
    """Without fingerprints."""
    return _PLANNED[flavour].every(entries, [backend.id for backend in backends], dtypes)


def plan(
    catalog: Catalog,
    entries: Sequence[Entry],
    backends: Sequence[Backend] = tuple(BACKENDS.values()),
    dtypes: Sequence[DType] = PlannedCell.dtypes,
    flavour: Flavour = Flavour.ORDINARY,
) -> Iterator[PlannedCell]:
    acts = catalog.dispatch_ids if flavour is Flavour.ORDINARY else {}
    for entry, backend, dtype in itertools.product(entries, backends, dtypes):
        for cell in listed_cells([entry], [backend], [dtype], flavour):
            yield cell if cell.unsupported else cell.fingerprinted()
        if backend.dispatch and dtype == F32 and entry.id in acts:
            # The kernel with this case alone, so that other ops cannot make it stale.
            code = module_fingerprint(dispatch_listing(catalog, backend, [entry]).source, backend)
            tested = fingerprint(code, _yardstick(entry, F32, Kernel.FORWARD))
            yield PlannedCell(entry, backend.id, F32, Kernel.DISPATCH, tested, None, acts[entry.id])


@functools.lru_cache(64)
def _yardstick(entry: Entry, dtype: DType, kernel: Kernel) -> str:
    return truth_for(entry, dtype, kernel).fingerprint


@functools.lru_cache(16384)  # a build asks for a listing's in each of its cells and benchmarks
def module_fingerprint(source: str, backend: Backend) -> str:
    return fingerprint(backend.significant(source), backend.flags)
