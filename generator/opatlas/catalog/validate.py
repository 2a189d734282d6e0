"""A document held to the schema, with each fault placed in the file and given a way out."""

import difflib
import math
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import MISSING, Field, fields, is_dataclass
from itertools import chain, islice
from types import UnionType
from typing import Any, TypeVar, get_args, get_origin

from pydantic import TypeAdapter, ValidationError
from pydantic_core import ErrorDetails

from opatlas.catalog.arguments import term_misfits
from opatlas.catalog.fields import read_number
from opatlas.catalog.inputs import ARRAY_KEYS, mapping, repeated_names
from opatlas.catalog.model import Entry
from opatlas.catalog.problems import MAX_PROBLEMS, Problem, quoted
from opatlas.catalog.schema import ENTRY
from opatlas.catalog.scope import InTextError
from opatlas.catalog.shapes import read_shape
from opatlas.catalog.yaml.document import Document, Location, Node
from opatlas.catalog.yaml.scalars import CONTROL, swallowed_backslash
from opatlas.catalog.yaml.syntax import QUOTE_IT, USE_SINGLE_QUOTES

MAX_PARAMS = 100
T = TypeVar("T")

_SYNONYMS = {
    "description": "summary",
    "expr": "op_expr",
    "gradient": "grad_expr",
    "parameters": "params",
    "args": "inputs",
    "arguments": "inputs",
    "references": "sources",
    "link": "url",
    "start": "from",
    "end": "to",
}
_EXAMPLES = {
    "params": "{alpha: 0.01}",
    "scalars": "{eps: 1.0e-6}",
    "dtypes": "{target: i32}",
    "inplace": "{output: x}",
}


def validate(
    document: Document, emitted_line: int | None
) -> tuple[Entry | None, Iterator[Problem]]:
    """The entry if its values are sound, and the problems, which are worded only when asked for."""
    if document.root.keys is None:
        message = "an entry is a list of 'key: value' lines; `opatlas new` writes one to fill in"
        return None, iter([document.at_value((), message)])
    early = [*document.problems, *_unknown_keys(document, document.root, Entry)]
    early += _escapes(document, document.root)
    early += _repeated_variants(document)
    path = document.path
    data = document.root.data() | {"id": path.stem, "path": path, "emitted": emitted_line}
    if len(_params(data)) > MAX_PARAMS:
        message = f"the entry is over the limit of {MAX_PARAMS} parameters"
        return None, iter([*early, document.at_key(("params",), message)])
    for key in ARRAY_KEYS:
        early += repeated_names(document, data, key)
    scope, misfits = read_shape(document, data, _params(data))
    early += islice(misfits, MAX_PROBLEMS + 1)
    try:
        entry = ENTRY.validate_python(data, context=scope)
        return entry, iter(early or term_misfits(document, entry))
    except ValidationError as error:
        return None, chain(early, _explained(document, error, Entry))


def validate_as(
    document: Document, adapter: TypeAdapter[T], model: type[T]
) -> tuple[T | None, list[Problem]]:
    """The same for a mapping that is no entry, and that also takes its id from its file."""
    early = [*document.problems, *_unknown_keys(document, document.root, model)]
    early += _escapes(document, document.root)
    data = document.root.data() | {"id": document.path.stem, "path": document.path}
    try:
        return adapter.validate_python(data), early
    except ValidationError as error:
        return None, [*early, *islice(_explained(document, error, model), MAX_PROBLEMS)]


def _explained(document: Document, error: ValidationError, model: type) -> Iterator[Problem]:
    faults = error.errors()
    misnamed = {fault["loc"][:-1] for fault in faults if fault["loc"][-1:] == ("[key]",)}
    for fault in faults:
        if fault["loc"] not in misnamed:
            yield from _explain(document, fault, model)


def _params(data: dict[str, Any]) -> dict[str, float]:
    """A parameter with a bad value counts as NaN, so that it is not reported again at each use."""
    given = mapping(data.get("params")) | mapping(data.get("scalars"))
    params = dict.fromkeys(given, math.nan)
    for name in params:
        with suppress(ValueError):
            params[name] = read_number(given[name])
    return params


