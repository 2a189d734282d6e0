"""The steps in which the verification of one flavour of kernel differs from another's."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any, NamedTuple

from opatlas.measure.plan import PlannedCell
from opatlas.measure.precise.schedule import precise_cells, verify_precise
from opatlas.measure.precise.sweep import sweep_precise
from opatlas.measure.sweep import sweep
from opatlas.measure.verify.cells import resolve_cells
from opatlas.measure.verify.schedule import Verifier
from opatlas.records.measurement import Flavour, Measurement
from opatlas.records.saved import Saved


class Steps(NamedTuple):
    saved: Callable[[Saved], Sequence[Measurement]]
    verify: Callable[[Verifier, Sequence[PlannedCell]], None]
    sweep: Callable[[Verifier, PlannedCell, tuple[int, int]], Measurement]
    cells: Callable[[Verifier, Sequence[PlannedCell], Iterable[Measurement]], tuple[Any, ...]]


STEPS = {
    Flavour.ORDINARY: Steps(lambda s: s.measurements, Verifier.verify, sweep, resolve_cells),
    Flavour.PRECISE: Steps(lambda s: s.precise, verify_precise, sweep_precise, precise_cells),
    Flavour.RUNTIME: Steps(lambda s: s.runtime, Verifier.verify, sweep, resolve_cells),
}
