"""The answers of PyTorch's own kernel in a narrow float, which may round more than once."""

from typing import Any

import numpy as np

from opatlas.catalog.model import Entry
from opatlas.errors import OpatlasError
from opatlas.expr.evaluate import stored
from opatlas.formats.dtypes import BF16, F16, DType
from opatlas.formats.numerics import Array, decode
from opatlas.samples.batch import Batch
from opatlas.truth.pytorch import reference_results
from opatlas.truth.row_pytorch import in_groups


def native_answers(entry: Entry, batch: Batch, stride: int = 1) -> Array | None:
    """A part's bits, as it is graded. None if PyTorch has no kernel for them."""
    import torch

    if batch.dtype not in (F16, BF16) or entry.is_bit_exact:
        return None

    def tensor(bits: Array, dtype: DType) -> Any:
        spread = np.repeat(bits, stride, axis=-1)
        if dtype in (F16, BF16):
            whole = torch.from_numpy(spread.view(np.int16)).view(getattr(torch, dtype.numpy_name))
        else:
            whole = torch.from_numpy(decode(spread, dtype))
        return whole[..., ::stride]

    torch.set_num_threads(1)
    tensors = in_groups(batch, list(map(tensor, batch.arrays, batch.dtypes)))
    try:
        results = reference_results(entry, batch, tensors, batch.dtype)
    except OpatlasError:
        return None
    values = batch.shaped(np.stack([y.detach().float().numpy() for y in results]))
    return stored(values + batch.earlier_sums, batch.result_dtype)
