"""An op's ordinary and precise kernels side by side, and which of them the records favour."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from enum import StrEnum
from typing import NamedTuple

from opatlas.expr.signature import Kernel
from opatlas.formats.dtypes import F32
from opatlas.grouping import grouped
from opatlas.records.cell import Cell
from opatlas.records.precise import PreciseCell, PreciseMeasurement, Rounding
from opatlas.records.throughput import Regime, Throughput
from opatlas.site.views.contents import Contents
from opatlas.site.views.speed import in_order


class Choice(StrEnum):
    """What the records say of one dtype."""

    PRECISE = "precise"
    """The precise kernels passed, and an ordinary one is 1 ULP off or gives a needless NaN."""
    EITHER = "either"
    """The ordinary ones stayed below 1 ULP too."""
    SETTLED = "settled"
    """The ordinary ones are exact, or round only once."""
    FAILED = "failed"
    UNMEASURED = "unmeasured"


class Error(NamedTuple):
    """The worst of some runs. It is `exhaustive` only if that is so for each kernel among them."""

    ulp: float
    non_finite: int
    exhaustive: bool


@dataclass(frozen=True)
class Pair:
    """One kernel in one dtype, written both ways."""

    dtype: str
    kernel: Kernel
    ordinary: Error | None
    precise: Error | None
    """Over the listings that are offered."""
    rounding: Rounding | None
    speed: Throughput | None
    precise_speed: Throughput | None

    @property
    def is_lossy(self) -> bool:
        return bool(self.ordinary and (self.ordinary.ulp >= 1 or self.ordinary.non_finite))


@dataclass(frozen=True)
class SideBySide:
    pairs: list[Pair]
    choices: dict[Choice, list[str]]
    """The dtypes of each."""
    timed: Throughput | None
    """A row from the one backend and device that all the speeds are of."""
    sweeps: list[PreciseMeasurement]
    """The precise kernels' runs of all 2³² inputs."""

    def of(self, choice: Choice) -> list[Pair]:
        return [pair for pair in self.pairs if pair.dtype in self.choices.get(choice, ())]


def is_offered(listing: Sequence[PreciseCell]) -> bool:
    """For the cells of one backend and dtype."""
    return not any(c.withheld for c in listing) and any(c.ordinary is None for c in listing)


class PreciseOffer(NamedTuple):
    dtypes: list[str]
    """Those with a precise listing that has run and passed, on some backend."""
    is_partial: bool
    """Whether another dtype's is withheld."""


def ops_with_precise(contents: Contents) -> dict[str, PreciseOffer]:
    offers = {}
    for op in contents.entries:
        cells = [c for backend in contents.backends(op) for c in contents.precise(op, backend.id)]
        listings = grouped(cells, lambda cell: (cell.key.dtype, cell.key.backend))
        passed = {
            dtype: None
            for (dtype, _), own in listings.items()
            if is_offered(own) and any(cell.shown.passed for cell in own)
        }
        if passed:
            is_partial = any(cell.withheld and cell.key.dtype not in passed for cell in cells)
            offers[op] = PreciseOffer(list(passed), is_partial)
    return offers


def ops_without_need(contents: Contents) -> set[str]:
    """Those that offer no precise listing, as their ordinary kernels are exact or round once."""
    return {
        op
        for op in contents.entries
        if (cells := [c for b in contents.backends(op) for c in contents.precise(op, b.id)])
        if all(cell.ordinary for cell in cells)
    }


def side_by_side(
    cells: Sequence[Cell], precise: Sequence[PreciseCell], speeds: Sequence[Throughput]
) -> SideBySide:
    in_cache = in_order(row for row in speeds if row.regime is Regime.CACHE and not row.stale)
    benches = grouped(in_cache, lambda row: (row.provenance.device, row.backend)).values()
    bench = max(benches, key=lambda rows: sum(row.precise for row in rows), default=[])
    bench = bench if any(row.precise for row in bench) else []
    speed = {(row.dtype, row.kernel, row.precise): row for row in bench}
    pairs, choices = [], {}
    for dtype, own in grouped(precise, lambda cell: cell.key.dtype).items():
        listings = grouped(own, lambda cell: cell.key.backend).values()
        offered = [cell for listing in listings if is_offered(listing) for cell in listing]
        found = [
            Pair(
                dtype,
                kernel,
                _error(cells, dtype, kernel),
                _error(offered, dtype, kernel),
                alike[0].ordinary,
                speed.get((dtype, kernel, False)),
                speed.get((dtype, kernel, True)) if offered else None,
            )
            for kernel, alike in grouped(own, lambda cell: cell.key.kernel).items()
            if kernel is not Kernel.INPLACE
        ]
        pairs += found
        choices[dtype] = _choice(found, own)
    sweeps = [m for c in precise for m in c.measurements if m.part and m.exhaustive]
    return SideBySide(pairs, grouped(choices, choices.__getitem__), next(iter(bench), None), sweeps)


class Use(NamedTuple):
    """The kernel that inference or training rests on, with its speeds on one backend and device."""

    kernel: Kernel
    ordinary: Throughput | None
    precise: Throughput | None


def use_of(kernel: Kernel, speeds: Sequence[Throughput]) -> Use:
    """In cache. A bench that has both flavours comes first, then f32, and then a CPU."""
    fresh = (row for row in speeds if row.regime is Regime.CACHE and not row.stale)
    own = in_order(row for row in fresh if row.kernel is kernel and not row.has_short_rows)
    benches = grouped(own, lambda row: (row.provenance.device, row.backend, row.dtype)).values()
    bench = min(
        (rows for rows in benches if not all(row.precise for row in rows)),
        key=lambda rows: (-len(rows), rows[0].dtype != F32.name, rows[0].provenance.device_kind),
        default=[],
    )
    found = {row.precise: row for row in bench}
    return Use(kernel, found.get(False), found.get(True))


def _choice(pairs: Sequence[Pair], cells: Sequence[PreciseCell]) -> Choice:
    if all(cell.ordinary for cell in cells):
        return Choice.SETTLED
    if not all(pair.precise for pair in pairs):
        return Choice.FAILED if any(cell.withheld for cell in cells) else Choice.UNMEASURED
    if any(pair.is_lossy for pair in pairs):
        return Choice.PRECISE
    return Choice.EITHER if all(pair.ordinary for pair in pairs) else Choice.UNMEASURED


def _error(cells: Iterable[Cell], dtype: str, kernel: Kernel) -> Error | None:
    runs = [
        found
        for cell in cells
        if (cell.key.dtype, cell.key.kernel) == (dtype, kernel)
        if (found := [record.accuracy for record in cell.measurements if record.accuracy])
    ]
    if not runs:
        return None
    return Error(
        max(accuracy.error_ulp for run in runs for accuracy in run),
        max(accuracy.non_finite for run in runs for accuracy in run),
        all(any(a.exhaustive and not a.undecided for a in run) for run in runs),
    )
