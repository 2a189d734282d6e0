"""What only one entry in a catalog may have: an id, a fact name, an alias, a dispatch number."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import count, islice

from pydantic import TypeAdapter

from opatlas.catalog.fields import UInt32
from opatlas.catalog.problems import Problem, quoted, shown
from opatlas.catalog.reading import Reading
from opatlas.catalog.yaml.document import Location
from opatlas.expr.tokens import tokens

_DISPATCH_ID: TypeAdapter[int] = TypeAdapter(UInt32)


@dataclass(frozen=True)
class NameClaim:
    reading: Reading
    kind: str
    text: str
    location: Location | None = None
    offset: int | None = None

    def problem(self, message: str) -> Problem:
        if self.location is None or self.reading.document is None:
            return Problem(self.reading.path, 1, 1, message)
        return self.reading.document.at_value(self.location, message, self.offset)


def names(reading: Reading) -> Iterator[NameClaim]:
    """Taken from the document, so that a broken entry has its names too."""
    yield NameClaim(reading, "id", reading.path.stem)
    if reading.document is None:
        return
    keys = reading.document.root.children
    if "op_expr" in keys:
        head = list(islice(tokens(keys["op_expr"].text or ""), 4))
        if re.fullmatch(r"op_expr\(\w+,", "".join(token.text for token in head)):
            yield NameClaim(reading, "fact name", head[2].text, ("op_expr",), head[2].offset)
    for index, alias in keys["aliases"].children.items() if "aliases" in keys else ():
        if alias.text:
            yield NameClaim(reading, "alias", " ".join(alias.text.split()), ("aliases", index))


def clashes(readings: Sequence[Reading]) -> Iterator[Problem]:
    """A clash is reported in every file involved, since any of them may be the new one."""
    by_name: dict[str, dict[Reading, NameClaim]] = defaultdict(dict)
    by_number: dict[int, dict[Reading, NameClaim]] = defaultdict(dict)
    for reading in readings:
        for claim in names(reading):
            by_name[claim.text.casefold()].setdefault(reading, claim)
        if reading.document and (node := reading.document.root.children.get("dispatch_id")):
            with suppress(ValueError):
                number = _DISPATCH_ID.validate_python(node.text)
                by_number[number][reading] = NameClaim(
                    reading, "number", str(number), ("dispatch_id",)
                )

    for claims in by_name.values():
        for claim, other in _pairs(list(claims.values())):
            subject = f"the {claim.kind} {quoted(claim.text)}"
            owner = f"{'an' if other.kind == 'alias' else 'the'} {other.kind} of {_file(other)}"
            if {claim.kind, other.kind} == {"id", "alias"}:
                # Not an error, or a new op could not be added without editing an old one.
                problem = claim.problem(f"{subject} is also {owner}; commands take it as the id")
                yield replace(problem, is_warning=True)
            else:
                yield claim.problem(f"{subject} is also {owner}; rename or remove one")
    free = next(n for n in count() if n not in by_number)
    for claims in by_number.values():
        for claim, other in _pairs(list(claims.values())):
            way_out = f"{free} is free, or leave the key out"
            yield claim.problem(f"dispatch_id {claim.text} is also in {_file(other)}; {way_out}")


def _pairs(claims: list[NameClaim]) -> Iterator[tuple[NameClaim, NameClaim]]:
    """Each claim with another that it clashes with, of the same kind if there is one."""
    for claim in claims if len(claims) > 1 else ():
        rivals = [other for other in claims if other is not claim]
        yield claim, min(rivals, key=lambda other: other.kind != claim.kind)


def _file(claim: NameClaim) -> str:
    return shown(claim.reading.path)
