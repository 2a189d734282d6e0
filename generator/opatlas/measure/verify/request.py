"""One `opatlas verify`: the cells that it names, their sweeps, and the checks of their entries."""

import contextlib
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from opatlas.catalog.model import Catalog, Entry
from opatlas.emit.registry import Backend
from opatlas.errors import UsageError
from opatlas.expr.signature import Kernel
from opatlas.formats.dtypes import F32, DType
from opatlas.measure.agenda import Agenda
from opatlas.measure.entry.schedule import check_entries, fresh_checks
from opatlas.measure.plan import PlannedCell, plan
from opatlas.measure.precise.plan import chosen_for_precise, plan_precise
from opatlas.measure.precise.schedule import PreciseVerifier
from opatlas.measure.precise.sweep import sweep_precise
from opatlas.measure.sweep import M, P, can_sweep, sweep, sweep_each
from opatlas.measure.variants import BACKEND, study_variants
from opatlas.measure.verify.cells import resolve_cells
from opatlas.measure.verify.further import with_earlier_failures
from opatlas.measure.verify.schedule import Verifier
from opatlas.records.cache import Cache
from opatlas.records.cell import Cell
from opatlas.records.entry_check import EntryCheck
from opatlas.records.measurement import Measurement
from opatlas.records.saved import Saved, Saver, load_saved
from opatlas.runtime.jobs import OutOfTimeError
from opatlas.runtime.probe import probe
from opatlas.runtime.runner import Toolchain


class Run(NamedTuple):
    verifier: Verifier
    local: Sequence[Measurement]
    cells: Sequence[Cell]
    binding: Sequence[Cell]
    """The cells whose failure fails the command."""
    checks: Sequence[EntryCheck]
    unswept: Sequence[PlannedCell]
    """Those that were to be run exhaustively, and cannot be."""
    finished: bool
    """False if the deadline cut short the checks of entries or the studies of variants."""


@dataclass(frozen=True)
class Request:
    catalog: Catalog
    ops: list[str] | None
    backends: Sequence[Backend]
    dtypes: Sequence[DType]
    kernels: Sequence[Kernel] | None
    shard: tuple[int, int]
    exhaustive: bool
    agenda: Agenda
    saver: Saver | None

    def ordinary(self) -> Run:
        entries = self.catalog.select(self.ops)
        saved = self._saved(entries)
        planned = self._share(plan(self.catalog, entries, self.backends, self.dtypes), entries)
        planned = with_earlier_failures(planned, saved.measurements)
        verifier = Verifier(*self._setting(), saved.measurements)
        verifier.verify(planned)
        swept = self._swept(verifier, planned, lambda cell: sweep(verifier, cell, self.shard))
        saved = self._saved_now(entries, saved)
        cells = resolve_cells(verifier, planned, [*swept, *saved.measurements])
        # Only the site shows a study of a variant, and it reads the saved one.
        own = BACKEND.id, F32.name, Kernel.FORWARD
        studied = [cell.entry for cell in planned if self.saver and cell.key[1:] == own]
        return self._finish(verifier, planned, swept, saved, cells, cells, studied)

    def precise(self) -> Run:
        entries = chosen_for_precise(self.catalog, self.ops, self.dtypes)
        saved = self._saved(entries)
        planned = self._share(plan_precise(entries, self.backends, self.dtypes), entries)
        verifier = PreciseVerifier(*self._setting(), saved.precise)
        verifier.verify_precise(planned)
        sampled = verifier.precise
        swept = self._swept(
            verifier, planned, lambda c: sweep_precise(verifier, c, sampled[c.key], self.shard)
        )
        saved = self._saved_now(entries, saved)
        cells = verifier.cells(planned, [*swept, *saved.precise])
        binding = [cell for cell in cells if cell.promised]
        return self._finish(verifier, planned, swept, saved, cells, binding)

    def _setting(self) -> tuple[Catalog, Cache, dict[str, Toolchain | str], Agenda]:
        # Every shard of an exhaustive run measures the same sample, and the first saves it.
        later = self.exhaustive and self.shard[0] > 1
        agenda = replace(self.agenda, keep=lambda records: None) if later else self.agenda
        return self.catalog, Cache.default(), probe(b.id for b in self.backends), agenda

    def _share(self, cells: Iterable[P], entries: Sequence[Entry]) -> list[P]:
        """The cells of these kernels, and of this shard's ops unless it divides the inputs."""
        chosen = [cell for cell in cells if cell.kernel in (self.kernels or Kernel)]
        if not chosen:
            raise UsageError("no cell has this backend, dtype and kernel")
        index, count = (1, 1) if self.exhaustive else self.shard
        mine = set(entries[index - 1 :: count])
        return [cell for cell in chosen if cell.entry in mine]

    def _saved(self, entries: Sequence[Entry]) -> Saved:
        return load_saved(self.catalog.root, (entry.id for entry in entries))

    def _saved_now(self, entries: Sequence[Entry], before: Saved) -> Saved:
        """Without the records that this run has replaced."""
        return self._saved(entries) if self.saver and not self.saver.problems else before

    def _to_sweep(self, cells: Sequence[P]) -> list[P]:
        wanted = self.kernels or [Kernel.FORWARD]
        return [cell for cell in cells if self.exhaustive and cell.kernel in wanted]

    def _swept(self, verifier: Verifier, cells: Sequence[P], one: Callable[[P], M]) -> list[M]:
        return sweep_each(verifier, self._to_sweep(cells), self.shard, self.agenda, one)

    def _finish(
        self,
        verifier: Verifier,
        planned: Sequence[PlannedCell],
        swept: Sequence[Measurement],
        saved: Saved,
        cells: Sequence[Cell],
        binding: Sequence[Cell],
        studied: Sequence[Entry] = (),
    ) -> Run:
        entries, cache = list(dict.fromkeys(cell.entry for cell in planned)), verifier.cache
        checks, finished = fresh_checks(entries, saved.entry_checks), False
        with contextlib.suppress(OutOfTimeError):
            checks = check_entries(entries, cache, saved.entry_checks, verifier.agenda)
            if studied:
                toolchain = verifier.toolchains[BACKEND.id]
                study_variants(studied, toolchain, cache, verifier.agenda, saved.variants)
            finished = True
        unswept = [cell for cell in self._to_sweep(planned) if not can_sweep(verifier, cell)]
        return Run(verifier, [*verifier.local, *swept], cells, binding, checks, unswept, finished)
