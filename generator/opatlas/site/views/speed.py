"""Benchmark records, arranged as the tables that pages show."""

import itertools
import math
from collections.abc import Iterable
from dataclasses import dataclass

from opatlas.emit.registry import BACKENDS
from opatlas.formats.dtypes import DTYPES
from opatlas.grouping import grouped
from opatlas.records.throughput import Regime, Throughput
from opatlas.site.views.runs import run_of

_LONGEST_BAR = 8  # times faster, or slower


@dataclass(frozen=True)
class SpeedRow:
    """One kernel on one device and one length of row, in both regimes."""

    first: Throughput
    regimes: dict[Regime, Throughput]

    @property
    def on_cpu(self) -> bool:
        return run_of(self.first).on_cpu

    @property
    def slower(self) -> list[Regime]:
        """Where a summary counts it as slower than PyTorch."""
        return [
            regime
            for regime, row in self.regimes.items()
            if row.counts_against_torch and (row.vs_torch or 0) < 1
        ]

    def figures(self, fields: Iterable[str]) -> str:
        """For the page's script to sort by: these fields in each regime."""
        found = (
            getattr(self.regimes.get(regime), field, None)
            for regime, field in itertools.product(Regime, fields)
        )
        return " ".join("-" if figure is None else f"{figure:.4g}" for figure in found)


def bar_length(ratio: float) -> float:
    """From 0 at equal speed to 1, by the logarithm."""
    return round(min(abs(math.log(ratio, _LONGEST_BAR)), 1), 2)


def in_order(records: Iterable[Throughput]) -> list[Throughput]:
    backends, dtypes = list(BACKENDS), list(DTYPES)
    return sorted(
        (row for row in records if row.backend in BACKENDS),
        key=lambda r: (
            r.provenance.device,
            backends.index(r.backend),
            r.op,
            dtypes.index(r.dtype),
            r.has_short_rows,
            r.regime,
        ),
    )


def speed_rows(records: Iterable[Throughput]) -> list[SpeedRow]:
    kernels = grouped(
        in_order(records), lambda r: (r.provenance.device, r.backend, r.op, r.dtype, r.cols)
    )
    return [SpeedRow(rows[0], {row.regime: row for row in rows}) for rows in kernels.values()]
