"""The words that a term may use. An op over a row has more of them."""

from collections.abc import Mapping
from dataclasses import dataclass

from opatlas.expr.primitives import ALONG_A_ROW, PRIMITIVES, REDUCTIONS
from opatlas.expr.term import COLS, INDICES, VAR, Input, Term


@dataclass(frozen=True)
class Vocabulary:
    primitives: frozenset[str]
    sizes: Mapping[str, Term]
    """No input, parameter or `let` may have one of these names."""
    indices: Mapping[str, Term]
    """A parameter or a `let` of the same name hides one."""
    only_input: Input | None
    """What an op's only input is read as, if not by its name."""

    @property
    def reduces(self) -> bool:
        return self.primitives.issuperset(REDUCTIONS)


POINTWISE = Vocabulary(frozenset(PRIMITIVES).difference(ALONG_A_ROW), {}, {}, VAR)
ROWWISE = Vocabulary(frozenset(PRIMITIVES), {COLS.name: COLS}, INDICES, None)
