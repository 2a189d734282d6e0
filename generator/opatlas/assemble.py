"""From a catalog to a site, for the MkDocs plugin and for `export` alike."""

from collections.abc import Sequence

from opatlas.catalog.families import load_families
from opatlas.catalog.model import Catalog, Entry
from opatlas.emit.registry import Backend
from opatlas.grouping import grouped
from opatlas.pipeline import Verify, gather
from opatlas.records.cache import Cache
from opatlas.records.cell import Cell
from opatlas.records.entry_cache import caching_by_entry
from opatlas.runtime.jobs import run_jobs
from opatlas.site import plots
from opatlas.site.build import build_site
from opatlas.site.layout import SiteLayout
from opatlas.site.page import Site
from opatlas.site.pages.op import op_figures
from opatlas.site.views.error_tables import op_accuracy
from opatlas.words.failures import cell_failure, entry_failures

_WORTH_A_POOL = 8  # ops to draw: each worker first has to import matplotlib


def assemble(
    catalog: Catalog,
    entries: Sequence[Entry],
    backends: Sequence[Backend] | None,
    layout: SiteLayout,
    cache: Cache,
    verify: Verify = "missing",
) -> tuple[Site, list[str]]:
    """The site, and a line for each cell that failed."""
    families = load_families(catalog)
    with caching_by_entry(cache):
        evidence = gather(catalog, entries, cache, backends, verify)
        undrawn = [entry for entry in entries if not plots.has_curve(entry, cache)]
        if len(undrawn) >= _WORTH_A_POOL:
            _draw_ahead(undrawn, evidence.cells, cache)
        site = build_site(catalog, entries, evidence, layout, cache, families)
    binding = (
        cell for cell in (*evidence.cells, *evidence.precise, *evidence.runtime) if cell.is_binding
    )
    failures = [line for check in evidence.entry_checks for line in entry_failures(check)]
    casts = {entry.id for entry in entries if entry.cast_to}
    failed = (cell.shown for cell in binding if cell.shown.failed)
    return site, failures + [cell_failure(one, of_cast=one.op in casts) for one in failed]


def _draw_ahead(entries: Sequence[Entry], cells: Sequence[Cell], cache: Cache) -> None:
    """Fills the cache on all cores. A plot that fails here fails again, aloud, for its page."""
    by_op = grouped(cells, lambda cell: cell.shown.op)
    jobs = [(entry, by_op[entry.id], cache) for entry in entries]
    list(run_jobs(_draw, jobs, title="drawing plots", preload_torch=False))


def _draw(job: tuple[Entry, list[Cell], Cache]) -> None:
    entry, cells, cache = job
    op_figures(entry, op_accuracy(cells), cache)
    plots.thumbnail(entry, cache=cache)
