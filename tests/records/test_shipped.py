"""Shipped records speak of today's kernels, but for a GPU's of the ops that are named here.

A GPU's records cannot be made again at will, so they stay when their kernel has to be mended.
"""

from collections import Counter

import pytest

from kernel_builds import ROOT, WITHOUT_PRECISE
from opatlas.catalog.load import load_catalog
from opatlas.measure.bench.saved import marked
from opatlas.measure.plan import plan
from opatlas.measure.verify.extent import covers, extent_of
from opatlas.records.fresh import Fresh
from opatlas.records.measurement import Flavour
from opatlas.records.saved import load_saved

STALE_ON_GPUS = {"gelu_tanh", "hardswish", "tanhshrink"}
"""Ops whose kernels have changed since a GPU ran them."""
OUTDATED_GRADIENTS = {"acosh", "atanh", "log", "log10", "log1p", "log2"}
"""Ops whose saved backward exact errors count inputs outside the function's domain."""


@pytest.fixture(scope="module")
def catalog():
    return load_catalog(ROOT / "catalog")


@pytest.fixture(scope="module")
def saved(catalog):
    return load_saved(catalog.root, {p.name.partition(".")[0] for p in files(catalog)})


@pytest.fixture(scope="module")
def cells(catalog):
    return {cell.key: cell for cell in plan(catalog, catalog.entries)}


def files(catalog):
    return catalog.root.glob("results/*/*.json")


def on_gpu(record):
    return record.provenance.device_kind == "gpu"


def is_known_stale(record):
    return on_gpu(record) and record.op in STALE_ON_GPUS


def test_a_gpus_measurements_are_fresh_but_for_the_named_ops(saved, cells):
    stale = [r for r in saved.measurements if r.fingerprint != cells[r.key].fingerprint]
    assert {record.op for record in stale if on_gpu(record)} == STALE_ON_GPUS
    on_gpus = Counter(r.backend for r in saved.measurements if on_gpu(r))
    assert min(on_gpus["cuda_c"], on_gpus["opencl_c"]) >= 1272


def test_every_measurement_of_a_cpu_is_fresh(saved, cells):
    on_cpus = (record for record in saved.measurements if not on_gpu(record))
    assert [str(r.key) for r in on_cpus if r.fingerprint != cells[r.key].fingerprint] == []


def test_every_exact_error_is_fresh(saved, cells):
    graded = [(r, cells[r.key]) for r in saved.measurements if r.accuracy and not is_known_stale(r)]
    outdated = {
        (record.op, record.kernel)
        for record, cell in graded
        if record.accuracy.fingerprint != cell.truth.error_fingerprint
    }
    assert len(graded) > 2000
    assert outdated == {(op, "backward") for op in OUTDATED_GRADIENTS}


def test_every_benchmark_is_fresh(catalog, saved):
    rows = marked(saved.throughput, catalog.entries)
    assert len(rows) == len(saved.throughput) > 1000
    stale = [row for row in rows if row.stale and not is_known_stale(row)]
    assert [(row.op, row.backend, row.dtype) for row in stale] == []


def test_every_precise_record_is_fresh_and_only_the_named_ops_fail(catalog, saved):
    entries = (
        catalog.select(sorted({record.op for record in saved.precise})) if saved.precise else ()
    )
    now = {cell.key: cell.fingerprint for cell in plan(catalog, entries, flavour=Flavour.PRECISE)}
    assert [str(r.key) for r in saved.precise if r.fingerprint != now[r.key]] == []
    assert {record.op for record in saved.precise if record.failed} == WITHOUT_PRECISE


def test_every_precise_or_backward_benchmark_is_fresh(catalog, saved):
    rows = marked(
        [r for r in saved.throughput if r.precise or r.kernel != "forward"], catalog.entries
    )
    assert [(row.op, row.backend, row.dtype, row.kernel) for row in rows if row.stale] == []


def test_the_results_stay_under_30_mb(catalog):
    assert sum(path.stat().st_size for path in files(catalog)) < 30e6


def test_a_first_build_has_no_cell_to_run(saved, cells):
    """After an edit to the grading, run `make records`. A new op needs no records to be added."""
    fresh, recorded = Fresh(saved.measurements), {record.op for record in saved.measurements}
    uncovered = [
        str(key)
        for key, cell in cells.items()
        if key.op in recorded
        and not cell.unsupported
        and not any(covers(record, cell, extent_of(cell)) for record in fresh.of(cell))
    ]
    assert uncovered == []
