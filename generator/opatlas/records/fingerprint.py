"""Fingerprints: equal for two things exactly when a result for one holds for the other."""

import hashlib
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


def reference_parts(entry: "Entry") -> tuple[object, ...]:
    """What a fingerprint takes of an entry if the result depends on PyTorch's answers."""
    return entry.reference, sorted(entry.params.items())
