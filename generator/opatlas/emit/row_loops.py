"""The passes over a row, spelled in a language: what its `row.j2` puts loops around."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from opatlas.emit.walker import Assignment, Body, Helper, Syntax, walk
from opatlas.expr.lower import Program
from opatlas.expr.passes import KEPT, Pass, passes
from opatlas.expr.term import COLS

COUNT = "count"
"""The name in the code of the row's length as a float."""
_PROVISIONAL = re.compile("¤[tc][0-9]+¤")  # no template, literal or name has this character


class Reduced(NamedTuple):
    name: str
    is_sum: bool
    """Otherwise it is a maximum."""
    operand: str


@dataclass(frozen=True)
class Loop:
    before: list[Assignment]
    """Once for the row, ahead of the loop."""
    reads: list[str]
    statements: list[Assignment]
    results: list[str]
    reduced: list[Reduced]
    """Empty in the last loop, which writes its results."""
    is_opaque: bool
    """As in the walker's `Body`."""


@dataclass(frozen=True)
class Loops:
    constants: list[Assignment]
    loops: list[Loop]
    kept: str | None
    """The reduction whose operands are worth keeping, if there is one."""
    short: Loop | None
    """The last loop where they have been kept. It reads one as `kept_i`."""
    counts: bool
    """Whether any of it reads `COUNT`."""
    needs: set[Helper]

    @property
    def arrays(self) -> set[str]:
        return {array for loop in self.loops for array in loop.reads}


def spell_loops(program: Program, syntax: Syntax, arrays: Mapping[str, str]) -> Loops:
    """`arrays` has the array of each of the program's inputs, but for `cols`."""
    found = passes(program)
    names = _plain_names(found) | {COLS.name: COUNT, KEPT: "kept_i"}
    speller = _Speller(syntax)

    def spelled(each: Pass, number: int) -> Loop:
        before = speller.spell(each.before, names, [names[name] for name in each.names])
        elements = {leaf: syntax.element.format(a, pass_=number) for leaf, a in arrays.items()}
        body = speller.spell(each.each, names | elements)
        reduced = [
            Reduced(names[value.name], value.primitive == "row_sum", text)
            for value, text in zip(each.reductions, body.results, strict=False)
        ]
        reads = [array for leaf, array in arrays.items() if each.each.reads(leaf)]
        return Loop(
            before.statements, reads, body.statements, body.results, reduced, body.is_opaque
        )

    loops = [spelled(each, number) for number, each in enumerate(found, 1)]
    kept, short = None, None
    if shortcut := found[-1].shortcut:
        kept = names[shortcut.reduction]
        short = spelled(replace(found[-1], each=shortcut.each), len(found))
    constants, counts = [*speller.constants.values()], program.reads(COLS.name)
    return Loops(constants, loops, kept, short, counts, speller.needs)


def _plain_names(found: Sequence[Pass]) -> dict[str, str]:
    """What a person would call each value of the row. Those that share a word are numbered."""
    words: dict[str, str] = {}
    for each in found:
        for name, at in zip(each.names, each.before.results, strict=True):
            words[name] = _word(each.before, at)
        for reduction in each.reductions:
            words[reduction.name] = "sum" if reduction.primitive == "row_sum" else "largest"
    total, seen = Counter(words.values()), Counter[str]()
    for name, word in words.items():
        seen[word] += 1
        words[name] = f"{word}{seen[word]}" if total[word] > 1 else word
    return words


def _word(program: Program, at: int) -> str:
    step = program.steps[at]
    if step.op == "div":
        return "mean" if program.steps[step.args[1]].name == COLS.name else "scale"
    return {"rsqrt": "scale", "sqrt": "root", "log": "logarithm"}.get(step.op, "common")


class _Speller:
    """Walks several programs into one function, in which no two values may have one name."""

    def __init__(self, syntax: Syntax) -> None:
        self.syntax = syntax
        self.provisional = replace(syntax, temporary="¤t{}¤", constant=syntax.constant and "¤c{}¤")
        self.constants: dict[str, Assignment] = {}
        self.temporaries = 0
        self.needs: set[Helper] = set()

    def spell(self, program: Program, inputs: Mapping[str, str], names: Sequence[str] = ()) -> Body:
        """Its constants go to `constants`. The statements give the results any `names`."""
        body = walk(program, self.provisional, inputs)
        self.needs |= body.needs
        wanted = dict(zip(body.results, map(self.syntax.variable.format, names), strict=False))
        final = {constant.name: self._constant(constant) for constant in body.constants}
        for statement in body.statements:
            final[statement.name] = wanted.pop(statement.name, "") or self._temporary()

        def renamed(text: str) -> str:
            return _PROVISIONAL.sub(lambda match: final[match[0]], text)

        statements = [s._replace(name=final[s.name], text=renamed(s.text)) for s in body.statements]
        statements += [Assignment(name, renamed(text)) for text, name in wanted.items()]
        results = [renamed(text) for text in body.results]
        return replace(body, constants=[], statements=statements, results=results)

    def _temporary(self) -> str:
        self.temporaries += 1
        return self.syntax.temporary.format(self.temporaries - 1)

    def _constant(self, constant: Assignment) -> str:
        key = constant.name
        if self.syntax.constant and _PROVISIONAL.fullmatch(key):
            key = constant.text
            constant = constant._replace(name=self.syntax.constant.format(len(self.constants)))
        return self.constants.setdefault(key, constant).name
