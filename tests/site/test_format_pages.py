"""The pages of the formats, for shipped block formats and for the manual's own example."""

import re

import gguf
import numpy as np
import pytest

from kernel_builds import ROOT, shipped
from opatlas.catalog.load import load_catalog
from opatlas.emit.registry import BACKENDS
from opatlas.formats.dtypes import F32
from opatlas.measure.plan import plan
from opatlas.measure.verify.cells import resolve_cells
from opatlas.measure.verify.schedule import Verifier
from opatlas.records.evidence import Evidence
from opatlas.records.tiers import Tier
from opatlas.runtime.probe import probe
from opatlas.site.build import build_site
from opatlas.site.layout import SiteLayout
from opatlas.site.views.block_formats import BlockFormat
from page_text import rows, words
from scratch import Project

ADDED = "mxfp8_e5m2_64"


@pytest.fixture(scope="module")
def catalog(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("formats"), "q4_0")
    manual = (ROOT / "docs/casts-and-formats.md").read_text("utf-8")
    project.entry(ADDED).write_text(re.search("```yaml\n(.*?)```", manual, re.S)[1], "utf-8")
    return load_catalog(project.folder / "catalog")


@pytest.fixture(scope="module")
def evidence(catalog, cache):
    verifier = Verifier(catalog, cache, probe(["c"]))
    planned = list(plan(catalog, [catalog.find(ADDED)], [BACKENDS["c"]], [F32]))
    verifier.verify(planned)
    return Evidence(resolve_cells(verifier, planned, []))


@pytest.fixture(scope="module")
def pages(catalog, evidence, cache):
    """Of a project that has a page of its own at /formats/."""
    site = build_site(
        catalog, catalog.entries, evidence, SiteLayout(frozenset({"formats.md"})), cache
    )
    return {page.folder.removeprefix("opatlas-"): page for page in site.pages}


def test_a_format_is_one_file(evidence, pages):
    assert [cell.shown.tier for cell in evidence.cells] == [Tier.GOLD, Tier.GOLD]
    page = pages[f"formats/{ADDED}"].body
    assert "A block has 64 values, at 8.12 bits each" in words(page)
    assert f'href="../../ops/{ADDED}/c/#f32"' in page
    assert rows(page, "Block")["An"][:2] == ["inf , -2 , 1", "inf , -0 , 0"]


def test_they_give_way_to_a_projects_own_page(pages):
    assert pages["formats"].folder == "opatlas-formats"
    assert "ops/q4_0" not in pages
    for folder, link in (("ops", "../"), ("ops/q4_0/c", "../../../"), ("formats", None)):
        assert f'href="{f"{link}opatlas-formats/" if link else ""}q4_0/"' in pages[folder].body


def test_the_picture_has_ggufs_bytes(catalog, pages):
    values = np.float32([given for given, _ in BlockFormat(catalog.find("q4_0")).drawn(False)])
    due = gguf.quants.quantize(values, gguf.GGMLQuantizationType.Q4_0).tobytes().hex()
    assert "".join(re.findall("<b>(..)</b>", pages["formats/q4_0"].body)) == due


def test_a_loss_is_that_of_gguf_on_other_normal_values(pages):
    x = np.random.default_rng(1).standard_normal((4096, 32), np.float32)
    kind = gguf.GGMLQuantizationType.Q4_0
    back = gguf.quants.dequantize(gguf.quants.quantize(x, kind), kind)
    bits, error, *_ = rows(pages["formats"].body, "What each block format loses")["Q4_0"]
    assert bits == "4.5"
    assert float(error[:-1]) == pytest.approx(
        100 * np.linalg.norm(back - x) / np.linalg.norm(x), 0.02
    )


def test_each_shipped_variant_has_a_block_on_which_it_differs():
    for shown in (BlockFormat(entry) for entry in shipped().entries if entry.block):
        for variant in shown.entry.variants:
            first = shown.distinguishing_block(variant.id)
            assert shown.trip(first).back != shown.variant(variant.id).trip(first).back


def test_the_comparison_has_the_published_limits_and_values(pages):
    page = pages["formats"].body
    assert rows(page, "Layout, range and precision")["e4m3"][1:5] == [
        "7",
        "448",
        "0.015625",
        "0.001953125",
    ]
    assert rows(page, "Special values")["e4m3fnuz"] == ["+0", "none", "0x80", "±240"]
    every = rows(page, "Every value of e2m1").values()
    assert [value for row in every for value in row] == ["0", "0.5", "1", "1.5", "2", "3", "4", "6"]
