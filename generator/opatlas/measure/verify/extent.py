"""What a run of a cell covers beyond its fingerprint, and whether a saved run covers as much."""

import ast
import functools
import itertools
from pathlib import Path

import opatlas
from opatlas.measure.plan import PlannedCell
from opatlas.records.fingerprint import fingerprint
from opatlas.records.measurement import FurtherPass, Measurement, Status
from opatlas.yardstick.error import current_fingerprint, is_current
from opatlas.yardstick.exact.oracle import has_oracle
from opatlas.yardstick.rows.special import SPECIAL_ROWS_FINGERPRINT
from opatlas.yardstick.special import special_fingerprint

_GRADING = (
    "yardstick/**/*.py",
    "harness/*.py",
    "records/tiers.py",
    "expr/limits.py",
    "measure/precise/limits.py",
    "measure/precise/standard.py",
    "measure/precise/hard_cases.py",
)
_SHOWS_GRADING = "c"
"""All backends are graded alike, so one is enough to show a wrong edit that raised no version."""


def extent_of(cell: PlannedCell) -> str:
    """For `Measurement.extent`."""
    grading = cell.backend_id == _SHOWS_GRADING and _grading_code()
    further = cell.earlier_failures, cell.earlier_rows, list(FurtherPass), grading
    if cell.entry.by_row:
        return fingerprint(further, SPECIAL_ROWS_FINGERPRINT)
    special = cell.in_detail and _special_fingerprint(cell.entry)
    exact = _has_exact_error(cell) and current_fingerprint(cell.entry, cell.dtype, cell.kernel)
    return fingerprint(further, special, exact)


def is_whole(record: Measurement, cell: PlannedCell) -> bool:
    """False for a run that had no oracle, which then has no extent either."""
    return record.status is Status.MEASURED and bool(record.accuracy or not _has_exact_error(cell))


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
    if not (_has_exact_error(cell) and has_oracle()):
        return True
    accuracy = record.accuracy
    return accuracy is not None and is_current(accuracy, cell.entry, cell.dtype, cell.kernel)


_special_fingerprint = functools.lru_cache(256)(special_fingerprint)


def _has_exact_error(cell: PlannedCell) -> bool:
    return cell.dtype.is_float and not cell.entry.by_row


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
