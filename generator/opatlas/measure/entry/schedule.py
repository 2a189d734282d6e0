"""Getting each entry's check: from the saved records, the cache, or a worker."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

from opatlas.catalog.model import Entry
from opatlas.expr.lower import lower
from opatlas.formats.dtypes import F64
from opatlas.measure.agenda import EVERYTHING, Agenda
from opatlas.measure.entry.claims import last_kernel, try_claims
from opatlas.measure.task import Task, provenance, run_tasks
from opatlas.records.cache import Cache
from opatlas.records.entry_check import EntryCheck, worst_of_each_op
from opatlas.records.fingerprint import fingerprint, reference_parts
from opatlas.records.fresh import Fresh
from opatlas.runtime.jobs import ResultStore
from opatlas.runtime.machine import cpu_name
from opatlas.runtime.runner import Toolchain
from opatlas.runtime.worker import Failure
from opatlas.truth.exact.oracle import has_oracle
from opatlas.truth.pytorch import pytorch_description, why_no_pytorch

ENTRY_CHECK_VERSION = 1
"""Of the inputs and the rules. Raising it outdates these records, and no others."""


@dataclass(frozen=True)
class _Check(Task):
    """It is of no device, so any saved one stands in for it if the agenda allows that at all."""

    entry: Entry

    @classmethod
    def of(cls, entry: Entry) -> "_Check":
        return cls(entry, key=entry.id, fingerprint=entry_fingerprint(entry))

    def failed(self, failure: Failure) -> list[EntryCheck]:
        return [_record(self, error=failure.reason)]


def entry_fingerprint(entry: Entry) -> str:
    """The same on every machine, with or without PyTorch and python-flint."""
    backward = entry.signature(last_kernel(entry))
    program = lower([*entry.terms.values(), *entry.results(backward)], F64)
    terms = [(step.op, step.args, step.value, step.name) for step in program.steps], program.results
    arrays = entry.shape, entry.inputs, entry.columns, backward.gradients
    stated = *reference_parts(entry), entry.bounds
    return fingerprint(ENTRY_CHECK_VERSION, terms, arrays, stated, *backward.dtypes)


def fresh_checks(entries: Sequence[Entry], records: Iterable[EntryCheck]) -> tuple[EntryCheck, ...]:
    """For each of these entries that has any, the worst of its fresh records."""
    return worst_of_each_op(Fresh(records).of(*map(_Check.of, entries)))


def known_check(entry: Entry, cache: Cache, saved: Iterable[EntryCheck]) -> EntryCheck | None:
    """The worst fresh one, cached or saved. Nothing is run."""
    cached = _store(cache).read(_Check.of(entry))
    return next(iter(fresh_checks([entry], filter(None, (cached, *saved)))), None)


def check_entries(
    entries: Sequence[Entry],
    cache: Cache,
    saved: Iterable[EntryCheck] = (),
    agenda: Agenda = EVERYTHING,
) -> tuple[EntryCheck, ...]:
    """As `fresh_checks`, of this machine's records and the saved ones."""
    every = list(map(_Check.of, entries))
    fresh, tasks = Fresh(saved).of(*every), [task for task in every if _can_run(task.entry)]
    done = run_tasks(_check, tasks, agenda, fresh, title="checking entries", store=_store(cache))
    return worst_of_each_op([*done.whole(), *fresh])


def _can_run(entry: Entry) -> bool:
    """Without a reference, only the bounds are left to check."""
    return has_oracle() and (not why_no_pytorch() if entry.reference else bool(entry.bounds))


def _store(cache: Cache) -> ResultStore[_Check]:
    def key(task: _Check) -> str:
        return fingerprint(task.key, task.fingerprint, pytorch_description())

    return ResultStore(cache, "entries", key, EntryCheck)


def _check(task: _Check) -> EntryCheck:
    return _record(task, **try_claims(task.entry)._asdict())


def _record(task: _Check, **fields: Any) -> EntryCheck:
    source = provenance(Toolchain("NumPy and python-flint", cpu_name(), "cpu"))
    return EntryCheck(op=task.entry.id, fingerprint=task.fingerprint, provenance=source, **fields)
