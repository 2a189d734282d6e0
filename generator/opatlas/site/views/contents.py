"""The entries and their evidence, indexed the ways that pages ask for them."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from typing import TypeVar

from opatlas.catalog.families import Family
from opatlas.catalog.frameworks.registry import FRAMEWORKS, Framework
from opatlas.catalog.model import Catalog, Entry
from opatlas.emit.registry import BACKENDS, Backend
from opatlas.grouping import grouped
from opatlas.records.cache import Cache
from opatlas.records.cell import Cell
from opatlas.records.evidence import Evidence
from opatlas.records.measurement import Measurement, Status
from opatlas.records.precise import PreciseCell
from opatlas.records.throughput import Throughput
from opatlas.records.variants import VariantResult
from opatlas.site.layout import SiteLayout
from opatlas.site.views.framework_words import Column
from opatlas.site.views.models import ModelUse, uses
from opatlas.site.views.names import NamedCall, calls_of

R = TypeVar("R", Measurement, Throughput)
_WANTED_FIRST = (
    *("activation", "piecewise", "sigmoid", "norm", "attention", "position"),
    *("loss", "optimi", "cast", "block", "quanti"),
)
"""Parts of categories' names. Readers come for a model's layers, and seldom for arithmetic."""


def _urgency(category: str) -> tuple[int, str]:
    places = (at for at, part in enumerate(_WANTED_FIRST) if part in category.lower())
    return next(places, len(_WANTED_FIRST)), category


def told_apart(records: Sequence[R]) -> list[R]:
    """Adds the toolchain to the name of a device on which a backend ran with several."""
    runs = {
        (r.backend, r.provenance.device, r.provenance.toolchain) for r in records if r.provenance
    }
    toolchains = Counter(run[:2] for run in runs)

    def renamed(record: R) -> R:
        source = record.provenance
        if not source or toolchains[record.backend, source.device] == 1:
            return record
        source = source.model_copy(update={"device": f"{source.device} with {source.toolchain}"})
        return record.model_copy(update={"provenance": source})

    return list(map(renamed, records))


class Contents:
    def __init__(
        self,
        catalog: Catalog,
        entries: Sequence[Entry],
        evidence: Evidence,
        layout: SiteLayout,
        cache: Cache | None,
        families: Sequence[Family] = (),
    ) -> None:
        self.catalog, self.evidence, self.cache = catalog, evidence, cache
        self.layout = replace(layout, block_formats=frozenset(e.id for e in entries if e.block))
        self.entries = {entry.id: entry for entry in sorted(entries, key=lambda e: e.id)}
        by_category = grouped(self.entries.values(), lambda e: e.category)
        self.categories = {name: by_category[name] for name in sorted(by_category, key=_urgency)}
        self.dispatch_ids = {op: n for op, n in catalog.dispatch_ids.items() if op in self.entries}
        self.families = [family for family in families if self.entries.keys() & family.ops]
        self.variants = {(result.op, result.variant): result for result in evidence.variants}
        self.speeds = grouped(
            told_apart([row for row in evidence.throughput if row.op in self.entries]),
            lambda row: row.op,
        )
        """By op, the benchmarks of all its kernels."""
        self.throughput = {
            op: [r for r in rows if r.kernel is self.entries[op].kernels[0] and not r.precise]
            for op, rows in self.speeds.items()
        }
        """Those of the ordinary forward kernels alone, or of `quantize`."""
        self._compared = grouped(evidence.frameworks, lambda record: record.key[:2])
        self.entry_checks = {c.op: c for c in evidence.entry_checks if c.op in self.entries}
        self.failed_entries = [op for op, check in self.entry_checks.items() if check.failed]
        precise = (c for c in evidence.precise if c.shown.status is not Status.UNSUPPORTED)
        precise = (c for c in precise if c.key.op not in self.failed_entries)
        self._precise = grouped(precise, lambda cell: (cell.key.op, cell.key.backend))
        runtime = (c for c in evidence.runtime if c.shown.status is not Status.UNSUPPORTED)
        self._runtime = grouped(runtime, lambda cell: (cell.key.op, cell.key.backend))
        self._cells = grouped(evidence.cells, lambda cell: (cell.shown.op, cell.shown.backend))

    def cells(self, op: str, backend: str) -> list[Cell]:
        return self._cells.get((op, backend), [])

    def runtime(self, op: str, backend: str) -> list[Cell]:
        return self._runtime.get((op, backend), [])

    def graded(self, op: str, backend: str) -> list[Cell]:
        """All that get a tier, and so count in the matrix."""
        return [*self.cells(op, backend), *self.runtime(op, backend)]

    def other_function(self, op: str) -> bool:
        return op in self.entry_checks and self.entry_checks[op].other_function

    def precise(self, op: str, backend: str) -> list[PreciseCell]:
        return self._precise.get((op, backend), [])

    def column(self, op: str, framework: Framework) -> Column:
        return Column(self.entries[op], framework, self._compared.get((op, framework.id), []))

    def columns(self, op: str) -> list[Column]:
        return [self.column(op, framework) for framework in FRAMEWORKS.values()]

    def calls(self, op: str) -> list[NamedCall]:
        return calls_of(self.entries[op], self.columns(op))

    def backends(self, op: str) -> list[Backend]:
        """Those that have a page for the op: one with no listings has only the dispatch kernel."""
        return [b for b in BACKENDS.values() if b.listing or op in self.dispatch_ids]

    def variants_of(self, entry: Entry) -> list[VariantResult]:
        return [found for v in entry.variants if (found := self.variants.get((entry.id, v.id)))]

    def mentioned(self, entry: Entry) -> list[str]:
        """The other ops of this site whose ids the entry's etymology sets as code."""
        return [op for op in self.entries if op != entry.id and f"`{op}`" in entry.etymology]

    def uses(self, op: str) -> list[ModelUse]:
        return uses(self.families, op)

    def companion(self, entry: Entry) -> str | None:
        """Another op of the same category, for an example of two listings in one file."""
        return next((e.id for e in self.categories[entry.category] if e is not entry), None)

    def backend_cells(self, backend: str) -> list[Cell]:
        return [cell for op in self.entries for cell in self.graded(op, backend)]

    def backend_precise(self, backend: str) -> list[PreciseCell]:
        return [cell for op in self.entries for cell in self.precise(op, backend)]
