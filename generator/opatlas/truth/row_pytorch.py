"""PyTorch's answers over rows."""

from typing import Any

import numpy as np

from opatlas.catalog.model import Entry
from opatlas.expr.signature import Extent
from opatlas.formats.dtypes import DType
from opatlas.formats.numerics import Array, decode
from opatlas.samples.batch import Batch
from opatlas.samples.rows import Rows
from opatlas.truth.pytorch import reference_results


def row_answers(entry: Entry, rows: Rows, compute: DType) -> Array:
    """A part's values in `compute`, for contiguous tensors, not rounded to the results' dtype.

    A column's gradient is that of these rows alone.
    """
    import torch

    torch.set_num_threads(1)
    values = (
        decode(array, own).astype(compute.numpy_name if own.is_float else np.int64)
        for array, own in zip(rows.arrays, rows.dtypes, strict=True)
    )
    tensors = in_groups(rows, list(map(torch.from_numpy, values)))
    results = reference_results(entry, rows, tensors, compute)
    return rows.shaped(np.stack([y.detach().numpy() for y in results]))


def in_groups(batch: Batch, tensors: list[Any]) -> list[Any]:
    """From the shapes of the batch's arrays to those that a reference takes."""
    if not batch.signature.takes_group:
        return tensors
    groups = len(batch) // batch.sizes[2]
    return [
        tensor if operand.extent is Extent.COLUMN else tensor.reshape(groups, -1, tensor.shape[-1])
        for operand, tensor in zip(batch.signature.reads, tensors, strict=True)
    ]
