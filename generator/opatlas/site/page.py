"""What the generator hands to a site builder: pages, files and a navigation tree."""

import html
import json
import posixpath
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple, TypeAlias

NavItem: TypeAlias = str | Mapping[str, "str | list[NavItem]"]
"""As `nav` in mkdocs.yml has them."""

# It begins a line. Saying so after the tag's first letters makes the search many times quicker.
_HEADING = re.compile(
    r'<h(?<![^\n]..)([123]) id="([\w-]+)"( data-search-exclude)?>([^<]*)</h\1>$', re.M
)
# Markdown acts on fences, includes and tabs even inside raw HTML, so these become entities.
_READ_IN_RAW_HTML = re.compile(r"\t|(?<![^\n ])(?:`(?=``)|~(?=~~))|-(?=-*8&lt;-)")


class Heading(NamedTuple):
    level: int
    id: str
    html: str


@dataclass(frozen=True)
class Page:
    folder: str
    title: str
    body: str
    """HTML that starts with a heading. A heading stands alone on its line, inside no element."""
    description: str = ""
    hide: tuple[str, ...] = ()
    """Of the theme's `navigation` and `toc`."""
    keywords: tuple[str, ...] = ()
    listed: bool = True
    """False keeps it out of the navigation and the search index."""
    source: Path | None = None
    """The file to edit in order to change it."""

    @property
    def path(self) -> str:
        return posixpath.join(self.folder, "index.md")

    @property
    def headings(self) -> list[Heading]:
        return [Heading(int(m[1]), m[2], m[4]) for m in _HEADING.finditer(self.body)]

    @property
    def searchable(self) -> str:
        """The body without the sections whose headings keep them out of the search index."""
        matches = list(_HEADING.finditer(self.body))
        ends = [match.start() for match in matches[1:]] + [len(self.body)]
        sections = zip(matches, ends, strict=True)
        return "".join(self.body[match.start() : end] for match, end in sections if not match[3])

    @property
    def anchors(self) -> set[str]:
        return set(re.findall(r' id="([^"]+)"', self.body))

    @property
    def front_matter(self) -> str:
        # Themes print these as they are, so they are escaped here.
        meta: dict[str, object] = {"title": html.escape(self.title)}
        if self.description:
            meta["description"] = html.escape(self.description)
        if self.keywords:
            meta["tags"] = [html.escape(word) for word in self.keywords]
            meta["search"] = {"boost": 3}  # an op before the pages of the manual that mention it
        meta["hide"] = [*self.hide, "tags", "path"]
        if not self.listed:
            meta["search"] = {"exclude": True}
        lines = (f"{key}: {json.dumps(value, ensure_ascii=False)}\n" for key, value in meta.items())
        return f"---\n{''.join(lines)}---\n"

    @property
    def markdown(self) -> str:
        """The page for a builder that has no plugin: Markdown headings between blocks of HTML."""
        blocks, start = [self.front_matter.rstrip()], 0
        for match in _HEADING.finditer(self.body):
            blocks.append(_raw_block(self.body[start : match.start()]))
            text = re.sub(r"[\\`*_\[\]{}!$~^=|]", _entity, match[4])
            blocks.append(f"{'#' * int(match[1])} {text} {{#{match[2]}{match[3] or ''}}}")
            start = match.end()
        blocks.append(_raw_block(self.body[start:]))
        return "\n\n".join(filter(None, blocks)) + "\n"


@dataclass(frozen=True)
class Site:
    pages: list[Page]
    files: dict[str, bytes]
    """Everything that is not a page, by its path in the site."""
    nav: list[NavItem]


def joined_nav(theirs: list[NavItem], ours: list[NavItem], *, ours_first: bool) -> list[NavItem]:
    """A project's navigation with the generated parts that it has not placed itself."""
    placed = set(_paths(theirs))
    rest = [item for item in ours if next(_paths([item])) not in placed]
    return [*rest, *theirs] if ours_first else [*theirs, *rest]


def _paths(nav: list[NavItem]) -> Iterator[str]:
    for item in nav:
        for target in item.values() if isinstance(item, Mapping) else [item]:
            yield from _paths(target) if isinstance(target, list) else [target]


def _raw_block(markup: str) -> str:
    return _READ_IN_RAW_HTML.sub(_entity, markup.strip())


def _entity(match: re.Match[str]) -> str:
    return f"&#{ord(match[0])};"
