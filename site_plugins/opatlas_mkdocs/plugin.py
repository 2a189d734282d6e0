"""The MkDocs adapter: it hands the generator's pages and files to a build."""

import gc
import os
from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any, get_args

from markdown.extensions.toc import nest_toc_tokens
from mkdocs.config import config_options
from mkdocs.config.base import BaseConfigOption, Config, ValidationError
from mkdocs.config.defaults import MkDocsConfig
from mkdocs.exceptions import PluginError
from mkdocs.livereload import LiveReloadServer
from mkdocs.plugins import BasePlugin, CombinedEvent, event_priority, get_plugin_logger
from mkdocs.structure.files import File, Files, InclusionLevel
from mkdocs.structure.nav import Navigation
from mkdocs.structure.pages import Page as MkDocsPage
from mkdocs.structure.toc import get_toc
from mkdocs.utils.templates import TemplateContext

from opatlas.assemble import assemble
from opatlas.catalog.load import load_catalog, locate_catalog
from opatlas.emit.registry import backend_named
from opatlas.errors import OpatlasError
from opatlas.pipeline import Verify
from opatlas.records.cache import Cache
from opatlas.site.layout import ASSETS, DISK_SEARCH, SCRIPT, STYLESHEET, SiteLayout
from opatlas.site.page import NavItem, Page, Site
from opatlas_mkdocs import languages, navigation

log = get_plugin_logger("opatlas")

_AFTER_ALL_OTHERS = -200  # by convention, the last plugins have -100
# These rework all the files that they find, so the generated ones have to come after them.
_REARRANGERS = {"i18n", "literate-nav"}
_OTHER_THEMES = f"{ASSETS}/other-themes.css"


class Names(BaseConfigOption[list[str]]):
    """A list, or one string with commas or spaces, which is what an environment variable gives."""

    def run_validation(self, value: object) -> list[str]:
        names = value.replace(",", " ").split() if isinstance(value, str) else value or []
        if not isinstance(names, list) or not all(isinstance(name, str) for name in names):
            raise ValidationError(f"expected a list of names, not {value!r}")
        return names


class OpatlasConfig(Config):  # type: ignore[no-untyped-call]
    catalog = config_options.Optional(config_options.Type(str))
    ops = Names()
    backends = Names()
    verify = config_options.Choice[Verify](get_args(Verify), default="missing")


