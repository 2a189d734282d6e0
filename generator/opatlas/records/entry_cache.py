"""What follows from an entry and the code alone, such as its listings, kept between builds.

To tell whether a record is fresh, a build needs its listing and the fingerprint of its sample.
There are thousands, and few change from one build to the next.
"""

import contextlib
import functools
import json
import zlib
from collections.abc import Callable, Iterator
from contextvars import ContextVar
from typing import Any, ParamSpec, TypeVar, get_type_hints

from pydantic import TypeAdapter

from opatlas.catalog.model import Entry
from opatlas.emit.backend import Backend
from opatlas.records.cache import Cache
from opatlas.records.fingerprint import code_fingerprint, fingerprint

P = ParamSpec("P")
R = TypeVar("R")

_KIND = "entries"


class _Table:
    """One entry's results, by call. They share a file, which is quicker than one each."""

    def __init__(self, cache: Cache, key: str) -> None:
        self._cache, self._key = cache, key
        stored = cache.read(_KIND, key)
        self.results: dict[str, Any] = json.loads(zlib.decompress(stored)) if stored else {}
        self._stored = len(self.results)

    def write(self) -> None:
        if len(self.results) > self._stored:
            content = zlib.compress(json.dumps(self.results).encode(), 1)
            self._cache.write(_KIND, self._key, content)


_table_of: ContextVar[Callable[[Entry], _Table] | None] = ContextVar("table_of", default=None)


@contextlib.contextmanager
def caching_by_entry(cache: Cache) -> Iterator[None]:
    """Outside it, a function that is `cached_by_entry` is simply called."""
    code, tables = code_fingerprint("jinja2", "numpy"), dict[str, _Table]()

    @functools.cache
    def table_of(entry: Entry) -> _Table:
        key = fingerprint(code, entry)
        if key not in tables:
            tables[key] = _Table(cache, key)
        return tables[key]

    token = _table_of.set(table_of)
    try:
        yield
    finally:
        _table_of.reset(token)
        for table in tables.values():
            table.write()


def cached_by_entry(function: Callable[P, R]) -> Callable[P, R]:
    """For a function of an entry, which comes first, and of values that their repr describes.

    Its result must depend on nothing else: not on the machine, PyTorch or a file of the catalog.
    """
    name = f"{function.__module__}.{function.__qualname__}"
    adapter = functools.cache(lambda: TypeAdapter(get_type_hints(function)["return"]))

    @functools.wraps(function)
    def cached(*arguments: P.args, **named: P.kwargs) -> R:
        if not (table_of := _table_of.get()):
            return function(*arguments, **named)
        entry, *others = arguments
        results = table_of(entry).results  # type: ignore[arg-type]
        call = fingerprint(name, [*map(_described, [*others, *named.values()]), *named])
        if call not in results:
            results[call] = adapter().dump_python(function(*arguments, **named), mode="json")
        result: R = adapter().validate_python(results[call])
        return result

    return cached


def _described(value: object) -> object:
    """In place of a repr that differs from one process to the next."""
    if isinstance(value, Backend):
        return value.id
    return sorted(value) if isinstance(value, frozenset) else value
