"""The inputs on which saved runs failed. They are in no fingerprint, and so outdate no record."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

from opatlas.measure.plan import PlannedCell
from opatlas.records.measurement import Measurement
from opatlas.records.row_kinds import Kind


def with_earlier_failures(
    cells: Sequence[PlannedCell], saved: Iterable[Measurement]
) -> list[PlannedCell]:
    """Each cell also gets the inputs of its op's earlier failures, on any backend.

    Otherwise an edit that makes an exhaustive failure stale would leave only the sample's pass.
    """
    failures: dict[tuple[str, str], set[tuple[int, ...]]] = {}
    rows: dict[tuple[str, str], set[tuple[int, Kind]]] = {}
    for record in saved:
        key = record.op, record.dtype
        for example in record.counterexamples:
            if place := example.place:
                rows.setdefault(key, set()).add((place.cols, place.kind))
            else:
                bits = tuple(int(operand.bits, 16) for operand in example.operands)
                failures.setdefault(key, set()).add(bits)

    def completed(cell: PlannedCell) -> PlannedCell:
        key = cell.key.op, cell.dtype.name
        return replace(
            cell,
            earlier_failures=tuple(sorted(failures.get(key, ()))),
            earlier_rows=tuple(sorted(rows.get(key, ()))),
        )

    return list(map(completed, cells))
