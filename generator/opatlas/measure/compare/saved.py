"""The record that each comparison shows."""

from collections.abc import Iterable

from opatlas.catalog.frameworks.registry import FRAMEWORKS
from opatlas.catalog.model import Entry
from opatlas.measure.plan import PlannedComparison
from opatlas.records.frameworks import FrameworkResult
from opatlas.records.fresh import Fresh
from opatlas.records.measurement import Status

_STALE = "the reference, terms, inputs or grading have changed since it was measured"


def resolved(
    entries: Iterable[Entry], saved: Iterable[FrameworkResult]
) -> tuple[FrameworkResult, ...]:
    """For each comparison: the latest fresh record, or why there is none."""
    fresh = Fresh(sorted(saved, key=lambda r: r.provenance.date if r.provenance else ""))
    every = PlannedComparison.every(entries, FRAMEWORKS, PlannedComparison.dtypes)
    return tuple(_shown(planned.fingerprinted(), fresh) for planned in every)


def _shown(planned: PlannedComparison, fresh: Fresh[FrameworkResult]) -> FrameworkResult:
    if not (records := fresh.by_key.get(planned.key)):
        command = f"opatlas compare {planned.entry.id} --save"
        return planned.record(Status.UNMEASURED, reason=f"no run is saved; `{command}` makes one")
    if current := fresh.of(planned):
        return current[-1]
    last = records[-1]
    return planned.record(
        Status.STALE, reason=_STALE, version=last.version, provenance=last.provenance
    )