class OpatlasPlugin(BasePlugin[OpatlasConfig]):  # type: ignore[no-untyped-call]
    def __init__(self) -> None:
        self._pages: dict[str, Page] = {}
        self._nav: list[NavItem] = []

    # Before Material's `offline` plugin, which would otherwise fetch its shim from a CDN.
    @event_priority(50)
    def on_config(self, config: MkDocsConfig) -> None:
        # First, so that the project's own style sheets can override ours.
        ours = [STYLESHEET] if _is_material(config) else [_OTHER_THEMES, STYLESHEET]
        config.extra_css = [*ours, *(css for css in config.extra_css if css not in ours)]
        if SCRIPT not in config.extra_javascript:
            config.extra_javascript.append(SCRIPT)
        polyfills = config.extra.setdefault("polyfills", [])
        if not any("iframe-worker" in str(script) for script in polyfills):
            polyfills.append(DISK_SEARCH)

    def _add_in_turn(self, files: Files, /, *, config: MkDocsConfig) -> Files:
        """Plugins that are listed later see the generated pages, and can redirect to them."""
        return files if _REARRANGERS & config.plugins.keys() else self._add(files, config)

    @event_priority(_AFTER_ALL_OTHERS)
    def _add_last(self, files: Files, /, *, config: MkDocsConfig) -> Files:
        return self._add(files, config) if _REARRANGERS & config.plugins.keys() else files

    on_files = CombinedEvent(_add_in_turn, _add_last)

    def _add(self, files: Files, config: MkDocsConfig) -> Files:
        own = frozenset(map(languages.plain_path, files.documentation_pages()))
        layout = SiteLayout(own, config.use_directory_urls)
        try:
            site = self._site(config, layout)
        except OpatlasError as error:
            raise PluginError(f"\n{error}") from None

        self._pages, self._nav = {page.path: page for page in site.pages}, site.nav
        generated = [*_page_files(site, config), *_other_files(site, config)]
        languages.move_to_language(generated, config)
        for file in generated:
            if replaced := files.src_uris.get(file.src_uri):
                files.remove(replaced)
            files.append(file)
        return files

    # Other plugins arrange the project's navigation as they would without this one.
    @event_priority(_AFTER_ALL_OTHERS)
    def on_nav(self, nav: Navigation, /, *, config: MkDocsConfig, files: Files) -> Navigation:
        navigation.join(nav, self._nav, files, ours_first="index.md" in self._pages)
        return nav

    def on_page_content(
        self, html: str, /, *, page: MkDocsPage, config: MkDocsConfig, files: Files
    ) -> str:
        # The body goes in after Markdown has run. No extension or macro plugin of the project then
        # reads entry text as markup, and nothing parses megabytes of listings that are HTML.
        generated = self._pages.get(page.file.src_uri)
        if generated is None:
            return html
        headings = generated.headings
        tokens = [{"level": h.level, "id": h.id, "name": h.html} for h in headings]
        page.toc = get_toc(nest_toc_tokens(tokens))  # type: ignore[arg-type]
        page.present_anchor_ids = generated.anchors
        # The search plugin parses all that it is given, even the parts that it then leaves out.
        return generated.searchable if generated.listed else ""

    # After the search plugin has read the page.
    @event_priority(-50)
    def on_page_context(
        self, context: TemplateContext, /, *, page: MkDocsPage, config: MkDocsConfig, nav: object
    ) -> None:
        if generated := self._pages.get(page.file.src_uri):
            page.content = generated.body if _is_material(config) else _framed(generated.body)

    # After the search index has been written, and merged with those of other languages.
    @event_priority(_AFTER_ALL_OTHERS)
    def on_post_build(self, *, config: MkDocsConfig) -> None:
        # A page opened from disk may not fetch JSON, so Material looks for the index in a script.
        index = Path(config.site_dir, "search/search_index.json")
        if index.is_file():
            index.with_suffix(".js").write_bytes(b"var __index = " + index.read_bytes())

    def on_serve(
        self, server: LiveReloadServer, /, *, config: MkDocsConfig, builder: Callable[..., Any]
    ) -> LiveReloadServer:
        server.watch(str(self._root(config)))
        return server

    def _root(self, config: MkDocsConfig) -> Path:
        project = _project(config)
        if self.config.catalog is None and not (project / "catalog/ops").is_dir():
            return locate_catalog()
        return locate_catalog(project / (self.config.catalog or "catalog"))

    def _site(self, config: MkDocsConfig, layout: SiteLayout) -> Site:
        gc.set_threshold(20_000)  # as the command does: records are many, and none is garbage
        catalog = load_catalog(self._root(config), only=self.config.ops or None)
        entries = catalog.select(self.config.ops)
        backends = [backend_named(name) for name in self.config.backends] or None
        cache = Cache.default(_project(config))
        site, failures = assemble(catalog, entries, backends, layout, cache, self.config.verify)
        for failure in failures:
            log.warning(failure)
        return site


def _project(config: MkDocsConfig) -> Path:
    return Path(config.config_file_path or "mkdocs.yml").absolute().parent


def _is_material(config: MkDocsConfig) -> bool:
    return config.theme.name == "material"


def _framed(body: str) -> str:
    """In the class that the style sheet starts from, which only Material has by itself."""
    body = body.replace("<code>", '<code class="nohighlight">')  # or highlight.js would redo it
    return f'<div class="md-typeset oa-framed">{body}</div>'


def _page_files(site: Site, config: MkDocsConfig) -> Iterator[File]:
    has_tabs = "navigation.tabs" in (config.theme.get("features") or ())
    for page in site.pages:
        if not has_tabs:  # the sidebar is then the only way to the project's own pages
            page = replace(page, hide=tuple(part for part in page.hide if part != "navigation"))
        inclusion = InclusionLevel.NOT_IN_NAV  # or a navigation made from the files would list it
        file = File.generated(config, page.path, content=page.front_matter, inclusion=inclusion)
        if page.source and page.source.is_relative_to(_project(config)):
            file.edit_uri = Path(os.path.relpath(page.source, config.docs_dir)).as_posix()
        yield file


def _other_files(site: Site, config: MkDocsConfig) -> Iterator[File]:
    for path, content in site.files.items():
        yield File.generated(config, path, content=content, inclusion=InclusionLevel.INCLUDED)
