"""An op's rendered pages, kept in the cache until anything that they show has changed."""

import zlib
from collections.abc import Callable

from opatlas.catalog.model import Entry
from opatlas.emit.registry import BACKENDS
from opatlas.formats.dtypes import DTYPES
from opatlas.records.fingerprint import code_fingerprint, fingerprint
from opatlas.records.record import Record
from opatlas.site.views.contents import Contents

_LIBRARIES = ("jinja2", "latex2mathml", "markdown-it-py", "matplotlib", "pygments")


class PageCache:
    def __init__(self, contents: Contents, entry: Entry) -> None:
        self._cache = contents.cache
        self._key = fingerprint(code_fingerprint(*_LIBRARIES), *_inputs(contents, entry))

    def body(self, folder: str, render: Callable[[], str]) -> str:
        key = fingerprint(self._key, folder)
        if self._cache and (stored := self._cache.read("pages", key)) is not None:
            return zlib.decompress(stored).decode()
        body = render()
        if self._cache:
            self._cache.write("pages", key, zlib.compress(body.encode(), 1))
        return body


def _inputs(contents: Contents, entry: Entry) -> list[object]:
    """All that the templates of an op's pages can read from the contents."""
    op, evidence = entry.id, contents.evidence
    records: list[Record] = [*contents.variants_of(entry)]
    records += filter(None, [contents.entry_checks.get(op)])
    records += contents.speeds.get(op, [])
    records += [record for column in contents.columns(op) for record in column.records]
    precise = [cell for backend in BACKENDS for cell in contents.precise(op, backend)]
    for cell in (
        *(cell for backend in BACKENDS for cell in contents.graded(op, backend)),
        *precise,
    ):
        records += [cell.shown, *(m for m in cell.measurements if m is not cell.shown)]
    vectors = [evidence.vectors.get((op, dtype)) for dtype in DTYPES]
    programs = [evidence.self_checks.get((op, b, dtype), "") for b in BACKENDS for dtype in DTYPES]
    return [
        entry,
        contents.dispatch_ids.get(op),
        contents.mentioned(entry),
        contents.companion(entry),
        [(family.id, family.name, parts) for family, parts in contents.uses(op)],
        [cell.ordinary for cell in precise],
        [(other.id, other.name) for other in contents.categories[entry.category]],
        (sorted(contents.layout.own_pages), contents.layout.directory_urls),
        sorted(contents.layout.block_formats),
        "\n".join(record.model_dump_json() for record in records).encode(),
        [vector and (vector.name, len(vector.content)) for vector in vectors],
        "\0".join(programs).encode(),
    ]
