"""The passes over a row, spelled in a language: what its `row.j2` puts loops around."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from opatlas.emit.spec import OpSpec
from opatlas.emit.walker import Assignment, Body, Helper, Syntax, walk
from opatlas.expr import columns
from opatlas.expr.lower import Program
from opatlas.expr.pairs import second
from opatlas.expr.passes import KEPT, Pass, part, passes
from opatlas.expr.polynomials import POLYNOMIALS
from opatlas.expr.signature import Arg, Extent, Kernel, KernelInput
from opatlas.expr.term import COL, COLS, GROUP, ROW

SIZES = {COLS.name: "count", ROW.name: "row_in_group", GROUP.name: "group_size"}
"""The names in the code of these leaves, which a template gives their values as floats."""
_PROVISIONAL = re.compile("¤[tc][0-9]+¤")  # no template, literal or name has this character


class Reduced(NamedTuple):
    name: str
    is_sum: bool
    """Otherwise it is a maximum."""
    operand: str


class Load(NamedTuple):
    """A value that the statements read, and that the template defines in the compute type."""

    name: str
    operand: KernelInput | None
    """None for the index of the column."""
    is_second: bool = False
    """Whether it is at a pair's second column."""


class Store(NamedTuple):
    arg: Arg
    """One with a value for each column is added to."""
    text: str
    is_second: bool = False


@dataclass(frozen=True)
class Loop:
    """Over the columns, or with a pairing over the pairs. It loads all before it stores any."""

    before: list[Assignment]
    """Once for the row, ahead of the loop."""
    loads: list[Load]
    statements: list[Assignment]
    stores: list[Store]
    reduced: list[Reduced]
    """Empty in the last loop, which has the stores."""
    has_polynomial: bool
    past_cut: "Loop | None" = None
    """The same for any column past `Loops.cut`. It loads nothing."""
    picks: "Sequence[tuple[str, Loop]]" = ()
    """Further sums that have a term in one column alone, each after that column's index."""

    @property
    def reads(self) -> list[str]:
        return [*dict.fromkeys(load.operand.array for load in self.loads if load.operand)]

    @property
    def results(self) -> list[str]:
        return [store.text for store in self.stores]


@dataclass(frozen=True)
class Loops:
    constants: list[Assignment]
    loops: list[Loop]
    kept: str | None
    """The reduction whose operands are worth keeping, if there is one."""
    short: Loop | None
    """The last loop where they have been kept. It reads one as `kept_i`."""
    sizes: list[str]
    """Those of `SIZES` that it reads, by their names in the code."""
    row_loads: list[Load]
    """Of the arrays with one value for each row, ahead of all loops."""
    row_stores: list[Store]
    """To such arrays, after the last loop's `before`. That loop may then have nothing to store."""
    scalars: list[str]
    """Those that it reads."""
    pairing: str | None
    needs: set[Helper]
    cut: columns.Edge | None = None
    """Where the loops end, if before the row does."""
    spreads_nan: bool = False
    """Whether no result changes if a maximum loses a NaN."""

    @property
    def counts(self) -> bool:
        return SIZES[COLS.name] in self.sizes

    @property
    def arrays(self) -> set[str]:
        per_row = (load.operand.array for load in self.row_loads if load.operand)
        loops = *self.loops, *(pick for loop in self.loops for _, pick in loop.picks)
        return {*per_row, *(array for loop in loops for array in loop.reads)}


