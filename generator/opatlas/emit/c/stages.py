"""Where one polynomial reads another's result, a kernel computes each in a loop of its own.

In one loop their steps make a chain too long for a CPU to overlap with the next vectors'. Apart,
`tanh(log1p(exp(x)))` runs 1.5 times as fast under Clang, which keeps the order of the source.
"""

from collections.abc import Collection

from opatlas.expr.lower import Program
from opatlas.expr.passes import needed, part


def stages(program: Program, polynomials: Collection[str]) -> list[Program]:
    """Each gives a value, which later ones read as `stage.1` and so on. The last is the result."""
    steps = program.steps
    calls = [at for at, step in enumerate(steps) if step.op in polynomials]
    inner = sorted({*needed(steps, (arg for at in calls for arg in steps[at].args))} & {*calls})
    named: dict[int, str] = {}
    found = []
    for number, at in enumerate([*inner, *program.results], 1):
        found.append(part(program, [at], named))
        named[at] = f"stage.{number}"
    return found
