"""Test vectors: for each input, the correctly rounded output and PyTorch's, as gzipped hex text.

An op over a row has no exact values, and has PyTorch's f64 answer in place of the first.
A block format has its own terms' bits, both ways.
"""

import functools
import gzip
import io
import math
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import jinja2
import numpy as np

from opatlas.catalog.model import Entry
from opatlas.expr.signature import Kernel
from opatlas.formats.dtypes import FLOATS, DType
from opatlas.formats.numerics import Array, bits_type, is_nan
from opatlas.grade.shapes import truth_for
from opatlas.grade.truth import Truth
from opatlas.listings import why_unsupported
from opatlas.records.cache import Cache
from opatlas.records.entry_cache import cached_by_entry
from opatlas.records.evidence import Download
from opatlas.records.fingerprint import fingerprint
from opatlas.records.row_kinds import KINDS
from opatlas.runtime.jobs import ResultStore, run_jobs
from opatlas.samples.batch import Batch
from opatlas.truth.exact.oracle import has_oracle
from opatlas.truth.exact.values import Knowledge
from opatlas.truth.pytorch import pytorch_description, why_no_reference


def vector_files(entries: Sequence[Entry], cache: Cache) -> dict[tuple[str, str], Download]:
    """By (op, dtype). There are none without the oracle, or for an op without a reference."""
    checkable = [entry for entry in entries if has_oracle() and not why_no_reference(entry)]
    jobs = [(e, t, cache) for e in checkable for t in FLOATS if _has_vectors(e, t)]
    store = ResultStore(cache, "vectors", _cache_key)
    # A reference that fails is reported by the op's cells.
    return {
        (entry.id, dtype.name): Download(f"{entry.id}_{dtype}.vectors.txt.gz", content)
        for (entry, dtype, _), content in run_jobs(
            _write, jobs, title="writing test vectors", store=store
        )
        if isinstance(content, bytes)
    }


def _has_vectors(entry: Entry, dtype: DType) -> bool:
    """Where they have exact values, an integer output has none to give."""
    rounds = all(entry.dtypes.get(name, dtype).is_float for name in entry.terms)
    exact = truth_for(entry, dtype, entry.kernels[0]).has_exact_values
    return (rounds or not exact) and not why_unsupported(entry, dtype, entry.kernels[0])


def _cache_key(job: tuple[Entry, DType, Cache]) -> str:
    return _fingerprint(*job[:2], pytorch_description())


@cached_by_entry
def _fingerprint(entry: Entry, dtype: DType, pytorch: str | None) -> str:
    """`pytorch` is an argument because the header names it."""
    kernels = entry.kernels if entry.block else entry.kernels[:1]
    truths = (truth_for(entry, dtype, kernel).error_fingerprint for kernel in kernels)
    return fingerprint(_text(entry, dtype), *truths)


def _text(entry: Entry, dtype: DType, tables: Sequence[tuple[Batch, Array]] = ()) -> str:
    """Without the lines of each batch, it is the header."""
    sample = truth_for(entry, dtype, entry.kernels[0]).vectors
    return _template().render(
        entry=entry,
        dtype=dtype,
        s=sample[0].signature,
        count=sum(math.prod(batch.sizes[:2]) for batch in sample),
        pytorch=pytorch_description(),
        tables=tables,
        KINDS=KINDS,
    )


@functools.cache
def _template() -> jinja2.Template:
    source = Path(__file__).with_suffix(".j2").read_text("utf-8")
    template: jinja2.Template = jinja2.Template(
        source, trim_blocks=True, undefined=jinja2.StrictUndefined
    )
    return template


def _write(job: tuple[Entry, DType, Cache]) -> bytes:
    entry, dtype, cache = job
    truth = truth_for(entry, dtype, entry.kernels[0])
    tables = [(batch, _lines(truth, batch, cache)) for batch in truth.vectors]
    packed = io.BytesIO()
    with gzip.GzipFile(fileobj=packed, mode="wb", compresslevel=5, mtime=0) as file:
        file.write(_text(entry, dtype, tables).encode())
    return packed.getvalue()


def _lines(truth: Truth[Batch], batch: Batch, cache: Cache) -> Array:
    """Characters. The last axis has one element's line."""

    def in_hex(bits: Array) -> Array:
        return _in_hex(np.broadcast_to(bits, batch.sizes[:2]))

    columns, answers = list(map(in_hex, batch.spread)), _answers(truth, batch)
    if truth.entry.block:
        signature = batch.signature.of(Kernel.DEQUANTIZE)
        back = replace(batch, arrays=tuple(answers), signature=signature)
        columns += map(in_hex, answers + _answers(replace(truth, kernel=signature.kernel), back))
    else:
        for part, answer in zip(map(batch.part, batch.positions), answers, strict=True):
            bits, knowledge = truth.rounded(part, cache)
            rounded = in_hex(_one_nan(bits, part.result_dtype))
            rounded[knowledge < Knowledge.ROUNDED, :-1] = ord("?")
            rounded[knowledge == Knowledge.UNDEFINED, :-1] = ord("x")
            columns += [rounded, in_hex(answer)]
    lines = np.concatenate(columns, axis=-1)
    lines[..., -1] = ord("\n")
    return lines


def _answers(truth: Truth[Batch], batch: Batch) -> list[Array]:
    answers = truth.answers(batch)
    return [_one_nan(answers[arg.name], arg.dtype or batch.dtype) for arg in batch.results]


def _one_nan(bits: Array, dtype: DType) -> Array:
    if not dtype.is_float:
        return bits
    return np.where(is_nan(bits, dtype), bits_type(dtype).type(dtype.nan_bits), bits)


def _in_hex(bits: Array) -> Array:
    """Characters. A new last axis has each element's digits and a space."""
    text = bits.astype(f">u{bits.itemsize}").tobytes().hex(" ", bits.itemsize) + " "
    return np.frombuffer(text.encode(), np.uint8).reshape(*bits.shape, -1).copy()
