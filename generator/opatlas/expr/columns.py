"""Passes made ready for a loop over vectors of columns.

Those that compare `col` with a value of the row are taken apart, so that no loop has to compare: a
causal mask leaves a row's last columns without work, and a target picks a single one.
"""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace

from opatlas.expr.lower import Instruction, Program
from opatlas.expr.passes import Pass, Shortcut, part
from opatlas.expr.term import COL

_MIRRORED = {"lt": "gt", "le": "ge", "gt": "lt", "ge": "le", "eq": "eq"}
_COMPARISONS = {"ne", *_MIRRORED}
_OPERATORS = {"add", "sub", "mul", "div", *_COMPARISONS}
_KEEP_NAN = {"add", "sub", "mul", "div", "neg", "exp", "log"}


@dataclass(frozen=True)
class Edge:
    """The columns before it are those below a limit."""

    limit: str
    """The name of the value that `col` is compared with."""
    is_inclusive: bool
    """Whether a column that equals the limit is among them."""
    all_at_nan: bool
    """Whether a limit of NaN, with which no comparison holds, puts all columns there, or none."""


@dataclass(frozen=True)
class Cut:
    """Past its edge, each pass has the same values in every column."""

    edge: Edge
    before: tuple[Pass, ...]
    after: tuple[Pass, ...]


def cut(found: Sequence[Pass], uniform: Sequence[str]) -> Cut | None:
    """`uniform` has the leaves with one value for a row."""
    tests = {test for each in found for test in _tests(each.each).values()}
    if len(tests) != 1 or (test := tests.pop()) is None:
        return None
    comparison, limit = test
    if comparison == "eq" or limit not in (*found[0].names, *uniform):
        return None
    holds_after = comparison in ("gt", "ge")
    after = tuple(_decided(each, holds_after) for each in found)
    known = {*uniform, *(n for p in found for n in (*p.names, *(r.name for r in p.reductions)))}
    if any(s.op == "input" and s.name not in known for each in after for s in each.each.steps):
        return None
    before = tuple(_decided(each, not holds_after) for each in found)
    return Cut(Edge(limit, comparison in ("gt", "le"), holds_after), before, after)


def picks(each: Pass, known: Sequence[str]) -> tuple[Pass, list[tuple[str, Pass]]]:
    """The pass less its sums of a single column, and for each of those that column's name and a
    pass over it alone. `known` has the values of the row that are there before the pass."""
    program, tests = each.each, _tests(each.each)
    kept, single = [], []
    for reduction, at in zip(each.reductions, program.results, strict=False):
        step = program.steps[at]
        test = tests.get(step.args[0]) if step.op == "sel" else None
        is_pick = test and test[0] == "eq" and test[1] in known and reduction.primitive == "row_sum"
        if test and is_pick and program.steps[step.args[2]] == Instruction("const", value=0.0):
            own = replace(each, each=part(program, step.args[1:2]), reductions=(reduction,))
            single.append((test[1], own))
        else:
            kept.append((reduction, at))
    if not (single and kept):
        return each, []
    reductions, roots = zip(*kept, strict=True)
    return replace(each, each=part(program, roots), reductions=reductions), single


def with_known_signs(program: Program, found: Sequence[Pass]) -> Program:
    """With `exp_nonpositive` for each `exp` of a value less its own maximum over the row."""
    maxima = {
        reduction.name: part(each.each, [at])
        for each in found
        for reduction, at in zip(each.reductions, each.each.results, strict=False)
        if reduction.primitive == "row_max"
    }
    steps = list(program.steps)
    for at, step in enumerate(program.steps):
        if step.op == "exp" and steps[step.args[0]].op == "sub":
            value, subtracted = steps[step.args[0]].args
            if maxima.get(steps[subtracted].name or "") == part(program, [value]):
                steps[at] = replace(step, op="exp_nonpositive")
    return replace(program, steps=tuple(steps))


def spreads_nan(program: Program) -> bool:
    """Whether a NaN under any `row_max` also reaches all of every result through a sum.

    The maximum then need not keep it, which on x86 saves two steps of three.
    """
    steps = program.steps
    for source in (step.args[0] for step in steps if step.op == "row_max"):
        in_its_column, everywhere = {source}, set[int]()
        for at, step in enumerate(steps):
            if step.op == "row_sum" and step.args[0] in in_its_column | everywhere:
                everywhere.add(at)
            for reached in in_its_column, everywhere:
                if step.op in _KEEP_NAN and reached.intersection(step.args):
                    reached.add(at)
        if not everywhere.issuperset(program.results):
            return False
    return True


def broadcast(program: Program, vectors: Collection[str], single: Collection[int]) -> Program:
    """With a `splat` step wherever a scalar has to be a vector. Beside an operator it need not.

    `vectors` names the inputs that are. The results whose positions are in `single` stay scalars.
    A choice by two scalars becomes `if_lt` or the like, which need compute only one branch.
    """
    steps: list[Instruction] = []
    moved: list[int] = []

    def is_vector(at: int) -> bool:
        return bool(steps[at].args) or (steps[at].op == "input" and steps[at].name in vectors)

    def as_vector(at: int) -> int:
        if is_vector(at):
            return at
        steps.append(Instruction("splat", (at,)))
        return len(steps) - 1

    for step in program.steps:
        args = [moved[arg] for arg in step.args]
        op, test = step.op, program.steps[step.args[0]] if step.op == "sel" else None
        compared = [moved[arg] for arg in test.args] if test else []
        if test and test.op in _COMPARISONS and not any(map(is_vector, compared)):
            op, args = f"if_{test.op}", [*compared, *map(as_vector, args[1:])]
        elif op not in _OPERATORS:
            args = [*map(as_vector, args)]
        elif not any(map(is_vector, args)):
            args[0] = as_vector(args[0])
        moved.append(len(steps))
        steps.append(replace(step, op=op, args=tuple(args)))
    found = enumerate(moved[at] for at in program.results)
    results = tuple(at if position in single else as_vector(at) for position, at in found)
    return part(replace(program, steps=tuple(steps)), results)


def _tests(program: Program) -> dict[int, tuple[str, str] | None]:
    """By each step that reads `col`: how it compares it with which input, if it does that."""
    tests: dict[int, tuple[str, str] | None] = {}
    for at, step in enumerate(program.steps):
        names = [program.steps[a].name if program.steps[a].op == "input" else "" for a in step.args]
        if COL.name in names:
            is_first, other = names[0] == COL.name, names[-1 if names[0] == COL.name else 0]
            comparison = step.op if is_first else _MIRRORED.get(step.op, "")
            tests[at] = (comparison, other) if other and comparison in _MIRRORED else None
    return tests


def _decided(each: Pass, holds: bool) -> Pass:
    shortcut = each.shortcut and Shortcut(
        each.shortcut.reduction, _given(each.shortcut.each, holds)
    )
    return replace(each, each=_given(each.each, holds), shortcut=shortcut)


def _given(program: Program, holds: bool) -> Program:
    """With each choice by `col` replaced by one of its branches."""
    tests, steps = _tests(program), []
    same: list[int] = []
    for at, step in enumerate(program.steps):
        steps.append(replace(step, args=tuple(same[arg] for arg in step.args)))
        is_decided = step.op == "sel" and step.args[0] in tests
        same.append(same[step.args[1 if holds else 2]] if is_decided else at)
    return part(replace(program, steps=tuple(steps)), [same[at] for at in program.results])
