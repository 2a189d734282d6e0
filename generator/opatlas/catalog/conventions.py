"""Where an entry's `conventions` contradict each other, or its other keys."""

from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from opatlas.catalog.fields import MAX_CONVENTIONS, read_release
from opatlas.catalog.inputs import gradient_misfits, mapping
from opatlas.catalog.problems import Problem
from opatlas.catalog.yaml.document import Document

_KEY = "conventions"


def convention_misfits(document: Document, data: dict[str, Any]) -> Iterator[Problem]:
    """Each version of PyTorch must have one convention, and so must the op's kernels."""
    if not isinstance(listed := data.get(_KEY), list) or not listed:
        return
    if "reference" not in data:
        message = "conventions are those of the entry's 'reference', and it has none; add one"
        yield document.at_key((_KEY,), message)
    if not 2 <= len(listed) <= MAX_CONVENTIONS:
        message = f"list from 2 to {MAX_CONVENTIONS} conventions, with the op's own among them"
        yield document.at_key((_KEY,), message)
        return
    items = list(map(mapping, listed))
    own = [index for index, item in enumerate(items) if not item.get("grad_expr")]
    if not own:
        message = "no convention is the op's own; remove grad_expr from the one its kernels follow"
        yield document.at_key((_KEY,), message)
    for index in own[1:]:
        message = "only the convention that the op's kernels follow has no grad_expr; add one"
        yield document.at_value((_KEY, index), message)
    for index, item in enumerate(items):
        yield from gradient_misfits(document, data, (_KEY, index), item)
    yield from _out_of_order(document, items)


def _out_of_order(document: Document, items: list[dict[str, Any]]) -> Iterator[Problem]:
    if "since" in items[0]:
        message = "the first convention is that of all older versions; remove its 'since'"
        yield document.at_key((_KEY, 0, "since"), message)
    latest: tuple[int, ...] = ()
    for index, item in enumerate(items[1:], 1):
        if "since" not in item:
            message = "say which version of PyTorch brought this convention, as in since: '2.14'"
            yield document.at_value((_KEY, index), message)
            continue
        with suppress(ValueError):  # The schema reports it.
            if (release := read_release(item["since"])) <= latest:
                message = "this version is not later than the one above; list the oldest first"
                yield document.at_value((_KEY, index, "since"), message)
            latest = release
