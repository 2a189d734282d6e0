"""All that exists only to read the records of an earlier opatlas. The files stay as they are."""

import math
import re
from collections.abc import Sequence

from opatlas.expr.signature import Kernel
from opatlas.formats.dtypes import DTYPES
from opatlas.grouping import grouped
from opatlas.records.cell import Cell
from opatlas.records.measurement import Measurement, Provenance, Status
from opatlas.records.tiers import BRONZE, Tier, silver_ulps
from opatlas.unsupported import Obstacle, Unsupported

_REASONS = {
    Obstacle.REFERENCE_GRADIENT: "PyTorch has no derivative for the reference",
    Obstacle.REFERENCE_INPUT: r"PyTorch's reference does not take (?P<dtype>\w+)",
    Obstacle.REFERENCE_OUTPUT: r"PyTorch's reference returns (?P<culprit>\w+) for (?P<dtype>\w+)",
}
"""As records have them that were saved without the fact."""


def upgraded(record: Measurement) -> Measurement:
    """As loading gives it."""
    if record.kernel is Kernel.BACKWARD and record.accuracy and record.accuracy.exhaustive:
        # Each x had a single dy, so the maximum is that of a sample.
        sampled = record.accuracy.model_copy(update={"exhaustive": False})
        record = record.model_copy(update={"accuracy": sampled})
    if _is_outside_its_tier(record):
        record = record.model_copy(update={"matched_unnamed": True})
    if record.status is Status.UNSUPPORTED and not record.unsupported:
        record = record.model_copy(update={"unsupported": _fact_in(record.reason or "")})
    return record


def _fact_in(reason: str) -> Unsupported | None:
    for obstacle, pattern in _REASONS.items():
        if found := re.fullmatch(pattern, reason):
            return Unsupported(obstacle, **found.groupdict())
    return None


def _is_outside_its_tier(record: Measurement) -> bool:
    """Whether the example is, with nothing in it to say why."""
    example = record.example
    if not example or example.matched or example.ill_conditioned or example.place:
        return False
    if record.tier not in (Tier.SILVER, Tier.BRONZE) or not (dtype := DTYPES.get(record.dtype)):
        return False
    if example.ulps is None:
        return True
    if example.ulps <= silver_ulps(dtype):
        return False
    if record.tier is Tier.SILVER or dtype not in BRONZE:
        return True
    (rtol, atol), got, expected = BRONZE[dtype], float(example.got), float(example.expected)
    return math.isinf(expected) or abs(got - expected) > atol + rtol * abs(expected)


def runs_of_the_listed_module(cells: Sequence[Cell]) -> set[tuple[str, Provenance | None]]:
    """By backend and provenance, among the runs whose dispatch records do not name their module.

    It was the listed one if the run has fresh records of exactly the listed cases. Only the
    cells tell that, so this cannot be done on loading.
    """
    dispatch = [cell for cell in cells if cell.key.kernel is Kernel.DISPATCH]
    cases, records = {c.key.op for c in dispatch}, (m for c in dispatch for m in c.measurements)
    unnamed = (r for r in records if r.status is Status.MEASURED and not r.module)
    runs = grouped(unnamed, lambda record: (record.backend, record.provenance))
    return {run for run, own in runs.items() if {record.op for record in own} == cases}
