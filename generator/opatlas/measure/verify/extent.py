"""What a run of a cell covers beyond its fingerprint, and whether a saved run covers as much."""

import ast
import functools
import itertools
from pathlib import Path

import opatlas
from opatlas.measure.plan import PlannedCell
from opatlas.records.fingerprint import fingerprint
from opatlas.records.measurement import FurtherPass, Measurement, Status
from opatlas.truth.exact.oracle import has_oracle

_GRADING = (
    "samples/*.py",
    "truth/**/*.py",
    "grade/*.py",
    "grade/results/*.py",
    "harness/*.py",
    "records/tiers.py",
    "expr/limits.py",
)
_SHOWS_GRADING = "c"
"""All backends are graded alike, so one is enough to show a wrong edit that raised no version."""


def extent_of(cell: PlannedCell) -> str:
    """For `Measurement.extent`."""
    grading = cell.subject == _SHOWS_GRADING and _grading_code()
    further = cell.earlier_failures, cell.earlier_rows, list(FurtherPass), grading
    return fingerprint(further, *cell.truth.further_fingerprints(cell.in_detail))


def is_whole(record: Measurement, cell: PlannedCell) -> bool:
    """False for a run that had no oracle, which then has no extent either."""
    return record.status is Status.MEASURED and bool(record.accuracy or not cell.truth.needs_oracle)


def covers(record: Measurement, cell: PlannedCell, extent: str) -> bool:
    """Whether running the cell would try and show nothing that this fresh run lacks."""
    if record.part:
        return False
    if record.status is not Status.MEASURED:
        return True
    if record.extent:
        return record.extent == extent
    if cell.earlier_failures or cell.earlier_rows:
        return record.failed
    if not (cell.truth.needs_oracle and has_oracle()):
        return True
    return record.accuracy is not None and cell.truth.is_current(record.accuracy)


@functools.cache
def _grading_code() -> str:
    """Without its comments, docstrings and layout, and alike in every version of Python."""
    package, words = Path(opatlas.__file__).parent, list[object]()
    matches = [sorted(package.glob(pattern)) for pattern in _GRADING]
    assert all(matches), "a part of the grading has moved"
    for path in itertools.chain(*matches):
        nodes = list(ast.walk(ast.parse(path.read_bytes())))
        prose = {n.value for n in nodes if isinstance(n, ast.Expr)}
        for node in nodes:
            if isinstance(node, ast.Constant):
                words += [node.value] * (node not in prose and node.value != "")
            elif not isinstance(node, ast.Expr):
                fields = (value for _, value in ast.iter_fields(node))
                words += [type(node).__name__, *(v for v in fields if isinstance(v, str))]
    return fingerprint(words)
