"""An entry's shape, before it is validated: what that allows, and the keys that contradict it."""

from collections.abc import Iterator
from typing import Any

from opatlas.catalog.arguments import argument_misfits, output_texts
from opatlas.catalog.conventions import convention_misfits
from opatlas.catalog.fields import MAX_INPUTS
from opatlas.catalog.inputs import ARRAY_KEYS, input_names, mapping, misfits
from opatlas.catalog.problems import Problem, quoted
from opatlas.catalog.scope import Scope
from opatlas.catalog.yaml.document import Document
from opatlas.expr.signature import OUTPUT, ROW_SIZES
from opatlas.expr.vocabulary import ROWWISE

_ONLY_FOR_PLAIN = {
    "dispatch_id": "the dispatch kernel has no ops over a row",
    "precise": "an op over a row has no precise kernels",
    "conventions": "an op over a row has one gradient, so spell its ties out with torch.where",
}
_NEED_ROWS = ARRAY_KEYS[1:]
_IN_PLOT = ("row", "fixed", "series")


def read_shape(
    document: Document, data: dict[str, Any], params: dict[str, float]
) -> tuple[Scope, Iterator[Problem]]:
    """What the entry's terms and reference may name, and the keys that its shape rules out."""
    inputs, outputs = input_names(data), output_texts(data)
    if not _is_by_row(data):
        return Scope(params, inputs, outputs=outputs), _element_misfits(document, data)
    columns, per_row, per_group = (input_names(data, key) for key in _NEED_ROWS)
    scope = Scope(params, inputs or ("x",), columns, per_row, per_group, ROWWISE, outputs)
    return scope, _row_misfits(document, data)


def _is_by_row(data: dict[str, Any]) -> bool:
    """Also where `shape` is misspelt or forgotten, so that each reduction is not reported too."""
    if "shape" in data and "block" not in data:
        return bool(data["shape"] != "element")
    return any(key in data for key in (*_NEED_ROWS, "block"))


def _element_misfits(document: Document, data: dict[str, Any]) -> Iterator[Problem]:
    yield from misfits(document, data)
    yield from convention_misfits(document, data)
    yield from argument_misfits(document, data, ["n"])
    if mapping(data.get("scalars")) or data.get("dtypes") or list(output_texts(data)) != [OUTPUT]:
        for key in (key for key in _ONLY_FOR_PLAIN if key in data):
            message = f"an op with scalars, dtypes or named outputs cannot have {key}; remove it"
            yield document.at_key((key,), message)


def _row_misfits(document: Document, data: dict[str, Any]) -> Iterator[Problem]:
    if "shape" not in data and "block" not in data:
        key = next(key for key in _NEED_ROWS if key in data)
        yield document.at_key((key,), f"'{key}' is for an op over a row; add 'shape: row'")
    for key, cause in _ONLY_FOR_PLAIN.items():
        if key in data:
            yield document.at_key((key,), f"{cause}; remove {key}")

    inputs, seen = input_names(data) or ("x",), dict[str, str]()
    for key in ARRAY_KEYS:
        before = len(seen)
        for name in inputs if key == "inputs" else input_names(data, key):
            if name in ROW_SIZES:
                message = f"{quoted(name)} is a size of the kernels' arrays; choose another name"
                yield document.at_value((key,), message)
            elif seen.setdefault(name, key) != key:
                message = f"{quoted(name)} is both in '{seen[name]}' and in '{key}'; rename one"
                yield document.at_value((key,), message)
        if 0 < before <= MAX_INPUTS < len(seen):
            yield document.at_value((key,), f"an op reads at most {MAX_INPUTS} arrays in all")
    for key in ("params", "scalars"):
        for name in ROW_SIZES:
            if name in mapping(data.get(key)):
                message = f"{quoted(name)} is a size of the kernels' arrays; choose another name"
                yield document.at_key((key, name), message)

    plot = mapping(data.get("plot"))
    numbers = *mapping(data.get("params")), *mapping(data.get("scalars"))
    for key in (key for key in plot if key not in _IN_PLOT):
        message = f"the plot of an op over a row has only {', '.join(_IN_PLOT)}; remove '{key}'"
        yield document.at_key(("plot", key), message)
    for name in (name for name in mapping(plot.get("series")) if name in (inputs[0], *numbers)):
        message = f"{quoted(name)} is no further input; a series here has one value for each column"
        yield document.at_key(("plot", "series", name), message)
    if inputs[0] in mapping(plot.get("fixed")):
        message = f"{quoted(inputs[0])} is the row that is drawn; give its values as 'row'"
        yield document.at_key(("plot", "fixed", inputs[0]), message)
    yield from argument_misfits(document, data, [*ROW_SIZES, "n", "group"])
