"""Getting each entry's check: from the saved records, the cache, or a worker."""

import datetime
from collections.abc import Iterable, Sequence
from typing import Any

from opatlas.catalog.model import Entry
from opatlas.expr.lower import lower
from opatlas.expr.signature import Kernel
from opatlas.formats.dtypes import F64
from opatlas.measure.agenda import EVERYTHING, Agenda, Reuse
from opatlas.measure.entry.claims import try_claims
from opatlas.records.cache import Cache
from opatlas.records.entry_check import EntryCheck, worst_of_each_op
from opatlas.records.fingerprint import fingerprint
from opatlas.records.measurement import Provenance
from opatlas.runtime.jobs import Store, run_jobs
from opatlas.runtime.machine import cpu_name
from opatlas.runtime.worker import Failure
from opatlas.yardstick.exact.oracle import has_oracle
from opatlas.yardstick.pytorch import pytorch_description, why_no_pytorch

ENTRY_CHECK_VERSION = 1
"""Of the inputs and the rules. Raising it outdates these records, and no others."""
_KIND = "entries"


def entry_fingerprint(entry: Entry) -> str:
    """The same on every machine, with or without PyTorch and python-flint."""
    backward = entry.signature(Kernel.BACKWARD)
    program = lower([entry.term, *entry.results(backward)], F64)
    terms = [(step.op, step.args, step.value, step.name) for step in program.steps], program.results
    arrays = entry.shape, entry.inputs, entry.columns, backward.gradients
    stated = entry.reference, sorted(entry.params.items()), entry.bounds
    return fingerprint(ENTRY_CHECK_VERSION, terms, arrays, stated)


def fresh_checks(entries: Sequence[Entry], records: Iterable[EntryCheck]) -> tuple[EntryCheck, ...]:
    """For each of these entries that has any, the worst of its fresh records."""
    now = {entry.id: entry_fingerprint(entry) for entry in entries}
    return worst_of_each_op(r for r in records if now.get(r.op) == r.fingerprint)


def known_check(entry: Entry, cache: Cache, saved: Iterable[EntryCheck]) -> EntryCheck | None:
    """The worst fresh one, cached or saved. Nothing is run."""
    cached = cache.read(_KIND, _cache_key(entry), EntryCheck)
    return next(iter(fresh_checks([entry], filter(None, (cached, *saved)))), None)


def check_entries(
    entries: Sequence[Entry],
    cache: Cache,
    saved: Iterable[EntryCheck] = (),
    agenda: Agenda = EVERYTHING,
) -> tuple[EntryCheck, ...]:
    """As `fresh_checks`, of this machine's records and the saved ones.

    A check is of no device, so any saved one stands in for it if the agenda allows that at all.
    """
    fresh = {record.op: record for record in fresh_checks(entries, saved)}
    standing_in = {} if agenda.reuse is Reuse.NONE else fresh
    store = Store[Entry](cache, _KIND, _cache_key, EntryCheck, lambda e: standing_in.get(e.id))
    jobs, local = list(filter(_can_run, entries)), []
    for entry, result in run_jobs(
        _check, jobs, title="checking entries", store=store, deadline=agenda.deadline
    ):
        local.append(_record(entry, error=result.reason) if isinstance(result, Failure) else result)
        if result is not standing_in.get(entry.id):
            agenda.keep(local[-1:])
    return worst_of_each_op([*local, *fresh.values()])


def _can_run(entry: Entry) -> bool:
    """Without a reference, only the bounds are left to check."""
    return has_oracle() and (not why_no_pytorch() if entry.reference else bool(entry.bounds))


def _cache_key(entry: Entry) -> str:
    return fingerprint(entry.id, entry_fingerprint(entry), pytorch_description())


def _check(entry: Entry) -> EntryCheck:
    return _record(entry, **try_claims(entry)._asdict())


def _record(entry: Entry, **fields: Any) -> EntryCheck:
    source = Provenance(
        device=cpu_name(),
        device_kind="cpu",
        toolchain="NumPy and python-flint",
        pytorch=pytorch_description(),
        date=datetime.datetime.now(datetime.UTC).date().isoformat(),
    )
    return EntryCheck(
        op=entry.id, fingerprint=entry_fingerprint(entry), provenance=source, **fields
    )
