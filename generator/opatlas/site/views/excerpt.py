"""The few lines of a listing that are the op itself, without the scaffolding around them."""

import re
from collections.abc import Iterable
from typing import NamedTuple


class Excerpt(NamedTuple):
    source: str
    lines: list[int | None]
    """Each line's number in the listing. None for the gap between two functions."""


def excerpt(source: str, functions: Iterable[str]) -> Excerpt | None:
    """The first definition of each.

    A definition starts in the first column. In Python it ends at a blank line, and in the other
    languages with a brace in the first column or on its first line.
    """
    parts: list[str] = []
    lines: list[int | None] = []
    for name in functions:
        in_python = rf"^(?:@.*\n)*def {name}\(.*(?:\n.+)*"
        in_braces = rf"^(?=\w).*[ @*]{name}\((?:.*\}}$|(?:.*\n)+?\}})"
        if found := re.search(f"{in_python}|{in_braces}", source, re.M):
            first = source.count("\n", 0, found.start()) + 1
            lines += [None, *range(first, first + found[0].count("\n") + 1)]
            parts.append(found[0])
    return Excerpt("\n\n".join(parts), lines[1:]) if parts else None
