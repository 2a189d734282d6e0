"""File writes that a kill or a second process cannot tear."""

import contextlib
import ctypes
import fcntl
import os
import shutil
import uuid
from collections.abc import Iterator
from pathlib import Path

_AT_FDCWD, _RENAME_EXCHANGE = -100, 2  # Linux's


class KeptError(Exception):
    """A file was left as it is, because replacing it could lose somebody's work."""


@contextlib.contextmanager
def locked(folder: Path) -> Iterator[None]:
    """Waits until no other process holds the folder. It leaves no file behind."""
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX)
        yield
    finally:
        os.close(descriptor)


def write_atomically(path: Path, content: bytes) -> None:
    """Leave either the old file or the new one, never a part of either."""
    path = path.resolve()
    with _drafted(path, content) as draft:
        draft.replace(path)


def is_read_only(path: Path) -> bool:
    """By its mode too, since `os.access` lets root write anything."""
    return not (path.stat().st_mode & 0o222 and os.access(path, os.W_OK))


def replace_unchanged(path: Path, old: bytes, new: bytes) -> None:
    """As `write_atomically`, but raises KeptError unless the file is writable and holds `old`."""
    path = path.resolve()
    changed = KeptError("it was edited in the meantime")
    try:
        if is_read_only(path):
            raise KeptError("it is read-only")
        with _drafted(path, new) as draft:
            if path.read_bytes() != old:
                raise changed
            # Editors take no lock, so what has been displaced is compared once more.
            _exchange(draft, path)
            if draft.read_bytes() != old:
                draft.replace(path)
                raise changed
    except FileNotFoundError:
        raise KeptError("it was moved or deleted in the meantime") from None


def _exchange(draft: Path, path: Path) -> None:
    """Swaps two files, in one step where the system can: `os` has no call for that."""
    rename = getattr(ctypes.CDLL(None), "renameat2", None)
    if rename and rename(_AT_FDCWD, bytes(draft), _AT_FDCWD, bytes(path), _RENAME_EXCHANGE) == 0:
        return
    displaced = draft.with_suffix(".old")
    try:
        displaced.hardlink_to(path)  # so that a write that is under way is not lost
    except OSError:
        shutil.copy2(path, displaced)
    draft.replace(path)
    displaced.replace(draft)


@contextlib.contextmanager
def _drafted(path: Path, content: bytes) -> Iterator[Path]:
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{path.name}.{uuid.uuid4().hex}.tmp")
    try:
        draft.write_bytes(content)
        if path.exists():
            shutil.copymode(path, draft)
        yield draft
    finally:
        draft.unlink(missing_ok=True)
