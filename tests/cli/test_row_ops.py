"""Ops over a row through `verify` and `bench`, and the studies of their variants."""

import json
from dataclasses import replace

import pytest

from kernel_builds import ROOT
from opatlas.catalog.load import load_catalog
from opatlas.measure.variants import study_variants
from opatlas.records.cache import Cache
from opatlas.records.rows import failures
from opatlas.records.saved import load_saved
from opatlas.records.tiers import Tier
from opatlas.runtime.probe import probe
from scratch import Project

FORWARD = "verify --backend c --dtype f32 --kernel forward"


def test_cells_are_measured_in_three_dtypes_and_saved_with_their_rows(tmp_path):
    project = Project(tmp_path, "rms_norm")
    done = project.run("verify --backend c --json --save --exhaustive")
    assert done.returncode == 0, done.stderr
    assert "rms_norm: --exhaustive does not cover an op over a row" in done.stderr
    cells = json.loads(done.stdout)["cells"]
    measured = [cell for cell in cells if cell["status"] == "measured"]
    assert len(measured) == 12 and {cell["dtype"] for cell in measured} == {"f32", "f16", "bf16"}
    assert all(c["error_ulp"] > 0.4 and c["exhaustive"] is False for c in measured)
    assert all("f32, f16 and bf16" in c["reason"] for c in cells if c not in measured)
    saved = load_saved(tmp_path / "catalog", ["rms_norm"]).measurements
    (record,) = (m for m in saved if (m.dtype, m.kernel) == ("f32", "forward"))
    normal = [group for group in record.row_groups if group.kind == "normal"]
    assert normal[-1].cols == 150_000 and all(group.error_ulp < 4 for group in normal)
    special = {row.label: row for row in record.special_rows}
    assert special["squares overflow"].reference == ("0.0",) * 3
    assert float(special["squares overflow"].from_f64[0]) == pytest.approx(7**-0.5)


def test_a_wrong_term_is_a_mismatch_that_names_its_row(tmp_path):
    project = Project(tmp_path, "rms_norm")
    project.edit("rms_norm", "(cols,), weight, eps)", "(cols,), weight, 1.01 * eps)")
    done = project.run(FORWARD)
    assert done.returncode == 1
    assert "mismatch" in done.stderr and "(kind `" in done.stderr


def test_a_saved_failure_is_tried_again_at_a_length_that_the_sample_lacks(tmp_path):
    project = Project(tmp_path, "l2_normalize")
    project.edit("l2_normalize", "dim=-1, eps=eps)", "dim=-1, eps=eps) * 2")
    assert project.run(f"{FORWARD} --save").returncode == 1
    (path,) = (tmp_path / "catalog/results").rglob("*.c.json")
    document = json.loads(path.read_text())
    for record in next(value for value in document.values() if isinstance(value, list)):
        record["example"]["place"] |= {"cols": 77, "kind": "normal"}
    path.write_text(json.dumps(document))
    # This reference is right at every length of the sample.
    project.edit("l2_normalize", "eps=eps) * 2", "eps=eps) * (1 + (cols == 77))")
    (cell,) = json.loads(project.run(f"{FORWARD} --json").stdout)["cells"]
    assert (cell["tier"], cell["further"]) == (
        "mismatch",
        ["constants_and_zeros", "earlier_failures"],
    )
    assert cell["example"]["place"]["cols"] == 77


def test_variants_say_on_which_rows_they_fail(tmp_path):
    entry = load_catalog(ROOT / "catalog", only=["softmax"]).find("softmax")
    chosen = tuple(v for v in entry.variants if v.id in ("no_maximum", "divided"))
    bare, divided = study_variants(
        [replace(entry, variants=chosen)], probe(["c"])["c"], Cache(tmp_path)
    )
    assert list(failures(bare.row_groups)) == ["wide", "offset", "outlier"]
    assert not failures(bare.main_row_groups)
    assert {row.label: row.kernel for row in bare.special_rows}["large offset"] == ("NaN",) * 3
    assert divided.departing and divided.tier is Tier.SILVER and not divided.special_rows


def test_bench_runs_and_saves_rows_of_4096_and_of_64(tmp_path):
    project = Project(tmp_path, "layer_norm")
    done = project.run("bench --backend c --dtype bf16 --dtype f64 --json --save")
    rows = json.loads(done.stdout)["rows"]
    assert [(r["regime"], r["cols"]) for r in rows] == [
        ("cache", 4096),
        ("dram", 4096),
        ("cache", 64),
    ]
    (saved,) = tmp_path.rglob("layer_norm.c.bench.json")
    assert len(json.loads(saved.read_text())["throughput"]) == 3
    assert all(row["vector_path"] for row in rows)
    for row in rows:  # two bytes in and two out; the weight and the bias do not count
        assert row["gb_per_s"] == pytest.approx(4 * row["gel_per_s"], 0.01) and row["vs_torch"]
    project.edit("layer_norm", "weight, bias, eps)", "bias, weight, eps)")
    assert "its output is wrong" in project.run("bench --backend c --dtype bf16").stderr
