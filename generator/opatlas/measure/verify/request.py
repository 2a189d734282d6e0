"""One `opatlas verify`: the cells that it names, their sweeps, and the checks of their entries."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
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
from opatlas.measure.precise.schedule import precise_cells, verify_precise
from opatlas.measure.precise.sweep import sweep_precise
from opatlas.measure.sweep import can_sweep, sweep, sweep_each
from opatlas.measure.variants import BACKEND, study_variants
from opatlas.measure.verify.cells import resolve_cells, verify_ordinary
from opatlas.measure.verify.schedule import Verifier
from opatlas.records.cache import Cache
from opatlas.records.cell import Cell
from opatlas.records.entry_check import EntryCheck
from opatlas.records.measurement import Measurement
from opatlas.records.saved import Saved, Saver, load_saved
from opatlas.runtime.jobs import OutOfTimeError
from opatlas.runtime.probe import probe


class Flavour(NamedTuple):
    """The steps in which the verifications of ordinary and of precise kernels differ."""

    plan: Callable[
        [Catalog, Sequence[Entry], Sequence[Backend], Sequence[DType]], Iterable[PlannedCell]
    ]
    saved: Callable[[Saved], Sequence[Measurement]]
    verify: Callable[[Verifier, Sequence[PlannedCell]], None]
    sweep: Callable[[Verifier, PlannedCell, tuple[int, int]], Measurement]
    cells: Callable[[Verifier, Sequence[PlannedCell], Iterable[Measurement]], Sequence[Cell]]


_ORDINARY = Flavour(plan, lambda saved: saved.measurements, verify_ordinary, sweep, resolve_cells)
_PRECISE = Flavour(
    lambda _, *selection: plan_precise(*selection),
    lambda saved: saved.precise,
    verify_precise,
    sweep_precise,
    precise_cells,
)


class Verification(NamedTuple):
    verifier: Verifier
    local: Sequence[Measurement]
    cells: Sequence[Cell]
    checks: Sequence[EntryCheck]
    unswept: Sequence[PlannedCell]
    """Those that were to be run exhaustively, and cannot be."""
    finished: bool
    """False if the deadline cut short the checks of entries or the studies of variants."""


@dataclass(frozen=True)
class VerifyRequest:
    catalog: Catalog
    ops: list[str] | None
    backends: Sequence[Backend]
    dtypes: Sequence[DType]
    kernels: Sequence[Kernel] | None
    shard: tuple[int, int]
    exhaustive: bool
    precise: bool
    agenda: Agenda
    saver: Saver | None

    def run(self) -> Verification:
        catalog, flavour = self.catalog, _PRECISE if self.precise else _ORDINARY
        if self.precise:
            entries = chosen_for_precise(catalog, self.ops, self.dtypes)
        else:
            entries = catalog.select(self.ops)
        saved = load_saved(catalog.root, (entry.id for entry in entries))
        planned = self._share(flavour.plan(catalog, entries, self.backends, self.dtypes), entries)
        # Every shard of an exhaustive run measures the same sample, and the first saves it.
        agenda = self.agenda.unsaved if self.exhaustive and self.shard[0] > 1 else self.agenda
        toolchains = probe(backend.id for backend in self.backends)
        verifier = Verifier(catalog, Cache.default(), toolchains, agenda, flavour.saved(saved))
        flavour.verify(verifier, planned)
        wanted = self.kernels or [Kernel.FORWARD]
        to_sweep = [cell for cell in planned if self.exhaustive and cell.kernel in wanted]
        swept = sweep_each(verifier, to_sweep, self.shard, self.agenda, flavour.sweep)
        if self.saver and not self.saver.problems:  # without the records that this run replaced
            saved = load_saved(catalog.root, (entry.id for entry in entries))
        cells = flavour.cells(verifier, planned, [*swept, *flavour.saved(saved)])
        checks, finished = self._check_and_study(verifier, planned, saved)
        unswept = [cell for cell in to_sweep if not can_sweep(verifier, cell)]
        return Verification(verifier, [*verifier.local, *swept], cells, checks, unswept, finished)

    def _share(self, cells: Iterable[PlannedCell], entries: Sequence[Entry]) -> list[PlannedCell]:
        """The cells of these kernels, and of this shard's ops unless it divides the inputs."""
        chosen = [cell for cell in cells if cell.kernel in (self.kernels or Kernel)]
        if not chosen:
            raise UsageError("no cell has this backend, dtype and kernel")
        index, count = (1, 1) if self.exhaustive else self.shard
        mine = set(entries[index - 1 :: count])
        return [cell for cell in chosen if cell.entry in mine]

    def _check_and_study(
        self, verifier: Verifier, planned: Sequence[PlannedCell], saved: Saved
    ) -> tuple[Sequence[EntryCheck], bool]:
        entries, cache = list(dict.fromkeys(cell.entry for cell in planned)), verifier.cache
        checks = fresh_checks(entries, saved.entry_checks)
        studied = [c.entry for c in planned if c.key[1:] == (BACKEND.id, F32.name, Kernel.FORWARD)]
        try:
            checks = check_entries(entries, cache, saved.entry_checks, verifier.agenda)
            # Only the site shows a study of a variant, and it reads the saved one.
            if studied and self.saver and not self.precise:
                toolchain = verifier.toolchains[BACKEND.id]
                study_variants(studied, toolchain, cache, verifier.agenda, saved.variants)
        except OutOfTimeError:
            return checks, False
        return checks, True
