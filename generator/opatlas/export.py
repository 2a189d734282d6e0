"""The site as a plain Markdown project, which needs neither the plugin nor opatlas to build."""

import contextlib
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import yaml

from opatlas.assemble import assemble
from opatlas.catalog.model import Catalog, Entry
from opatlas.emit.registry import Backend
from opatlas.errors import OpatlasError, UsageError
from opatlas.pipeline import Verify
from opatlas.records.cache import Cache
from opatlas.site.layout import ASSETS, SCRIPT, STYLESHEET, Layout
from opatlas.site.page import NavItem, joined_nav

MANIFEST = ".opatlas-export"
"""Lists what an export wrote, so that the next one removes nothing else."""

_ICON = f"{ASSETS}/icon.svg"
_COLOURS = {"primary": "custom", "accent": "custom"}
_SETTINGS = {
    "theme": {
        "name": "material",
        "font": False,
        "favicon": _ICON,
        "logo": _ICON,
        "features": [
            "content.code.copy",
            "navigation.instant",
            "navigation.prune",
            "navigation.tabs",
        ],
        "palette": [
            {
                "media": f"(prefers-color-scheme: {light})",
                "scheme": scheme,
                **_COLOURS,
                "toggle": {"icon": f"material/{icon}", "name": f"Switch to the {other} theme"},
            }
            for light, scheme, icon, other in (
                ("light", "default", "weather-night", "dark"),
                ("dark", "slate", "weather-sunny", "light"),
            )
        ],
    },
    "plugins": [{"search": {"separator": r"[\s\-,()]+"}}],  # a term's functions are words
    "extra_css": [STYLESHEET, f"{ASSETS}/theme.css"],
    "extra_javascript": [SCRIPT],
    "markdown_extensions": [
        "admonition",
        "attr_list",
        "pymdownx.highlight",
        "pymdownx.superfences",
        "tables",
        "toc",
    ],
    "not_in_nav": "/ops/*/*/index.md\n",
}


@dataclass(frozen=True)
class _Project:
    """The hand-written part of a site."""

    name: str = "opatlas"
    files: dict[str, bytes] = field(default_factory=dict)
    nav: list[NavItem] | None = None


def export_site(
    folder: Path,
    catalog: Catalog,
    entries: Sequence[Entry],
    backends: Sequence[Backend] | None = None,
    *,
    directory_urls: bool = True,
    verify: Verify = "missing",
) -> list[str]:
    """Writes the project, and returns a line for each cell that failed."""
    previous = _previous_export(folder)
    project = _project_around(catalog, folder)
    own_pages = [path for path in project.files if path.endswith(".md")]
    layout = Layout(frozenset(own_pages), directory_urls)
    site, failures = assemble(catalog, entries, backends, layout, Cache.default(), verify)

    settings = {
        "site_name": project.name,
        "use_directory_urls": directory_urls,
        **_SETTINGS,
        "nav": joined_nav(project.nav or [*own_pages], site.nav, ours_first=not layout.home),
    }
    docs = project.files | site.files | {page.path: page.markdown.encode() for page in site.pages}
    files = {f"docs/{path}": content for path, content in docs.items()}
    files["mkdocs.yml"] = yaml.safe_dump(settings, sort_keys=False, allow_unicode=True).encode()
    _write(folder, files, previous)
    return failures


def _previous_export(folder: Path) -> set[str]:
    if (folder / MANIFEST).is_file():
        return set((folder / MANIFEST).read_text("utf-8").splitlines())
    if folder.exists() and any(folder.iterdir()):
        raise UsageError(f"{folder} is not empty and is not an earlier export; name a new folder")
    return set()


def _write(folder: Path, files: dict[str, bytes], previous: set[str]) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    for path in (folder / name for name in previous - files.keys()):
        if path.parent.resolve().is_relative_to(folder.resolve()):
            path.unlink(missing_ok=True)
            with contextlib.suppress(OSError):  # it is not empty
                path.parent.rmdir()
    # First, so that an export that is interrupted can be run again.
    (folder / MANIFEST).write_text("".join(f"{name}\n" for name in sorted(files)), "utf-8")
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content)


class _SettingsLoader(yaml.SafeLoader):
    """Reads a mkdocs.yml without acting on its tags, such as `!ENV` and `!!python/name`."""


def _ignore(loader: yaml.SafeLoader, suffix: str, node: yaml.Node) -> None:
    return None


_SettingsLoader.add_multi_constructor("", _ignore)


def _project_around(catalog: Catalog, destination: Path) -> _Project:
    """The MkDocs project that the catalog's folder lies in, if there is one."""
    path = catalog.root.parent / "mkdocs.yml"
    if not path.is_file():
        return _Project()
    try:
        settings: dict[str, Any] = dict(yaml.load(path.read_bytes(), _SettingsLoader) or {})
    except (yaml.YAMLError, TypeError, ValueError) as error:
        raise OpatlasError(f"{path} cannot be read: {error}") from None
    docs = path.parent / (settings.get("docs_dir") or "docs")
    if destination.resolve().is_relative_to(docs.resolve()):
        raise UsageError(f"{destination} is inside {docs}, which is exported; name another folder")
    files = {
        file.relative_to(docs).as_posix(): file.read_bytes()
        for file in sorted(docs.rglob("*"))
        if file.is_file() and not any(p.startswith(".") for p in file.relative_to(docs).parts)
    }
    return _Project(settings.get("site_name") or _Project.name, files, settings.get("nav"))