def _unknown_keys(document: Document, node: Node, model: type) -> Iterator[Problem]:
    """Mends the node as it goes: a misspelt key is renamed, so that its value is checked too.

    Other unknown keys are removed, and so are optional keys that have no value.
    """
    if node.keys is None:
        for child in node.children.values():
            if child.keys is not None:
                yield from _unknown_keys(document, child, model)
        return
    known = _keys(model)
    for typed in [str(key) for key in node.keys if key not in known]:
        key, value = node.keys.pop(typed), node.children.pop(typed)
        meant = _nearest(typed, list(known))
        if node.style and value.text == "" and not value.style:
            hint = f"in braces a comma ends a value, and a colon needs a space; {QUOTE_IT}"
        elif meant:
            hint = f"did you mean '{meant}'?"
            node.keys.setdefault(meant, key)
            node.children.setdefault(meant, value)
        elif model is Entry and typed == "id":
            hint = "an op's id is its file's name, so remove this line"
        elif model is Entry and (parent := _parent_of(typed)):
            hint = f"indent it under '{parent}'"
        else:
            hint = f"the keys here are {', '.join(known)}"
        yield document.at_index(key.start, f"unknown key {quoted(typed)}; {hint}")
    for name, child in list(node.children.items()):
        field = known[str(name)]
        is_optional = field.default is not MISSING or field.default_factory is not MISSING
        if is_optional and child.text is not None and not child.data(name):
            del node.children[name]
        elif inner := _model_in(field.type):
            yield from _unknown_keys(document, child, inner)


def _keys(model: type) -> dict[str, Field[Any]]:
    return {f.metadata.get("alias", f.name): f for f in fields(model) if f.metadata}


def _nearest(typed: str, valid: list[str]) -> str | None:
    word = re.sub(r"[\s-]+", "_", typed[:40].casefold())
    if _SYNONYMS.get(word) in valid:
        return _SYNONYMS[word]
    return next(iter(difflib.get_close_matches(word, valid, n=1, cutoff=0.7)), None)


def _model_in(annotation: Any) -> type | None:
    """The class of a key's mapping, or of the mappings in its list."""
    parts = get_args(annotation) if get_origin(annotation) in (tuple, UnionType) else [annotation]
    return next((part for part in parts if isinstance(part, type) and is_dataclass(part)), None)


def _parent_of(key: str) -> str | None:
    for name, field in _keys(Entry).items():
        if (model := _model_in(field.type)) and key in _keys(model):
            return name
    return None


def _escapes(document: Document, node: Node, key: str | int = "") -> Iterator[Problem]:
    if node.style == '"':
        source = document.text[node.start : node.end]
        index = swallowed_backslash(source, key)
        if index is not None or CONTROL.search((node.text or "").replace("\r\n", "\n")):
            yield document.at_index(node.start + (index or 0), USE_SINGLE_QUOTES)
    elif not node.style and node.text and str(key).endswith("formula") and node.text[0] in "‘“":
        yield document.at_index(node.start, "YAML does not know curly quotes; type ' at both ends")
    for name, child in node.children.items():
        if name != "emitted":
            yield from _escapes(document, child, key if key == "grad_formula" else name)


def _repeated_variants(document: Document) -> Iterator[Problem]:
    seen: dict[str, Node] = {}
    for variant in document.root.children.get("variants", Node(0)).children.values():
        if (node := variant.children.get("id")) and node.text:
            if node.text in seen:
                first = document.at_index(seen[node.text].start, "").line
                message = f"the variant {quoted(node.text)} is on line {first} too; rename one"
                yield document.at_index(node.start, message)
            seen.setdefault(node.text, node)


def _explain(document: Document, fault: ErrorDetails, model: type) -> Iterator[Problem]:
    location: Location = fault["loc"]
    cause = fault.get("ctx", {}).get("error")
    subject = _subject(location)
    if isinstance(cause, InTextError):
        location = (*location, *cause.place)
        for offset, message in cause.faults:
            yield document.at_value(location, message + _cut_short(document, location), offset)
    elif location[-1] == "[key]":
        yield document.at_key(location[:-1], f"{_subject(location[:-1])} {cause}")
    elif cause is not None:
        yield document.at_value(location, f"{subject} {cause}")
    elif fault["type"] == "missing":
        yield document.at_value(location[:-1], f"the key {subject} is missing; add it")
    elif fault["type"] == "tuple_type":
        yield document.at_value(location, f"{subject} must be a list: [a, b], or lines of '- a'")
    elif fault["type"] in ("dict_type", "dataclass_type"):
        yield document.at_value(
            location, f"{subject} must be a mapping, as in {_example(location, model)}"
        )
    else:
        yield document.at_value(location, f"{subject}: {fault['msg']}")


def _subject(location: Location) -> str:
    if isinstance(location[-1], int):
        return f"item {location[-1] + 1} of {_subject(location[:-1])}"
    return quoted(location[-1])


def _cut_short(document: Document, location: Location) -> str:
    node = document.find(location)
    in_braces = document.find(location[:-1]).style and not node.style
    if in_braces and document.text[node.end : node.end + 1] == "," and "(" in (node.text or ""):
        return f" (in braces a comma ends the value; {QUOTE_IT})"
    return ""


def _example(location: Location, model: type | None) -> str:
    for step in location:
        if model and isinstance(step, str):
            model = _model_in(_keys(model)[step].type)
    if model is None:
        return _EXAMPLES.get("params" if "params" in location else str(location[0]), "{b: 0.5}")
    return "{" + ", ".join(f"{key}: ..." for key in list(_keys(model))[:2]) + "}"
