"""Inputs beyond a cell's sample. They are in no fingerprint, so adding some outdates no record."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np

from opatlas.formats.numerics import Array, bits_type
from opatlas.measure.plan import PlannedCell
from opatlas.records.measurement import FurtherPass, Measurement
from opatlas.records.row_kinds import RowKind
from opatlas.records.tiers import Tier
from opatlas.yardstick.constants import reference_constants, sizes_to_probe
from opatlas.yardstick.inputs import Inputs, around, inputs_at, inputs_for, unsampled_constants
from opatlas.yardstick.tuples import sample_tuples


def with_earlier_failures(
    cells: Sequence[PlannedCell], saved: Iterable[Measurement]
) -> list[PlannedCell]:
    """Each cell also gets the inputs of its op's saved mismatches, from any backend.

    Otherwise an edit that makes an exhaustive mismatch stale would leave only the sample's pass.
    """
    failures: dict[tuple[str, str], set[tuple[int, ...]]] = {}
    rows: dict[tuple[str, str], set[tuple[int, RowKind]]] = {}
    for record in saved:
        if record.tier is not Tier.MISMATCH or not record.example:
            continue
        if place := record.example.place:
            rows.setdefault((record.op, record.dtype), set()).add((place.cols, place.kind))
        else:
            bits = tuple(int(operand.bits, 16) for operand in record.example.operands)
            failures.setdefault((record.op, record.dtype), set()).add(bits)

    def completed(cell: PlannedCell) -> PlannedCell:
        key = cell.entry.id, cell.dtype.name
        return replace(
            cell,
            earlier_failures=tuple(sorted(failures.get(key, ()))),
            earlier_rows=tuple(sorted(rows.get(key, ()))),
        )

    return list(map(completed, cells))


def further_inputs(cell: PlannedCell) -> tuple[Inputs, tuple[FurtherPass, ...]]:
    """Those that the sample lacks, and the passes that they come from."""
    dtype, sample = cell.dtype, inputs_for(cell.entry, cell.dtype, cell.kernel)
    if sample.exhaustive:
        return sample[:0], ()
    count, constants = len(sample.operands), sizes_to_probe(reference_constants(cell.entry))
    constants = np.append(constants, unsampled_constants(cell.entry, sample.signature))
    if not dtype.is_float:
        constants = constants[constants < dtype.integer_range.stop]
    near = sample_tuples(dtype, count, list(constants)) if count > 1 else [around(constants, dtype)]
    failures = [bits for bits in cell.earlier_failures if len(bits) == count]
    tables = {
        FurtherPass.REFERENCE_CONSTANTS: np.array(near)[:, : None if len(constants) else 0],
        FurtherPass.EARLIER_FAILURES: np.array(failures, bits_type(dtype)).reshape(-1, count).T,
    }

    def new(table: Array) -> Inputs:
        inputs = inputs_at(dtype, tuple(table), sample.signature)
        keys, first = np.unique(inputs.keys, return_index=True)
        return inputs[first[~np.isin(keys, sample.keys)]]

    passes = tuple(name for name, table in tables.items() if table.size and len(new(table)))
    return new(np.hstack(list(tables.values()))) if passes else sample[:0], passes
