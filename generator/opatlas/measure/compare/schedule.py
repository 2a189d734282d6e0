"""Running comparisons. A worker serves one framework, since each takes seconds to import."""

import functools
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any

from opatlas.catalog.frameworks.registry import Framework
from opatlas.catalog.model import Entry
from opatlas.errors import UsageError
from opatlas.expr.signature import Kernel
from opatlas.formats.dtypes import F32, DType
from opatlas.grade.truth import Judge, Truth
from opatlas.measure.agenda import EVERYTHING, Agenda
from opatlas.measure.plan import PlannedComparison
from opatlas.measure.task import Task, provenance, run_tasks
from opatlas.records.cache import Cache
from opatlas.records.frameworks import Divergence, FrameworkResult, compared_dtypes
from opatlas.records.fresh import Fresh
from opatlas.records.measurement import Status
from opatlas.runtime.jobs import Batching
from opatlas.runtime.machine import cpu_name
from opatlas.runtime.runner import Toolchain
from opatlas.runtime.worker import Failure
from opatlas.subjects.frameworks import RefusalError, Session, why_missing
from opatlas.truth.exact.oracle import has_oracle
from opatlas.truth.pytorch import why_no_pytorch


@dataclass(frozen=True)
class _Comparison(Task):
    planned: PlannedComparison
    cache: Cache
    computed_on: frozenset[tuple[str, str]]
    """The device and toolchain of each fresh saved run that succeeded."""

    @property
    def group(self) -> tuple[str, str]:
        """An op's comparisons in one framework run together: some are judged by the others."""
        return self.planned.entry.id, self.subject

    def records(self, result: FrameworkResult) -> list[FrameworkResult]:
        """A passing fault can be worded in any way. But what the same version has computed on the
        same device, it does offer."""
        if result.status is Status.MEASURED or _machine(result) not in self.computed_on:
            return [result]
        return self._error(f"{result.reason}; the saved run of this version succeeded, and is kept")

    def failed(self, failure: Failure) -> list[FrameworkResult]:
        return self._error(failure.reason)

    def _error(self, reason: str) -> list[FrameworkResult]:
        """Without a provenance, it is never saved."""
        return [self.planned.record(Status.ERROR, reason=reason)]


def compare(
    entries: Sequence[Entry],
    frameworks: Sequence[Framework],
    dtypes: Sequence[DType],
    cache: Cache,
    agenda: Agenda = EVERYTHING,
    saved: Iterable[FrameworkResult] = (),
) -> list[FrameworkResult]:
    """In the order of the plan. Those of a framework that is not installed are unmeasured."""
    if reason := why_no_pytorch():
        raise UsageError(reason)
    if not has_oracle():
        raise UsageError("a comparison needs exact values; install opatlas's `verify` extra")
    missing = {framework.id: why_missing(framework) for framework in frameworks}
    every = [p.fingerprinted() for p in PlannedComparison.every(entries, missing, dtypes)]
    succeeded = Fresh(record for record in saved if record.status is Status.MEASURED)

    def task(p: PlannedComparison) -> _Comparison:
        machines = frozenset(map(_machine, succeeded.of(p)))
        return _Comparison(
            p, cache, machines, key=p.key, fingerprint=p.fingerprint, subject=p.subject
        )

    tasks = [
        task(p) for name, why in missing.items() for p in every if p.subject == name if not why
    ]
    batching = Batching[_Comparison](_Comparer, lambda task: task.group)
    done = run_tasks(_run, tasks, agenda, title="comparisons", batching=batching)
    ran = {record.key: record for record in done.whole()}
    return [ran.get(p.key) or p.record(Status.UNMEASURED, reason=missing[p.subject]) for p in every]


def _machine(record: FrameworkResult) -> tuple[str, str]:
    assert record.provenance
    return record.provenance.device, record.provenance.toolchain


def _run(comparer: "_Comparer", task: _Comparison) -> FrameworkResult:
    return comparer.measured(task.planned)


class _Comparer:
    def __init__(self, tasks: Sequence[_Comparison]) -> None:
        cache = tasks[0].cache
        self.measured = functools.cache(self._measured)
        self.judge: Callable[[Truth[Any]], Judge] = functools.cache(lambda t: t.judge(cache))

    def _measured(self, planned: PlannedComparison) -> FrameworkResult:
        session = Session(planned.framework, planned.dtype)
        source = provenance(Toolchain(session.toolchain, cpu_name(), "cpu"))
        record = functools.partial(planned.record, version=session.version, provenance=source)
        try:
            return record(Status.MEASURED, **self._figures(planned, session))
        except RefusalError as error:
            # What does not even run forward in f32 is misspelt.
            plainest = _other(planned, compared_dtypes(planned.entry.cast_to)[0], Kernel.FORWARD)
            wrong = planned == plainest or self.measured(plainest).status is Status.ERROR
            return record(Status.ERROR if wrong else Status.UNSUPPORTED, reason=str(error))

    def _figures(self, planned: PlannedComparison, session: Session) -> dict[str, Any]:
        run = functools.partial(session.run, planned.entry, planned.spelling)
        return self.judge(planned.truth)(run, lambda: self._is_other_function(planned))

    def _is_other_function(self, planned: PlannedComparison) -> bool | None:
        """Only f32 has the digits to tell it from rounding. None leaves it to these results."""
        plainer = {_other(planned, F32, k) for k in (Kernel.FORWARD, planned.kernel)}
        if any(
            Divergence.DIFFERENT_FUNCTION in self.measured(p).examples for p in plainer - {planned}
        ):
            return True
        return None if planned.dtype == F32 else False


def _other(planned: PlannedComparison, dtype: DType, kernel: Kernel) -> PlannedComparison:
    return replace(planned, dtype=dtype, kernel=kernel).fingerprinted()
