"""From the program of an op over a row to passes over that row.

A reduction can start only when those that its operand needs are finished. Reductions that are ready
together share a pass, and one last pass writes the results. Nothing has to be kept for each column:
a pass computes again what it needs of an earlier one.
"""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace

from opatlas.expr.lower import Instruction, Program
from opatlas.expr.primitives import PRIMITIVES, REDUCTIONS, Kind

KEPT = "Kept"


@dataclass(frozen=True)
class Reduction:
    primitive: str
    name: str
    """Under which later programs read its value."""


@dataclass(frozen=True)
class Shortcut:
    """The last pass, for a backend that has room to keep a costly operand of a reduction."""

    reduction: str
    each: Program
    """It reads that operand as `KEPT`."""


@dataclass(frozen=True)
class Pass:
    """One loop over the columns. Its programs reduce nothing, and read earlier values by name."""

    before: Program
    """What is computed once for the row, ahead of the loop. It may have no results."""
    names: tuple[str, ...]
    """Of the results of `before`."""
    each: Program
    """For one column: an operand for each reduction, or in the last pass the kernel's results."""
    reductions: tuple[Reduction, ...]
    shortcut: Shortcut | None


def passes(program: Program) -> tuple[Pass, ...]:
    """The names that it makes up have a capital letter, which no input's name has."""
    steps = program.steps
    depth: list[int] = []
    by_column: list[bool] = []
    for step in steps:
        reduces = step.op in REDUCTIONS
        depth.append(reduces + max((depth[arg] for arg in step.args), default=0))
        is_array = step.op == "input" and not step.uniform
        by_column.append(is_array or (not reduces and any(by_column[arg] for arg in step.args)))

    named: dict[int, str] = {}
    found = []
    last = max(depth[at] for at in program.results)
    for number in range(last + 1):
        ready = [at for at, s in enumerate(steps) if s.op in REDUCTIONS and depth[at] == number + 1]
        roots = [steps[at].args[0] for at in ready] or program.results
        # A condition is left in the loop, so that every value between passes is a number.
        once = [
            at
            for at, step in enumerate(steps)
            if step.args and not by_column[at] and not step.is_condition
        ]
        hoisted = [at for at in needed(steps, roots, once) if at in once and at not in named]
        before = part(program, hoisted, named)
        for at in hoisted:
            named[at] = f"Row{sum(name.startswith('Row') for name in named.values())}"
        each = part(program, roots, named)
        for at in ready:
            stem = steps[at].op.removeprefix("row_").capitalize()
            named[at] = f"{stem}{sum(name.startswith(stem) for name in named.values())}"
        reductions = tuple(Reduction(steps[at].op, named[at]) for at in ready)
        shortcut = None if ready else _shortcut(program, named)
        found.append(Pass(before, tuple(named[at] for at in hoisted), each, reductions, shortcut))
    return tuple(found)


def _shortcut(program: Program, named: Mapping[int, str]) -> Shortcut | None:
    """By the operand that saves the last pass the most calls, if any saves one."""

    def calls(part: Program) -> int:
        return sum(PRIMITIVES[step.op].kind is Kind.CALL for step in part.steps if step.args)

    options = [
        Shortcut(name, part(program, program.results, {step.args[0]: KEPT, **named}))
        for at, name in named.items()
        if (step := program.steps[at]).op in REDUCTIONS
    ]
    plain = calls(part(program, program.results, named))
    shorter = [option for option in options if calls(option.each) < plain]
    return min(shorter, key=lambda option: calls(option.each), default=None)


def needed(
    steps: Sequence[Instruction], roots: Iterable[int], known: Iterable[int] = ()
) -> list[int]:
    """The steps that lead to `roots`, in order, without looking behind those that are `known`."""
    found, stops = set(roots), set(known)
    for at in reversed(range(len(steps))):
        if at in found and at not in stops:
            found.update(steps[at].args)
    return sorted(found)


def part(program: Program, roots: Sequence[int], named: Mapping[int, str] | None = None) -> Program:
    """The program for `roots` alone, with the named steps as further inputs."""
    named = named or {}
    kept = needed(program.steps, roots, named)
    position = {at: new for new, at in enumerate(kept)}
    steps = (
        Instruction("input", name=named[at])
        if at in named
        else replace(program.steps[at], args=tuple(position[a] for a in program.steps[at].args))
        for at in kept
    )
    return Program(program.dtype, tuple(steps), tuple(position[at] for at in roots))
