"""An entry's file as text, however an editor saved it."""

import codecs
import re
from dataclasses import dataclass
from pathlib import Path

from opatlas.catalog.problems import CatalogError, Problem

MAX_BYTES = 1 << 20

_BOMS = {
    codecs.BOM_UTF32_LE: "utf-32-le",  # Tried first, as it starts with UTF-16's mark.
    codecs.BOM_UTF32_BE: "utf-32-be",
    codecs.BOM_UTF16_LE: "utf-16-le",
    codecs.BOM_UTF16_BE: "utf-16-be",
    codecs.BOM_UTF8: "utf-8",
}
_LINE = re.compile(r"[^\r\n]*(?:\r{0,2}\n|\r)|[^\r\n]+")


@dataclass(frozen=True)
class TextFile:
    path: Path
    bom: bytes
    encoding: str
    raw_lines: tuple[str, ...]
    """With their line ends, so that they join to the file as it was saved."""

    @property
    def lines(self) -> list[str]:
        """Without invisible characters at their ends, so that those cannot change the meaning."""
        return [line.rstrip(" \t\r\n\xa0\x1a") for line in self.raw_lines]

    @property
    def content(self) -> bytes:
        return self.encode("".join(self.raw_lines))

    def encode(self, text: str) -> bytes:
        return self.bom + text.encode(self.encoding)


def read_text_file(path: Path) -> TextFile:
    try:
        with path.open("rb") as file:
            content = file.read(MAX_BYTES + 1)
    except OSError as error:
        raise CatalogError([Problem(path, 1, 1, f"cannot read it: {error.strerror}")]) from None
    if len(content) > MAX_BYTES:
        raise CatalogError([Problem(path, 1, 1, "the file is over the limit of 1 MB")])
    bom = next((bom for bom in _BOMS if content.startswith(bom)), b"")
    encoding = _BOMS.get(bom) or _unmarked_encoding(content)
    content = content.removeprefix(bom)
    try:
        return TextFile(path, bom, encoding, tuple(_LINE.findall(content.decode(encoding))))
    except UnicodeDecodeError as error:
        # The encoding is not guessed: a wrong legacy one would give wrong letters and no error.
        before = re.split(r"\r\n?|\n", content[: error.start].decode(encoding))
        message = f"the byte 0x{content[error.start]:02X} is not {encoding.upper()}"
        problem = Problem(path, len(before), len(before[-1]) + 1, f"{message}; save it as UTF-8")
        raise CatalogError([problem]) from None


def _unmarked_encoding(content: bytes) -> str:
    """As the YAML standard detects it: from the zero bytes of the first character."""
    if content[:1] == b"\0":
        return "utf-16-be"
    return "utf-16-le" if content[1:2] == b"\0" else "utf-8"
