"""From entries and their evidence to the whole site, as pages and files."""

import html
import json
from collections.abc import Sequence
from importlib import resources

from opatlas.catalog.families import Family
from opatlas.catalog.model import Catalog, Entry
from opatlas.catalog.schema import entry_schema_text
from opatlas.errors import OpatlasError
from opatlas.records.cache import Cache
from opatlas.records.evidence import Evidence
from opatlas.site import bundles, plots
from opatlas.site.layout import (
    ASSETS,
    OPS,
    OVERLAY_SCRIPT,
    SCRIPT,
    STYLESHEET,
    Links,
    SiteLayout,
    op_folder,
)
from opatlas.site.page import NavItem, Page, Site
from opatlas.site.pages.backend import backend_pages
from opatlas.site.pages.formats import formats_page
from opatlas.site.pages.frameworks import frameworks_pages
from opatlas.site.pages.models import models_pages
from opatlas.site.pages.op import op_pages
from opatlas.site.pages.overlay import overlay_page
from opatlas.site.pages.rendering import publish, render
from opatlas.site.pages.status import status_page
from opatlas.site.pages.throughput import throughput_page
from opatlas.site.views.contents import Contents
from opatlas.site.views.names import plain_names
from opatlas.site.views.precise import PreciseOffer, ops_with_precise, ops_without_need


def build_site(
    catalog: Catalog,
    entries: Sequence[Entry],
    evidence: Evidence,
    layout: SiteLayout,
    cache: Cache | None = None,
    families: Sequence[Family] = (),
) -> Site:
    contents = Contents(catalog, entries, evidence, layout, cache, families)
    names = op_names(contents)
    files = {
        "schema/entry.json": entry_schema_text().encode(),
        SCRIPT: bundles.script(names).encode(),
        OVERLAY_SCRIPT: bundles.overlay_script(names).encode(),
        STYLESHEET: bundles.style_sheet().encode(),
    }
    for asset in sorted((resources.files(__package__) / "assets").iterdir(), key=str):
        files[f"{ASSETS}/{asset.name}"] = asset.read_bytes()

    with_precise = ops_with_precise(contents)
    home = _home_page(contents, with_precise, files)
    listed = render("ops.html", contents, OPS, with_precise=with_precise)
    index = Page(OPS, "All ops", listed, hide=("toc",))
    ops = [page for entry in contents.entries.values() for page in op_pages(contents, entry, files)]
    backends = list(backend_pages(contents, files))
    frameworks = list(frameworks_pages(contents))
    status, throughput = status_page(contents, files), throughput_page(contents, files)
    overlay = overlay_page(contents)
    formats = formats_page(contents)
    pages = [home, index, *ops, overlay, formats, status, *frameworks, *backends, throughput]
    models = list(models_pages(contents))
    pages += models
    _refuse_clashes(pages, layout)

    by_folder = {page.folder: page for page in ops}
    # A page can stand in the navigation only once, and a block format's is among the formats.
    block_formats = [
        _item(by_folder[layout.formats(op)]) for op in sorted(contents.layout.block_formats)
    ]
    categories: list[NavItem] = [
        {html.escape(category): items}
        for category, members in contents.categories.items()
        if (items := [_item(by_folder[op_folder(e.id)]) for e in members if not e.block])
    ]
    nav: list[NavItem] = [
        _item(home),
        *([{"Models": [_item(page) for page in models]}] if models else []),
        {"Ops": [_item(index), *categories]},
        _item(overlay),
        {"Formats": [_item(formats), *block_formats]} if block_formats else _item(formats),
        _item(status),
        {"Frameworks": [_item(page) for page in frameworks]},
        {"Backends": [_item(page) for page in backends]},
        _item(throughput),
    ]
    return Site(pages, files, nav)


def op_names(contents: Contents) -> str:
    """As JSON, for the scripts."""
    ops = [
        {
            "id": op,
            "name": entry.name,
            "title": entry.title,
            "summary": entry.summary or entry.title,
            "page": Links(contents.layout, "").op(op),
            "names": plain_names(entry),
            "calls": [call._asdict() for call in contents.calls(op)],
        }
        for op, entry in contents.entries.items()
    ]
    return json.dumps(ops, separators=(",", ":"))


def _home_page(
    contents: Contents, with_precise: dict[str, PreciseOffer], files: dict[str, bytes]
) -> Page:
    thumbnails = {
        op: publish(
            files, f"{op_folder(op)}/thumbnail.svg", plots.thumbnail(e, cache=contents.cache)
        )
        for op, e in contents.entries.items()
    }
    folder = contents.layout.home
    settled = ops_without_need(contents)
    body = render(
        "home.html",
        contents,
        folder,
        thumbnails=thumbnails,
        with_precise=with_precise,
        settled=settled,
    )
    return Page(folder, "Op atlas" if folder else "Home", body, hide=("navigation", "toc"))


def _item(page: Page) -> NavItem:
    return {html.escape(page.title): page.path}


def _refuse_clashes(pages: list[Page], layout: SiteLayout) -> None:
    for page in pages:
        rivals = {page.path, f"{page.folder}/README.md", f"{page.folder}.md"} & layout.own_pages
        if rivals:
            raise OpatlasError(
                f"{min(rivals)} in the docs folder has the address of a generated page, "
                f"/{page.folder}/; move or rename it"
            )
