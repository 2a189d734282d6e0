"""Gathering the evidence for a site: the saved results, and runs of what they do not cover."""

import sys
from collections.abc import Sequence
from typing import Literal

from opatlas.catalog.model import Catalog, Entry
from opatlas.downloads.self_checks import self_check_programs
from opatlas.downloads.vectors import vector_files
from opatlas.emit.registry import BACKENDS, Backend
from opatlas.formats.dtypes import BF16, F32
from opatlas.measure.agenda import Agenda, Reuse
from opatlas.measure.bench.saved import marked
from opatlas.measure.compare.saved import resolved
from opatlas.measure.entry.schedule import check_entries
from opatlas.measure.plan import plan
from opatlas.measure.precise.ordinary import with_ordinary
from opatlas.measure.variants import BACKEND, study_variants
from opatlas.measure.verify.dispatch import with_other_modules_marked
from opatlas.measure.verify.flavours import STEPS
from opatlas.measure.verify.schedule import Verifier
from opatlas.records.cache import Cache
from opatlas.records.cell import Cell
from opatlas.records.evidence import Evidence
from opatlas.records.measurement import Flavour, Status
from opatlas.records.saved import load_saved
from opatlas.runtime.probe import probe

Verify = Literal["missing", "all"]
"""What a build runs: the cells with no fresh record, or all that this machine can."""

_HOW_TO_RUN_ALL = {
    "missing": "to run them all, set the plugin's `verify: all`, or export with `--verify all`",
    "all": "`opatlas doctor` says what those need to run here",
}
_LEFT_OUT = "this build left the backend out; build without the `backends` option"


def gather(
    catalog: Catalog,
    entries: Sequence[Entry],
    cache: Cache,
    backends: Sequence[Backend] | None = None,
    verify: Verify = "missing",
) -> Evidence:
    """With `backends`, only those are run. The others show saved results, or are unmeasured."""
    saved = load_saved(catalog.root, (entry.id for entry in entries))
    probed = probe(backend.id for backend in backends or BACKENDS.values())
    toolchains = {**dict.fromkeys(BACKENDS, _LEFT_OUT), **probed}
    agenda = Agenda(Reuse.ANY_DEVICE if verify == "missing" else Reuse.NONE)
    runs, cells = [], {}
    for flavour, steps in STEPS.items():
        verifier = Verifier(catalog, cache, toolchains, agenda, steps.saved(saved))
        planned = list(plan(catalog, entries, flavour=flavour))
        steps.verify(verifier, planned)
        cells[flavour] = steps.cells(verifier, planned, verifier.saved)
        runs.append((verifier, cells[flavour]))
    print(_tally(runs, verify), file=sys.stderr)
    ordinary = cells[Flavour.ORDINARY]
    return Evidence(
        cells=with_other_modules_marked(ordinary, catalog, entries, saved),
        entry_checks=check_entries(entries, cache, saved.entry_checks, agenda),
        variants=study_variants(entries, toolchains[BACKEND.id], cache, agenda, saved.variants),
        vectors=vector_files(entries, cache),
        self_checks=self_check_programs(
            [e for e in entries if e.signature(e.kernels[0]).is_plain], (F32, BF16), cache
        ),
        throughput=marked(saved.throughput, entries),
        precise=with_ordinary(cells[Flavour.PRECISE], ordinary, entries),
        runtime=cells[Flavour.RUNTIME],
        frameworks=resolved(entries, saved.frameworks),
    )


def _tally(runs: Sequence[tuple[Verifier, Sequence[Cell]]], verify: Verify) -> str:
    ran, cached, taken = 0, 0, 0
    for verifier, cells in runs:
        idle = {key for key, r in verifier.records.items() if r.status is Status.UNMEASURED}
        fresh = {c.key for c in cells if c.shown.status not in (Status.UNMEASURED, Status.STALE)}
        ran, cached = ran + verifier.ran, cached + verifier.cached
        taken += len(verifier.taken | (idle & fresh))
    counts = f"ran {ran:,} cells, took {cached:,} from the cache and {taken:,} from saved runs"
    return f"opatlas: {counts}" + f"; {_HOW_TO_RUN_ALL[verify]}" * bool(taken)