def spell_loops(
    program: Program, syntax: Syntax, op: OpSpec, kernel: Kernel, vectors: Syntax | None = None
) -> Loops:
    """With `vectors`, that spells the loops over a whole row, and `syntax` all else."""
    found, signature, speller = passes(program), op.signature(kernel), _Speller(syntax)
    vectors = None if signature.sizes == ("n",) else vectors
    leaves = [*op.leaves(kernel)]
    operands: dict[str, KernelInput | None] = dict(zip(leaves, signature.reads, strict=False))
    scalars = dict(zip(leaves[len(operands) :], signature.scalars, strict=True))
    per_row = {
        leaf: Load(f"{operand.array}_value", operand)
        for leaf, operand in operands.items()
        if operand and operand.extent is Extent.ROW
    }
    operands = {leaf: o for leaf, o in operands.items() if leaf not in per_row} | {COL.name: None}
    names = _plain_names(found, op.own.scalars) | SIZES | scalars | {KEPT: "kept_i"}
    names |= {leaf: load.name for leaf, load in per_row.items()}
    sides = (False, True) if op.pairing else (False,)
    places = [(arg, side) for arg in signature.results for side in sides]

    def spelled(each: Pass, number: int, lanes: Syntax | None = vectors) -> Loop:
        before = speller.spell(each.before, names, [names[name] for name in each.names])
        loads = {
            second(leaf) if side else leaf: Load(
                syntax.element.format(stem + "_2nd" * side, pass_=number), operand, side
            )
            for leaf, operand in operands.items()
            for stem in [operand.array if operand else "column"]
            for side in sides
        }
        single = [at for at, (arg, _) in enumerate(places) if arg.extent is Extent.ROW]
        inside = each.each
        if lanes:
            inside = columns.with_known_signs(inside, found)
            inside = columns.broadcast(inside, [*loads, KEPT], () if each.reductions else single)
        inputs = names | {leaf: load.name for leaf, load in loads.items()}
        body = speller.spell(inside, inputs, syntax=lanes)
        reduced = [
            Reduced(names[value.name], value.primitive == "row_sum", text)
            for value, text in zip(each.reductions, body.results, strict=False)
        ]
        results = () if reduced else zip(places, body.results, strict=True)
        stores = [Store(arg, text, side) for (arg, side), text in results]
        used = [load for leaf, load in loads.items() if each.each.reads(leaf)]
        has_polynomial = any(map(each.each.uses, POLYNOMIALS))
        return Loop(before.statements, used, body.statements, stores, reduced, has_polynomial)

    def by_column(loop: Loop) -> Loop:
        return replace(loop, stores=[s for s in loop.stores if s.arg.extent is not Extent.ROW])

    def bare(each: Pass, number: int) -> Loop:
        alone = replace(each, before=part(each.before, ()), names=())
        return by_column(spelled(alone, number, None))

    splits = vectors and not op.pairing
    uniform = [*SIZES, *scalars, *per_row]
    if cut := columns.cut(found, uniform) if splits else None:
        found = cut.before
    loops, shortcut = [], found[-1].shortcut
    for number, each in enumerate(found, 1):
        # The operands that the last pass reads again have to be computed for every column.
        whole = cut or any(shortcut and r.name == shortcut.reduction for r in each.reductions)
        rest, picks = columns.picks(each, [*names]) if splits and not whole else (each, [])
        loop = spelled(rest, number)
        past_cut = bare(cut.after[number - 1], number) if cut else None
        single = [(names[index], bare(pick, number)) for index, pick in picks]
        loops.append(replace(loop, past_cut=past_cut, picks=single))
    kept, short = None, None
    # A pair's operand of a reduction is that of both columns, and so is of no use to either.
    if shortcut and not op.pairing:
        kept = names[shortcut.reduction]
        short = by_column(spelled(replace(found[-1], each=shortcut.each), len(found)))
    return Loops(
        [*speller.constants.values()],
        [*map(by_column, loops)],
        kept,
        short,
        [name for leaf, name in SIZES.items() if program.reads(leaf)],
        [load for leaf, load in per_row.items() if program.reads(leaf)],
        [s for s in loops[-1].stores if s.arg.extent is Extent.ROW and not s.is_second],
        [name for leaf, name in scalars.items() if program.reads(leaf)],
        op.pairing,
        speller.needs,
        replace(cut.edge, limit=names[cut.edge.limit]) if cut else None,
        columns.spreads_nan(program),
    )


def _plain_names(found: Sequence[Pass], scalars: Sequence[str]) -> dict[str, str]:
    """What a person would call each value of the row. Those that share a word are numbered."""
    words: dict[str, str] = {}
    for each in found:
        for name, at in zip(each.names, each.before.results, strict=True):
            word = _word(each.before, at)
            words[name] = f"row_{word}" if word in scalars else word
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
        self.constants: dict[str, Assignment] = {}
        self.temporaries = 0
        self.needs: set[Helper] = set()

    def spell(
        self,
        program: Program,
        inputs: Mapping[str, str],
        names: Sequence[str] = (),
        syntax: Syntax | None = None,
    ) -> Body:
        """Its constants go to `constants`. The statements give the results any `names`."""
        syntax = syntax or self.syntax
        provisional = replace(syntax, temporary="¤t{}¤", constant=syntax.constant and "¤c{}¤")
        body = walk(program, provisional, inputs)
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
