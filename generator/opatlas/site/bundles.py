"""The site's scripts and its style sheet, joined from a file for each job."""

import json
from collections.abc import Iterable
from importlib import resources

from opatlas.formats.dtypes import SPELLINGS

# Modules do not load from disk, so the parts share one scope. `page` defines what the later ones
# register with, and the last runs them.
_SCRIPTS = (
    "dom",
    "page",
    "names",
    "filters",
    "matrix",
    "frameworks",
    "throughput",
    "dtypes",
    "formats/rounding",
    "formats/converter",
    "scrolling",
    "search",
    "copying",
    "navigation",
)
# In the order of the cascade.
_STYLES = (
    "text",
    "controls",
    "marks",
    "tables",
    "matrix",
    "code",
    "narrow",
    "rows",
    "frameworks",
    "throughput",
    "formats",
    "models",
    "home",
)


def script(op_names: str) -> str:
    spellings = json.dumps({spelling: dtype.name for spelling, dtype in SPELLINGS.items()})
    return _scoped(_SCRIPTS, DTYPE_SPELLINGS=spellings, OP_NAMES=op_names)


def overlay_script(op_names: str) -> str:
    """One file, since instant navigation runs a page's scripts in whatever order they arrive."""
    own = (f"overlay/{name}" for name in ("terms", "trace", "plot", "page"))
    return _scoped(["dom", "names", *own], OP_NAMES=op_names)


def _scoped(scripts: Iterable[str], **constants: str) -> str:
    data = "".join(f"const {name} = {value};\n" for name, value in constants.items())
    parts = _joined(f"scripts/{name}.js" for name in scripts)
    return f'(() => {{\n"use strict";\n\n{data}\n{parts}}})();\n'


def style_sheet() -> str:
    return _joined(f"styles/{name}.css" for name in _STYLES)


def _joined(paths: Iterable[str]) -> str:
    return "\n".join((resources.files(__package__) / path).read_text("utf-8") for path in paths)
