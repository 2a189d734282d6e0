"""Highlighted listings, kept in the cache: lexing is the slowest step in making the pages."""

import functools
import re
from pathlib import Path

import pygments
from markupsafe import Markup, escape

from opatlas.records.cache import Cache
from opatlas.records.fingerprint import fingerprint
from opatlas.site import lexer

_CASES = re.compile(r"(?<=// BEGIN CASES\n)(.*\n)(?=[ ]*// END CASES)", re.S)


def highlighted(code: str, language: str, cache: Cache | None) -> Markup:
    key = fingerprint(code, language, _version())
    if cache and (stored := cache.read("highlight", key)) is not None:
        return Markup(stored.decode())
    # A self-checking program's table of expected values is long, and has nothing to colour.
    parts = _CASES.split(code.rstrip("\n"))
    parts[::2] = [lexer.highlight(part, language) for part in parts[::2]]
    parts[1::2] = [str(escape(table)) for table in parts[1::2]]
    markup = "".join(parts)
    if cache:
        cache.write("highlight", key, markup.encode())
    return Markup(markup)


@functools.cache
def _version() -> str:
    sources = (Path(name).read_bytes() for name in (__file__, lexer.__file__))
    return fingerprint(pygments.__version__, *sources)
