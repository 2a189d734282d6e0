"""An entry's file as text, however an editor saved it."""

import codecs
import json
import re
from dataclasses import dataclass
from pathlib import Path

from opatlas.catalog.problems import CatalogError, Problem

MAX_BYTES = 1 << 20

_LINE = re.compile(r"[^\r\n]*(?:\r{0,2}\n|\r)|[^\r\n]+")


@dataclass(frozen=True)
class TextFile:
    path: Path
    content: bytes
    encoding: str
    raw_lines: tuple[str, ...]
    """With their line ends, so that they join to the file as it was saved."""

    @property
    def lines(self) -> list[str]:
        """Without invisible characters at their ends, so that those cannot change the meaning."""
        return [line.rstrip(" \t\r\n\xa0\x1a") for line in self.raw_lines]

    def encode(self, text: str) -> bytes:
        """In the file's own encoding, with its byte-order mark if it has one."""
        if self.encoding not in ("utf-16", "utf-32"):
            return text.encode(self.encoding)
        # Python would write these two in the machine's byte order.
        order = "le" if self.content.startswith(codecs.BOM_UTF16_LE) else "be"
        return f"\ufeff{text}".encode(f"{self.encoding}-{order}")


def read_text_file(path: Path) -> TextFile:
    try:
        with path.open("rb") as file:
            content = file.read(MAX_BYTES + 1)
    except OSError as error:
        raise CatalogError([Problem(path, 1, 1, f"cannot read it: {error.strerror}")]) from None
    if len(content) > MAX_BYTES:
        raise CatalogError([Problem(path, 1, 1, "the file is over the limit of 1 MB")])
    encoding = json.detect_encoding(content)  # YAML and JSON tell theirs by the same rule
    try:
        return TextFile(path, content, encoding, tuple(_LINE.findall(content.decode(encoding))))
    except UnicodeDecodeError as error:
        # The encoding is not guessed: a wrong legacy one would give wrong letters and no error.
        readable = error.object[: error.start].decode(error.encoding).removeprefix("\ufeff")
        before = re.split(r"\r\n?|\n", readable)
        message = f"the byte 0x{error.object[error.start]:02X} is not {error.encoding.upper()}"
        problem = Problem(path, len(before), len(before[-1]) + 1, f"{message}; save it as UTF-8")
        raise CatalogError([problem]) from None
