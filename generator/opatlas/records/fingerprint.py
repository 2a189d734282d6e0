"""Fingerprints: equal for two things exactly when a result for one holds for the other."""

import functools
import hashlib
import sys
from importlib import metadata
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from opatlas.catalog.model import Entry


def fingerprint(*parts: object) -> str:
    """Of bytes, and of anything else by its repr, which must not depend on the process."""
    digest = hashlib.sha256()
    for part in parts:
        data = part if isinstance(part, bytes) else repr(part).encode()
        digest.update(len(data).to_bytes(8, "little") + data)
    return digest.hexdigest()[:24]


@functools.cache
def code_fingerprint(*libraries: str) -> str:
    """Of all of opatlas's code and templates, and of the versions of Python and these libraries."""
    package = Path(__file__).parents[1]
    paths = sorted(p for p in package.rglob("*") if p.suffix in (".py", ".j2", ".html"))
    sources = (part for p in paths for part in (p.relative_to(package).as_posix(), p.read_bytes()))
    return fingerprint(sys.version, *map(metadata.version, libraries), *sources)


def reference_parts(entry: "Entry") -> tuple[object, ...]:
    """What a fingerprint takes of an entry if the result depends on PyTorch's answers."""
    return entry.reference, sorted(entry.params.items())
