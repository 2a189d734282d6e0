"""The page that compares the number formats, with its converter, and each block format's own."""

import json
from collections.abc import Mapping

from opatlas.catalog.model import Entry
from opatlas.formats.names import LIBRARY_NAMES
from opatlas.site.notation import power
from opatlas.site.page import Page
from opatlas.site.pages.rendering import render
from opatlas.site.views import block_formats
from opatlas.site.views.block_formats import BlockFormat, block_format
from opatlas.site.views.contents import Contents
from opatlas.site.views.number_formats import FLOAT_FORMATS, limit


def formats_page(contents: Contents) -> Page:
    folder = contents.layout.formats()
    body = render(
        "formats.html",
        contents,
        folder,
        formats=FLOAT_FORMATS,
        table_of_formats=json.dumps([f.for_script for f in FLOAT_FORMATS], separators=(",", ":")),
        names=LIBRARY_NAMES,
        limit=limit,
        power=power,
        blocks=block_formats,
        block_formats=_widest_first(contents),
        casts=[entry for entry in contents.entries.values() if entry.cast_to],
    )
    description = "The float formats from f64 down to four bits, side by side, with a converter."
    keywords = (*(f.dtype.name for f in FLOAT_FORMATS), "fp8", "fp6", "fp4", "bfloat16")
    return Page(folder, "Formats", body, description, hide=("navigation", "toc"), keywords=keywords)


def block_format_body(contents: Contents, entry: Entry, values: Mapping[str, object]) -> str:
    """`values` are those of any op's page."""
    own = {
        "format": block_format(entry),
        "formats": _widest_first(contents),
        "blocks": block_formats,
    }
    return render("block_format.html", contents, contents.layout.formats(entry.id), **values, **own)


def _widest_first(contents: Contents) -> list[BlockFormat]:
    formats = (block_format(entry) for entry in contents.entries.values() if entry.block)
    return sorted(formats, key=lambda shown: -shown.bits)
